import pytest

from aiclean_dagster.domain.decision import OWN_TABLE, Answers
from aiclean_dagster.domain.template import FieldType
from aiclean_dagster.verify import verify
from tests.verify.harness import Result, run, task_of


def dated(*dates, above="", header="Date|Paid out|Details", details="x"):
    return "\n".join([above, header, *(f"{date}|1.00|{details}" for date in dates)])


def first_day(text, bind="trade_time amount:out", **options):
    result = run(text.replace("Paid out", "Withdrawal"), bind=bind, **options)
    return result.asked or result["trade_time"][0][:10]


ORDERS = {
    "a day past twelve": (dated("03/04/2024", "13/04/2024"), "2024-04-03"),
    "month first": (dated("03/04/2024", "03/14/2024"), "2024-03-04"),
    "the header": (dated("03/04/2024", "05/06/2024", header="Date (MM/DD/YYYY)|Paid out|Details"), "2024-03-04"),
    "another column": (
        dated("03/04/2024", "05/04/2024", header="Date|Paid out|Value date", details="15/04/2024"),
        "2024-04-03",
    ),
    "the period": (dated("03/04/2024", "05/04/2024", above="Period: 1 Apr 2024 to 30 Apr 2024"), "2024-04-03"),
    "the sequence": (dated("11/03/2024", "12/03/2024", "01/04/2024", "02/04/2024"), "2024-03-11"),
    "a posting date close by": (
        "Date|Paid out|Posting date\n02/03/2024|1.00|04/03/2024\n05/03/2024|1.00|06/03/2024",
        "2024-03-02",
    ),
    "a month in the description": (dated("03/04/2024", "05/04/2024", details="POS 02APR"), "2024-04-03"),
    "points": (dated("03.04.2024", "05.04.2024"), "2024-04-03"),
    "points, and as scattered either way": (dated("03.04.2024", "05.06.2024"), "date_order"),
    "a country and a single day": (dated("03/04/2024", "03/04/2024", details="GBP"), "date_order"),
    "a sequence in both orders": (dated(*(f"0{day}/03/2024" for day in range(1, 9))), "date_order"),
    "the country": (dated("03/04/2024", "05/04/2024", details="GBP"), "2024-04-03"),
    "Chinese": (dated("24/03/04", "24/03/05", header="日期|支出|摘要"), "2024-03-04"),
    "Chinese, but the year may be last": (dated("03/04/24", "03/05/24", header="日期|支出|摘要"), "date_order"),
    "the stated year": (dated("12/28", "01/03", above="账单日：2024年1月5日", header="日期|支出|摘要"), "2023-12-28"),
    "nothing": (dated("03/04/2024", "05/06/2024"), "date_order"),
    "a country against the spread": (dated("03/04/2024", "03/05/2024", details="GBP"), "date_order"),
    "no year": (dated("12/28", "01/03"), "year"),
    "both orders": (dated("13/04/2024", "04/13/2024"), "date_order"),
    "half converted": (dated("2024-11-03", "2024-12-03", "13/03/2024", "14/03/2024"), "dates_half_converted"),
}


@pytest.mark.parametrize("name", ORDERS)
def test_date_order_comes_from_the_file_or_is_asked(name):
    text, expected = ORDERS[name]
    assert first_day(text) == expected


def test_the_question_about_dates_names_the_cell_and_its_answers_settle_it():
    text = dated("03/04/2024", "05/06/2024", above="Account number: 12345678")
    question = run(text.replace("Paid out", "Withdrawal"), bind="trade_time amount:out").question
    assert "03/04/2024 in cell A3" in question.text.en
    days = {first_day(text, date_order=option.decision.answers.date_order) for option in question.options}
    assert days == {"2024-03-04", "2024-04-03"}
    assert first_day(text, remembered={"12345678": Answers(date_order="dmy")}) == "2024-04-03"


def test_a_countrys_custom_needs_more_than_wording_and_leaves_a_finding():
    assert run(dated("03/04/2024", "05/04/2024"), bind="trade_time amount:out").asked == "date_order"
    assert run(dated("03/04/2024", "05/04/2024", details="GBP"), bind="trade_time amount:out").codes == [
        "date_order_inferred"
    ]


def test_a_person_gives_the_year_in_which_yearless_dates_end():
    assert first_day(dated("12/28", "01/03"), year=2020) == "2019-12-28"


@pytest.mark.parametrize("blank", ["", "-"])
def test_a_row_with_no_date_takes_its_posting_date(blank):
    text = f"交易日|记账日|支出\n2024-03-01|2024-03-02|1.00\n{blank}|2024-03-05|2.00\n2024-03-06|2024-03-07|3.00"
    result = run(text, bind="trade_time trade_time:value:1 amount:out")
    assert [time[:10] for time in result["trade_time"]] == ["2024-03-01", "2024-03-05", "2024-03-06"]
    assert result.codes == ["date_from_rival"]


@pytest.mark.parametrize("spelling", ["20240301", "2024/03/01", "2024-03-01"])
def test_a_plain_statement_needs_no_macro(spelling, monkeypatch):
    monkeypatch.setattr("aiclean_dagster.rule.cells.scratch", None)
    text = f"交易日期|交易时间|支出|对方账号\n{spelling}|09:30:05|1,200.50|62220001"
    result = run(text, bind="trade_time:date trade_time:time amount:out counterparty_account")
    assert (result["trade_time"], result.moves) == (["2024-03-01 09:30:05"], "-1200.50")


@pytest.mark.parametrize(
    ("times", "expected"), [(("93005", "512"), ["09:30:05", "00:05:12"]), (("0930", "1512"), ["09:30:00", "15:12:00"])]
)
def test_a_column_of_times_joins_its_dates(times, expected):
    text = "\n".join(["交易日期|交易时间|支出", *(f"20240301|{time}|1.00" for time in times)])
    assert run(text, bind="trade_time:date trade_time:time amount:out")["trade_time"] == [
        f"2024-03-01 {t}" for t in expected
    ]


def paid(*amounts, header="Date|Withdrawal|Details", above="", **options):
    rows = [f"2024-03-01|{amount}|x" for amount in amounts]
    return run("\n".join([above, header, *rows]), bind="trade_time amount:out", **options)


def test_the_decimal_mark_is_settled_for_the_whole_column():
    assert paid("1.234", "2,50").moves == "-1234.00 -2.50"
    assert paid("1.234", "2.5").moves == "-1.234 -2.500"
    assert paid("1,234", "25").moves == "-1234.00 -25.00"
    assert paid("1,234", "25", header="Datum|Soll|Text").asked == "decimal_mark"
    assert paid("1.234", "25").asked == "decimal_mark"
    assert paid("1.234", "25", decimal_mark=",").moves == "-1234.00 -25.00"


def test_money_is_brought_to_the_main_unit_without_rounding():
    result = paid("1.2345678", "30元", header="日期|支出(万元)|摘要")
    assert result.moves == "-12345.678 -30.000"
    assert {report.field: report.scale for report in result.verdict.columns}["amount"] == 10_000
    assert paid("150", "5", header="日期|支出|摘要", above="单位：千元").moves == "-150000.00 -5000.00"
    assert paid("150", "5", header="日期|支出金额(分)|摘要").moves == "-1.50 -0.05"


@pytest.mark.parametrize(
    ("caption", "moves"),
    [
        ("单位：分", "-1.50"),
        ("注：以上金额单位均为万元", "-1500000.00"),
        ("开户单位：万达公司 单位：分公司", "-150.00"),
    ],
)
def test_a_sentence_may_give_the_unit(caption, moves):
    assert paid("150", header="日期|支出|摘要", above=caption).moves == moves


def test_a_unit_in_one_header_reaches_the_balance_only_if_it_adds_up_so():
    def read(header, last):
        text = f"交易日期|{header}\n2024-03-01|1.5||2\n2024-03-02||0.5|{last}"
        return run(text, bind="trade_time amount:in amount:out balance")

    assert read("收入(万元)|支出(万元)|余额", "1.5")["balance"] == ["20000.00", "15000.00"]
    assert read("收入(万元)|支出(万元)|余额", "-4998")["balance"] == ["2.00", "-4998.00"]
    assert read("收入|支出|余额(万元)", "1.5").asked == read("收入(万元)|支出|余额", "1.5").asked == "unit"


def test_a_percentage_is_no_sum_of_money():
    assert paid("12%", "5.00").asked == "errors"


def learned(*cells, header="Value"):
    text = "\n".join([f"Place|{header}|Total area", *(f"Town {n}|{cell}|{n}.5" for n, cell in enumerate(cells))])
    result = run(text, OWN_TABLE)
    assert not result.question
    field = result.verdict.rule.fields[1]
    return field.type, result[field.name]


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1 200", "..", "35*", "-", "n.a."], FieldType.INTEGER, ["1200", None, "35", None, None]),
        (["12.5%", "0.125%", "x"], FieldType.DECIMAL, ["12.500", "0.125", None]),
        (["1.5万", "20"], FieldType.INTEGER, ["15000", "20"]),
        (["007", "12"], FieldType.TEXT, ["007", "12"]),
        (["12", "many", "13"], FieldType.TEXT, ["12", "many", "13"]),
        (["2024/3/1", "2024-03-02"], FieldType.DATE, ["2024-03-01", "2024-03-02"]),
        (["2024/3/1 9:00", "2024-03-02"], FieldType.DATETIME, ["2024-03-01 09:00:00", "2024-03-02 00:00:00"]),
        (["03/04/2024", "05/06/2024"], FieldType.TEXT, ["03/04/2024", "05/06/2024"]),
        (["85分", "90分"], FieldType.TEXT, ["85分", "90分"]),
        (["1-4", "5-9"], FieldType.TEXT, ["1-4", "5-9"]),
    ],
)
def test_a_learned_column_takes_the_type_of_its_rows(cells, kind, values):
    assert learned(*cells) == (kind, values)


def test_long_numbers_stay_text():
    assert learned("13800000001", "13900000002")[1] == ["13800000001", "13900000002"]
    assert learned("6222000011112222", "12")[0] in (FieldType.TEXT, FieldType.IDENTIFIER)


def test_a_learned_figure_stays_in_its_columns_unit():
    assert learned("1.5万", "2", "0.1亿", header="产值(万元)")[1] == ["1.5", "2.0", "1000.0"]


def test_a_stored_text_field_stays_text_unless_it_is_open():
    task = task_of("Place|Value\nNorth|1\nSouth|2", OWN_TABLE)
    task = task._replace(target=task.target.model_copy(update={"id": 1, "name": "ai_t1"}))
    kept, freed = verify([task, task._replace(open_fields=frozenset({"value"}))])
    assert [Result(one).rows["value"].to_pylist() for one in (kept, freed)] == [["1", "2"], [1, 2]]
