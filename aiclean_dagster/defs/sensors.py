"""The sensors that keep Dagster's picture up to date, and the one that watches the inbox."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import dagster as dg
from dagster._core.remote_origin import GrpcServerCodeLocationOrigin
from dagster._core.storage.dagster_run import NOT_FINISHED_STATUSES

from aiclean_dagster.defs import checks, events, partitions
from aiclean_dagster.defs.dispatching import TICK_SECONDS
from aiclean_dagster.domain.base import Busy, Refusal
from aiclean_dagster.pipeline import digest, inbox, lineage
from aiclean_dagster.store import sheets
from aiclean_dagster.store.home import Home

_ALWAYS: dict[str, Any] = {"minimum_interval_seconds": TICK_SECONDS, "default_status": dg.DefaultSensorStatus.RUNNING}
_SHEETS_A_TICK = 1000
_INBOX_RETRY_SECONDS = 600


def new_tables_sensor(loaded_edition: int | None) -> dg.SensorDefinition:
    @dg.sensor(**_ALWAYS)
    def new_tables(context: dg.SensorEvaluationContext, home: dg.ResourceParam[Home]) -> dg.SkipReason:
        """Reloads the definitions when a table has been learned, changed or removed."""
        origin = context.code_location_origin
        if lineage.edition(home) == loaded_edition:
            return dg.SkipReason("The graph has every table.")
        if not isinstance(origin, GrpcServerCodeLocationOrigin):
            return dg.SkipReason("The tables have changed. Reload the code location to see them.")
        # The UI and the daemon both follow the code server, so neither's address is needed.
        origin.create_client().reload_code(timeout=context.instance.code_server_reload_timeout)
        return dg.SkipReason("Reloaded the definitions.")

    return new_tables


@dg.sensor(**_ALWAYS)
def outside_changes(context: dg.SensorEvaluationContext, home: dg.ResourceParam[Home]) -> dg.SensorResult:
    """Records what reviews, reverts and other work outside a run did to sheets and tables."""
    seen = json.loads(context.cursor or "{}")
    with home.read() as db:
        stamps = sheets.case_stamps(db)
    found: list[Any] = []
    for case in (case for case, stamp in stamps.items() if seen.get(case) != stamp):
        # A run holds its case until it has recorded its own work.
        with suppress(Busy), home.hold(case, 0):
            if not (news := _news(home, context.instance, case)):
                seen[case] = stamps[case]
            found += news
    return dg.SensorResult(asset_events=found, cursor=json.dumps(seen))


def _news(home: Home, instance: dg.DagsterInstance, case: str) -> list[Any]:
    with home.read() as db:
        stamps = sheets.stamps(db, [one.id for one in sheets.of_case(db, case) if one.batch_id and not one.attempts])
        known = [case] if case in sheets.cases(db) and home.case_path(case).exists() else []
    told = [one for one in digest.of_sheets(home, events.unreported(instance, stamps)) if one.finished][:_SHEETS_A_TICK]
    if not told:
        return []
    sheet_ids = [one.sheet.id for one in told]
    partitions.register(home, instance, sheet_ids, known)
    tables = []
    # The checks report a case file that cannot be opened.
    with suppress(Refusal):
        tables = events.of_case(home, case, sheet_ids)
    return [*map(events.of_sheet, told), *tables, *checks.evaluate(home, known)]


def inbox_sensor(folder: Path) -> dg.SensorDefinition:
    @dg.op
    def take_files(context: dg.OpExecutionContext, home: dg.ResourceParam[Home]) -> None:
        count, refusals = inbox.take(home, folder)
        context.log.info(f"Files ready: {count}.")
        if refusals:
            raise dg.Failure(" ".join(map(str, refusals)))

    @dg.job(description="Take in the files that lie ready in the inbox.")
    def take_inbox() -> None:
        take_files()

    @dg.sensor(job=take_inbox, **_ALWAYS)
    def inbox_files(context: dg.SensorEvaluationContext, home: dg.ResourceParam[Home]) -> dg.RunRequest | dg.SkipReason:
        """Takes in the files under AICLEAN_INBOX once they are fully written."""
        ready = inbox.ready(home, folder)
        if not ready or context.instance.get_runs_count(
            dg.RunsFilter(job_name="take_inbox", statuses=NOT_FINISHED_STATUSES)
        ):
            return dg.SkipReason(f"Nothing to take from {folder} just now.")
        attempt = json.dumps([ready, time.time() // _INBOX_RETRY_SECONDS])
        return dg.RunRequest(hashlib.sha256(attempt.encode()).hexdigest())

    return inbox_files
