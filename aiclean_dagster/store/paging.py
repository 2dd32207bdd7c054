"""A page of a case's table, sorted and searched. Only the rows of the page are read in full."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import groupby
from typing import Any

from aiclean_dagster.domain.sql import literal, quote
from aiclean_dagster.store.casefile import CaseFile

Row = dict[str, Any]

_NUMBER = re.compile(r"-?[0-9]{1,18}(\.[0-9]{1,18})?")
_PERIOD = re.compile(
    r"([0-9]{4})[-/年]([0-9]{1,2})(?:[-/月]([0-9]{1,2})(?:日? ([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}))?)?)?[月日]?"
)
_PERIOD_LENGTHS = {2: "MONTH", 3: "DAY", 5: "MINUTE", 6: "SECOND"}


def matching(search: str, columns: Mapping[str, str]) -> str:
    """A condition on these columns, by SQL type: text contains it, a number equals it, or a time falls in it.

    Numbers and times are never turned into text to be compared, which would cost ten times as much.
    """
    number, period = search.replace(",", ""), _period(search)
    tests = []
    for name, kind in columns.items():
        column = quote(name)
        if kind in ("VARCHAR", "JSON"):
            tests.append(_contains(column, search))
        elif kind in ("DATE", "TIMESTAMP"):
            tests += [f"({column} >= {period[0]} AND {column} < {period[1]})"] if period else []
        elif _NUMBER.fullmatch(number):
            tests.append(f"{column} = {number}")
    return f"({' OR '.join(tests) or 'false'})"


def _contains(column: str, search: str) -> str:
    """Lowering a column costs three times as much as searching it, so the part that has no case is looked for first."""
    runs = ("".join(run) for cased, run in groupby(search, lambda one: one.lower() != one.upper()) if not cased)
    caseless = max(runs, key=len, default="")
    tests = [f"contains({column}, {literal(caseless)})"] if caseless else []
    tests += [f"contains(lower({column}), lower({literal(search)}))"] if caseless != search else []
    return f"({' AND '.join(tests)})"


def equal(column: str, value: str | int) -> str:
    return f"{quote(column)} = {literal(str(value))}"


def _period(search: str) -> tuple[str, str] | None:
    """The start and end, in SQL, of the month, day, minute or second that the text names."""
    if found := _PERIOD.fullmatch(search):
        parts = [int(part) for part in found.groups() if part]
        year, month, day, hour, minute, second = *parts, *(1, 0, 0, 0)[len(parts) - 2 :]
        with suppress(ValueError):
            start = f"TIMESTAMP '{datetime(year, month, day, hour, minute, second)}'"
            return start, f"{start} + INTERVAL 1 {_PERIOD_LENGTHS[len(parts)]}"
    return None


def page(
    db: CaseFile,
    table: str,
    columns: Sequence[str],
    *,
    where: Sequence[str] = (),
    order_key: str = "id",
    descending: bool = False,
    limit: int,
    offset: int,
) -> tuple[int, list[Row]]:
    """How many rows meet the conditions, and the page of them. Empty values come last, and ties go by `id`."""
    hits = f"SELECT rowid AS place, {quote(order_key)} AS key, id FROM {quote(table)}"
    if where:
        db.execute(f"CREATE OR REPLACE TEMP TABLE hits AS {hits} WHERE {' AND '.join(where)}")
        hits = "FROM temp.hits"
    [(total,)] = db.execute(f"SELECT count(*) FROM ({hits})").fetchall()
    places = _places(db, hits, descending, offset, min(offset + limit, total), total)
    # As a subquery, the places let DuckDB skip the rest of the table; as a plain list they do not.
    chosen = f"rowid IN (SELECT unnest({places}::BIGINT[]))"
    found = {row.pop("rowid"): row for row in _rows(db, table, ["rowid", *columns], chosen)}
    return total, [found[place] for place in places]


def _places(db: CaseFile, hits: str, descending: bool, start: int, end: int, total: int) -> list[int]:
    """Sorting costs by how many rows it must keep, so the later pages are counted from the far end."""
    if start >= end:
        return []
    backwards = start > total - end
    way = "DESC" if descending != backwards else "ASC"
    order = f"key {way} NULLS {'FIRST' if backwards else 'LAST'}, id {way}"
    query = (
        f"SELECT place FROM ({hits}) ORDER BY {order} LIMIT {end - start} OFFSET {total - end if backwards else start}"
    )
    places = [place for (place,) in db.execute(query).fetchall()]
    return places[::-1] if backwards else places


def _rows(db: CaseFile, table: str, columns: Sequence[str], where: str, rest: str = "") -> list[Row]:
    query = f"SELECT {', '.join(map(quote, columns))} FROM {quote(table)} WHERE {where} {rest}"
    return [dict(zip(columns, row, strict=True)) for row in db.execute(query).fetchall()]


def filled(db: CaseFile, table: str, columns: Sequence[str]) -> set[str]:
    """The columns that have held a value, by DuckDB's own statistics. The table must have rows."""
    held = ", ".join(f"stats({quote(name)}).has_no_null" for name in columns)
    [found] = db.execute(f"SELECT {held} FROM {quote(table)} LIMIT 1").fetchall()
    return {name for name, is_so in zip(columns, found, strict=True) if is_so}


def loaded_from(db: CaseFile, table: str, columns: Sequence[str], job_id: int, first: int, last: int) -> list[Row]:
    """The rows that a job loaded from these rows of its sheet."""
    where = f"ai_job_id = {job_id:d} AND row_no BETWEEN {first:d} AND {last:d}"
    return _rows(db, table, ["row_no", *columns], where, "ORDER BY id")


def rejected(db: CaseFile, job_id: int, first: int, limit: int) -> list[Row]:
    """The job's rejected rows from this row of its sheet on."""
    where = f"ai_job_id = {job_id:d} AND role = 'rejected' AND row_no >= {first:d}"
    return _rows(db, "ai_set_aside", ["row_no", "reason", "cells"], where, f"ORDER BY row_no LIMIT {limit:d}")
