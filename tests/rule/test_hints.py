from typing import get_args

import pyarrow as pa
import pytest
from pydantic import TypeAdapter, ValidationError

from aiclean_dagster.domain import rule
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.rule.hints import compile_hints
from aiclean_dagster.rule.stack import Stack
from tests.verify.harness import run

COLUMNS = {label: Column(name=f"c{n}", label=label, source_cols=(n,)) for n, label in enumerate("ab", 1)}
REWRITES = [
    (rule.Trim(field="f", characters="#"), "##a#b#", None, "a#b"),
    (rule.RemoveSpace(field="f"), "张\u3000 三", None, "张三"),
    (rule.StrReplace(field="f", old="'); --", new="."), "1'); --5", None, "1.5"),
    (rule.SplitName(field="f", part="name"), "6222****1234/张三", None, "张三"),
    (rule.SplitName(field="f", part="account"), "第3分店(6222 0000 1111 2222)", None, "6222 0000 1111 2222"),
    (rule.MergeCol(field="f", headers=("b",), separator="-"), "x", "y", "x-y"),
    (rule.MergeCol(field="f", headers=("b",)), None, "y", "y"),
    (rule.ExtractN(field="f", n=2), "3 件共 1,200.50 元", None, "1,200.50"),
    (rule.SplitName(field="f", part="currency"), "12.00/CNY", None, "CNY"),
    (rule.Hex(field="f"), "1A2b", None, "6699"),
    (rule.Hex(field="f"), "none", None, "none"),
    (rule.TimeSpan(field="f", start="a", end="b"), "2024-03-01 23:59:00", "2024/3/2 0:01:05", "125"),
    (rule.PosNeg(field="f"), "(3.00)", None, "-"),
    (rule.PosNeg(field="f"), "3.00", None, "+"),
]


@pytest.mark.parametrize(("hint", "first", "second", "expected"), REWRITES)
def test_a_hint_rewrites_its_cells(hint, first, second, expected):
    rows = pa.table({"c1": pa.array([first], pa.string()), "c2": pa.array([second], pa.string())})
    feed = compile_hints(COLUMNS["a"], [hint], COLUMNS.get)
    assert Stack([rows]).text(0, feed.source).to_pylist() == [expected]


def test_the_set_of_hints_is_closed_and_all_of_it_is_tested():
    tested = {type(hint) for hint, *_ in REWRITES} | {rule.Const, rule.ScaleUnit}
    assert tested == set(get_args(get_args(rule.Hint)[0]))
    with pytest.raises(ValidationError):
        TypeAdapter(rule.Hint).validate_python({"hint": "SQL", "field": "f"})


SHEET = """
    交易日期 | 收入 | 支出 | 对方户名
    2024-03-01 | 1.5 | | #甲
    2024-03-02 | | 2 | #乙
"""


def test_a_rewritten_cell_keeps_its_text_and_a_constant_fills_its_field():
    hints = [rule.Trim(field="counterparty_name", characters="#"), rule.Const(field="currency", value="CNY")]
    assert "currency" not in run(SHEET, hints=hints).rows.column_names
    result = run("CNY 账户明细" + SHEET, hints=hints)
    assert (result["counterparty_name"], result["currency"]) == (["甲", "乙"], ["CNY", "CNY"])
    assert result.extras[0] == {"对方户名": "#甲"}


def test_a_unit_that_only_a_hint_gives_must_be_confirmed():
    hints = [rule.ScaleUnit(field="amount", unit="万元")]
    assert run(SHEET, hints=hints).asked == "unit"
    assert run(SHEET, hints=hints, unit="万元").moves == "+15000.00 -20000.00"


def test_a_hint_is_no_evidence_for_a_sign():
    sheet = "日期 | 金额 | 摘要 \n 2024-03-01 | 5.00 | 甲 \n 2024-03-02 | -2.00 | 乙"
    result = run(sheet, hints=[rule.PosNeg(field="direction", positive="out")])
    assert (result.asked, result["direction"]) == ("sign", ["out", "in"])
