"""The sensor that starts a run for waiting sheets, and for the sheets of runs that died."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

import dagster as dg
from dagster._core.storage.dagster_run import IN_PROGRESS_RUN_STATUSES
from dagster._core.storage.tags import CODE_LOCATION_TAG, RUN_KEY_TAG

from aiclean_dagster.defs import runs
from aiclean_dagster.defs.sheets import clean_sheets
from aiclean_dagster.domain.base import Busy
from aiclean_dagster.domain.job import BatchRecord
from aiclean_dagster.pipeline import dispatch
from aiclean_dagster.store import schema
from aiclean_dagster.store.home import Home

# The daemon looks at its sensors every five seconds; anything shorter means every time.
TICK_SECONDS = 2
# How long whoever claimed a batch, or began a run, has to show that they are at work on it.
GRACE_SECONDS = 20
# How long a launched run may take to start: in a new process, and behind other runs at a broker.
_LAUNCH_SECONDS, _BROKER_SECONDS = 180, 6 * 3600
_UNDER_WAY = [dg.DagsterRunStatus.NOT_STARTED, *IN_PROGRESS_RUN_STATUSES]


@dg.sensor(job=clean_sheets, minimum_interval_seconds=TICK_SECONDS, default_status=dg.DefaultSensorStatus.RUNNING)
def waiting_sheets(context: dg.SensorEvaluationContext, home: dg.ResourceParam[Home]) -> list[dg.RunRequest]:
    """Claims the sheets in file_info that no batch has, and takes back those of runs that died."""
    instance, origin = context.instance, context.code_location_origin
    owing = dispatch.owing(home)
    _close_dead_runs(home, instance, origin.location_name if origin else None, owing)
    due = [batch_id for batch in owing for batch_id in _due(home, instance, batch)] + dispatch.claim_waiting(home)
    return [
        dg.RunRequest(_run_key(batch), tags=runs.batch_tags(home, instance, batch.id))
        for batch in dispatch.owing(home)
        if batch.id in due
    ]


def _run_key(batch: BatchRecord) -> str:
    """With its time, since ids start again if the metadata is replaced and Dagster's history is not."""
    return f"batch {batch.id} of {batch.create_time}"


def _close_dead_runs(
    home: Home, instance: dg.DagsterInstance, location: str | None, owing: Sequence[BatchRecord]
) -> None:
    """Dagster cannot see that a local process was killed, and the run would keep its case's place in the queue."""
    working = {batch.run_id for batch in owing}
    for run in instance.get_runs(dg.RunsFilter(statuses=_UNDER_WAY)):
        ours = run.run_id in working or run.tags.get(CODE_LOCATION_TAG, "") == location
        if ours and not dispatch.is_alive(home, run.run_id) and _silent(home, instance, run):
            if run.status == dg.DagsterRunStatus.CANCELING:
                instance.report_run_canceled(run)
            else:
                instance.report_run_failed(run, "The run's process is gone.")


def _silent(home: Home, instance: dg.DagsterInstance, run: dg.DagsterRun) -> bool:
    launching = _BROKER_SECONDS if home.settings.broker_url else _LAUNCH_SECONDS
    allowed = launching if run.status == dg.DagsterRunStatus.STARTING else GRACE_SECONDS
    last = instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
    return bool(last) and time.time() - last[0].timestamp >= allowed


def _due(home: Home, instance: dg.DagsterInstance, batch: BatchRecord) -> list[int]:
    """The batches to run on this one's account: itself if it was never launched, or those that take over from it."""
    own = dg.RunsFilter([batch.run_id]) if batch.run_id else dg.RunsFilter(tags={RUN_KEY_TAG: _run_key(batch)})
    run = next(iter(instance.get_runs(own, limit=1)), None)
    if (not run.is_finished) if run else schema.now() - batch.create_time < timedelta(seconds=GRACE_SECONDS):
        return []
    with suppress(Busy), home.hold(batch.case_id, 0):
        if not (run or batch.run_id or batch.ended):
            return [batch.id]
        return dispatch.take_back(home, batch, canceled=bool(run and run.status == dg.DagsterRunStatus.CANCELED))
    return []
