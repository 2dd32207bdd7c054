"""Storing, parsing and probing files in worker processes.

Workers use the cores while the main process starts Dagster, and a file that aborts a native reader costs only itself.
"""

import os
import pickle
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from pathlib import Path
from typing import NamedTuple

from aiclean_dagster import sheets
from aiclean_dagster.domain import limits
from aiclean_dagster.domain.base import BadInput, Text, fault, say
from aiclean_dagster.domain.block import Block
from aiclean_dagster.library import workers
from aiclean_dagster.store.files import FileStore

_MAX_WORKERS = 4
# Below this much input, a second worker costs more to start than it saves.
_WORKER_BYTES = 200_000


class ReadSheet(NamedTuple):
    name: str
    # The blocks, pickled: as objects they take eight times the memory.
    probed: bytes | None = None

    @property
    def blocks(self) -> list[Block] | None:
        """None if probing failed; the batch tries again and reports why."""
        return pickle.loads(self.probed) if self.probed else None


class ReadFile(NamedTuple):
    """A file with its sheets, or with the reason that it was skipped or could not be read."""

    name: str
    sha256: str | None = None
    sheets: tuple[ReadSheet, ...] = ()
    skip: Text | None = None
    error: Text | None = None


def _read(store: FileStore, scratch: Path, path: Path, name: str, passwords: Sequence[str]) -> ReadFile:
    from aiclean_dagster.probe import probe

    sha256 = None
    try:
        if path.stat().st_size > limits.FILE_BYTES.most:
            # Refused by the reader, before any of it is copied.
            sheets.read(path, name)
        sha256 = store.keep(path, scratch)
        grids = sheets.read(store.source(sha256), name, passwords)
        store.stage(sha256, grids, scratch)
    except BadInput as error:
        return ReadFile(name, sha256, error=error.text)
    except OSError as error:
        why = error.strerror or error
        return ReadFile(name, sha256, error=say(f"{name} could not be copied in: {why}.", f"无法存入 {name}：{why}。"))
    except Exception as error:
        return ReadFile(name, sha256, error=fault(error))
    found = []
    for grid in grids:
        try:
            found.append(ReadSheet(grid.facts.name, pickle.dumps(probe(grid))))
        except Exception:
            found.append(ReadSheet(grid.facts.name))
    return ReadFile(name, sha256, tuple(found))


class Reading:
    """Files on their way in. Reading starts at once; `files` waits for it."""

    def __init__(
        self, store: FileStore, scratch: Path, items: Iterable[sheets.Item], passwords: Sequence[str] = ()
    ) -> None:
        self.items = list(items)
        self._store, self._scratch, self._passwords = store, scratch, tuple(passwords)
        sizes = [item.path.stat().st_size for item in self.items if item.path and item.path.is_file()]
        wanted = min(len(sizes), 1 + sum(sizes) // _WORKER_BYTES, os.process_cpu_count() or 1, _MAX_WORKERS)
        count = max(1, wanted)
        even = count == os.process_cpu_count() and 2 * count * max(sizes, default=0) <= sum(sizes)
        own = workers.forked(count, one_thread=even)
        pool = own or workers.shared(count)
        self._futures = [self._start(pool, item) for item in self.items]
        if own:
            own.shutdown(wait=False)

    def _start(self, pool: Executor, item: sheets.Item) -> Future[ReadFile]:
        settled: Future[ReadFile] = Future()
        if item.path is None or item.skip or item.error:
            settled.set_result(ReadFile(item.name, skip=item.skip, error=item.error))
            return settled
        try:
            return pool.submit(_read, self._store, self._scratch, item.path, item.name, self._passwords)
        except BrokenExecutor as error:
            settled.set_exception(error)
            return settled

    def files(self, on_file: Callable[[], object] = lambda: None) -> list[ReadFile]:
        read = []
        for item, future in zip(self.items, self._futures, strict=True):
            try:
                read.append(future.result())
            except BrokenExecutor:
                read.append(self._alone(item))
            on_file()
        return read

    def _alone(self, item: sheets.Item) -> ReadFile:
        """A dead worker takes every waiting file with it; only one that kills a worker by itself is to blame."""
        try:
            return self._start(workers.shared(1), item).result()
        except BrokenExecutor:
            reason = say(
                f"{item.name} stopped the program that reads it: it is damaged, or too large for this machine's "
                "memory. Open it in a spreadsheet program and save it again, or split it.",
                f"读取 {item.name} 时程序中止：文件已损坏，或超出本机内存。请用表格软件打开后另存，或拆分文件。",
            )
            return ReadFile(item.name, error=reason)

    def cancel(self) -> None:
        for future in self._futures:
            future.cancel()
