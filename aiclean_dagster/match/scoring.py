"""Leg 2: how well each library template explains a table."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from aiclean_dagster.domain.binding import Binding, LearnedAlias
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.status import Tier
from aiclean_dagster.domain.template import FieldType, Template
from aiclean_dagster.match.assign import Claims, bind, is_guessable
from aiclean_dagster.match.claims import WEAK, Claim, Index, split_amount
from aiclean_dagster.match.lexicon import is_chinese, is_decisive, sense_of
from aiclean_dagster.match.options import Ask
from aiclean_dagster.match.phrases import Labelled, foreign_kinds, foreign_titles
from aiclean_dagster.match.weights import Attempt, Profile, bank_words, is_bare_statement, weigh
from aiclean_dagster.match.witness import Says

_SHORTLIST = 12
# A table that lacks a sign or a required field resembles the template only with this much else.
_WEAK_FIELDS, _WEAK_SHARE, _WEAK_SCORE = 3, 0.3, 0.5
_GENERAL_HANDICAP = 0.012


class Heading(NamedTuple):
    """What the text around a table says: the templates that it names, its words for other kinds, its labels."""

    names: frozenset[str]
    lookalikes: frozenset[str]
    captions: tuple[str, ...]


class Fit(NamedTuple):
    template: Template
    bindings: tuple[Binding, ...]
    score: float
    tier: Tier
    # It has the required fields and a sign, whatever else it has.
    marked: bool


class Scorer:
    def __init__(self, library: Sequence[Template], aliases: Sequence[LearnedAlias]) -> None:
        self._library = {template.name: template for template in library}
        self._aliases = aliases
        self._profile = lru_cache(maxsize=None)(lambda name: Profile(self._library[name]))
        self.is_silent = lru_cache(maxsize=16384)(self._is_silent)
        self.heading = lru_cache(maxsize=1024)(self._heading)

    @cached_property
    def index(self) -> Index:
        return Index(list(self._library.values()), self._aliases)

    @cached_property
    def _titles(self) -> Labelled:
        return Labelled({template.name: template.aliases for template in self._library.values()})

    def _heading(self, title: str, captions: tuple[str, ...]) -> Heading:
        names = self._titles.find(",".join([title, *captions]))
        return Heading(frozenset(names), frozenset(foreign_titles(title)), captions)

    def _is_silent(self, label: str) -> bool:
        """Whether a header is missing, or could be in a language that the vocabulary lacks."""
        understood = self.index.claims(label) or foreign_kinds(label) or is_decisive(sense_of(label))
        return not (understood or is_chinese(label))

    def ruled_out(self, template: Template, heading: Heading, columns: Sequence[Column] = ()) -> bool:
        """Whether the title names another kind of table, and the columns do not show a statement all the same."""
        if not heading.lookalikes:
            return False
        banking = template.general and len(bank_words(column.label for column in columns)) > 1
        return bool(heading.lookalikes - self._profile(template.name).titles) and not banking

    def bindings(self, template: Template, columns: Sequence[Column], ask: Ask) -> tuple[Binding, ...]:
        return bind(template, columns, self._claims(columns)[template.name], ask)

    def fits(self, columns: Sequence[Column], heading: Heading, ask: Ask) -> list[Fit]:
        """The templates that the headers name most, best first."""
        claims = self._claims(columns)
        listed = sorted(claims, key=lambda name: (self._promise(name, claims[name]), name))[:_SHORTLIST]
        attempts = [self._attempt(self._library[name], columns, claims[name], ask) for name in listed]
        marked = [attempt for attempt in attempts if _is_marked(attempt, columns, heading)]
        fits = [self._fit(attempt, marked, columns, heading) for attempt in attempts]
        fits.sort(key=lambda fit: (not fit.marked, -fit.score))
        # When the best template is in doubt, the table does not go to the second best.
        doubted = bool(fits) and fits[0].tier != Tier.STRONG
        return [fit._replace(tier=Tier.WEAK) if doubted and fit.tier == Tier.STRONG else fit for fit in fits]

    def _claims(self, columns: Sequence[Column]) -> dict[str, list[tuple[Column, Claim]]]:
        claims = defaultdict(list)
        for column in columns:
            for claim in self.index.claims(column.label):
                claims[claim.template].append((column, claim))
        return claims

    def _promise(self, name: str, claims: Claims) -> tuple[int, int]:
        """Lower is better: the columns that the template names, against what it lacks; then its size."""
        template = self._library[name]
        return 5 * _lacking(template, claims) - len({column.name for column, _ in claims}), len(template.fields)

    def _attempt(self, template: Template, columns: Sequence[Column], claims: Claims, ask: Ask) -> Attempt:
        """The values are not read for a template that the headers already rule out."""
        witness = (lambda column, kind: Says.NO_ROWS) if _lacking(template, claims) else ask
        return Attempt(self._profile(template.name), claims, bind(template, columns, claims, witness))

    def _fit(self, attempt: Attempt, rivals: Sequence[Attempt], columns: Sequence[Column], heading: Heading) -> Fit:
        """Scores 0.7 for the required fields that are bound, and 0.3 for the share of the table that is explained."""
        template, bindings = attempt.profile.template, attempt.bindings
        weights = weigh(attempt, columns, heading.captions, titled=template.name in heading.names)
        share = weights.explained / (weights.explained + weights.against + _ceded(attempt, rivals) or 1)
        # Of two templates that explain everything, the one that takes more of it comes first.
        score = 0.7 * _coverage(template, bindings) + 0.3 * share * weights.explained / (weights.explained + 0.5)
        score = round(max(0, score - _GENERAL_HANDICAP * template.general), 6)
        marked = any(rival is attempt for rival in rivals)
        if marked and weights.against <= weights.allowance and not self.ruled_out(template, heading, columns):
            return Fit(template, bindings, score, Tier.STRONG, marked)
        alike = len(attempt.sure_fields) >= _WEAK_FIELDS and share >= _WEAK_SHARE and score >= _WEAK_SCORE
        return Fit(template, bindings, score, Tier.WEAK if marked or alike else Tier.NONE, marked)


def _is_marked(attempt: Attempt, columns: Sequence[Column], heading: Heading) -> bool:
    """Whether the table has all that the template needs, and a sign. A date and an amount alone could be anything."""
    template = attempt.profile.template
    fewest = min(len(template.fields), 3 if template.signs and split_amount(template) else 2)
    signed = attempt.profile.is_marked(columns, heading.captions) or is_bare_statement(attempt, columns)
    return (
        _coverage(template, attempt.bindings) == 1
        and _columns_fed(attempt.bindings) >= fewest
        and attempt.guesses < 2
        and (template.name in heading.names or signed)
    )


def _ceded(attempt: Attempt, rivals: Sequence[Attempt]) -> int:
    """How many columns a rival has a field for, and the template has no name for."""
    theirs = {binding.column for rival in rivals for binding in rival.bindings if binding.score > WEAK}
    return len(theirs - attempt.named)


def _columns_fed(bindings: Sequence[Binding]) -> int:
    return len({binding.column for binding in bindings if not binding.rank})


def needs_of(template: Template) -> list[tuple[str, ...]]:
    """The groups of fields of which one must have a column. An amount's sign or side can give the direction."""
    derived = split_amount(template) is not None
    required = [f for f in template.fields if f.required and not (derived and f.type == FieldType.DIRECTION)]
    return [*((field.name,) for field in required), *template.one_of]


def _lacking(template: Template, claims: Claims) -> int:
    """How many of the template's needs no header names, and no guess could meet."""
    named = {claim.field for _, claim in claims} | {field.name for field in template.fields if is_guessable(field)}
    return sum(named.isdisjoint(group) for group in needs_of(template))


def _coverage(template: Template, bindings: Sequence[Binding]) -> float:
    """The share of what the template needs that is bound. One that requires nothing needs half of its fields."""
    bound = {binding.field for binding in bindings}
    if needs := needs_of(template):
        return sum(not bound.isdisjoint(group) for group in needs) / len(needs)
    return min(1, 2 * len(bound) / len(template.fields))
