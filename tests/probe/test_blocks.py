from dataclasses import replace

import pytest

from aiclean_dagster.domain.base import Finding, say
from aiclean_dagster.domain.block import RowRole
from aiclean_dagster.domain.decision import Region
from aiclean_dagster.probe import probe
from aiclean_dagster.structure import straighten
from tests.probe.accounting import assert_accounted_for
from tests.probe.drawn import draw
from tests.support import grid_of

STATEMENT = ["日期|摘要|金额", "2024-01-02|房租|800.00", "2024-01-03|水费|40.00"]
TWO_TABLES = ["品名|数量", "螺栓|100", "螺母|200", "", "部门|人数", "销售部|5", "财务部|2"]


def data_rows(grid, block):
    return straighten(grid, block).rows["row_no"].to_pylist()


@pytest.mark.parametrize(
    ("line", "pairs"),
    [
        ("户名：林晓  账号：6200 0000", [("户名", "林晓"), ("账号", "6200 0000")]),
        ("户  名：林晓，币种：人民币", [("户名", "林晓"), ("币种", "人民币")]),
        ("起始：[2024-01-01 00:00:00] 终止：[2024-01-31]", [("起始", "2024-01-01 00:00:00"), ("终止", "2024-01-31")]),
        ("共12笔记录", [("共", "12笔")]),
        ("收入：3笔 100.00元", [("收入", "3笔 100.00元")]),
        ("账　　号：|6200000000000001", [("账号", "6200000000000001")]),
        ("户名|林晓|账号|6200000000000001", [("户名", "林晓"), ("账号", "6200000000000001")]),
        ("Account number: 12345678  Sort code: 01-02-03", [("Account number", "12345678"), ("Sort code", "01-02-03")]),
        ("Account name: Ada Lane  Currency: GBP", [("Account name", "Ada Lane"), ("Currency", "GBP")]),
        ("户名：林晓 账号：6200 卡别名：", [("户名", "林晓"), ("账号", "6200")]),
    ],
)
@pytest.mark.parametrize("above", [True, False])
def test_captions_yield_their_pairs(line, pairs, above):
    (block,) = probe(draw([line, *STATEMENT] if above else [*STATEMENT, "", line]))
    assert [(caption.label, caption.value) for caption in block.captions] == pairs
    assert len(block.lines) == 1


def test_labels_over_values_are_captions():
    (block,) = probe(draw(["户名|账号", "林晓|6200000000000001", *STATEMENT]))
    assert [(c.label, c.value) for c in block.captions] == [("户名", "林晓"), ("账号", "6200000000000001")]


def test_each_account_has_its_own_captions():
    blocks = probe(draw(["账号：111", *STATEMENT, "共2笔", "账号：222", *STATEMENT]))
    assert [[caption.value for caption in block.captions] for block in blocks] == [["111", "2笔"], ["222"]]


def test_the_title_and_the_unit_come_from_the_lines_above():
    (block,) = probe(draw(["附件1", "费用明细表", "编制单位：青禾商贸||单位：万元", *STATEMENT]))
    assert (block.title, block.unit.name, block.unit.factor) == ("费用明细表", "万元", 10000)


def test_printed_totals_keep_their_kind_and_cells():
    rows = ["日期|摘要|金额|余额", "|期初余额||0", "2024-01-02|货款|5|5", "|本月合计|5", "合计||5", "|期末余额||5"]
    (block,) = probe(draw(rows))
    assert [row.kind for row in block.printed] == ["opening", "subtotal", "total", "closing"]
    assert block.printed[2].cells == {1: "合计", 3: "5"}


def test_signals_explain_the_roles_in_both_languages():
    (block,) = probe(draw([*STATEMENT, "合计||840.00"]))
    total = next(signal for signal in block.signals if signal.name == "total_word")
    assert "4" in total.text.en
    assert "第 4 行" in total.text.zh


def test_a_finding_goes_to_the_block_of_its_row():
    grid = draw(TWO_TABLES)
    findings = tuple(Finding(code=str(row), text=say("x", "x"), row_no=row) for row in (None, 6))
    grid = replace(grid, facts=grid.facts.model_copy(update={"findings": findings}))
    assert [[finding.code for finding in block.findings] for block in probe(grid)] == [["None"], ["None", "6"]]


def test_an_empty_sheet_is_one_skipped_block():
    grid = grid_of([])
    (block,) = probe(grid)
    assert block.skip
    assert straighten(grid, block).rows_read == 0


def test_a_table_may_start_thousands_of_rows_down():
    grid = draw([f"Line {n} of a long preface" for n in range(3000)] + STATEMENT)
    (block,) = probe(grid)
    assert data_rows(grid, block) == [3002, 3003]


def test_thousands_of_subtotals_leave_the_block_small():
    days = [f"2024-01-02|货款|{n}.50" if n % 3 else f"小计||{n}" for n in range(1, 4501)]
    grid = draw([STATEMENT[0], *days])
    (block,) = probe(grid)
    assert len(block.model_dump_json()) < 5000
    assert (block.role_of(4000), block.role_of(4001)) == (RowRole.TOTAL, RowRole.DATA)
    assert data_rows(grid, block) == [n + 1 for n in range(1, 4501) if n % 3]


def test_a_total_is_found_among_thousands_of_distinct_names():
    names = [f"{chr(0x5000 + n)}商贸|{n}" for n in range(3000)]
    grid = draw(["名称|金额", *names[:1500], "小　計|7", *names[1500:]])
    assert 1502 not in data_rows(grid, probe(grid)[0])


@pytest.mark.parametrize(
    ("rows", "code", "readings"),
    [
        (
            ["品名|入|出", "甲|1|2", "乙|2|3", "丙|3|1", "丁|4|2", "|11|9"],
            "total_or_data",
            [[2, 3, 4, 5], [2, 3, 4, 5, 6]],
        ),
        ([*STATEMENT, "2024-01-04|合计|840.00"], "total_or_data", [[2, 3], [2, 3, 4]]),
        (
            ["姓名|电话|金额", "甲|13800000001|500", "乙|13800000002|500", "丙||1000"],
            "total_or_data",
            [[2, 3], [2, 3, 4]],
        ),
        (["林晓|青山", "周远|白水", "何静|青山", "吴桐|东岭"], "header_or_data", [[2, 3, 4], [1, 2, 3, 4]]),
    ],
)
def test_two_readings_make_a_question_whose_options_settle_it(rows, code, readings):
    grid = draw(rows)
    question = probe(grid)[0].question
    settled = [probe(grid, {0: option.decision.region})[0] for option in question.options]
    assert question.code == code
    assert [data_rows(grid, block) for block in settled] == readings
    assert not any(block.question for block in settled)


def test_parent_accounts_are_loaded_and_pointed_out():
    rows = ["科目|余额", "银行存款|15000.75", "工行|10000.5", "建行|5000.25", "现金|300", "存货|100", "应收|200"]
    [block] = probe(grid := draw(rows))
    assert data_rows(grid, block) == [2, 3, 4, 5, 6, 7]
    # 300 is 100 and 200 by chance.
    assert [(one.code, one.text.en[:13]) for one in block.findings] == [("parent_rows", "Row 2 equals ")]


def test_a_persons_region_moves_one_block_and_leaves_the_other():
    grid = draw(TWO_TABLES)
    region = Region(first_row=5, last_row=6, first_col=1, last_col=2, header_rows=(5,))
    blocks = probe(grid, {1: region})
    assert blocks[0] == probe(grid)[0]
    assert (blocks[1].region, data_rows(grid, blocks[1])) == (region, [6])
    assert_accounted_for(grid, blocks)


def test_rows_that_a_person_gives_to_one_block_leave_the_other():
    grid = draw(TWO_TABLES)
    region = Region(first_row=1, last_row=7, first_col=1, last_col=2, header_rows=(1,), drop_rows=(5,))
    first, second = probe(grid, {0: region})
    assert data_rows(grid, first) == [2, 3, 6, 7]
    assert second.skip


def test_a_person_may_draw_a_table_on_a_skipped_sheet():
    grid = draw(["姓名|林晓", "电话|13800000001"])
    assert probe(grid)[0].skip
    (block,) = probe(grid, {0: Region(first_row=1, last_row=2, first_col=1, last_col=2)})
    assert data_rows(grid, block) == [1, 2]


def test_a_persons_region_still_sets_page_breaks_aside():
    grid = draw(["账号：111", *STATEMENT, "账号：111", *STATEMENT])
    (block,) = probe(grid)
    assert data_rows(grid, probe(grid, {0: block.region})[0]) == [3, 4, 7, 8]


def test_a_wrapped_line_is_set_aside_when_its_record_goes_to_another_block():
    stock = ["品名|数量", "螺栓|10", "螺母|20", ""]
    records = ["2024-03-01|青松|5.00|15.00", "|商行", "2024-03-02|白杨超市|-2.00|13.00"]
    grid = draw([*stock, "交易日期|对方户名|金额|余额", *records])
    blocks = probe(grid, {0: Region(first_row=1, last_row=6, first_col=1, last_col=4, header_rows=(1,))})
    assert straighten(grid, blocks[1]).rows["c2"].to_pylist() == ["白杨超市"]
    assert_accounted_for(grid, blocks)
