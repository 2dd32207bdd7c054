"""The form of a model's reply: numbers, enum values and one short name."""

import json
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from aiclean_dagster.domain.binding import Role
from aiclean_dagster.llm.client import ModelError

Number = Annotated[int, Field(ge=0, strict=True)]


class Reply(BaseModel, frozen=True):
    """The numbers are those of the prompt, and 0 stands for none."""

    template: Number
    # Column, field and role.
    columns: tuple[tuple[Number, Number, Role], ...] = ()
    header_row: Number = 0
    not_data: tuple[Number, ...] = ()
    hints: tuple[tuple[Number, Literal["REMOVE_SPACE"]], ...] = ()
    unit: Literal["one", "hundredth", "thousand", "ten_thousand"] = "one"
    name: str = ""
    category: Number = 0


def parse(text: str) -> Reply:
    """The reply's JSON object, whether or not a fence, a sentence or the model's thinking surrounds it."""
    _, brace, rest = text.rpartition("</think>")[2].partition("{")
    try:
        found, _ = json.JSONDecoder().raw_decode(brace + rest)
    except ValueError, RecursionError:
        raise ModelError("its reply is not JSON", "回复不是 JSON") from None
    try:
        return Reply.model_validate({key: value for key, value in found.items() if value is not None})
    except ValidationError as error:
        key = error.errors()[0]["loc"][0]
        raise ModelError(f'"{key}" in its reply is not as asked', f"回复中的 {key} 不符合要求") from None
