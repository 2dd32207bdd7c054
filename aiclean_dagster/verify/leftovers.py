"""What no field holds: each row's `extra`, and the raw cells of rejected rows."""

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aiclean_dagster.domain.base import Text
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.rule.cells import Array, Mask, distinct, to_numpy
from aiclean_dagster.rule.converted import Converted
from aiclean_dagster.rule.draft import Draft

REJECTED = pa.schema({"row_no": pa.int32(), "reason": pa.string(), "cells": pa.string()})
NONE_REJECTED = REJECTED.empty_table()


def extra(draft: Draft, done: Iterable[Converted]) -> pa.ChunkedArray | pa.Array:
    """Unbound cells, and the text of those that a field does not hold in full, as JSON by header."""
    kept: dict[str, Mask | None] = {}
    for use in (use for one in done for use in one.uses):
        masks = [mask for mask in (kept.get(use.column.name), use.kept) if mask is not None]
        kept[use.column.name] = np.logical_or.reduce(masks) if masks else None
    cells = {}
    for name in draft.columns:
        if name not in kept:
            cells[name] = draft.read(_escaped, name)
        elif (mask := kept[name]) is not None:
            cells[name] = pc.if_else(mask, draft.read(_escaped, name), None)
    return _as_json(draft, cells, draft.height)


def rejected(draft: Draft, reasons: list[tuple[Mask, Text]], dropped: Mask) -> pa.Table:
    """The dropped rows, each under the first reason that applies to it."""
    if not dropped.any():
        return NONE_REJECTED
    which: Array = np.argmax([mask[dropped] for mask, _ in reasons], axis=0)
    cells = {name: _escaped(draft.text(name).filter(dropped)) for name in draft.columns}
    texts = pa.array([f"{reason.en}（{reason.zh}）" for _, reason in reasons]).take(which)
    return pa.table([draft.row_nos[dropped], texts, _as_json(draft, cells, len(which))], schema=REJECTED)


def _as_json(draft: Draft, cells: Mapping[str, pa.ChunkedArray], height: int) -> pa.ChunkedArray | pa.Array:
    keys = _keys(tuple((column.name, column.label or _position(column)) for column in draft.columns.values()))
    members = [
        pc.binary_join_element_wise(keys[name], text, _QUOTE, _NOTHING)
        for name, text in cells.items()
        if text.null_count < height
    ]
    if not members:
        return pa.nulls(height, pa.string())
    joined = pc.binary_join_element_wise(*members, _CLOSE, _NOTHING, null_handling="replace")
    objects = pc.binary_replace_slice(joined, 0, 1, "{")
    if all(member.null_count for member in members):
        objects = pc.if_else(pc.equal(joined, _CLOSE), None, objects)
    return objects


_QUOTE, _CLOSE, _NOTHING = pa.scalar('"'), pa.scalar("}"), pa.scalar("")


def _position(column: Column) -> str:
    return f"#{column.source_cols[0]}" if column.source_cols else column.name


@lru_cache(maxsize=256)
def _keys(labels: tuple[tuple[str, str], ...]) -> dict[str, pa.Scalar]:
    """What goes before each column's text. A header that repeats is numbered."""
    keys, taken = {}, set()
    for name, label in labels:
        key, n = label, 1
        while key in taken:
            key = f"{label} ({(n := n + 1)})"
        taken.add(key)
        keys[name] = pa.scalar(f',{json.dumps(key, ensure_ascii=False)}:"')
    return keys


def _escaped(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    special = to_numpy(pc.match_substring_regex(cells, r'["\\\x00-\x1f]'))
    if not special.any():
        return cells
    values, places = distinct(cells.filter(special))
    escaped = pa.array([json.dumps(text, ensure_ascii=False)[1:-1] for text in values.to_pylist()])
    return pc.replace_with_mask(cells, pa.array(special), escaped.take(places))
