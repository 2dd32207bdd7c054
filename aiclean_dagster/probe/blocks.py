"""Writes down what was found about one table as a `Block`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from aiclean_dagster.domain.base import say
from aiclean_dagster.domain.block import Block, Content, Header, RowRole, Signal, Span, Unit
from aiclean_dagster.domain.decision import Region
from aiclean_dagster.domain.units import unit_in_caption
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.probe import captions, doubts, subtotals
from aiclean_dagster.probe.area import Area, Line
from aiclean_dagster.probe.body import SIGNALS, Body, Table, code, role_of
from aiclean_dagster.probe.printed import printed_totals

# Past these, a block would grow with its sheet. Every row is still set aside with its cells.
_MOST_SPANS = 500
_MOST_LINES = 200

Codes = NDArray[np.uint8]


def block_of(table: Table, block_no: int) -> Block:
    body = table.body
    owned = body.area if table.box == body.area.box else Area(body.area.sheet, table.box)
    codes, headers = _codes(table, owned), _table_headers(body)
    region = _region(body, headers)
    printed, spelled_out = printed_totals(body)
    above, below = _lines(owned, codes, "above_header"), _lines(owned, codes, "remark", "below_table", "margin")
    above = table.shared if table.shared and not captions.title_in(above) else above
    told = sorted((*above, *spelled_out, *below), key=lambda line: line.no)
    return Block(
        block_no=block_no,
        region=region,
        spans=spans_of(owned.row_nos, codes),
        headers=tuple(headers),
        title=captions.title_in(above),
        lines=tuple(line.text for line in told),
        captions=tuple(captions.captions_in(told)),
        unit=_unit([*reversed(above), *table.shared, *below]),
        printed=tuple(printed),
        signals=_signals(owned.row_nos, codes),
        question=doubts.question_about(body, region),
        findings=subtotals.parents_finding(body),
        reach=(table.box.first_col, table.box.last_col),
        dated=body.dated,
        second_line=_second_line(body, headers),
    )


def empty_block(area: Area, block_no: int = 0) -> Block:
    """The one block of a sheet that holds no table."""
    codes = np.full(len(area), code("no_table"), np.uint8)
    told = _lines(area, codes, "no_table")
    reason = say(
        "The sheet holds no table: only a cover, a form or notes." if told else "The sheet is empty.",
        "此工作表没有表格，只有封面、表单或说明。" if told else "此工作表是空的。",
    )
    return Block(
        block_no=block_no,
        region=Region(**area.box._asdict()),
        spans=spans_of(area.row_nos, codes),
        title=captions.title_in(told),
        lines=tuple(line.text for line in told),
        captions=tuple(captions.captions_in(told)),
        skip=reason,
    )


def spans_of(row_nos: NDArray[np.int64], codes: Codes) -> tuple[Span, ...]:
    """Runs of rows with the same signal, or one packed span for each signal if the runs are very many."""
    if not len(codes):
        return ()
    starts = np.flatnonzero(codes[1:] != codes[:-1]) + 1
    if len(starts) > _MOST_SPANS:
        packed = (_packed(row_nos[codes == found], SIGNALS[found]) for found in np.unique(codes).tolist())
        return tuple(sorted(packed, key=lambda span: span.first))
    return tuple(
        _span(int(row_nos[start]), int(row_nos[stop - 1]), SIGNALS[codes[start]])
        for start, stop in zip([0, *starts.tolist()], [*starts.tolist(), len(codes)], strict=True)
    )


def _span(first: int, last: int, signal: str, packed: str = "") -> Span:
    return Span(first=first, last=last, role=role_of(signal), signal=signal, packed=packed)


def _packed(row_nos: NDArray[np.int64], signal: str) -> Span:
    members = np.zeros(row_nos[-1] - row_nos[0] + 1, np.uint8)
    members[row_nos - row_nos[0]] = 1
    return _span(int(row_nos[0]), int(row_nos[-1]), signal, Span.pack(members.tobytes()))


def _codes(table: Table, owned: Area) -> Codes:
    """The signal of each row that the table accounts for."""
    body, head = table.body, table.body.frame.head
    scanned = body.area.row_nos
    top = scanned[head.top] if head.top < len(scanned) else scanned[-1] + 1
    codes = np.where(owned.row_nos < top, code("above_header"), code("margin")).astype(np.uint8)
    codes[owned.row_nos > scanned[body.stop - 1]] = code("below_table")
    if not head.borrowed:
        codes[owned.row_nos.searchsorted([line.no for line in head.lines])] = code(head.signal)
    codes[owned.row_nos.searchsorted(scanned[body.start : body.stop])] = body.codes
    return codes


def _table_headers(body: Body) -> list[Header]:
    """The columns that have a header of their own or data, without unlabelled remarks at either side."""
    data = body.having(RowRole.DATA) | body.settled_by("wrapped")
    doubtful = [header.col for header in body.headers if not header.path or header.shared]
    filled = dict(zip(doubtful, (body.kinds(doubtful)[:, data] != 0).sum(axis=1).tolist(), strict=True))
    headers = [header for header in body.headers if filled.get(header.col, True)] or body.headers
    while len(headers) > 1 and body.frame.head.lines and _is_remark(headers[-1], filled, int(data.sum())):
        headers.pop()
    return headers


def _second_line(body: Body, headers: Sequence[Header]) -> tuple[Header, ...]:
    if body.seconds is None:
        return ()
    labels = {col: (" ".join(text.split()),) for col, text in body.frame.head.lines[-1].cells.items()}
    return tuple(header.model_copy(update={"path": labels.get(header.col, ())}) for header in headers)


def _is_remark(header: Header, filled: dict[int, int], rows: int) -> bool:
    return not header.path and header.content is Content.TEXT and filled[header.col] * 3 <= rows


def _region(body: Body, headers: Sequence[Header]) -> Region:
    head, row_nos = body.frame.head, body.area.row_nos
    rows = np.flatnonzero(body.having(RowRole.DATA, RowRole.TOTAL) | body.settled_by("wrapped"))
    last = body.start + (int(rows[-1]) if len(rows) else -1)
    first = int(row_nos[min(head.top, len(row_nos) - 1)])
    return Region(
        first_row=first,
        last_row=max(first, int(row_nos[last])),
        first_col=headers[0].col,
        last_col=headers[-1].col,
        header_rows=tuple(line.no for line in head.lines),
    )


def _lines(area: Area, codes: Codes, *signals: str) -> list[Line]:
    wanted = np.zeros(len(SIGNALS), bool)
    wanted[[code(signal) for signal in signals]] = True
    rows = np.flatnonzero(wanted[codes])
    kept = rows if len(rows) <= 2 * _MOST_LINES else np.concatenate([rows[:_MOST_LINES], rows[-_MOST_LINES:]])
    return [area.line(row) for row in kept.tolist()]


def _unit(told: Sequence[Line]) -> Unit | None:
    """The unit that the lines state; one that is introduced as a unit comes before one in brackets."""
    texts = [text for line in told for text in (line.text, *line.cells.values()) if len(text) < 200]
    found = [(text, unit) for text in texts if (unit := unit_in_caption(text))]
    return next((unit for text, unit in found if "单位" in text), found[0][1] if found else None)


def _signals(row_nos: NDArray[np.int64], codes: Codes) -> tuple[Signal, ...]:
    found = []
    for index in np.flatnonzero(np.bincount(codes)).tolist():
        rows, reason = row_nos[codes == index], words("signals")[SIGNALS[index]]
        listed = ", ".join(map(str, rows[:5].tolist())) + (f" … ({len(rows)})" if len(rows) > 5 else "")
        text = say(f"Row {listed}: {reason['en']}.", f"第 {listed} 行：{reason['zh']}。")
        found.append(Signal(name=SIGNALS[index], text=text))
    return tuple(found)
