"""csv, tsv and other delimited text, a block of lines at a time.

Arrow's csv reader wants every line to have the same number of cells, and lets an unclosed quote swallow the lines
after it. So the cells are cut out here, by array operations on the bytes.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aiclean_dagster.domain import limits
from aiclean_dagster.domain.base import BadInput
from aiclean_dagster.sheets.arrays import PIECE_BYTES, Ints, in_parallel, joined, runs, slices
from aiclean_dagster.sheets.cells import Cells
from aiclean_dagster.sheets.draft import Sheet
from aiclean_dagster.sheets.oddities import Oddity
from aiclean_dagster.sheets.quotes import NEWLINE, QUOTE, UNCLOSED, are_regular, mend
from aiclean_dagster.sheets.separators import Dialect, dialect_of

_SAMPLE_LENGTH = 1 << 17
_STATED_SEPARATOR = re.compile(r'"?sep=([\t -/:-@|~^])"?[,;\t]*\n', re.IGNORECASE)
# DOS ended a file with Ctrl-Z, and some exports fill their last block with zeros.
_FILLER = "\x1a\0\n"


class _Block(NamedTuple):
    """Whole records with regular quoting."""

    data: bytes
    quotes: Ints
    record_ends: Ints
    first_row: int
    is_last: bool


def read_delimited(file: TextIO, sheet: Sheet) -> None:
    sample = file.read(_SAMPLE_LENGTH)
    # Excel obeys this line and does not show it, so it has no row number.
    if stated := _STATED_SEPARATOR.match(sample):
        sample = sample[stated.end() :]
    dialect = dialect_of(sample, stated[1] if stated else None)
    in_parallel(partial(_read_block, dialect, sheet), _blocks(file, sample, dialect.separator))


def _blocks(file: TextIO, text: str, separator: bytes) -> Iterator[_Block]:
    carried, row = b"", 1
    while text:
        text += (line_end := file.readline(limits.ROW_BYTES.most + 1))
        limits.ROW_BYTES.check(max(len(line_end), len(carried)))
        if not (following := file.read(PIECE_BYTES // 2)):
            text = text.rstrip(_FILLER) + "\n"
        block = _whole_records(carried + text.encode(), separator, row, is_last=not following)
        carried = block.data[block.record_ends[-1] + 1 :] if len(block.record_ends) else block.data
        if len(block.record_ends):
            yield block
        text, row = following, row + len(block.record_ends)
        limits.ROWS.check(row - 1)


def _whole_records(data: bytes, separator: bytes, row: int, is_last: bool) -> _Block:
    quotes = _find(data, QUOTE)
    if len(quotes) and not are_regular(np.frombuffer(data, np.uint8), quotes, separator[0]):
        data = mend(data, separator, is_last)
        quotes = _find(data, QUOTE)
    return _Block(data, quotes, _unquoted(_find(data, NEWLINE), quotes), row, is_last)


def _find(data: bytes, byte: int) -> Ints:
    return np.flatnonzero(np.frombuffer(data, np.uint8) == byte) if byte in data else np.empty(0, np.intp)


def _unquoted(positions: Ints, quotes: Ints) -> Ints:
    return positions[np.searchsorted(quotes, positions) & 1 == 0] if len(quotes) else positions


def _read_block(dialect: Dialect, sheet: Sheet, block: _Block) -> None:
    data = np.frombuffer(block.data, np.uint8, block.record_ends[-1] + 1)
    ends = _unquoted(np.flatnonzero((data == dialect.separator[0]) | (data == NEWLINE)), block.quotes)
    starts = np.append(0, ends[:-1] + 1)
    widths = np.diff(np.searchsorted(ends, block.record_ends), prepend=-1)
    record, step = runs(widths)
    rows = record + block.first_row
    if len(block.quotes):
        quoted = data.take(starts) == QUOTE
        unclosed = data.take(starts + quoted) == UNCLOSED
        # An unclosed quote is an ordinary character only if its line then has the usual number of cells.
        doubtful = unclosed & (widths.take(record) != dialect.usual_width)
        # At the very end, it marks a file that was cut short.
        doubtful[-1] |= unclosed[-1] and block.is_last
        if doubtful.any():
            raise _unclosed(rows[doubtful][0])
        sheet.oddities.note(Oddity.STRAY_QUOTES, rows[unclosed])
        starts, ends = starts + quoted + unclosed, ends - quoted
    sheet.oddities.note(Oddity.EXTRA_CELLS, _overfull(widths, dialect.usual_width) + block.first_row)
    sheet.add([Cells(rows, step + 1, _text(block, starts, ends, dialect))])


def _text(block: _Block, starts: Ints, ends: Ints, dialect: Dialect) -> pa.Array:
    text = slices(block.data, starts, ends)
    content = joined(text)
    if b"\n" in content:
        _check_line_breaks(block, dialect)
    if b'"' in content:
        text = pc.replace_substring(text, '""', '"')
    return pc.replace_substring(text, "\0", "") if b"\0" in content else text


def _check_line_breaks(block: _Block, dialect: Dialect) -> None:
    """Refuse a quoted cell whose lines are themselves records: two stray quotes have paired up across them."""
    line_ends = _find(block.data[: block.record_ends[-1] + 1], NEWLINE)
    separators = np.diff(np.searchsorted(_find(block.data, dialect.separator[0]), line_ends), prepend=0)
    record = np.searchsorted(block.record_ends, line_ends)
    lines = np.bincount(record)
    full_lines = np.bincount(record, separators >= dialect.usual_width - 1)
    exact_lines = np.bincount(record, separators == dialect.usual_width - 1)
    swallowed = np.flatnonzero((exact_lines > 1) & (full_lines > 0.8 * lines))
    if len(swallowed) and dialect.usual_width > 2:
        raise _unclosed(swallowed[0] + block.first_row)


def _unclosed(row: int) -> BadInput:
    return BadInput(
        f"a quotation mark in row {row} is never closed, so its cells cannot be told apart. Close or remove it.",
        f"第 {row} 行有未闭合的引号，无法分清单元格。请补上或删去该引号。",
    )


def _overfull(widths: Ints, usual_width: int) -> Ints:
    """The lone records with more cells than usual. A run of them is more likely another table."""
    wider = np.append(widths > usual_width, False)
    return np.flatnonzero((widths[:-1] == usual_width) & wider[1:-1] & ~wider[2:] & (usual_width > 1)) + 1
