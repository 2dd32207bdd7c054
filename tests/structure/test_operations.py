import json

import pytest

from aiclean_dagster.probe import probe
from aiclean_dagster.structure import straighten
from tests.probe.drawn import draw

MONTHS = [f"{month}月" for month in range(1, 13)]
ENGLISH = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
FIGURES = [str(n * 37 % 50) for n in range(1, 13)]


def flat(*rows):
    grid = draw(rows)
    (block,) = probe(grid)
    return straighten(grid, block)


def values(table, *names):
    return [tuple(row[name] for name in names) for row in table.rows.to_pylist()]


def ops(table):
    return [operation.op for operation in table.layout.operations]


def column(table, name):
    return next(column for column in table.layout.columns if column.name == name)


def test_a_clean_table_needs_no_operation():
    table = flat("品名|数量", "螺栓|100", "螺母|")
    assert ops(table) == []
    assert values(table, "row_no", "c1", "c2")[0] == (2, "螺栓", "100")


def test_titles_and_padding_are_only_tidying():
    table = flat("库存表", "品名||数量", " 螺栓\t||100", "螺母　||200")
    assert values(table, "c1") == [("螺栓",), ("螺母",)]
    assert ops(table) == ["DROP_EMPTY_COLS", "TRIM_VALUES"]
    assert not table.layout.reshaped


def test_an_empty_column_with_a_header_stays():
    assert [c.label for c in flat("品名|备注|数量", "螺栓||100").layout.columns] == ["品名", "备注", "数量"]


def test_a_header_alone_keeps_its_columns():
    table = flat("交易日期|摘要|金额")
    assert (len(table.rows), table.rows.column_names) == (0, ["row_no", "c1", "c2", "c3"])


def test_other_rows_are_set_aside_with_their_cells():
    table = flat("库存表", "品名|数量", "螺栓|100", "合计|100")
    aside = [(row["role"], row["reason"], json.loads(row["cells"])) for row in table.set_aside.to_pylist()]
    assert aside[-1] == ("total", "total_word", {"1": "合计", "2": "100"})
    assert (len(aside), table.rows_read, ops(table)) == (3, 4, ["DROP_ROW_BY_PATTERN"])


def test_a_cell_in_the_margin_goes_to_a_column_aside():
    table = flat("品名|数量", "螺栓|100||待核", "螺母|200", "垫片|5")
    assert column(table, "c4").aside
    assert values(table, "c4") == [("待核",), (None,), (None,)]


def test_a_merged_label_repeats_and_a_merged_amount_counts_once():
    table = flat("合同号|品名|金额", "1001|螺栓|900", "^|螺母|^", "1002|垫片|400")
    assert values(table, "c1", "c3") == [("1001", "900"), ("1001", None), ("1002", "400")]
    assert ops(table) == ["EXPAND_MERGED"]


def test_sections_become_a_column_and_nest():
    table = flat(
        "项目|金额", "一、收入", "（一）经营", "货款|9", "（二）其他", "利息|1", "二、支出", "（一）经营", "房租|3"
    )
    assert [label for (label,) in values(table, "section")] == [
        "一、收入/（一）经营",
        "一、收入/（二）其他",
        "二、支出/（一）经营",
    ]


def test_a_section_ends_at_its_total():
    table = flat("Item|Cost", "Rail:", "Tram|1", "Subtotal|1", "Road:", "Bus|2", "Subtotal|2", "Overheads|7")
    assert values(table, "section") == [("Rail",), ("Road",), (None,)]


def test_a_wrapped_record_is_joined():
    table = flat(
        "日期|摘要|对方|金额", "2024-01-02|支付青山路|Harbour|8.00", "|门店房租|Books", "2024-01-03|水费|周远|4.00"
    )
    assert values(table, "row_no", "c2", "c3") == [(2, "支付青山路门店房租", "Harbour Books"), (4, "水费", "周远")]
    assert table.set_aside["reason"].to_pylist() == ["labels_over_figures", "wrapped"]


def test_a_line_under_a_total_is_joined_to_no_record():
    table = flat("日期|摘要|金额", "2024-01-02|房租|8.00", "小计||8.00", "|以下为二月", "2024-02-03|水费|4.00")
    assert values(table, "c2") == [("房租",), ("水费",)]


def test_a_time_under_its_date_is_joined():
    table = flat("日期|摘要|金额", "2024-01-02|房租|8.00", "09:30:00", "2024-01-03|水费|4.00", "10:00:00")
    assert values(table, "c1") == [("2024-01-02 09:30:00",), ("2024-01-03 10:00:00",)]


def test_a_stub_indented_over_two_columns_is_coalesced():
    table = flat("项目|<|金额", "收入||10", "|货款|9", "|利息|1", "支出||3")
    assert values(table, "c1") == [("收入",), ("货款",), ("利息",), ("支出",)]
    assert (ops(table), column(table, "c1").source_cols) == (["COALESCE_COLS"], (1, 2))


def test_amounts_that_take_turns_stay_apart():
    assert ops(flat("摘要|金额|<", "货款|9|", "房租||3")) == []


def test_split_pieces_lose_their_quotes_and_lead_back_to_the_cell():
    table = flat("Payee,Amount", '"Alder, ""Birch""","1,200.00"', "Cedar,5", "Dale,7,stray,more")
    assert values(table, "c1", "c2")[:2] == [('Alder, "Birch"', "1,200.00"), ("Cedar", "5")]
    assert values(table, "c3")[2] == ("stray,more",)
    assert {column.source_cols for column in table.layout.columns} == {(1,)}


@pytest.mark.parametrize(
    ("header", "periods"),
    [
        (["|".join(["品名", *MONTHS])], MONTHS),
        (["|".join(["Item", *ENGLISH])], ENGLISH),
        (["|".join(["Item", *(f"2023-{n:02}-01" for n in range(1, 13))])], [f"2023-{n:02}-01" for n in range(1, 13)]),
        (["|".join(["品名", "2023年", *"<" * 11]), "|".join(["^", *MONTHS])], [f"2023年/{month}" for month in MONTHS]),
        (["|".join(["月份", *map(str, range(1, 13))])], [str(n) for n in range(1, 13)]),
        (["|".join(["品名", "销量", *"<" * 11]), "|".join(["^", *MONTHS])], MONTHS),
    ],
)
def test_twelve_months_are_unpivoted_with_their_empty_cells(header, periods):
    table = flat(*header, "|".join(["螺栓", *FIGURES]), "|".join(["螺母", *FIGURES[:11]]))
    assert values(table, "col_no", "period", "value")[:12] == list(zip(range(2, 14), periods, FIGURES, strict=True))
    assert values(table, "c1", "value")[23] == ("螺母", None)
    assert column(table, "value").source_cols == tuple(range(2, 14))


def test_the_row_total_of_an_unpivoted_table_is_kept_aside():
    table = flat("序号|品名|1月|2月|3月|合计", "1|螺栓|5|9|7|21")
    assert [column.name for column in table.layout.columns if column.aside] == ["c6"]
    assert values(table, "c1", "c6") == [("1", "21")] * 3


@pytest.mark.parametrize(
    "rows",
    [
        ["品名|单价|1月|2月|3月", "螺栓|0.5|5|9|7"],
        ["|2021|<|2022|<|2023|<", "品名|数量|金额|数量|金额|数量|金额", "螺栓|5|9|7|3|8|4"],
        ["品名|2022|2023", "螺栓|5|9"],
        ["品名|1月|2月|3月|一季度", "螺栓|5|9|7|21"],
        ["品名|2021年(万元)|2022年(万元)|2023年(元)", "螺栓|5|9|7"],
        ["Town|2019 Homes|2019 Shops|2020 Homes", "Alder|5|9|7"],
    ],
)
def test_a_table_with_other_measures_stays_wide(rows):
    assert "UNPIVOT" not in ops(flat(*rows))


@pytest.mark.parametrize(
    ("rows", "name", "amounts"),
    [
        (["项目|金额|单位", "甲|1.5|万元", "乙|300|元"], "c2", ["15000", "300"]),
        (["项目|单位|金额", "甲|亿元|0.000012345678912", "乙|万元|-1,200"], "c3", ["1234.5678912", "-12000000"]),
        (["项目|金额|单位", "甲|2|万元", "乙|3|^", "丙|4|元"], "c2", ["20000", "30000", "4"]),
        (["项目|金额", "一、工程（万元）", "甲|1.25", "二、办公（元）", "乙|80"], "c2", ["12500", "80"]),
        (["项目|金额|金额单位", "甲|-|万元", "乙|7|千元", "丙|9"], "c2", ["-", "7000", "9 ?"]),
    ],
)
def test_a_unit_that_varies_by_row_is_scaled_exactly(rows, name, amounts):
    table = flat(*rows)
    assert table.rows[name].to_pylist() == amounts
    assert column(table, name).unit.factor == 1
    assert column(table, f"{name}_printed").source_cols == column(table, name).source_cols


def test_units_of_different_things_scale_nothing():
    assert ops(flat("指标|单位|数值", "人口|万人|12", "产值|亿元|30")) == []


@pytest.mark.parametrize(
    ("rows", "units"),
    [
        (["项目|预算(万元)|实付(元)", "甲|1.5|14000"], [None, "万元", "元"]),
        (["项目|预算|实付", "|万元|元", "甲|1.5|14000"], [None, "万元", "元"]),
        (["单位：万元", "项目|收入|增长率|人数", "甲|15|2.5|3"], [None, "万元", None, None]),
        (["单位：万元", "项目|收入|面积", "甲|15|4"], [None, None, None]),
        (["单位：万元", "日期|存入|余额", "2024-01-02|1.5|4"], [None, "万元", "万元"]),
        (["单位：万元", "项目|产值", "甲|15"], [None, "万元"]),
        (["单位：万元", "项目|本年金额", "收入|15", "利润率(%)|2"], [None, None]),
        (["单位：万元、人", "项目|收入", "甲|15"], [None, None]),
    ],
)
def test_a_column_has_a_unit_only_beyond_doubt(rows, units):
    assert [column.unit and column.unit.name for column in flat(*rows).layout.columns] == units


def test_a_record_of_two_rows_becomes_one_with_the_columns_of_both():
    table = flat(
        "交易日期|摘要|金额",
        "流水号|对方户名|余额",
        *("2024-03-01|转账|500.00", "A101|青松商行|1500.00"),
        *("2024-03-02|消费|-200.00", "A102|白杨超市|1300.00"),
        *("2024-03-03|利息|1.00", "A103||1301.00"),
        "合计||301.00",
    )
    assert [c.label for c in table.layout.columns] == ["交易日期", "摘要", "金额", "流水号", "对方户名", "余额"]
    assert values(table, "row_no", "c3", "c2_2", "c3_2") == [
        (3, "500.00", "青松商行", "1500.00"),
        (5, "-200.00", "白杨超市", "1300.00"),
        (7, "1.00", None, "1301.00"),
    ]


def test_a_payroll_of_two_rows_a_person_keeps_its_measures_apart():
    table = flat(
        "姓名|基本工资|应发工资",
        "|养老保险|实发工资",
        *("甲|5000|7000", "|400|6455"),
        *("乙|5200|6700", "|416|6144.6"),
        *("合计|10200|13700", "|816|12599.6"),
    )
    assert [c.label for c in table.layout.columns] == ["姓名", "基本工资", "应发工资", "养老保险", "实发工资"]
    assert values(table, "c1", "c2", "c2_2", "c3_2") == [("甲", "5000", "400", "6455"), ("乙", "5200", "416", "6144.6")]


def test_a_heading_with_its_sum_becomes_the_section_of_its_rows():
    table = flat("部门|姓名|工资", "销售部||35", "|甲|10", "|乙|25", "财务部||12", "|丙|5", "|丁|7")
    assert values(table, "section", "c3") == [("销售部", "10"), ("销售部", "25"), ("财务部", "5"), ("财务部", "7")]


def test_labels_broken_over_two_rows_do_not_make_records_of_two_rows():
    table = flat(
        "交易|对方|交易|账户",
        "日期|户名|金额|余额",
        *("2024-03-01|青松|500.00|1500.00", "|商行"),
        *("2024-03-02|白杨|-200.00|1300.00", "|超市"),
    )
    assert values(table, "c2") == [("青松商行",), ("白杨超市",)]


def test_a_record_wraps_across_a_page_break():
    header = "交易日期|对方户名|金额|余额"
    table = flat(header, "2024-03-01|青松|5.00|15.00", header, "|商行", "2024-03-02|白杨超市|-2.00|13.00")
    assert values(table, "c2") == [("青松商行",), ("白杨超市",)]
