from decimal import Decimal

import pytest

from aiclean_dagster.domain.units import unit_in_caption, unit_in_label, unit_named


def meaning(unit):
    return unit and (unit.base, unit.factor)


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("金额（万元）", ("元", 10_000)),
        ("金额(单位:人民币千元)", ("元", 1000)),
        ("金額(萬元)", ("元", 10_000)),
        ("金额_万元", ("元", 10_000)),
        ("出口额(万美元)", ("美元", 10_000)),
        ("产值(亿元)/2023年", ("元", 100_000_000)),
        ("Revenue ($m)", ("$", 1_000_000)),
        ("Output ('000 tonnes)", ("吨", 1000)),
        ("产量(千克)", ("千克", 1)),
        ("金额(分)", ("元", Decimal("0.01"))),
        ("时长(分)", None),
        ("产值(亿元)/增长率", None),
        ("单价(元/吨)", None),
        ("10-50万元", None),
        ("现金(1000)", None),
        ("借方金额/万", None),
        ("Rate per million", None),
        ("Height (m)", None),
    ],
)
def test_a_label_states_a_unit_or_none(label, expected):
    assert meaning(unit_in_label(label)) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("编制单位：青禾商贸  金额单位：万元", ("元", 10_000)),
        ("(100 million yuan)", ("元", 100_000_000)),
        ("Sales, in thousands of dollars", ("$", 1000)),
        ("单位：万元、%", ("万元、%", 1)),
        ("编制单位：万元商贸公司", None),
        ("各县人口(2023)", None),
    ],
)
def test_a_caption_states_a_unit_or_none(line, expected):
    assert meaning(unit_in_caption(line)) == expected


def test_only_a_whole_spelling_names_a_unit():
    assert (meaning(unit_named("万元")), unit_named("万元户")) == (("元", 10_000), None)


@pytest.mark.parametrize("note", ["注：单笔限额5（万元）", "单笔限额(万元)：50"])
def test_the_unit_of_a_figure_in_a_note_is_not_the_tables(note):
    assert unit_in_caption(note) is None
