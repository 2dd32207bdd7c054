"""Converts a library template's fields, each as its type needs."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aiclean_dagster.domain.binding import Binding, Role
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.rule import TimeSpan
from aiclean_dagster.domain.sql import literal
from aiclean_dagster.domain.template import Field, FieldType
from aiclean_dagster.rule.cells import FAILED, NOTED, READ, WITHHELD, Array, filled, mentions
from aiclean_dagster.rule.converted import Converted, Use, retyped, uses_of
from aiclean_dagster.rule.draft import Draft, folded
from aiclean_dagster.rule.hints import Feed, compile_hints
from aiclean_dagster.rule.numbers import CREDIT, DEBIT, Figures, read_numbers
from aiclean_dagster.rule.quantities import quantity
from aiclean_dagster.rule.texts import read_identifiers, read_lost_digits, read_texts
from aiclean_dagster.rule.times import convert_duration, convert_moment, main_binding

TEXTS = (FieldType.TEXT, FieldType.IDENTIFIER)


def convert(draft: Draft, field: Field) -> Converted | None:
    """The field from its first choice of columns, or from a rival if that is empty; else from a constant."""
    first = None
    ways = iter(draft.rivals(field.name) or [{}])
    for way in ways:
        found = convert_way(draft, field, way)
        first = first or found
        if found and (found.filled or found.errors):
            gaps = field.required and field.type not in TEXTS and found.values.null_count > found.errors
            return _completed(draft, found, next(ways, None)) if gaps else found
    return constant(draft, field) or first


def _completed(draft: Draft, first: Converted, way: dict[Role, Binding] | None) -> Converted:
    """A row that has no date of its own, as a card's fees have not, takes that of the rival column."""
    dated = first.field.type in (FieldType.DATE, FieldType.DATETIME)
    if not way or not dated or not (second := convert_way(draft, first.field, way)):
        return first
    own, rival = first.uses[0], second.uses[0].column
    taken = ~filled(first.values) & filled(second.values) & (True if own.failed is None else ~own.failed)
    if not taken.any():
        return first
    row_no = draft.row_nos[index := int(taken.argmax())]
    draft.note(
        "date_from_rival",
        f'row {row_no}: "{own.column.label}" is blank, so the date is from "{rival.label}" ({taken.sum():,} in all)',
        f"第 {row_no} 行：“{own.column.label}”为空，已改用“{rival.label}”（共 {taken.sum():,} 行）",
        index,
    )
    uses = tuple(Use(use.column, kept=np.ones(draft.height, bool)) for use in second.uses)
    return first._replace(values=pc.if_else(taken, second.values, first.values), uses=first.uses + uses)


def convert_way(draft: Draft, field: Field, way: dict[Role, Binding]) -> Converted | None:
    main = main_binding(way) if way else None
    feed = draft.feed(field, main) or _time_span(draft, field)
    if feed is None:
        return None
    clock = way.get(Role.TIME) or way.get(Role.VALUE)
    clock = clock if clock is not main and field.type == FieldType.DATETIME else None
    return _typed(draft, field, feed, clock)._replace(bindings=tuple(filter(None, (main, clock))))


def constant(draft: Draft, field: Field) -> Converted | None:
    if not (value := draft.constants.get(field.name)):
        return None
    if field.type in TEXTS:
        digits = "".join(value.split())
        text = digits if field.type == FieldType.IDENTIFIER and digits.replace("*", "").isdigit() else value
        return Converted(field, pa.repeat(pa.scalar(text, pa.string()), draft.height))
    caption = Column(name="row_no", label=field.label, source_cols=())
    return _typed(draft, field, Feed(literal(value), (caption,)))._replace(uses=())


def _time_span(draft: Draft, field: Field) -> Feed | None:
    """With no column of its own, a duration runs from the record's time to an unbound time of ending."""
    if field.type != FieldType.DURATION:
        return None
    starts = [one for one in draft.bindings if draft.fields[one.field].type == FieldType.DATETIME and not one.rank]
    labels = [column.label for column in draft.columns.values()]
    ends = [x for x in labels if all(mentions(folded(x), "values", "headers", kind) for kind in ("end", "date"))]
    if len(starts) != 1 or len(ends) != 1 or (start := draft.columns[starts[0].column].label) in ("", ends[0]):
        return None
    by_label = {column.label: column for column in draft.columns.values()}
    feed = compile_hints(None, [TimeSpan(field=field.name, start=start, end=ends[0])], by_label.__getitem__)
    return feed and feed._replace(columns=feed.columns[1:])


def _typed(draft: Draft, field: Field, feed: Feed, clock: Binding | None = None) -> Converted:
    if field.type in TEXTS:
        return _text(draft, field, feed)
    if field.type in (FieldType.DATE, FieldType.DATETIME):
        return convert_moment(draft, field, feed, clock)
    if field.type == FieldType.DURATION:
        return convert_duration(draft, field, feed)
    figures, factor = quantity(draft, field, feed)
    figures = _with_sides(figures, draft.read(read_numbers, feed.source)["flags"])
    field, values = typed_figures(field, figures)
    return Converted(field, values, uses_of(feed, draft.height, figures.state), factor=factor, figures=figures)


def _with_sides(figures: Figures, flags: Array) -> Figures:
    """A balance of 50.00 Dr is owed, so it is negative. Such a cell keeps its text."""
    if not (sided := (flags & (CREDIT | DEBIT) > 0) & figures.known).any():
        return figures
    figures.state[sided] = NOTED
    return figures._replace(units=np.where(flags & DEBIT, -figures.units, figures.units))


def typed_figures(field: Field, figures: Figures) -> tuple[Field, pa.Array]:
    """The figures as the field's values. In a field of integers, any other number is marked as failed."""
    if field.type != FieldType.INTEGER:
        return retyped(field, scale=figures.scale), figures.to_arrow()
    whole = figures.units // 10**figures.scale
    figures.state[(whole * 10**figures.scale != figures.units) | (abs(whole) >= 2**63 - 1)] = FAILED
    return field, pa.array((whole * figures.known).astype(np.int64), mask=~figures.known)


def _text(draft: Draft, field: Field, feed: Feed) -> Converted:
    if field.type == FieldType.TEXT:
        return Converted(field, draft.read(read_texts, feed.source), uses_of(feed, draft.height))
    values = draft.read(read_identifiers, feed.source)
    cut = feed.columns[0].numeric and any(one.code == "truncated_identifiers" for one in draft.block.findings)
    lost = draft.read(read_lost_digits, feed.source, cut)
    if not lost.any():
        return Converted(field, values, uses_of(feed, draft.height))
    # What is left of such a number would join unrelated accounts, so the field does without it.
    address, text = draft.cell(feed.columns[0], index := int(lost.argmax()))
    draft.note(
        "lost_digits",
        f"cell {address}: {text} has lost its last digits to a spreadsheet program, and is kept only in extra "
        f"({lost.sum():,} such cells)",
        f"单元格 {address}：{text} 的末尾数字已被表格软件丢弃，仅保留在 extra 中（共 {lost.sum():,} 处）",
        index,
    )
    return Converted(field, pc.if_else(lost, None, values), uses_of(feed, draft.height, np.where(lost, WITHHELD, READ)))
