"""The ways in which a table's columns could feed one field, weighed by header and by values."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from aiclean_dagster.domain.binding import Role
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.names import normalise
from aiclean_dagster.domain.template import Field, FieldType
from aiclean_dagster.match.claims import WEAK, Claim
from aiclean_dagster.match.lexicon import meaning_of, sense_of
from aiclean_dagster.match.witness import Says, kind_of

# Whether the named column holds a kind of value.
Ask = Callable[[str, str | None], Says]

_KEPT = 5
_EMPTY = 0.5
# Two sides say more than one column of the same name, but not if they are sides of different amounts.
_PAIRED, _MISMATCHED = 0.02, -0.03
# One side of an amount without the other is more often a list of takings or of costs than a statement.
_LONE_SIDE = 0.28
# A column of direction words is the direction, even where its header names another field better.
_PLAIN_DIRECTION = 1.05


class Feed(NamedTuple):
    column: Column
    role: Role
    score: float
    # The alias that its header matched; empty when only the values spoke.
    alias: str
    values: Says


class Option(NamedTuple):
    score: float
    feeds: tuple[Feed, ...]

    @property
    def columns(self) -> frozenset[str]:
        """The columns that it takes for itself."""
        return frozenset(feed.column.name for feed in self.feeds if feed.role != Role.PART)


def options_for(field: Field, claims: Sequence[tuple[Column, Claim]], ask: Ask) -> list[Option]:
    """The best few options, best first. Ties go by header, so that the order of the columns does not matter."""
    by_role: dict[Role, list[Feed]] = defaultdict(list)
    for feed in _best_first([feed for column, claim in claims if (feed := _feed(field, column, claim, ask))]):
        if len(by_role[feed.role]) < _KEPT:
            by_role[feed.role].append(feed)
    whole = [*by_role[Role.VALUE], *by_role[Role.PART]]
    if field.type == FieldType.DATETIME:
        found = list(_moments(whole + by_role[Role.DATE] + by_role[Role.TIME], ask))
    else:
        found = [Option(feed.score, (feed,)) for feed in whole]
    found += _pairs(by_role[Role.IN], by_role[Role.OUT])
    found += _pairs(by_role[Role.SENDER], by_role[Role.RECEIVER])
    sides = (feed for feed in by_role[Role.IN] + by_role[Role.OUT] if sense_of(feed.column.label) & {"in", "out"})
    found += [Option(feed.score * _LONE_SIDE, (feed,)) for feed in sides]
    return sorted(found, key=lambda option: -option.score)[: _KEPT * 2]


def _best_first(feeds: list[Feed]) -> list[Feed]:
    return sorted(feeds, key=lambda feed: (-feed.score, normalise(feed.column.label)))


def _feed(field: Field, column: Column, claim: Claim, ask: Ask) -> Feed | None:
    values = ask(column.name, None if claim.role == Role.PART else kind_of(field))
    score: float | None = claim.score
    if field.type == FieldType.DIRECTION:
        score = _direction_score(field, column, claim, values, ask)
    elif values == Says.NO:
        is_time = field.type == FieldType.DATETIME and ask(column.name, "clock") == Says.YES
        score = claim.score if is_time else None
    elif field.captions and _may_be_anyones(column) and ask(column.name, "varied") == Says.YES:
        score = None
    elif values == Says.NOTHING and claim.role == Role.VALUE:
        score = claim.score * _EMPTY
    return Feed(column, claim.role, score, claim.alias, values) if score else None


def _may_be_anyones(column: Column) -> bool:
    """European banks head the other party's account with a bare IBAN. The owner's would not change from row to row."""
    return meaning_of(column.label) - {"iban"} == {"account", "number"} and column.label.isascii()


def _direction_score(field: Field, column: Column, claim: Claim, values: Says, ask: Ask) -> float | None:
    """A header that plainly says direction may have codes under it; a vague one needs direction words."""
    if values == Says.YES:
        return _PLAIN_DIRECTION + claim.score / 10
    if values == Says.NO_ROWS:
        return claim.score
    if claim.score <= WEAK or ask(column.name, "figure") == Says.YES:
        return None
    if values == Says.NO and not field.required and ask(column.name, "words") == Says.YES:
        return None
    return claim.score * (_EMPTY if values == Says.NOTHING else 0.8)


def _pairs(first: list[Feed], second: list[Feed]) -> Iterator[Option]:
    for one, other in product(first, second):
        if one.column is not other.column:
            score = (one.score + other.score) / 2 + (_PAIRED if one.alias == other.alias else _MISMATCHED)
            yield Option(score * (_EMPTY if one.values == other.values == Says.NOTHING else 1), (one, other))


def _moments(feeds: list[Feed], ask: Ask) -> Iterator[Option]:
    """A moment is one column, or a date in one and the time of day in another."""
    clocks = [feed for feed in feeds if _is_clock(feed, ask)]
    for feed in feeds:
        name = feed.column.name
        if ask(name, "plain_clock") == Says.YES or feed.values == Says.NO or feed.role == Role.TIME:
            continue
        timed = ask(name, "timed") == Says.YES
        if feed not in clocks or not any(_is_day_of(other, feed) for other in feeds):
            yield Option(feed.score + (0.02 if timed else 0), (feed._replace(role=Role.VALUE),))
        for clock in clocks:
            if not timed and feed not in clocks and _same_event(feed, clock):
                halves = feed._replace(role=Role.DATE), clock._replace(role=Role.TIME)
                yield Option(feed.score + 0.01 * clock.score, halves)


def _is_day_of(day: Feed, clock: Feed) -> bool:
    return "date" in sense_of(day.column.label) and _same_event(day, clock)


def _is_clock(feed: Feed, ask: Ask) -> bool:
    sense = sense_of(feed.column.label)
    if ask(feed.column.name, "plain_clock") == Says.YES:
        return True
    return "time" in sense and "date" not in sense and ask(feed.column.name, "clock") in (Says.YES, Says.NO_ROWS)


def _same_event(day: Feed, clock: Feed) -> bool:
    """The time of posting does not belong with the date of the trade. With no rows, only a like header is trusted."""
    ours, theirs = ("posted" in sense_of(feed.column.label) for feed in (day, clock))
    return ours == theirs or (ours and clock.values != Says.NO_ROWS)
