"""Bytes to grids of text cells, with true row and column numbers."""

from aiclean_dagster.sheets.reader import read

__all__ = ["read"]
