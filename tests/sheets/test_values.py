"""Stored values come out as the user sees them, whichever program wrote the workbook."""

import math
import re
from datetime import date, datetime, timedelta
from decimal import Decimal

import openpyxl
import pytest
import xlsxwriter
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from tests.sheets.builders import cells_of, findings_of, named, only_grid, raw_xlsx
from tests.support import write_xlsx

SHOWN = [
    (0.1 + 0.2, "General", "0.3"),
    (1234567890123.45, "#,##0.00", "1234567890123.45"),
    (1e-10, "General", "0.0000000001"),
    (-0.123456789012345, "0.00", "-0.123456789012345"),
    (-12.34, "0.00;[Red]-0.00", "-12.34"),
    (0.125, "0%", "0.125"),
    (1e21, "0.00E+00", "1000000000000000000000"),
    (6222021234567891, "0", "6222021234567891"),
    (12, "000000", "000012"),
    (12, "0_ ", "12"),
    (12.5, '0.00" days"', "12.5"),
    (12.5, "0.00 RMB", "12.5"),
    (12, "[DBNum2][$-804]General", "12"),
    (12, "G/通用格式", "12"),
    (12, '_ "¥"* #,##0.00_ ;_ "¥"* \\-#,##0.00_ ;_ @_ ', "12"),
    (12, "@", "12"),
    (45352, 'yyyy"年"m"月"d"日"', "2024-03-01"),
    (45352, "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", "2024-03-01"),
    (45352, "yyyy-mm-dd hh:mm:ss", "2024-03-01 00:00:00"),
    (45352.395833, "yyyy-mm-dd", "2024-03-01 09:30:00"),
    (45352.5 + 0.25 / 86400, "yyyy-mm-dd hh:mm:ss.000", "2024-03-01 12:00:00.250"),
    (1, "yyyy-mm-dd", "1900-01-01"),
    (20240301, "yyyy-mm-dd", "20240301"),
    (-5, "yyyy-mm-dd", "-5"),
    (9.5 / 24, "h:mm AM/PM", "09:30:00"),
    (0, "hh:mm:ss", "00:00:00"),
    (93784 / 86400, "[h]:mm:ss", "26:03:04"),
    (-0.5, "[h]:mm", "-12:00:00"),
    (184 / 86400, "mm:ss", "00:03:04"),
    (True, "General", "TRUE"),
    ("0012", "General", "0012"),
    ("'0012", "General", "'0012"),
    (" a & <b>\n中文😀 ", "General", " a & <b>\n中文😀 "),
]


def with_xlsxwriter(path, values, **options):
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        for row, (value, code) in enumerate(values):
            sheet.write(row, 0, value, book.add_format({"num_format": code}))


def with_inline_strings(path, values):
    with_xlsxwriter(path, values, constant_memory=True)


def with_openpyxl(path, values):
    book = openpyxl.Workbook()
    for row, (value, code) in enumerate(values, 1):
        book.active.cell(row, 1, value).number_format = code
    book.save(path)


def with_xlwt(path, values, from_1904=False):
    book = xlwt.Workbook()
    book.dates_1904 = from_1904
    sheet = book.add_sheet("S")
    for row, (value, code) in enumerate(values):
        sheet.write(row, 0, value, xlwt.easyxf(num_format_str=code))
    book.save(path)


WRITERS = [with_xlsxwriter, with_inline_strings, with_openpyxl, with_xlwt]


@pytest.mark.parametrize("writer", WRITERS)
def test_values_read_as_shown_at_full_precision(file, writer):
    writer(file, [(value, code) for value, code, _ in SHOWN])
    assert cells_of(only_grid(file)) == named([[shown] for *_, shown in SHOWN])


def test_chinese_built_in_formats_are_dates_and_times(file):
    with_xlsxwriter(file, [(45352, 31), (45352, 57), (45352, 58), (0.5, 32), (0.5, 55)])
    assert list(cells_of(only_grid(file)).values()) == ["2024-03-01"] * 3 + ["12:00:00"] * 2


def test_chinese_built_in_dates_are_dates_in_xls_too(file):
    with_xlwt(file, [(45352, "0.00E+00")])
    # xlwt cannot name format 31, so it replaces format 11 in the style's record.
    file.write_bytes(re.sub(rb"(\xe0\x00\x14\x00..)\x0b", rb"\1" + bytes([31]), file.read_bytes()))
    assert cells_of(only_grid(file)) == {"A1": "2024-03-01"}


def test_1904_workbooks_give_the_same_dates(file):
    book = openpyxl.Workbook()
    book.epoch = CALENDAR_MAC_1904
    book.active.append([date(2024, 3, 1), timedelta(hours=26)])
    book.save(file)
    assert cells_of(only_grid(file)) == {"A1": "2024-03-01", "B1": "26:00:00"}
    with_xlwt(file, [(45352 - 1462, "yyyy-mm-dd"), (0.5, "h:mm")], from_1904=True)
    assert cells_of(only_grid(file)) == {"A1": "2024-03-01", "A2": "12:00:00"}


def test_a_number_stored_with_all_its_digits_keeps_them(file):
    grid = only_grid(raw_xlsx(file, '<row r="1"><c r="A1"><v>6222021234567890123</v></c></row>'))
    assert (cells_of(grid), findings_of(grid)) == ({"A1": "6222021234567890123"}, {})


@pytest.mark.parametrize("writer", [with_xlsxwriter, with_xlwt])
def test_an_identifier_that_excel_cut_is_reported(file, writer):
    writer(file, [("6222021234567890000", "@"), (6.222021234567890123e18, "0")])
    grid = only_grid(file)
    assert cells_of(grid)["A2"] == "6222021234567890000"
    assert findings_of(grid) == {"truncated_identifiers": 2}


def test_only_columns_with_stored_numbers_are_numeric(file):
    write_xlsx(file, [["a", "b", "c"], ["1.234", 1.234, date(2024, 3, 1)]])
    assert only_grid(file).facts.numeric_cols == (2,)


@given(st.lists(st.floats(-1e15, 1e15) | st.floats(-1e4, 1e4) | st.integers(-(10**16), 10**16).map(lambda n: n / 1e7)))
def test_any_float_is_rounded_to_fifteen_digits_without_an_exponent(tmp_path_factory, values):
    rows = "".join(f"<row><c><v>{value!r}</v></c></row>" for value in values)
    texts = list(cells_of(only_grid(raw_xlsx(tmp_path_factory.getbasetemp() / "floats", rows))).values())
    assert [Decimal(text) for text in texts] == [Decimal(f"{value:.15g}") for value in values]
    assert not any("e" in text.lower() for text in texts)


def expected(value):
    if isinstance(value, datetime):
        return value.isoformat(" ")
    return format(value.normalize(), "f") if isinstance(value, Decimal) else value


VALUES = st.one_of(
    st.text(st.characters(categories=["L", "N", "P", "Sc", "Zs"]) | st.sampled_from("<>&\"'\n"), max_size=8),
    st.decimals(-(10**12), 10**12, places=2).filter(lambda value: value or math.copysign(1, value) > 0),
    st.datetimes(datetime(1901, 1, 1), datetime(2200, 1, 1)).map(lambda moment: moment.replace(microsecond=0)),
)


@given(st.sampled_from(WRITERS), st.lists(VALUES, max_size=12))
def test_what_is_written_is_read_back(tmp_path_factory, writer, values):
    path = tmp_path_factory.getbasetemp() / "round-trip"
    writer(path, [(value, "yyyy-mm-dd hh:mm:ss" if isinstance(value, datetime) else "General") for value in values])
    assert cells_of(only_grid(path)) == named([[expected(value)] for value in values])
