"""Intake: a row in `file_info` for each file and sheet, with the outcome of the exact header match."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from aiclean_dagster.domain.base import NotFound
from aiclean_dagster.domain.status import SheetState
from aiclean_dagster.library.reading import ReadFile, ReadSheet
from aiclean_dagster.match import Matcher
from aiclean_dagster.store.database import chunks, insert_all
from aiclean_dagster.store.schema import file_info


def state_of(sheet: ReadSheet, matcher: Matcher) -> SheetState:
    """MATCHED if the sheet has tables, and the headers of each are exactly a library template's."""
    tables = [block for block in sheet.blocks or () if not block.skip]
    exact = all(matcher.exact([header.label for header in block.headers]) for block in tables)
    return SheetState.MATCHED if tables and exact else SheetState.UNMATCHED


def add_files(db: sa.Connection, case: str, files: Sequence[ReadFile]) -> list[int]:
    rows = [{"kind": "file", "case_id": case, "file_name": file.name, "sha256": file.sha256} for file in files]
    return insert_all(db, file_info, rows)


def _sheet_row(file_id: int, file: ReadFile, sheet_no: int) -> dict[str, Any]:
    name = file.sheets[sheet_no].name
    return {"pid": file_id, "file_name": file.name, "sha256": file.sha256, "sheet_no": sheet_no, "sheet_name": name}


def add_sheets(db: sa.Connection, case: str, new: Sequence[tuple[int, ReadFile, int]], matcher: Matcher) -> list[int]:
    """Register sheets, each given as its file's id, its file and its number there."""
    rows = [
        _sheet_row(file_id, file, sheet_no) | {"case_id": case, "state": state_of(file.sheets[sheet_no], matcher)}
        for file_id, file, sheet_no in new
    ]
    return insert_all(db, file_info, rows)


def attach(db: sa.Connection, sheet_id: int, file_id: int, file: ReadFile, sheet_no: int) -> None:
    """Complete the row of a sheet that another system inserted."""
    db.execute(file_info.update().where(file_info.c.id == sheet_id).values(_sheet_row(file_id, file, sheet_no)))


def set_state(db: sa.Connection, sheet_ids: Sequence[int], state: SheetState) -> None:
    """Record where the sheets stand now that a batch is through with them, and so where their files stand."""
    sheet = file_info.alias()
    unfinished = sa.exists().where(sheet.c.pid == file_info.c.id, sheet.c.state != SheetState.COMPLETE)
    file_state = sa.case((unfinished, None), else_=SheetState.COMPLETE.value)
    for chunk in chunks(sheet_ids):
        db.execute(file_info.update().where(file_info.c.id.in_(chunk)).values(state=state, attempts=0))
        files = sa.select(sheet.c.pid).where(sheet.c.id.in_(chunk))
        db.execute(file_info.update().where(file_info.c.id.in_(files)).values(state=file_state))


def delete(db: sa.Connection, ids: Sequence[int]) -> None:
    """Delete rows of `file_info`; their sheets and jobs go with them."""
    for chunk in chunks(ids):
        db.execute(file_info.delete().where(file_info.c.id.in_(chunk)))


class Entry(NamedTuple):
    kind: str
    sha256: str | None


def case_of(db: sa.Connection, file_id: int) -> str:
    found = sa.select(file_info.c.case_id).where(file_info.c.id == file_id, file_info.c.pid.is_(None))
    if case := db.scalar(found) if 0 < file_id < 2**31 else None:
        return case
    raise NotFound(f"There is no file {file_id}.", f"文件 {file_id} 不存在。")


def entries(db: sa.Connection, case: str, file_id: int | None = None) -> dict[int, Entry]:
    """A case's rows in `file_info`, or those that go with one file. A skipped duplicate goes alone."""
    query = sa.select(file_info.c.id, file_info.c.kind, file_info.c.sha256).where(file_info.c.case_id == case)
    if file_id is not None:
        sheet = file_info.alias()
        content = sa.select(sheet.c.sha256).where(sheet.c.pid == file_id)
        query = query.where(sa.or_(file_info.c.id == file_id, file_info.c.sha256.in_(content)))
    return {entry_id: Entry(kind, sha256) for entry_id, kind, sha256 in db.execute(query)}
