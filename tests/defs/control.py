"""Dagster as a user sees it: the definitions, sensor ticks, runs and partition statuses, all in this process."""

import dagster as dg
import sqlalchemy as sa

from aiclean_dagster.defs import definitions, partitions, runs
from aiclean_dagster.defs.events import SHEETS
from aiclean_dagster.defs.instance import open_instance
from aiclean_dagster.defs.resources import RANGE_END, RANGE_START, process_home
from aiclean_dagster.pipeline import cleaning, intake


class Control:
    def __init__(self, project):
        self.project, self.home = project, project.home
        self.instance = open_instance(project.home)
        self._cursors = {}

    def run(self, *paths, case="default"):
        """As `aiclean run` does; returns the jobs."""
        return cleaning.clean(self.home, case, self.project.read(*paths), runs.run_batch)[1]

    def add(self, *paths, case="default"):
        return intake.take_in(self.home, case, self.project.read(*paths)).sheet_ids

    def insert(self, path, case="default", sheet_id=None):
        """As another system would, with plain SQL; returns the sheet's id."""
        column, value = ("id, ", f"{sheet_id}, ") if sheet_id else ("", "")
        statement = f"""INSERT INTO file_info ({column}case_id, file_path, state)
            VALUES ({value}:case, :path, 'SHEET_TEMPLATE_MATCHED_FAIL') RETURNING id"""
        return self.project.meta(statement, case=case, path=str(path))[0][0]

    def tick(self, name="waiting_sheets"):
        defs = definitions.defs()
        with dg.build_sensor_context(
            self.instance, self._cursors.get(name), resources={"home": process_home()}
        ) as context:
            result = defs.resolve_sensor_def(name).evaluate_tick(context)
        self._cursors[name] = result.cursor
        for event in result.asset_events:
            self.instance.report_runless_asset_event(event)
        return result.run_requests

    def launch(self, request, job="clean_sheets"):
        tags = {**request.tags, "dagster/run_key": request.run_key}
        found = definitions.defs().resolve_job_def(job)
        return found.execute_in_process(instance=self.instance, tags=tags, raise_on_error=False)

    def drain(self):
        """Tick and launch until the sensor asks for nothing; returns the runs' results."""
        results = []
        while requests := self.tick():
            results += map(self.launch, requests)
        return results

    def materialize(self, key, first, last=None):
        tags = {RANGE_START: str(first), RANGE_END: str(last)} if last else {"dagster/partition": str(first)}
        job = definitions.defs().resolve_implicit_global_asset_job_def()
        selection = [dg.AssetKey(key)]
        return job.execute_in_process(
            instance=self.instance, asset_selection=selection, tags=tags, raise_on_error=False
        )

    def last_run(self):
        return self.instance.get_runs(limit=1)[0]

    def statuses(self):
        """MATERIALIZED, FAILED, IN_PROGRESS or None, by sheet id."""
        keys = self.instance.get_dynamic_partitions(partitions.SHEET)
        found = self.instance.get_status_by_partition(SHEETS, keys, partitions.BY_SHEET) or dict.fromkeys(keys)
        return {int(key): status and status.value for key, status in found.items()}

    def metadata(self, key, partition):
        """Of the partition's newest materialisation or observation."""
        wanted = dg.AssetRecordsFilter(dg.AssetKey(key), asset_partitions=[str(partition)])
        fetches = (self.instance.fetch_materializations, self.instance.fetch_observations)
        newest = max((one for fetch in fetches for one in fetch(wanted, 1).records), key=lambda one: one.storage_id)
        return {name: entry.value for name, entry in newest.asset_event.metadata.items()}

    def failing_checks(self):
        keys = list(definitions.defs().resolve_asset_graph().asset_check_keys)
        latest = self.instance.event_log_storage.get_latest_asset_check_execution_by_key(keys)
        assert len(latest) == len(keys)
        return {key.name for key, record in latest.items() if record.status.value != "SUCCEEDED"}

    def event_log(self):
        with self.instance.event_log_storage.index_connection() as db:
            return "\n".join(db.scalars(sa.text("SELECT event FROM event_logs")))


def sheet_job():
    return definitions.defs().resolve_job_def("clean_sheets")
