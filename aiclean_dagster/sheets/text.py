"""Text files of any kind: which reader they need."""

import email
import io
import re
from pathlib import Path
from typing import TextIO

from aiclean_dagster.domain import limits
from aiclean_dagster.sheets.delimited import read_delimited
from aiclean_dagster.sheets.draft import Book
from aiclean_dagster.sheets.encodings import CONTROL_BYTE, decode, encoding_of
from aiclean_dagster.sheets.faults import not_a_spreadsheet
from aiclean_dagster.sheets.ods import read_ods
from aiclean_dagster.sheets.spreadsheetml import read_spreadsheetml
from aiclean_dagster.sheets.webpage import read_webpage

_SAMPLE_BYTES = 1 << 16
_BYTE_ORDER_MARK = "\ufeff"
_SPREADSHEETML = re.compile(r"<(\w+:)?Workbook\s")
_WEBPAGE = re.compile(r"<(!doctype\s+html|html|head|body|meta|table|style)\b", re.IGNORECASE)
_OTHER_DOCUMENT = re.compile(r'<\?xml|(\[\s*)?\{\s*"[^"\n]*"\s*:|\{\\rtf|%PDF')
_DECLARATION = re.compile(r"\A\s*(<\?xml\s[^>]*>)?")


def read_text(path: Path, book: Book) -> None:
    with path.open(encoding=encoding_of(_sample(path))) as file:
        head = file.read(_SAMPLE_BYTES)
        file.seek(0)
        file.read(len(head) - len(head.lstrip(_BYTE_ORDER_MARK)))
        start = head.lstrip(_BYTE_ORDER_MARK).lstrip()
        is_markup = start.startswith("<")
        if is_markup and _SPREADSHEETML.search(start):
            read_spreadsheetml(_as_xml(file), book)
        elif is_markup and "opendocument.spreadsheet" in start:
            read_ods(_as_xml(file), book)
        elif start.lower().startswith("mime-version:"):
            _read_web_archive(path, book)
        elif (is_markup and _WEBPAGE.search(start)) or re.search(r"(?im)^\s*<table\b", start[:1000]):
            read_webpage(_whole(file), book.sheet())
        elif _OTHER_DOCUMENT.match(start) or start.startswith("\0"):
            raise not_a_spreadsheet()
        else:
            read_delimited(file, book.sheet())


def _sample(path: Path) -> bytes:
    """Whole lines from the first part of the file that is more than ASCII, since only that shows an encoding."""
    with path.open("rb") as file:
        while sample := file.read(_SAMPLE_BYTES) + file.readline(limits.ROW_BYTES.most):
            if b"\0" in sample:
                # In UTF-16, a line's end has a second byte.
                return sample + file.read(len(sample) % 2)
            if not sample.isascii() or CONTROL_BYTE.search(sample[:1000]):
                return sample
    return b""


def _whole(file: TextIO) -> str:
    text = file.read(limits.DOCUMENT_BYTES.most + 1)
    limits.DOCUMENT_BYTES.check(len(text))
    return text


def _as_xml(file: TextIO) -> io.BytesIO:
    """The document in UTF-8, without its declaration, which often names another encoding than the true one."""
    return io.BytesIO(_DECLARATION.sub("", _whole(file)).encode())


def _read_web_archive(path: Path, book: Book) -> None:
    """Excel's "single file web page" is a mail message with a page for each sheet."""
    limits.DOCUMENT_BYTES.check(path.stat().st_size)
    parts = email.message_from_bytes(path.read_bytes()).walk()
    pages = [part.get_payload(decode=True) for part in parts if part.get_content_type() == "text/html"]
    tables = [page for page in pages if isinstance(page, bytes) and b"<tr" in page.lower() and b"<frameset" not in page]
    if not tables:
        raise not_a_spreadsheet()
    for number, page in enumerate(tables, 1):
        read_webpage(decode(page), book.sheet(f"Sheet{number}"))
