"""The learned pool: finds the table that a layout belongs in, or drafts a new one."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

from anyascii import anyascii

from aiclean_dagster.domain.base import say
from aiclean_dagster.domain.binding import Binding
from aiclean_dagster.domain.layout import Column, FlatTable
from aiclean_dagster.domain.names import digest, header_keys, normalise, simplified
from aiclean_dagster.domain.template import SYSTEM_COLUMNS, UNCATEGORISED, Field, FieldType, LearnedTemplate, Template
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.match.lexicon import sense_of
from aiclean_dagster.match.phrases import Spellings

_NAME_LENGTH = 48
_LABEL_LENGTH = 80
# A layout joins a stored table when it has all of that table's columns, and they are this many, and this much of it.
_FEWEST_SHARED, _SHARED_SHARE = 4, 0.75
_OWN_COLUMN = say("The column keeps its own header.", "该列沿用原表头。")


class LearnedPool:
    def __init__(self, templates: Sequence[LearnedTemplate]) -> None:
        self.by_name = {template.name: template for template in templates}
        self.by_md5 = {template.header_md5: template for template in templates}
        # Drafts made here, so that two layouts of one batch that widen the same table name their fields apart.
        self._widened: dict[str, LearnedTemplate] = {}

    @cached_property
    def _by_header(self) -> dict[str, list[LearnedTemplate]]:
        index = defaultdict(list)
        for template in self.by_name.values():
            for key in _keys(template):
                index[key].append(template)
        return index

    def extended(self, columns: Sequence[Column], unit: str | None) -> LearnedTemplate | None:
        """The one stored table whose columns these are, with a few added."""
        keys = header_keys([column.label for column in columns])
        if any(not key or " " in key for key in keys):
            return None
        shared = Counter(template.name for key in keys for template in self._by_header.get(key, ()))
        enough = max(_FEWEST_SHARED, _SHARED_SHARE * len(keys))
        whole = [self.by_name[name] for name, count in shared.items() if count >= enough]
        units = {key: column.unit and column.unit.name for key, column in zip(keys, columns, strict=True)}
        found = [one for one in whole if one.unit == unit and _units(one).items() <= units.items()]
        return found[0] if len(found) == 1 else None

    def take(self, stored: LearnedTemplate, columns: Sequence[Column]) -> LearnedTemplate:
        """The stored template, with a field added for each column that it lacks."""
        have = set(_keys(stored))
        added = [c for c, key in zip(columns, header_keys([c.label for c in columns]), strict=True) if key not in have]
        if not added:
            return stored
        seen = self._widened.get(stored.name, stored)
        named = dict(zip(_keys(seen), seen.fields, strict=True))
        new = _fields([column for column in added if normalise(column.label) not in named], seen.fields)
        self._widened[stored.name] = seen.model_copy(update={"fields": seen.fields + new})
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


def draft(columns: Sequence[Column], md5: str, unit: str | None, resembled: Template | None) -> LearnedTemplate:
    """A new learned template, labelled by its first headers."""
    return LearnedTemplate(
        name="",
        label="、".join([column.label for column in columns if column.label][:3])[:_LABEL_LENGTH] or "无表头数据",
        category=resembled.category if resembled else UNCATEGORISED,
        fields=_fields(columns),
        header_md5=md5,
        unit=unit,
        resembles=resembled and resembled.name,
    )


def titled(template: LearnedTemplate, title: str | None) -> LearnedTemplate:
    """A draft takes the title of its block as its label."""
    label = " ".join((title or "").split())[:_LABEL_LENGTH]
    return template.model_copy(update={"label": label}) if label and template.id is None else template


def content_md5(table: FlatTable) -> str:
    """Stands in for the fingerprint of a block with no header: only a block with the same ends has the same."""
    rows = table.rows.drop_columns("row_no")
    ends = [*rows.slice(0, 5).to_pylist(), *rows.slice(max(0, len(rows) - 5)).to_pylist()]
    return digest([str(len(rows)), *rows.column_names, *map(repr, ends)])


def _fields(columns: Sequence[Column], beside: Collection[Field] = ()) -> tuple[Field, ...]:
    taken = {*SYSTEM_COLUMNS, *(field.name for field in beside)}
    fields = []
    for column in columns:
        stem = name = _ascii_name(column)
        for n in range(2, len(taken) + 3):
            if name not in taken:
                break
            name = f"{stem}_{n}"
        taken.add(name)
        kind = FieldType.IDENTIFIER if _names_identifier(column.label) else FieldType.TEXT
        fields.append(Field(name=name, label=column.label, type=kind, unit=column.unit and column.unit.name))
    return tuple(fields)


def _ascii_name(column: Column) -> str:
    """The header in lower-case ASCII, Chinese as pinyin: 开户银行 is kai_hu_yin_hang."""
    text = simplified(column.label).replace("%", " pct ")
    for word, sound in words("headers")["sounds"].items():
        text = text.replace(word, f" {sound} ")
    spaced = re.sub(r"([\u3400-\u9fff])", r" \1 ", text)
    name = "_".join(re.findall(r"[a-z0-9]+", anyascii(spaced).lower()))[:_NAME_LENGTH].rstrip("_")
    if not name:
        return f"col_{column.source_cols[0]}" if column.source_cols else "col"
    return name if name[0].isalpha() else f"c_{name}"


def _names_identifier(label: str) -> bool:
    sense = sense_of(label)
    identifies = sense & {"code", "idcard", "phone", "imei", "imsi"} or {"number"} < sense - {"and"}
    counts = sense & {
        "count",
        "amount",
        "fee",
        "balance",
        "total",
        "name",
        "type",
        "date",
        "time",
        "duration",
        "address",
    }
    return bool(identifies) and not counts and not _COUNTED.find(label)


_COUNTED = Spellings(["number of", "no of", "数", "量", "率"])
