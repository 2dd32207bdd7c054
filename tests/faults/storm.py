"""Kill `aiclean run` at random moments, then let it finish and check the home.

uv run python -m tests.faults.storm KILLS SEED
"""

import json
import os
import random
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from typer.testing import CliRunner

from aiclean_dagster.cli import app
from tests.faults.forks import forked
from tests.faults.scene import assert_sound, write_inputs
from tests.project import Project

KILLS_PER_HOME = 4


def run(project):
    done = CliRunner().invoke(app, ["run", str(project.inbox), "--json"], catch_exceptions=False)
    assert (done.exit_code, json.loads(done.stdout)["stage"]) == (3, "PARTIAL"), done.output


def new_project(folder):
    os.environ["AICLEAN_HOME"] = tempfile.mkdtemp(dir=folder)
    return Project(folder)


def finish(project):
    """The seconds that it takes."""
    start = time.monotonic()
    assert forked(lambda: run(project))
    seconds = time.monotonic() - start
    assert forked(lambda: assert_sound(project))
    return seconds


def storm(folder, kills, chance):
    # Imported here once, so that every kill falls on real work.
    import_module("aiclean_dagster.defs.runs"), import_module("aiclean_dagster.defs.storage")
    write_inputs(project := new_project(folder))
    seconds, done = finish(project), 0
    while done < kills:
        project = new_project(folder)
        for _ in range(min(KILLS_PER_HOME, kills - done)):
            done += not forked(lambda project=project: run(project), seconds * chance.random())
        seconds = (3 * seconds + finish(project)) / 4
    return done


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(storm(Path(scratch), int(sys.argv[1]), random.Random(sys.argv[2])))
