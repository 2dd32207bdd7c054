"""Templates: the library's, which name business tables, and learned ones, which name `ai_t<n>` tables."""

import re
from collections import Counter
from enum import StrEnum
from typing import Self

from pydantic import model_validator

from aiclean_dagster.domain.base import Value
from aiclean_dagster.domain.status import TemplateStatus

UNCATEGORISED = ("其他", "待归类")

# On every loaded row, so no field may take these names.
SYSTEM_COLUMNS = (
    "id",
    "ai_job_id",
    "ai_rule_ver",
    "case_id",
    "file_id",
    "sheet_id",
    "block_no",
    "block_title",
    "row_no",
    "col_no",
    "category",
    "create_time",
    "extra",
)
# The longest name that PostgreSQL keeps whole.
MAX_NAME_LENGTH = 63
_NAME = re.compile(rf"[a-z][a-z0-9_]{{0,{MAX_NAME_LENGTH - 1}}}")
_TAKEN_TABLE = re.compile(r"(ai|duckdb|sqlite|pg)_.*|govern_tree|own_table")
_DIRECTIONS = ("in", "out", "neutral")
_MAX_SCALE = 18


def _require(holds: object, en: str, zh: str) -> None:
    if not holds:
        raise ValueError(f"{en}（{zh}）")


def _require_safe(name: str) -> None:
    _require(
        _NAME.fullmatch(name),
        f'"{name}" cannot be a name: use up to {MAX_NAME_LENGTH} of a-z, 0-9 and _, starting with a letter',
        f"名称须以小写字母开头，只含小写字母、数字和下划线，最长 {MAX_NAME_LENGTH} 个字符；中文请写在 label 中",
    )


class FieldType(StrEnum):
    TEXT = "text"
    # Text that is a number only in looks: an account, an ID, a phone.
    IDENTIFIER = "identifier"
    INTEGER = "integer"
    DECIMAL = "decimal"
    # A decimal in the currency's main unit.
    MONEY = "money"
    DATE = "date"
    DATETIME = "datetime"
    # Whole seconds.
    DURATION = "duration"
    # One of the field's `choices`: in, out, and perhaps neutral.
    DIRECTION = "direction"


class Field(Value):
    name: str
    label: str
    label_en: str = ""
    type: FieldType = FieldType.TEXT
    required: bool = False
    unit: str | None = None
    # Decimal places; a table's column widens when a file needs more.
    scale: int = 2
    choices: tuple[str, ...] = ()
    # Other headers for it, best first.
    aliases: tuple[str, ...] = ()
    # Headers that feed it only when no better column does.
    weak_aliases: tuple[str, ...] = ()
    # Headers of columns that hold it together with another field.
    part_of: tuple[str, ...] = ()
    # Labels outside the table, such as 户名, whose value fills it when no column does.
    captions: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require_safe(self.name)
        _require(
            self.name not in SYSTEM_COLUMNS,
            f'every table already has a column "{self.name}": give the field another name',
            f"{self.name} 是系统列名，请改用其他名称",
        )
        _require(
            0 <= self.scale <= _MAX_SCALE, f"scale must be from 0 to {_MAX_SCALE}", f"小数位数须为 0 至 {_MAX_SCALE}"
        )
        _require(
            not self.choices or (self.type == FieldType.DIRECTION and set(self.choices) <= set(_DIRECTIONS)),
            f"choices are for a direction field, and are among {', '.join(_DIRECTIONS)}",
            f"choices 仅用于 direction 类型的字段，可选值为 {'、'.join(_DIRECTIONS)}",
        )
        return self


class Template(Value):
    # None until it is stored.
    id: int | None = None
    # The table's name; empty for a learned template until it is stored.
    name: str
    label: str
    label_en: str = ""
    category: tuple[str, str] = UNCATEGORISED
    fields: tuple[Field, ...]
    # Groups of fields of which at least one is required.
    one_of: tuple[tuple[str, ...], ...] = ()
    # Words in the title of such a table.
    aliases: tuple[str, ...] = ()
    # Words that mark such a table. If any are listed, a header or the title must have one.
    signs: tuple[str, ...] = ()
    # Words in the headers of columns that such a table may have, though no field takes them.
    extras: tuple[str, ...] = ()
    # It gives way to a more particular template that fits about as well.
    general: bool = False

    def field(self, name: str) -> Field:
        return next(field for field in self.fields if field.name == name)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_as_table()
        names = Counter(field.name for field in self.fields)
        twice = ", ".join(name for name, count in names.items() if count > 1)
        _require(not twice, f"more than one field is named {twice}", f"字段名重复：{twice}")
        unknown = ", ".join(name for group in self.one_of for name in group if name not in names)
        _require(not unknown, f"one_of names {unknown}, which is not a field", f"one_of 中的 {unknown} 不是字段名")
        _require(all(self.one_of), "one_of has an empty group", "one_of 中有空的分组")
        return self

    def _check_as_table(self) -> None:
        _require_safe(self.name)
        _require(
            not _TAKEN_TABLE.fullmatch(self.name),
            f'the table name "{self.name}" is reserved: give the template another name',
            f"{self.name} 是保留的表名，请改用其他名称",
        )
        _require(self.fields, "a template needs at least one field", "模板至少要有一个字段")
        _require(
            self.label.strip() and all(field.label.strip() for field in self.fields),
            "the template and each field need a label",
            "模板和每个字段都须填写 label",
        )


class LearnedTemplate(Template):
    header_md5: str
    status: TemplateStatus = TemplateStatus.DRAFT
    ver: int = 1
    # The captions' unit; another unit makes another layout.
    unit: str | None = None
    # The library template that it weakly resembles (exit A3).
    resembles: str | None = None
    confidence: float = 0

    def _check_as_table(self) -> None:
        _require(
            re.fullmatch(r"(ai_t[0-9]+)?", self.name), "a learned table is named ai_t<n>", "自学习表的名称须为 ai_t<n>"
        )
