"""A bare 账号, 户名 or IBAN may head the holder's column or the other party's: the cells tell which."""

import re
from collections.abc import Sequence
from itertools import pairwise

from aiclean_dagster.domain.base import say
from aiclean_dagster.domain.binding import Binding, Role
from aiclean_dagster.domain.layout import FlatTable
from aiclean_dagster.domain.template import Template
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.match.constants import CaptionReader
from aiclean_dagster.match.lexicon import meaning_of

_BARE = frozenset({"account", "number", "iban", "name"})
_ROWS = 200
# Some people have two accounts, and some accounts two spellings of their name.
_MOST_PAIRS_EACH = 1.5
_FEWEST_REPEATS = 2
_EVIDENCE = say(
    "Its values are not the holder's: they change with the other party.", "该列取值随交易对方变化，不是本方信息。"
)


def with_other_party(
    template: Template, bindings: tuple[Binding, ...], table: FlatTable, captions: CaptionReader
) -> tuple[Binding, ...]:
    """The bindings, with such a column moved from the holder's field to the other party's, if that has none."""
    fields, bound = {field.name for field in template.fields}, {binding.field for binding in bindings}
    others = {own: other for other, own in words("direction")["own_fields"].items() if other in fields}
    bare = {column.name for column in table.layout.columns if frozenset() < meaning_of(column.label) <= _BARE}
    holders = [one for one in bindings if one.field in others and one.role == Role.VALUE]
    open_ = [one for one in holders if one.column in bare and others[one.field] not in bound]
    open_ = [one for one in open_ if _varies(_head(table, one))]
    if not open_:
        return bindings
    cells = {one: _head(table, one) for one in holders}
    stated = {constant.field: constant.value for constant in captions.constants(table.block.captions, ())}
    parties = [_head(table, one) for one in bindings if one.field in others.values()]
    disowned = [one for one in open_ if one.field in stated and _never_has(cells[one], stated[one.field])]
    moved = [one for one in disowned if (_goes_with(cells[one], parties, 0) if parties else _is_scattered(cells[one]))]
    # Where another of the holder's columns changes too, the file has several holders.
    rest = [one for one in holders if one not in moved and _varies(cells[one])]
    parties += [cells[one] for one in moved]
    if len(rest) == 1 and rest[0] in open_ and _goes_with(cells[rest[0]], parties, _FEWEST_REPEATS):
        moved += rest
    change = {"evidence": _EVIDENCE, "by_values": True}
    return tuple(b.model_copy(update={"field": others[b.field], **change}) if b in moved else b for b in bindings)


def _head(table: FlatTable, binding: Binding) -> list[str | None]:
    return table.rows[binding.column][:_ROWS].to_pylist()


def _varies(cells: Sequence[str | None]) -> bool:
    return len(set(cells) - {None}) > 1


def _never_has(cells: Sequence[str | None], holder: str) -> bool:
    """False if either is masked, since then it cannot be told."""
    own, *keys = (re.sub(r"[^\w*＊]", "", text) for text in (holder, *filter(None, set(cells))))
    return not any(key in own or own in key or re.search("[*＊]", own + key) for key in keys if key)


def _is_scattered(cells: Sequence[str | None]) -> bool:
    """A holder's own accounts are few, or come in runs."""
    return len(set(cells) - {None}) > 2 and 2 * sum(a != b for a, b in pairwise(cells)) > len(cells)


def _goes_with(cells: Sequence[str | None], parties: Sequence[Sequence[str | None]], repeats: int) -> bool:
    """Whether each value has a party of its own, and so many rows repeat such a pair."""
    rows = [(cell, frozenset(party)) for cell, *party in zip(cells, *parties, strict=True) if cell and any(party)]
    pairs = set(rows)
    fewest = min((len(set(side)) for side in zip(*pairs, strict=True)), default=0)
    return fewest > 1 and len(pairs) < _MOST_PAIRS_EACH * fewest and len(rows) - len(pairs) >= repeats
