"""Reads titles and notes: the table's title, and label/value pairs such as 户名 and 账号."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from aiclean_dagster.domain.block import Caption
from aiclean_dagster.domain.units import unit_in_caption
from aiclean_dagster.probe import lines, wording
from aiclean_dagster.probe.area import Line

# A label starts the text or follows a separator. It has no digits, so that 09:30 is not one; it may be spaced
# out (户  名), bilingual, or several English words.
_LABEL = re.compile(
    r"(?:^|(?<=[\s,，;；|\]】]))[#\s]*"
    r"((?:(?:[\u4e00-\u9fff]\s{1,6}){1,4}[\u4e00-\u9fff]|[^\W\d][^\s\d:：,，;；|\[\]]{0,19})"
    r"(?: [A-Za-z(][A-Za-z./()']*){0,3})\s*[:：](?!//)"
)
_COUNT = re.compile(r"(共计?|合计|总计)\s*(\d[\d,]*\s*[笔条])")
_LONGEST_TEXT = 500


def captions_in(rows: Sequence[Line]) -> list[Caption]:
    """The pairs in these rows: within a cell, in neighbouring cells, or as labels over their values."""
    found, index = [], 0
    while index < len(rows):
        line, stacked = rows[index], _stacked(rows[index : index + 2])
        found += [Caption(label=label, value=value, row_no=line.no) for label, value in stacked or _pairs(line)]
        index += 2 if stacked else 1
    return found


def differ(earlier: Sequence[Line], later: Sequence[Line]) -> bool:
    """Whether the later captions give another account, name or period than the earlier ones."""
    known = {line.text for line in earlier}
    fresh = [line for line in later if line.text not in known]
    if not fresh:
        return False
    before = {caption.label: caption.value for caption in captions_in(earlier)}
    return any(
        before.get(caption.label) != caption.value
        and (caption.label in before or wording.says("identity", caption.label))
        for caption in captions_in(fresh)
        if not wording.says("running", caption.label)
    )


def opening(line: Line) -> str:
    """How the line begins, digits aside: the same for the like lines of two tables."""
    return re.sub(r"\d+", "", re.split(r":", wording.fold(line.cells[line.first]))[0])[:12]


def title_in(rows: Sequence[Line]) -> str | None:
    """The line that names the table: one that is numbered as a table is, else the first that is nothing else."""
    texts = [line.cells[line.first].strip("-=*# \t") for line in rows if line.first in line.words and _may_title(line)]
    numbered = (text for text in texts if re.match(r"(?:table|表) ?\d", text, re.IGNORECASE))
    title = next(numbered, texts[0] if texts else None)
    return " ".join(title.split())[:200] if title else None


def _may_title(line: Line) -> bool:
    text = line.cells[line.first]
    if wording.says("attachment", text) or (len(text) < 16 and unit_in_caption(text) and text[0] in "(（单"):
        return False
    named = lines.has_colon(text) and (text.endswith((":", "：")) or wording.is_label(re.split("[:：]", text)[0]))
    paired = len(line.cells) > 1 and lines.alternates(line)
    return not (named or paired or wording.is_note(text.strip("-=* ")))


def _stacked(pair: Sequence[Line]) -> list[tuple[str, str]]:
    if len(pair) < 2 or pair[1].no > pair[0].no + 1 or len(pair[0].cells) < 2 or pair[0].figures:
        return []
    labels, values = pair
    if lines.label_share(labels) < 0.6 or lines.has_colon(labels.text) or lines.alternates(labels):
        return []
    under = [col for col in values.cells if col in labels.cells]
    if len(under) < max(2, len(values.cells)) or lines.alternates(values) or lines.label_share(values) > 0.6:
        return []
    return [(_tidy_label(labels.cells[col]), _tidy_value(values.cells[col])) for col in under]


def _pairs(line: Line) -> Iterator[tuple[str, str]]:
    texts = list(line.cells.values())
    taken = False
    for text, after in zip(texts, [*texts[1:], ""], strict=True):
        if taken:
            taken = False
            continue
        pairs = _pairs_within(text[:_LONGEST_TEXT])
        yield from ((label, value) for label, value in pairs if value)
        names = (pairs and not pairs[-1][1]) or (not pairs and _names_value(text))
        if taken := bool(names and after and not lines.has_colon(after)):
            yield pairs[-1][0] if pairs else _tidy_label(text), _tidy_value(after)


def _names_value(text: str) -> bool:
    named = wording.is_field(text) or wording.total_word(text) or wording.is_label(text)
    return bool(named) and not any(map(str.isdigit, text))


@lru_cache(maxsize=1024)
def _pairs_within(text: str) -> tuple[tuple[str, str], ...]:
    _, *parts = _LABEL.split(text)
    pairs = [(_tidy_label(label), _tidy_value(value)) for label, value in zip(parts[::2], parts[1::2], strict=True)]
    return (*_COUNT.findall(text), *pairs)


def _tidy_label(label: str) -> str:
    return re.sub(r"(?<=[\u4e00-\u9fff])\s+(?=[\u4e00-\u9fff])", "", label).strip(" :：")


def _tidy_value(value: str) -> str:
    value = value.strip().strip(",，;；|").strip()
    wrapped = re.fullmatch(r"[\[【]([^\[\]【】]*)[\]】]", value)
    return (wrapped[1] if wrapped else value).strip().lstrip("'`")
