import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from typer.testing import CliRunner

from aiclean_dagster.cli import app
from aiclean_dagster.pipeline import reverting
from tests.project import statement, stock_list
from tests.servers import missing

DOCS = Path(__file__).parents[2] / "docs"


def build(folder):
    """Run the recipe as the manual has it, in a folder that has a `data` folder."""
    shutil.which("jq") or missing("jq is not installed")
    [recipe] = re.findall(r"## CI\n.*?```sh\n(.*?)```", (DOCS / "dagster.md").read_text(encoding="utf-8"), re.DOTALL)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path}
    return subprocess.run(
        ["sh", "-c", recipe], cwd=folder, env=environment, capture_output=True, text=True, check=False
    )


def test_the_recipe_loads_a_folder_and_fails_the_build_on_a_failed_sheet(project, tmp_path):
    project.inbox = project.inbox.rename(tmp_path / "data")
    project.write("march.csv", statement())
    project.write("stock.csv", stock_list())
    passed = build(tmp_path)
    assert passed.returncode == 0, passed.stderr
    assert project.tree() == {"bank_transaction": 6, "ai_t1": 5}

    project.sql("CREATE UNIQUE INDEX one_row_a_number ON ai_t1 (row_no)")
    project.write("more stock.csv", stock_list(first=5))
    failed = build(tmp_path)
    assert failed.returncode == 1
    assert "Failed sheets (1 of 1)" in failed.stderr


def test_the_ranges_from_add_leave_out_sheets_that_have_nothing_to_do(project, control):
    old, _ = control.run(project.write("a.csv", statement()), project.write("b.csv", stock_list()))
    reverting.revert(project.home, old.id)
    project.write("c.csv", stock_list(first=5))
    report = json.loads(CliRunner().invoke(app, ["add", str(project.inbox), "--json"]).stdout)
    new = max(control.statuses())
    assert report["partition_ranges"] == [f"{old.sheet_id}...{old.sheet_id}", f"{new}...{new}"]
