"""The one asset that is partitioned by sheet, with an op for each step of a batch."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import dagster as dg
from dagster._core.events import AssetMaterializationPlannedData

from aiclean_dagster.defs import checks, events, partitions
from aiclean_dagster.defs.events import SHEETS
from aiclean_dagster.defs.resources import tagged_sheets
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.pipeline import digest
from aiclean_dagster.pipeline.batch import STEPS
from aiclean_dagster.pipeline.shift import Shift
from aiclean_dagster.store.casefile import open_case
from aiclean_dagster.store.home import Home

_AFTER = {"after": dg.In(dg.Nothing)}
_PURPOSES = {
    "probe": "Find the tables in each sheet, and the role of every row.",
    "structure": "Straighten each table into one header row over data rows.",
    "match": "Choose a template: by exact header, fingerprint, score or model.",
    "rule": "Bind the columns to the template's fields.",
    "verify": "Convert every row, apply the gates, and reconcile with the file's own figures.",
    "load_library": "Send exact and exit-A blocks to the library's loader, in one request.",
    "load_ai": "Load exit-B blocks into their learned tables.",
    "govern": "Rebuild govern_tree.",
}


def _step(name: str) -> dg.OpDefinition:
    ins = {} if name == STEPS[0] else _AFTER

    @dg.op(name=name, description=_PURPOSES[name], ins=ins, out=dg.Out(dg.Nothing), required_resource_keys={"shift"})
    def step(context: dg.OpExecutionContext) -> None:
        shift: Shift = context.resources.shift
        shift.through(name)
        if shift.errors and not shift.sound:
            _plan(context, shift.sheet_ids())
            raise dg.Failure(shift.breakages())

    return step


def _plan(context: dg.OpExecutionContext, sheet_ids: Sequence[int]) -> None:
    """Dagster shows a partition as failed only if the failed run planned it, and it plans only the tagged range."""
    for sheet_id in set(sheet_ids).difference(tagged_sheets(context.instance, context.run)):
        planned = AssetMaterializationPlannedData(SHEETS, partition=str(sheet_id))
        event = dg.DagsterEvent.build_asset_materialization_planned_event(context.job_name, "sheets.record", planned)
        context.instance.report_dagster_event(event, context.run.run_id)


def _of_cases(home: Home, cases: Sequence[str], told: Sequence[digest.SheetDigest]) -> list[Any]:
    found: list[Any] = []
    with ExitStack() as stack:
        for case in cases:
            # Opening a file is slow unless it is open already.
            stack.enter_context(open_case(home, case))
            found += events.of_case(home, case, [one.sheet.id for one in told if one.sheet.case_id == case])
        return [*found, *checks.after_run(home, cases)]


@dg.op(
    description="Record each sheet and table, run the checks, and fail the run if a sheet failed.",
    ins=_AFTER,
    out={"result": dg.Out(dg.Nothing, is_required=False)}
    | {spec.get_python_identifier(): dg.Out(is_required=False) for spec in checks.ON_SHEETS},
    required_resource_keys={"shift"},
)
def record(context: dg.OpExecutionContext) -> Iterator[Any]:
    """An `Output` would mark the whole range as done, so each sheet is reported by itself instead."""
    shift: Shift = context.resources.shift
    shift.through(STEPS[-1])
    told = digest.of_sheets(shift.home, sorted({*shift.sheet_ids(), *tagged_sheets(context.instance, context.run)}))
    yield from (events.of_sheet(one) for one in told if one.finished)
    cases = [batch.case for batch in shift.sound]
    partitions.register(shift.home, context.instance, [], cases)
    yield from _of_cases(shift.home, cases, told)
    if held := [one.sheet.id for one in told if not one.sheet.batch_id]:
        context.log.warning(f"The AI side is off, so {len(held)} sheets still wait. `aiclean ai on` turns it on.")
    failed = [one for one in told if one.status == JobStatus.FAIL]
    if failed or shift.errors:
        _plan(context, [one.sheet.id for one in told if one.status == JobStatus.FAIL or not one.finished])
        raise dg.Failure(events.failure_text(failed, len(told)) + shift.breakages(), allow_retries=False)


@dg.graph_asset(
    key=SHEETS,
    description="Every sheet taken in, by its id in `file_info`. Materialising one replaces its rows.",
    group_name="intake",
    partitions_def=partitions.BY_SHEET,
    backfill_policy=dg.BackfillPolicy.single_run(),
    check_specs=checks.ON_SHEETS,
)
def sheets() -> Any:
    done = _step(STEPS[0])()
    for name in STEPS[1:]:
        done = _step(name)(done)
    return record(done)._asdict()


clean_sheets = dg.define_asset_job("clean_sheets", [sheets], description="Clean a batch, or a range, of sheets.")
