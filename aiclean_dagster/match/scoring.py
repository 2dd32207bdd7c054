"""Leg 2: how well each library template explains a table."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

from aiclean_dagster.domain.binding import Binding, LearnedAlias, Role
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.status import Tier
from aiclean_dagster.domain.template import FieldType, Template
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.match.assign import Claims, bind
from aiclean_dagster.match.claims import WEAK, Claim, Index, is_split
from aiclean_dagster.match.lexicon import Sense, sense_of
from aiclean_dagster.match.options import Ask
from aiclean_dagster.match.phrases import Phrases, Spellings, lookalike_words
from aiclean_dagster.match.witness import Says

_SHORTLIST = 12
_STRONG_SHARE, _WEAK_SHARE, _WEAK_SCORE = 0.6, 0.3, 0.5
# What one column counts for a template, or against it.
_EXTRA, _TITLE = 0.5, 1.5
_UNKNOWN, _ANOTHERS, _FOREIGN = -0.6, -2.0, -3.5


class Heading(NamedTuple):
    """What the text around a table says, in the words that matter to a match."""

    # The templates that it names, and its words for tables of other kinds.
    names: frozenset[str] = frozenset()
    lookalikes: frozenset[str] = frozenset()


class Fit(NamedTuple):
    template: Template
    bindings: tuple[Binding, ...]
    score: float
    tier: Tier


class Profile:
    """A template's word lists, ready to search."""

    def __init__(self, template: Template) -> None:
        self.template = template
        self.signs, self.extras = Phrases(template.signs), Phrases(template.extras)
        names = [name for field in template.fields for name in (field.label, field.label_en, *field.aliases)]
        own = " , ".join(
            [template.label, template.label_en, template.name, *template.aliases, *template.extras, *names]
        )
        self.own_words = lookalike_words("foreign").find(own) | lookalike_words("titles").find(own)


class Scorer:
    def __init__(self, library: Sequence[Template], aliases: Sequence[LearnedAlias]) -> None:
        self._library = {template.name: template for template in library}
        self._aliases = aliases
        self._profiles: dict[str, Profile] = {}

    @cached_property
    def index(self) -> Index:
        return Index(list(self._library.values()), self._aliases)

    @cached_property
    def _titles(self) -> tuple[Spellings, dict[str, set[str]]]:
        named = defaultdict(set)
        for template in self._library.values():
            for alias in template.aliases:
                named[Spellings.key(alias)].add(template.name)
        return Spellings(alias for template in self._library.values() for alias in template.aliases), named

    def heading(self, title: str, captions: Sequence[str]) -> Heading:
        spellings, named = self._titles
        found = spellings.find(" , ".join([title, *captions]))
        names = frozenset(name for word in found for name in named.get(word, ()))
        return Heading(names, frozenset(lookalike_words("titles").find(title)))

    def ruled_out(self, template: Template, heading: Heading) -> bool:
        return bool(heading.lookalikes and heading.lookalikes - self._profile(template).own_words)

    def fits(self, columns: Sequence[Column], heading: Heading, ask: Ask) -> list[Fit]:
        """The templates that any header names, best first."""
        claims = self._claims(columns)
        listed = sorted(claims, key=lambda name: (-self._promise(name, claims[name]), name))[:_SHORTLIST]
        bound = {name: bind(self._library[name], columns, claims[name], ask) for name in listed}
        complete = [self._library[name] for name in bound if _coverage(self._library[name], bound[name]) == 1]
        fits = []
        for name, bindings in bound.items():
            template = self._library[name]
            weights = self._weights(template, columns, claims[name], bindings, complete, ask)
            fits.append(self._fit(template, columns, bindings, weights, heading))
        return sorted(fits, key=lambda fit: (fit.tier != Tier.STRONG, -fit.score))

    def bindings(self, template: Template, columns: Sequence[Column], ask: Ask) -> tuple[Binding, ...]:
        return bind(template, columns, self._claims(columns)[template.name], ask)

    def _claims(self, columns: Sequence[Column]) -> dict[str, list[tuple[Column, Claim]]]:
        claims = defaultdict(list)
        for column in columns:
            for claim in self.index.claims(column.label):
                claims[claim.template].append((column, claim))
        return claims

    def _promise(self, name: str, claims: Claims) -> float:
        named = {claim.field for _, claim in claims}
        required = [field for field in self._library[name].fields if field.required]
        missing = sum(field.name not in named and field.type != FieldType.DIRECTION for field in required)
        return len({column.name for column, _ in claims}) - 5 * missing

    def _profile(self, template: Template) -> Profile:
        if template.name not in self._profiles:
            self._profiles[template.name] = Profile(template)
        return self._profiles[template.name]

    def _weights(
        self,
        template: Template,
        columns: Sequence[Column],
        claims: Claims,
        bindings: Sequence[Binding],
        complete: Sequence[Template],
        ask: Ask,
    ) -> list[float]:
        """What each column counts for the template, or against it."""
        bound = {binding.column: 1 if binding.score > WEAK else WEAK for binding in bindings if not binding.rank}
        named = {column.name for column, claim in claims if claim.role in (Role.VALUE, Role.PART)}
        named |= {binding.column for binding in bindings}
        others = [self._profile(other) for other in complete if other is not template]
        doubtful = _doubtful(columns)
        profile = self._profile(template)

        def weight(column: Column) -> float:
            label = column.label
            if column.name in bound:
                return bound[column.name]
            if column.name in named:
                return _EXTRA
            if column.name in doubtful or lookalike_words("foreign").find(label) - profile.own_words:
                return _FOREIGN
            if sense_of(label) in _idle():
                return 0
            if _is_stray_amount(template, label):
                return _FOREIGN
            if profile.extras.within(label):
                return _EXTRA
            if any(other.signs.within(label) for other in others):
                return _ANOTHERS
            return _UNKNOWN / 2 if ask(column.name, None) == Says.NOTHING else _UNKNOWN

        return [weight(column) for column in columns]

    def _fit(
        self,
        template: Template,
        columns: Sequence[Column],
        bindings: tuple[Binding, ...],
        weights: list[float],
        heading: Heading,
    ) -> Fit:
        titled = template.name in heading.names
        credit = sum(weight for weight in weights if weight > 0) + _TITLE * titled
        share = credit / (credit - sum(weight for weight in weights if weight < 0) or 1)
        coverage = _coverage(template, bindings)
        fed = len({binding.column for binding in bindings if not binding.rank})
        score = 0.7 * coverage + 0.3 * share * credit / (credit + 0.5)
        signs = self._profile(template).signs
        marked = not template.signs or titled or any(signs.within(column.label) for column in columns)
        enough = fed >= _fewest_columns(template)
        if coverage == 1 and share >= _STRONG_SHARE and marked and enough and not self.ruled_out(template, heading):
            return Fit(template, bindings, score, Tier.STRONG)
        resembles = score >= _WEAK_SCORE and share >= _WEAK_SHARE and fed > 1
        return Fit(template, bindings, score, Tier.WEAK if resembles else Tier.NONE)


def _needs(template: Template) -> list[tuple[str, ...]]:
    """The groups of fields of which one must have a column. An amount's sign or side can give the direction."""
    derived = any(is_split(template, field) for field in template.fields)
    required = [f for f in template.fields if f.required and not (derived and f.type == FieldType.DIRECTION)]
    return [*((field.name,) for field in required), *template.one_of]


def _coverage(template: Template, bindings: Sequence[Binding]) -> float:
    """The share of what the template needs that is bound. One that requires nothing needs half of its fields."""
    bound = {binding.field for binding in bindings}
    if needs := _needs(template):
        return sum(not bound.isdisjoint(group) for group in needs) / len(needs)
    return min(1, 2 * len(bound) / len(template.fields))


def _fewest_columns(template: Template) -> int:
    """A date and an amount alone could be anything, so a template with signs needs three columns."""
    return min(len(template.fields), 3 if template.signs else 2)


def _is_stray_amount(template: Template, label: str) -> bool:
    """A list of people or accounts that also has amounts is a list of payments."""
    has_amounts = any(
        field.required and field.type in (FieldType.MONEY, FieldType.DECIMAL) for field in template.fields
    )
    sense = sense_of(label)
    return "amount" in sense and not has_amounts and not sense & {"fee", "frozen", "balance", "call", "open"}


@cache
def _idle() -> frozenset[Sense]:
    return frozenset(map(sense_of, ["", *words("lookalikes")["idle"].split()]))


@cache
def _doubts() -> tuple[Spellings, Phrases]:
    lists = words("lookalikes")["doubtful"]
    return Spellings(lists["words"].split()), Phrases(lists["unless"].split())


def _doubtful(columns: Sequence[Column]) -> set[str]:
    doubts, excuses = _doubts()
    if any(excuses.within(column.label) for column in columns):
        return set()
    return {column.name for column in columns if doubts.find(column.label)}
