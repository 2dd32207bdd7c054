"""Fields that are filled from the captions around a table, such as 户名：张三, or from an amount's header."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache, cached_property, lru_cache

from aiclean_dagster.domain.binding import Binding, Constant
from aiclean_dagster.domain.block import Caption
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.template import Field, FieldType, Template
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.match.claims import split_amount
from aiclean_dagster.match.lexicon import Sense, listed, meaning_of, readings, sense_of
from aiclean_dagster.match.phrases import Spellings
from aiclean_dagster.match.witness import fits, is_blank, kind_of

# An identifier with words after it, as in 62220001(人民币).
_NOTED = re.compile(r"([\w@.*+ -]{5,}[\w*])\s*(?:[(（]\D*|[\u4e00-\u9fff]\D{3,})", re.ASCII)


class CaptionReader:
    """Reads one template's constants. Only the owner's fields are filled, never the other party's."""

    def __init__(self, template: Template) -> None:
        self._template = template

    @cached_property
    def _fields(self) -> dict[Sense, tuple[Field, int]]:
        declared = any(field.captions for field in self._template.fields)
        found: dict[Sense, tuple[Field, int]] = {}
        for field in self._template.fields:
            for place, label in enumerate(field.captions if declared else _own_labels(field)):
                found.setdefault(meaning_of(label), (field, place))
        return found

    def constants(self, captions: Sequence[Caption], bound: Collection[str]) -> tuple[Constant, ...]:
        """A value for each unbound field that the captions state; none where its best label has two values."""
        stated: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        for caption in captions:
            found = (self._fields[sense] for sense, _ in readings(caption.label) if sense in self._fields)
            field, place = next(found, (None, 0))
            value = caption.value.strip(" \t[]【】'\"")
            if field and field.type == FieldType.IDENTIFIER and (noted := _NOTED.fullmatch(value)):
                value = noted[1]
            if field and field.name not in bound and _is_value(field, caption.label, value):
                stated[field.name][place].add(value)
        best = {name: by_place[min(by_place)] for name, by_place in stated.items()}
        return tuple(Constant(field=name, value=min(values)) for name, values in best.items() if len(values) == 1)


def currency_of(template: Template, bindings: Sequence[Binding], columns: Sequence[Column]) -> tuple[Constant, ...]:
    """The currency that the amount's header names, unless a column gives one or a rival amount names another."""
    amount, labels = split_amount(template), {column.name: column.label for column in columns}
    feeds = (binding for binding in bindings if amount and binding.field == amount.name)
    named = [(binding.rank, name) for binding in feeds for name in _currencies_in(labels[binding.column])]
    if len({name for _, name in named}) != 1 or min(named)[0]:
        return ()
    bound = {binding.field for binding in bindings}
    fields = (field for field in template.fields if kind_of(field) == "currency" and field.name not in bound)
    return tuple(Constant(field=field.name, value=named[0][1]) for field in fields)


@lru_cache(maxsize=4096)
def _currencies_in(label: str) -> set[str]:
    return _currencies().find(label)


@cache
def _currencies() -> Spellings:
    """元, ¥ and $ are not among them, since each stands for several currencies."""
    meanings = words("headers")["meanings"]
    return Spellings(f"{meanings['money']} {meanings['cny']} £ €".upper().split())


def _own_labels(field: Field) -> tuple[str, ...]:
    """For a template that lists no captions: the names of its optional text fields."""
    is_text = field.type in (FieldType.TEXT, FieldType.IDENTIFIER)
    if field.required or not is_text or sense_of(field.label) & listed("not_the_owners"):
        return ()
    return tuple(filter(None, (field.label, field.label_en, *field.aliases)))


def _is_value(field: Field, label: str, value: str) -> bool:
    """Whether the caption states a value of the field's kind. "Account: Savings" gives no account number."""
    if not any(map(str.isalnum, value)) or is_blank(value) or value.lower() in words("witnesses")["unchosen"]:
        return False
    if field.type == FieldType.IDENTIFIER and "number" not in sense_of(label) and not fits("account", value):
        return False
    kind = kind_of(field)
    return kind is None or (field.type != FieldType.DIRECTION and fits(kind, value))
