"""Assigns columns to fields jointly: a field gives up its best column when another field has no other."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from aiclean_dagster.domain.base import Text, say
from aiclean_dagster.domain.binding import Binding, Role
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.template import Field, FieldType, Template
from aiclean_dagster.match.claims import MEASURES, WEAK, Claim, implied_meaning, split_amount
from aiclean_dagster.match.lexicon import is_decisive, meaning_of
from aiclean_dagster.match.options import Ask, Feed, Option, options_for
from aiclean_dagster.match.phrases import foreign_kinds
from aiclean_dagster.match.witness import Says

Claims = Sequence[tuple[Column, Claim]]

# The score of a column that is bound only because nothing else could be.
GUESS = 0.25
_BEAM = 32
_RIVALS = 2


def bind(template: Template, columns: Sequence[Column], claims: Claims, ask: Ask) -> tuple[Binding, ...]:
    """The best bindings of these columns to the template, with rivals for its amount and its date."""
    by_field = defaultdict(list)
    for column, claim in [*claims, *_unnamed(template, columns, claims, ask)]:
        by_field[claim.field].append((column, claim))
    options = {field: options_for(field, by_field[field.name], ask) for field in template.fields}
    chosen = _drop_needless_guess(_solve(options))
    taken = {name for option in chosen.values() for name in option.columns}
    bindings = []
    for field, option in chosen.items():
        rivals = _rivals(options[field], taken) if field is split_amount(template) or is_guessable(field) else []
        for rank, one in enumerate([option, *rivals]):
            bindings += [_binding(field, feed, rank) for feed in one.feeds]
    return tuple(bindings)


def _unnamed(template: Template, columns: Sequence[Column], claims: Claims, ask: Ask) -> Claims:
    """Claims that no alias makes: a column of direction words, or the only date or amount that the table has."""
    spoken_for = {column.name for column, claim in claims if claim.score > WEAK}
    found = []
    for field in template.fields:
        named = {column.name for column, claim in claims if claim.field == field.name}
        if field.type == FieldType.DIRECTION:
            free = (column for column in columns if column.name not in named and column.name not in spoken_for)
            guessed = [column for column in free if ask(column.name, "both_ways") == Says.YES]
        else:
            guessed = _only_one_like(field, columns, ask) if is_guessable(field) and not named else []
        guess = Claim(template.name, field.name, Role.VALUE, GUESS, "")
        found += [(column, guess) for column in guessed if _is_plain(column.label)]
    return found


def is_guessable(field: Field) -> bool:
    return field.required and field.type in (*MEASURES, FieldType.DATE, FieldType.DATETIME)


def _only_one_like(field: Field, columns: Sequence[Column], ask: Ask) -> list[Column]:
    alike = [column for column in columns if implied_meaning(field) <= meaning_of(column.label)]
    if not alike and field.type not in MEASURES:
        alike = [column for column in columns if ask(column.name, "sure_date") == Says.YES]
    return alike if len(alike) == 1 else []


def _is_plain(label: str) -> bool:
    """Whether nothing in the header says that the column is about something else."""
    return not (is_decisive(meaning_of(label)) or foreign_kinds(label))


def _solve(options: Mapping[Field, list[Option]]) -> dict[Field, Option]:
    """The heaviest choice of options that share no column; exact unless dozens of fields want the same columns."""
    fields = [field for field in options if options[field]]
    last_wanted = {name: n for n, field in enumerate(fields) for option in options[field] for name in option.columns}
    states: dict[frozenset[str], tuple[float, dict[Field, Option]]] = {frozenset(): (0, {})}
    for n, field in enumerate(fields):
        steps = [(total, used, chosen) for used, (total, chosen) in states.items()]
        steps += [
            (total + _weight(field, option), used | option.columns, chosen | {field: option})
            for total, used, chosen in steps
            for option in options[field]
            if used.isdisjoint(option.columns)
        ]
        states = {}
        for total, used, chosen in sorted(steps, key=lambda step: -round(step[0], 9)):
            if len(states) < _BEAM:
                states.setdefault(frozenset(name for name in used if last_wanted[name] > n), (total, chosen))
    return next(iter(states.values()))[1]


def _weight(field: Field, option: Option) -> float:
    """Cubed, so that two doubtful bindings do not outweigh a sure one."""
    return option.score**3 * (8 if field.required and field.type != FieldType.DIRECTION else 1)


def _drop_needless_guess(chosen: dict[Field, Option]) -> dict[Field, Option]:
    """Where money in and out have a column each, a vague header is not taken for the direction."""
    if not any(feed.role == Role.IN for option in chosen.values() for feed in option.feeds):
        return chosen
    return {f: option for f, option in chosen.items() if f.type != FieldType.DIRECTION or _is_named(f, option.feeds[0])}


def _is_named(field: Field, feed: Feed) -> bool:
    return feed.alias not in ("", *field.weak_aliases)


def _rivals(options: Sequence[Option], taken: set[str]) -> list[Option]:
    rivals: list[Option] = []
    for option in options:
        whole = len(option.feeds) == 2 or option.feeds[0].role == Role.VALUE
        if whole and option.columns.isdisjoint(taken.union(*(rival.columns for rival in rivals))):
            rivals.append(option)
    return rivals[:_RIVALS]


def _binding(field: Field, feed: Feed, rank: int) -> Binding:
    return Binding(
        field=field.name,
        column=feed.column.name,
        role=feed.role,
        rank=rank,
        score=round(min(feed.score, 1), 3),
        evidence=_evidence(feed),
        by_values=field.type == FieldType.DIRECTION and not _is_named(field, feed),
    )


def _evidence(feed: Feed) -> Text:
    if not feed.alias:
        return say("No other column could be this field.", "没有其他列可能对应此字段。")
    en, zh = f'The header reads as "{feed.alias}"', f"表头与“{feed.alias}”同义"
    if feed.values == Says.YES:
        return say(f"{en}, and the values agree.", f"{zh}，取值也相符。")
    if feed.values == Says.NOTHING:
        return say(f"{en}; the column is empty.", f"{zh}；该列为空。")
    return say(f"{en}.", f"{zh}。")
