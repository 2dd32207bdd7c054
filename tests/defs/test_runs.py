import json

import dagster as dg
import pytest

from aiclean_dagster.defs import definitions, partitions, runs
from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.decision import Answers, Decision
from aiclean_dagster.pipeline import intake, landing, reverting, review
from tests.project import ambiguous_statement, statement, stock_list
from tests.servers import eventually


def standing(project, case="default"):
    return [job for job in project.jobs(case) if job.status != "SUPERSEDED"]


def break_learned_loads(patch, error):
    def broken(*_):
        raise error

    patch.setattr(landing, "to_learned_tables", broken)


def test_the_command_prints_only_its_json_and_leaves_a_run(project, control):
    done = project.command("run", project.write("march.csv", statement()), "--json")
    assert (done.returncode, done.stderr) == (0, "")
    run = control.last_run()
    assert run.is_success
    assert project.meta("SELECT id, run_id FROM ai_clean_batch") == [(json.loads(done.stdout)["batch_id"], run.run_id)]


def test_partitions_and_tables_say_what_was_loaded(project, control):
    [job] = control.run(project.write("march.csv", statement()))
    sheet, table = control.metadata("sheets", job.sheet_id), control.metadata("bank_transaction", "default")
    assert (sheet["file"], sheet["exit"], sheet["table"]) == ("march.csv", job.exit, "bank_transaction")
    assert "amount ← 3+4" in sheet["bindings"]
    assert (table["dagster/row_count"], table["rule_version"]) == (6, 1)
    assert [dep.column_name for dep in table["dagster/column_lineage"].deps_by_column["balance"]] == ["账户余额"]
    assert control.metadata("govern_tree", "default")["dagster/row_count"] == 1
    assert control.failing_checks() == set()


def test_the_graph_runs_from_sheets_through_tables_to_the_tree(project, control):
    [job] = control.run(project.write("stock.csv", stock_list()))
    graph = definitions.defs().resolve_asset_graph()
    for name in ("bank_transaction", job.table_name):
        table = graph.get(dg.AssetKey(name))
        assert (table.parent_keys, table.child_keys) == ({dg.AssetKey("sheets")}, {dg.AssetKey("govern_tree")})
    assert [column.description for column in table.metadata["dagster/column_schema"].columns] == stock_list()[0]


def test_a_batch_with_no_sheets_is_still_a_run(project, control):
    (project.inbox / "empty.xlsx").touch()
    assert [job.status for job in control.run()] == ["FAIL"]
    assert control.last_run().is_finished


def test_a_sheet_in_review_shows_in_its_check_and_fails_nothing(project, control):
    [job] = control.run(project.write("april.csv", ambiguous_statement()))
    assert control.last_run().is_success
    assert control.metadata("sheets", job.sheet_id)["status"] == "NEED_REVIEW"
    assert control.failing_checks() == {"none_awaiting_review"}


def test_a_gap_in_the_balance_shows_in_its_check(project, control):
    rows = statement(30)
    del rows[15]
    [job] = control.run(project.write("filtered.csv", rows))
    assert "balance_gap (row 16)" in control.metadata("sheets", job.sheet_id)["findings"]
    assert control.failing_checks() == {"reconciled"}


def test_lost_rows_fail_the_checks_until_the_table_is_rebuilt(project, control):
    [job] = control.run(project.write("stock.csv", stock_list()))
    rows = f"SELECT * EXCLUDE (id, ai_job_id, create_time) FROM {job.table_name} ORDER BY row_no"
    whole = project.sql(rows)
    project.sql(f"DELETE FROM {job.table_name} WHERE row_no = 3; INSERT INTO {job.table_name} (id) VALUES (-1)")
    control.run(project.write("march.csv", statement()))
    assert control.failing_checks() == {"rows_accounted_for"}
    assert control.materialize(job.table_name, "default").success
    assert project.sql(rows) == whole


def test_a_dropped_table_is_rebuilt_from_the_stored_file(project, control):
    path = project.write("stock.csv", stock_list())
    [job] = control.run(path)
    path.unlink()
    project.sql(f"DROP TABLE {job.table_name}")
    assert control.materialize(job.table_name, "default").success
    assert project.count(job.table_name) == control.metadata(job.table_name, "default")["dagster/row_count"] == 5


def test_a_wrong_node_fails_its_check_until_the_tree_is_materialised(project, control):
    first, _ = control.run(project.write("a.csv", statement()), project.write("b.csv", stock_list()))
    reverting.revert(project.home, first.id)
    project.sql("UPDATE govern_tree SET dataCount = 99")
    control.tick("outside_changes")
    assert control.failing_checks() == {"counts_match_tables"}
    assert control.materialize("govern_tree", "default").success
    assert control.failing_checks() == set()


def test_an_old_sheet_beside_new_ones_reruns_no_sheet_between(project, control):
    old, between = control.run(project.write("a.csv", statement()), project.write("b.csv", stock_list()))
    reverting.revert(project.home, old.id)
    project.write("c.csv", stock_list(first=5))
    control.run(project.inbox / "a.csv", project.inbox / "c.csv")
    assert [job.id for job in standing(project) if job.sheet_id == between.sheet_id] == [between.id]
    assert list(control.statuses().values()) == ["MATERIALIZED"] * 3
    assert project.tree() == {"bank_transaction": 6, between.table_name: 10}


def test_a_backfill_across_cases_replaces_rows_and_keeps_decisions_and_reverts(project, control):
    kept, undone = control.run(project.write("a.csv", statement()), project.write("b.csv", stock_list()))
    [asked] = control.run(project.write("c.csv", ambiguous_statement()), case="乙")
    reverting.revert(project.home, undone.id)
    review.decide(project.home, asked.id, Decision(answers=Answers(date_order="mdy")))
    assert control.materialize("sheets", kept.sheet_id, asked.sheet_id).success
    assert project.tree() == {"bank_transaction": 6}
    assert project.sql("SELECT DISTINCT ai_job_id FROM bank_transaction") != [(kept.id,)]
    assert project.sql("SELECT month(trade_time) FROM bank_transaction", "乙") == [(3,), (3,)]
    assert control.metadata("sheets", undone.sheet_id)["status"] == "REVERTED"


def test_a_damaged_case_costs_a_backfill_only_its_own_sheets(project, control):
    [lost] = control.run(project.write("a.csv", statement()), case="a")
    [sound] = control.run(project.inbox / "a.csv", case="b")
    project.home.case_path("a").write_bytes(b"not a database")
    assert not control.materialize("sheets", lost.sheet_id, sound.sheet_id).success
    assert control.statuses() == {lost.sheet_id: "FAILED", sound.sheet_id: "MATERIALIZED"}


def test_a_reversed_range_fails(project, control):
    first, last = control.run(project.write("a.csv", statement()), project.write("b.csv", stock_list()))
    assert not control.materialize("sheets", last.sheet_id, first.sheet_id).success
    assert f"Give the range as {first.sheet_id}...{last.sheet_id}" in control.event_log()


def test_re_execution_from_failure_redoes_only_the_failed_sheets(project, control):
    good, late = control.insert(project.write("a.csv", statement())), control.insert(project.inbox / "late.csv")
    [failed] = control.drain()
    assert control.statuses() == {good: "MATERIALIZED", late: "FAILED"}
    project.write("late.csv", stock_list())
    options = dg.ReexecutionOptions.from_failure(failed.run_id, control.instance)
    job = dg.build_reconstructable_job("tests.defs.control", "sheet_job")
    assert dg.execute_job(job, control.instance, reexecution_options=options, tags=failed.dagster_run.tags).success
    assert control.statuses() == {good: "MATERIALIZED", late: "MATERIALIZED"}
    assert [(job.sheet_id, job.ver) for job in standing(project)] == [(good, 1), (late, 2)]


def test_a_refusal_reaches_the_caller_as_itself_and_fails_the_run(project, control, monkeypatch):
    refusal = Refusal("The disk is full.", "磁盘已满。")
    break_learned_loads(monkeypatch, refusal)
    with pytest.raises(Refusal) as raised:
        control.run(project.write("stock.csv", stock_list()))
    assert raised.value is refusal
    assert list(control.statuses().values()) == ["FAILED"]
    assert project.meta("SELECT stage FROM ai_clean_batch") == [("FAILED",)]


def test_a_fault_of_ours_is_recorded_on_the_batch_with_its_place(project, control, monkeypatch):
    break_learned_loads(monkeypatch, ValueError())
    control.add(project.write("stock.csv", stock_list()))
    assert not control.launch(control.tick()[0]).success
    assert "ValueError at test_runs.py" in project.meta("SELECT reason FROM ai_clean_batch")[0][0]


def test_no_cell_reaches_the_event_log(project, control, monkeypatch):
    rows = statement(200, account="6222777700005151")
    rows[0], rows[9][4], rows[20][0] = ["CANARY title"], "CANARY balance", "CANARY date"
    project.write("march.csv", rows)
    project.write("titled.csv", [["CANARY stock"], *stock_list()])
    project.write("headless.csv", [[f"CANARY{n}", 10 + n, f"2024-03-{n + 1:02}"] for n in range(9)])
    project.write("april.csv", ambiguous_statement("6222777700005151"))
    jobs = control.run()
    assert any(job.findings for job in jobs)
    assert control.materialize(next(job.table_name for job in jobs if job.file_name == "titled.csv"), "default").success
    break_learned_loads(monkeypatch, ValueError("could not convert CANARY"))
    assert not control.materialize("sheets", jobs[0].sheet_id).success
    log = control.event_log().lower()
    assert "march.csv" in log
    assert [cell for cell in ("canary", "6222777700005151", "03/04/2024") if cell in log] == []


def test_a_submitted_batch_runs_without_a_daemon(project, control):
    taken = intake.take_in(project.home, "default", project.read(project.write("a.csv", statement())), as_batch=True)
    run_id = runs.submit(project.home, taken.batch_id)
    assert project.meta("SELECT run_id FROM ai_clean_batch") == [(run_id,)]
    eventually(lambda: control.instance.get_run_by_id(run_id).is_finished, every=0.05)
    assert control.last_run().is_success
    assert project.count("bank_transaction") == 6


def test_forgotten_sheets_and_cases_lose_their_partitions(project, control):
    [gone] = control.run(project.write("a.csv", statement()), case="a")
    [kept] = control.run(project.inbox / "a.csv", case="b")
    runs.forget_sheets(project.home, [gone.sheet_id], "a")
    assert list(control.statuses()) == [kept.sheet_id]
    assert control.instance.get_dynamic_partitions(partitions.CASE) == ["b"]
