"""Bytes to grids of text cells, with true row and column numbers."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from aiclean_dagster.sheets.archives import Item, unpack

if TYPE_CHECKING:
    from aiclean_dagster.domain.grid import Grid

__all__ = ["Item", "read", "unpack"]


def read(path: Path, name: str, passwords: Sequence[str] = ()) -> list[Grid]:
    """One grid for each sheet of the file, empty and hidden ones too. Raises `BadInput`, calling the file `name`."""
    # A process that only unpacks is spared the import of Arrow and NumPy.
    from aiclean_dagster.sheets.reader import read_file

    return read_file(path, name, passwords)
