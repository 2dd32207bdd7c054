"""Builders for the small inputs that tests write for themselves."""

import csv

import numpy as np
import openpyxl
import pyarrow as pa

from aiclean_dagster.domain.grid import Grid, SheetFacts


def write_csv(path, rows, encoding="utf-8", delimiter=","):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def write_xlsx(path, sheets, merged=()):
    """`sheets` is a list of rows, or a dict of them by sheet name; `merged` applies to the first sheet."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in (sheets if isinstance(sheets, dict) else {"Sheet1": sheets}).items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
    for cells in merged:
        book.worksheets[0].merge_cells(cells)
    book.save(path)
    return path


def grid_of(rows, merged=(), name="Sheet1"):
    """The grid of these rows, as if read from a file; `merged` has (first row, first col, last row, last col)."""
    filled = {
        row_no: cells
        for row_no, row in enumerate(rows, 1)
        if (cells := {col: str(cell) for col, cell in enumerate(row, 1) if cell is not None and str(cell).strip()})
    }
    columns = {"row_no": pa.array(list(filled), pa.int32())}
    for col in sorted({col for cells in filled.values() for col in cells}):
        columns[f"c{col}"] = pa.array([cells.get(col) for cells in filled.values()], pa.string())
    return Grid(SheetFacts(name=name), pa.table(columns), np.array(merged, np.int32).reshape(-1, 4))
