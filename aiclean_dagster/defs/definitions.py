"""The code location. It loads even without the metadata, since one that failed to load has no sensors to heal it."""

import logging

import dagster as dg

from aiclean_dagster.defs import resources, sensors, tables
from aiclean_dagster.defs.dispatching import waiting_sheets
from aiclean_dagster.defs.sheets import clean_sheets, sheets
from aiclean_dagster.domain.template import Template
from aiclean_dagster.library import templates
from aiclean_dagster.pipeline import lineage
from aiclean_dagster.pipeline.errors import reason_for
from aiclean_dagster.store.home import Home


def _tables(home: Home) -> tuple[int | None, list[Template]]:
    try:
        templates.load(home)
        return lineage.edition(home), lineage.tables(home)
    except Exception as error:
        logging.getLogger(__name__).warning("Showing only the built-in tables for now. %s", reason_for(error))
        return None, templates.builtin()


@dg.definitions
def defs() -> dg.Definitions:
    home = resources.process_home()
    edition, found = _tables(home)
    inbox = [sensors.inbox_sensor(home.settings.inbox)] if home.settings.inbox else []
    return dg.Definitions(
        assets=[sheets, tables.table_assets(found), tables.tree_asset(found)],
        jobs=[clean_sheets],
        sensors=[waiting_sheets, sensors.new_tables_sensor(edition), sensors.outside_changes, *inbox],
        resources=resources.ALL,
        executor=dg.in_process_executor,
    )
