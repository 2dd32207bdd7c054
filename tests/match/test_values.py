"""Values as the second witness, constants from captions, and statements with no header."""

import pytest

from tests.match.tables import bound, filed_as, shared_matcher, table_of

NO_HEADER = ["", "", "", "", ""]
SPLIT = [
    "01 Mar 2024|Salary||900.00|1,000.00",
    "02 Mar 2024|Corner shop|12.50||987.50",
    "03 Mar 2024|Refund||2.50|990.00",
    "04 Mar 2024|Rent|400.00||590.00",
]


def read(*args, **kwargs):
    table = table_of(*args, **kwargs)
    match = shared_matcher().match(table)
    return bound(table, match) if filed_as(match) else None


def constants(labels, *captions):
    match = shared_matcher().match(table_of(labels, captions=captions))
    return {constant.field: constant.value for constant in match.constants}


def test_the_same_header_over_other_data_is_not_a_statement():
    assert read("日期|摘要|金额|余额", "2024-03-01|消费|-5.00|95.00")
    assert read("日期|摘要|金额|余额", "必填|选填|保留两位小数|自动计算") is None


def test_some_bad_cells_do_not_send_a_statement_to_a_table_of_its_own():
    assert read("日期|摘要|金额", "2024-03-01|消费|5.00", "待查|消费|看不清", "2024-03-03|消费|7.00")


@pytest.mark.parametrize(
    "date",
    ["20240301", "2024年3月1日", "1/3/24", "01-MAR-2024", "Mar 1, 2024", "1 mars 2024", "45352", "03/01", "113/03/01",
     "2024-03-01T09:30:00Z", "20240301093000", "Friday, March 1, 2024", "01MAR24", "1709285400", "'20240301", "0301"],
)  # fmt: skip
def test_no_usual_spelling_of_a_date_speaks_against_its_column(date):
    assert read(["日期", "摘要", "金额"], [date, "消费", "5.00"])["日期"] == "trade_time"


@pytest.mark.parametrize(
    "amount",
    [
        "-1,234.50",
        "1.234,50 €",
        "(12.00)",
        "12.00-",
        "¥ 5",
        "CNY/12.00",
        "12.00 CR",
        "1 234,50",
        "１２．５",
        "1.5万",
        ".50",
    ],
)
def test_no_usual_spelling_of_an_amount_speaks_against_its_column(amount):
    assert read(["日期", "摘要", "金额"], ["2024-03-01", "消费", amount])["金额"] == "amount"


def test_a_vague_column_is_the_direction_only_if_every_value_is_a_direction():
    labels, rows = "Date|Details|Amount|Transaction Type", ["1/3/24|a|5.00|DEBIT", "2/3/24|b|6.00|CREDIT"] * 100
    assert read(labels, *rows)["Transaction Type"] == "direction"
    assert "Transaction Type" not in read(labels, *rows[:3], "3/3/24|c|7.00|ATM", *rows)


def test_direction_words_need_no_header():
    assert read("日期|摘要|金额|T9", "2024-03-01|a|5.00|存入", "2024-03-02|b|6.00|支取")["T9"] == "direction"


def test_a_direction_header_keeps_its_codes_and_gives_up_its_amounts():
    assert read("日期|摘要|金额|借贷标志", "2024-03-01|a|5.00|1")["借贷标志"] == "direction"
    assert read("日期|摘要|收/支|余额", "2024-03-01|a|-5.00|1.00")["收/支"] == "amount"


def test_values_tell_the_direction_of_a_call_from_its_type():
    found = read("对方号码|开始时间|呼叫类型|通话类型", "13900000001|2024-03-01 09:00:00|本地|主叫")
    assert (found["通话类型"], found["呼叫类型"]) == ("call_direction", "call_type")


@pytest.mark.parametrize(
    ("time", "expected"),
    [
        ("09:30:00", {"交易日期": "trade_time:date", "交易时间": "trade_time:time"}),
        ("93000", {"交易日期": "trade_time:date", "交易时间": "trade_time:time"}),
        ("1970-01-01 09:30:00", {"交易日期": "trade_time:date", "交易时间": "trade_time:time"}),
        ("2024-03-01 09:30:00", {"交易时间": "trade_time"}),
        ("", {"交易日期": "trade_time"}),
    ],
)
def test_a_time_joins_its_date_unless_it_has_one(time, expected):
    found = read("交易日期|交易时间|摘要|金额", f"20240301|{time}|消费|5.00")
    assert {header: field for header, field in found.items() if "trade_time" in field} == expected


def test_a_call_time_that_holds_lengths_is_the_duration():
    found = read("对方号码|开始时间|通话时间", "13900000001|2024-03-01 09:00:00|3分20秒")
    assert (found["开始时间"], found["通话时间"]) == ("call_time", "duration_seconds")


def test_an_empty_column_gives_way_to_a_filled_one():
    assert read("日期|摘要|结算金额|交易金额", "2024-03-01|a||5.00")["交易金额"] == "amount"


def test_an_iban_that_changes_with_every_row_is_the_other_partys():
    labels = "Buchungstag|Verwendungszweck|Betrag|IBAN"
    assert (
        read(labels, *(f"0{n}.03.2024|Miete|-5,00|DE0{n}1234" for n in range(1, 7)))["IBAN"] == "counterparty_account"
    )
    assert read(labels, *(f"0{n}.03.2024|Miete|-5,00|DE001234" for n in range(1, 7)))["IBAN"] == "account_no"


def test_captions_fill_the_owners_fields_that_no_column_feeds():
    captions = (
        ("户 名", "林小满"),
        ("帐号", "[6200001]"),
        ("币种", "美元"),
        ("对方户名", "某公司"),
        ("备注", "仅供参考"),
    )
    assert constants("日期|摘要|金额|币种", *captions) == {"account_name": "林小满", "account_no": "6200001"}


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("日期|摘要|交易金额(万美元)", "美元"),
        ("Date|Details|Amount (GBP)", "GBP"),
        ("Date|Details|Paid in £|Paid out £", "£"),
        ("交易日|摘要|人民币金额|交易地金额", "人民币"),
        ("日期|摘要|金额(元)", None),
        ("Date|Details|Amount ($)", None),
        ("日期|摘要|金额(美元)|币种", None),
        ("日期|摘要|收入(美元)|支出(港币)", None),
        ("日期|摘要|记账金额|交易金额(美元)", None),
    ],
)
def test_an_amounts_header_gives_the_currency_if_it_alone_names_one(labels, expected):
    assert read(labels)
    assert constants(labels).get("currency") == expected


def test_the_currency_of_the_amount_prevails_over_that_of_the_account():
    assert constants("日期|摘要|金额(美元)", ("币种", "港币")) == {"currency": "美元"}


def test_a_caption_can_show_that_a_bank_printed_the_table():
    labels = "日期|摘要|凭证号|借方|贷方|余额"
    assert read(labels) is None
    assert read(labels, captions=[("账号", "1001")])


def test_a_running_balance_excuses_unread_columns_beside_a_banks_headers():
    rows, more = [f"{row}|a|b" for row in SPLIT], "Details|Debit|Credit|Balance|Zone|Batch"
    assert read(f"Transaction date|{more}", *rows)["Credit"] == "amount:in"
    assert read(f"Transaction date|{more}", *(row.replace("987.50", "5.00") for row in rows)) is None
    assert read(f"Date|{more}", *rows) is None


def test_each_file_of_a_layout_has_its_own_constants():
    assert constants("日期|摘要|金额", ("账号", "1001")) == {"account_no": "1001"}
    assert constants("日期|摘要|金额", ("账号", "2002")) == {"account_no": "2002"}


@pytest.mark.parametrize(
    "captions",
    [
        [("Account", "Savings")],
        [("账号", "活期")],
        [("币种", "全部")],
        [("户名", "***")],
        [("账号", "1"), ("账号", "2")],
    ],
)
def test_a_caption_that_states_no_single_value_fills_nothing(captions):
    assert constants("日期|摘要|金额", *captions) == {}


@pytest.mark.parametrize("rows", [SPLIT, SPLIT[::-1]])
def test_a_running_balance_tells_the_sides_of_a_statement_with_no_header(rows):
    expected = {"c1": "trade_time", "c2": "summary", "c3": "amount:out", "c4": "amount:in", "c5": "balance"}
    assert read(NO_HEADER, *rows) == expected
    assert shared_matcher().match(table_of(NO_HEADER, *rows)).fingerprint is None


def test_a_signed_amount_is_proven_too():
    rows = ["2024-03-01|-10,00|Bageri|90,00", "2024-03-02|50,00|Løn|140,00", "2024-03-03|-1,50|Bus|138,50"]
    assert read([""] * 4, *rows) == {"c1": "trade_time", "c2": "amount", "c3": "summary", "c4": "balance"}


def test_headers_in_an_unknown_language_are_read_like_none():
    assert read("Dyddiad|Manylion|Allan|Mewn|Gweddill", *SPLIT)["Mewn"] == "amount:in"


@pytest.mark.parametrize(
    ("labels", "rows"),
    [
        (NO_HEADER, [row.rpartition("|")[0] + "|77.00" for row in SPLIT]),
        (NO_HEADER, ["2024-03-01|Bolts|5||95", "2024-03-02|Bolts||10|105", "2024-03-03|Bolts|20||85"]),
        ([""] * 4, ["2024-03-01|Tea|1.50|1.50", "2024-03-02|Tea|2.50|4.00", "2024-03-03|Tea|1.25|5.25"]),
        ("领用日|品名|领出|补进|在库", SPLIT),
    ],
    ids=["balance does not hold", "stock", "running total", "read and not a statement"],
)
def test_without_proof_there_is_no_statement(labels, rows):
    assert read(labels, *rows) is None


def test_a_side_that_is_nearly_all_filler_is_still_a_side():
    rows = ["2024-03-01|消费|¥|5.00"] * 60
    assert read("日期|摘要|收入|支出", rows[0], "2024-03-01|退款|5.00|¥", *rows)["收入"] == "amount:in"


LEDGER = [
    "2024-03-01|记-001|主营业务收入||900.00|1,000.00",
    "2024-03-02|记-002|管理费用|12.50||987.50",
    "2024-03-03|记-003|应收账款||2.50|990.00",
    "2024-03-04|记-004|应付账款|400.00||590.00",
]


@pytest.mark.parametrize(
    ("labels", "rows"),
    [
        ("RQ|PZH|KMMC|JFJE|DFJE|YE", LEDGER),
        ([""] * 6, LEDGER),
        ("RQ|SM|JFJE|DFJE|YE", SPLIT),
        ("rq|sm|jfje|dfje|ye", SPLIT),
    ],
)
def test_a_running_balance_makes_no_statement_of_what_may_be_a_ledger(labels, rows):
    assert read(labels, *rows) is None


def test_of_several_unnamed_text_columns_none_is_guessed_to_be_the_summary():
    found = read([""] * 6, *(f"{row}|Harbour Lane Trading Company" for row in SPLIT))
    assert found == {"c1": "trade_time", "c3": "amount:out", "c4": "amount:in", "c5": "balance"}


def test_a_time_under_a_heading_is_not_taken_for_the_heading():
    bound = read("Details/记账日期|Details/记账时间|支出|收入|余额|用途", "20240302|08:22:46||5.00|15.00|货款")
    assert bound["Details/记账时间"] == "trade_time:time"
