"""The tags of a piece of workbook XML, found by array operations on its bytes.

An XML parser hands Python one element at a time, and the native workbook readers drop what this product must
report. Cells and shared strings use so little of XML that a tag is known by its first bytes.
"""

import html
import re
from collections.abc import Iterator
from functools import cached_property
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from lxml import etree

from aiclean_dagster.domain import limits
from aiclean_dagster.sheets.arrays import PIECE_BYTES, Ints, Mask, joined, offsets_of, slices, strings

_PADDING = b"<" + bytes(15)
_ENDS_NAME = np.isin(np.arange(256), list(b" \t\r\n/>"))
_COMMENT_OR_CDATA = re.compile(rb"<!--.*?-->|<!\[CDATA\[(.*?)\]\]>", re.DOTALL)
# The first letters of the elements that rows and strings are made of. Any other is likely a stray prefix.
_STARTS_KNOWN_TAG = np.isin(np.arange(256), list(b"\0/bcefioprstuv"))
_TAG = re.compile(rb"<(/?)(?:[\w.-]+:)?([^<>]*>)")
_SPACED_EQUALS = re.compile(rb"\s*=\s*")
# A noncharacter: legal in XML, and never in a text.
_BETWEEN = "\ufdd0"
_ESCAPED_CHARACTER = re.compile("_x([0-9A-Fa-f]{4})_")


class Section:
    """The content of one element of a stream, in pieces that each end with a whole child.

    Namespace prefixes are removed. `before` and, once the pieces are read, `after` hold the XML around the element.
    """

    def __init__(self, stream: IO[bytes], element: bytes, child: bytes) -> None:
        self._stream = stream
        opening = re.compile(rb"<([\w.-]+:)?%b(?:\s[^>]*?)?(/?)>" % element)
        data = stream.read(PIECE_BYTES)
        while not (found := opening.search(data)):
            data = self._extended(data)
        self.before, self._rest, self.after = data[: found.start()], data[found.end() :], b""
        self._closing, self._is_empty = b"</%b%b>" % (found[1] or b"", element), bool(found[2])
        # Children that were written apart from their parent may have a prefix of their own.
        first_child = re.search(rb"<([\w.-]+:)?%b[\s/>]" % child, self._rest)
        self._prefix = (first_child or found)[1] or b""
        self._child = self._prefix + child

    def __iter__(self) -> Iterator[bytes]:
        data = self._rest
        while not self._is_empty:
            if (end := data.find(self._closing)) >= 0:
                yield self._plain(data[:end])
                data = data[end:]
                break
            if cut := self._last_boundary(data):
                yield self._plain(data[:cut])
            data = self._extended(data[cut:])
        # Reading to the end is also what makes the stream check its checksum.
        self.after = data + self._stream.read(limits.DOCUMENT_BYTES.most + 1)
        limits.DOCUMENT_BYTES.check(len(self.after) - len(data))

    def _last_boundary(self, data: bytes) -> int:
        """Where the last child starts. An end tag would not do: a million empty rows have none."""
        start = len(data)
        while (start := data.rfind(b"<" + self._child, 0, start)) > 0:
            follower = start + 1 + len(self._child)
            if follower < len(data) and _ENDS_NAME[data[follower]]:
                return start
        return 0

    def _extended(self, data: bytes) -> bytes:
        limits.ROW_BYTES.check(len(data))
        limits.UNPACKED_BYTES.check(self._stream.tell())
        if not (more := self._stream.read(max(PIECE_BYTES, len(data)))):
            raise EOFError("an element is missing or never ends")
        return data + more

    def _plain(self, piece: bytes) -> bytes:
        if self._prefix:
            piece = piece.replace(b"<" + self._prefix, b"<").replace(b"</" + self._prefix, b"</")
        if b"!" in piece:
            piece = _COMMENT_OR_CDATA.sub(lambda m: (m[1] or b"").replace(b"&", b"&amp;").replace(b"<", b"&lt;"), piece)
        return piece


class Markup:
    """A piece of XML. Tags, opening and closing alike, are numbered in order."""

    def __init__(self, piece: bytes) -> None:
        self._index(piece)
        has_spaced_equals = (self._spaced & (self.name_start[self._owners] == ord("c"))).any()
        if has_spaced_equals or not _STARTS_KNOWN_TAG.take(self.name_start).all():
            self._index(_TAG.sub(lambda tag: b"<" + tag[1] + _SPACED_EQUALS.sub(b"=", tag[2]), piece))
        if (self.name_start == ord("!")).any():
            raise ValueError("a comment or CDATA section never ends")

    def _index(self, piece: bytes) -> None:
        self.data = piece + _PADDING
        self.bytes = np.frombuffer(self.data, np.uint8)
        # Eight bytes from every position, so that one look-up fetches a whole name or number.
        self.words = np.ndarray(len(self.data) - 7, "<u8", self.data, strides=(1,))
        marks = np.flatnonzero((self.bytes | 1) == ord("="))  # "<" and "=" differ in their last bit alone
        is_tag = self.bytes.take(marks) == ord("<")
        self.tags = marks.take(np.flatnonzero(is_tag))
        self.name_start = self.bytes[1:].take(self.tags)
        equals = np.flatnonzero(~is_tag)
        self._owners = equals - np.arange(1, len(equals) + 1)
        self._equals = marks.take(equals)
        self._keys = self.bytes.take(self._equals - 1)
        self._spaced = (self._keys <= ord(" ")) | (self.bytes[1:].take(self._equals) <= ord(" "))

    def named(self, name: bytes) -> Ints:
        """The tags that start with this name."""
        tags = np.flatnonzero(self.name_start == name[0])
        for step, letter in enumerate(name[1:], 2):
            tags = tags[self.bytes[step:].take(self.tags.take(tags)) == letter]
        return tags[_ENDS_NAME.take(self.bytes[len(name) + 1 :].take(self.tags.take(tags)))]

    def attribute(self, letter: str, tags: Ints) -> Ints:
        """Where the value of a one-letter attribute starts in each of these tags; 0 where it has none."""
        found = np.flatnonzero(self._keys == ord(letter))
        found = found[self.bytes.take(self._equals.take(found) - 2) <= ord(" ")]
        starts = np.zeros(len(self.tags), np.intp)
        starts[self._owners.take(found)] = self._equals.take(found) + 2
        return starts.take(tags)

    def flagged(self, name: bytes) -> Ints:
        """The tags in which an attribute whose name ends like this is true."""
        found = np.flatnonzero(self._keys == name[-1])
        for step, letter in enumerate(reversed(name), 1):
            if not len(found := found[self.bytes[self._equals[found] - step] == letter]):
                return found
        return self._owners[found[np.isin(self.bytes[self._equals[found] + 2], list(b"1t"))]]

    def integers(self, starts: Ints) -> tuple[Ints, Ints]:
        """The numbers of up to eight digits that start at these positions, and their lengths.

        The digits are added up inside one 64-bit word: in pairs, then in fours, then all eight.
        """
        digits = self.words[starts] ^ 0x3030303030303030
        others = ((digits + 0x7676767676767676) | digits) & 0x8080808080808080
        length = np.bitwise_count((others - 1) & ~others) >> 3
        digits <<= 64 - 8 * length
        digits = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF
        digits = (digits * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF
        return (digits * (10_000 << 32 | 1) >> 32).view(np.int64), length

    def content(self, tags: Ints) -> tuple[Ints, Ints]:
        """Where the text of these elements starts and ends. Their names are one letter long."""
        starts, ends = self.tags.take(tags) + len("<v>"), self.tags.take(tags + 1)
        if len(longer := np.flatnonzero(self.bytes.take(starts - 1) != ord(">"))):
            close = self._tag_ends[np.searchsorted(self._tag_ends, starts[longer] - 1)]
            starts[longer] = np.where(self.bytes[close - 1] == ord("/"), ends[longer], close + 1)
        if (starts > ends).any():
            raise ValueError("a tag is never closed")
        return starts, ends

    @cached_property
    def _tag_ends(self) -> Ints:
        return np.flatnonzero(self.bytes == ord(">"))

    def parents(self, tags: Ints, among: Ints) -> Ints:
        """For each tag, the place in `among` of the last one before it."""
        if len(tags) and not (len(among) and among[0] < tags[0]):
            raise ValueError("a value lies outside any cell")
        steps = np.zeros(len(self.tags), np.int32)
        steps[among] = 1
        return steps.cumsum(out=steps).take(tags) - np.intp(1)

    def rich_text(self, items: Ints) -> tuple[Ints, pa.Array]:
        """Which of the `items` hold text, by place, and that text: its runs joined, less phonetic guides."""
        runs = self.named(b"t")
        if len(runs) and len(guides := self.named(b"rPh")):
            runs = runs[~np.isin(runs - 1, guides)]
        if not len(runs):
            return runs, pa.array([], pa.string())
        owners = self.parents(runs, items)
        first: Mask = np.diff(owners, prepend=-1) != 0
        text = slices(self.data, *self.content(runs))
        return owners[first], unescaped(strings(text.buffers()[2], offsets_of(text)[np.append(first, True)]))


def unescaped(text: pa.Array) -> pa.Array:
    """Texts as the XML held them, with `&amp;`, `&#20013;` and Excel's `_x000D_` turned into their characters."""
    text.validate(full=True)
    content = joined(text)
    has_excel_escapes = b"_" in content and b"_x" in content
    if b"&" not in content and not has_excel_escapes:
        return text
    encoded = text.dictionary_encode()
    together = pc.binary_join(pa.ListArray.from_arrays([0, len(encoded.dictionary)], encoded.dictionary), _BETWEEN)
    plain = _resolve_references(together[0].as_py())
    if has_excel_escapes:
        plain = _ESCAPED_CHARACTER.sub(lambda found: chr(int(found[1], 16)), plain)
        plain = plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    distinct = pc.split_pattern(pa.array([plain]), _BETWEEN).values
    if len(distinct) != len(encoded.dictionary):
        raise ValueError("a cell holds a Unicode noncharacter")
    return distinct.take(encoded.indices)


def _resolve_references(text: str) -> str:
    try:
        return str(etree.fromstring(f"<t>{text}</t>".encode()).text)
    except etree.XMLSyntaxError:
        # Some writers store control characters, which XML forbids.
        return html.unescape(text)
