"""Notices rows that sit whole in one cell, as when a csv was opened with the wrong separator."""

import re
from collections import Counter

import numpy as np

from aiclean_dagster.domain.operations import SplitCell
from aiclean_dagster.probe import lines
from aiclean_dagster.probe.area import Area
from aiclean_dagster.probe.kinds import is_figure
from aiclean_dagster.probe.wording import LABEL_LENGTH, is_label
from aiclean_dagster.structure.split import piece_pattern

# The surest first: a comma or a space also occurs in running text.
_MACHINE_MADE = ("\t", "|", ";", ",")
_DELIMITERS = (*_MACHINE_MADE, "；", "，", "  ", " ")
_SAMPLE_ROWS = 200


def find_split(area: Area) -> SplitCell | None:
    """The split that makes a table of lone cells, or that makes lone cells fit the table around them."""
    alone = np.flatnonzero((area.widths == 1) & ~area.figured)
    if not len(alone):
        return None
    sample = [area.line(at) for at in sorted({*alone[:_SAMPLE_ROWS].tolist(), *alone[-_SAMPLE_ROWS:].tolist()})]
    col = Counter(line.first for line in sample).most_common(1)[0][0]
    texts = [line.text for line in sample if line.first == col and not lines.is_note(line)]
    if len(alone) > 0.8 * len(area) and (area.widths > 2).sum() < 2:
        return next(filter(None, (_whole_split(col, texts, delimiter) for delimiter in _DELIMITERS)), None)
    width = int(area.widths.max())
    return next(filter(None, (_partial_split(col, texts, delimiter, width) for delimiter in _MACHINE_MADE)), None)


def _pieces(text: str, delimiter: str) -> list[str]:
    return re.findall(piece_pattern(delimiter), delimiter + text)


def _whole_split(col: int, texts: list[str], delimiter: str) -> SplitCell | None:
    rows = [pieces for text in texts if len(pieces := _pieces(text, delimiter)) > 1]
    if not rows:
        return None
    width = Counter(map(len, rows)).most_common(1)[0][0]
    alike = [pieces for pieces in rows if len(pieces) == width]
    regular = len(alike) >= 0.6 * len(rows) and len(alike) * 2 >= len(texts) - 2
    prose = delimiter not in _MACHINE_MADE or all(f"{delimiter} " in text for text in texts if delimiter in text)
    if not _is_table(alike, regular, prose):
        return None
    return SplitCell(col=col, delimiter=delimiter, least=max(2, width // 2 + 1), width=width)


def _is_table(rows: list[list[str]], regular: bool, prose: bool) -> bool:
    """Whether the rows of the commonest width show a header, figures, or both where sentences would split alike."""
    header = [piece.strip('" ') for piece in rows[0]]
    labels, figures = sum(map(is_label, header)) / len(header), _has_figure_column(rows[1:])
    if not regular:
        return figures and labels >= 0.6 and len(header) > 2
    if (figures and labels >= 0.3) or (labels >= 0.6 and len(rows) > 2):
        return True
    if prose or any(len(piece) > LABEL_LENGTH for piece in header):
        return False
    return (figures and len(rows) > 2) or (labels >= 0.6 and (len(rows) > 1 or len(header) > 2))


def _partial_split(col: int, texts: list[str], delimiter: str, width: int) -> SplitCell | None:
    rows = [pieces for text in texts if delimiter in text and len(pieces := _pieces(text, delimiter)) == width]
    if width < 3 or not _has_figure_column(rows):
        return None
    return SplitCell(col=col, delimiter=delimiter, least=width, width=width, whole=False)


def _has_figure_column(rows: list[list[str]]) -> bool:
    """Whether some piece is a figure in most rows. The groups of 1,234,567 are not pieces."""
    if all(re.fullmatch(r"\D*\d{1,3}(?:,\d{3})+\b\D*[\d\D]{0,4}", ",".join(row)) for row in rows):
        return False
    return any(
        sum(is_figure(piece.strip('" ')) for piece in column) * 2 > len(rows) for column in zip(*rows, strict=True)
    )
