"""What a statement says about itself: its totals, its opening and closing balance, and how many rows it has."""

import re
from decimal import Decimal
from typing import NamedTuple

from aiclean_dagster.domain.binding import Role
from aiclean_dagster.domain.block import PrintedRow
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.vocabulary import pattern
from aiclean_dagster.rule.cells import mentions
from aiclean_dagster.rule.draft import Draft, folded
from aiclean_dagster.rule.wording import IN, OUT, meaning_of
from aiclean_dagster.verify.amounts import Amounts

_FIGURE = r"[¥$£€]?\s*([-+]?\d[\d,]*(?:\.\d+)?)"
_FILLER = r"(?:交易|总计?|合计|累计|金额|发生额?|[余总]额|额|\(元\)|[\s:])*"
# 收入:2笔 28.49元, 支出合计:1,000.00, Total credits: 12.00. A bare number before 笔 is a count.
_TOTAL = (
    rf"{_FILLER}(?:(?:\d+\s*笔|笔数\s*:\s*\d+)[\s,;]*共?{_FILLER})?{_FIGURE}(?![\d,.]*\s*[笔条万千亿年月/:-]|[.,]?\d)"
)


class Stated(NamedTuple):
    # Unsigned, by direction.
    totals: dict[int, Decimal]
    opening: Decimal | None
    closing: Decimal | None
    # The totals stand under the amount's columns, so they cannot tell which column is which.
    by_column: bool
    # The one total under a column that holds both directions.
    overall: Decimal | None


def stated_figures(draft: Draft, amounts: Amounts, balance: Column | None) -> Stated:
    """From the printed rows, else from the captions; in the main unit."""
    totals = {IN: _in_captions(draft, "in"), OUT: _in_captions(draft, "out")}
    rows = [row for row in draft.block.printed if row.kind == "total"]
    if by_column := amounts.split and len(rows) == 1:
        for binding in amounts.bindings:
            if (total := figure_in(draft, rows[0], draft.columns[binding.column])) is not None:
                totals[IN if binding.role == Role.IN else OUT] = total
    elif not amounts.split and len(rows) == 2:
        for row in rows:
            for way in {meaning.way for cell in row.cells.values() if (meaning := meaning_of(cell))} & {IN, OUT}:
                totals[way] = figure_in(draft, row, amounts.columns[0])
    ends = (_end_balance(draft, kind, balance or amounts.columns[0]) for kind in ("opening", "closing"))
    lone = figure_in(draft, rows[0], amounts.columns[0]) if len(rows) == 1 and not amounts.split else None
    opening, closing, overall = (None if figure is None else figure * amounts.factor for figure in (*ends, lone))
    scaled = {way: abs(total) * amounts.factor for way, total in totals.items() if total is not None}
    return Stated(scaled, opening, closing, by_column, overall)


def stated_count(draft: Draft) -> int | None:
    """The number of rows that the captions give for the whole table, if they give just one."""
    found = re.findall(pattern("direction", "stated", "count"), draft.captions, re.MULTILINE)
    counts = {int("".join(groups).replace(",", "")[:12]) for groups in found}
    sided = re.search(r"(?:收入|支出|借方|贷方)[^\d\n]{0,4}(?:共|合计|总)[^\d\n]{0,4}\d+\s*[笔条]", draft.captions)
    return counts.pop() if len(counts) == 1 and not sided else None


def figure_in(draft: Draft, row: PrintedRow, column: Column) -> Decimal | None:
    text = folded(row.cells.get(column.source_cols[0], "")).strip() if len(column.source_cols) == 1 else ""
    if draft.answers.get("decimal_mark") == ",":
        text = text.translate(str.maketrans(".,", ",."))
    found = re.fullmatch(_FIGURE + "元?", text.replace(" ", ""))
    return Decimal(found[1].replace(",", "")) if found else None


def _end_balance(draft: Draft, kind: str, column: Column) -> Decimal | None:
    rows = [row for row in draft.block.printed if row.kind == kind]
    return figure_in(draft, rows[0], column) if len(rows) == 1 else None if rows else _in_captions(draft, kind)


def _in_captions(draft: Draft, kind: str) -> Decimal | None:
    if draft.answers.get("decimal_mark") == "," or not mentions(draft.captions, "direction", "stated", kind):
        return None
    found = re.findall(pattern("direction", "stated", kind) + _TOTAL, draft.captions.replace("\n", "|"))
    figures = {Decimal(figure.replace(",", "")) for figure in found}
    return figures.pop() if len(figures) == 1 else None
