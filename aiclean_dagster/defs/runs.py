"""Starting recorded runs from outside the daemon: for the command line and the web page."""

import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import dagster as dg
from dagster._core.code_pointer import ModuleCodePointer
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.execution.api import execute_run
from dagster._core.origin import DEFAULT_DAGSTER_ENTRY_POINT, JobPythonOrigin, RepositoryPythonOrigin
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteRepositoryOrigin
from dagster._core.utils import make_new_run_id

from aiclean_dagster.defs import partitions, resources
from aiclean_dagster.defs.instance import CASE_TAG, DEFINITIONS, LOCATION, open_instance
from aiclean_dagster.defs.sheets import clean_sheets, sheets
from aiclean_dagster.pipeline import dispatch, shift
from aiclean_dagster.pipeline.batch import Batch
from aiclean_dagster.store import batches
from aiclean_dagster.store import sheets as stored_sheets
from aiclean_dagster.store.home import Home

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@cache
def _job() -> dg.JobDefinition:
    """The job as the daemon knows it, built without the table assets, of which there may be thousands."""
    defs = dg.Definitions([sheets], jobs=[clean_sheets], resources=resources.ALL, executor=dg.in_process_executor)
    return defs.resolve_job_def(clean_sheets.name)


def warm_up(home: Home) -> None:
    """Do now what the first run would otherwise have to wait for."""
    open_instance(home).dispose()
    _job().get_job_snapshot_id()


def batch_tags(home: Home, instance: dg.DagsterInstance, batch_id: int) -> dict[str, str]:
    """Register the batch's partitions, and give the tags of a run that works on those sheets and no others."""
    with home.read() as db:
        case, sheet_ids = batches.get(db, batch_id).case_id, [one.id for one in stored_sheets.of_batch(db, batch_id)]
    partitions.register(home, instance, sheet_ids, [])
    tags = {resources.BATCH_TAG: str(batch_id), CASE_TAG: case[:100]}
    if stretch := max(partitions.stretches(instance, sheet_ids), key=len, default=None):
        tags |= {resources.RANGE_START: stretch[0], resources.RANGE_END: stretch[-1]}
    return tags


def _create_run(home: Home, instance: dg.DagsterInstance, batch_id: int, run_id: str) -> dg.DagsterRun:
    """The origins let the UI re-execute the run, and a worker find its code."""
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(LOCATION), "__repository__")
    pointer = ModuleCodePointer(DEFINITIONS, "defs", None)
    code = RepositoryPythonOrigin(sys.executable, pointer, entry_point=DEFAULT_DAGSTER_ENTRY_POINT)
    return instance.create_run_for_job(
        _job(),
        run_id=run_id,
        run_config=_QUIET,
        tags=batch_tags(home, instance, batch_id),
        remote_job_origin=repository.get_job_origin(clean_sheets.name),
        job_code_origin=JobPythonOrigin(clean_sheets.name, code),
    )


def run_batch(batch: Batch) -> None:
    """Take the batch through its steps as a recorded run in this process. What breaks the batch is raised as it is."""
    home, run_id = batch.home, make_new_run_id()
    with open_instance(home) as instance, dispatch.alive(home, run_id), shift.of_batch(batch, run_id) as begun:
        token = resources.handed.set(begun)
        try:
            run = _create_run(home, instance, batch.id, run_id)
            # A failed sheet fails the run, and its job says why.
            with suppress(dg.Failure):
                execute_run(InMemoryJob(_job()), run, instance, raise_on_error=True)
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
        finally:
            resources.handed.reset(token)
    for error in begun.errors.values():
        raise error


def submit(home: Home, batch_id: int) -> str:
    """Start a run for a claimed batch, on a worker if there are any and else on a thread, and return its id at once."""
    instance = open_instance(home)
    run = _create_run(home, instance, batch_id, make_new_run_id())
    with home.write() as db:
        batches.set_run(db, batch_id, run.run_id)
    if home.settings.broker_url:
        with instance:
            instance.launch_run(run.run_id, workspace=None)  # type: ignore[arg-type]
    else:
        threading.Thread(target=_execute, args=(instance, run), name=f"batch-{batch_id}").start()
    return run.run_id


def _execute(instance: dg.DagsterInstance, run: dg.DagsterRun) -> None:
    with instance:
        execute_run(InMemoryJob(_job()), run, instance)


def register_sheets(home: Home, sheet_ids: Sequence[int]) -> list[str]:
    """Make the sheets partitions, and return the ranges that hold them and no others, as `first...last`."""
    with open_instance(home) as instance:
        partitions.register(home, instance, sheet_ids, [])
        return [f"{keys[0]}...{keys[-1]}" for keys in partitions.stretches(instance, sheet_ids)]


def forget_sheets(home: Home, sheet_ids: Sequence[int], case: str | None = None) -> None:
    """Remove the sheets' partitions, and the case's if one is named."""
    with open_instance(home) as instance:
        for sheet_id in sheet_ids:
            instance.delete_dynamic_partition(partitions.SHEET, str(sheet_id))
        if case is not None:
            instance.delete_dynamic_partition(partitions.CASE, case)
