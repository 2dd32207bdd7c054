"""What a case holds and how its work stands: batches, jobs, files and tables."""

from dataclasses import replace
from typing import NamedTuple

from aiclean_dagster.domain.base import NotFound, Text, say
from aiclean_dagster.domain.job import BatchRecord, Job
from aiclean_dagster.domain.status import BatchStage, JobStatus
from aiclean_dagster.domain.template import LearnedTemplate, Template
from aiclean_dagster.library import templates
from aiclean_dagster.pipeline.tables import template_of
from aiclean_dagster.store import batches, jobs, learned, listing, sheets
from aiclean_dagster.store.home import Home


class Table(NamedTuple):
    """A table's node in the tree, and what people call it."""

    node_id: int
    label: Text
    # The library template that a learned table is like.
    resembles: str | None = None


class FileJobs(NamedTuple):
    file: listing.StoredFile
    jobs: list[Job]


def cases(home: Home) -> list[str]:
    """The case that last received a file comes first."""
    with home.read() as db:
        return listing.cases_by_use(db)


def ai_is_off(home: Home, case: str) -> bool:
    with home.read() as db:
        return not {case, sheets.ALL_CASES}.isdisjoint(sheets.switched_off(db))


def _in_order(counts: dict[JobStatus, int]) -> dict[JobStatus, int]:
    return {status: counts[status] for status in JobStatus if status in counts}


def job_counts(home: Home, case: str) -> dict[JobStatus, int]:
    with home.read() as db:
        return _in_order(jobs.count(db, case_id=case))


def progress(home: Home, case: str, batch_id: int | None = None) -> BatchRecord:
    """The batch, or the case's newest, with its jobs counted as they stand now."""
    with home.read() as db:
        batch = batches.get(db, batch_id) if batch_id else batches.newest(db, case)
        if batch is None:
            raise NotFound(f'Case "{case}" has had no batch yet.', f"案件“{case}”还没有任何批次。")
        counts = _in_order(listing.batch_counts(db, batch.id))
        waiting = tuple(jobs.statuses(db, batch_id=batch.id, status=JobStatus.NEED_REVIEW))
    settled = batch.stage == BatchStage.PARTIAL and not waiting and JobStatus.FAIL not in counts
    return replace(batch, stage=BatchStage.DONE if settled else batch.stage, counts=counts, need_review=waiting)


def recent_batches(home: Home, case: str, limit: int) -> list[BatchRecord]:
    with home.read() as db:
        ids = listing.batch_ids(db, case, limit)
    return [progress(home, case, batch_id) for batch_id in ids]


def destinations(home: Home, batch_id: int) -> dict[str, int]:
    """The rows that the batch put in each table."""
    with home.read() as db:
        return listing.rows_by_table(db, batch_id)


def find_jobs(
    home: Home,
    case: str,
    page: int,
    limit: int,
    status: JobStatus | None = None,
    batch_id: int | None = None,
    search: str = "",
) -> tuple[int, list[Job]]:
    """How many jobs match, and a page of them. Superseded jobs are listed only when asked for by status."""
    with home.read() as db:
        total, ids = listing.job_ids(db, case, status, batch_id, search, limit, (page - 1) * limit)
        found = {job.id: job for job in jobs.find(db, id=ids)}
    return total, [found[job_id] for job_id in ids if job_id in found]


def find_files(home: Home, case: str, page: int, limit: int, search: str = "") -> tuple[int, list[FileJobs]]:
    with home.read() as db:
        total, files = listing.files(db, case, search, limit, (page - 1) * limit)
        found = jobs.find(db, file_id=[file.id for file in files])
    standing = [job for job in found if job.status != JobStatus.SUPERSEDED]
    return total, [FileJobs(file, [job for job in standing if job.file_id == file.id]) for file in files]


def tables(home: Home) -> dict[str, Table]:
    """Every business and learned table, by name."""
    known = {t.name: Table(t.id or 0, say(t.label_en or t.label, t.label)) for t in templates.load(home)}
    with home.read() as db:
        own = listing.learned_tables(db)
    return known | {learned.table_name(n): Table(-n, say(label, label), like) for n, label, like in own}


def find_learned(home: Home, page: int, limit: int, search: str = "") -> tuple[int, list[LearnedTemplate]]:
    """How many learned templates have the text in their name or headers, and a page of them, newest first."""
    with home.read() as db:
        total, ids = listing.template_ids(db, search, limit, (page - 1) * limit)
        return total, [one.template for one in learned.find(db, id=ids)][::-1]


def template(home: Home, name: str) -> Template:
    templates.load(home)
    if found := template_of(home, name):
        return found
    raise NotFound(f'There is no template "{name}".', f"模板“{name}”不存在。")
