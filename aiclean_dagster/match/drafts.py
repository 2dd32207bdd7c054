"""A new learned template: its label, and a field with a readable name for each column."""

import re
from collections.abc import Collection, Sequence
from itertools import count

from anyascii import anyascii

from aiclean_dagster.domain.layout import Column, FlatTable
from aiclean_dagster.domain.names import digest, normalise, simplified
from aiclean_dagster.domain.template import SYSTEM_COLUMNS, Field, FieldType, LearnedTemplate
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.match.lexicon import is_unknown, listed, sense_of

_NAME_LENGTH = 48
_LABEL_LENGTH = 80
_END_ROWS = 5
_COUNTED = re.compile(r"\b(number|no\.?) of\b|[数量率]\W*(\(.*\))?$", re.IGNORECASE)


def label_from(columns: Sequence[Column]) -> str:
    return "、".join([column.label for column in columns if column.label][:3])[:_LABEL_LENGTH] or "无表头数据"


def titled(template: LearnedTemplate, title: str | None) -> LearnedTemplate:
    """A draft takes the title of its block as its label."""
    label = " ".join((title or "").split())[:_LABEL_LENGTH]
    return template.model_copy(update={"label": label}) if label and template.id is None else template


def content_md5(table: FlatTable) -> str:
    """Stands in for the fingerprint of a block with no header: only a block with the same ends has the same."""
    rows = table.rows.drop_columns("row_no")
    ends = [*rows.slice(0, _END_ROWS).to_pylist(), *rows.slice(max(0, len(rows) - _END_ROWS)).to_pylist()]
    return digest([str(len(rows)), *rows.column_names, *map(repr, ends)])


def fields_for(columns: Sequence[Column], beside: Collection[Field] = ()) -> tuple[Field, ...]:
    """Text fields under the columns' own headers, named apart from each other and from those `beside` them.

    Headers that sound alike are numbered in the order of their text, so that moving a column renames nothing.
    """
    taken = {*SYSTEM_COLUMNS, *(field.name for field in beside)}
    names = {}
    for column in sorted(columns, key=lambda column: normalise(column.label)):
        stem = _ascii_name(column)
        name = stem if stem not in taken else next(new for n in count(2) if (new := f"{stem}_{n}") not in taken)
        taken.add(name)
        names[column.name] = name
    return tuple(_field(names[column.name], column) for column in columns)


def _field(name: str, column: Column) -> Field:
    kind = FieldType.IDENTIFIER if _names_identifier(column.label) else FieldType.TEXT
    return Field(name=name, label=column.label, type=kind, unit=column.unit and column.unit.name)


def _ascii_name(column: Column) -> str:
    """The header in lower-case ASCII, Chinese as pinyin: 开户银行 is kai_hu_yin_hang. The end of a long path stays."""
    text = simplified(column.label).replace("%", " pct ")
    for word, sound in words("headers")["sounds"].items():
        text = text.replace(word, f" {sound} ")
    parts = re.findall(r"[a-z0-9]+", anyascii(re.sub(r"([\u3400-\u9fff])", r" \1 ", text)).lower())
    while len(parts) > 2 and len("_".join(parts)) > _NAME_LENGTH:
        del parts[len(parts) // 2]
    name = "_".join(parts)[:_NAME_LENGTH]
    if not name:
        return f"col_{column.source_cols[0]}" if column.source_cols else "col"
    return name if name[0].isalpha() else f"c_{name}"


def _names_identifier(label: str) -> bool:
    """Whether the header says that its digits are a name. Columns that it misses are known by their values."""
    sense = sense_of(label.rpartition("/")[2])
    numbered = "number" in sense and (not label.isascii() or bool(sense & listed("numbered")))
    identifies = numbered or (bool(sense & listed("identifying")) and not is_unknown(sense))
    return (identifies or "code" in sense) and sense.isdisjoint(listed("measuring")) and not _COUNTED.search(label)
