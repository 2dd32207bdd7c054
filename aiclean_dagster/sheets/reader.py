"""Tell a file's format from its bytes, and read it."""

import csv
import io
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import charset_normalizer
import msoffcrypto
import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook

from aiclean_dagster.domain.base import BadInput
from aiclean_dagster.domain.grid import Grid, SheetFacts


def read(path: Path, name: str, passwords: Sequence[str] = ()) -> list[Grid]:
    try:
        data = path.read_bytes()
        if data.startswith((b"PK", b"\xd0\xcf")):
            return _workbook(data)
        text = str(charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "gb18030", "cp1252"]).best())
        return [
            _grid("Sheet1", list(csv.reader(io.StringIO(text, newline=""), delimiter=max(",;\t|", key=text.count))), [])
        ]
    except Exception as error:
        raise BadInput(f"{name} cannot be read: {error}", f"无法读取 {name}：{error}") from error


def _workbook(data: bytes) -> list[Grid]:
    source = io.BytesIO(data)
    if data.startswith(b"\xd0\xcf") and (office := msoffcrypto.OfficeFile(io.BytesIO(data))).is_encrypted():
        office.load_key(password="VelvetSweatshop")
        office.decrypt(source := io.BytesIO())
        source.seek(0)
    book = CalamineWorkbook.from_filelike(source)
    sheets = [book.get_sheet_by_name(name) for name in book.sheet_names]
    return [_grid(s.name, s.to_python(skip_empty_area=False), s.merged_cell_ranges or []) for s in sheets]


def _text(value: Any) -> str:
    if isinstance(value, float):
        return np.format_float_positional(float(f"{value:.15g}"), trim="-")
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)


def _grid(name: str, rows: list[Any], merged: list[Any]) -> Grid:
    filled = {
        row_no: cells
        for row_no, row in enumerate(rows, 1)
        if (cells := {col: _text(cell) for col, cell in enumerate(row, 1) if str(cell).strip()})
    }
    columns = {"row_no": pa.array(list(filled), pa.int32())}
    for col in sorted({col for cells in filled.values() for col in cells}):
        columns[f"c{col}"] = pa.array([cells.get(col) for cells in filled.values()], pa.string())
    return Grid(SheetFacts(name=name), pa.table(columns), np.array(merged, np.int32).reshape(-1, 4) + 1)
