import json

import pytest

from aiclean_dagster.domain.decision import OWN_TABLE
from aiclean_dagster.verify import verify
from tests.verify.harness import Result, run, task_of

FIELDS = "trade_time amount:in amount:out balance"


def statement(good, *others):
    rows = [f"2024-03-01|1.00||{n}.00|甲" for n in range(1, good + 1)]
    return "\n".join(["交易日期|收入|支出|余额|柜员", *rows[:2], *others, *rows[2:]])


def test_a_rare_unreadable_amount_rejects_its_row_with_its_cells():
    result = run(statement(120, '2024-03-01|1.0.0||2.00|"乙\\'), bind=FIELDS)
    (row,) = result.rejected.to_pylist()
    assert (result.asked, len(result.rows), row["row_no"]) == (None, 120, 4)
    assert json.loads(row["cells"]) == {"交易日期": "2024-03-01", "收入": "1.0.0", "余额": "2.00", "柜员": '"乙\\'}


def test_another_unreadable_cell_keeps_its_text_in_extra():
    result = run(statement(120, "2024-03-01|0.00||2.0.0|乙"), bind=FIELDS)
    assert result.extras[1:3] == [{"柜员": "甲"}, {"余额": "2.0.0", "柜员": "乙"}]
    assert (result.asked, result.codes) == (None, ["unreadable_cells"])


def test_a_row_with_money_on_both_sides_is_rejected():
    result = run(statement(20, "2024-03-01|1.00|2.00|2.00|乙"), bind=FIELDS)
    assert not result.question and "both sides" in result.rejected["reason"][0].as_py()


@pytest.mark.parametrize(
    ("text", "bind", "gate", "code"),
    [
        (statement(20, "2024-03-01|1.0.0||2.00|乙"), FIELDS, "errors", "errors"),
        (statement(5, *["2024-03-01|1.00|2.00|2.00|乙"] * 2), FIELDS, "filled", "filled"),
        (
            statement(18, "2024-03-01|1.00|2.00|2.00|乙", "2024-03-01|1.00|2.00|2.00|乙", "-|1.00||3.00|丙"),
            FIELDS,
            "kept",
            "kept",
        ),
        (statement(5), "- amount:in amount:out", "bound", "unbound"),
        (statement(5), "trade_time", "bound", "unbound"),
        (statement(5), "amount:in trade_time", "errors", "errors"),
    ],
)
def test_a_failed_gate_holds_the_block(text, bind, gate, code):
    result = run(text, bind=bind)
    assert result.asked == code
    assert gate in [one.name for one in result.verdict.gates if not one.passed]


def test_a_row_that_went_missing_or_doubled_fails_the_accounting():
    task = task_of(statement(5))
    for rows in (task.table.rows[1:], task.table.rows.take([0, 0, 1, 2, 3, 4])):
        assert Result(verify([task._replace(table=task.table._replace(rows=rows))])[0]).asked == "unaccounted"


def test_a_header_with_no_rows_reports_its_columns():
    result = run("交易日期|收入|支出|余额|对方户名")
    assert result.question is None
    assert {report.field: report.source_cols for report in result.verdict.columns} == {
        "trade_time": (1,),
        "amount": (2, 3),
        "direction": (2, 3),
        "balance": (4,),
        "counterparty_name": (5,),
    }


def test_a_learned_column_with_few_errors_is_numeric_and_keeps_them():
    text = "\n".join(["Place|Value", *(f"Town {n}|{n if n != 9 else 'lots'}" for n in range(30))])
    result = run(text, OWN_TABLE)
    assert (result.asked, result["value"][9], result.extras[9]) == (None, None, {"Value": "lots"})


def test_blocks_of_one_layout_are_each_read_on_their_own_evidence():
    def sheet(account, unit, *rows):
        return task_of("\n".join([f"账号：{account}  单位：{unit}", "交易日期|收入|支出", *rows]))

    tasks = [
        sheet("62220001", "元", "03/04/2024|1.234,50|", "13/04/2024||2,00"),
        sheet("62220002", "万元", "03/04/2024|1,234.50|", "03/14/2024||2.00"),
    ]
    first, second = map(Result, verify(tasks))
    assert (first["account_no"][0], first["trade_time"][0][:10], first.moves) == (
        "62220001",
        "2024-04-03",
        "+1234.50 -2.00",
    )
    assert (second["account_no"][0], second["trade_time"][0][:10]) == ("62220002", "2024-03-04")
    assert second.moves == "+12345000.00 -20000.00"


def test_a_task_that_breaks_costs_only_itself():
    good = task_of(statement(5))
    broken = good._replace(table=good.table._replace(set_aside=None))
    assert [Result(one).asked for one in verify([good, broken, good])] == [None, "fault", None]
