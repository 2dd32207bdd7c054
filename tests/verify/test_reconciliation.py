from itertools import accumulate

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.verify.harness import run

HEADER = "交易日期|收入|支出|余额|手续费"
ROWS = [
    "2024-03-01|900.00||1000.00|0.10",
    "2024-03-02||300.00|700.00|0.20",
    "2024-03-03||45.50|654.50|0.30",
    "2024-03-04|20.00||674.50|0.40",
    "2024-03-05||74.50|600.00|0.50",
]


def statement(rows, *more, above=""):
    return "\n".join([above, HEADER, *rows, *more])


def gaps(result):
    return [finding.text.en for finding in result.verdict.findings if finding.code == "balance_gap"]


def test_a_balance_that_holds_proves_the_reading_in_either_order():
    for rows in (ROWS, ROWS[::-1]):
        result = run(statement(rows))
        assert result.verdict.proven and not result.codes


def test_a_dropped_row_is_named_with_the_difference():
    result = run(statement([ROWS[0], *ROWS[2:]]))
    assert gaps(result) == ["row 3: the balance jumps by -300.00"]
    assert not result.verdict.proven and not result.question


def test_a_doubled_row_is_named_with_the_difference():
    assert gaps(run(statement([*ROWS[:3], *ROWS[2:]]))) == ["row 5: the balance jumps by 45.50"]


def test_swapped_sides_are_held_and_the_answer_turns_them_back():
    swapped = "trade_time amount:out amount:in balance"
    result = run(statement(ROWS), bind=swapped)
    assert result.asked == "sign"
    assert run(statement(ROWS), bind=swapped, positive="out").moves == run(statement(ROWS)).moves


SIGNED = """
    交易日期|甲|乙|丙
    2024-03-01|900.00|1000.00|7.00
    2024-03-02|-300.00|700.00|-8.00
    2024-03-03|-45.50|654.50|9.00
    2024-03-04|20.00|674.50|6.00
"""


def test_a_wrong_amount_column_is_held_and_the_right_one_offered():
    for bind in ("trade_time - balance amount", "trade_time balance amount"):
        question = run(SIGNED, bind=bind).question
        offered = {one.field: one.column for one in question.options[0].decision.bindings}
        assert (question.code, offered["amount"], offered["balance"]) == ("amount_column", "c2", "c3")


def test_the_balance_is_not_taken_for_the_amount():
    assert run(statement(ROWS), bind="trade_time - - amount").asked == "amount_column"


def test_a_side_left_unbound_is_not_loaded_as_zeros():
    text = "交易日期|收入|支出\n2024-03-01|5.00|0.00\n2024-03-02|0.00|2.00"
    (option,) = run(text, bind="trade_time - amount:out").question.options
    assert {(one.column, one.role) for one in option.decision.bindings[1:]} == {("c2", "in"), ("c3", "out")}


def test_the_balance_chooses_between_rival_amounts():
    result = run(SIGNED, bind="trade_time amount:value:1 balance amount")
    assert result.moves == "+900.00 -300.00 -45.50 +20.00"
    assert result.extras[0] == {"丙": "7.00"}


def test_each_currency_has_its_own_balance_and_blank_balances_are_bridged():
    result = run("""
        交易日期|币种|金额|余额
        2024-03-01|CNY|10.00|10.00
        2024-03-01|USD|7.00|107.00
        2024-03-02|CNY|-1.00|
        2024-03-02|USD|-2.00|105.00
        2024-03-03|CNY|-3.00|6.00
    """)
    assert result.verdict.proven and not result.codes


def test_a_balance_marked_dr_is_overdrawn():
    result = run("交易日期|支出|余额\n2024-03-01|1.00|5.00 Cr\n2024-03-02|8.00|3.00 Dr")
    assert result["balance"] == ["5.00", "-3.00"] and result.verdict.proven


def test_printed_totals_and_counts_are_checked():
    assert not run(statement(ROWS, "合计|920.00|420.00", above="共5笔记录")).codes
    assert run(statement(ROWS, "合计|920.00|421.00", above="共6笔记录")).codes == ["total_mismatch", "count_mismatch"]


def test_a_lost_last_row_shows_in_the_closing_balance():
    captions = "期初余额：100.00 期末余额：600.00"
    assert not run(statement(ROWS, above=captions)).codes
    assert run(statement(ROWS[:-1], above=captions)).codes == ["closing_mismatch"]


def test_a_lost_first_row_shows_against_the_opening_balance():
    assert gaps(run(statement(ROWS[1:], above="期初余额：100.00"))) == ["row 3: the balance jumps by 900.00"]


def test_rows_of_one_moment_may_change_places_but_not_repeat():
    same_day = [row.replace("03-03", "03-02").replace("03-04", "03-02") for row in ROWS]
    shuffled = [same_day[n] for n in (0, 2, 1, 3, 4)]
    assert run(statement(shuffled)).verdict.proven
    assert gaps(run(statement([*shuffled[:3], *shuffled[2:]])))


def test_a_total_under_one_signed_column_is_checked():
    text = "交易日期|金额|摘要\n2024-03-01|9.00|工资\n2024-03-02|-2.00|消费\n合计|{}"
    assert [run(text.format(total)).codes for total in ("7.00", "8.00")] == [[], ["total_mismatch"]]


def test_findings_are_capped():
    result = run(statement([f"2024-03-01|{n}.00||{n * 1000}.00|0.10" for n in range(1, 61)]))
    assert result.codes == ["balance_gap"] * 20 + ["balance_gaps"]


@settings(max_examples=25)
@given(
    st.lists(st.integers(-9999, 9999).filter(bool), min_size=3, max_size=20), st.booleans(), st.sampled_from([1, -1])
)
def test_any_signed_statement_is_read_as_its_balance_moved(moves, newest_first, printed_sign):
    moves = [*moves, 10_007, -10_009]
    balances = accumulate(moves)
    rows = [f"2024-03-{n + 1:02}|{move * printed_sign}.00|{next(balances)}.00" for n, move in enumerate(moves)]
    step = -1 if newest_first else 1
    result = run("\n".join(["账户交易明细", "交易日期|金额|余额", *rows[::step]]))
    assert result.moves == " ".join(f"{move:+}.00" for move in moves[::step])
    assert result.verdict.proven
