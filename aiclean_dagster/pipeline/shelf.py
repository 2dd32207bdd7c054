"""Where a batch keeps what it knows of each block between stages, so that its memory does not grow with its files."""

import io
import pickle
import threading
from collections import Counter
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow as pa

from aiclean_dagster.store.files import read_arrow, write_arrow

_MEMORY_BYTES = 32 * 2**20
# About what a value takes beside its tables: the objects that describe a block, and the pages of its mapped grid.
_LEAST_BYTES = 64 * 2**10
# A table of more rows gets a file of its own, which is mapped into memory rather than copied.
_COPIED_ROWS = 1000


class Shelf:
    """The first values of each type stay in memory, until they fill a budget. The rest go to disk."""

    def __init__(self, folder: Path, budget_bytes: int = _MEMORY_BYTES) -> None:
        self._log, self._budget = folder / "shelf", budget_bytes
        self._writing = threading.Lock()
        self._numbers = count()
        self._held: Counter[type] = Counter()

    def put[T](self, value: T) -> Callable[[], T]:
        """Keep the value, and return the way to get it back."""
        if self._held[type(value)] < self._budget:
            tables = [part for part in value if isinstance(part, pa.Table)] if isinstance(value, tuple) else []
            self._held[type(value)] += _LEAST_BYTES + sum(table.nbytes for table in tables)
            return lambda: value
        pickler = pickle.Pickler(pickled := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
        pickler.dispatch_table = {pa.Table: self._reduce}
        pickler.dump(value)
        with self._writing, self._log.open("ab") as file:
            start, size = file.tell(), file.write(pickled.getbuffer())
        return lambda: self._fetch(start, size)

    def _fetch(self, start: int, size: int) -> Any:
        with self._log.open("rb") as file:
            file.seek(start)
            return pickle.loads(file.read(size))

    def _reduce(self, table: pa.Table) -> tuple[Any, ...]:
        """Left to itself, Arrow would pickle the whole of what a table was sliced from."""
        if len(table) > _COPIED_ROWS:
            write_arrow(path := self._log.with_suffix(f".{next(self._numbers)}"), table)
            return read_arrow, (path,)
        with pa.ipc.new_stream(stream := pa.BufferOutputStream(), table.schema) as writer:
            writer.write_table(table)
        return _unpacked, (stream.getvalue().to_pybytes(),)


def _unpacked(stream: bytes) -> pa.Table:
    return pa.ipc.open_stream(stream).read_all()
