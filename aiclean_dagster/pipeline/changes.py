"""A correction as people state it, the same on the page, in the API and on the command line."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import Field

from aiclean_dagster.domain.addresses import column_letters, column_number
from aiclean_dagster.domain.base import Refusal, Value, say
from aiclean_dagster.domain.binding import Binding, Role
from aiclean_dagster.domain.decision import Answers, Decision, Region
from aiclean_dagster.domain.job import Job
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.template import Template
from aiclean_dagster.domain.units import unit_named

_RANGE = re.compile(r"([A-Z]{1,3})([1-9][0-9]{0,7})\s*[:-]\s*([A-Z]{1,3})([1-9][0-9]{0,7})")
_ROWS = re.compile(r"([1-9][0-9]{0,7})(?:-([1-9][0-9]{0,7}))?")
_MOST_ROWS = 10_000
_CHOSEN = say("Chosen in review.", "复核时人工指定。")
_Rows = Annotated[str | None, Field(description="Row numbers such as `3` or `3-4,9`; empty for none.")]


class Changes(Value, defer_build=False):
    """Whatever is left out stays as it is."""

    option: int | None = Field(None, description="The number of an answer to the job's question, from 1.")
    range: str | None = Field(None, description="Where the table lies, header included, such as `A3:G200`.")
    header_rows: _Rows = None
    keep_rows: _Rows = None
    drop_rows: _Rows = None
    template: str | None = Field(None, description="A library template's name, or `own_table`.")
    bind: dict[str, str] = Field({}, description="By column letter or header: `field`, `field:role`, or empty.")
    unit: str | None = Field(None, description="The unit of the money columns, such as 万元.")
    positive: Literal["in", "out"] | None = Field(None, description="The direction of a positive amount.")
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal_mark: Literal[".", ","] | None = None
    direction_codes: dict[str, Literal["in", "out", "neutral"]] | None = None

    def decision(self, job: Job) -> Decision:
        """Everything but `bind`, which needs the columns that this decision leads to."""
        chosen = self._option(job)
        if self.unit and not unit_named(self.unit):
            raise Refusal(
                f'"{self.unit}" is not a known unit. Try 元, 万元 or thousands.',
                f"无法识别单位“{self.unit}”。可填写 元、万元 等。",
            )
        answers = Answers(**self.model_dump(include=set(Answers.model_fields)))
        region = self._region(chosen.region or (job.block.region if job.block else None))
        return Decision(region=region, template=self.template, answers=answers).over(chosen)

    def _option(self, job: Job) -> Decision:
        options = job.question.options if job.question else ()
        if self.option is None:
            return Decision()
        if not 1 <= self.option <= len(options):
            raise Refusal(
                f"Job {job.id} offers {len(options)} answers, so there is no answer {self.option}.",
                f"任务 {job.id} 只有 {len(options)} 个选项，没有第 {self.option} 项。",
            )
        return options[self.option - 1].decision

    def _region(self, found: Region | None) -> Region | None:
        stated = self.model_dump(include={"header_rows", "keep_rows", "drop_rows"}, exclude_none=True)
        rows = {name: row_numbers(text) for name, text in stated.items()}
        if found is None or (self.range is None and not rows):
            return None
        region = found.model_copy(update=rows | (_corners(self.range) if self.range is not None else {}))
        if max(region.header_rows, default=0) > region.last_row:
            raise Refusal(
                f"The header rows must not lie below the range {range_text(region)}.",
                f"表头行不能位于范围 {range_text(region)} 之下。",
            )
        # A header that moves up takes the top of the table with it.
        top = min((region.first_row, *rows.get("header_rows", ())))
        return region if self.range else region.model_copy(update={"first_row": top})


def range_text(region: Region) -> str:
    return f"{column_letters(region.first_col)}{region.first_row}:{column_letters(region.last_col)}{region.last_row}"


def letters(cols: Sequence[int]) -> str:
    names = [column_letters(col) for col in cols]
    return f"{names[0]}…{names[-1]}" if len(names) > 3 else ", ".join(names)


def _typed(text: str) -> str:
    """A Chinese keyboard types full-width digits and punctuation."""
    return unicodedata.normalize("NFKC", text).strip().upper()


def _corners(text: str) -> dict[str, int]:
    found = _RANGE.fullmatch(_typed(text).replace("$", ""))
    if not found:
        raise Refusal(
            f'"{text}" is not a range. Write it like A3:G200.', f"“{text}”不是有效范围，请写成 A3:G200 的形式。"
        )
    first_row, last_row = sorted((int(found[2]), int(found[4])))
    first_col, last_col = sorted(map(column_number, (found[1], found[3])))
    return {"first_row": first_row, "last_row": last_row, "first_col": first_col, "last_col": last_col}


def row_numbers(text: str) -> tuple[int, ...]:
    rows: set[int] = set()
    for piece in re.findall(r"[^\s,、;]+", _typed(text)):
        found = _ROWS.fullmatch(piece)
        span = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
        if not span or len(rows) + len(span) > _MOST_ROWS:
            raise Refusal(
                f'"{text}" is not a list of at most {_MOST_ROWS:,} rows. Write it like 3 or 3-4,9.',
                f"“{text}”不是有效的行号（最多 {_MOST_ROWS:,} 行），请写成 3 或 3-4,9 的形式。",
            )
        rows.update(span)
    return tuple(sorted(rows))


def rebound(
    bindings: Sequence[Binding], bind: Mapping[str, str], columns: Sequence[Column], target: Template
) -> tuple[Binding, ...]:
    """The bindings, with the named columns bound anew. A column that fed the same field gives way."""
    wanted = {_column(key, columns): text.strip() for key, text in bind.items()}
    new = [_binding(column, text, target) for column, text in wanted.items() if text]
    kept = [old for old in bindings if old.column not in wanted and not any(_displaces(one, old) for one in new)]
    timed = {one.field for one in new if one.role == Role.TIME}
    dated = [b.model_copy(update={"role": Role.DATE}) if b.field in timed and b.role == Role.VALUE else b for b in kept]
    return (*dated, *new)


def _displaces(new: Binding, old: Binding) -> bool:
    whole = (Role.VALUE, Role.PART)
    if new.field != old.field or {new.role, old.role} == {Role.VALUE, Role.TIME}:
        return False
    return new.role == old.role or new.role in whole or old.role in whole


def _column(key: str, columns: Sequence[Column]) -> str:
    by_letter = [column for column in columns if letters(column.source_cols) == _typed(key)]
    found = [c for c in columns if c.name == key] or by_letter or [c for c in columns if c.label == key.strip()]
    if len(found) != 1:
        raise Refusal(
            f'"{key}" does not name one column of the table. Give its letter, such as E.',
            f"“{key}”无法确定是哪一列，请填写列标，例如 E。",
        )
    return found[0].name


def _binding(column: str, text: str, target: Template) -> Binding:
    name, _, role = text.partition(":")
    field = next((field for field in target.fields if name in (field.name, field.label)), None)
    if field is None or (role and role not in list(Role)):
        fields, roles = ", ".join(field.name for field in target.fields), ", ".join(Role)
        raise Refusal(
            f'"{text}" is not a field, or a field:role. The fields are {fields}; the roles are {roles}.',
            f"“{text}”不是有效的“字段”或“字段:角色”。可用字段：{fields}；可用角色：{roles}。",
        )
    return Binding(field=field.name, column=column, role=Role(role or Role.VALUE), evidence=_CHOSEN)
