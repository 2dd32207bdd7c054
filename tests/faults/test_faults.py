"""After any fault, the same command finishes the work."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from sqlalchemy.exc import OperationalError

from aiclean_dagster.pipeline import cleaning, errors
from tests.faults.scene import TREE, assert_sound, write_inputs
from tests.project import AICLEAN, statement

resource = pytest.importorskip("resource", reason="these faults need POSIX")


def kills_survived(script, *arguments):
    command = [sys.executable, "-m", f"tests.faults.{script}", *map(str, arguments)]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return int(done.stdout)


@pytest.mark.parametrize("action", ["load", "rerun", "review", "revert", "migrate"])
def test_a_kill_at_any_step_loses_and_doubles_nothing(action, tmp_path):
    assert kills_survived("stepper", action, tmp_path) >= 3


def test_kills_at_random_moments_lose_and_double_nothing():
    assert kills_survived("storm", 8, 1) == 8


def test_four_processes_share_one_new_home(either_project):
    project = either_project
    write_inputs(project)
    own = ["april.csv", "stock.csv", "more-stock.xlsx", "unclear.csv"]
    commands = [[*AICLEAN, "run", project.inbox / "march.xlsx", project.inbox / name, "--json"] for name in own]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    reports = [json.loads(run.communicate()[0]) for run in runs]
    assert [run.returncode for run in runs] == [0, 0, 0, 3]
    shared = sorted(job["status"] for report in reports for job in report["jobs"] if job["file"] == "march.xlsx")
    assert shared == ["SKIP", "SKIP", "SKIP", "SUCCESS"]
    assert_sound(project)


@pytest.mark.parametrize("room_bytes", [4_000, 700_000])
def test_a_full_disk_is_a_plain_failure(project, room_bytes):
    write_inputs(project)
    project.write("long.csv", statement(6000, account="6222020200007654321"))
    full = subprocess.run(
        [*AICLEAN, "run", project.inbox, "--json"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes, room_bytes)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert full.returncode == 1
    assert "Traceback" not in full.stderr
    assert json.loads(full.stdout)["stage"] in ("FAILED", "PARTIAL")
    assert project.command("run", project.inbox).returncode == 3
    assert_sound(project, TREE | {"bank_transaction": 6090})


@pytest.mark.parametrize("step", ["match", "load_library", "govern"])
def test_postgres_may_go_down_in_the_middle_of_a_batch(postgres, postgres_url, project, step):
    write_inputs(project)
    try:
        with pytest.raises(OperationalError) as outage:
            cleaning.clean(project.home, "default", project.read(), on_step=lambda now: now == step and postgres.stop())
    finally:
        postgres.start()
    assert "Run the same command again" in errors.explain(outage.value).en
    project.clean()
    assert_sound(project)


def test_a_batch_outlives_a_restart_of_postgres_between_two_steps(postgres, postgres_url, project):
    write_inputs(project)
    cleaning.clean(
        project.home,
        "default",
        project.read(),
        on_step=lambda s: s == "load_ai" and (postgres.stop(), postgres.start()),
    )
    assert_sound(project)
