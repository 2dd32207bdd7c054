"""The closed set of structure operations, as data."""

from aiclean_dagster.domain.base import Value


class Operation(Value):
    op: str
