import subprocess
import sys
from pathlib import Path

import dagster as dg

from aiclean_dagster.defs import definitions
from aiclean_dagster.defs.instance import CONFIG, WORKSPACE, dagster_home, open_instance
from aiclean_dagster.store.home import Home
from tests.defs.control import Control
from tests.project import statement

CHECKOUT = Path(__file__).parents[2]
REGISTER = """
import sys
from aiclean_dagster.defs import runs
from aiclean_dagster.store.home import Home
runs.register_sheets(Home(), [1, int(sys.argv[1])])
"""
DIE_AFTER_TEN_STATEMENTS = """
import itertools, os, sqlalchemy as sa
from aiclean_dagster.defs.instance import open_instance
from aiclean_dagster.store.home import Home
made = itertools.count()
sa.event.listen(sa.Table, "after_create", lambda *_, **__: next(made) == 10 and os._exit(9))
open_instance(Home())
"""


def test_the_checkouts_own_files_are_the_generated_ones():
    assert (CHECKOUT / "dagster.yaml").read_text() == CONFIG
    assert (CHECKOUT / "workspace.yaml").read_text() == WORKSPACE


def test_the_default_instance_reports_to_nobody_and_queues_by_case(control):
    assert not control.instance.telemetry_enabled
    assert not control.instance.nux_enabled
    [limit] = control.instance.get_concurrency_config().run_queue_config.tag_concurrency_limits
    assert (limit["key"], limit["limit"]) == ("case", 1)


def test_new_storage_needs_none_of_dagsters_migrations(control):
    stamped, newest = control.instance.run_storage.alembic_version()
    assert stamped == newest
    control.instance.upgrade()


def test_a_users_edits_and_own_dagster_home_are_kept(project, tmp_path, monkeypatch):
    settings = dagster_home(project.home) / "dagster.yaml"
    settings.write_text(CONFIG.replace("max_concurrent_runs: 4", "max_concurrent_runs: 9"))
    assert open_instance(project.home).get_concurrency_config().run_queue_config.max_concurrent_runs == 9
    (tmp_path / "dagster.yaml").write_text("telemetry: {enabled: false}")
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path))
    Control(project).run(project.write("a.csv", statement()))
    assert [run.is_success for run in dg.DagsterInstance.get().get_runs()] == [True]
    assert (tmp_path / "dagster.yaml").read_text() == "telemetry: {enabled: false}"


def test_two_processes_share_a_home_that_a_killed_one_began(either_project):
    assert subprocess.run([sys.executable, "-c", DIE_AFTER_TEN_STATEMENTS], check=False).returncode == 9
    processes = [subprocess.Popen([sys.executable, "-c", REGISTER, str(n)]) for n in (2, 3)]
    assert [process.wait() for process in processes] == [0, 0]
    assert sorted(Control(either_project).statuses()) == [1, 2, 3]


def test_one_url_moves_the_history_too_and_its_password_is_not_written(postgres_url, tmp_path, monkeypatch, request):
    monkeypatch.setenv("AICLEAN_DATABASE_URL", postgres_url.replace("postgres@", "postgres:s3cret%40word@"))
    project = request.getfixturevalue("project")
    Control(project).run(project.write("a.csv", statement()))
    assert project.meta("SELECT status FROM runs") == [("SUCCESS",)]
    assert not [path for path in project.home.root.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]


def test_definitions_and_storage_load_while_the_database_is_down(postgres, postgres_url):
    postgres.stop()
    try:
        open_instance(Home())
        defs = definitions.defs()
    finally:
        postgres.start()
    dg.Definitions.validate_loadable(defs)
    assert defs.resolve_sensor_def("new_tables").default_status == dg.DefaultSensorStatus.RUNNING
