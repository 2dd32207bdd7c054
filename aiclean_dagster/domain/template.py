"""Templates: the library's, which name business tables, and learned ones, which name `ai_t<n>` tables."""

from enum import StrEnum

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
    aliases: tuple[str, ...] = ()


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
    aliases: tuple[str, ...] = ()

    def field(self, name: str) -> Field:
        return next(field for field in self.fields if field.name == name)


class LearnedTemplate(Template):
    header_md5: str
    status: TemplateStatus = TemplateStatus.DRAFT
    ver: int = 1
    # The captions' unit; another unit makes another layout.
    unit: str | None = None
    # The library template that it weakly resembles (exit A3).
    resembles: str | None = None
    confidence: float = 0
