"""Getting at a registered sheet's cells, and taking in the file behind a row that another system inserted."""

from collections.abc import Sequence
from pathlib import Path

from aiclean_dagster.domain.base import BadInput, Text, say
from aiclean_dagster.domain.grid import Grid
from aiclean_dagster.domain.job import Sheet
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.library import intake
from aiclean_dagster.library.reading import ReadFile, Reading
from aiclean_dagster.sheets import Item
from aiclean_dagster.store import sheets
from aiclean_dagster.store.files import sha256_of
from aiclean_dagster.store.home import Home


def _read(home: Home, paths: Sequence[tuple[str, Path]]) -> list[ReadFile]:
    with home.files.scratch() as scratch:
        return Reading(home.files, scratch, [Item(name, path, None, None) for name, path in paths]).files()


def grid_of(home: Home, sheet: Sheet) -> Grid:
    """The staged grid; if that is gone, it is read again from the stored copy of the file."""
    assert sheet.sha256 and sheet.sheet_no is not None
    if grid := home.files.grid(sheet.sha256, sheet.sheet_no):
        return grid
    source = home.files.source(sheet.sha256)
    if source.exists() and sha256_of(source) == sheet.sha256:
        [file] = _read(home, [(sheet.file_name or "", source)])
        if file.error:
            raise BadInput(file.error.en, file.error.zh)
        if grid := home.files.grid(sheet.sha256, sheet.sheet_no):
            return grid
    raise BadInput(
        f"The stored copy of {sheet.file_name} is missing or altered. Add the file again.",
        f"{sheet.file_name} 的存档副本丢失或已被改动。请重新添加该文件。",
    )


def adopt(home: Home, inserted: Sequence[Sheet]) -> dict[int, tuple[JobStatus, Text]]:
    """Take in the files that the rows name, and return how each sheet ends that goes no further."""
    paths = sorted({sheet.file_path or "" for sheet in inserted})
    files = dict(zip(paths, _read(home, [(Path(path).name, Path(path)) for path in paths]), strict=True))
    outcomes = {sheet.id: _attach(home, sheet, files[sheet.file_path or ""]) for sheet in inserted}
    with home.write() as db:
        # The copy of a file that gave no sheet needs an owner too.
        owned = sheets.hashes(db)
        for sheet in inserted:
            if (file := files[sheet.file_path or ""]).sha256 and file.sha256 not in owned:
                intake.add_files(db, sheet.case_id, [file])
    return {sheet_id: outcome for sheet_id, outcome in outcomes.items() if outcome}


def _attach(home: Home, sheet: Sheet, file: ReadFile) -> tuple[JobStatus, Text] | None:
    if not sheet.file_path:
        return JobStatus.FAIL, say("The row in file_info has no file_path.", "file_info 中的这一行缺少 file_path。")
    if file.error:
        return JobStatus.FAIL, file.error
    names = [one.name for one in file.sheets]
    if (len(names) == 1 and sheet.sheet_name is None) or sheet.sheet_name in names:
        sheet_no = names.index(sheet.sheet_name or names[0])
    else:
        return JobStatus.FAIL, say(
            f"Set sheet_name to one of the sheets of {file.name}: {', '.join(names)}.",
            f"请把 sheet_name 设为 {file.name} 中的工作表之一：{'、'.join(names)}。",
        )
    with home.lock("intake", sheet.case_id), home.write() as db:
        siblings = sheets.of_contents(db, sheet.case_id, [file.sha256 or ""]).get(file.sha256 or "", [])
        if twin := next((one for one in siblings if one.sheet_no == sheet_no), None):
            return JobStatus.SKIP, say(
                f"The same content is already in this case, as {twin.file_name} (sheet {twin.id}).",
                f"本案件已有内容相同的文件 {twin.file_name}（工作表 {twin.id}）。",
            )
        file = file._replace(name=sheet.file_name or file.name)
        file_id = siblings[0].pid if siblings else intake.add_files(db, sheet.case_id, [file])[0]
        intake.attach(db, sheet.id, file_id or 0, file, sheet_no)
    return None
