"""Exports whose rows or columns are not what they seem."""

import pytest

from tests.verify.harness import run
from tests.verify.test_direction import sheet


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("交易状态", "成功", "交易失败"),
        ("交易是否成功", "是", "否"),
        ("状态", "未撤销", "已撤销"),
        ("State", "OK", "REVERTED"),
    ],
)
def test_a_failed_bank_transaction_is_rejected_and_trips_no_gate(header, good, bad):
    rows = f"5.00||15.00|{good}", f"|9.00|15.00|{bad}", f"|2.00|13.00|{good}"
    result = run(sheet(f"收入|支出|余额|{header}", *rows))
    assert (result.moves, len(result.rejected), result.verdict.proven) == ("+5.00 -2.00", 1, True)


def test_a_row_that_moved_the_balance_loads_whatever_its_status():
    assert run(sheet("收入|支出|余额|状态", "5.00||15.00|正常", "|2.00|13.00|已撤销")).moves == "+5.00 -2.00"


def test_the_status_of_the_account_is_not_that_of_its_rows():
    assert run(sheet("收入|支出|账户状态", "5.00||已关闭", "|2.00|已关闭")).moves == "+5.00 -2.00"


def test_a_table_of_failures_only_waits():
    assert run(sheet("收入|支出|状态", "5.00||失败", "|2.00|失败")).asked == "kept"


def test_a_converted_amount_does_not_take_the_currency_it_was_paid_in():
    rows = "支出|CNY|5.00|5.00", "支出|USD|1.00|7.10", "支出|CNY|5.00|4.00"
    result = run(sheet("收支|交易币种|交易金额|入账金额", *rows))
    assert (result.moves, result["currency"]) == ("-5.00 -7.10 -4.00", ["CNY", None, "CNY"])
    assert result.extras[1]["交易币种"] == "USD" and result.codes == ["currency_converted"]


def test_the_net_of_a_fee_is_the_amount_if_the_balance_moves_by_it():
    text = sheet("Gross|Fee|Net|Balance", "5.00|-1.00|4.00|14.00", "-2.00|0|-2.00|12.00", "3.00|-0.50|2.50|14.50")
    assert run(text, "payment_transaction").moves == "+4.00 -2.00 +2.50"


def test_years_of_the_republic():
    result = run("交易日期|收入|支出\n113/03/04|5.00|\n民國99年3月5日||2.00")
    assert [time[:10] for time in result["trade_time"]] == ["2024-03-04", "2010-03-05"]


def test_a_name_in_brackets_after_its_account():
    result = run(sheet("收/支|金额|交易对方信息", "收入|5.00|20880001(青禾(杭州)商行)"), "payment_transaction")
    assert (result["counterparty_account"], result["counterparty_name"]) == (["20880001"], ["青禾(杭州)商行"])
