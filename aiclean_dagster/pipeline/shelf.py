"""Where a batch keeps its Arrow tables between stages, so that its memory does not grow with its files."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import TypeVar

import pyarrow as pa

from aiclean_dagster.domain.layout import FlatTable
from aiclean_dagster.domain.rule import Verified
from aiclean_dagster.store.files import read_arrow, write_arrow

_Held = TypeVar("_Held", FlatTable, Verified)
_MEMORY_BYTES = 256 * 2**20
# A small table also holds on to the mapped file that it was cut from.
_LEAST_BYTES = 32 * 2**10


class Shelf:
    """Tables stay in memory up to a budget, and go to disk after that."""

    def __init__(self, folder: Path, budget_bytes: int = _MEMORY_BYTES) -> None:
        self._paths = (folder / f"{n}.arrow" for n in count())
        self._room = budget_bytes

    def put(self, value: _Held) -> Callable[[], _Held]:
        """Keep the value, and return the way to get it back."""
        tables = {name: part for name, part in value._asdict().items() if isinstance(part, pa.Table)}
        size = max(_LEAST_BYTES, sum(table.nbytes for table in tables.values()))
        if size <= self._room:
            self._room -= size
            return lambda: value
        paths = {name: next(self._paths) for name in tables}
        for name, table in tables.items():
            write_arrow(paths[name], table)
        husk = value._replace(**dict.fromkeys(tables))  # type: ignore[arg-type]
        return lambda: husk._replace(**{name: read_arrow(path) for name, path in paths.items()})
