import random
import re
from datetime import datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aiclean_dagster.rule.cells import EMPTY, FAILED, NOTED, READ, WITHHELD
from aiclean_dagster.rule.moments import NEVER, SECOND, read_clocks, read_durations, read_moments
from aiclean_dagster.rule.numbers import figures, read_numbers
from aiclean_dagster.rule.texts import read_identifiers


def column(cells):
    return pa.chunked_array([list(cells)], pa.string())


def numbers(cells, mark="."):
    return figures(read_numbers(column(cells)), mark).to_arrow().to_pylist()


def moments(cells, order):
    micros = read_moments(column(cells))[order].tolist()
    return [None if one == NEVER else datetime(1970, 1, 1) + timedelta(microseconds=one) for one in micros]


def test_amounts_are_read_in_every_spelling():
    spellings = {
        "1234.5": [
            "1234.5", "1,234.50", "+1,234.5", "¥1,234.50", "１，２３４．５０", "1 234.50", "1'234.50",
            "CNY 1234.50", "1234.50元", "'1234.50", '="1234.50"', "HK$1,234.50", "1234.50 EUR", "0.12345万",
            "123450分", "1234.50(已退款)", "1234.500000000000000000", "1234.50 Cr", "0001234.50", "1\u00a0234.5",
        ],
        "-12": ["-12", "(12.00)", "12.00-", "-$12", "$-12.00",
                   "($12.00)", "$(12.00)", "−12", "－１２", "- 12.00", "12.00- €"],
        "150000000": ["1.5亿", "15,000万元", "150 million", "15,00,00,000", "15000(万元)"],
        "0.00001": [".00001", "1e-05", "0.00001%"],
    }  # fmt: skip
    for value, cells in spellings.items():
        assert dict(zip(cells, numbers(cells), strict=True)) == dict.fromkeys(cells, Decimal(value))


def test_what_only_resembles_a_number_is_not_one():
    cells = [
        "1,5", "1e5", "1_000", "inf", "1.2.3", "12,34.5", "--5", "-5-", "(5", "1-2", "2024-03-01", "5k", "3m",
        "0x1F", "12 34", "6.22202E+18", "1234567890123456789", "3/4", "100(200)", "<5", "约100", "12:30", "1万2",
    ]  # fmt: skip
    assert dict(zip(cells, numbers(cells), strict=True)) == dict.fromkeys(cells)


def test_the_decimal_mark_decides_figures_that_read_both_ways():
    cells = ["1.234", "1,234", "1.234,50", "1,234.50", "7", "12,-"]
    assert numbers(cells, ".")[:5] == [Decimal("1.234"), 1234, None, Decimal("1234.5"), 7]
    assert numbers(cells, ",") == [1234, Decimal("1.234"), Decimal("1234.5"), None, 7, 12]


def test_markers_are_not_errors():
    cells = [None, "-", "--", "..", "…", "n.a.", "x", "[c]", "xx,xxx.xx", "***", "1***.00", "12*", "12 [2]", "abc"]
    expected = [EMPTY] * 3 + [WITHHELD] * 8 + [NOTED] * 2 + [FAILED]
    assert read_numbers(column(cells))["state"].tolist() == expected


def test_large_and_finely_divided_figures_share_a_column_exactly():
    cells = ["-987654321012345678", "0.000000000000000001", "0.30000000000000004"]
    assert numbers(cells) == [Decimal(cell) for cell in cells]


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(-(10**14), 10**14), st.integers(0, 4)), min_size=1, max_size=30), st.randoms())
def test_random_amounts_come_back_exact(pairs, chance):
    values = [Decimal(digits).scaleb(-places) for digits, places in pairs]
    mark = chance.choice(".,")

    def spelled(value):
        separator = chance.choice(["", " ", "'", "," if mark == "." else "."])
        text = f"{abs(value):,f}".translate(str.maketrans({",": separator, ".": mark}))
        text = chance.choice(["{}", "¥{}", "{} EUR", "${}"]).format(text)
        return chance.choice(["-{}", "({})", "{}-"] if value < 0 else ["{}", "+{}"]).format(text)

    assert numbers(map(spelled, values), mark) == values


def test_fuzzed_cells_never_yield_digits_that_they_do_not_hold():
    chance = random.Random(4)
    pieces = [*"0123456789" * 3, *".,-+() '¥$%:/*e年月\\\"\n\0", "Cr", "元", "Jan"]
    cells = ["".join(chance.choices(pieces, k=chance.randint(1, 12))) for _ in range(8_000)]
    read = read_numbers(column(cells))
    for cell, digits in zip(
        column(cells).filter(read["state"] == READ), read[read["state"] == READ]["digits"], strict=True
    ):
        assert int(re.sub(r"\D", "", cell.as_py().split("e-")[0])) == abs(digits), cell
    for reader in (read_moments, read_clocks, read_identifiers, lambda cells: read_durations(cells, 60)):
        assert len(reader(column(cells))) == len(cells)


def test_dates_that_spell_out_their_order_need_no_choice():
    spellings = {
        datetime(2024, 3, 4): [
            "2024-03-04", "2024/3/4", "2024.03.04", "20240304", "2024年3月4日", "24年3月4日", "45355",
            "4 Mar 2024", "04-MAR-24", "04MAR24", "March 4th, 2024", "Mon, 4 Mar 2024", "4. März 2024",
            "２０２４－０３－０４", "'20240304", "2024-Mar-04", "2024年03月04日 星期一",
        ],
        datetime(2024, 3, 4, 15, 6): [
            "2024-03-04 15:06", "202403041506", "20240304150600", "20240304 150600", "2024-03-04T15:06:00+08:00",
            "2024/3/4 下午3:06", "Mar 4, 2024 3:06 PM", "2024年3月4日15时06分", "2024-03-04-15.06.00.000000",
            "20240304 15:06:00", "2024-03-0415:06:00", "45355.629166667", "2024-03-04\n15:06:00",
            "2024-03-04 15:06:00 UTC",
        ],
    }  # fmt: skip
    for value, cells in spellings.items():
        for order in ("ymd", "dmy", "mdy"):
            assert dict(zip(cells, moments(cells, order), strict=True)) == dict.fromkeys(cells, value)


def test_impossible_dates_fail():
    cells = [
        "2024-02-30", "2024-13-01", "2024-03-04 25:00:00", "20241301", "epoch", "2024", "2024-03", "31/31/2024",
        "2024-03-04 x", "Mar 2024", "2024年3月", "1234567", "Market 4 2024",
    ]  # fmt: skip
    states = read_moments(column(cells))["state"].tolist()
    assert dict(zip(cells, states, strict=True)) == dict.fromkeys(cells, FAILED)


@settings(max_examples=10)
@given(st.lists(st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=30), st.randoms())
def test_random_moments_come_back_exact(values, chance):
    values = [value.replace(microsecond=0) for value in values]
    order, day = chance.choice([("dmy", "%d/%m/%Y"), ("mdy", "%m-%d-%y"), ("dmy", "%d.%m.%y"), ("ymd", "%y/%m/%d")])
    days = [day, "%Y%m%d", "%Y年%m月%d日", "%d %b %Y", "%B %d, %Y", "%Y-%m-%d"]
    cells = [
        f"{value:{chance.choice(days)} {chance.choice(['%H:%M:%S', '%I:%M:%S %p', '%H%M%S'])}}" for value in values
    ]
    assert moments(cells, order) == values


def test_times_of_day():
    cells = [
        "09:30:05",
        "9:30:05",
        "093005",
        "93005",
        "9:30:05 am",
        "09.30.05",
        "9时30分5秒",
        "0.395891204",
        "1899-12-31 09:30:05",
    ]
    assert (read_clocks(column(cells))["micros"] // SECOND).tolist() == [34205] * len(cells)
    assert read_clocks(column(["25:00:00", "096100"]))["state"].tolist() == [FAILED, FAILED]


@pytest.mark.parametrize(("unit", "bare"), [(1, "3723"), (60, "62.05")])
def test_durations_are_whole_seconds(unit, bare):
    cells = [bare, "1:02:03", "62:03", "1小时2分3秒", "62分钟3秒", "1h 2m 3s", "62'03\"", "3723秒", "01时02分03秒"]
    assert read_durations(column(cells), unit)["seconds"].tolist() == [3723] * len(cells)
    assert read_durations(column(["0.001", "1:99", "3MB"]), unit)["state"].tolist() == [FAILED] * 3


def test_identifiers_lose_their_guards_and_keep_their_zeros():
    cells = ["'0012", '="0012"', "`0012", "00 12", "0012", "００１２", "A 12", "-", "12.0"]
    assert read_identifiers(column(cells)).to_pylist() == ["0012"] * 6 + ["A 12", None, "12"]
