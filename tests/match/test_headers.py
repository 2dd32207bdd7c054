"""Matching on names alone."""

from pathlib import Path

import opencc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aiclean_dagster.domain.names import fingerprint
from tests.match.tables import bound, filed_as, library, shared_matcher, table_of


def _cases():
    for line in Path(__file__).with_name("golden.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            template, *cells = line.split(" | ")
            yield template.strip("-") or None, dict(cell.partition("=")[::2] for cell in cells)


CASES = list(_cases())
STYLES = [
    str.upper,
    lambda text: "".join(chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else c for c in text),
    opencc.OpenCC("s2t").convert,
    lambda text: f" {text}\t",
    lambda text: text if not text.isalpha() or text.isascii() else " ".join(text),
]


@pytest.mark.parametrize(("template", "fields"), CASES, ids=lambda value: value if isinstance(value, str) else "")
def test_renamed_columns_find_their_fields_and_near_misses_find_none(template, fields):
    table = table_of(list(fields))
    match = shared_matcher().match(table)
    assert (filed_as(match), match.rivals) == (template, ())
    if template:
        assert bound(table, match) == {header: field for header, field in fields.items() if field}
        assert all(binding.evidence.en and binding.evidence.zh for binding in match.bindings)


@given(st.data())
def test_order_width_case_and_script_change_nothing(data):
    template, fields = data.draw(st.sampled_from(CASES))
    shuffled = data.draw(st.permutations(list(fields)))
    restyled = {data.draw(st.sampled_from(STYLES))(header): fields[header] for header in shuffled}
    table = table_of(list(restyled))
    match = shared_matcher().match(table)
    assert filed_as(match) == template
    assert match.fingerprint == fingerprint(list(fields))
    if template:
        assert bound(table, match) == {header: field for header, field in restyled.items() if field}


@given(st.lists(st.text(max_size=12), min_size=1, max_size=8))
def test_any_headers_get_a_target_with_a_field_for_every_binding(labels):
    match = shared_matcher().match(table_of(labels, ["1"] * len(labels)))
    target = match.learned or next(template for template in library() if template.name == match.template)
    assert match.bindings
    assert {binding.field for binding in match.bindings} <= {field.name for field in target.fields}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (["日期", "金额(元)"], ["日期", "金额(万元)"]),
        (["日期", "金额(借)"], ["日期", "金额(贷)"]),
        (["金额", "金额", "日期"], ["金额", "日期", "金额"]),
        (["", "日期"], ["日期", ""]),
    ],
)
def test_fingerprints_tell_apart_what_changes_the_reading(one, other):
    assert fingerprint(one) != fingerprint(other)


def test_the_recorded_unit_is_part_of_the_fingerprint_and_no_header_has_none():
    assert fingerprint(["金额"], "万元") != fingerprint(["金额"])
    assert fingerprint(["", " "]) is None


@pytest.mark.parametrize("attribute", ["label", "label_en", "name"])
@pytest.mark.parametrize("template", library(), ids=lambda template: template.name)
def test_a_templates_own_labels_match_exactly_in_any_order(template, attribute):
    labels = [getattr(field, attribute) for field in reversed(template.fields)]
    assert shared_matcher().exact(labels) == template
    table = table_of(labels)
    match = shared_matcher().match(table)
    assert match.matched_by == "exact"
    assert list(bound(table, match).values()) == [field.name for field in reversed(template.fields)]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("姓名|身份证号|性别|民族", "person"),
        ("姓名|身份证号|性别", None),
        ("姓名|性别|民族|住址|联系电话", None),
        ("姓名|身份证号|性别|民族|学历", None),
        ("姓名|身份证号|性别|民族|Name", None),
    ],
)
def test_an_exact_header_has_the_required_fields_half_of_all_and_nothing_else(labels, expected):
    found = shared_matcher().exact(labels.split("|"))
    assert (found and found.name) == expected


def test_a_field_gives_up_a_column_that_another_needs():
    alone, together = table_of("日期|金额|余额|用途"), table_of("日期|金额|余额|用途|摘要")
    assert bound(alone, shared_matcher().match(alone))["用途"] == "summary"
    assert bound(together, shared_matcher().match(together))["用途"] == "remark"


def test_the_booked_amount_comes_first_and_the_other_is_its_rival():
    table = table_of("日期|摘要|交易金额(存入)|交易金额(支取)|入账金额(存入)|入账金额(支取)")
    match = shared_matcher().match(table)
    assert bound(table, match)["入账金额(存入)"] == "amount:in"
    assert bound(table, match, rank=1) == {"交易金额(存入)": "amount:in", "交易金额(支取)": "amount:out"}


def test_a_title_rules_out_a_cash_book_but_not_a_statement_that_a_bank_calls_one():
    book = table_of("日期|摘要|收入|支出|余额", title="现金日记账")
    statement = table_of("交易日期|摘要|收入|支出|余额|对方账号", title="单位存款明细账")
    assert filed_as(shared_matcher().match(book)) is None
    assert filed_as(shared_matcher().match(statement)) == "bank_transaction"


def test_a_title_can_name_the_template():
    labels = "交易时间|交易类型|交易对方|收/支|金额"
    assert filed_as(shared_matcher().match(table_of(labels))) is None
    assert filed_as(shared_matcher().match(table_of(labels, title="微信账单"))) == "payment_transaction"


def test_in_before_a_currency_is_not_a_direction():
    plain, split = table_of("Date|Details|Amount in SEK"), table_of("Date|Details|Paid in GBP|Paid out GBP")
    assert bound(plain, shared_matcher().match(plain))["Amount in SEK"] == "amount"
    assert bound(split, shared_matcher().match(split))["Paid in GBP"] == "amount:in"


@pytest.mark.parametrize(
    ("labels", "template"),
    [
        ("交易日期|收支|交易金额", "bank_transaction"),
        ("交易日期|收入|支出|备注", "bank_transaction"),
        ("交易日期|交易金额|摘要", "bank_transaction"),
        ("交易时间|借贷标志|金额|对方户名|批次", "bank_transaction"),
        ("交易日期|交易描述|交易金额|欠款余额", "bank_transaction"),
        ("Date|Description|Amount", "bank_transaction"),
        ("Date|Name|Emoji|Description|Amount|Funding Source|Location", "bank_transaction"),
        ("对方号码|通话时间|通话时长", "call_record"),
        ("Date|Transactions|Location|Paid out|Paid in", "bank_transaction"),
        ("交易日期|收款账号|收款户名|金额|用途|处理结果", None),
        ("日期|收支|金额", None),
        ("交易日期|交易金额", None),
        ("日期|摘要|金额|欠款余额", None),
        ("交易日期|摘要|交易金额|科目", None),
        ("日期|卡号|金额|余额|窗口", None),
    ],
)
def test_a_small_table_needs_a_banks_words_to_be_bare_or_to_have_an_unknown_column(labels, template):
    assert filed_as(shared_matcher().match(table_of(labels))) == template
