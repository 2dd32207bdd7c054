"""Runs each block's rule over every row, and gives the verdict."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
import pyarrow as pa

from aiclean_dagster.domain.base import Text, fault, say
from aiclean_dagster.domain.binding import Binding, Constant
from aiclean_dagster.domain.decision import Answers, Question
from aiclean_dagster.domain.rule import ColumnReport, Rule, Verdict, Verified
from aiclean_dagster.domain.template import Field, FieldType, LearnedTemplate
from aiclean_dagster.rule.cells import Array, Mask, filled
from aiclean_dagster.rule.converted import Converted, labels
from aiclean_dagster.rule.draft import Draft, Task
from aiclean_dagster.rule.fields import convert
from aiclean_dagster.rule.inference import LONG_BLOCK, infer
from aiclean_dagster.rule.stack import Stack
from aiclean_dagster.verify import leftovers
from aiclean_dagster.verify.codes import convert_direction, to_arrow
from aiclean_dagster.verify.gates import gates, required_groups
from aiclean_dagster.verify.ledger import Ledger, ledger_fields, read_ledger
from aiclean_dagster.verify.parties import Pair, convert_parties, pairs_in, ways_by_holder
from aiclean_dagster.verify.reconcile import check_count
from aiclean_dagster.verify.shifts import shifted_rows

# These are asked first: while a column is unbound or misread, doubts about its values are beside the point.
_FIRST_QUESTIONS = ("unbound", "unaccounted", "amount_column")
_SHIFTED = say("a separator inside a value has shifted its cells", "内容中的分隔符使单元格错位")
_BOTH_SIDES = say("money on both sides", "收入和支出同时有金额")
_VOID = say("its status says that it moved no money", "交易状态表明资金未实际收付")


def verify(tasks: Sequence[Task]) -> list[Verified]:
    """A result for each task, in order. Blocks of one layout share their statements, and none can spoil another."""
    layouts = defaultdict(list)
    for n, task in enumerate(tasks):
        layouts[_kin(task)].append(n)
    results = {}
    for numbers in layouts.values():
        stack = Stack([tasks[n].table.rows for n in numbers])
        for part, n in enumerate(numbers):
            try:
                results[n] = _verify(Draft(tasks[n], stack, part))
            except Exception as error:
                results[n] = verify([tasks[n]])[0] if len(numbers) > 1 else _faulted(tasks[n], error)
    return [results[n] for n in range(len(tasks))]


def _kin(task: Task) -> Hashable:
    """Equal for blocks whose columns are read alike. Those of a short block in a learned table are read every way."""
    table = task.table
    if isinstance(task.target, LearnedTemplate) and len(table.rows) < LONG_BLOCK:
        return table.rows.schema
    return table.rows.schema, tuple(column.label for column in table.layout.columns)


def _faulted(task: Task, error: Exception) -> Verified:
    rule = Rule(fields=task.target.fields, bindings=tuple(task.bindings))
    verdict = Verdict(rule=rule, columns=(), question=Question(code="fault", text=fault(error)))
    return Verified(verdict, _rows(task.table.rows[:0], pa.nulls(0, pa.string()), []), leftovers.NONE_REJECTED)


def _verify(draft: Draft) -> Verified:
    done, ledger = ({one.field.name: one for one in infer(draft)}, None) if draft.learned else _convert_all(draft)
    done = {name: done[name] for name in draft.fields if name in done}
    present = {group: _present(draft, group, done) for group in required_groups(draft)}
    reasons = _reasons(draft, done, present, ledger)
    dropped = np.logical_or.reduce([mask for mask, _ in reasons])
    rows = _rows(draft.task.table.rows, leftovers.extra(draft, done.values()), list(done.values()))
    rows = rows.filter(~dropped) if dropped.any() else rows
    rejected = leftovers.rejected(draft, reasons, dropped)
    checks = []
    if draft.height:
        check_count(draft)
        _note_rejected(draft, reasons, dropped)
        # A row that moved no money was read well, so it counts against no gate, unless nothing else is left.
        void = ledger.void if ledger and ledger.void.any() and len(rows) else np.False_
        counts = {group: int((mask | void).sum()) for group, mask in present.items()}
        checks = gates(draft, done, counts, len(rows) + int(void.sum()))
    question = min(draft.questions, key=lambda one: one.code not in _FIRST_QUESTIONS, default=None)
    verdict = Verdict(
        rule=_rule(draft, done),
        columns=tuple(_report(one, rows) for one in done.values()),
        gates=tuple(checks),
        findings=tuple(dict.fromkeys(draft.findings)) if draft.height else (),
        proven=bool(ledger and ledger.proven and not question),
        question=question if draft.height else None,
    )
    return Verified(verdict, rows, rejected)


def _convert_all(draft: Draft) -> tuple[dict[str, Converted], Ledger | None]:
    """A library template's fields: first those that stand alone, then amount and direction, then the parties."""
    money, pairs = ledger_fields(draft), pairs_in(draft)
    alone = [f for f in draft.fields.values() if f.type != FieldType.DIRECTION and f.name not in pairs]
    done = {f.name: one for f in alone if not (money and f is money[0]) and (one := convert(draft, f))}
    ledger = read_ledger(draft, *money, done, pairs) if money else None
    ways = ledger.ways if ledger else None
    if ledger:
        done |= {one.field.name: one for one in (ledger.amount, ledger.direction)}
    for field in draft.fields.values():
        if field.type == FieldType.DIRECTION and field.name not in done and (found := _direction(draft, field, pairs)):
            done[field.name], ways = found[0], found[1] if ways is None else ways
    if pairs:
        done |= {one.field.name: one for one in convert_parties(draft, pairs, ways)}
    return done, ledger


def _direction(draft: Draft, field: Field, pairs: dict[str, Pair]) -> tuple[Converted, Array] | None:
    if draft.rivals(field.name):
        return convert_direction(draft, field)
    found = ways_by_holder(draft, pairs)
    return found and (Converted(field, to_arrow(found[0], field), found[1]), found[0])


def _present(draft: Draft, group: tuple[Field, ...], done: dict[str, Converted]) -> Mask:
    masks = [filled(done[field.name].values) for field in group if field.name in done]
    return np.logical_or.reduce(masks) if masks else np.zeros(draft.height, bool)


def _reasons(
    draft: Draft, done: dict[str, Converted], present: dict[tuple[Field, ...], Mask], ledger: Ledger | None
) -> list[tuple[Mask, Text]]:
    """The rows to reject, by reason."""
    seen = ledger.seen if ledger else None
    reasons = [(shifted_rows(draft, done.values(), seen), _SHIFTED)]
    if ledger and ledger.void.any():
        reasons.append((ledger.void, _VOID))
    if seen and seen.amounts.both is not None:
        reasons.append((seen.amounts.both, _BOTH_SIDES))
    return reasons + [(missing, _missing(group)) for group, mask in present.items() if (missing := ~mask).any()]


def _missing(group: tuple[Field, ...]) -> Text:
    names, labels_ = " or ".join(field.name for field in group), "或".join(field.label for field in group)
    return say(f"{names} is empty or unreadable", f"{labels_}为空或无法识别")


def _note_rejected(draft: Draft, reasons: list[tuple[Mask, Text]], dropped: Mask) -> None:
    if dropped.any():
        index, count = int(dropped.argmax()), int(dropped.sum())
        row_no, why = draft.row_nos[index], next(reason for mask, reason in reasons if mask[index])
        draft.note(
            "rows_rejected",
            f"row {row_no} is rejected: {why.en} ({count:,} rejected in all)",
            f"第 {row_no} 行未予载入：{why.zh}（共 {count:,} 行未载入）",
            index,
        )


def _rows(source: pa.Table, extra: pa.Array, done: Sequence[Converted]) -> pa.Table:
    places = {name: source[name] for name in ("row_no", "col_no") if name in source.column_names}
    return pa.table({**places, "extra": extra, **{one.field.name: one.values for one in done if one.filled}})


def _report(one: Converted, rows: pa.Table) -> ColumnReport:
    columns, name = [use.column for use in one.uses], one.field.name
    return ColumnReport(
        field=name,
        label=labels(columns) if columns else one.field.label,
        source_cols=tuple(sorted({col for column in columns for col in column.source_cols})),
        scale=one.factor,
        filled=len(rows) - rows[name].null_count if one.filled else 0,
        errors=one.errors,
    )


def _rule(draft: Draft, done: dict[str, Converted]) -> Rule:
    """The rule as applied: the bindings that were used come first in rank, and the rest stay as rivals."""
    used = {id(binding) for one in done.values() for binding in one.bindings}
    # Validating would check each of the template's fields again, for every block.
    return Rule.model_construct(
        fields=tuple(done[name].field if name in done else field for name, field in draft.fields.items()),
        bindings=tuple(_ranked(one, 0 if id(one) in used else one.rank or 1) for one in draft.bindings),
        constants=tuple(
            Constant(field=name, value=value)
            for name, value in draft.constants.items()
            if name in done and not done[name].uses
        ),
        hints=tuple(draft.hints),
        answers=Answers(**draft.answers),
        source=draft.source,
    )


def _ranked(binding: Binding, rank: int) -> Binding:
    return binding if binding.rank == rank else binding.model_copy(update={"rank": rank})
