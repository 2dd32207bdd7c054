"""Signals that need only a row or two: whether it reads as a caption, a note, a row of labels or part of a form."""

import re
from collections.abc import Sequence
from itertools import pairwise

from aiclean_dagster.domain.units import unit_in_caption, unit_named
from aiclean_dagster.probe import wording
from aiclean_dagster.probe.area import Line
from aiclean_dagster.probe.kinds import Kind

# A caption or a signature has no more cells than this.
CAPTION_CELLS = 4
_COLON = re.compile(r"^[^\d:：(（\[]{1,24}[:：]")
_RATE = re.compile(r"[\d.]+ ?[%％‰]|0?\.0*[1-9]\d*")
_AMOUNT = re.compile(r"-?(?:\d{1,7}|[\d,]+\.\d+|\d{1,3}(?:,\d{3})+)")


def label_share(line: Line) -> float:
    """The share of its cells that read like headers."""
    return sum(map(wording.is_label, line.cells.values())) / len(line.cells)


def is_rule(line: Line) -> bool:
    return not line.words and not line.figures


def is_note(line: Line) -> bool:
    """Whether it opens with a word for a note. 备注 at the head of a row of labels is a label."""
    text = line.cells[line.first]
    return wording.is_note(text) and (len(line.cells) == 1 or has_colon(text) or label_share(line) < 0.5)


def is_signature_word(text: str) -> bool:
    """Whether the text is no more than the word that opens a signature or a note, without a colon."""
    return wording.says("signature", text)


def is_apart(line: Line) -> bool:
    """Whether it is a rule, a caption, a note or a statement of the unit: something that stands beside a table."""
    return is_rule(line) or is_caption(line) or is_note(line) or states_unit(line)


def is_convincing(line: Line) -> bool:
    """Whether header words stand side by side in it, with no room between them for a form's values."""
    touching = sum(line.last_col(col) + 1 in line.cells for col in line.cells)
    return touching * 2 >= max(1, len(line.cells) - 1) and label_share(line) >= 0.6 and not alternates(line)


def is_wordy(line: Line) -> bool:
    """Whether half of its cells are too long for labels. A Chinese character says as much as two letters."""
    lengths = [len(text) + len(wording.HAN.findall(text)) for text in line.cells.values()]
    return sum(length > wording.LABEL_LENGTH for length in lengths) * 2 >= len(lengths)


def is_field_line(line: Line) -> bool:
    """Whether it starts with a field's name and a colon, as a signature does."""
    return is_caption(line) and wording.is_field(re.split("[:：]", line.text)[0])


def has_colon(text: str) -> bool:
    return _COLON.match(text) is not None


def is_caption(line: Line) -> bool:
    """Whether it is made of labels with their values: 户名：张三, or 账号 beside 6222."""
    if len(line.figures) > len(line.words):
        return False
    texts = list(line.cells.values())
    colons = sum(map(has_colon, texts))
    pairs = [(name, value) for (_, name), (col, value) in pairwise(line.cells.items()) if col in line.figures]
    if line.first in line.figures or not all(has_colon(name) or _is_pair(name, value) for name, value in pairs):
        return colons >= max(2, len(texts) / 2)
    return colons * 3 >= len(texts) or (bool(pairs) and alternates(line))


def alternates(line: Line) -> bool:
    """Whether a field's name and its value take turns along the row."""
    texts = list(line.cells.values())
    names, values = texts[::2], texts[1::2]
    labels = sum(wording.is_label(text) and not wording.is_period(text) for text in values)
    return sum(map(_is_pair, names, [*values, ""], strict=False)) * 2 > len(names) and labels * 2 < max(1, len(values))


def states_unit(line: Line) -> bool:
    return len(line.cells) <= 2 and any(
        re.match(r"\W*(?:\w{0,2}单位|units?:|in )", wording.fold(text)) and unit_in_caption(text)
        for text in line.cells.values()
    )


def lists_units(line: Line) -> bool:
    """Whether every cell is a unit, though '000 looks like a figure."""
    return (
        len(line.cells) > 1 and all(map(unit_named, line.cells.values())) and not line.text.replace(" ", "").isdigit()
    )


def is_rate(text: str) -> bool:
    return _RATE.fullmatch(text) is not None


def lists_rates(line: Line) -> bool:
    """Whether it holds nothing but rates and units. One bare fraction may as well be a small amount."""
    rates = [line.cells[col] for col in line.figures]
    plain = len(rates) > 1 or any(not rate[-1].isdigit() for rate in rates)
    return plain and all(map(is_rate, rates)) and all(unit_named(line.cells[col]) for col in line.words)


def repeats_units(line: Line) -> bool:
    """Whether it says only what the figures under it are counted in: % % %."""
    return lists_units(line) or (len(line.words) > 1 and len(set(line.cells.values())) == 1)


def is_form(lines: Sequence[Line]) -> bool:
    """Whether most of the rows name a field at their left, and few list figures side by side."""
    named = sum(_is_pair(*[*line.cells.values(), ""][:2]) or has_two_fields(line) or is_entry(line) for line in lines)
    tabular = sum(any(a in line.figures and b in line.figures for a, b in pairwise(line.cells)) for line in lines)
    return named * 2 >= len(lines) > tabular * 3


def is_entry(line: Line) -> bool:
    """Whether it is a name beside a box of text three or more columns wide."""
    return len(line.cells) == len(line.words) == 2 and line.last_col(line.words[1]) > line.words[1] + 1


def fills_fields(line: Line) -> bool:
    """Whether it names two or more fields of a form and fills them in."""
    return has_two_fields(line) and alternates(line)


def has_two_fields(line: Line) -> bool:
    """Whether it runs label, value, label, value."""
    labels = [wording.is_label(text) and not wording.is_period(text) for text in line.cells.values()]
    return labels[:4] == [True, False, True, False]


def counts_up(line: Line) -> bool:
    """Whether its figures number the columns: 1, 2, 3, or any other even steps."""
    texts = [line.cells[col].strip("()（）") for col in line.figures]
    if len(texts) < 2 or not all(text.isdecimal() and len(text) < 5 for text in texts):
        return False
    numbers = list(map(int, texts))
    steps = {b - a for a, b in pairwise(numbers) if b != numbers[0]}
    return (steps == {1} and numbers[0] <= 1) or (len(steps) == 1 and min(steps) > 0 and len(set(numbers)) > 3)


def lists_periods(line: Line, cols: Sequence[int]) -> bool:
    return bool(cols) and all(
        col in line.cells and (line.kinds[col] is Kind.DATE or wording.is_period(line.cells[col])) for col in cols
    )


def may_head(line: Line, below: Line | None) -> bool:
    """Whether a row that has figures may be a header even so, judged against the next row that has figures."""
    if lists_units(line):
        return True
    if below is None:
        return False
    return _is_series(line, below) or _is_scale(line, below) or _has_stray_figure(line, below)


def _is_series(line: Line, below: Line) -> bool:
    """Years or column numbers, over figures that are neither."""
    if line.figures == [line.first] or not (lists_periods(line, line.figures) or counts_up(line)):
        return False
    shared = [col for col in line.figures if col in below.cells]
    alike = sum(lists_periods(below, [col]) for col in shared)
    # 甲 heads a row of column numbers, unless 乙 heads the next row.
    lettered = wording.says("column_numbers", below.cells[below.first])
    counted = counts_up(below) and not lists_periods(line, line.figures)
    return alike * 2 < len(shared) and not counted and not lettered


def _is_scale(line: Line, below: Line) -> bool:
    """Percentiles or bands: rising whole numbers beside a stub that is blank or a header word."""
    stubbed = line.first > below.first or (line.first in line.words and wording.is_label(line.cells[line.first]))
    return stubbed and _ascends(line) and not _ascends(below)


def _has_stray_figure(line: Line, below: Line) -> bool:
    over = sum(col in below.figures for col in line.words)
    labelled = label_share(line) >= 0.5 or (_is_consecutive(line) and over > 1)
    return below.at == line.at + 1 and over > len(line.figures) and labelled and not is_caption(line)


def _is_consecutive(line: Line) -> bool:
    """Whether its figures follow one another, as single ages do beside age bands."""
    texts = [line.cells[col] for col in line.figures]
    whole = len(texts) > 1 and all(text.isdecimal() and len(text) < 4 for text in texts)
    return whole and all(int(a) + 1 == int(b) for a, b in pairwise(texts))


def _ascends(line: Line) -> bool:
    texts = [line.cells[col].rstrip("%") for col in line.figures]
    whole = len(texts) > 2 and all(text.isdecimal() and len(text) < 6 for text in texts)
    return whole and all(int(a) < int(b) for a, b in pairwise(texts))


def _is_pair(name: str, value: str) -> bool:
    """Whether a field is named and filled. 国有单位 beside a plain amount is a row of a table."""
    if name.endswith((":", "：")):
        return True
    return wording.is_field(name) and (wording.says("count", name) or not _AMOUNT.fullmatch(value))
