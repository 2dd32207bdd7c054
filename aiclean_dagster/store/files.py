"""Source files and their staged grids, kept by the SHA-256 of the file."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

if TYPE_CHECKING:
    import pyarrow as pa

    from aiclean_dagster.domain.grid import Grid


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_arrow(path: Path, table: pa.Table) -> None:
    import pyarrow as pa

    with pa.output_stream(path, None, 1 << 16) as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table)


def read_arrow(path: Path) -> pa.Table:
    """The table, mapped into memory rather than copied."""
    import pyarrow as pa

    with pa.memory_map(str(path)) as file:
        return pa.ipc.open_file(file.read_buffer()).read_all()


class FileStore:
    """A file or grid appears under its name whole or not at all."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def folder(self, name: str) -> Path:
        """A folder of the home, which only its owner may enter."""
        path = self.root / name
        if not path.is_dir():
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            # An empty folder that was made for us is ours to close; one with other things in it is not.
            if not any(self.root.iterdir()):
                with suppress(PermissionError):
                    self.root.chmod(0o700)
            path.mkdir(mode=0o700, exist_ok=True)
        return path

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder for the length of the block. If the process dies first, `sweep` removes it."""
        path = Path(mkdtemp(dir=self.folder("tmp")))
        try:
            with FileLock(path / ".in-use"):
                yield path
        finally:
            shutil.rmtree(path, ignore_errors=True)

    def sweep(self) -> None:
        for path in self.folder("tmp").iterdir():
            with suppress(Timeout, OSError):
                # A folder is made a moment before it is locked.
                if time.time() - path.stat().st_mtime > 60:
                    with FileLock(path / ".in-use", timeout=0):
                        shutil.rmtree(path, ignore_errors=True)

    def source(self, sha256: str) -> Path:
        return self.root / "files" / sha256

    def keep(self, path: Path, scratch: Path) -> str:
        """Store a copy of the file. The hash is of the copy, so a file that changes meanwhile cannot mislead."""
        copy, digest = scratch / f"source-{os.getpid()}", hashlib.sha256()
        with path.open("rb") as original, copy.open("wb") as file:
            while piece := original.read(1 << 18):
                digest.update(piece)
                file.write(piece)
            file.flush()
            os.fsync(file.fileno())
        sha256 = digest.hexdigest()
        copy.replace(self.folder("files") / sha256)
        return sha256

    def _grid_path(self, sha256: str, sheet_no: int) -> Path:
        return self.root / "grids" / f"{sha256}-{sheet_no}.arrow"

    def stage(self, sha256: str, grids: Sequence[Grid], scratch: Path) -> None:
        self.folder("grids")
        draft = scratch / f"grid-{os.getpid()}"
        for sheet_no, grid in enumerate(grids):
            notes = {"facts": grid.facts.model_dump_json(), "merged": grid.merged.astype("<i4").tobytes()}
            write_arrow(draft, grid.cells.replace_schema_metadata(notes))
            draft.replace(self._grid_path(sha256, sheet_no))

    def grid(self, sha256: str, sheet_no: int) -> Grid | None:
        """The staged grid, or None if it is missing or damaged and must be read from the source again."""
        import numpy as np
        import pyarrow as pa

        from aiclean_dagster.domain.grid import Grid, SheetFacts

        try:
            cells = read_arrow(self._grid_path(sha256, sheet_no))
        except OSError, pa.ArrowInvalid:
            return None
        notes = cells.schema.metadata
        merged = np.frombuffer(notes[b"merged"], "<i4").reshape(-1, 4)
        return Grid(SheetFacts.model_validate_json(notes[b"facts"]), cells.replace_schema_metadata(), merged)

    def hashes(self) -> set[str]:
        """Of every file that has a copy or a grid here."""
        return {path.name[:64] for name in ("files", "grids") for path in self.folder(name).iterdir()}

    def discard(self, hashes: set[str]) -> None:
        for name in ("grids", "files"):
            for path in self.folder(name).iterdir():
                if path.name[:64] in hashes:
                    path.unlink(missing_ok=True)
