"""What a model said about a layout, in a form that holds for any block of that layout."""

from aiclean_dagster.domain.base import Value
from aiclean_dagster.domain.binding import Binding
from aiclean_dagster.domain.rule import Hint


class Proposal(Value):
    """One reply, once its numbers are checked. None of it is believed until a block's own evidence agrees."""

    # A library template's name, or `ai_t<n>`.
    template: str | None = None
    # Each `column` is a header's key.
    bindings: tuple[Binding, ...] = ()
    hints: tuple[Hint, ...] = ()
    # The power of ten that the amounts count in: 4 for 万元.
    unit_power: int = 0
    # Places among the data rows: 0 is the first and -1 the last.
    header_at: int | None = None
    not_data: tuple[int, ...] = ()
    # For a table of the layout's own.
    label: str = ""
    category: tuple[str, str] | None = None

    def reads_like(self, other: Proposal) -> bool:
        """Whether both give the same template, the same unit, and every column the same field and role."""
        same_columns = set(self.bindings) == set(other.bindings)
        return same_columns and (self.template, self.unit_power) == (other.template, other.unit_power)


class Advice(Value):
    first: Proposal
    # The answer to the reordered question, which is put only when the first could lead to a business table.
    second: Proposal | None = None
