"""Which dates a case holds for each account, and where statements are missing between them."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import groupby, pairwise
from typing import NamedTuple

from aiclean_dagster.domain.base import Value
from aiclean_dagster.domain.sql import quote
from aiclean_dagster.domain.template import Template
from aiclean_dagster.library.ledger import column_of
from aiclean_dagster.store.casefile import CaseFile

_DAY = timedelta(days=1)


class Period(Value):
    first: date
    last: date


class BalanceBreak(Value):
    """One statement closes on a balance that the next does not open with."""

    after_job: int
    before_job: int
    closing: Decimal
    opening: Decimal
    difference: Decimal


class Coverage(Value):
    table: str
    # None for a statement that names no account; each of those stands alone.
    account: str | None
    currency: str | None
    rows: int
    jobs: tuple[int, ...]
    held: tuple[Period, ...]
    missing: tuple[Period, ...]
    breaks: tuple[BalanceBreak, ...]


class _Statement(NamedTuple):
    account: str | None
    currency: str | None
    job_id: int
    rows: int
    start: datetime
    end: datetime
    days: list[date]
    # The balance and signed amount of each row at `start` and at `end`: their order is not known.
    first_rows: list[list[Decimal]] | None
    last_rows: list[list[Decimal]] | None


def coverage(db: CaseFile, template: Template) -> list[Coverage]:
    statements = _statements(db, template)
    accounts = groupby(statements, key=lambda one: (one.account or one.job_id, one.currency))
    return [_covered(template.name, list(group)) for _, group in accounts]


def _statements(db: CaseFile, template: Template) -> list[_Statement]:
    column = column_of(template)
    rows = db.execute(f"""
        WITH lines AS (
            SELECT {column("account_no", "card_no")}::VARCHAR AS account, {column("currency")}::VARCHAR AS currency,
                ai_job_id, trade_time::TIMESTAMP AS time, {column("balance")} AS balance,
                CASE direction WHEN 'in' THEN amount WHEN 'out' THEN -amount ELSE 0 END AS signed
            FROM {quote(template.name)}
        ), spans AS (
            SELECT *, min(time) OVER statement AS opens, max(time) OVER statement AS closes FROM lines
            WINDOW statement AS (PARTITION BY account, currency, ai_job_id)
        )
        SELECT account, currency, ai_job_id, count(*), opens, closes, list_sort(list(DISTINCT time::DATE)),
            list([balance, signed]) FILTER (time = opens AND balance IS NOT NULL),
            list([balance, signed]) FILTER (time = closes AND balance IS NOT NULL)
        FROM spans GROUP BY account, currency, ai_job_id, opens, closes
        ORDER BY account, CASE WHEN account IS NULL THEN ai_job_id END, currency, opens, ai_job_id
    """).fetchall()
    return [_Statement(*row) for row in rows]


def _covered(table: str, statements: Sequence[_Statement]) -> Coverage:
    reach = statements[0]
    starts, ends, missing, breaks = [reach.days[0]], [], [], []
    for following in statements[1:]:
        if broken := _break(reach, following):
            breaks.append(broken)
        if following.days[0] - reach.days[-1] > _DAY and (broken or _too_quiet(reach, following)):
            ends.append(reach.days[-1])
            starts.append(following.days[0])
            missing.append(Period(first=ends[-1] + _DAY, last=starts[-1] - _DAY))
        reach = max(following, reach, key=lambda one: one.end)
    return Coverage(
        table=table,
        account=reach.account,
        currency=reach.currency,
        rows=sum(one.rows for one in statements),
        jobs=tuple(one.job_id for one in statements),
        held=tuple(Period(first=a, last=b) for a, b in zip(starts, [*ends, reach.days[-1]], strict=True)),
        missing=tuple(missing),
        breaks=tuple(breaks),
    )


def _break(before: _Statement, after: _Statement) -> BalanceBreak | None:
    if after.start < before.end or not before.last_rows or not after.first_rows:
        return None
    closings = {balance for balance, _ in before.last_rows}
    # A card's balance may be debt, which moves against the amount; and both statements may hold the same row.
    ways = (1, -1, 0) if after.start == before.end else (1, -1)
    if closings & {balance - way * signed for balance, signed in after.first_rows for way in ways}:
        return None
    closing, opening = _ends(before.last_rows)[1], _ends(after.first_rows)[0]
    return BalanceBreak(
        after_job=before.job_id, before_job=after.job_id, closing=closing, opening=opening, difference=opening - closing
    )


def _ends(rows: Sequence[Sequence[Decimal]]) -> tuple[Decimal, Decimal]:
    """The balance before and after rows in an unknown order: those that no other row leads to or follows."""
    befores, afters = {balance - signed for balance, signed in rows}, {balance for balance, _ in rows}
    return min(befores - afters or befores), min(afters - befores or afters)


def _too_quiet(before: _Statement, after: _Statement) -> bool:
    """With no balance to go by, a silence is suspect if it is longer than any inside either statement."""
    if before.last_rows and after.first_rows:
        return False
    spells = [b - a for one in (before, after) for a, b in pairwise(one.days)]
    return after.days[0] - before.days[-1] > max(spells, default=_DAY)
