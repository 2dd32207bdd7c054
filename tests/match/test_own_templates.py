"""Users' templates: briefly written, checked on the way in, and matched like the built-in ones."""

import re
from functools import cache
from pathlib import Path

import pytest
from pydantic import ValidationError

from aiclean_dagster.domain.template import Template
from aiclean_dagster.library.templates import parse
from aiclean_dagster.match import Matcher
from tests.match.tables import bound, filed_as, library, table_of


def template(name, label, *fields):
    """Each field is name:label:type, with ! after a required one."""
    parts = [
        dict(zip(("name", "label", "type"), text.rstrip("!").split(":"), strict=False), required=text.endswith("!"))
        for text in fields
    ]
    return Template(name=name, label=label, fields=parts)


@cache
def matcher():
    manual = (Path(__file__).parents[2] / "docs" / "templates.md").read_text(encoding="utf-8")
    own = [
        parse(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1], "the manual"),
        template(
            "parcel",
            "快递",
            "waybill:运单号:identifier!",
            "sender:寄件人",
            "phone:收件人电话:identifier",
            "fee:运费:money",
        ),
        template("payroll", "工资表", "name:姓名!", "id_no:身份证号:identifier", "net:实发工资:money!"),
        template("invoice", "Invoices", "no:Invoice number:identifier!", "day:Invoice date:date!", "buyer:Customer"),
        template("ledger", "明细账", "day:日期:date!", "subject:科目!", "amount:金额:money!", "way:方向:direction"),
    ]
    return Matcher([*library(), *own], [], {})


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        (
            "hotel_stay",
            {"旅客姓名": "guest", "证件号码": "id_no", "房号": "room", "入住日期": "check_in", "押金": None},
        ),
        ("parcel", {"快递运单编号": "waybill", "寄件人姓名": "sender", "寄件人手机": None, "收件人手機": "phone"}),
        ("payroll", {"员工姓名": "name", "身份证": "id_no", "奖金": None, "实发金额": "net"}),
        ("invoice", {"Invoce #": "no", "Date": "day", "Client Name": "buyer"}),
        ("ledger", {"记账日期": "day", "科目名称": "subject", "借方金额": "amount:out", "贷方金额": "amount:in"}),
        ("person", {"姓名": "name", "身份证号": "id_no", "性别": "gender"}),
    ],
)
def test_labels_and_types_are_enough_to_match_renamed_columns(name, fields):
    table = table_of(list(fields))
    match = matcher().match(table)
    assert filed_as(match) == name
    assert bound(table, match) == {header: field for header, field in fields.items() if field}


def test_values_witness_for_a_users_fields_too():
    assert filed_as(matcher().match(table_of("员工姓名|实发金额", "林小满|5200.00"))) == "payroll"
    assert filed_as(matcher().match(table_of("员工姓名|实发金额", "林小满|另行通知"))) is None


def test_a_caption_fills_an_optional_field_of_the_same_name():
    match = matcher().match(table_of("姓名|身份证号|入住时间", captions=[("旅馆名称", "江畔客栈")]))
    assert [(constant.field, constant.value) for constant in match.constants] == [("hotel", "江畔客栈")]


def test_two_templates_that_fit_equally_well_are_left_to_a_person():
    twins = [template(name, name, "crop:作物!", "origin:产地!") for name in ("harvest", "planting")]
    assert Matcher(twins, [], {}).match(table_of("作物名称|产地")).rivals == ("harvest", "planting")


@pytest.mark.parametrize(
    ("name", "fields", "message"),
    [
        ("住宿", ["a:甲"], "cannot be a name"),
        ('x"; drop', ["a:甲"], "cannot be a name"),
        ("x\n", ["a:甲"], "cannot be a name"),
        ("x", ["A:甲"], "cannot be a name"),
        ("ai_t3", ["a:甲"], "reserved"),
        ("ai_receipt", ["a:甲"], "reserved"),
        ("govern_tree", ["a:甲"], "reserved"),
        ("own_table", ["a:甲"], "reserved"),
        ("x", ["row_no:甲"], "already has a column"),
        ("x", ["a:甲", "a:乙"], "more than one field is named a"),
        ("x", ["a: "], "need a label"),
        ("x", [], "at least one field"),
    ],
)
def test_unsafe_and_clashing_names_are_refused(name, fields, message):
    with pytest.raises(ValidationError, match=message):
        template(name, "表", *fields)


def test_one_of_must_name_fields():
    with pytest.raises(ValidationError, match="one_of names b"):
        Template(name="x", label="表", fields=[{"name": "a", "label": "甲"}], one_of=[["a", "b"]])
