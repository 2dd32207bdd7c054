"""Verify: runs a rule over every row, applies the gates, and reconciles with the file's own figures."""

from aiclean_dagster.rule import Task
from aiclean_dagster.verify.verifying import verify

__all__ = ["Task", "verify"]
