"""Reads cells as the text of a library field."""

import pyarrow as pa
import pyarrow.compute as pc

from aiclean_dagster.domain.vocabulary import pattern
from aiclean_dagster.rule.cells import Mask, distinct, matches, select

_LONGEST_BLANK = 6
_UNTIDY = r"""(?s)(?:['`"]|=").*|[\d*]+(?:[\s\pZ]+[\d*]+)+|\d+\.0|[０-９].*"""


def read_texts(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells as they are, except that a lone dash or slash is empty."""
    short = pc.unique(cells.filter(pc.less_equal(pc.binary_length(cells), _LONGEST_BLANK)))
    blanks = short.filter(matches(short, "(?i)" + pattern("values", "blanks")))
    return pc.if_else(pc.is_in(cells, blanks), None, cells) if len(blanks) else cells


def read_identifiers(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """As `read_texts`, and without the quotes and spaces that exports put around and among digits."""
    if (untidy := matches(cells, _UNTIDY)).any():
        values, places = distinct(cells.filter(untidy))
        tidy = select("SELECT identifier(cell) FROM cells", values)[0].take(places)
        cells = pc.replace_with_mask(cells, pa.array(untidy), tidy.cast(cells.type).combine_chunks())
    return read_texts(cells)


def read_lost_digits(cells: pa.ChunkedArray, stored_as_numbers: bool) -> Mask:
    """Which cells a spreadsheet program has rewritten as 6.22202E+18, or has zeroed past the fifteenth digit."""
    return matches(cells, r"\d(?:\.\d+)?[eE]\+\d\d" + r"|[1-9]\d{14}0+" * stored_as_numbers)
