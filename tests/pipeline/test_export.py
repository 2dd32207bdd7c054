import csv
from datetime import datetime
from decimal import Decimal

import openpyxl
import pyarrow.parquet
import pytest

from aiclean_dagster.domain.base import NotFound
from aiclean_dagster.pipeline import exporting
from aiclean_dagster.sheets import workbook
from tests.project import statement

HOSTILE = [
    ["=品名", "编号", "file", "数量"],
    ["=1+2", "00123456789012345678", "@SUM(A1)", "-5"],
    ["+cmd|'/c calc'!A1", "00123456789012345679", "'); DROP TABLE ai_t1; --", "1234567890123456.78"],
]


def exported(project, table, name):
    out = project.inbox.parent / name
    exporting.export(project.home, "default", table, out)
    return out


def test_a_workbook_has_labels_real_types_and_whole_identifiers(project):
    project.load("march.csv", statement())
    head, first, *rest = openpyxl.load_workbook(exported(project, "settled_bank_transaction", "out.xlsx")).active.values
    row = dict(zip(head, first, strict=True))
    assert (row["交易时间"], row["交易金额"], row["file"], row["row_no"]) == (
        datetime(2024, 3, 1, 9),
        100.25,
        "march.csv",
        4,
    )
    assert "6222020200001234567" in first
    assert len(rest) == 5


def test_no_cell_of_a_workbook_is_a_formula_and_no_digit_is_lost(project):
    project.load("odd.csv", HOSTILE)
    sheet = openpyxl.load_workbook(exported(project, "ai_t1", "out.xlsx")).active
    assert all(cell.data_type != "f" for row in sheet for cell in row)
    assert [list(row[:4]) for row in sheet.values] == [HOSTILE[0], [*HOSTILE[1][:3], -5], HOSTILE[2]]


def test_no_cell_of_a_csv_starts_a_formula(project):
    project.load("odd.csv", HOSTILE)
    data = exported(project, "ai_t1", "out.csv").read_bytes()
    assert data.startswith(b"\xef\xbb\xbf")
    head, *rows = csv.reader(data.decode("utf-8-sig").splitlines())
    assert head[:5] == ["'=品名", "编号", "file", "数量", "file (2)"]
    assert rows[0][:4] == ["'=1+2", "00123456789012345678", "'@SUM(A1)", "-5.00"]
    assert (rows[1][0], len(rows)) == ("'+cmd|'/c calc'!A1", 2)


def test_parquet_holds_the_values_untouched(project):
    project.load("odd.csv", HOSTILE)
    rows = pyarrow.parquet.read_table(exported(project, "ai_t1", "out.parquet")).to_pydict()
    assert (rows["=品名"][0], rows["数量"][1]) == ("=1+2", Decimal("1234567890123456.78"))


def test_a_long_table_goes_on_to_another_sheet(project, monkeypatch):
    monkeypatch.setattr(workbook, "_SHEET_ROWS", 4)
    project.load("march.csv", statement())
    assert [sheet.max_row for sheet in openpyxl.load_workbook(exported(project, "bank_transaction", "out.xlsx"))] == [
        5,
        3,
    ]


def test_rows_set_aside_can_be_exported(project):
    project.load("march.csv", statement())
    assert pyarrow.parquet.read_table(exported(project, "ai_set_aside", "out.parquet"))["row_no"].to_pylist() == [
        1,
        2,
        3,
    ]


def test_an_unknown_table_is_refused_with_the_known_ones(project):
    project.load("march.csv", statement())
    with pytest.raises(NotFound, match="It has: bank_transaction, settled_bank_transaction"):
        exported(project, "bank; DROP TABLE x", "out.csv")
    assert not (project.inbox.parent / "out.csv").exists()
