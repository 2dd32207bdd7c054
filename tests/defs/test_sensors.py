import subprocess
import sys

import dagster as dg
import pytest
from typer.testing import CliRunner

from aiclean_dagster.cli import app
from aiclean_dagster.defs import dispatching
from aiclean_dagster.domain.decision import Answers, Decision
from aiclean_dagster.pipeline import audit, dispatch, inbox, lineage, reverting, review
from aiclean_dagster.store.home import Home
from tests.defs.control import sheet_job
from tests.project import ambiguous_statement, statement, stock_list

EXACT = [["姓名", "身份证号", "性别", "出生日期"], ["测试甲", "11010519491231002X", "女", "1949-12-31"]]
KILLED_RUN = """
import os, sys
from aiclean_dagster.cli import main
from aiclean_dagster.pipeline import landing
landing.to_learned_tables = lambda *_: os._exit(9)
main()
"""


@pytest.fixture
def no_grace(monkeypatch):
    monkeypatch.setattr(dispatching, "GRACE_SECONDS", 0)


def record_run(control, request, status):
    """A run for the request that never did any work."""
    tags = {**request.tags, "dagster/run_key": request.run_key}
    return control.instance.create_run_for_job(sheet_job(), tags=tags, status=status)


def test_rows_are_taken_once_each_whatever_the_order_of_their_ids(project, control):
    control.insert(project.write("a.csv", stock_list()), sheet_id=500)
    assert len(control.drain()) == 1
    control.insert(project.write("b.csv", stock_list(first=5)), sheet_id=40)
    assert len(control.drain()) == 1
    assert [(job.sheet_id, job.status) for job in project.jobs()] == [(500, "SUCCESS"), (40, "SUCCESS")]


def test_only_the_broken_sheets_show_as_failed_and_are_not_taken_again(project, control):
    cases = ["a", "b", "a", "b", "a"]
    good = [control.insert(project.write(f"{n}.csv", stock_list(first=5 * n)), case) for n, case in enumerate(cases)]
    (project.inbox / "cut.xlsx").write_bytes(b"PK\x03\x04 and no more")
    broken = control.insert(project.inbox / "cut.xlsx", "a")
    assert [result.success for result in control.drain()] == [False, True]
    assert control.statuses() == dict.fromkeys(good, "MATERIALIZED") | {broken: "FAILED"}
    assert "cut.xlsx" in control.metadata("sheets", broken)["reason"]
    assert audit.orphans(project.home, "a") == []


@pytest.mark.parametrize("case", ["../escape", "DEFAULT", ""])
def test_a_row_with_an_unusable_case_fails_and_harms_nothing(project, control, case):
    good = control.insert(project.write("a.csv", stock_list()))
    bad = control.insert(project.inbox / "a.csv", case)
    control.drain()
    control.tick("outside_changes")
    assert control.statuses() == {good: "MATERIALIZED", bad: "FAILED"}
    assert "case" in control.metadata("sheets", bad)["reason"]
    assert [path.name for path in project.home.root.rglob("*.duckdb")] == ["default.duckdb"]
    assert project.load("b.csv", statement()).status == "SUCCESS"


def test_a_batch_that_was_claimed_and_never_launched_is_launched(project, control, no_grace):
    control.add(project.write("a.csv", statement()))
    [lost] = control.tick()
    [again] = control.tick()
    assert again.run_key == lost.run_key
    assert control.launch(again).success
    assert control.tick() == []


def test_a_queued_run_or_one_at_work_is_left_alone(project, control, no_grace):
    control.add(project.write("a.csv", statement()))
    [request] = control.tick()
    run = record_run(control, request, dg.DagsterRunStatus.STARTED)
    project.meta("UPDATE ai_clean_batch SET run_id = :run", run=run.run_id)
    control.add(project.write("b.csv", stock_list()))
    with dispatch.alive(project.home, run.run_id):
        assert control.tick() == []
    assert len(control.tick()) == 1
    assert control.last_run().is_failure


def test_the_sheets_of_a_killed_command_are_finished(project, control, no_grace):
    project.write("a.csv", statement())
    project.write("b.csv", stock_list())
    killed = subprocess.run([sys.executable, "-c", KILLED_RUN, "run", project.inbox], check=False)
    assert killed.returncode == 9
    dead = control.last_run().run_id
    assert [result.success for result in control.drain()] == [True]
    assert control.instance.get_run_by_id(dead).is_failure
    assert project.tree() == {"bank_transaction": 6, "ai_t1": 5}
    control.tick("outside_changes")
    assert list(control.statuses().values()) == ["MATERIALIZED"] * 2


def test_a_sheet_that_kills_every_run_fails_alone_in_the_end(project, control):
    poison, other = control.add(project.write("a.csv", statement()), project.write("b.csv", stock_list()))
    deaths = 0
    while requests := control.tick():
        for request in requests:
            if request.tags["dagster/asset_partition_range_start"] == str(poison):
                record_run(control, request, dg.DagsterRunStatus.FAILURE)
                deaths += 1
            else:
                control.launch(request)
    assert deaths == 5
    assert [(job.sheet_id, job.status) for job in project.jobs()] == [(poison, "FAIL"), (other, "SUCCESS")]
    assert "after 5 attempts" in project.jobs()[0].reason.en
    assert control.statuses() == {poison: "FAILED", other: "MATERIALIZED"}


def test_a_cancelled_run_is_not_started_again(project, control):
    control.add(project.write("a.csv", statement()))
    record_run(control, control.tick()[0], dg.DagsterRunStatus.CANCELED)
    assert control.tick() == []
    assert "cancelled" in project.jobs()[0].reason.en


@pytest.mark.parametrize(("scope", "held"), [([], {"a", "b"}), (["--case", "a"], {"a"})])
def test_the_switch_holds_back_all_but_exact_matches(project, control, scope, held):
    assert CliRunner().invoke(app, ["ai", "off", *scope]).exit_code == 0
    assert "off" in CliRunner().invoke(app, ["ai", "status", "--case", "a"]).output
    for case in "ab":
        control.add(project.write("exact.csv", EXACT), project.write("stock.csv", stock_list()), case=case)
    control.drain()
    assert {case for case in "ab" if set(project.tree(case)) == {"person"}} == held
    CliRunner().invoke(app, ["ai", "on", *scope])
    control.drain()
    assert project.tree("a") == project.tree("b") == {"person": 1, "ai_t1": 5}


def test_reviews_and_reverts_reach_the_partitions_once(project, control):
    loaded, asked = control.run(project.write("a.csv", statement()), project.write("b.csv", ambiguous_statement()))
    recorded = control.event_log()
    control.tick("outside_changes")
    assert control.event_log() == recorded
    review.decide(project.home, asked.id, Decision(answers=Answers(date_order="dmy")))
    reverting.revert(project.home, loaded.id)
    control.tick("outside_changes")
    assert [control.metadata("sheets", job.sheet_id)["status"] for job in (loaded, asked)] == ["REVERTED", "SUCCESS"]
    assert control.metadata("bank_transaction", "default")["dagster/row_count"] == 2
    assert control.failing_checks() == set()
    recorded = control.event_log()
    control.tick("outside_changes")
    assert control.event_log() == recorded


def test_only_a_new_table_changes_the_edition(project):
    project.load("a.csv", stock_list())
    edition = lineage.edition(project.home)
    project.load("b.csv", stock_list(first=5))
    assert lineage.edition(project.home) == edition
    project.load("c.csv", [["车牌", "里程"], ["甲1", 10], ["乙2", 20]])
    assert lineage.edition(project.home) != edition


def test_the_inbox_sends_each_file_once_to_its_folders_case(project, control, monkeypatch):
    monkeypatch.setenv("AICLEAN_INBOX", str(project.inbox))
    monkeypatch.setenv("AICLEAN_INBOX_QUIET_SECONDS", "0")
    for folder in ("案件一", "no$case"):
        (project.inbox / folder).mkdir()
    for name in ("a.csv", "案件一/b.csv", "no$case/c.csv", "d.csv.part", ".e.csv"):
        project.write(name, statement())
    [request] = control.tick("inbox_files")
    assert not control.launch(request, "take_inbox").success
    assert "cannot name a case" in control.event_log()
    assert control.tick("inbox_files") == []
    assert [[job.file_name for job in project.jobs(case)] for case in ("default", "案件一")] == [["a.csv"], ["b.csv"]]


def test_the_inbox_waits_for_a_file_to_stop_changing(project, monkeypatch):
    clock = iter([0, 8, 16, 19])
    monkeypatch.setattr(inbox, "time", lambda: next(clock))
    project.write("a.csv", statement(3))
    assert not inbox.ready(project.home, project.inbox)
    project.write("a.csv", statement(6))
    assert [list(inbox.ready(project.home, project.inbox)) for _ in range(3)] == [[], [], ["a.csv"]]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux says whether a file is open")
def test_the_inbox_waits_for_a_stalled_writer(project, monkeypatch):
    monkeypatch.setenv("AICLEAN_INBOX_QUIET_SECONDS", "0")
    with project.write("a.csv", statement()).open("a"):
        assert not inbox.ready(Home(), project.inbox)
    assert list(inbox.ready(Home(), project.inbox)) == ["a.csv"]
