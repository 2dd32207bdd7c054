"""Straightens a block: one header row, and only data rows under it."""

from aiclean_dagster.structure.straightening import straighten

__all__ = ["straighten"]
