"""A direction column: what each of its values means."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from aiclean_dagster.domain.base import say
from aiclean_dagster.domain.binding import Binding
from aiclean_dagster.domain.decision import Answers
from aiclean_dagster.domain.template import Field
from aiclean_dagster.rule.cells import EMPTY, FAILED, READ, WITHHELD, Array, distinct
from aiclean_dagster.rule.converted import Converted, Use, uses_of
from aiclean_dagster.rule.draft import Draft, folded
from aiclean_dagster.rule.hints import Feed
from aiclean_dagster.rule.texts import read_identifiers
from aiclean_dagster.rule.wording import IN, NEUTRAL, OUT, UNKNOWN, WAYS, legend_in, meaning_of, meaning_within

# A column with more values than this holds descriptions, not codes.
MOST_CODES = 200
NAMES = {way: name for name, way in WAYS.items()}
_LABELS = {IN: say("in", "收入（呼入）"), OUT: say("out", "支出（呼出）"), NEUTRAL: say("neutral", "不计收支")}
_WORDS = pa.array(["out", "neutral", "in", None])


class Codes(NamedTuple):
    """`places` gives each row's place among `values`; `ways` has one more entry, for empty cells."""

    binding: Binding
    feed: Feed
    values: list[str]
    places: Array
    ways: Array
    # Which values are bookkeeping words that no person has explained.
    book: Array

    @property
    def by_row(self) -> Array:
        return self.ways[self.places]

    @property
    def open(self) -> list[int]:
        """The places of the values that have no meaning yet, commonest first."""
        counts = np.bincount(self.places, minlength=len(self.ways))
        return sorted(map(int, np.flatnonzero(self.ways[:-1] == UNKNOWN)), key=lambda place: -counts[place])

    def answers(self, ways: Array) -> Answers:
        known = {value: NAMES[way] for value, way in zip(self.values, ways.tolist(), strict=False) if way != UNKNOWN}
        return Answers.model_validate({"direction_codes": known})

    def uses(self, ways: Array) -> tuple[Use, ...]:
        """A value that says more than its direction, such as 转账支出 or a code, keeps its text."""
        plain = np.array([meaning_of(value) is not None for value in self.values[:MOST_CODES]], bool)
        state = np.full(len(self.ways), WITHHELD)
        state[: len(plain)][plain], state[-1] = READ, EMPTY
        by_row = np.where(ways != UNKNOWN, state[self.places], (state[self.places] != EMPTY) * FAILED)
        return uses_of(self.feed, len(ways), by_row)


def read_codes(draft: Draft, field: Field, binding: Binding) -> Codes:
    """The column with the meanings that a person, its own words and the header's legend give."""
    feed = draft.feed(field, binding)
    assert feed
    texts, places = distinct(draft.read(read_identifiers, feed.source))
    if texts[:2].to_pylist() == ["+"]:
        # Beside a plus, a lone dash is no blank.
        texts, places = distinct(draft.text(feed.source))
    values: list[str] = texts.to_pylist()
    ways, book = np.full(len(values) + 1, UNKNOWN, np.int8), np.zeros(len(values) + 1, bool)
    legend = legend_in(folded(feed.columns[0].label)) or legend_in(draft.captions)
    decided = draft.task.decided.direction_codes or {}
    for place, value in enumerate(values[:MOST_CODES]):
        if value in decided:
            ways[place] = WAYS[decided[value]]
        elif meaning := legend.get(folded(value)) or meaning_of(value) or _within(value):
            ways[place], book[place] = meaning
    if "neutral" in field.choices:
        ways[-1] = NEUTRAL
    elif "amount" in draft.fields:
        ways[ways == NEUTRAL] = UNKNOWN
    return Codes(binding, feed, values, places, ways, book)


def _within(value: str) -> tuple[int, bool] | None:
    """A plain word inside a short value. In 借记卡 or Credit card, a bookkeeping word is no direction."""
    meaning = meaning_within(value) if not value.isascii() and len(value) <= 8 else None
    undone = any(word in value for word in ("冲", "撤", "退", "费", "税", "息"))
    return meaning if meaning and not meaning.book and not undone else None


def recall(draft: Draft, codes: Codes) -> None:
    remembered = draft.remembered.direction_codes or {}
    for place in codes.open:
        codes.ways[place] = WAYS.get(remembered.get(codes.values[place], ""), UNKNOWN)


def ask_codes(draft: Draft, field: Field, codes: Codes, readings: list[Array] | None = None) -> None:
    """Ask what the commonest open value means, or which of these whole readings is right; take the first for now."""
    if readings is None:
        first, *others = codes.open
        paired = len(others) == 1 and len(codes.values) == 2
        readings = []
        for way in (IN, OUT, NEUTRAL)[: 2 + ("neutral" in field.choices and not paired)]:
            readings.append(ways := codes.ways.copy())
            ways[others[:paired]], ways[first] = -way, way
    differing = np.flatnonzero(readings[0] != readings[1])[:4]
    column = codes.feed.columns[0]
    address, text = draft.cell(column, int(np.argmax(codes.places == differing[0])))
    options = []
    for ways in readings:
        pairs = [(codes.values[place], _LABELS[ways[place]]) for place in differing]
        label = say(", ".join(f"{x} is {way.en}" for x, way in pairs), "，".join(f"{x} 为{way.zh}" for x, way in pairs))
        options.append((label, codes.answers(ways)))
    draft.ask(
        "direction_codes",
        f'What does "{text}" in cell {address} mean under "{column.label}"? Nothing in the file settles it.',
        f"“{column.label}”列中单元格 {address} 的“{text}”表示什么方向？文件本身无法判断。",
        options,
    )
    codes.ways[:] = readings[0]


def to_arrow(ways: Array, field: Field) -> pa.Array:
    """A way that is not among the field's choices is empty."""
    shown = ways if "neutral" in field.choices else np.where(ways == NEUTRAL, UNKNOWN, ways)
    return _WORDS.take(shown + 1)


def convert_direction(draft: Draft, field: Field) -> tuple[Converted, Array] | None:
    """A direction that no money goes with, such as a call's: from the column whose words say the most."""
    rivals = [read_codes(draft, field, next(iter(way.values()))) for way in draft.rivals(field.name)]
    if not rivals:
        return None
    codes = max(rivals, key=lambda one: (one.by_row != UNKNOWN).sum())
    recall(draft, codes)
    if codes.open and np.isin(codes.places, codes.open).mean() > 0.01:
        ask_codes(draft, field, codes)
    ways = codes.by_row
    uses = codes.uses(ways)
    if (ways == NEUTRAL).any() and "neutral" not in field.choices:
        uses += (Use(codes.feed.columns[0], kept=ways == NEUTRAL),)
    return Converted(field, to_arrow(ways, field), uses, (codes.binding,)), ways
