"""A block as a model may see it. Everything of a file that enters a prompt passes through here, and is masked."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from aiclean_dagster.domain.binding import Binding
from aiclean_dagster.domain.layout import Column, FlatTable
from aiclean_dagster.domain.names import header_keys
from aiclean_dagster.llm.masking import mask_header, mask_value, mask_words, shape
from aiclean_dagster.match.model_codes import likeliest
from aiclean_dagster.match.replay import bindable

_SAMPLE = 60
_SHAPES, _CODES = 2, 4
_CAPTIONS = 6
_ROW_CELLS = 10
_EDGES = (0, 1, 2, -2, -1)
_MOST = 0.8
_DIGIT = re.compile(r"\d")
_FIGURE = re.compile(r"\d{5}|\d[-/.,]\d")

Cells = Sequence[str | None]


class Shown(NamedTuple):
    # The header's key, which stays on this machine.
    key: str
    header: str
    values: str


class Portrait(NamedTuple):
    heading: str
    columns: tuple[Shown, ...]
    # By place among the data rows.
    odd_rows: dict[int, str]

    @property
    def gist(self) -> str:
        return " ".join(likeliest(column.header) for column in self.columns[:40])


def keyed(table: FlatTable) -> dict[str, Column]:
    columns = bindable(table.layout)
    return dict(zip(header_keys([column.label for column in columns]), columns, strict=True))


def placed(table: FlatTable, bindings: Sequence[Binding]) -> tuple[Binding, ...]:
    """Bindings by header key, on this block's columns."""
    columns = keyed(table)
    return tuple(binding.model_copy(update={"column": columns[binding.column].name}) for binding in bindings)


def portray(table: FlatTable, full_headers: bool = False) -> Portrait:
    """The masked headers, statistics and samples of a block that has rows."""
    columns, sample = keyed(table), _sample(table)
    doubtful = _header_may_be_data(table, sample)
    shown = tuple(
        Shown(
            key,
            mask_value(column.label) if doubtful else mask_header(column.label, in_full=full_headers),
            _values(sample[column.name]),
        )
        for key, column in columns.items()
    )
    names = [column.name for column in columns.values()][:_ROW_CELLS]
    rows = {at: " | ".join(mask_value(table.rows[n][at].as_py() or "") for n in names) for at in odd_places(table)}
    return Portrait(_heading(table), shown, rows)


def odd_places(table: FlatTable) -> list[int]:
    """Those of the first and last rows that lack a figure where nearly every other row has one."""
    if len(table.rows) < len(_EDGES) or "col_no" in table.rows.column_names:
        return []
    figures = [
        table.rows[name]
        for name, cells in _sample(table).items()
        if sum(map(_has_digit, cells)) >= min(_MOST * len(cells), len(cells) - 2)
    ]
    return [at for at in _EDGES if any(not _has_digit(cells[at].as_py()) for cells in figures)]


def _has_digit(cell: str | None) -> bool:
    return bool(cell and _DIGIT.search(cell))


def _sample(table: FlatTable) -> dict[str, Cells]:
    rows = table.rows.select([column.name for column in bindable(table.layout)])
    if len(rows) > _SAMPLE:
        rows = rows.take([n * len(rows) // _SAMPLE for n in range(_SAMPLE)])
    return rows.to_pydict()


def _header_may_be_data(table: FlatTable, sample: dict[str, Cells]) -> bool:
    question = table.block.question
    return bool(question and question.code == "header_or_data") or any(
        column.label in sample[column.name] or _FIGURE.search(column.label) for column in bindable(table.layout)
    )


def _heading(table: FlatTable) -> str:
    block = table.block
    lines = [f'Title: "{mask_words(block.title)}"'] if block.title else []
    if labels := list(dict.fromkeys(mask_words(caption.label) for caption in block.captions))[:_CAPTIONS]:
        lines.append(f'Captions: "{" | ".join(labels)}"')
    return "\n".join([*lines, f"Rows: {len(table.rows)}"])


def _values(cells: Cells) -> str:
    """No least or greatest value: that of an account column is an account."""
    filled = [cell for cell in cells if cell]
    if not filled:
        return ""
    distinct = len(set(filled))
    variety = "constant" if distinct == 1 else "few" if distinct <= min(_CODES, len(filled) / 2) else "varied"
    masked = Counter(
        shape(cell) if variety == "varied" and cell.isdecimal() else mask_value(cell) for cell in filled
    ).most_common(_CODES if variety == "few" else _SHAPES)
    facts = [variety, "gaps" * (len(filled) < _MOST * len(cells)), "signed" * any(c[0] == "-" for c in filled)]
    return " ".join([*filter(None, facts), '"' + " | ".join(text for text, _ in masked) + '"'])
