import pytest

from aiclean_dagster.domain.decision import Answers
from tests.verify.harness import run


def sheet(header, *rows, title=""):
    """A statement with a row for each day from the first of March."""
    return "\n".join([title, f"交易日期|{header}", *(f"2024-03-{day:02}|{row}" for day, row in enumerate(rows, 1))])


SETTLED = {
    "plain words": (sheet("收支|金额", "收入|5.00", "支出|2.00"), "+5.00 -2.00"),
    "bookkeeping words": (sheet("借贷标志|金额", "贷 Cr|5.00", "D|2.00"), "+5.00 -2.00"),
    "a legend": (sheet("借贷标志(1:支出 2:收入)|金额", "2|5.00", "1|2.00"), "+5.00 -2.00"),
    "codes by balance": (
        sheet("借贷标志|金额|余额", "1|5.00|15.00", "0|2.00|13.00", "0|1.00|12.00"),
        "+5.00 -2.00 -1.00",
    ),
    "codes the other way": (
        sheet("借贷标志|金额|余额", "0|5.00|15.00", "1|2.00|13.00", "0|1.00|14.00"),
        "+5.00 -2.00 +1.00",
    ),
    "codes by description": (
        sheet("借贷标志|金额|摘要", "1|5.00|工资", "2|2.00|消费", "2|1.00|转账"),
        "+5.00 -2.00 -1.00",
    ),
    "signs by balance": (sheet("金额|余额", "5.00|15.00", "-2.00|13.00"), "+5.00 -2.00"),
    "signs against custom": (sheet("金额|余额", "-5.00|15.00", "2.00|13.00"), "+5.00 -2.00"),
    "signs by description": (sheet("金额|摘要", "5.00|转账", "-2.00|ATM取款"), "+5.00 -2.00"),
    "signs by totals": (
        sheet("金额|摘要", "-5.00|甲", "2.00|乙", title="收入合计：5.00 支出合计：2.00"),
        "+5.00 -2.00",
    ),
    "signs on a debit card": (sheet("金额|摘要", "5.00|甲", "-2.00|乙", title="借记卡明细"), "+5.00 -2.00"),
    "a card": (sheet("金额|摘要", "2.00|甲", "-5.00|还款", title="信用卡账单"), "-2.00 +5.00"),
    "a card with no title": (sheet("金额|摘要", "2.00|消费", "-5.00|还款"), "-2.00 +5.00"),
    "a card's debt": (
        sheet("金额|余额|摘要", "9.00|9.00|消费", "2.00|11.00|消费", "-5.00|6.00|还款"),
        "-9.00 -2.00 +5.00",
    ),
    "a card with spending only": (sheet("金额|摘要", "2.00|甲", "3.00|超市", title="信用卡账单"), "-2.00 -3.00"),
    "a company's wages": (sheet("金额|余额|摘要", "9.00|19.00|货款", "-2.00|17.00|代发工资"), "+9.00 -2.00"),
    "Cr on one side": (sheet("金额|摘要", "2.00|甲", "5.00 CR|乙"), "-2.00 +5.00"),
    "balance alone": (
        sheet("金额|余额|摘要", "5.00|15.00|工资", "2.00|13.00|甲", "1.00|14.00|乙"),
        "+5.00 -2.00 +1.00",
    ),
    "a type that goes both ways": (
        sheet("交易类型|金额|余额", "工资|5.00|15.00", *(f"转账|1.00|{n}.00" for n in (14, 13, 12, 13))),
        "+5.00 -1.00 -1.00 -1.00 +1.00",
    ),
    "each row's own words": (sheet("金额|摘要", "5.00|消费 甲", "2.00|退货 甲"), "-5.00 +2.00"),
    "thanks for a payment": (sheet("金额|摘要", "2.00|Acme", "-5.00|PAYMENT - THANK YOU"), "-2.00 +5.00"),
    "a Chinese card": (sheet("金额|摘要", "2.00|甲", "3.00|乙", "-1.00|丙", title="信用卡账单"), "-2.00 -3.00 +1.00"),
    "zeros as filler": (sheet("收入|支出", "5.00|0.00", "0.00|2.00", "0.00|0.00"), "+5.00 -2.00 -0.00"),
    "a reversal in a column": (sheet("收入|支出", "5.00|", "|2.00", "|-2.00"), "+5.00 -2.00 +2.00"),
    "a column printed negative": (sheet("收入|支出", "5.00|", "|-2.00", "|-1.00"), "+5.00 -2.00 -1.00"),
    "a lone reversal by balance": (sheet("收入|支出|余额", "5.00||15.00", "|-2.00|17.00"), "+5.00 +2.00"),
    "a reversal beside a word": (sheet("收支|金额", "支出|2.00", "支出|-2.00", "收入|5.00"), "-2.00 +2.00 +5.00"),
    "a minus that repeats a word": (sheet("收支|金额", "支出|-2.00", "支出|-1.00", "收入|5.00"), "-2.00 -1.00 +5.00"),
    "a company's books": (sheet("借方|贷方|余额", "5.00||15.00", "|2.00|13.00", "1.00||14.00"), "+5.00 -2.00 +1.00"),
    "debits on a card": (sheet("借方|贷方|余额", "5.00||15.00", "|2.00|13.00", title="信用卡明细"), "-5.00 +2.00"),
    "plain words over a debt": (
        sheet("支出|收入|余额", "5.00||15.00", "|2.00|13.00", "1.00||14.00"),
        "-5.00 +2.00 -1.00",
    ),
    "types beside signs": (sheet("交易类型|金额", "转账|5.00", "消费|-2.00", "转账|-1.00"), "+5.00 -2.00 -1.00"),
    "a company's books with wages": (
        sheet("借贷标志|金额|余额|摘要", "借|5.00|15.00|货款", "贷|2.00|13.00|发工资", "借|1.00|14.00|货款"),
        "+5.00 -2.00 +1.00",
    ),
    "one link that holds by chance": (
        sheet("借方|贷方|余额", "1.00||10.00", "1.00||11.00", "|5.00|77.00", "3.00||12.00"),
        "-1.00 -1.00 +5.00 -3.00",
    ),
    "advice about cards": (
        sheet(
            "金额|余额|对方户名",
            *(f"1.00|{n}.00|甲" for n in range(1, 5)),
            "-2.00|2.00|乙",
            title="提示：信用卡客服热线",
        ),
        "+1.00 +1.00 +1.00 +1.00 -2.00",
    ),
    "a card's last digits beside a balance": (
        sheet("收支金额|余额|卡号后四位", *(f"1.00|{n}.00|0012" for n in range(1, 5)), "-2.00|2.00|0012"),
        "+1.00 +1.00 +1.00 +1.00 -2.00",
    ),
    "paying a card from an account": (
        sheet("金额|余额|摘要", "-3.00|5.00|PAYMENT - THANK YOU", "5.00|10.00|甲", "-1.00|9.00|乙"),
        "-3.00 +5.00 -1.00",
    ),
    "a merchant's takings": (
        sheet("金额|余额|对方账号|摘要", "3.00|13.00|62220001|美团", "-2.00|11.00|62220002|甲"),
        "+3.00 -2.00",
    ),
    "a card with many refunds": (
        sheet("金额|摘要", "9.00|消费", *["-1.00|退款"] * 3, title="信用卡账单"),
        "-9.00 +1.00 +1.00 +1.00",
    ),
    "plus and minus as words": (sheet("收支|金额", "-|2.00", "+|5.00"), "-2.00 +5.00"),
    "a reversal beside a code": (
        sheet("借贷标志|金额|余额", "1|5.00|15.00", "0|2.00|13.00", "0|-2.00|15.00", "1|1.00|16.00", title="交易明细"),
        "+5.00 -2.00 +2.00 +1.00",
    ),
    "plain words after bookkeeping ones": (sheet("借方金额(收)|贷方金额(支)", "5.00|", "|2.00"), "+5.00 -2.00"),
    "words beside the figures": (
        sheet("金额|余额", "5.00/RMB(支出)|15.00", "存入 2.00|13.00", "1.00(支出)|14.00"),
        "-5.00 +2.00 -1.00",
    ),
    "a lone reversal of a credit": (sheet("借方|贷方", "5.00|", "|-2.00"), "-5.00 -2.00"),
    "a balance printed before": (
        sheet("借方|贷方|余额", "5.00||20.00", "|2.00|15.00", "1.00||17.00"),
        "-5.00 +2.00 -1.00",
    ),
}
OPEN = {
    "sign": sheet("金额|摘要", "5.00|甲", "-2.00|乙"),
    "direction_codes": sheet("借贷标志|金额", "1|5.00", "2|2.00"),
    "direction": sheet("金额|余额", "5.00|15.00", "2.00|13.00", "1.00|14.00"),
    "minus": sheet("收入|支出", "5.00|", "|-2.00", "|-1.00", "|3.00"),
}


@pytest.mark.parametrize("name", SETTLED)
def test_the_file_settles_the_direction(name):
    text, moves = SETTLED[name]
    assert run(text).moves == moves


@pytest.mark.parametrize("code", OPEN)
def test_an_open_direction_is_asked_and_each_answer_loads_differently(code):
    result = run(OPEN[code])
    assert result.asked == code and len(result.rows)
    answers = [option.decision.answers.model_dump() for option in result.question.options]
    assert len({run(OPEN[code], **answer).moves for answer in answers}) == 2


@pytest.mark.parametrize("name", SETTLED)
def test_the_answers_in_a_rule_give_the_same_rows_again(name):
    text, moves = SETTLED[name]
    assert run(text, **run(text).verdict.rule.answers.model_dump()).moves == moves


UNSUPPORTED = {
    "mostly minuses": sheet("金额|摘要", *["-2.00|甲"] * 7, "5.00|乙"),
    "printed pluses": sheet("金额|摘要", "+5.00|甲", "-2.00|乙"),
    "one and minus one": sheet("借贷标志|金额", "1|5.00", "-1|2.00"),
    "codes and a shop's name": sheet("借贷标志|金额|对方户名", "1|5.00|青禾超市", "2|2.00|乙"),
    "codes and a broken balance": sheet(
        "借贷标志|金额|余额", "1|5.00|15.00", "0|2.00|13.00", "1|1.00|14.00", "0|1.00|7.00"
    ),
    "a balance that only falls": sheet("金额|余额", "9.00|19.00", "2.00|17.00", "1.00|16.00"),
    "debits that half raise the balance": sheet("借方|贷方|余额", "5.00||15.00", "|2.00|13.00", "1.00||7.00"),
    "a balance that rises a few times": sheet("金额|余额", "9.00|19.00", "2.00|21.00", "1.00|22.00", title="交易明细"),
    "a balance that may be a debt": sheet("金额|余额", "3.00|13.00", "2.00|15.00", "4.00|19.00", "-9.00|10.00"),
    "a missing row among round sums": "交易日期|借方|贷方|余额\n2024-03-01||1.00|61.00\n2024-03-01||1.00|62.00\n"
    "2024-03-02|1.00||62.00",
    "two codes that seem to go one way": sheet(
        "借贷标志|金额|余额", "1|1.00|61.00", "2|1.00|62.00", "1|2.00|64.00", title="交易明细"
    ),
    "wages with no sign": sheet("金额|摘要", "5.00|代发工资", "2.00|代发工资"),
    "shops against the balance": sheet("金额|余额|摘要", "3.00|13.00|Amazon", "2.00|15.00|Tesco", "-9.00|6.00|甲"),
}


@pytest.mark.parametrize("name", UNSUPPORTED)
def test_a_direction_that_only_habit_suggests_waits(name):
    assert run(UNSUPPORTED[name]).asked in ("sign", "direction", "direction_codes")


def test_a_sign_read_from_the_kind_of_account_leaves_a_finding():
    assert run(SETTLED["signs on a debit card"][0]).codes == ["sign_inferred"]


def test_unsigned_amounts_are_not_all_spending_because_one_is():
    assert run(sheet("金额|摘要", "5.00|转账", "2.00|消费", "1.00|转账")).asked == "sign"


def test_an_earlier_answer_counts_for_its_own_account_and_only_where_the_file_is_silent():
    remembered = {"62220001": Answers(positive="out")}
    silent, telling = ("金额|摘要", "5.00|甲", "-2.00|乙"), ("金额|余额", "5.00|15.00", "-2.00|13.00")
    assert run(sheet(*silent, title="账号：62220001"), remembered=remembered).moves == "-5.00 +2.00"
    assert run(sheet(*silent, title="账号：62220002"), remembered=remembered).asked == "sign"
    assert run(sheet(*telling, title="账号：62220001"), remembered=remembered).moves == "+5.00 -2.00"


def test_a_title_that_any_bank_could_print_is_no_source():
    rows = "金额|摘要", "5.00|甲", "-2.00|乙"
    assert run(sheet(*rows, title="2024年个人账户交易明细")).verdict.rule.source == ""
    assert run(sheet(*rows, title="青禾银行交易明细")).verdict.rule.source == "青禾银行交易明细"


def test_a_payment_with_no_direction_is_neutral():
    text = sheet("收/支|金额|商品", "/|1.00|甲", "|2.00|乙", "不计收支|3.00|丙", "支出|4.00|丁")
    assert run(text, "payment_transaction").moves == "=1.00 =2.00 =3.00 -4.00"


def test_the_other_party_is_the_payer_of_money_in():
    text = sheet("收支|金额|付款人|收款人", "收入|5.00|甲|我", "支出|2.00|我|乙")
    result = run(text, bind="trade_time direction amount counterparty_name:sender counterparty_name:receiver")
    assert (result["counterparty_name"], result["account_name"]) == (["甲", "乙"], ["我", "我"])


CALLS = """
    开始时间 | 结束时间 | 主叫号码 | 被叫号码
    2024-03-01 09:00:00 | 2024-03-01 09:01:05 | 13800000001 | 13900000002
    2024-03-01 10:00:00 | 2024-03-01 10:00:07 | 13700000003 | 8613800000001
"""
CALL_FIELDS = "call_time - peer_number:sender peer_number:receiver"


def test_the_number_in_every_call_is_the_holders():
    result = run(CALLS, "call_record", CALL_FIELDS)
    assert (result["peer_number"], result["call_direction"]) == (["13900000002", "13700000003"], ["out", "in"])
    assert result["duration_seconds"] == ["65", "7"]


def test_calls_with_no_common_number_are_asked_about():
    assert run(CALLS.replace("8613800000001", "13600000004"), "call_record", CALL_FIELDS).asked == "holder"
