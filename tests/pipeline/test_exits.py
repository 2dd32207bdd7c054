"""Each exit, and what each may and may not write, on both metadata databases."""

import json
from decimal import Decimal

import pytest

from aiclean_dagster.library import loader
from aiclean_dagster.pipeline import catalog, reverting, settling
from aiclean_dagster.store import batches, casefile
from tests.project import ambiguous_statement, statement, stock_list


@pytest.fixture
def home(either_project):
    return either_project


def library_side(project):
    tables = [project.meta(f"SELECT * FROM {name} ORDER BY id") for name in ("table_info", "table_field")]
    return *tables, project.sql("SELECT rowid, * FROM govern_tree WHERE id > 0")


def test_a_statement_reaches_its_business_table_and_leads_back_to_its_source(home):
    job = home.load("march.xlsx", statement())
    assert (job.status, job.exit.to_library, job.table_name, job.rows_loaded) == (
        "SUCCESS",
        True,
        "bank_transaction",
        6,
    )
    [row] = home.sql(
        "SELECT trade_time::VARCHAR, amount, direction, account_no, ai_job_id, file_id, sheet_id, case_id, ai_rule_ver "
        "FROM bank_transaction WHERE row_no = 5"
    )
    origin = (job.id, job.file_id, job.sheet_id, "default", 1)
    assert row == ("2024-03-02 14:00:00", Decimal("137.25"), "out", "6222020200001234567", *origin)
    assert home.sql("SELECT row_no FROM ai_set_aside ORDER BY 1") == [(1,), (2,), (3,)]
    assert home.tree() == {"bank_transaction": 6}
    assert home.meta("SELECT state FROM file_info") == [("FILE_CLEAN_COMPLETE",)] * 2


def test_exit_b_learns_a_table_and_leaves_the_library_alone(home):
    home.load("march.csv", statement())
    before = library_side(home)
    job = home.load("stock.csv", stock_list())
    assert (job.exit, job.table_name, job.template) == ("B", "ai_t1", None)
    assert library_side(home) == before
    [(pid, kind, count)] = home.sql("SELECT pid, type, dataCount FROM govern_tree WHERE id = -1")
    assert (kind, count) == ("ai_table", 5)
    assert home.sql(f"SELECT type, tableNameCn FROM govern_tree WHERE id = {pid} AND id < -1") == [
        ("category", "其他-待归类")
    ]
    assert home.sql("SELECT sum(单价) FROM labelled_ai_t1") == [(Decimal("50.50"),)]


def test_governing_twice_changes_nothing(home):
    home.write("march.csv", statement()), home.write("stock.csv", stock_list())
    home.clean()
    before = home.sql("FROM govern_tree")
    home.sql("DELETE FROM govern_tree")
    for _ in range(2):
        settling.govern_case(home.home, "default")
        assert sorted(home.sql("FROM govern_tree")) == sorted(before)


def test_a_broken_learned_table_costs_only_its_own_node(home):
    home.load("stock.csv", stock_list())
    home.load("rain.csv", [["测站", "降水量", "观测员"], ["北坡", "12.5", "甲"], ["南坡", "9.1", "乙"]])
    home.sql("ALTER TABLE ai_t1 DROP COLUMN ai_job_id")
    assert home.load("march.csv", statement()).status == "SUCCESS"
    assert home.tree() == {"bank_transaction": 6, "ai_t2": 2}


def test_a_failed_write_is_a_failure_and_costs_only_its_own_block(home):
    home.load("first.csv", statement(account="6222020200000000001"))
    home.sql("CREATE UNIQUE INDEX once ON bank_transaction (account_no, trade_time)")
    home.write("clash.csv", statement(8, account="6222020200000000001"))
    home.write("fine.csv", statement(account="6222020200000000002"))
    clash, fine = home.clean(home.inbox / "clash.csv", home.inbox / "fine.csv")
    assert (clash.status, clash.rows_loaded, fine.status) == ("FAIL", 0, "SUCCESS")
    assert "could not be written" in clash.reason.en
    for table in ("bank_transaction", "ai_set_aside"):
        assert home.count(f"{table} WHERE ai_job_id = {clash.id}") == 0
    assert home.meta("SELECT stage FROM ai_clean_batch ORDER BY id")[-1] == ("PARTIAL",)


def test_a_block_that_needs_review_writes_no_table(home):
    job = home.load("unclear.csv", ambiguous_statement())
    assert (job.status, job.table_name, len(job.question.options)) == ("NEED_REVIEW", None, 2)
    with casefile.open_case(home.home, "default") as db:
        assert casefile.tables(db) == {"ai_format", "ai_receipt", "ai_set_aside", "govern_tree"}
    assert home.count("ai_set_aside") == 0
    assert home.meta("SELECT need_review FROM ai_clean_batch") == [(f"[{job.id}]",)]


def test_the_loader_gets_one_request_a_batch_and_none_that_is_empty(home, monkeypatch):
    events = []
    load, advance = loader.load, batches.advance
    monkeypatch.setattr(loader, "load", lambda *request: events.append("request") or load(*request))
    monkeypatch.setattr(batches, "advance", lambda *call: events.append(call[2]) or advance(*call))
    home.load("stock.csv", stock_list())
    assert events == ["CLEANING_EXISTING", "LOADING_AI", "DONE"]
    events.clear()
    home.clean(*(home.write(f"{n}.csv", statement(account=f"622202020000000000{n}")) for n in range(3)))
    assert events == ["CLEANING_EXISTING", "request", "LOADING_AI", "DONE"]
    assert home.count("bank_transaction") == 18


def test_the_same_bytes_load_once_until_they_are_reverted(home):
    first, twin = home.clean(home.write("a.csv", statement()), home.write("b.csv", statement()))
    assert (first.status, twin.status) == ("SUCCESS", "SKIP")
    assert f"job {first.id}" in twin.reason.en
    assert [job.status for job in home.clean()] == ["SKIP", "SKIP"]
    assert home.load("a.csv", statement(), case="other").status == "SUCCESS"
    reverting.revert(home.home, first.id)
    assert home.count("bank_transaction") == 0
    assert [job.status for job in home.clean()] == ["SUCCESS", "SKIP"]
    assert home.count("bank_transaction") == 6


@pytest.mark.parametrize("rows", [statement, stock_list])
def test_a_revert_removes_one_job_and_nothing_else(project, rows):
    kept, undone = project.load("a.csv", rows()), project.load("b.csv", rows(4, first=20))
    for _ in range(2):
        assert reverting.revert(project.home, undone.id).status == "REVERTED"
    assert project.sql(f"SELECT DISTINCT ai_job_id FROM {kept.table_name}") == [(kept.id,)]
    assert project.sql("SELECT DISTINCT ai_job_id FROM ai_set_aside") == [(kept.id,)]
    assert project.tree() == {kept.table_name: kept.rows_loaded}
    reverting.revert(project.home, kept.id)
    assert project.sql("FROM govern_tree") == []


def test_a_templates_own_headers_match_exactly(project):
    person = next(template for template in catalog.library(project.home) if template.name == "person")
    header = [field.label for field in person.fields]
    row = ["张三", "11010519491231002X", "女", "1949-12-31", "汉", "13800000000", "某市某路1号", "某公司"]
    job = project.load("people.csv", [header, row])
    assert (job.matched_by, job.exit, job.table_name) == ("exact", "A", "person")


def test_unreadable_records_are_rejected_with_their_cells_and_spare_cells_are_kept(project):
    rows = [[*row, "柜员" if n == 2 else f"T{n}"] if n > 1 else row for n, row in enumerate(statement(200))]
    rows[50][0] = "不详"
    job = project.load("long.csv", rows)
    assert (job.status, job.rows_loaded, job.rows_rejected) == ("SUCCESS", 199, 1)
    [(row_no, cells)] = project.sql("SELECT row_no, cells FROM ai_set_aside WHERE role = 'rejected'")
    assert (row_no, json.loads(cells)["交易日期"]) == (51, "不详")
    assert project.sql("SELECT extra->>'柜员' FROM bank_transaction WHERE row_no = 4") == [("T3",)]


def test_a_header_with_no_rows_is_matched_and_skipped(project):
    job = project.load("none.csv", statement(0))
    assert (job.status, job.template) == ("SKIP", "bank_transaction")
    assert {"trade_time", "amount", "balance"} <= {column.field for column in job.reports}
    assert project.tree() == {}


def test_figures_typed_among_stored_numbers_take_the_sheets_decimal_mark(project):
    rows = [["物料名称", "运费", "税费", "汇率"], ["甲", "1.600", 546, 1.234], ["乙", 600, "619,5", 1.125]]
    project.load("mixed.xlsx", rows)
    assert project.sql("SELECT sum(运费), sum(税费), sum(汇率) FROM labelled_ai_t1") == [
        (2200, 1165.5, Decimal("2.359"))
    ]
