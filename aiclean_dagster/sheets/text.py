"""Text files of any kind: which reader they need."""

import io
import re
from functools import partial
from itertools import dropwhile, islice
from pathlib import Path
from typing import TextIO

from aiclean_dagster.domain import limits
from aiclean_dagster.sheets.delimited import read_delimited
from aiclean_dagster.sheets.draft import Book
from aiclean_dagster.sheets.encodings import encoding_of
from aiclean_dagster.sheets.faults import not_a_spreadsheet
from aiclean_dagster.sheets.spreadsheetml import read_spreadsheetml
from aiclean_dagster.sheets.webpage import read_webpage

_SAMPLE_BYTES = 1 << 16
_BYTE_ORDER_MARK = "\ufeff"
# About a line's worth. An even number of bytes that ends in a space or a mark is whole characters in any encoding.
_STRETCH = re.compile(rb"(?:..){32,}?.[\0-/]|.+", re.DOTALL)
_SPREADSHEETML = re.compile(r"<(\w+:)?Workbook\s")
_WEBPAGE = re.compile(r"<(!doctype\s+html|html|head|body|meta|table|style)\b", re.IGNORECASE)
# XML, JSON, RTF, PDF, and binary files, which have control characters from their first line.
_OTHER_DOCUMENT = re.compile(r'<\?xml|(\[\s*)?\{\s*"[^"\n]*"\s*:|\{\\rtf|%PDF|.*[\0-\x08]')
_DECLARATION = re.compile(r"\A\s*(<\?xml\s[^>]*>)?")


def read_text(path: Path, book: Book) -> None:
    with path.open(encoding=encoding_of(_sample(path))) as file:
        head = file.read(_SAMPLE_BYTES)
        file.seek(0)
        file.read(len(head) - len(head.lstrip(_BYTE_ORDER_MARK)))
        start = head.lstrip(_BYTE_ORDER_MARK).lstrip()
        is_markup = start.startswith("<")
        if is_markup and _SPREADSHEETML.search(start):
            # The declaration often names another encoding than the true one.
            read_spreadsheetml(io.BytesIO(_DECLARATION.sub("", _whole(file)).encode()), book)
        elif (is_markup and _WEBPAGE.search(start)) or re.search(r"(?im)^\s*<table\b", start[:1000]):
            read_webpage(_whole(file), book.sheet())
        elif _OTHER_DOCUMENT.match(start):
            raise not_a_spreadsheet()
        else:
            read_delimited(file, book.sheet())


def _sample(path: Path) -> bytes:
    """A small file whole. Of a large one, the first stretches that are more than ASCII, however late they come."""
    if path.stat().st_size <= _SAMPLE_BYTES:
        return path.read_bytes()
    with path.open("rb") as file:
        blocks = dropwhile(bytes.isascii, iter(partial(file.read, _SAMPLE_BYTES), b""))
        stretches = _STRETCH.findall(b"".join(islice(blocks, 2)))
        whole = stretches[:-1] if file.read(1) else stretches
    return b"".join(each for each in whole if not each.isascii())


def _whole(file: TextIO) -> str:
    text = file.read(limits.DOCUMENT_BYTES.most + 1)
    limits.DOCUMENT_BYTES.check(len(text))
    return text
