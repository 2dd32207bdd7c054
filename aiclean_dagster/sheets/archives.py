"""Files, folders and zips, as one list of files to read. Nothing here imports Arrow or NumPy."""

import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from aiclean_dagster.domain import limits
from aiclean_dagster.domain.base import BadInput, Text, say
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.sheets import faults
from aiclean_dagster.sheets.zips import ZIP, Allowance, Zip, is_document

# rar, 7z, gzip and xz
OTHER_ARCHIVES = (b"Rar!\x1a\x07", b"7z\xbc\xaf\x27\x1c", b"\x1f\x8b\x08", b"\xfd7zXZ\x00")


class Item(NamedTuple):
    """A file to read at `path`, or else the reason to `skip` it, or the `error` that keeps it from being read."""

    name: str
    path: Path | None = None
    skip: Text | None = None
    error: Text | None = None


def unpack(paths: Sequence[Path], into: Path, passwords: Sequence[str] = ()) -> Iterator[Item]:
    """Every file in and under `paths`, in a fixed order. Zip members are written under `into`, by generated names."""
    walk = _Walk(into, passwords)
    for path in paths:
        if _is_folder(path):
            yield from walk.folder(path, "", {into.resolve()})
        else:
            yield from walk.file(path, _printable(path.name), Allowance())


@dataclass(frozen=True)
class _Walk:
    into: Path
    passwords: Sequence[str]

    def folder(self, path: Path, prefix: str, visited: set[Path]) -> Iterator[Item]:
        visited.add(path.resolve())
        try:
            children = sorted(path.iterdir())
        except OSError as error:
            children = []
            yield _failed(prefix.rstrip("/") or _printable(path.name), faults.inaccessible(error))
        for child in children:
            name, is_folder = prefix + _printable(child.name), _is_folder(child)
            if reason := _reason_to_skip(name, is_folder):
                yield Item(name, skip=reason)
            elif not is_folder:
                yield from self.file(child, name, Allowance())
            elif child.resolve() not in visited:
                yield from self.folder(child, name + "/", visited)

    def file(self, path: Path, name: str, allowance: Allowance, depth: int = 0) -> Iterator[Item]:
        try:
            if not _is_archive(path):
                yield Item(name, path)
                return
            limits.ZIP_DEPTH.check(depth + 1)
            with Zip(path, allowance) as archive:
                yield from self._members(archive, name, allowance, depth + 1)
        except BadInput as refusal:
            yield _failed(name, refusal)
        except OSError as error:
            yield _failed(name, faults.inaccessible(error))

    def _members(self, archive: Zip, zip_name: str, allowance: Allowance, depth: int) -> Iterator[Item]:
        if not archive.members:
            yield Item(zip_name, skip=say("The zip holds no files.", "压缩包里没有文件。"))
        for member_name, member in archive.members:
            name = f"{zip_name}/{member_name}"
            if reason := _reason_to_skip(name, is_folder=False):
                yield Item(name, skip=reason)
                continue
            try:
                extracted = archive.extract(member, self.into, self.passwords)
            except BadInput as refusal:
                yield _failed(name, refusal)
            else:
                yield from self.file(extracted, name, allowance, depth)


def _is_folder(path: Path) -> bool:
    with suppress(OSError):
        return path.is_dir()
    return False


def _is_archive(path: Path) -> bool:
    # Opening a pipe would wait for ever.
    if not stat.S_ISREG(path.stat().st_mode):
        raise faults.not_a_spreadsheet()
    with path.open("rb") as file:
        head = file.read(8)
    if head.startswith(OTHER_ARCHIVES):
        raise faults.other_archive()
    if head.startswith(ZIP) and not is_document(path):
        return True
    limits.FILE_BYTES.check(path.stat().st_size)
    return False


def _reason_to_skip(name: str, is_folder: bool) -> Text | None:
    """Only a name that is plainly something else is skipped: any other file may turn out to hold a table."""
    file, known = PurePosixPath(name.lower()), words("files")
    if file.name.startswith(("~$", ".~lock", "._")) or not set(known["system_names"]).isdisjoint(file.parts):
        return say("It is a system or lock file.", "这是系统文件或临时锁文件。")
    if not is_folder and file.suffix[1:] in known["other_suffixes"]:
        return say(f"A {file.suffix} file is not a spreadsheet.", f"{file.suffix} 文件不是表格文件。")
    return None


def _printable(name: str) -> str:
    """A name that can be stored and shown: unzipping on Linux leaves Chinese names as raw GBK bytes."""
    with suppress(UnicodeEncodeError):
        return name.encode().decode()
    return name.encode(errors="surrogateescape").decode("gb18030", "replace")


def _failed(name: str, refusal: BadInput) -> Item:
    return Item(name, error=faults.about(name, refusal.text))
