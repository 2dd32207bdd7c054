"""Bringing the metadata and the tree into line with what a case file holds."""

from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.job import Job
from aiclean_dagster.domain.status import IN_FLIGHT, JobStatus, MatchedBy, SheetState
from aiclean_dagster.library import intake, ledger, loader, templates
from aiclean_dagster.store import casefile, jobs, learned, receipts, sheets, tree
from aiclean_dagster.store.casefile import CaseFile, open_case, transaction
from aiclean_dagster.store.database import chunks
from aiclean_dagster.store.home import Home
from aiclean_dagster.store.receipts import Receipt

_GONE = (JobStatus.REVERTED, JobStatus.SUPERSEDED)


def recover(home: Home, case: str) -> None:
    """Finish the bookkeeping of any process that died. Call it on taking hold of a case."""
    home.files.sweep()
    with open_case(home, case, write=True) as case_db:
        catch_up(home, case, case_db)


def catch_up(home: Home, case: str, case_db: CaseFile) -> None:
    """Give each job the status on its receipt. A loaded job with no receipt has lost its rows, and waits again."""
    held = receipts.read(case_db)
    with home.write() as db:
        recorded = jobs.statuses(db, case_id=case)
        if unknown := held.keys() - recorded.keys():
            raise _strangers(case, min(unknown))
        behind = [receipt for receipt in held.values() if receipt.status != recorded[receipt.job_id]]
        for status in _GONE:
            # Only a case file restored from an older backup has rows that were since withdrawn.
            back = [r.job_id for r in behind if r.status not in _GONE and recorded[r.job_id] == status]
            with transaction(case_db):
                receipts.withdraw(case_db, back, status)
        _follow(db, case_db, [receipt for receipt in behind if recorded[receipt.job_id] not in _GONE])
        _owe_again(db, [job_id for job_id, s in recorded.items() if s == JobStatus.SUCCESS and job_id not in held])


def _strangers(case: str, job_id: int) -> Refusal:
    return Refusal(
        f'The file of case "{case}" holds job {job_id}, which the metadata does not know. They come from different '
        "backups, or AICLEAN_DATABASE_URL has changed. Restore both from one backup.",
        f"案件“{case}”的数据文件含有任务 {job_id}，但元数据中没有。两者来自不同的备份，或 AICLEAN_DATABASE_URL 已改变。"
        "请从同一份备份恢复两者。",
    )


def _find(db: sa.Connection, job_ids: Sequence[int]) -> list[Job]:
    return [job for chunk in chunks(job_ids) for job in jobs.find(db, reports=False, id=list(chunk))]


def _follow(db: sa.Connection, case_db: CaseFile, behind: Sequence[Receipt]) -> None:
    by_job = {receipt.job_id: receipt for receipt in behind}
    found = _find(db, list(by_job))
    for job in found:
        _, job.status, job.table_name, job.rows_loaded, job.rows_rejected, job.rows_set_aside = by_job[job.id]
        if job.status == JobStatus.SUCCESS:
            job.reason = None
    _note_overlaps(db, case_db, [job for job in found if job.status == JobStatus.SUCCESS and job.template])
    jobs.save(db, found, *jobs.OUTCOME, "findings")
    # A job that loaded no rows may have no receipt to be withdrawn.
    jobs.move(db, [old for job in found if job.status not in _GONE for old in job.replaces], JobStatus.SUPERSEDED)
    update_states(db, list({job.sheet_id for job in found if job.sheet_id}))


def _note_overlaps(db: sa.Connection, case_db: CaseFile, landed: Sequence[Job]) -> None:
    for template in templates.stored(db, {job.template or "" for job in landed}):
        own = [job for job in landed if job.template == template.name]
        found = ledger.overlaps(case_db, template, [job.id for job in own])
        for job in own:
            job.findings += (found[job.id],) if job.id in found else ()


def _owe_again(db: sa.Connection, job_ids: Sequence[int]) -> None:
    sheet_ids = list({job.sheet_id for job in _find(db, job_ids) if job.sheet_id})
    jobs.move(db, job_ids, JobStatus.PENDING)
    intake.set_state(db, sheet_ids, SheetState.UNMATCHED)
    sheets.release(db, sheet_ids)


def update_states(db: sa.Connection, sheet_ids: Sequence[int]) -> None:
    """A sheet is complete once every block is loaded or skipped."""
    by_state = defaultdict(list)
    for sheet_id, standing in jobs.of_sheets(db, sheet_ids, reports=False).items():
        latest = jobs.latest(standing).values()
        if not latest or any(job.status in IN_FLIGHT for job in latest):
            continue
        if all(job.status in (JobStatus.SUCCESS, JobStatus.SKIP) for job in latest):
            by_state[SheetState.COMPLETE].append(sheet_id)
        else:
            exact = all(job.matched_by == MatchedBy.EXACT for job in latest)
            by_state[SheetState.MATCHED if exact else SheetState.UNMATCHED].append(sheet_id)
    for state, ids in by_state.items():
        intake.set_state(db, ids, state)


def nodes(home: Home, case_db: CaseFile) -> tuple[list[tree.Node], list[tree.Node]]:
    """The library's nodes and the AI side's, as they should be."""
    present = casefile.tables(case_db)
    with home.read() as db:
        standard = templates.stored(db, present)
        own = learned.find(db, id=[n for n in map(learned.template_id, present) if n])
    return loader.nodes(case_db, standard), tree.ai_nodes(case_db, [one.template for one in own])


def govern(home: Home, case_db: CaseFile, *, library: bool = True) -> None:
    """Rebuild the library's nodes (unless told not to) and then the AI side's, in one transaction."""
    standard, own = nodes(home, case_db)
    with transaction(case_db):
        if library:
            tree.replace(case_db, standard, library=True)
        tree.replace(case_db, own, library=False)


def govern_case(home: Home, case: str, *, library: bool = True) -> None:
    with open_case(home, case, write=True) as case_db:
        govern(home, case_db, library=library)
