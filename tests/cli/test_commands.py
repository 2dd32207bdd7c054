"""The command line's public contract: reports, exit statuses, and what it imports."""

import json
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
import typer.main
from typer.testing import CliRunner

from aiclean_dagster.cli import app
from tests.project import AICLEAN, statement, stock_list

ROOT = Path(__file__).parents[2]
JOB_KEYS = {"job_id", "file", "sheet", "block_no", "status", "exit", "matched_by", "template", "table"}
JOB_KEYS |= {"rows_loaded", "rows_rejected", "llm_calls", "reason", "findings", "columns"}


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_the_examples_show_every_exit(project):
    status, report = project.report("run", ROOT / "examples")
    assert (status, report["stage"], set(report)) == (3, "PARTIAL", {"case", "database", "batch_id", "stage", "jobs"})
    assert all(set(job) == JOB_KEYS for job in report["jobs"])
    outcomes = {job["exit"] or job["status"] for job in report["jobs"]}
    assert outcomes == {"A", "A2", "A3", "B", "SKIP", "NEED_REVIEW"}
    march = next(job for job in report["jobs"] if job["file"].startswith("02"))
    amount = next(column for column in march["columns"] if column["field"] == "amount")
    assert (sorted(amount["source_cols"]), amount["scale"], march["sheet"]) == ([3, 4], 1, "流水")
    with duckdb.connect(report["database"], read_only=True) as db:
        for job in (job for job in report["jobs"] if job["table"]):
            rows = db.sql(f"FROM {job['table']} WHERE ai_job_id = {job['job_id']}").fetchall()
            assert len(rows) == job["rows_loaded"] > 0


def test_inspect_reports_as_run_does_and_stores_nothing(project):
    def essence(jobs):
        return [{key: job[key] for key in ("file", "status", "exit", "rows_loaded", "columns")} for job in jobs]

    project.write("a.csv", statement()), project.write("b.xlsx", stock_list())
    inspected = invoke("inspect", project.inbox, "--json")
    assert (inspected.exit_code, project.home.root.exists()) == (0, False)
    assert essence(json.loads(inspected.stdout)["jobs"]) == essence(project.report("run", project.inbox)[1]["jobs"])


def test_bad_files_fail_plainly_and_the_others_load(project):
    whole = project.write("whole.xlsx", statement())
    (project.inbox / "cut.xlsx").write_bytes(whole.read_bytes()[:900])
    (project.inbox / "empty.csv").touch()
    (project.inbox / "noise.xls").write_bytes(bytes(range(256)) * 9)
    status, report = project.report("run", project.inbox, project.inbox / "absent.xlsx")
    failed = {job["file"]: job for job in report["jobs"] if job["status"] == "FAIL"}
    assert (status, set(failed)) == (1, {"cut.xlsx", "empty.csv", "noise.xls", "absent.xlsx"})
    assert all(job["sheet"] is None and name in job["reason"] for name, job in failed.items())
    assert project.tree() == {"bank_transaction": 6}


def test_people_get_a_short_table_with_no_log_noise(project):
    project.write("[red]march\x1b[2J.csv", statement())
    done = project.command("run", project.inbox, "--case", "甲案")
    assert (done.returncode, done.stderr) == (0, "")
    assert "[red]march" in done.stdout and "\x1b" not in done.stdout
    assert "6 rows loaded" in done.stdout and len(done.stdout.splitlines()) < 12


@pytest.mark.parametrize("arguments", [["run"], ["run", "x", "--case", "../x"], ["export", "t", "--out", "x.pdf"]])
def test_wrong_usage_is_status_2(arguments):
    assert invoke(*arguments).exit_code == 2


def test_a_broken_batch_still_prints_one_json_object(project, monkeypatch):
    monkeypatch.setenv("AICLEAN_DATABASE_URL", "mysql://user:secret@localhost/db")
    done = project.command("run", project.write("a.csv", statement()), "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["stage"], report["jobs"]) == (1, "FAILED", [])
    assert "postgresql://" in report["error"] and "secret" not in done.stdout + done.stderr


def test_a_case_can_be_listed_exported_audited_and_undone(project, tmp_path):
    job = project.load("march.csv", statement())
    project.load("stock.csv", stock_list())
    assert "bank_transaction" in invoke("tree").stdout
    assert "6222020200001234567" in invoke("coverage").stdout
    assert "100%" in invoke("stats").stdout
    assert invoke("templates", "set", "ai_t1", "--name", "库存").exit_code == 0
    assert "库存" in invoke("templates", "list").stdout
    assert invoke("export", "ai_t1", "--out", tmp_path / "stock.csv").stdout.startswith("5 rows")
    assert invoke("revert", job.id).exit_code == invoke("check").exit_code == 0
    assert [one["status"] for one in json.loads(invoke("jobs", "--json").stdout)["jobs"]] == ["REVERTED", "SUCCESS"]
    missing = invoke("revert", 99)
    assert (missing.exit_code, missing.stderr) == (1, "aiclean: There is no job 99.\n")


@pytest.mark.parametrize("command", ["--help", "jobs", "tree"])
def test_light_commands_import_neither_dagster_nor_litellm(project, command):
    project.load("march.csv", statement())
    done = subprocess.run([sys.executable, "-X", "importtime", *AICLEAN[1:], command], capture_output=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert "typer" in imported
    assert not imported & {"dagster", "litellm"}


def test_every_command_is_in_the_manual():
    manual = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    commands = typer.main.get_command(app).commands
    names = [*commands, *(f"templates {name}" for name in commands["templates"].commands)]
    assert [name for name in names if f"`aiclean {name}" not in manual] == []
