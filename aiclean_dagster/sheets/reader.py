"""Tell a file's format from its bytes, read it, and explain any failure."""

import io
import zipfile
from collections.abc import Sequence
from pathlib import Path

import xlrd

from aiclean_dagster.domain import limits
from aiclean_dagster.domain.base import BadInput
from aiclean_dagster.domain.grid import Grid
from aiclean_dagster.sheets import faults
from aiclean_dagster.sheets.archives import OTHER_ARCHIVES
from aiclean_dagster.sheets.draft import Book
from aiclean_dagster.sheets.ods import read_ods
from aiclean_dagster.sheets.package import Package
from aiclean_dagster.sheets.text import read_text
from aiclean_dagster.sheets.xls import read_xls, workbook_records
from aiclean_dagster.sheets.xlsb import read_xlsb
from aiclean_dagster.sheets.xlsx import read_xlsx
from aiclean_dagster.sheets.zips import ZIP

_USUAL_PART = "xl/workbook.xml"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
# An xls without its container starts with its first record, which differs by version.
_BARE_XLS = tuple(bytes([9, version, size, 0]) for version in (0, 2, 4, 8) for size in (4, 6, 8, 16))


def read_file(path: Path, name: str, passwords: Sequence[str]) -> list[Grid]:
    try:
        return _read(path, passwords)
    except MemoryError:
        raise
    except Exception as error:
        text = faults.about(name, _reason(error).text)
        raise BadInput(text.en, text.zh) from error


def _reason(error: Exception) -> BadInput:
    """Damaged bytes make the parsers fail in every way there is, so any unexplained failure is put down to them."""
    if isinstance(error, BadInput):
        return error
    if isinstance(error, OSError) and error.filename:
        return faults.inaccessible(error)
    return faults.unknown_encoding() if isinstance(error, UnicodeError) else faults.damaged()


def _read(path: Path, passwords: Sequence[str]) -> list[Grid]:
    limits.FILE_BYTES.check(path.stat().st_size)
    with path.open("rb") as file:
        head = file.read(8)
    book = Book()
    if not head:
        raise BadInput("it is empty (0 bytes). Get a new copy.", "文件是空的（0 字节）。请重新获取。")
    if head.startswith(OTHER_ARCHIVES):
        raise faults.other_archive()
    if head.startswith(ZIP):
        _read_zipped(path, book)
    elif head.startswith(_COMPOUND_FILE):
        _read_compound(path.read_bytes(), passwords, book)
    elif head.startswith(_BARE_XLS):
        read_xls(path.read_bytes(), book)
    else:
        read_text(path, book)
    if not (grids := book.grids()):
        raise BadInput("it has no sheets.", "文件中没有工作表。")
    return grids


def _read_zipped(source: Path | io.BytesIO, book: Book) -> None:
    with zipfile.ZipFile(source) as archive:
        package = Package(archive)
        main_part = _USUAL_PART if _USUAL_PART in package else package.find(package.links(), "officeDocument", "") or ""
        if "workbook" in main_part.lower() or main_part.startswith("xl/"):
            (read_xlsb if main_part.endswith(".bin") else read_xlsx)(package, main_part, book)
        elif "mimetype" in package and b"spreadsheet" in package.read("mimetype"):
            _read_open_document(package, book)
        else:
            raise faults.not_a_spreadsheet()


def _read_open_document(package: Package, book: Book) -> None:
    if "META-INF/manifest.xml" in package and b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise BadInput(
            "it is an ods file with a password. Save it without one, or as xlsx.",
            "这是带密码的 ods 文件。请去掉密码，或另存为 xlsx。",
        )
    with package.open("content.xml") as content:
        read_ods(content, book)


def _read_compound(data: bytes, passwords: Sequence[str], book: Book) -> None:
    """The container of an xls, of an encrypted xlsx, and of old Word documents."""
    try:
        if records := workbook_records(data):
            read_xls(records, book)
            return
    except xlrd.XLRDError as error:
        if "encrypted" not in str(error):
            raise
    # The cryptography behind this takes long to import, and few files need it.
    from aiclean_dagster.sheets.passwords import decrypted

    if (plain := decrypted(data, passwords)).startswith(ZIP):
        _read_zipped(io.BytesIO(plain), book)
    else:
        read_xls(workbook_records(plain), book)
