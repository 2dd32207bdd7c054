"""A field's values for one block, and what became of the cells that they came from."""

from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from aiclean_dagster.domain.binding import Binding
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.template import Field
from aiclean_dagster.rule.cells import FAILED, Array, Mask, keeps_text
from aiclean_dagster.rule.hints import Feed
from aiclean_dagster.rule.numbers import Figures


class Use(NamedTuple):
    """A column that fed a field: which of its cells failed, and which must keep their text. None is none."""

    column: Column
    failed: Mask | None = None
    kept: Mask | None = None


class Converted(NamedTuple):
    # With the type and scale that the values need.
    field: Field
    values: pa.Array | pa.ChunkedArray
    uses: tuple[Use, ...] = ()
    bindings: tuple[Binding, ...] = ()
    factor: Decimal = Decimal(1)
    figures: Figures | None = None

    @property
    def filled(self) -> int:
        return len(self.values) - self.values.null_count

    @property
    def errors(self) -> int:
        failed = [use.failed for use in self.uses if use.failed is not None]
        return int(np.logical_or.reduce(failed).sum()) if failed else 0


def uses_of(feed: Feed, height: int, state: Array | None = None) -> tuple[Use, ...]:
    """How a feed's columns fared, given each cell's state. A cell that a hint rewrote always keeps its text."""
    failed = None if state is None else _some(state == FAILED)
    kept = np.ones(height, bool) if feed.rewritten else None if state is None else _some(keeps_text(state))
    return tuple(Use(column, failed, kept) for column in feed.columns)


def retyped(field: Field, **changes: object) -> Field:
    same = all(getattr(field, name) == value for name, value in changes.items())
    return field if same else field.model_copy(update=changes)


def labels(columns: Iterable[Column]) -> str:
    return " + ".join(dict.fromkeys(column.label for column in columns if column.label))


def _some(mask: Mask) -> Mask | None:
    return mask if mask.any() else None
