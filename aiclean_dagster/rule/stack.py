"""Blocks of one layout, end to end, so that a column is read once for all of them."""

import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from aiclean_dagster.rule.cells import select

# Takes a column of text, and gives something of the same length that can be sliced.
Reader = Callable[..., Any]
_CELLS_AT_ONCE = 200_000
_PIECE_CELLS = 125_000


class Stack:
    """Reads on demand and remembers. A `source` is a column's name, or an expression over the columns."""

    def __init__(self, tables: Sequence[pa.Table]) -> None:
        self._tables = tables
        self._rows = pa.concat_tables(tables)
        self._parts = [slice(*ends) for ends in pairwise(accumulate(map(len, tables), initial=0))]
        self._texts = dict(zip(self._rows.column_names, self._rows.columns, strict=True))
        self._read: dict[Hashable, Any] = {}

    def text(self, part: int, source: str) -> pa.ChunkedArray:
        return self._text(source)[self._parts[part]]

    def read(self, part: int, reader: Reader, source: str, *arguments: Hashable) -> Any:
        key = reader, source, *arguments
        if key not in self._read:
            self._read[key] = _in_pieces(reader, self._text(source), arguments)
        return self._read[key][self._parts[part]]

    def read_ahead(self, reader: Reader, sources: Iterable[str]) -> None:
        """Read short columns several at a time, since each statement has to be planned."""
        waiting, height = [source for source in sources if (reader, source) not in self._read], len(self._rows)
        width = max(1, _CELLS_AT_ONCE // max(1, height))
        for first in range(0, len(waiting), width):
            some = waiting[first : first + width]
            result = reader(pa.chunked_array([chunk for one in some for chunk in self._text(one).chunks], pa.string()))
            for n, source in enumerate(some):
                self._read[reader, source] = result[n * height : (n + 1) * height]

    def read_heads(self, part: int, reader: Reader, names: tuple[str, ...], most_rows: int) -> Any:
        """What the reader makes of these columns, as a table, in the first rows of the block."""
        key = reader, names, most_rows
        if key not in self._read:
            heads = [table.select(names)[:most_rows] for table in self._tables]
            result = reader(pa.concat_tables(heads).combine_chunks())
            self._read[key] = [result[a:b] for a, b in pairwise(accumulate(map(len, heads), initial=0))]
        return self._read[key][part]

    def _text(self, source: str) -> pa.ChunkedArray:
        if source not in self._texts:
            self._texts[source] = select(f"SELECT ({source})::VARCHAR FROM cells", self._rows)[0]
        text = self._texts[source].cast(pa.string())
        if text.num_chunks > 1 and len(text) <= _CELLS_AT_ONCE:
            text = self._texts[source] = pa.chunked_array([text.combine_chunks()])
        return text


def _in_pieces(reader: Reader, cells: pa.ChunkedArray, arguments: Sequence[Hashable]) -> Any:
    """A long column is read on several cores."""
    if len(cells) <= _CELLS_AT_ONCE:
        return reader(cells, *arguments)
    pieces = [cells[first : first + _PIECE_CELLS] for first in range(0, len(cells), _PIECE_CELLS)]
    with ThreadPoolExecutor(min(os.process_cpu_count() or 1, 4)) as pool:
        read = list(pool.map(lambda piece: reader(piece, *arguments), pieces))
    if isinstance(read[0], np.ndarray):
        return np.concatenate(read, dtype=read[0].dtype)
    return pa.chunked_array([chunk for piece in read for chunk in piece.chunks], read[0].type)
