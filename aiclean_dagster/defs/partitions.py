"""Sheets and cases as dynamic partitions."""

from collections.abc import Iterable, Sequence
from itertools import groupby

import dagster as dg

from aiclean_dagster.store.database import chunks
from aiclean_dagster.store.home import Home

SHEET, CASE = "sheet", "case"
BY_SHEET = dg.DynamicPartitionsDefinition(name=SHEET)
BY_CASE = dg.DynamicPartitionsDefinition(name=CASE)


def register(home: Home, instance: dg.DagsterInstance, sheet_ids: Sequence[int], cases: Sequence[str]) -> None:
    """Add those that are new, side by side."""
    with home.lock("partitions"):
        for chunk in chunks(sheet_ids):
            instance.add_dynamic_partitions(SHEET, list(map(str, chunk)))
        instance.add_dynamic_partitions(CASE, cases)


def stretches(instance: dg.DagsterInstance, sheet_ids: Iterable[int]) -> list[list[str]]:
    """The sheets' keys, cut wherever another sheet lies between them. A range goes by order of registration."""
    wanted = set(map(str, sheet_ids))
    keys = instance.get_dynamic_partitions(SHEET)
    return [list(stretch) for ours, stretch in groupby(keys, wanted.__contains__) if ours]
