"""Rule: reads a block's cells as its fields' types, settling from the file's evidence what a cell leaves open."""

from aiclean_dagster.rule.draft import Task

__all__ = ["Task"]
