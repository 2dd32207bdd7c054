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
_DELIMITERS = ("\t", "|", ";", ",", "；", "，", "  ", " ")
_SAMPLE_ROWS = 200


def find_split(area: Area) -> SplitCell | None:
    """The split that makes a table of lone cells, or that makes lone cells fit the table around them."""
    alone = np.flatnonzero((area.widths == 1) & ~area.figured)
    if not len(alone):
        return None
    sample = [area.line(at) for at in np.unique([*alone[:_SAMPLE_ROWS], *alone[-_SAMPLE_ROWS:]]).tolist()]
    col = Counter(line.first for line in sample).most_common(1)[0][0]
    texts = [line.text for line in sample if line.first == col and not lines.is_note(line)]
    if len(alone) > 0.8 * len(area) and (area.widths > 2).sum() < 2:
        return next(filter(None, (_whole_split(col, texts, delimiter) for delimiter in _DELIMITERS)), None)
    width = int(area.widths.max())
    return next(filter(None, (_partial_split(col, texts, delimiter, width) for delimiter in _DELIMITERS[:4])), None)


def _pieces(text: str, delimiter: str) -> list[str]:
    return re.findall(piece_pattern(delimiter), text if delimiter.isspace() and delimiter != "\t" else delimiter + text)


def _whole_split(col: int, texts: list[str], delimiter: str) -> SplitCell | None:
    rows = [pieces for text in texts if len(pieces := _pieces(text, delimiter)) > 1]
    if not rows:
        return None
    width, count = Counter(map(len, rows)).most_common(1)[0]
    alike = [pieces for pieces in rows if len(pieces) == width]
    labels, figures = _labels_share(alike[0]), _has_figure_column(alike[1:])
    prose = any(len(piece) > LABEL_LENGTH for piece in alike[0]) or all(
        f"{delimiter} " in text for text in texts if delimiter in text
    )
    if delimiter in ("\t", "|", ";", ",") and not prose:
        plausible = figures and (count > 2 or labels >= 0.3) or labels >= 0.6 and (count > 1 or width > 2)
    else:
        plausible = figures and labels >= 0.3 or count > 2 and labels >= 0.6
    regular = count >= 0.6 * len(rows) and count * 2 >= len(texts) - 2
    if not plausible or not regular and not (figures and labels >= 0.6 and width > 2):
        return None
    return SplitCell(col=col, delimiter=delimiter, least=min(width, max(2, width // 2 + 1)), width=width)


def _partial_split(col: int, texts: list[str], delimiter: str, width: int) -> SplitCell | None:
    rows = [pieces for text in texts if delimiter in text and len(pieces := _pieces(text, delimiter)) == width]
    if width < 3 or not _has_figure_column(rows):
        return None
    return SplitCell(col=col, delimiter=delimiter, least=width, width=width, whole=False)


def _labels_share(pieces: list[str]) -> float:
    return sum(is_label(piece.strip('" ')) for piece in pieces) / len(pieces)


def _has_figure_column(rows: list[list[str]]) -> bool:
    """Whether some piece is a figure in most rows. The groups of 1,234,567 are not pieces."""
    if all(re.fullmatch(r"\D*\d{1,3}(?:,\d{3})+\b\D*[\d\D]{0,4}", ",".join(row)) for row in rows):
        return False
    return any(
        sum(is_figure(piece.strip('" ')) for piece in column) * 2 > len(rows) for column in zip(*rows, strict=True)
    )
