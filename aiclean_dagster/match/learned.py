"""The learned pool: finds the table that a layout belongs in, or drafts a new one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from aiclean_dagster.domain.base import say
from aiclean_dagster.domain.binding import Binding
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.names import header_keys, normalise
from aiclean_dagster.domain.template import UNCATEGORISED, LearnedTemplate, Template
from aiclean_dagster.match.drafts import fields_for, label_from
from aiclean_dagster.match.scoring import Fit

# A layout joins a stored table when it has all of that table's columns, and they are this many, and this much of it.
_FEWEST_SHARED, _SHARED_SHARE = 4, 0.75
_OWN_COLUMN = say("The column keeps its own header.", "该列沿用原表头。")


class LearnedPool:
    def __init__(self, templates: Sequence[LearnedTemplate]) -> None:
        self.by_name = {template.name: template for template in templates}
        self.by_md5 = {template.header_md5: template for template in templates}
        # Nothing is stored until a batch is judged, so its blocks must agree here on the names of new fields.
        self._drafts: dict[str, LearnedTemplate] = {}
        self._widened: dict[str, LearnedTemplate] = {}

    @cached_property
    def _by_header(self) -> dict[str, list[str]]:
        """The fingerprints of the templates, stored or drafted, that have each header."""
        index = defaultdict(list)
        for md5, template in self.by_md5.items():
            for key in _keys(template):
                index[key].append(md5)
        return index

    def extended(self, columns: Sequence[Column], md5: str, unit: str | None) -> LearnedTemplate | None:
        """The one table, stored or drafted, whose columns these are, with a few added."""
        keys = header_keys([column.label for column in columns])
        if md5 in self._drafts or any(not key or " " in key for key in keys):
            return None
        shared = Counter(other for key in keys for other in self._by_header.get(key, ()))
        enough = max(_FEWEST_SHARED, _SHARED_SHARE * len(keys))
        whole = [self.by_md5.get(other) or self._drafts[other] for other, count in shared.items() if count >= enough]
        units = {key: column.unit and column.unit.name for key, column in zip(keys, columns, strict=True)}
        found = [one for one in whole if one.unit == unit and _units(one).items() <= units.items()]
        return found[0] if len(found) == 1 else None

    def draft(self, columns: Sequence[Column], md5: str, unit: str | None, resembled: Fit | None) -> LearnedTemplate:
        """A new template, in the category of the library template that it resembles."""
        if md5 not in self._drafts:
            self._drafts[md5] = LearnedTemplate(
                name="",
                label=label_from(columns),
                category=resembled.template.category if resembled else UNCATEGORISED,
                fields=fields_for(columns),
                header_md5=md5,
                unit=unit,
                resembles=resembled and resembled.template.name,
                confidence=round(resembled.score, 3) if resembled else 0,
            )
            for key in _keys(self._drafts[md5]):
                self._by_header[key].append(md5)
        return self._drafts[md5]

    def take(self, stored: LearnedTemplate, columns: Sequence[Column]) -> LearnedTemplate:
        """The stored template, with a field added for each column that it lacks."""
        have = set(_keys(stored))
        added = [c for c, key in zip(columns, header_keys([c.label for c in columns]), strict=True) if key not in have]
        if not added:
            return stored
        seen = self._widened.get(stored.header_md5, stored)
        named = dict(zip(_keys(seen), seen.fields, strict=True))
        new = fields_for([column for column in added if normalise(column.label) not in named], seen.fields)
        self._widened[stored.header_md5] = seen.model_copy(update={"fields": seen.fields + new})
        reused = tuple(named[key] for column in added if (key := normalise(column.label)) in named)
        return stored.model_copy(update={"fields": stored.fields + reused + new})


def _keys(template: Template) -> list[str]:
    return header_keys([field.label for field in template.fields])


def _units(template: Template) -> dict[str, str | None]:
    return dict(zip(_keys(template), (field.unit for field in template.fields), strict=True))


def own_bindings(template: Template, columns: Sequence[Column]) -> tuple[Binding, ...]:
    """Each column to the learned field that has its header."""
    fields = dict(zip(_keys(template), template.fields, strict=True))
    keyed = zip(columns, header_keys([column.label for column in columns]), strict=True)
    return tuple(Binding(field=fields[key].name, column=column.name, evidence=_OWN_COLUMN) for column, key in keyed)
