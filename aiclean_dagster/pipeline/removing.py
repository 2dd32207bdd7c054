"""Removing a file or a whole case, and whatever only they used."""

from collections.abc import Sequence
from pathlib import Path

from aiclean_dagster.domain.base import NotFound
from aiclean_dagster.domain.job import Job
from aiclean_dagster.library import intake
from aiclean_dagster.pipeline import reverting, settling
from aiclean_dagster.store import batches, casefile, jobs, learned, receipts, rules, sheets, tree
from aiclean_dagster.store.home import Home


def remove_file(home: Home, file_id: int, wait_seconds: float | None = None) -> list[int]:
    """Remove a file, with its rows, jobs, duplicates and stored copy. Returns the ids of its sheets."""
    with home.read() as db:
        case = intake.case_of(db, file_id)
    with home.hold(case, wait_seconds), home.lock("intake", case):
        settling.recover(home, case)
        with home.read() as db:
            entries = intake.entries(db, case, file_id)
            doomed = jobs.find(db, file_id=list(entries))
        reverting.withdraw(home, case, doomed)
        with casefile.open_case(home, case, write=True) as case_db, casefile.transaction(case_db):
            receipts.erase(case_db, [job.id for job in doomed])
            for table in {job.table_name for job in doomed if job.table_name} & casefile.tables(case_db):
                if not tree.count_rows(case_db, table):
                    casefile.drop_table(case_db, table)
        return _forget(home, entries, doomed)


def remove_case(home: Home, case: str, wait_seconds: float | None = None) -> list[int]:
    """Remove a case, with its DuckDB file and every file in it. Returns the ids of its sheets."""
    path = home.case_path(case)
    with home.hold(case, wait_seconds), home.lock("intake", case), home.lock("file", case, wait_seconds):
        with home.read() as db:
            entries, doomed = intake.entries(db, case), jobs.find(db, case_id=case)
        if not entries and not path.exists():
            raise NotFound(f'There is no case "{case}".', f"案件“{case}”不存在。")
        for file in (path, Path(f"{path}.wal"), Path(f"{path}.damaged")):
            file.unlink(missing_ok=True)
        sheet_ids = _forget(home, entries, doomed)
        with home.write() as db:
            batches.delete_of_case(db, case)
            sheets.set_switch(db, case, on=True)
    return sheet_ids


def _forget(home: Home, entries: dict[int, intake.Entry], doomed: Sequence[Job]) -> list[int]:
    with home.lock("templates"), home.write() as db:
        intake.delete(db, list(entries))
        rules.delete_unused(db)
        for table in {job.table_name for job in doomed if job.table_name}:
            if (template_id := learned.template_id(table)) and not jobs.cases_of_table(db, table):
                learned.delete(db, template_id)
        unused = {entry.sha256 for entry in entries.values() if entry.sha256} - sheets.hashes(db)
    home.files.discard(unused)
    return [entry_id for entry_id, entry in entries.items() if entry.kind == "sheet"]
