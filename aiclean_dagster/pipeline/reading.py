"""Starting to read files. This imports little, so that the workers are busy while the rest of aiclean loads."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from aiclean_dagster import sheets
from aiclean_dagster.library.reading import Reading
from aiclean_dagster.store.files import FileStore


@contextmanager
def reading(root: Path, paths: Sequence[Path], passwords: Sequence[str] = ()) -> Iterator[Reading]:
    """Copy, parse and probe the files, folders and zips into the home at `root`, in the background."""
    store = FileStore(root)
    with store.scratch() as scratch:
        started = Reading(store, scratch, sheets.unpack(paths, scratch, passwords), passwords)
        try:
            yield started
        finally:
            started.cancel()
