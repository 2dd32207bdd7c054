"""The gates that a block must pass to load, each with the question that it raises if it does not."""

from collections.abc import Mapping

import numpy as np

from aiclean_dagster.domain.base import say
from aiclean_dagster.domain.decision import OWN_TABLE, Answers, Decision
from aiclean_dagster.domain.rule import Gate
from aiclean_dagster.domain.template import Field, FieldType
from aiclean_dagster.rule import inference
from aiclean_dagster.rule.converted import Converted, labels
from aiclean_dagster.rule.draft import Draft
from aiclean_dagster.rule.fields import TEXTS

MOST_ERRORS = 0.01
LEAST_FILLED = 0.9
LEAST_KEPT = 0.9
LEAST_KEPT_LEARNED = 0.6

_OWN_TABLE = [(say("Load it as a table of its own", "单独建表载入"), Decision(template=OWN_TABLE))]
_WAIVE = (
    say(
        "Load what can be read: reject the bad rows, and keep other bad cells in extra",
        "载入可识别的部分：问题行不予载入，其他问题单元格的原文保留在 extra 中",
    ),
    Decision(answers=Answers(waive_gates=True)),
)
_KINDS = {
    FieldType.DATE: say("a date", "日期"),
    FieldType.DATETIME: say("a date and time", "日期或时间"),
    FieldType.DURATION: say("a duration", "时长"),
    FieldType.DIRECTION: say("a direction", "方向"),
    FieldType.INTEGER: say("a whole number", "整数"),
}
_NUMBER = say("a number", "数字")


def required_groups(draft: Draft) -> list[tuple[Field, ...]]:
    """Of each group, at least one field must have a value."""
    if draft.learned:
        return []
    alone = [(field,) for field in draft.fields.values() if field.required]
    return [*alone, *(tuple(draft.fields[name] for name in group) for group in draft.task.target.one_of)]


def gates(
    draft: Draft, done: Mapping[str, Converted], filled: Mapping[tuple[Field, ...], int], kept: int
) -> list[Gate]:
    """`filled` counts the rows that have a value for each required group; `kept`, those that will load."""
    return [
        *(_bound(draft, group, done) for group in filled),
        *(_errors(draft, one, kept) for one in done.values() if one.uses and one.field.type not in TEXTS),
        *(_filled(draft, group, count, kept) for group, count in filled.items()),
        _kept(draft, kept),
        _accounted(draft),
    ]


def _hold(draft: Draft, kept: int, code: str, en: str, zh: str) -> None:
    """Ask, unless a person has said to load what can be read, and something can."""
    if kept and draft.task.decided.waive_gates:
        draft.note(
            "gates_waived",
            "More rows or cells failed than the gates allow; the rest was loaded on a person's word.",
            "无法识别的行或单元格超出了允许的比例，其余部分经人工确认后载入。",
        )
    else:
        draft.ask(code, en, zh, [*_OWN_TABLE * (not draft.learned), *[_WAIVE] * bool(kept)])


def _names(group: tuple[Field, ...]) -> tuple[str, str]:
    return " or ".join(f'"{one.label_en or one.name}"' for one in group), "或".join(f"“{one.label}”" for one in group)


def _bound(draft: Draft, group: tuple[Field, ...], done: Mapping[str, Converted]) -> Gate:
    bound = any(field.name in done for field in group)
    if not bound:
        en, zh = _names(group)
        draft.ask(
            "unbound", f"Which column holds {en}? The table needs it.", f"哪一列是{zh}？这是必填字段。", _OWN_TABLE
        )
    return Gate(name="bound", field=group[0].name, value=bound, limit=1, passed=bound)


def _errors(draft: Draft, one: Converted, kept: int) -> Gate:
    errors, limit = one.errors, inference.MOST_ERRORS if draft.learned else MOST_ERRORS
    share = errors / draft.height
    if errors:
        use = next(use for use in one.uses if use.failed is not None)
        assert use.failed is not None
        address, text = draft.cell(use.column, index := int(use.failed.argmax()))
        kind, label = _KINDS.get(one.field.type, _NUMBER), labels(use.column for use in one.uses)
        en = f'cell {address}: "{text}" is not {kind.en} ({errors:,} of {draft.height:,} cells under "{label}")'
        zh = f"单元格 {address}：“{text}”不是有效的{kind.zh}（“{label}”列 {draft.height:,} 格中有 {errors:,} 格）"
        draft.note("unreadable_cells", en, zh, index)
        if share > limit:
            en = f"{en[0].upper()}{en[1:]}. Correct the file, or bind the field to another column or to none."
            _hold(draft, kept, "errors", en, f"{zh}。请更正文件，或将该字段改绑其他列、取消绑定。")
    return Gate(name="errors", field=one.field.name, value=share, limit=limit, passed=share <= limit)


def _filled(draft: Draft, group: tuple[Field, ...], count: int, kept: int) -> Gate:
    share = count / draft.height
    if share < LEAST_FILLED:
        en, zh = _names(group)
        _hold(
            draft,
            kept,
            "filled",
            f"Only {count:,} of {draft.height:,} rows have a value for {en}. Is it bound to the right column?",
            f"{draft.height:,} 行中只有 {count:,} 行有{zh}。绑定的列是否正确？",
        )
    return Gate(name="filled", field=group[0].name, value=share, limit=LEAST_FILLED, passed=share >= LEAST_FILLED)


def _kept(draft: Draft, kept: int) -> Gate:
    share, limit = kept / draft.height, LEAST_KEPT_LEARNED if draft.learned else LEAST_KEPT
    if share < limit:
        _hold(
            draft,
            kept,
            "kept",
            f"Only {kept:,} of {draft.height:,} rows could be read. Check the table's region and its columns.",
            f"{draft.height:,} 行中只有 {kept:,} 行可以读取。请检查表格范围和各列的绑定。",
        )
    return Gate(name="kept", value=share, limit=limit, passed=share >= limit)


def _accounted(draft: Draft) -> Gate:
    """Every row that was read is loaded, rejected or set aside."""
    table = draft.task.table
    row_nos = np.sort(np.concatenate([draft.row_nos, table.set_aside["row_no"].to_numpy()]), kind="stable")
    count = 1 + int(np.count_nonzero(np.diff(row_nos)))
    if "col_no" not in table.rows.column_names:
        count += int((np.diff(draft.row_nos) == 0).sum())
    if count != table.rows_read:
        draft.ask(
            "unaccounted",
            f"{table.rows_read:,} rows were read, but {count:,} are accounted for. Set the table's region by hand.",
            f"读取了 {table.rows_read:,} 行，但有去向的是 {count:,} 行。请手动指定表格范围。",
        )
    return Gate(name="accounted", value=count, limit=table.rows_read, passed=count == table.rows_read)
