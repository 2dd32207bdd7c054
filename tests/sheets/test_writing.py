from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from aiclean_dagster import sheets
from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.sheets import workbook

AWKWARD = ["_x", "0041", "_", "&", "<", ">", "]]>", " ", "\r", "\n", "\t", "\0", "\x1f", "\uffff", "=", "账", "😀", "'"]


def written(folder, **columns):
    pyarrow.parquet.write_table(pa.table(columns), folder / "rows.parquet")
    with pyarrow.parquet.ParquetFile(folder / "rows.parquet") as rows:
        workbook.write_workbook(rows, folder / "out.xlsx")
    return folder / "out.xlsx"


def read_back(folder, values):
    return [row[0] for row in openpyxl.load_workbook(written(folder, a=values)).active.values][1:]


@given(st.lists(st.lists(st.sampled_from(AWKWARD), min_size=1).map("".join), min_size=1))
def test_any_text_comes_back_as_it_was(tmp_path_factory, texts):
    assert list(map(unescape, read_back(tmp_path_factory.mktemp("book"), texts))) == texts


def test_a_number_is_text_only_past_fifteen_digits(tmp_path):
    exact = ["-1234567890123.45", "0.0001", "100000000000000000000", "0"]
    values = pa.array(map(Decimal, [*exact, "12345678901234.56"]), pa.decimal128(38, 4))
    assert read_back(tmp_path, values) == [*map(float, exact), "12345678901234.5600"]
    assert read_back(tmp_path, [-(2**63), 7]) == [str(-(2**63)), 7]


def test_a_date_is_text_only_before_march_1900(tmp_path):
    times = [datetime(1900, 3, 1), datetime(1969, 12, 31, 23, 59, 59), datetime(2024, 2, 29, 0, 0, 1)]
    assert read_back(tmp_path, times) == times
    assert read_back(tmp_path, [date(1900, 2, 28), date(2024, 2, 29)]) == ["1900-02-28", datetime(2024, 2, 29)]


@pytest.mark.parametrize(("height", "heights"), [(0, [0]), (5, [5]), (10, [5, 5]), (11, [5, 5, 1])])
def test_every_row_lands_once_whatever_the_sheets_and_pieces(tmp_path, monkeypatch, height, heights):
    monkeypatch.setattr(workbook, "_SHEET_ROWS", 5)
    monkeypatch.setattr(workbook, "_CELLS_AT_ONCE", 6)
    path = written(tmp_path, none=pa.nulls(height, pa.string()), n=pa.array(range(height), pa.int64()))
    book = openpyxl.load_workbook(path, read_only=True)
    assert [sheet.max_row - 1 for sheet in book] == heights
    assert [row for sheet in book for row in list(sheet.values)[1:]] == [(None, n) for n in range(height)]
    book.close()


def test_aiclean_reads_its_own_workbook(tmp_path):
    [grid] = sheets.read(written(tmp_path, 户名=["甲&乙"], 时间=[datetime(2024, 3, 1, 9, 30)]), "out.xlsx")
    assert list(grid.cells.to_pylist()[1].values()) == [2, "甲&乙", "2024-03-01 09:30:00"]


def test_a_very_wide_table_keeps_each_cell_in_its_column(tmp_path):
    kinds = (lambda n: n, lambda n: f"甲{n}", lambda n: datetime(1901 + n, 1, 1), lambda n: -n)
    columns = {f"c{n}": [kinds[n % 4](n), None, kinds[n % 4](n + 1)] for n in range(4_096)}
    sheet = openpyxl.load_workbook(written(tmp_path, **columns)).active
    assert {name: cells for name, *cells in zip(*sheet.values, strict=True)} == columns


@pytest.mark.parametrize("longest", ["账" * 32_767, "𠮷" * 16_383 + "a"], ids=["common", "rare"])
def test_a_cell_too_long_for_a_workbook_is_refused(tmp_path, longest):
    with pytest.raises(Refusal, match="Row 2 has a cell longer"):
        written(tmp_path, a=[longest, longest + "a"], none=pa.nulls(2, pa.string()))
