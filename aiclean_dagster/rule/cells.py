"""What every reader of cells shares: the states of a cell, and running the macros over distinct values."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from aiclean_dagster.domain.sql import scratch
from aiclean_dagster.domain.vocabulary import pattern

Array = NDArray[Any]
Mask = NDArray[np.bool_]

# A cell's state. From READ on it has a value; WITHHELD, FAILED and NOTED cells keep their text in `extra`.
EMPTY, WITHHELD, FAILED, READ, NOTED = range(5)


def keeps_text(state: Array) -> Mask:
    return (state != EMPTY) & (state != READ)


def mentions(text: str, name: str, *path: str) -> bool:
    return re.search(pattern(name, *path), text, re.MULTILINE) is not None


def to_numpy(values: pa.ChunkedArray, missing: Any = False) -> Array:
    return np.asarray(values.fill_null(missing) if values.null_count else values)


def filled(cells: pa.ChunkedArray) -> Mask:
    return np.asarray(cells.is_valid()) if cells.null_count else np.ones(len(cells), bool)


def matches(cells: pa.ChunkedArray, regex: str) -> Mask:
    """Which cells match as a whole."""
    return to_numpy(pc.match_substring_regex(cells, f"^(?:{regex})$"))


def select(query: str, cells: pa.Table | pa.ChunkedArray) -> pa.Table:
    """Run a query over the table `cells`; a lone column is named `cell`."""
    with scratch() as db:
        db.register("cells", cells if isinstance(cells, pa.Table) else pa.table({"cell": cells}))
        return db.sql(query).to_arrow_table()


def distinct(cells: pa.ChunkedArray) -> tuple[pa.ChunkedArray, Array]:
    """The different values, and each cell's place among them; an empty cell's is one past the end."""
    encoded = pc.dictionary_encode(cells).combine_chunks()
    return pa.chunked_array([encoded.dictionary]), to_numpy(encoded.indices, len(encoded.dictionary))


def read_rest(cells: pa.ChunkedArray, result: Array, general: Callable[[pa.ChunkedArray], Array]) -> Array:
    """Complete a reading: each filled cell that it left EMPTY is a marker, or takes the general way, once a value."""
    rest = filled(cells) & (result["state"] == EMPTY)
    if not rest.any():
        return result
    values, places = distinct(cells.filter(rest))
    read = np.zeros(len(values), result.dtype)
    blank = matches(values, "(?i)" + pattern("values", "blanks"))
    withheld = matches(values, "(?i)" + pattern("values", "withheld"))
    read["state"] = np.select([blank, withheld], [EMPTY, WITHHELD], FAILED)
    if (hopeful := (read["state"] == FAILED) & matches(values, r"(?s).{0,24}\pN.{0,80}")).any():
        read[hopeful] = general(values.filter(hopeful))
    result[rest] = read.take(places)
    return result
