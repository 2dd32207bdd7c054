"""The cells in a piece of a worksheet's XML."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aiclean_dagster.sheets.arrays import Floats, Ints, Mask, byte_lengths, slices, take, to_mask
from aiclean_dagster.sheets.cells import Cells
from aiclean_dagster.sheets.draft import BOOLEANS, Sheet
from aiclean_dagster.sheets.looks import PLAIN, Look
from aiclean_dagster.sheets.markup import Markup, unescaped
from aiclean_dagster.sheets.numbers import DIGITS, rendered
from aiclean_dagster.sheets.oddities import UNKNOWN_FORMULA, Oddity

_ROW = re.compile(rb"""<row(?=[\s/>])(?:[^>]*?\sr\s*=\s*["'](\d+))?""")
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


class Workbook:
    """What all sheets share."""

    def __init__(self, looks: list[Look], strings: pa.Array, never_calculated: bool) -> None:
        places = {look: place for place, look in enumerate(dict.fromkeys([PLAIN, *looks]))}
        self.looks = list(places)
        # The last entry serves any style that the workbook does not define.
        self.look_of_style = np.array([*(places[look] for look in looks), 0])
        self.strings, self.string_bytes = strings, byte_lengths(strings)
        # The writer left calculating to Excel, so a formula's stored 0 may be no more than a placeholder.
        self.never_calculated = never_calculated


def numbered(pieces: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each piece with the number of the row before it, since a row need not state its own."""
    row_no = 0
    for piece in pieces:
        yield row_no, piece
        last = _ROW.match(piece, max(piece.rfind(b"<row"), 0))
        for stated in [last[1]] if last and last[1] else _ROW.findall(piece):
            row_no = int(stated) if stated else row_no + 1


def read_rows(workbook: Workbook, sheet: Sheet, piece: tuple[int, bytes]) -> None:
    rows = _Rows(workbook, sheet, *piece)
    sheet.add(rows.cells())
    sheet.hidden_rows.extend(rows.hidden())


class _Rows:
    """Whole rows of a sheet. Arrays here have one entry for each `<c>` element; `at` picks some of them."""

    def __init__(self, workbook: Workbook, sheet: Sheet, row_before: int, piece: bytes) -> None:
        self.workbook, self.sheet, self.row_before = workbook, sheet, row_before
        self.xml = xml = Markup(piece)
        self.tags = xml.named(b"c")
        self.rows, self.cols = self._positions()
        values = xml.named(b"v")
        at = xml.parents(values, self.tags)
        self.starts, self.ends = np.zeros((2, len(self.tags)), np.intp)
        self.starts[at], self.ends[at] = xml.content(values)
        types = xml.attribute("t", self.tags)
        # The first letter tells the types apart, but for "s", a shared string, and "str", a formula's text.
        self.types = np.where(types > 0, xml.bytes.take(types), ord("n"))
        self.is_formula_text = (self.types == ord("s")) & (xml.bytes[1:].take(types) == ord("t"))

    def _positions(self) -> tuple[Ints, Ints]:
        starts = self.xml.attribute("r", self.tags)
        stated = starts > 0
        cols, letters_go_on = np.zeros(len(starts), np.intp), stated
        for _ in "XFD":
            letter = self.xml.bytes.take(starts)
            letters_go_on = letters_go_on & (letter >= ord("A"))
            if not letters_go_on.any():
                break
            cols = np.where(letters_go_on, cols * 26 + (letter & 31), cols)
            starts += letters_go_on
        rows, _ = self.xml.integers(starts)
        return (rows, cols) if stated.all() else self._implied(rows, cols, stated)

    def _implied(self, rows: Ints, cols: Ints, stated: Mask) -> tuple[Ints, Ints]:
        """A cell that states no position follows the one before it in its row."""
        row_tags, row_numbers = self._row_numbers()
        row_at = self.xml.parents(self.tags, row_tags)
        opens_row = np.diff(row_at, prepend=-1) != 0
        return np.where(stated, rows, row_numbers[row_at]), _count_on(np.where(stated, cols, 1), stated | opens_row)

    def _row_numbers(self) -> tuple[Ints, Ints]:
        tags = self.xml.named(b"row")
        starts = self.xml.attribute("r", tags)
        numbers = np.append(self.row_before, self.xml.integers(starts)[0])
        return tags, _count_on(numbers, np.append(True, starts > 0))[1:]

    def hidden(self) -> list[int]:
        if not len(flags := self.xml.flagged(b"hidden")):
            return []
        tags, numbers = self._row_numbers()
        return list(numbers[np.isin(tags, flags)].tolist())

    def cells(self) -> Iterator[Cells]:
        unread = self.ends > self.starts
        at, text = self.xml.rich_text(self.tags)
        yield self._cells(at, text)
        unread[at] = False
        if len(formulas := self.xml.named(b"f")):
            at, text = self._uncalculated(formulas, at)
            yield self._cells(at, text)
            unread[at] = False
        for letter, read in (("s", self._shared), ("n", self._numbers), ("b", self._booleans), ("d", self._dates)):
            if len(at := np.flatnonzero(unread & (self.types == ord(letter)) & ~self.is_formula_text)):
                yield from read(at)
                unread[at] = False
        if len(at := np.flatnonzero(unread)):
            yield self._cells(at, unescaped(self._stored(at)))

    def _cells(self, at: Ints, text: pa.Array, numeric: bool = False) -> Cells:
        return Cells(self.rows.take(at), self.cols.take(at), text, numeric)

    def _stored(self, at: Ints) -> pa.Array:
        return slices(self.xml.data, self.starts.take(at), self.ends.take(at))

    def _uncalculated(self, formulas: Ints, with_text: Ints) -> tuple[Ints, pa.Array]:
        """The formulas that have no stored value, each shown as its own text."""
        at = self.xml.parents(formulas, self.tags)
        starts, lengths = self.starts[at], self.ends[at] - self.starts[at]
        gives_empty_text = self.is_formula_text[at] & (starts > 0)
        missing = (lengths == 0) & ~gives_empty_text & ~np.isin(at, with_text)
        zero = (lengths == 1) & (self.xml.bytes[starts] == ord("0")) & (self.types[at] == ord("n"))
        if self.workbook.never_calculated and (missing | zero).all():
            missing |= zero
        at = at[missing]
        self.sheet.oddities.note(Oddity.UNCALCULATED_FORMULAS, self.rows[at], self.cols[at])
        text = pc.binary_replace_slice(
            unescaped(slices(self.xml.data, *self.xml.content(formulas[missing]))), 0, 0, "="
        )
        return at, pc.if_else(pc.equal(text, "="), UNKNOWN_FORMULA, text)

    def _shared(self, at: Ints) -> Iterator[Cells]:
        starts = self.starts.take(at)
        numbers, lengths = self.xml.integers(starts)
        if (starts + lengths != self.ends.take(at)).any():
            numbers = pc.utf8_trim_whitespace(self._stored(at)).cast(pa.uint32()).to_numpy()
        self.sheet.book.expect(len(numbers), int(self.workbook.string_bytes.take(numbers).sum()))
        yield self._cells(at, take(self.workbook.strings, numbers))

    def _numbers(self, at: Ints) -> Iterator[Cells]:
        text = self._stored(at)
        try:
            values = text.cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            # Some writers give text no type.
            text = pc.utf8_trim_whitespace(unescaped(text))
            is_number = to_mask(pc.match_substring_regex(text, _NUMBER))
            yield self._cells(at, text).where(~is_number)
            at, text = at[is_number], text.filter(is_number)
            values = text.cast(pa.float64()).to_numpy()
        if (long := np.abs(values) >= 10**DIGITS).any():
            # Digits that the file spells out are kept, however many a float could hold.
            spelled = long & to_mask(pc.ascii_is_decimal(text))
            yield self._cells(at, text, numeric=True).where(spelled)
            at, values = at[~spelled], values[~spelled]
        yield from self._by_look(at, values)

    def _by_look(self, at: Ints, values: Floats) -> Iterator[Cells]:
        starts = self.xml.attribute("s", self.tags.take(at))
        looks = self.workbook.look_of_style.take(np.where(starts > 0, self.xml.integers(starts)[0], 0), mode="clip")
        for place in np.flatnonzero(np.bincount(looks)):
            group, look = np.flatnonzero(looks == place), self.workbook.looks[place]
            yield from rendered(
                self.rows[at[group]], self.cols[at[group]], values[group], look, self.sheet.book.from_1904
            )

    def _booleans(self, at: Ints) -> Iterator[Cells]:
        is_true = np.isin(self.xml.bytes[self.starts[at]], list(b"1tT"))
        yield self._cells(at, take(pa.array(BOOLEANS), is_true.astype(np.int8)))

    def _dates(self, at: Ints) -> Iterator[Cells]:
        text = pc.replace_substring_regex(unescaped(self._stored(at)), r"(T00:00:00)?(\.0+)?Z?$|^(1899-12-3.)?T", "")
        yield self._cells(at, pc.replace_substring(text, "T", " "))


def _count_on(numbers: Ints, known: Mask) -> Ints:
    """Each unknown number becomes one more than the number before it."""
    places = np.arange(len(numbers))
    last_known = np.maximum.accumulate(np.where(known, places, 0))
    return numbers[last_known] + places - last_known
