"""The xlsx reader is the project's own, so an independent one must find the same in any workbook."""

import io
from datetime import datetime, time, timedelta
from decimal import Decimal
from unittest.mock import patch

import openpyxl
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from aiclean_dagster.sheets import markup, read
from tests.sheets.builders import cells_of, write

FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
VALUES = st.one_of(
    st.text(st.characters(categories=["L", "N", "Sc", "Zs"]) | st.sampled_from("<>&\"'/\n"), max_size=8),
    st.sampled_from(['<c r="A1"><v>1</v></c>', "</row>", ' t="s" ', "&amp;", "<!--"]),
    st.integers(-(10**15), 10**15),
    st.floats(-1e12, 1e12),
    st.booleans(),
    st.datetimes(datetime(1904, 3, 1), datetime(2200, 1, 1)).map(lambda moment: moment.replace(microsecond=0)),
    st.times().map(lambda clock: clock.replace(microsecond=0)),
    st.integers(0, 10**6).map(lambda seconds: timedelta(seconds=seconds)),
)
PLACES = st.tuples(st.integers(2, 12) | st.integers(2, 5000), st.integers(0, 5) | st.integers(0, 16_383))
OPTIONS = st.fixed_dictionaries({"constant_memory": st.booleans(), "date_1904": st.booleans()})


def workbook(sheets, options):
    with xlsxwriter.Workbook(content := io.BytesIO(), options) as book:
        for cells in sheets:
            sheet = book.add_worksheet()
            sheet.merge_range(0, 0, 0, 1 + len(cells), "标题")
            for (row, col), value in sorted(cells.items()):
                sheet.write(row, col, value, book.add_format({"num_format": FORMATS.get(type(value), "General")}))
    return content.getvalue()


def as_text(value):
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return format(Decimal(f"{value:.15g}") + 0, "f")
    if isinstance(value, timedelta):
        seconds = round(value.total_seconds())
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return str(value)


@given(st.lists(st.dictionaries(PLACES, VALUES, max_size=15), min_size=1, max_size=2), OPTIONS, st.integers(100, 3000))
def test_openpyxl_finds_the_same_cells_and_merges(tmp_path_factory, sheets, options, piece_bytes):
    path = write(tmp_path_factory.getbasetemp() / "both.xlsx", workbook(sheets, options))
    with patch.object(markup, "PIECE_BYTES", piece_bytes):
        grids = read(path, "x")
    for grid, sheet, places in zip(grids, openpyxl.load_workbook(path), sheets, strict=True):
        cells = [sheet.cell(row + 1, col + 1) for row, col in [(0, 0), *places]]
        texts = {cell.coordinate: as_text(cell.value) for cell in cells if cell.value is not None}
        assert cells_of(grid) == {name: text for name, text in texts.items() if text.strip()}
        assert grid.merged.tolist() == [[m.min_row, m.min_col, m.max_row, m.max_col] for m in sheet.merged_cells]
        assert grid.facts.name == sheet.title
