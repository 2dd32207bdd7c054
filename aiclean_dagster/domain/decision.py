"""What a person is asked about a block, and what they may decide."""

from typing import Annotated, Literal

from pydantic import Field

from aiclean_dagster.domain.base import Text, Value
from aiclean_dagster.domain.binding import Binding

# As a decision's template: no library template, but a table of the block's own.
OWN_TABLE = "own_table"


class Region(Value):
    """Where a table lies in its sheet, header included; 1-based and inclusive."""

    first_row: int
    last_row: int
    first_col: int
    last_col: int
    header_rows: tuple[int, ...] = ()
    # Rows whose role is settled, whatever the probe makes of them.
    keep_rows: tuple[int, ...] = ()
    drop_rows: tuple[int, ...] = ()


class Answers(Value):
    """How to read values that a layout alone does not settle. None leaves it to the file's evidence."""

    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    # For dates printed without one: the year of the latest.
    year: Annotated[int, Field(ge=1900, le=2199)] | None = None
    decimal_mark: Literal[".", ","] | None = None
    # The direction of a positive amount; with split columns, of the one that is bound as money in.
    positive: Literal["in", "out"] | None = None
    direction_codes: dict[str, Literal["in", "out", "neutral"]] | None = None
    # Whether a minus on money that already has a direction undoes it, or only repeats it.
    minus: Literal["reverses", "repeats"] | None = None
    # The unit of the money columns, such as 万元.
    unit: str | None = None
    # Load what can be read, though more fails than the gates allow. It holds for this block alone.
    waive_gates: bool | None = None

    def over(self, earlier: Answers) -> Answers:
        given = self.model_dump(exclude_none=True)
        if self.direction_codes and earlier.direction_codes:
            given["direction_codes"] = earlier.direction_codes | self.direction_codes
        return earlier.model_copy(update=given)


class Decision(Value):
    """A person's word on a block. None leaves that part to the stages."""

    region: Region | None = None
    template: str | None = None
    bindings: tuple[Binding, ...] | None = None
    answers: Answers = Answers()

    def over(self, earlier: Decision) -> Decision:
        """This decision laid over an earlier one; bindings do not outlive their region or template."""
        moved = self.region not in (None, earlier.region) or self.template not in (None, earlier.template)
        return Decision(
            region=self.region or earlier.region,
            template=self.template or earlier.template,
            bindings=self.bindings if self.bindings is not None or moved else earlier.bindings,
            answers=self.answers.over(earlier.answers),
        )


class Option(Value):
    label: Text
    decision: Decision


class Question(Value):
    """Why a block waits for review, in plain words, with the readings that remain."""

    code: str
    text: Text
    options: tuple[Option, ...] = ()
