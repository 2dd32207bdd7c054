import json
from datetime import datetime
from decimal import Decimal

import pytest
from typer.testing import CliRunner

from aiclean_dagster.cli import app
from aiclean_dagster.pipeline.changes import row_numbers
from tests.project import ambiguous_statement, statement, stock_list
from tests.web.visiting import ok, words


def verify(client, job, **changes):
    return ok(client.post("/aiClean/verify", params={"jobId": job.id}, json=changes))


def apply(client, job, also=(), **changes):
    return ok(client.post("/aiClean/apply", params={"jobId": job.id, "also": also}, json=changes))["jobs"]


def day_first(job):
    return next(n for n, one in enumerate(job.question.options, 1) if one.decision.answers.date_order == "dmy")


def aiclean(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_a_preview_shows_the_answers_rows_and_stores_nothing(client, project):
    job = project.load("a.csv", ambiguous_statement())
    assert verify(client, job)["job"]["question"]["code"] == job.question.code
    assert verify(client, job, option=day_first(job))["rows"][0]["trade_time"] == "2024-04-03T00:00:00"
    assert verify(client, job, date_order="mdy")["rows"][0]["trade_time"] == "2024-03-04T00:00:00"
    assert [one.status for one in project.jobs()] == ["NEED_REVIEW"] and project.tree() == {}


def test_an_answer_goes_to_the_ticked_sheets_and_to_no_other(client, project):
    first, ticked, left = (project.load(f"{n}.csv", ambiguous_statement(f"4012778{n}")) for n in range(3))
    assert ok(client.get("/aiClean/evidence", params={"jobId": first.id}))["same_question"] == [ticked.id, left.id]
    assert [job["status"] for job in apply(client, first, [ticked.id], option=day_first(first))] == ["SUCCESS"] * 2
    assert [job.status for job in project.jobs()[:3]] == ["SUPERSEDED", "SUPERSEDED", "NEED_REVIEW"]
    assert project.sql("SELECT DISTINCT trade_time FROM bank_transaction") == [(datetime(2024, 4, 3),)]
    assert client.get("/review").url.path == f"/review/{left.id}"


def test_an_answer_about_the_header_takes_each_sheets_own_range(client, project):
    rows = [["苹果", "东仓"], ["香蕉", "西仓"], ["橙子", "东仓"], ["葡萄", "西仓"], ["柚子", "东仓"], ["李子", "西仓"]]
    short, long = project.load("a.csv", rows[:4]), project.load("b.csv", rows)
    assert short.question.code == "header_or_data"
    assert [job["rows_loaded"] for job in apply(client, short, [long.id], option=2)] == [4, 6]


def test_an_answer_is_not_given_to_a_job_that_did_not_ask(client, project):
    asks, loaded = project.load("a.csv", ambiguous_statement()), project.load("b.csv", statement())
    reply = client.post("/aiClean/apply", params={"jobId": asks.id, "also": loaded.id}, json={"option": 1})
    assert reply.status_code == 400 and [job.status for job in project.jobs()] == ["NEED_REVIEW", "SUCCESS"]


def test_a_correction_replaces_the_rows_and_its_bindings_are_remembered(client, project):
    job = project.load("a.csv", statement())
    [new] = apply(client, job, bind={"G": "remark", "对方户名": ""})
    assert (new["matched_by"], project.jobs()[0].status) == ("review", "SUPERSEDED")
    project.load("b.csv", statement(first=6))
    assert project.sql("SELECT remark, summary, counterparty_name, count(*) FROM bank_transaction GROUP BY ALL") == [
        ("转账", None, None, 12)
    ]
    assert client.get(f"/review/{job.id}").url.path == f"/review/{new['job_id']}"


def test_range_rows_unit_and_template_can_each_be_changed(client, project):
    job = project.load("a.csv", statement())
    assert [row["row_no"] for row in verify(client, job, range="ａ3：g7", drop_rows="5")["rows"]] == [4, 6, 7]
    assert Decimal(verify(client, job, unit="万元")["rows"][0]["amount"]) == 1_002_500
    assert verify(client, job, template="own_table")["job"]["template"] is None
    stock = project.load("b.csv", stock_list())
    assert len(verify(client, stock, header_rows="")["rows"]) == 6
    assert [row["row_no"] for row in verify(client, stock, header_rows="1-2")["rows"]] == [3, 4, 5, 6]


def test_a_column_bound_to_a_field_takes_it_from_the_column_that_had_it(client, project):
    job = project.load("a.csv", statement())
    columns = {one["field"]: one["source_cols"] for one in verify(client, job, bind={"F": "summary"})["job"]["columns"]}
    assert columns["summary"] == [6] and "counterparty_name" not in columns


def test_of_a_large_sheet_the_first_rows_are_previewed_and_all_are_loaded(client, project):
    job = project.load("a.csv", statement(3000))
    for changes in ({}, {"range": "A3:G2903"}):
        tried = verify(client, job, **changes)
        assert tried["job"]["status"] == "SUCCESS" and tried["job"]["rows_loaded"] == tried["last_row"] - 3 < 2900
    assert "approval checks every row" in words(client, f"/review/{job.id}")
    assert apply(client, job, range="A3:G2903")[0]["rows_loaded"] == project.count("bank_transaction") == 2900


def test_a_change_that_makes_no_sense_is_refused_with_the_way_to_write_it(client, project):
    job = project.load("a.csv", ambiguous_statement())
    for changes, said in [
        ({"option": 9}, "no answer 9"),
        ({"range": "3 to 9"}, "A3:G200"),
        ({"range": "A1:E3", "header_rows": "4"}, "below the range"),
        ({"drop_rows": "1-99999999"}, "3-4,9"),
        ({"template": "nothing"}, "bank_transaction"),
        ({"unit": "furlong-ish"}, "万元"),
        ({"bind": {"ZZ": "amount"}}, "its letter"),
        ({"bind": {"C": "amount:sideways"}}, "the roles are"),
        ({"template": "own_table", "bind": {"C": "amount"}}, "library template first"),
    ]:
        reply = client.post("/aiClean/apply", params={"jobId": job.id}, json=changes)
        assert reply.status_code == 400 and said in reply.json()["error"], changes
    assert len(project.jobs()) == 1


@pytest.mark.parametrize("typed", ["3-4,9", "９，３－４", "3、4、9", " 3 4;9 "])
def test_row_numbers_are_read_as_people_type_them(typed):
    assert row_numbers(typed) == (3, 4, 9)


def resembling_statement():
    rows = [
        [f"2024-03-{n + 10}", f"{100 + n * 7}.50", "收入", f"商户{n}", "转账", f"项目{n}", "甲组", f"P{n}", "已批"]
        for n in range(6)
    ]
    return [["交易日期", "交易金额", "收支", "对方户名", "摘要", "所属项目", "负责小组", "预算科目", "审批意见"], *rows]


def test_one_click_sends_an_a3_table_to_its_library_template(client, project):
    job = project.load("a.csv", resembling_statement())
    assert job.exit == "A3" and "Send to " in words(client, "/data")
    [new] = ok(client.post("/aiClean/promote", params={"table": job.table_name}))["jobs"]
    assert project.tree() == {new["template"]: 6} and new["template"] == "bank_transaction"


def test_the_command_line_lists_previews_and_approves(project):
    first, second = (project.load(f"{n}.csv", ambiguous_statement(f"4012778{n}")) for n in range(2))
    assert "0.csv" in aiclean("review").output
    asked = aiclean("review", first.id).output
    assert "--answer 2" in asked and f"jobs {second.id}" in asked
    previewed = aiclean("review", first.id, "--answer", day_first(first), "--bind", "B=remark").output
    assert "2024-04-03" in previewed and "Add --approve" in previewed and project.tree() == {}
    assert (
        json.loads(aiclean("review", first.id, "--date-order", "dmy", "--json").output)["preview"]["rows_loaded"] == 2
    )
    approved = aiclean("review", first.id, "--date-order", "dmy", "--approve", "--all", "--json")
    assert approved.exit_code == 0 and project.tree() == {"bank_transaction": 4}
    assert "Nothing waits" in aiclean("review").output
    assert [aiclean("review", *wrong).exit_code for wrong in (["--approve"], [99])] == [2, 1]


def test_the_command_line_promotes_an_a3_table(project):
    job = project.load("a.csv", resembling_statement())
    assert aiclean("promote", job.table_name).exit_code == 0
    assert project.tree() == {"bank_transaction": 6}
