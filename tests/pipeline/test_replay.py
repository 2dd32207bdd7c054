"""Known layouts, reruns, and the versions of learned tables."""

from decimal import Decimal

import pytest

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.decision import Answers, Decision
from aiclean_dagster.domain.status import TemplateStatus
from aiclean_dagster.pipeline import audit, catalog, merging, reverting, review
from tests.project import ambiguous_statement, statement, stock_list

DAY_FIRST = Decision(answers=Answers(date_order="dmy"))


def with_column(rows, label, value):
    return [[*rows[0], label], *([*row, value] for row in rows[1:])]


def test_a_known_layout_is_replayed_though_its_header_moved_and_its_columns_were_reordered(project):
    project.load("a.csv", statement())
    rows = statement(account="6222020200007654321")
    job = project.load("b.csv", [["打印日期：2024-09-01"], [], *rows[:2], *(row[::-1] for row in rows[2:])])
    assert (job.matched_by, job.rule_ver) == ("fingerprint", 1)
    totals = project.sql("SELECT account_no, sum(amount) FILTER (direction = 'in') FROM bank_transaction GROUP BY 1")
    assert dict(totals) == {"6222020200001234567": Decimal("522.75"), "6222020200007654321": Decimal("522.75")}


def test_a_replay_reads_its_own_account_unit_and_date_order(project):
    def file(account, unit, days):
        head = [[f"账号：{account}"], [f"单位：{unit}"], ["交易日期", "摘要", "支出", "收入", "余额"]]
        return [*head, [days[0], "货款", "", "9.00", "19.00"], [days[1], "运费", "4.00", "", "15.00"]]

    project.load("a.csv", file("6222020200000000001", "元", ["03/04/2024", "25/04/2024"]))
    second = project.load("b.csv", file("6222020200000000002", "元", ["03/04/2024", "03/25/2024"]))
    project.load("c.csv", file("6222020200000000003", "万元", ["2024-03-05", "2024-03-25"]))
    assert second.matched_by == "fingerprint"
    rows = project.sql(
        "SELECT account_no[-1], trade_time::DATE::VARCHAR, amount FROM bank_transaction WHERE row_no = 4"
    )
    assert sorted(rows) == [("1", "2024-04-03", 9), ("2", "2024-03-04", 9), ("3", "2024-03-05", 90000)]


def test_a_rerun_replaces_rows_and_keeps_a_decision_but_undoes_no_revert(either_project):
    project = either_project
    loaded = project.load("a.csv", statement())
    decided = review.decide(project.home, project.load("b.csv", ambiguous_statement()).id, DAY_FIRST)
    undone = reverting.revert(project.home, project.load("c.csv", stock_list()).id)
    content = "SELECT * EXCLUDE (id, ai_job_id, create_time) FROM bank_transaction ORDER BY ALL"
    before = project.sql(content)
    again = project.rerun(loaded.sheet_id, decided.sheet_id, undone.sheet_id)
    assert [(job.status, job.file_name) for job in again] == [("SUCCESS", "a.csv"), ("SUCCESS", "b.csv")]
    assert project.sql(content) == before
    assert {job.id: job.status for job in project.jobs()}[loaded.id] == "SUPERSEDED"
    assert project.tree() == {"bank_transaction": 8}
    with pytest.raises(Refusal, match=f"job {again[0].id} took its place"):
        reverting.revert(project.home, loaded.id)


def test_an_answer_is_remembered_for_its_layout_and_account_until_it_is_reverted(project):
    decided = review.decide(project.home, project.load("a.csv", ambiguous_statement()).id, DAY_FIRST)
    assert project.load("b.csv", ambiguous_statement(month=5)).status == "SUCCESS"
    assert project.load("c.csv", ambiguous_statement(account="99887766")).status == "NEED_REVIEW"
    reverting.revert(project.home, decided.id)
    assert project.load("d.csv", ambiguous_statement(month=6)).status == "NEED_REVIEW"


def test_a_rerun_that_does_not_land_leaves_the_earlier_rows(project):
    job = project.load("a.csv", stock_list())
    catalog.set_status(project.home, "ai_t1", TemplateStatus.OFFLINE)
    assert project.tree() == {}
    [held] = project.rerun(job.sheet_id)
    assert (held.status, held.question.code, project.count("ai_t1")) == ("NEED_REVIEW", "offline", 5)
    catalog.set_status(project.home, "ai_t1", TemplateStatus.ONLINE)
    project.rerun(job.sheet_id)
    assert project.tree() == {"ai_t1": 5}


def test_files_of_one_new_layout_share_a_table_whatever_their_column_order(project):
    rows = [["事宜", "示意", "数量"], ["甲", "子", "1"], ["乙", "丑", "2.5"]]
    project.write("a.csv", rows), project.write("b.csv", [row[::-1] for row in rows])
    assert [job.table_name for job in project.clean()] == ["ai_t1", "ai_t1"]
    assert project.sql("SELECT DISTINCT 事宜, 示意 FROM labelled_ai_t1 ORDER BY 数量") == [("甲", "子"), ("乙", "丑")]


def test_a_learned_table_grows_by_versions_and_can_be_rolled_back(either_project):
    project = either_project
    project.load("a.csv", stock_list())
    finer = stock_list(first=10)
    finer[1][3] = "3.14159"
    project.load("b.csv", finer)
    wider = project.load("c.csv", with_column(stock_list(first=20), "保管员", "甲"))
    plain = project.load("d.csv", stock_list(first=30))
    assert (wider.table_name, catalog.learned_templates(project.home)[0].ver) == ("ai_t1", 3)
    assert project.sql("SELECT count(*), count(保管员), min(单价) FROM labelled_ai_t1") == [(20, 5, Decimal("3.14159"))]

    assert [job.id for job in catalog.roll_back(project.home, "ai_t1", 2)] == [wider.id]
    assert "保管员" not in {name for name, *_ in project.sql("DESCRIBE labelled_ai_t1")}
    assert [job.file_name for job in catalog.roll_back(project.home, "ai_t1", 1)] == ["b.csv"]
    assert project.sql("SELECT count(*), max(ai_job_id) FROM ai_t1") == [(10, plain.id)]
    assert not any(audit.check(project.home, "default").values())


def test_a_column_that_was_empty_takes_its_type_from_its_first_values(project):
    project.load("a.csv", with_column(stock_list(), "损耗", ""))
    project.load("b.csv", with_column(stock_list(first=10), "损耗", "0.125"))
    assert project.sql("SELECT sum(损耗) FROM labelled_ai_t1") == [(Decimal("0.625"),)]


def test_near_duplicates_are_suggested_and_merged(project):
    def table(last, value, first):
        return with_column(with_column(stock_list(first=first), "供应商", "某厂"), last, value)

    project.load("a.csv", table("保管员", "甲", 0))
    assert project.load("b.csv", table("经手人", "乙", 10)).table_name == "ai_t2"
    assert [(one.source.name, one.into.name) for one in merging.suggestions(project.home)] == [("ai_t2", "ai_t1")]
    merging.merge(project.home, "ai_t2", "ai_t1", {"经手人": "保管员"})
    assert project.load("c.csv", table("经手人", "丙", 20)).table_name == "ai_t1"
    assert sorted(project.sql("SELECT 保管员, count(*) FROM labelled_ai_t1 GROUP BY 1")) == [
        ("丙", 5),
        ("乙", 5),
        ("甲", 5),
    ]
    assert project.tree() == {"ai_t1": 15}
    assert [template.name for template in catalog.learned_templates(project.home)] == ["ai_t1"]


def test_tables_in_different_units_are_not_merged(project):
    project.load("a.csv", [["单位：元"], *stock_list()]), project.load("b.csv", [["单位：万元"], *stock_list()])
    assert merging.suggestions(project.home) == []
    with pytest.raises(Refusal, match="different units"):
        merging.merge(project.home, "ai_t2", "ai_t1")


def test_a_learned_template_becomes_a_library_one_by_export_and_import(project):
    job = project.load("a.csv", stock_list())
    draft = catalog.export_template(project.home, "ai_t1").replace('"table_1"', '"stock"')
    catalog.import_template(project.home, draft, "stock.toml")
    project.rerun(job.sheet_id)
    assert project.tree() == {"stock": 5}
    with pytest.raises(Refusal, match="must stay"):
        catalog.import_template(project.home, draft.replace('type = "decimal"', 'type = "text"'), "stock.toml")


def test_built_in_templates_survive_export_and_import(either_project):
    home = either_project.home
    before = catalog.library(home)
    for template in before:
        catalog.import_template(home, catalog.export_template(home, template.name), "same.toml")
    assert len(before) == 5
    assert catalog.library(home) == before
