"""Landing judged blocks: first the library's, in one request, and then the AI side's."""

from collections.abc import Callable, Iterable, Sequence

import duckdb

from aiclean_dagster.domain.base import Refusal, Text
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.library import loader
from aiclean_dagster.pipeline import learning, settling
from aiclean_dagster.pipeline.errors import reason_for
from aiclean_dagster.pipeline.work import Work, waves
from aiclean_dagster.store import jobs, loading
from aiclean_dagster.store.casefile import open_case
from aiclean_dagster.store.fields import widened
from aiclean_dagster.store.home import Home
from aiclean_dagster.store.loading import Parcel

_Loader = Callable[[Home, str, Iterable[Sequence[Parcel]]], dict[int, Text]]
# DuckDB writes whole row groups straight to the file, on all cores, but logs a small transaction first.
_LOADED_CELLS, _LOADED_BLOCKS = 7_000_000, 500


def to_library(home: Home, case: str, works: Sequence[Work]) -> None:
    _land(home, case, works, loader.load)


def to_learned_tables(home: Home, case: str, works: Sequence[Work]) -> None:
    """Blocks with no rows to load land here too, since their rows are set aside."""
    with home.lock("templates"), home.write() as db:
        learning.learn_templates(db, [work for work in works if not work.skip])
    _land(home, case, works, loading.land)


def _land(home: Home, case: str, works: Sequence[Work], load: _Loader) -> None:
    if not works:
        return
    with home.lock("templates"), home.write() as db:
        learning.learn_rules(db, [work for work in works if work.open and not work.skip])
        jobs.save(db, [work.job for work in works], "status", "reason", "table_name", "rule_id", "rule_ver")
    ready = [work for work in works if work.open]
    try:
        parcels = ([_parcel(work) for work in wave] for wave in waves(ready, _LOADED_CELLS, _LOADED_BLOCKS))
        failures = load(home, case, parcels)
        with open_case(home, case, write=True) as case_db:
            settling.catch_up(home, case, case_db)
            settling.govern(home, case_db, library=False)
    except (duckdb.Error, OSError, Refusal) as error:
        # Some may have landed all the same. If so, their receipts overrule this at the next catching up.
        failures = dict.fromkeys((work.job.id for work in ready), reason_for(error))
    _record(home, ready, failures)


def _parcel(work: Work) -> Parcel:
    table = work.table()
    if work.skip:
        return Parcel(
            work.job, table.block.title, None, table.rows.slice(0, 0), table.set_aside.slice(0, 0), table.set_aside
        )
    verified, target = work.verified(), work.target
    assert target
    if work.job.status == JobStatus.DISPATCHED_A:
        needed = learning.needed_fields(verified.verdict)
        wide = tuple(widened(field, needed.get(field.name, field)) for field in target.fields)
        target = target.model_copy(update={"fields": wide})
    return Parcel(work.job, table.block.title, target, verified.rows, verified.rejected, table.set_aside)


def _record(home: Home, works: Sequence[Work], failures: dict[int, Text]) -> None:
    with home.write() as db:
        recorded = jobs.statuses(db, batch_id=works[0].job.batch_id) if works else {}
        failed = []
        for job in (work.job for work in works):
            job.status = recorded[job.id]
            if job.id in failures and job.status not in (JobStatus.SUCCESS, JobStatus.SKIP):
                job.fail(failures[job.id])
                failed.append(job)
        jobs.save(db, failed, *jobs.OUTCOME)
