"""The business tables, the learned tables and the tree, as assets partitioned by case."""

from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from aiclean_dagster.defs import checks, events, partitions
from aiclean_dagster.defs.events import SHEETS, TREE
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.domain.template import LearnedTemplate, Template
from aiclean_dagster.pipeline import digest, lineage, settling, shift
from aiclean_dagster.pipeline.batch import STEPS
from aiclean_dagster.store.fields import sql_type
from aiclean_dagster.store.home import Home

_TREE_COLUMNS = {
    "id": ("BIGINT", "A library template's id, or minus a learned template's"),
    "pid": ("BIGINT", "The parent node; 0 at the top"),
    "type": ("VARCHAR", "table, ai_table or category"),
    "tableNameEn": ("VARCHAR", "The table's name in SQL"),
    "tableNameCn": ("VARCHAR", "Its label"),
    "dataCount": ("BIGINT", "Its rows"),
}


def _describe(template: Template) -> str:
    """A learned template's label is left out: it may be a sheet's title, and descriptions go into Dagster's history."""
    if not isinstance(template, LearnedTemplate):
        return f"{template.label} ({template.label_en or template.name}): a table of the library."
    like = f" It resembles {template.resembles}." if template.resembles else ""
    return f"A learned table in {'-'.join(template.category)}: version {template.ver}, {template.status}.{like}"


def _spec(template: Template) -> dg.AssetSpec:
    columns = [dg.TableColumn(field.name, sql_type(field), field.label) for field in template.fields]
    return dg.AssetSpec(
        template.name,
        deps=[SHEETS],
        description=_describe(template),
        group_name="learned" if isinstance(template, LearnedTemplate) else "library",
        kinds={"duckdb"},
        metadata={"dagster/column_schema": dg.TableSchema(columns), "dagster/table_name": template.name},
        partitions_def=partitions.BY_CASE,
        skippable=True,
    )


def table_assets(templates: Sequence[Template]) -> dg.AssetsDefinition:
    @dg.multi_asset(specs=list(map(_spec, templates)), can_subset=True)
    def rebuild_tables(context: dg.AssetExecutionContext, home: dg.ResourceParam[Home]) -> Iterator[Any]:
        """Load the case's tables again from the stored files, rules and decisions."""
        case, names = context.partition_key, [key.path[0] for key in context.selected_asset_keys]
        with home.hold(case):
            sheet_ids = lineage.clear_for_rebuild(home, case, names)
            with shift.of_sheets(home, sheet_ids, context.run.run_id) as begun:
                begun.through(STEPS[-1])
            told = digest.of_sheets(home, sheet_ids)
            yield from (events.of_sheet(one) for one in told if one.finished)
            states = {table.name: events.table_metadata(table) for table in lineage.states(home, case, names)}
        if (failed := [one for one in told if one.status == JobStatus.FAIL]) or begun.errors:
            raise dg.Failure(events.failure_text(failed, len(told)) + begun.breakages())
        for name in names:
            yield dg.MaterializeResult(asset_key=name, metadata=states.get(name, {"dagster/row_count": 0}))

    return rebuild_tables


def tree_asset(templates: Sequence[Template]) -> dg.AssetsDefinition:
    @dg.asset(
        key=TREE,
        deps=[template.name for template in templates],
        description="The case's tables with their row counts. Materialising it counts them again.",
        group_name="governance",
        kinds={"duckdb"},
        metadata={"dagster/column_schema": dg.TableSchema([dg.TableColumn(n, *c) for n, c in _TREE_COLUMNS.items()])},
        partitions_def=partitions.BY_CASE,
        check_specs=[checks.COUNTS],
    )
    def govern_tree(context: dg.AssetExecutionContext, home: dg.ResourceParam[Home]) -> Iterator[Any]:
        case = context.partition_key
        with home.hold(case):
            settling.govern_case(home, case)
            yield dg.MaterializeResult(metadata=events.tree_metadata(home, case))
            yield checks.as_result(checks.tree_counts(home, [case]))

    return govern_tree
