"""Which fields a header may name: an index of every template's labels and aliases, by meaning."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from aiclean_dagster.domain.binding import LearnedAlias, Role
from aiclean_dagster.domain.names import normalise
from aiclean_dagster.domain.template import Field, FieldType, Template
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.match.lexicon import Sense, key_of, listed, readings, sense_of

WEAK = 0.6
_LEARNED = 0.55
_MEASURES = (FieldType.MONEY, FieldType.DECIMAL)


class Claim(NamedTuple):
    """A header is a name for a field, to this degree."""

    template: str
    field: str
    role: Role
    score: float
    alias: str


def is_split(template: Template, field: Field) -> bool:
    """Whether the field is the amount whose sign or side gives the template its direction."""
    amounts = (one for one in template.fields if one.type in _MEASURES and one.required)
    return field is next(amounts, None) and any(one.type == FieldType.DIRECTION for one in template.fields)


class Index:
    def __init__(self, templates: Sequence[Template], learned: Sequence[LearnedAlias] = ()) -> None:
        self._by_sense: dict[Sense, list[Claim]] = defaultdict(list)
        self._learned: dict[str, list[Claim]] = defaultdict(list)
        self._found: dict[str, list[Claim]] = {}
        for template in templates:
            for field in template.fields:
                for (sense, role), (score, alias) in _entries(template, field).items():
                    self._by_sense[sense].append(Claim(template.name, field.name, role, score, alias))
        fields = {(template.name, field.name) for template in templates for field in template.fields}
        for one in learned:
            if (one.template, one.field) in fields:
                self._learned[normalise(one.label)].append(
                    Claim(one.template, one.field, one.role, _LEARNED, one.label)
                )

    def claims(self, label: str) -> list[Claim]:
        """The best claim of the header on each field, in each role."""
        if label not in self._found:
            shipped = self._shipped(label)
            taken = {claim.template for claim in shipped if claim.score > WEAK}
            learned = [claim for claim in self._learned.get(normalise(label), ()) if claim.template not in taken]
            self._found[label] = shipped + learned
        return self._found[label]

    def _shipped(self, label: str) -> list[Claim]:
        best: dict[tuple[str, str, Role], Claim] = {}
        for sense, weight in readings(label):
            for claim in self._by_sense.get(sense, ()):
                key = claim.template, claim.field, claim.role
                if key not in best or best[key].score < claim.score * weight:
                    best[key] = claim._replace(score=claim.score * weight)
        shared = {claim.template for claim in best.values() if claim.role == Role.PART}
        return [claim for claim in best.values() if claim.role == Role.PART or claim.template not in shared]


def _entries(template: Template, field: Field) -> dict[tuple[Sense, Role], tuple[float, str]]:
    """Every key that names the field, with its score and the alias that it comes from. Listed ones prevail."""
    names = list(_names(field))
    entries = {(key_of(sense_of(alias)), Role.PART): (WEAK + 0.1, alias) for alias in field.part_of}
    for alias, score in names:
        entries.setdefault((key_of(sense_of(alias)), Role.VALUE), (score, alias))
    split = is_split(template, field)
    for alias, score in names:
        for sense, role, weight in _variants(key_of(sense_of(alias)), field, alias == field.label, split):
            if sense and (role == Role.VALUE or score > WEAK):
                entries.setdefault((sense, role), (score * weight, alias))
    return entries


def _names(field: Field) -> Iterator[tuple[str, float]]:
    own = [name for name in (field.label, field.label_en) if name and name not in field.aliases]
    for place, alias in enumerate([*own[:1], *field.aliases, *own[1:], field.name]):
        yield alias, 0.85 + 0.15 * 0.9**place
    for place, alias in enumerate(field.weak_aliases):
        yield alias, WEAK - 0.005 * min(place, 8)


def _variants(sense: Sense, field: Field, is_label: bool, split: bool) -> Iterator[tuple[Sense, Role, float]]:
    """What else an alias implies: itself with or without its type's word, its sides, its payer and its payee."""
    implied = {words("headers")["implied"].get(field.type, "")} - {""}
    bare = sense - implied
    forms = [(sense, 1.0), (sense | implied, 0.98)]
    if bare - listed("soft") - {"number", "name"}:
        forms.append((bare, WEAK if field.type != FieldType.DIRECTION else 0.9))
    for form, weight in forms:
        yield form, Role.VALUE, weight
        if "other" in form:
            yield from _parties(form - {"other"}, weight)
    if is_label and (plain := sense - listed("soft")) - {"number", "name"}:
        yield plain, Role.VALUE, WEAK
    if split and not sense & {"in", "out", "pay"}:
        for role in (Role.IN, Role.OUT):
            for side in _role_words(role):
                yield sense | {side}, role, 1
                yield bare | {side}, role, 0.99


def _parties(rest: Sense, weight: float) -> Iterator[tuple[Sense, Role, float]]:
    for role in (Role.SENDER, Role.RECEIVER):
        nouns, verbs = _role_words(role)[:2], _role_words(role)[2:]
        for party in nouns + (verbs if rest else []):
            yield rest | {party}, role, weight * 0.8


def _role_words(role: Role) -> list[str]:
    return words("headers")["roles"][role].split()
