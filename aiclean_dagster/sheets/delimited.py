"""csv, tsv and other delimited text. Arrow splits it, a block of lines at a time."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from aiclean_dagster.domain import limits
from aiclean_dagster.domain.base import BadInput
from aiclean_dagster.sheets.arrays import PIECE_BYTES, Ints, Mask, byte_lengths, in_parallel, strings, to_mask
from aiclean_dagster.sheets.cells import Cells
from aiclean_dagster.sheets.draft import Sheet
from aiclean_dagster.sheets.oddities import Oddity
from aiclean_dagster.sheets.separators import Dialect, dialect_of

_SAMPLE_LENGTH = 1 << 17
_STATED_SEPARATOR = re.compile(r'"?sep=([\t !#-/:-@|~^])"?[,;\t]*\n', re.IGNORECASE)
# DOS ended a file with Ctrl-Z, and some exports fill their last block with zeros.
_FILLER = "\x1a\0\n"


class _Records(NamedTuple):
    """Whole records: their bytes, their cells column after column, and how many cells and lines each has."""

    data: bytes
    text: pa.Array
    widths: Ints
    lines: Ints


class _Block(NamedTuple):
    first_row: int
    data: bytes
    # Only a block with quotes must be split to count its records. Any other is left to a worker thread.
    records: _Records | None


def read_delimited(file: TextIO, sheet: Sheet) -> None:
    sample = file.read(_SAMPLE_LENGTH)
    # Excel obeys this line and does not show it, so it has no row number.
    if stated := _STATED_SEPARATOR.match(sample):
        sample = sample[stated.end() :]
    dialect = dialect_of(sample, stated[1] if stated else None)
    if widths := in_parallel(partial(_add, dialect, sheet), _blocks(file, sample, dialect)):
        sheet.oddities.note(Oddity.EXTRA_CELLS, _overfull(np.concatenate(widths), dialect.usual_width) + 1)


def _blocks(file: TextIO, text: str, dialect: Dialect) -> Iterator[_Block]:
    """The file in blocks of whole lines. A record that a block's end cuts goes to the next block."""
    carried, row = b"", 1
    while text:
        text += (line_end := file.readline(limits.ROW_BYTES.most + 1))
        limits.ROW_BYTES.check(len(line_end))
        if not (following := file.read(PIECE_BYTES // 2)):
            text = text.rstrip(_FILLER) + "\n"
        data = carried + text.encode().replace(b"\0", b"")
        records = _split(_unpadded(data, dialect.separator), dialect) if b'"' in data else None
        yield _Block(row, data, records)
        text, row = following, row + (len(records.widths) if records else data.count(b"\n"))
        limits.ROWS.check(row - 1)
        carried = _after_lines(data, int(records.lines.sum())) if records else b""
        if carried and (not following or len(carried) > limits.ROW_BYTES.most):
            raise _stray_quote(row)


def _unpadded(data: bytes, separator: str) -> bytes:
    """The lines less the spaces, tabs and `=` around quoted cells, for which Arrow would not see the quotes."""
    edge, pad = re.escape(separator) + r"\n", "[{}]".format(" \t".replace(separator, ""))
    if not _matches(pa.array([data]), f'(^|[{edge}])({pad}|=)+"|"{pad}+[{edge}]')[0]:
        return data
    quoted = f'(?<![^{edge}]){pad}*+=?("(?:[^"]++|"")*+")(?:{pad}++(?=[{edge}]))?'
    return b"".join(re.split(quoted.encode(), data))


def _split(data: bytes, dialect: Dialect) -> _Records:
    """The whole records in these lines."""
    # The last record is this added empty line, or else one that an open quote has drawn it into.
    table = _parse(data + b"\n", dialect.separator, dialect.usual_width)[:-1]
    text = pa.concat_arrays([column.combine_chunks() for column in table.columns])
    shape = table.num_columns, table.num_rows
    widths = to_mask(text.is_valid()).reshape(shape).sum(axis=0, dtype=np.int32)
    text = text.fill_null("")
    # Arrow gives an empty line as many cells as the table has columns.
    widths[~byte_lengths(text).reshape(shape).any(axis=0)] = 0
    lines = np.ones(len(table), np.intp)
    if b'"' in data and data.count(b"\n") > len(table):
        lines += pc.count_substring(text, "\n").to_numpy().reshape(shape).sum(axis=0)
    return _Records(data, text, widths, lines)


def _parse(data: bytes, separator: str, width: int) -> pa.Table:
    """Arrow pads short records with nulls but rejects long ones, so those call for a second, wider reading."""
    limits.RECORD_CELLS.check(width)
    limits.GAPS.check(data.count(b"\n") * width - len(data) * limits.GAPS_ALLOWED_PER_CELL)
    widths = set()

    def too_long(record: csv.InvalidRow) -> str:
        widths.add(record.actual_columns)
        return "skip"

    table = csv.read_csv(
        pa.py_buffer(data),
        csv.ReadOptions(use_threads=False, block_size=len(data), column_names=[str(col) for col in range(width)]),
        csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            pad_short_rows=True,
            invalid_row_handler=too_long,
        ),
        csv.ConvertOptions(default_column_type=pa.string(), check_utf8=False),
    )
    return _parse(data, separator, max(widths)) if widths else table


def _after_lines(data: bytes, count: int) -> bytes:
    left = data.count(b"\n") - count
    return b"\n".join(data.rsplit(b"\n", left + 1)[-left - 1 :]) if left else b""


def _add(dialect: Dialect, sheet: Sheet, block: _Block) -> Ints:
    """Add the records to the sheet, and return their widths."""
    records = block.records or _split(block.data, dialect)
    if count := len(records.widths):
        if b'"' in records.data and len(garbled := _garbled(records, dialect)):
            raise _stray_quote(block.first_row + garbled[0])
        cols, rows = np.indices((len(records.text) // count, count), np.int32).reshape(2, -1)
        sheet.add([Cells(rows + block.first_row, cols + 1, records.text)])
    return records.widths


def _garbled(records: _Records, dialect: Dialect) -> Ints:
    """The records in which a stray quote has joined lines, or has joined or parted cells."""
    if not len(odd := np.flatnonzero((records.lines > 1) | (records.widths != dialect.usual_width))):
        return odd
    line_starts = np.append(0, np.flatnonzero(np.frombuffer(records.data, np.uint8) == ord("\n")) + 1)
    first_lines = np.append(0, records.lines.cumsum())
    lines = strings(records.data, line_starts[: first_lines[-1] + 1])
    parts = pc.count_substring(lines, dialect.separator).to_numpy() + 1
    full_lines = np.add.reduceat(parts >= dialect.usual_width, first_lines[:-1], dtype=int)
    exact_lines = np.add.reduceat(parts == dialect.usual_width, first_lines[:-1], dtype=int)
    # Two stray quotes can pair up and follow the rules, but the lines between them still look like records.
    paired = (exact_lines > 1) & (full_lines > 0.8 * records.lines) & (dialect.usual_width > 2)
    # A title such as `"March" report` breaks the rules, and does no harm.
    at_risk = (records.lines > 1) | (full_lines > 0) | (parts[first_lines[:-1]] != records.widths)
    proper = _follow_the_rules(strings(records.data, line_starts[first_lines]).take(odd), dialect.separator)
    return odd[paired[odd] | (at_risk[odd] & ~proper)]


def _follow_the_rules(records: pa.Array, separator: str) -> Mask:
    """Whether each cell that opens with a quote also ends with one, and doubles those inside it."""
    separator = re.escape(separator)
    cell = f'("([^"]|"")*"|([^"{separator}\n][^{separator}\n]*)?)'
    return _matches(records, f"^{cell}({separator}{cell})*\n$")


def _matches(text: pa.Array, pattern: str) -> Mask:
    return to_mask(pc.match_substring_regex(text, pattern))


def _stray_quote(row: int) -> BadInput:
    return BadInput(
        f"a quotation mark in row {row} is unpaired, so its cells cannot be told apart. Close, double or remove it.",
        f"第 {row} 行有不成对的引号，无法分清单元格。请补全或删去该引号。",
    )


def _overfull(widths: Ints, usual_width: int) -> Ints:
    """The lone records with more cells than usual. A run of them is more likely another table."""
    wider = np.append(widths > usual_width, False)
    return np.flatnonzero((widths[:-1] == usual_width) & wider[1:-1] & ~wider[2:] & (usual_width > 1)) + 1
