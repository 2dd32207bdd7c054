"""Statements beside each other: overlaps, the settled view, and coverage."""

from datetime import date

from aiclean_dagster.pipeline import reverting
from aiclean_dagster.pipeline.coverage import coverage
from tests.project import statement

PLAIN_HEADER = ["交易时间", "摘要", "支出", "收入"]


def test_overlapping_statements_load_whole_and_settle_once(project):
    first = project.load("a.csv", statement(6))
    second = project.load("b.csv", statement(6, first=4))
    other = project.load("c.csv", statement(6, account="6222020200007654321"))
    [finding] = second.findings
    assert (finding.code, finding.row_no, other.findings) == ("overlap", 4, ())
    assert finding.text.en.startswith("2 rows")
    assert (project.count("bank_transaction"), project.count("settled_bank_transaction")) == (18, 16)
    reverting.revert(project.home, first.id)
    assert project.count("settled_bank_transaction") == 12


def test_identical_transactions_in_one_statement_all_count(project):
    fare = ["2024-03-01", "车费", "2.00", ""]
    project.load("a.csv", [["账号：6222020200001234567"], PLAIN_HEADER, fare, fare])
    project.load("b.csv", [["账号：6222020200001234567"], PLAIN_HEADER, fare, fare, fare])
    assert project.count("settled_bank_transaction") == 3


def test_rows_that_nothing_ties_to_an_account_are_not_taken_for_each_other(project):
    fare = ["2024-03-01", "车费", "2.00", ""]
    project.load("a.csv", [PLAIN_HEADER, fare, ["2024-03-02", "工资", "", "900.00"]])
    project.load("b.csv", [PLAIN_HEADER, fare, ["2024-03-03", "工资", "", "700.00"]])
    assert project.count("settled_bank_transaction") == 4


def test_closed_and_failed_payments_are_not_settled(project):
    header = ["交易时间", "交易对方", "商品", "收/支", "金额", "支付方式", "当前状态", "交易单号"]
    states = ["支付成功", "交易关闭", "支付失败", "已存入零钱", "等待付款"]
    rows = [
        [f"2024-03-0{n + 1} 10:00:00", "某店", "某物", "支出", "5.00", "零钱", s, f"42000{n}"]
        for n, s in enumerate(states)
    ]
    assert project.load("bill.csv", [header, *rows]).rows_loaded == 5
    assert project.sql("SELECT status FROM settled_payment_transaction ORDER BY id") == [("支付成功",), ("已存入零钱",)]


def test_coverage_names_the_missing_period_and_the_break(project):
    newest_first = statement(4, first=4)
    newest_first[3:] = newest_first[:2:-1]
    (
        project.write("a.csv", statement(4)),
        project.write("b.csv", newest_first),
        project.write("c.csv", statement(4, first=11)),
    )
    _, second, third = project.clean()
    [account] = coverage(project.home, "default")
    assert (account.account, account.rows) == ("6222020200001234567", 12)
    assert [(p.first.day, p.last.day) for p in account.held] == [(1, 9), (14, 18)]
    assert [(p.first, p.last) for p in account.missing] == [(date(2024, 3, 10), date(2024, 3, 13))]
    lost = statement(3, first=8)[3:]
    net = sum((row[3] or 0) - (row[2] or 0) for row in lost)
    assert [(b.after_job, b.before_job, b.difference) for b in account.breaks] == [(second.id, third.id, net)]


def test_with_no_balance_only_an_unusual_silence_is_missing(project):
    for name, days in {"a": ["01-02", "01-20"], "b": ["02-01", "02-25"], "c": ["05-03", "05-09"]}.items():
        rows = [[f"2024-{days[0]}", "车费", "2.00", ""], [f"2024-{days[1]}", "工资", "", "9.00"]]
        project.write(f"{name}.csv", [["账号：6222020200001234567"], PLAIN_HEADER, *rows])
    project.clean()
    [account] = coverage(project.home, "default")
    assert [(p.first, p.last) for p in account.missing] == [(date(2024, 2, 26), date(2024, 5, 2))]
