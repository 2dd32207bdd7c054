"""Known layouts, learned tables, learned aliases and a person's choices."""

import pytest

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.binding import Binding, KnownLayout, LearnedAlias
from aiclean_dagster.domain.decision import OWN_TABLE
from aiclean_dagster.domain.template import UNCATEGORISED, Field, Template
from aiclean_dagster.match import Matcher, remember
from tests.match.tables import bound, filed_as, library, shared_matcher, table_of

STATEMENT = table_of("日期|摘要|金额|余额", "2024-03-01|消费|-5.00|95.00")
NOT_A_STATEMENT = table_of("日期|摘要|金额|余额", "必填|选填|保留两位小数|自动计算")
CROPS = "作物|产地|亩产|售价"


def knowing(table, match, name, learned=(), templates=(), reviewed=False):
    known = KnownLayout(table=name, bindings=remember(table, match), reviewed=reviewed)
    return Matcher([*library(), *templates], learned, {match.fingerprint: known})


def stored(labels, number=1, **kwargs):
    draft = Matcher(library(), [], {}).decided(table_of(labels, **kwargs), OWN_TABLE, None).learned
    return draft.model_copy(update={"id": number, "name": f"ai_t{number}"})


def test_a_known_layout_is_replayed_with_its_columns_in_another_order():
    first = table_of("甲|乙|丙")
    chosen = [Binding(field="trade_time", column="c1"), Binding(field="amount", column="c3")]
    matcher = knowing(first, shared_matcher().decided(first, "bank_transaction", chosen), "bank_transaction")
    moved = table_of("丙|甲|乙")
    match = matcher.match(moved)
    assert (match.matched_by, bound(moved, match)) == ("fingerprint", {"甲": "trade_time", "丙": "amount"})


@pytest.mark.parametrize(("reviewed", "expected"), [(False, None), (True, "bank_transaction")])
def test_values_can_refute_a_known_layout_unless_a_person_approved_it(reviewed, expected):
    matcher = knowing(STATEMENT, shared_matcher().match(STATEMENT), "bank_transaction", reviewed=reviewed)
    assert filed_as(matcher.match(NOT_A_STATEMENT)) == expected


def test_a_direction_that_only_the_values_showed_is_not_replayed_over_other_values():
    first = table_of("Date|Details|Amount|Type", "1/3/24|a|5.00|DEBIT", "2/3/24|b|6.00|CREDIT")
    later = table_of("Date|Details|Amount|Type", "1/4/24|a|-5.00|ATM", "2/4/24|b|6.00|CREDIT")
    matcher = knowing(first, shared_matcher().match(first), "bank_transaction")
    assert bound(first, matcher.match(first))["Type"] == "direction"
    assert "Type" not in bound(later, matcher.match(later))


@pytest.mark.parametrize("gone", ["ai_t9", "old_template"])
def test_a_known_layout_whose_table_is_gone_is_matched_afresh(gone):
    match = knowing(STATEMENT, shared_matcher().match(STATEMENT), gone, reviewed=True).match(STATEMENT)
    assert (filed_as(match), match.matched_by) == ("bank_transaction", "score")


@pytest.mark.parametrize(("reviewed", "expected"), [(False, "crops"), (True, None)])
def test_a_template_imported_later_takes_over_a_learned_layout_unless_a_person_chose_it(reviewed, expected):
    fields = [Field(name=f"f{n}", label=label, required=True) for n, label in enumerate(["作物名称", "产地", "亩产"])]
    crops = Template(name="crops", label="作物", fields=fields)
    table = table_of(CROPS)
    matcher = knowing(table, shared_matcher().match(table), "ai_t1", [stored(CROPS)], [crops], reviewed)
    assert filed_as(matcher.match(table)) == expected


def test_a_draft_has_a_safe_readable_field_for_every_column():
    table = table_of("开户银行|金额(万元)|ID|2023||地区代码|门店数|金额(万元)", title="分行 统计")
    draft = shared_matcher().match(table).learned
    assert (draft.id, draft.name, draft.label, draft.category) == (None, "", "分行 统计", UNCATEGORISED)
    assert [field.label for field in draft.fields] == [column.label for column in table.layout.columns]
    assert [field.name for field in draft.fields] == [
        *("kai_hu_yin_hang", "jin_e_wan_yuan", "id_2", "c_2023", "col_5", "di_qu_dai_ma", "men_dian_shu"),
        "jin_e_wan_yuan_2",
    ]
    assert [field.label for field in draft.fields if field.type == "identifier"] == ["ID", "地区代码"]
    assert draft.fields[1].unit == "万元"


@pytest.mark.parametrize(
    ("labels", "name", "category"),
    [
        ("日期|摘要|对方科目|收入|支出|余额", "bank_transaction", ("资金", "银行流水")),
        ("凭证日期|凭证字|摘要|科目代码|科目名称|借方金额|贷方金额|制单人", "bank_transaction", ("资金", "银行流水")),
        ("姓名|身份证号|开户行|银行卡号|基本工资|奖金|个税|实发工资", "person", ("人员", "基本信息")),
    ],
)
def test_a_near_miss_notes_the_template_that_it_resembles(labels, name, category):
    match = shared_matcher().match(table_of(labels))
    assert (match.tier, match.template, match.learned.resembles) == ("WEAK", name, name)
    assert match.learned.category == category


def test_blocks_of_one_new_layout_agree_on_their_fields():
    matcher = Matcher(library(), [], {})
    one, other = table_of("產量|产量%|产 量*"), table_of("产量*|产量%|产量")
    assert matcher.match(one).learned.fields == matcher.match(other).learned.fields


def test_headers_that_sound_alike_get_the_same_names_in_any_order():
    one, other = (table_of(labels) for labels in ("事宜|示意|ID|id_2", "id_2|ID|示意|事宜"))
    assert bound(one, Matcher([], [], {}).match(one)) == bound(other, Matcher([], [], {}).match(other))


def test_a_layout_with_an_added_column_joins_a_draft_of_the_same_batch():
    matcher = Matcher(library(), [], {})
    layouts = CROPS, f"品种|{CROPS}", f"{CROPS}|品重", "甲|乙|丙|丁", "甲|乙|丙|丁|品重", CROPS
    plain, wider, other, unlike, unlike_wider, again = (matcher.match(table_of(one)).learned for one in layouts)
    assert plain.header_md5 == wider.header_md5 == other.header_md5 != unlike.header_md5 == unlike_wider.header_md5
    assert [one.fields[4].name for one in (wider, other, unlike_wider)] == ["pin_zhong", "pin_zhong_2", "pin_zhong"]
    assert again == plain


def test_a_stored_table_takes_its_layout_in_any_order():
    table = table_of("售价|作物|亩产|产地")
    match = Matcher(library(), [stored(CROPS)], {}).match(table)
    assert (match.learned.name, match.matched_by, bound(table, match)["售价"]) == ("ai_t1", "fingerprint", "shou_jia")


def test_a_stored_table_takes_added_columns_under_distinct_names():
    matcher = Matcher(library(), [stored(CROPS)], {})
    one, other = (matcher.match(table_of(f"{added}|{CROPS}")).learned for added in ("品种", "品重"))
    assert (one.name, one.fields[:4]) == ("ai_t1", stored(CROPS).fields)
    assert (one.fields[4].name, other.fields[4].name) == ("pin_zhong", "pin_zhong_2")


@pytest.mark.parametrize(
    ("labels", "unit"),
    [(f"{CROPS}|品种", "万元"), (CROPS, "万元"), ("作物|产地|亩产|品种|年份", None), (f"{CROPS}|甲|乙|丙", None)],
    ids=["added column, other unit", "other unit", "column missing", "too much added"],
)
def test_other_tables_do_not_join_a_stored_one(labels, unit):
    assert Matcher(library(), [stored(CROPS)], {}).match(table_of(labels, unit=unit)).learned.id is None


def test_blocks_with_no_header_share_a_table_only_if_they_are_alike_in_content():
    one, same, other = (shared_matcher().match(table_of(["", ""], row)).learned for row in ("a|1", "a|1", "b|2"))
    assert one.header_md5 == same.header_md5 != other.header_md5


def test_a_learned_alias_binds_a_new_header_but_overrides_no_shipped_one():
    aliases = [
        LearnedAlias(template="bank_transaction", field=field, label=label)
        for field, label in [("amount", "流量值甲"), ("remark", "余额"), ("summary", "事项"), ("gone", "日期")]
    ]
    table = table_of("日期|流量值甲|余额|事项|摘要")
    found = bound(table, Matcher(library(), [], {}, aliases).match(table))
    assert found == {"日期": "trade_time", "流量值甲": "amount", "余额": "balance", "摘要": "summary"}


def test_a_person_may_choose_a_template_that_the_score_refused():
    table = table_of("日期|摘要|对方科目|收入|支出", captions=[("账号", "1001")])
    match = shared_matcher().decided(table, "bank_transaction", None)
    assert (filed_as(match), match.matched_by, match.learned) == ("bank_transaction", "review", None)
    assert bound(table, match)["收入"] == "amount:in"
    assert [constant.value for constant in match.constants] == ["1001"]


def test_a_person_may_give_a_statement_a_table_of_its_own():
    match = shared_matcher().decided(STATEMENT, OWN_TABLE, None)
    assert filed_as(match) is None
    assert list(bound(STATEMENT, match).values()) == [field.name for field in match.learned.fields]


@pytest.mark.parametrize(
    ("template", "binding", "named"),
    [
        ("nothing", Binding(field="amount", column="c3"), "nothing"),
        ("bank_transaction", Binding(field="price", column="c3"), "price"),
        (None, Binding(field="amount", column="c9"), "c9"),
    ],
)
def test_a_choice_of_something_that_does_not_exist_is_refused(template, binding, named):
    with pytest.raises(Refusal, match=f'"{named}"'):
        shared_matcher().decided(STATEMENT, template, [binding])
