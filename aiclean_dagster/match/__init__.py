"""Matches a block to a template, and its columns to that template's fields."""

from aiclean_dagster.match.matcher import Matcher
from aiclean_dagster.match.replay import remember

__all__ = ["Matcher", "remember"]
