"""Values that every stage uses to speak to a person: texts, findings and errors."""

import traceback
from pathlib import PurePath

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    """An immutable value that survives a round trip through JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Text(Value):
    """One message in both of the product's languages."""

    en: str
    zh: str

    def __str__(self) -> str:
        return self.en


def say(en: str, zh: str) -> Text:
    return Text(en=en, zh=zh)


class Finding(Value):
    """Something a person should know about a block, though it did not stop the load.

    The text may quote cells, so only the code and the row go into logs.
    """

    code: str
    text: Text
    row_no: int | None = None
    # Every row concerned, where a later stage must know them.
    rows: tuple[int, ...] = ()


class Refusal(Exception):
    """A request that cannot be met as it stands. The message says why, and what to do."""

    def __init__(self, en: str, zh: str) -> None:
        super().__init__(en, zh)
        self.text = say(en, zh)

    def __str__(self) -> str:
        return self.text.en


class BadInput(Refusal):
    """A file cannot be read as it is; trying again will not help."""


class NotFound(Refusal):
    """The job, table, template or case that was named does not exist."""


class Busy(Refusal):
    """Something else holds the case just now; trying again will help."""


def fault(error: BaseException) -> Text:
    """What to tell a person about an error that is ours. Its own message may quote cells, so it is left out."""
    *_, frame = traceback.extract_tb(error.__traceback__)
    where = f"{type(error).__name__} at {PurePath(frame.filename).name}:{frame.lineno}"
    return say(
        f"aiclean met a fault of its own ({where}). Nothing was loaded from this block; please report it.",
        f"aiclean 发生内部错误（{where}）。该区块未载入任何数据，请反馈此问题。",
    )
