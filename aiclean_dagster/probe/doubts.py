"""The questions that the probe puts to a person when two readings of a table remain."""

from aiclean_dagster.domain.base import Text, say
from aiclean_dagster.domain.block import RowRole
from aiclean_dagster.domain.decision import Decision, Option, Question, Region
from aiclean_dagster.probe import forms, lines
from aiclean_dagster.probe.body import Body


def question_about(body: Body, region: Region) -> Question | None:
    if _header_may_be_data(body) or forms.may_be_form(body):
        return _header_question(region)
    data = set(body.area.row_nos[body.start : body.stop][body.having(RowRole.DATA)].tolist()) if body.doubts else set()
    rows = tuple(row_no for row_no in body.doubts if row_no in data)
    return _total_question(region, rows) if rows else None


def _header_may_be_data(body: Body) -> bool:
    """Whether a header over nothing but text has no header word, and a value that recurs in its column."""
    head = body.frame.head
    if head.signal != "labels_over_text" or len(head.lines) > 1 or lines.label_share(head.lines[0]) >= 0.5:
        return False
    sample = [body.area.line(at) for at in body.profile.sample]
    return any(line.cells.get(col) == text for col, text in head.lines[0].cells.items() for line in sample)


def _header_question(region: Region) -> Question:
    row = region.first_row
    return Question(
        code="header_or_data",
        text=say(
            f"Row {row} reads like the rows under it. Is it the header, or the first row of data?",
            f"第 {row} 行与其下各行相似。它是表头，还是第一行数据？",
        ),
        options=(
            _option(say("It is the header", "是表头"), region),
            _option(say("It is data; there is no header", "是数据，此表没有表头"), region, header_rows=()),
        ),
    )


def _total_question(region: Region, rows: tuple[int, ...]) -> Question:
    listed = ", ".join(map(str, rows[:10]))
    return Question(
        code="total_or_data",
        text=say(
            f"Row {listed} may be a total or a row of data. Loading a total would count its figures twice.",
            f"第 {listed} 行可能是合计，也可能是数据。若把合计当作数据入库，金额会被重复计算。",
        ),
        options=(
            _option(say("It is a total: leave it out", "是合计，不入库"), region, drop_rows=rows),
            _option(say("It is data: load it", "是数据，照常入库"), region, keep_rows=rows),
        ),
    )


def _option(label: Text, region: Region, **changes: tuple[int, ...]) -> Option:
    return Option(label=label, decision=Decision(region=region.model_copy(update=changes)))
