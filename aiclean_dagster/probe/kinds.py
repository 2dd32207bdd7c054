"""Sorts every cell of a sheet into a few kinds, at a cost that follows the number of distinct shapes."""

import re
from enum import IntEnum
from functools import cache, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.probe import wording


class Kind(IntEnum):
    """Ordered, so that one comparison finds the figures."""

    EMPTY = 0
    # A stand-in for a figure, or a rule: -, N/A, *****.
    MARK = 1
    TEXT = 2
    # Text that may head a total, a balance or a page break.
    CUE = 3
    NUMBER = 4
    DATE = 5


# These describe shapes, in which every digit is a 9. Both Python and Arrow run them.
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = (
    r"9999[-/.]99?[-/.]99?|99?[-/.]99?[-/.](?:99)?99|(?:(?:99)?99 ?年 ?)?99? ?月 ?99? ?日"
    rf"|99?(?:st|nd|rd|th)?[ -]?{_MONTH}[ ,-]*(?:99)?99|{_MONTH} 99?,? 9999"
)
_TIME = r"99?[:：]99(?:[:：]99)?(?:\.9+)? ?(?:[ap]m|z|[+-]99:?99)?"
_DATE = rf"'?(?:(?:{_DAY})(?:[ t,-]*{_TIME}| 9{{6}})?|(?:9{{8}}[ t]*)?{_TIME}|9{{8}} 9{{6}})"
_CURRENCY = r"(?:[¥￥$£€]|rmb|cny|usd|hkd|eur|gbp|hk\$|us\$)"
_NUMBER = (
    rf"['`(（]?[-+−－<>]? ?{_CURRENCY}? ?[-+]?(?:9[9,.' ]*|\.9+)(?:e[-+]?9+)?[)）']?"
    rf" ?(?:%|％|‰|[万亿]?元|万|亿|cr|dr|-|\*+|{_CURRENCY})?"
)
_RULE = r"[-–—－―_=*.…/\\~·`]+"
_NINES = bytes.maketrans(b"012345678", b"999999999")
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，\xa0\u202f", "9999999999.,  ")
_BATCH_CELLS = 1 << 18
# Up to this many shapes, Python is quicker than compiling an expression in Arrow.
_FEW_SHAPES = 2000


def kinds_of(cells: pa.Table) -> NDArray[np.uint8]:
    """The kind of each cell, one line for each column."""
    kinds = np.zeros((cells.num_columns, cells.num_rows), np.uint8)
    done = 0
    for batch in cells.to_batches(max(1, _BATCH_CELLS // max(1, cells.num_columns))):
        kinds[:, done : done + len(batch)] = _classify(pa.concat_arrays(batch.columns)).reshape(len(kinds), -1)
        done += len(batch)
    return kinds


def is_figure(text: str) -> bool:
    return _kind_of_shape(_shape(text)) >= Kind.NUMBER


def _shape(text: str) -> str:
    return text.encode().translate(_NINES).decode()


@lru_cache(maxsize=16384)
def _kind_of_shape(shape: str) -> Kind:
    shape = shape.strip()
    if found := _figure_pattern().fullmatch(shape[:100].translate(_FULL_WIDTH)):
        return Kind[str(found.lastgroup)]
    if not shape:
        return Kind.EMPTY
    cued = _cue_pattern().search(shape.lower()) and (wording.total_word(shape) or wording.says("page", shape))
    return Kind.CUE if cued else Kind.TEXT


def _classify(cells: pa.StringArray) -> NDArray[np.uint8]:
    valid, offsets, data = cells.buffers()
    nines = pa.py_buffer(data.to_pybytes().translate(_NINES) if data else b"")
    shapes = pa.Array.from_buffers(cells.type, len(cells), [valid, offsets, nines], offset=cells.offset)
    coded = shapes.dictionary_encode(null_encoding="encode")
    return _classify_distinct(coded.dictionary)[coded.indices.to_numpy()]


def _classify_distinct(shapes: pa.StringArray) -> NDArray[np.uint8]:
    if len(shapes) <= _FEW_SHAPES:
        return np.array([_kind_of_shape(shape or "") for shape in shapes.to_pylist()], np.uint8)
    pattern = f"^(?:{_figure_pattern().pattern})?$|[０-９．\xa0\u202f]|{wording.cue_pattern()}"
    found = pc.match_substring_regex(pc.utf8_trim_whitespace(shapes.fill_null("")), pattern, ignore_case=True)
    notable = np.flatnonzero(found.to_numpy(zero_copy_only=False))
    kinds = np.full(len(shapes), Kind.TEXT, np.uint8)
    kinds[notable] = [_kind_of_shape(shape or "") for shape in shapes.take(notable).to_pylist()]
    return kinds


@cache
def _cue_pattern() -> re.Pattern[str]:
    return re.compile(wording.cue_pattern())


@cache
def _figure_pattern() -> re.Pattern[str]:
    marks = "|".join(re.escape(_shape(mark)) for mark in words("probe")["marks"]).replace("\\#", "#")
    return re.compile(f"(?P<DATE>{_DATE})|(?P<NUMBER>{_NUMBER})|(?P<MARK>{_RULE}|{marks})", re.IGNORECASE)
