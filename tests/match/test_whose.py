import pytest

from aiclean_dagster.domain.binding import KnownLayout
from aiclean_dagster.match import Matcher
from aiclean_dagster.match.replay import remember
from tests.match.tables import bound, filed_as, library, shared_matcher, table_of

HOLDER = [("账号", "62220009"), ("户名", "林青")]


def statement(header, rows, captions=()):
    lines = (f"2024-03-01|-5.00|9.00|{row}" for row in rows.split())
    return table_of(f"交易日期|交易金额|余额|{header}", *lines, captions=captions)


OTHER = statement("账号|对方户名", "7001|甲 7002|乙 7001|甲 7002|乙")
OWN = statement("账号|对方户名", "7001|甲 7001|乙 7002|甲 7002|乙")
CASES = {
    "it goes with the other party": (OTHER, "counterparty_account"),
    "it does not": (OWN, "account_no"),
    "the captions name another": (statement("账号|户名", "7001|甲 7002|乙 7003|丙", HOLDER), "counterparty_account"),
    "sub-accounts": (statement("账号|对方户名", "7001|甲 7002|甲 7003|甲 7001|乙", HOLDER), "account_no"),
    "holders in runs": (statement("账号|户名", "7001|甲 " * 3 + "7002|乙 " * 3 + "7003|丙", HOLDER), "account_no"),
    "holders with a payee each": (statement("账号|户名|对方户名", "7001|甲|丙 7002|乙|丁 " * 2), "account_no"),
}


@pytest.mark.parametrize("name", CASES)
def test_the_cells_tell_whose_a_bare_account_is(name):
    table, field = CASES[name]
    assert bound(table, shared_matcher().match(table))["账号"] == field


def test_one_files_cells_do_not_speak_for_the_next():
    first = shared_matcher().match(OTHER)
    known = {first.fingerprint: KnownLayout(table=first.template, bindings=remember(OTHER, first))}
    assert bound(OWN, Matcher(library(), [], known).match(OWN))["账号"] == "account_no"


def test_a_counterparty_column_of_ibans_is_the_account():
    table = statement("Counterparty|Name", "NL02TEST0123456789|Ada NL03TEST0123456780|Bo")
    found = bound(table, shared_matcher().match(table))
    assert (found["Counterparty"], found["Name"]) == ("counterparty_account", "counterparty_name")


def test_a_japanese_statement_is_not_held_to_chinese_banking_words():
    table = table_of("明細通番|日付|お引出金額|お預入金額|残高|お取引内容", "1|2024.03.01|500||9500|カード")
    assert filed_as(shared_matcher().match(table)) == "bank_transaction"


def test_an_account_in_a_caption_loses_the_words_after_it():
    [constant] = shared_matcher().match(statement("摘要", "甲", [("账号", "62220009(人民币)")])).constants
    assert constant.value == "62220009"
