"""Zip archives: their members' names, their passwords, and how much they may unpack."""

import shutil
import uuid
import zipfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from aiclean_dagster.domain import limits
from aiclean_dagster.domain.base import BadInput
from aiclean_dagster.sheets import faults

ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_DOCUMENT_PARTS = {"[content_types].xml", "xl/workbook.xml", "mimetype", "index/document.iwa"}
_ENCRYPTED, _UTF8_NAME = 0x001, 0x800


def is_document(path: Path) -> bool:
    """Whether this zip is an Office, OpenDocument or iWork file rather than an archive."""
    try:
        with zipfile.ZipFile(path) as archive:
            return any(name.lower() in _DOCUMENT_PARTS for name in archive.namelist())
    except Exception as error:
        raise faults.damaged() from error


def unpacked_size(members: Collection[zipfile.ZipInfo]) -> int:
    """The size that the members declare, which zipfile never unpacks past. Refuses what packs too well to be data."""
    padding = (member.file_size - limits.GREATEST_PACKING * member.compress_size for member in members)
    limits.PADDING_BYTES.check(sum(max(size, 0) for size in padding))
    return sum(member.file_size for member in members)


@dataclass
class Allowance:
    """What one zip has unpacked so far, with the zips inside it."""

    members: int = 0
    size: int = 0

    def spend(self, members: Sequence[zipfile.ZipInfo]) -> None:
        count, size = self.members + len(members), self.size + unpacked_size(members)
        limits.ZIP_MEMBERS.check(count)
        limits.ZIP_BYTES.check(size)
        self.members, self.size = count, size


class Zip:
    def __init__(self, path: Path, allowance: Allowance) -> None:
        # pyzipper is zipfile with AES added. Its cryptography is slow to import.
        from pyzipper import AESZipFile

        try:
            self._archive = AESZipFile(path)
        except Exception as error:
            raise faults.damaged() from error
        self._allowance = allowance
        named = [(_name_of(member), member) for member in self._archive.infolist()]
        self.members = sorted((each for each in named if not each[0].endswith("/")), key=lambda each: each[0])

    def __enter__(self) -> Self:
        try:
            self._allowance.spend([member for _, member in self.members])
        except BadInput:
            self._archive.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._archive.close()

    def extract(self, member: zipfile.ZipInfo, into: Path, passwords: Sequence[str]) -> Path:
        """Write the member to a new file in `into`. Its own name, which may say `../`, plays no part."""
        limits.FILE_BYTES.check(member.file_size)
        into.mkdir(parents=True, exist_ok=True)
        target = into / uuid.uuid4().hex
        is_encrypted = member.flag_bits & _ENCRYPTED
        spellings = dict.fromkeys(word.encode(encoding) for word in passwords for encoding in ("utf-8", "gb18030"))
        for password in spellings if is_encrypted else [None]:
            if self._copy(member, target, password):
                return target
        target.unlink(missing_ok=True)
        raise faults.locked(bool(passwords)) if is_encrypted else faults.damaged()

    def _copy(self, member: zipfile.ZipInfo, target: Path, password: bytes | None) -> bool:
        """One wrong password in 256 passes the first check and fails like a damaged file, so the two are one case."""
        try:
            with self._archive.open(member, pwd=password) as source, target.open("wb") as copy:
                shutil.copyfileobj(source, copy)
        except NotImplementedError as error:
            raise faults.other_archive() from error
        except Exception as error:
            if isinstance(error, OSError) and error.errno:
                raise faults.inaccessible(error) from error
            return False
        return True


def _name_of(member: zipfile.ZipInfo) -> str:
    """Without the UTF-8 flag a name is in its maker's encoding, which zipfile takes to be cp437."""
    name = member.orig_filename
    if not member.flag_bits & _UTF8_NAME:
        for encoding in ("gb18030", "utf-8"):
            with suppress(UnicodeError):
                name = member.orig_filename.encode("cp437").decode(encoding)
    return name.replace("\\", "/").replace("\0", "")
