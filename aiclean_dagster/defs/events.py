"""Sheets and tables as Dagster events."""

from collections.abc import Sequence
from typing import Any

import dagster as dg
from dagster._core.definitions.data_version import DATA_VERSION_TAG

from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.pipeline import lineage
from aiclean_dagster.pipeline.digest import SheetDigest
from aiclean_dagster.store import sheets
from aiclean_dagster.store.home import Home

SHEETS, TREE = dg.AssetKey("sheets"), dg.AssetKey("govern_tree")
_FAILURES_SHOWN = 50


def of_sheet(told: SheetDigest) -> dg.AssetMaterialization | dg.AssetObservation:
    """A failed sheet is only observed, so that its partition has the reason and still shows as failed."""
    kind = dg.AssetObservation if told.status == JobStatus.FAIL else dg.AssetMaterialization
    return kind(SHEETS, partition=str(told.sheet.id), metadata=told.facts(), tags={DATA_VERSION_TAG: told.stamp})


def failure_text(failed: Sequence[SheetDigest], total: int) -> str:
    """For the run's log and a CI job's output."""
    shown = [(one.sheet.id, one.facts()) for one in failed[:_FAILURES_SHOWN]]
    lines = [f"sheet {sheet_id}, {facts.get('file')}: {facts.get('reason')}\n" for sheet_id, facts in shown]
    return "".join([f"Failed sheets ({len(failed)} of {total}):\n", *lines]) if failed else ""


def unreported(instance: dg.DagsterInstance, stamps: dict[int, str]) -> list[int]:
    """The sheets whose stamps are not those of their last events."""
    latest_tags = instance.event_log_storage.get_latest_tags_by_partition
    reported = {
        (key, tags[DATA_VERSION_TAG])
        for kind in (dg.DagsterEventType.ASSET_MATERIALIZATION, dg.DagsterEventType.ASSET_OBSERVATION)
        for key, tags in latest_tags(SHEETS, kind, [DATA_VERSION_TAG]).items()
    }
    return [sheet_id for sheet_id, stamp in stamps.items() if (str(sheet_id), stamp) not in reported]


def of_case(home: Home, case: str, sheet_ids: Sequence[int]) -> list[dg.AssetMaterialization]:
    """The tables that these sheets of the case have rows in, or had, and then the tree."""
    with home.read() as db:
        names = sheets.tables_fed(db, sheet_ids)
    tables = [
        dg.AssetMaterialization(table.name, partition=case, metadata=table_metadata(table))
        for table in lineage.states(home, case, names)
    ]
    return [*tables, dg.AssetMaterialization(TREE, partition=case, metadata=tree_metadata(home, case))]


def table_metadata(table: lineage.TableState) -> dict[str, Any]:
    lineage = {field: [dg.TableColumnDep(SHEETS, one) for one in headers] for field, headers in table.sources.items()}
    metadata = {"dagster/row_count": table.rows, "dagster/column_lineage": dg.TableColumnLineage(lineage)}
    return metadata | ({"rule_version": table.rule_ver} if table.rule_ver else {})


def tree_metadata(home: Home, case: str) -> dict[str, Any]:
    return {"dagster/row_count": lineage.count_nodes(home, case)}
