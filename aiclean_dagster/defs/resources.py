"""What lasts as long as a run: the home, and the batches that the ops take through their steps."""

import re
from collections.abc import Iterator
from contextvars import ContextVar
from functools import lru_cache

import dagster as dg
from dagster._core.storage.tags import ASSET_PARTITION_RANGE_END_TAG as RANGE_END
from dagster._core.storage.tags import ASSET_PARTITION_RANGE_START_TAG as RANGE_START
from dagster._core.storage.tags import PARTITION_NAME_TAG

from aiclean_dagster.defs import partitions
from aiclean_dagster.domain.settings import Settings
from aiclean_dagster.pipeline import dispatch, shift
from aiclean_dagster.pipeline.batch import STEPS, Batch
from aiclean_dagster.pipeline.shift import Shift
from aiclean_dagster.store import sheets
from aiclean_dagster.store.home import Home

BATCH_TAG = "aiclean/batch"
# Set by a caller that runs the job in its own process, and has begun the shift itself.
handed: ContextVar[Shift | None] = ContextVar("handed", default=None)
_home_for = lru_cache(maxsize=1)(Home)


def process_home() -> Home:
    """One, with one pool of connections, for all the ticks of a process."""
    return _home_for(Settings())


@dg.resource(description="The folder and the metadata that `AICLEAN_HOME` and `AICLEAN_DATABASE_URL` name.")
def home_resource(context: dg.InitResourceContext) -> Iterator[Home]:
    if begun := handed.get():
        yield begun.home
    elif context.run:
        with dispatch.alive(process_home(), context.run.run_id):
            yield process_home()
    else:
        yield process_home()


@dg.resource(required_resource_keys={"home"}, description="The run's batches, with their cases held.")
def shift_resource(context: dg.InitResourceContext) -> Iterator[Shift]:
    home, run, instance = context.resources.home, context.run, context.instance
    assert run and instance
    if begun := handed.get():
        yield begun
    elif BATCH_TAG in run.tags and not run.parent_run_id:
        with shift.of_batch(Batch(home, int(run.tags[BATCH_TAG])), run.run_id) as begun:
            yield begun
    else:
        with shift.of_sheets(home, _sheets_to_do(home, instance, run), run.run_id) as begun:
            yield begun


def _sheets_to_do(home: Home, instance: dg.DagsterInstance, run: dg.DagsterRun) -> list[int]:
    asked = set(tagged_sheets(instance, run))
    if BATCH_TAG in run.tags:
        with home.read() as db:
            asked.update(sheets.touched_by(db, int(run.tags[BATCH_TAG])))
    # Re-execution from failure leaves out the steps that passed, but what they made went with their process.
    resumed = run.parent_run_id and f"sheets.{STEPS[0]}" not in (run.step_keys_to_execute or ())
    return shift.left_over(home, sorted(asked)) if resumed else sorted(asked)


def tagged_sheets(instance: dg.DagsterInstance, run: dg.DagsterRun) -> list[int]:
    """The sheets that the run was launched for. Dagster would take a reversed range as an empty one."""
    first, last = (run.tags.get(tag, run.tags.get(PARTITION_NAME_TAG)) for tag in (RANGE_START, RANGE_END))
    if first is None or last is None:
        return []
    keys = list(instance.get_dynamic_partitions(partitions.SHEET))
    if not (found := keys[keys.index(first) : keys.index(last) + 1]):
        raise dg.Failure(f"Sheet {first} was registered after sheet {last}. Give the range as {last}...{first}.")
    # The UI lets people add partitions of any name.
    return [int(key) for key in found if re.fullmatch(r"[0-9]{1,9}", key)]


ALL = {"home": home_resource, "shift": shift_resource}
