"""Which fields a header may name: an index of every template's labels and aliases, by meaning."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from aiclean_dagster.domain.binding import LearnedAlias, Role
from aiclean_dagster.domain.names import normalise
from aiclean_dagster.domain.template import Field, FieldType, Template
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.match.lexicon import Sense, is_unknown, listed, meaning_of, readings
from aiclean_dagster.match.likeness import AlikeNames

# A header that names a field only for want of a better one scores this, or a little less.
WEAK = 0.6
MEASURES = (FieldType.MONEY, FieldType.DECIMAL)
_PART, _BORROWED, _LEARNED, _ALIKE = 0.7, 0.85, 0.55, 0.45
_PARTY = 0.8
_OUTSHONE = 0.7


class Claim(NamedTuple):
    """A header is a name for a field, to this degree."""

    template: str
    field: str
    role: Role
    score: float
    alias: str


def split_amount(template: Template) -> Field | None:
    """The amount whose sign or side can give the template its direction."""
    if not any(field.type == FieldType.DIRECTION for field in template.fields):
        return None
    amounts = [field for field in template.fields if field.type in MEASURES]
    return next((field for field in amounts if field.required), next(iter(amounts), None))


def implied_meaning(field: Field) -> Sense:
    return frozenset(words("headers")["implied"].get(field.type, "").split())


class Index:
    """A template that lists no `extras` is taken to be briefly written, and its names are read more freely."""

    def __init__(self, templates: Sequence[Template], learned: Sequence[LearnedAlias] = ()) -> None:
        self._by_sense: dict[Sense, list[Claim]] = defaultdict(list)
        self._learned: dict[str, list[Claim]] = defaultdict(list)
        self._alike: AlikeNames[Claim] = AlikeNames()
        self._brief = {template.name for template in templates if not template.extras}
        self._fields = {(template.name, field.name): field for template in templates for field in template.fields}
        self.claims = lru_cache(maxsize=16384)(self._claims)
        for template in templates:
            self._add(template)
        for one in (one for one in learned if (one.template, one.field) in self._fields):
            self._learned[normalise(one.label)].append(Claim(one.template, one.field, one.role, _LEARNED, one.label))

    def _add(self, template: Template) -> None:
        for sense, claim in _entries(template):
            self._by_sense[sense].append(claim)
        for field in template.fields if template.name in self._brief else ():
            for name in filter(None, (field.label, field.label_en, *field.aliases)):
                self._alike.add(name, implied_meaning(field), Claim(template.name, field.name, Role.VALUE, 0, name))

    def _claims(self, label: str) -> list[Claim]:
        """The header's best claim on each field, in each role."""
        claims = self._by_meaning(label)
        sure = {claim.template for claim in claims if claim.score > WEAK}
        alike = [claim._replace(score=_ALIKE + likeness / 4) for claim, likeness in self._alike.find(label)]
        others = [*self._learned.get(normalise(label), ()), *alike, *self._borrowed(claims)]
        return _best([*claims, *(claim for claim in others if claim.template not in sure)])

    def _borrowed(self, claims: Sequence[Claim]) -> Iterator[Claim]:
        """A brief template's field answers to the aliases of a full template's field that has the same label."""
        for claim in claims if self._brief else ():
            if claim.template not in self._brief and claim.role == Role.VALUE and claim.score > WEAK:
                lender = self._fields[claim.template, claim.field]
                for same in (one for name in (lender.label, lender.label_en) for one in self._by_meaning(name)):
                    if same.template in self._brief and same.role == Role.VALUE and same.score > WEAK:
                        yield same._replace(score=same.score * claim.score * _BORROWED)

    def _by_meaning(self, label: str) -> list[Claim]:
        """What a looser reading names counts for less, or for nothing, beside what a closer one names."""
        found: list[Claim] = []
        for sense, weight in readings(label):
            closer = {claim.template: claim for claim in sorted(found, key=lambda claim: claim.score)}
            for claim in self._by_sense.get(sense, ()):
                if score := _beside(claim, closer.get(claim.template)):
                    found.append(claim._replace(score=score * weight))
        return found


def _beside(claim: Claim, closer: Claim | None) -> float:
    if closer is None or (closer.score <= WEAK < claim.score):
        return claim.score
    return 0 if closer.role == Role.PART or claim.score <= WEAK else claim.score * _OUTSHONE


def _best(claims: Iterable[Claim]) -> list[Claim]:
    return list({claim[:3]: claim for claim in sorted(claims, key=lambda claim: claim.score)}.values())


@lru_cache(maxsize=64)
def _entries(template: Template) -> list[tuple[Sense, Claim]]:
    """Every key that names one of the template's fields. What is listed prevails over what is implied."""
    names = [(field, *name) for field in template.fields for name in _names(field)]
    found = [(meaning_of(alias), field, role, score, alias) for field, alias, role, score in names]
    spoken_for = {sense: score for sense, _, _, score, _ in sorted(found, key=lambda entry: entry[3])}
    amount = split_amount(template)
    found += [
        (sense, field, role, score * weight, alias)
        for field, alias, listed_role, score in names
        for sense, role, weight in (_variants(alias, field, field is amount) if listed_role == Role.VALUE else ())
        if (_may_imply(score * weight, spoken_for.get(sense)) if role == Role.VALUE else score > WEAK)
    ]
    found.sort(key=lambda entry: entry[3])
    best = {(sense, field.name, role): (score, alias) for sense, field, role, score, alias in found if sense}
    return [(sense, Claim(template.name, field, role, *rest)) for (sense, field, role), rest in best.items()]


def _may_imply(score: float, listed_score: float | None) -> bool:
    return listed_score is None or listed_score <= WEAK < score


def _names(field: Field) -> Iterator[tuple[str, Role, float]]:
    """The label comes first, unless the aliases give it a place among them."""
    placed = set(map(meaning_of, field.aliases + field.weak_aliases))
    own = ["" if meaning_of(name) in placed else name for name in (field.label, field.label_en, field.name)]
    for place, alias in enumerate(filter(None, (own[0], *field.aliases, *own[1:]))):
        yield alias, Role.VALUE, 0.85 + 0.15 * 0.9**place
    for place, alias in enumerate(field.weak_aliases):
        yield alias, Role.VALUE, WEAK - 0.005 * min(place, 8)
    for alias in field.part_of:
        yield alias, Role.PART, _PART


def _variants(alias: str, field: Field, has_sides: bool) -> Iterator[tuple[Sense, Role, float]]:
    """What else an alias implies: itself with or without its type's word, its sides, its payer and its payee."""
    sense, implied = meaning_of(alias) - listed("faint"), implied_meaning(field)
    forms = [(sense, 1.0), (sense | implied, 0.98)]
    if _is_telling(sense - implied):
        forms.append((sense - implied, 0.9 if field.type == FieldType.DIRECTION or is_unknown(sense) else WEAK))
    if alias == field.label and _is_telling(sense - listed("soft")):
        forms.append((sense - listed("soft"), WEAK))
    for form, weight in forms:
        yield form, Role.VALUE, weight
        if "other" in form:
            yield from _parties(form - {"other"}, weight * _PARTY)
    if has_sides and sense.isdisjoint({"in", "out", "pay"}):
        for role in (Role.IN, Role.OUT):
            for side in words("headers")["sides"][role]:
                yield from ((sense | {side}, role, 1), (sense - implied | {side}, role, 0.99))


def _is_telling(sense: Sense) -> bool:
    return bool(sense - listed("soft") - {"number", "name"})


def _parties(rest: Sense, weight: float) -> Iterator[tuple[Sense, Role, float]]:
    """A verb names a party only with something after it: 付款账号 does, and 付款 does not."""
    for role in (Role.SENDER, Role.RECEIVER):
        lists = words("headers")["parties"][role]
        for party in lists["nouns"] + (lists["verbs"] if rest else []):
            yield rest | {party}, role, weight
