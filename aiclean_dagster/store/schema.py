"""The metadata tables. This is their one definition: `sql/ai_clean.sql` is generated from it."""

from datetime import UTC, datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from aiclean_dagster.domain.advice import Advice
from aiclean_dagster.domain.base import Finding, Text
from aiclean_dagster.domain.binding import Binding, LearnedAlias, Match
from aiclean_dagster.domain.block import Block
from aiclean_dagster.domain.decision import Decision, Question
from aiclean_dagster.domain.layout import Layout
from aiclean_dagster.domain.rule import ColumnReport, Hint, Verdict
from aiclean_dagster.domain.status import BatchStage, Exit, JobStatus, MatchedBy, SheetState, TemplateStatus, Tier

# The newest revision in migrations/versions.
FORMAT = "0001"

metadata = sa.MetaData()


class Json(sa.TypeDecorator[Any]):
    """A typed value, kept as JSON text."""

    impl = sa.Text
    cache_ok = True

    def __init__(self, shape: Any) -> None:
        super().__init__()
        self.shape = shape

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.shape)

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str | None:
        return None if value is None else self._adapter.dump_json(value).decode()

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:
        return None if value is None else self._adapter.validate_json(value)


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0)


def _choice(values: type[StrEnum]) -> sa.Enum:
    return sa.Enum(values, native_enum=False, length=32, values_callable=lambda members: [m.value for m in members])


def _count(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, nullable=False, server_default="0")


def _table(name: str, comment: str, *items: sa.schema.SchemaItem) -> sa.Table:
    # Ids are written into case files and Dagster's history, so SQLite must never hand one out twice.
    return sa.Table(
        name,
        metadata,
        sa.Column("id", sa.Integer, primary_key=True),
        *items,
        sa.Column("create_time", sa.DateTime, nullable=False, default=now, server_default=sa.func.now()),
        comment=comment,
        sqlite_autoincrement=True,
    )


def _field_columns() -> list[sa.Column[Any]]:
    return [
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("type", sa.Text),
        sa.Column("unit", sa.Text),
        sa.Column("required", sa.Boolean, nullable=False),
        sa.Column("spec", Json(dict[str, Any]), nullable=False),
    ]


# Alembic's own name for this table belongs to Dagster, which may share the database.
version = sa.Table("ai_clean_version", metadata, sa.Column("version_num", sa.String(32), primary_key=True))

table_info = _table(
    "table_info",
    "The library's templates",
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("label", sa.Text, nullable=False),
    sa.Column("spec", Json(dict[str, Any]), nullable=False),
    sa.Column("shipped_md5", sa.Text, comment="Set while the template is a built-in one, as shipped"),
)

table_field = _table(
    "table_field",
    "The fields of the library's templates",
    sa.Column("table_id", sa.ForeignKey("table_info.id", ondelete="CASCADE"), nullable=False),
    *_field_columns(),
    sa.UniqueConstraint("table_id", "name"),
)

batch = _table(
    "ai_clean_batch",
    "Sheets of one case that are cleaned together",
    sa.Column("case_id", sa.Text, nullable=False, index=True),
    sa.Column("stage", _choice(BatchStage), nullable=False),
    sa.Column("counts", Json(dict[JobStatus, int]), nullable=False),
    sa.Column("need_review", Json(tuple[int, ...]), nullable=False),
    sa.Column("run_id", sa.Text, comment="The Dagster run"),
    sa.Column("reason", Json(Text)),
)

file_info = _table(
    "file_info",
    "A row for each file and for each of its sheets",
    sa.Column("kind", sa.Text, nullable=False, server_default="sheet"),
    sa.Column("pid", sa.ForeignKey("file_info.id", ondelete="CASCADE"), index=True, comment="A sheet's file"),
    sa.Column("case_id", sa.Text, nullable=False, server_default="default"),
    sa.Column("file_path", sa.Text, comment="Where to find the file of a sheet that another system inserted"),
    sa.Column("file_name", sa.Text),
    sa.Column("sha256", sa.Text),
    sa.Column("sheet_name", sa.Text),
    sa.Column("sheet_no", sa.Integer),
    sa.Column("state", _choice(SheetState)),
    sa.Column("batch_id", sa.ForeignKey("ai_clean_batch.id"), index=True, comment="Null while a sheet waits"),
    _count("attempts"),
    sa.CheckConstraint("kind IN ('file', 'sheet')", name="file_info_kind"),
    sa.CheckConstraint(f"state IN ({', '.join(repr(state.value) for state in SheetState)})", name="file_info_state"),
    sa.Index("ix_file_info_content", "case_id", "sha256"),
)

template = _table(
    "ai_clean_template",
    "Learned templates; each names the table ai_t<id>",
    sa.Column("label", sa.Text, nullable=False),
    sa.Column("headers", Json(tuple[str, ...]), nullable=False),
    sa.Column("header_md5", sa.Text, nullable=False, unique=True),
    sa.Column("operations", Json(tuple[str, ...]), nullable=False),
    sa.Column("unit", sa.Text),
    sa.Column("category_l1", sa.Text, nullable=False),
    sa.Column("category_l2", sa.Text, nullable=False),
    sa.Column("main_ref_template_id", sa.ForeignKey("table_info.id", ondelete="SET NULL")),
    sa.Column("status", _choice(TemplateStatus), nullable=False),
    sa.Column("ver", sa.Integer, nullable=False),
    sa.Column("confidence", sa.Float, nullable=False),
)

field = _table(
    "ai_clean_field",
    "The fields of each version of a learned template; the type is null until a value has been seen",
    sa.Column("template_id", sa.ForeignKey("ai_clean_template.id", ondelete="CASCADE"), nullable=False),
    sa.Column("ver", sa.Integer, nullable=False),
    *_field_columns(),
    sa.UniqueConstraint("template_id", "ver", "name"),
)

rule = _table(
    "ai_clean_rule",
    "Bindings and hints by layout; a rule is in force while a job that used it is loaded",
    sa.Column("header_md5", sa.Text, nullable=False),
    sa.Column("ver", sa.Integer, nullable=False),
    sa.Column("table_name", sa.Text, nullable=False),
    sa.Column("bindings", Json(tuple[Binding, ...]), nullable=False),
    sa.Column("hints", Json(tuple[Hint, ...]), nullable=False),
    sa.Column("aliases", Json(tuple[LearnedAlias, ...]), nullable=False),
    sa.Column("reviewed", sa.Boolean, nullable=False),
    sa.UniqueConstraint("header_md5", "ver"),
)

job = _table(
    "ai_clean_job",
    "One attempt at one block of a sheet",
    sa.Column("case_id", sa.Text, nullable=False),
    sa.Column("file_id", sa.ForeignKey("file_info.id", ondelete="CASCADE"), nullable=False, index=True),
    sa.Column("sheet_id", sa.ForeignKey("file_info.id", ondelete="CASCADE"), index=True),
    sa.Column("block_no", sa.Integer, nullable=False),
    sa.Column("ver", sa.Integer, nullable=False),
    sa.Column("batch_id", sa.ForeignKey("ai_clean_batch.id"), index=True),
    sa.Column("status", _choice(JobStatus), nullable=False),
    sa.Column("exit", _choice(Exit)),
    sa.Column("tier", _choice(Tier)),
    sa.Column("matched_by", _choice(MatchedBy)),
    sa.Column("template", sa.Text, comment="The library template that matched strongly"),
    sa.Column("table_name", sa.Text),
    sa.Column("confidence", sa.Float),
    sa.Column("header_md5", sa.Text),
    sa.Column("source", sa.Text, comment="Whose file it is: the account, else the title"),
    sa.Column("rule_id", sa.ForeignKey("ai_clean_rule.id", ondelete="SET NULL"), index=True),
    sa.Column("rule_ver", sa.Integer),
    sa.Column("replaces", Json(tuple[int, ...]), nullable=False),
    sa.Column("decision", Json(Decision)),
    sa.Column("question", Json(Question)),
    sa.Column("reason", Json(Text)),
    sa.Column("findings", Json(tuple[Finding, ...]), nullable=False),
    sa.Column("reports", Json(tuple[ColumnReport, ...]), nullable=False),
    sa.Column("block", Json(Block)),
    sa.Column("layout", Json(Layout)),
    sa.Column("match", Json(Match)),
    sa.Column("verdict", Json(Verdict), comment="Holds the rule as applied"),
    _count("rows_read"),
    _count("rows_loaded"),
    _count("rows_rejected"),
    _count("rows_set_aside"),
    sa.Column("seconds", sa.Float, nullable=False),
    sa.Column("model", sa.Text),
    _count("llm_calls"),
    _count("llm_tokens"),
    sa.Column("llm_cost", sa.Float, nullable=False),
    sa.Column("llm_seconds", sa.Float, nullable=False),
    sa.UniqueConstraint("case_id", "file_id", "sheet_id", "block_no", "ver"),
    sa.Index("ix_ai_clean_job_status", "case_id", "status"),
)

advice = _table(
    "ai_clean_advice",
    "What a model said about a job's layout; it is in force until the job's block is reverted",
    sa.Column("job_id", sa.ForeignKey("ai_clean_job.id", ondelete="CASCADE"), nullable=False, index=True),
    sa.Column("key", sa.Text, nullable=False, index=True, comment="A digest of the model, the library and the layout"),
    sa.Column("advice", Json(Advice), nullable=False),
)

embedding = _table(
    "ai_clean_embedding",
    "The vectors of templates' masked headers, by embedding model",
    sa.Column("model", sa.Text, nullable=False, index=True),
    sa.Column("text_md5", sa.Text, nullable=False),
    sa.Column("vector", Json(list[float]), nullable=False),
)

switch = _table(
    "ai_clean_switch",
    "The cases for which the AI side is off; * stands for all",
    sa.Column("case_id", sa.Text, nullable=False, unique=True),
)
