"""What each column counts for a template, or against it: a payroll has names and IDs, and is no list of people."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from aiclean_dagster.domain.binding import Binding, Role
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.template import FieldType, Template
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.match.assign import GUESS, Claims
from aiclean_dagster.match.claims import MEASURES, WEAK, split_amount
from aiclean_dagster.match.lexicon import Sense, listed, sense_of
from aiclean_dagster.match.phrases import Phrases, foreign_kinds, lookalike_words

_BOUND, _EXTRA, _IDLE = 1.0, 0.5, 0.0
_UNKNOWN, _GUESSED, _ANOTHERS, _FOREIGN = -0.6, -0.8, -1.5, -4.5


class Profile:
    """A template's word lists, ready to search."""

    def __init__(self, template: Template) -> None:
        self.template = template
        self.signs, self.extras = Phrases(template.signs), Phrases(template.extras)
        titles = ",".join([template.label, template.label_en, template.name, *template.aliases])
        labels = ",".join(name for field in template.fields for name in (field.label, field.label_en))
        # What it has in common with other kinds of table, which cannot count against it.
        self.titles = lookalike_words("titles").find(titles)
        self._kinds = foreign_kinds(f"{titles},{labels}")
        self._allowed = Phrases(filter(foreign_kinds, template.extras))
        amounts = [field for field in template.fields if field.type in MEASURES]
        self._has_amounts = any("balance" not in sense_of(field.label) for field in amounts)
        self._has_events = any(field.type == FieldType.DATETIME for field in template.fields)
        self.is_statement = split_amount(template) is not None and not self._kinds

    def is_foreign(self, label: str) -> bool:
        """Whether the header belongs in another kind of table. People or accounts with amounts are payments."""
        sense = sense_of(label)
        stray_amount = "amount" in sense and not self._has_amounts and sense.isdisjoint(_lists("harmless_amounts"))
        return stray_amount or bool(foreign_kinds(label) - self._kinds and not self._allowed.within(label))

    def tolerates(self, label: str) -> bool:
        """Whether such a table may well have this column, though no field takes it."""
        return self.extras.within(label) or bool(foreign_kinds(label) & self._kinds)

    def is_stray_moment(self, label: str) -> bool:
        """People or accounts with a time on each row are a log of visits."""
        sense = sense_of(label)
        return not self._has_events and ("time" in sense or sense - listed("soft") == {"date"})

    def is_marked(self, columns: Sequence[Column]) -> bool:
        return not self.template.signs or any(self.signs.within(column.label) for column in columns)


class Attempt(NamedTuple):
    """A template, the claims that a table's headers have on it, and the best bindings."""

    profile: Profile
    claims: Claims
    bindings: tuple[Binding, ...]


def weights(attempt: Attempt, columns: Sequence[Column], others: Sequence[Attempt]) -> list[float]:
    """A weight for each column. `others` are the other templates that the table could be."""
    profile = attempt.profile
    named = {column.name: _EXTRA for column, claim in attempt.claims if claim.role in (Role.VALUE, Role.PART)}
    named |= {one.column: _EXTRA for one in attempt.bindings}
    named |= {one.column: _bound_weight(one) for one in attempt.bindings if not one.rank}
    theirs = {one.column for other in others for one in other.bindings if one.score > WEAK}
    named |= dict.fromkeys(_doubtful(columns) if profile.is_statement else (), _FOREIGN)

    def unnamed(column: Column) -> float:
        if profile.is_foreign(column.label):
            return _FOREIGN
        if is_idle(column.label):
            return _IDLE
        if profile.tolerates(column.label):
            return _UNKNOWN if column.name in theirs else _EXTRA
        anothers = any(other.profile.signs.within(column.label) for other in others)
        return _ANOTHERS if anothers or profile.is_stray_moment(column.label) else _UNKNOWN

    return [named[column.name] if column.name in named else unnamed(column) for column in columns]


def _bound_weight(binding: Binding) -> float:
    return _BOUND if binding.score > WEAK + 0.05 else WEAK if binding.score > GUESS + 0.05 else _GUESSED


def is_idle(label: str) -> bool:
    return sense_of(label) in _idle()


def _lists(name: str) -> list[str]:
    return words("lookalikes")[name].split()


@cache
def _idle() -> frozenset[Sense]:
    return frozenset(map(sense_of, ["", *_lists("idle")]))


@cache
def _excuses() -> Phrases:
    return Phrases(_lists("excuses"))


def excuses(columns: Sequence[Column]) -> int:
    """How many of the columns a bank's statement has and a company's books do not."""
    return sum(_excuses().within(column.label) for column in columns)


def _doubtful(columns: Sequence[Column]) -> set[str]:
    found = {column.name for column in columns if lookalike_words("doubtful").find(column.label)}
    return set() if found and excuses(columns) else found
