"""The inbox: a folder whose files are taken in once they are fully written, and are left where they lie.

A file in a subfolder goes to the case of that name, and any other to the default case.
"""

import json
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from time import time
from typing import Any

from aiclean_dagster.domain.base import Busy, Refusal, Text
from aiclean_dagster.domain.cases import DEFAULT_CASE, case_name
from aiclean_dagster.pipeline import intake
from aiclean_dagster.pipeline.reading import reading
from aiclean_dagster.store.home import Home

_UNFINISHED = (".part", ".partial", ".filepart", ".crdownload", ".download", ".tmp")


def _looks(folder: Path) -> dict[str, str]:
    """The size and time of each file, by its path within the folder."""
    found = {}
    for path in folder.rglob("*"):
        inner = path.relative_to(folder)
        if not any(part.startswith((".", "~$")) or part.lower().endswith(_UNFINISHED) for part in inner.parts):
            with suppress(FileNotFoundError):
                if path.is_file() and not path.is_symlink():
                    found[inner.as_posix()] = f"{path.stat().st_size} {path.stat().st_mtime_ns}"
    return found


def _open_for_writing(path: Path) -> bool:
    """Linux refuses a read lease on such a file. Where there are no leases, time alone decides."""
    if sys.platform != "linux":
        return False
    import fcntl

    try:
        with path.open("rb") as file:
            # A writer that comes during the lease is announced by SIGIO, which would end this process.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _load(home: Home, name: str) -> dict[str, Any]:
    path = home.folder("inbox") / name
    return json.loads(path.read_bytes()) if path.exists() else {}


def _save(home: Home, name: str, notes: dict[str, Any]) -> None:
    with home.files.scratch() as scratch:
        (scratch / name).write_text(json.dumps(notes))
        (scratch / name).replace(home.folder("inbox") / name)


def ready(home: Home, folder: Path) -> dict[str, str]:
    """The looks of the files not yet taken that have been seen to stay the same for the quiet time."""
    with home.lock("inbox"):
        taken, before, now = _load(home, "taken.json"), _load(home, "seen.json"), time()
        new = {name: look for name, look in _looks(folder).items() if taken.get(name) != look}
        # A copy may carry its original's time, so age is counted from when this look was first seen.
        seen = {name: {look: before.get(name, {}).get(look, now)} for name, look in new.items()}
        if seen != before:
            _save(home, "seen.json", seen)
    quiet = [name for name, look in new.items() if now - seen[name][look] >= home.settings.inbox_quiet_seconds]
    return {name: new[name] for name in sorted(quiet) if not _open_for_writing(folder / name)}


def take(home: Home, folder: Path) -> tuple[int, list[Text]]:
    """Take in the files that are ready. Returns how many, and why any subfolder's files were refused."""
    files, refusals = ready(home, folder), []
    for case in sorted({_case_of(name) for name in files}):
        own = {name: look for name, look in files.items() if _case_of(name) == case}
        try:
            _take_case(home, case, [folder / name for name in own])
        except Refusal as refusal:
            refusals.append(refusal.text)
            if isinstance(refusal, Busy):
                continue
        with home.lock("inbox"):
            _save(home, "taken.json", _load(home, "taken.json") | own)
    return len(files), refusals


def _case_of(name: str) -> str:
    return name.partition("/")[0] if "/" in name else DEFAULT_CASE


def _take_case(home: Home, case: str, paths: Sequence[Path]) -> None:
    with reading(home.root, paths) as started:
        intake.take_in(home, case_name(case), started.files())
