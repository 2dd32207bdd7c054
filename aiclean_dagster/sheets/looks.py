"""What a number format makes of a stored number: a plain figure, a padded code, a date, a time or a duration."""

import re
from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple


class Kind(IntEnum):
    NUMBER = auto()
    DATE = auto()
    DATETIME = auto()
    TIME = auto()
    DURATION = auto()


class Look(NamedTuple):
    kind: Kind = Kind.NUMBER
    # The number of digits that a whole number is padded to, with zeros.
    width: int = 0
    milliseconds: bool = False


PLAIN = Look()

# Formats that a workbook names by number alone. Those from 27 to 36 and from 50 to 58 are the East Asian ones.
_BUILT_IN = {
    **dict.fromkeys([*range(14, 18), *range(27, 32), 36, *range(50, 55), 57, 58], Look(Kind.DATE)),
    **dict.fromkeys([*range(18, 22), *range(32, 36), 45, 55, 56], Look(Kind.TIME)),
    22: Look(Kind.DATETIME),
    46: Look(Kind.DURATION),
    47: Look(Kind.TIME, milliseconds=True),
}
# Quoted and escaped text, spacing, colours, conditions and locales; not the [h] of a duration.
_DECORATION = re.compile(r'"[^"]*"|[\\_*!].|\[(?!h+\]|m+\]|s+\])[^\]]*\]|general|g/通用格式')
_PADDED = re.compile(r"[#\s()/:-]*0[0\s()/:-]*")


def look_of(code: str | None, format_id: int = 0) -> Look:
    """The look of a format code, or of the built-in format with this number where the workbook spells out none."""
    return _parse(code) if code else _BUILT_IN.get(format_id, PLAIN)


@lru_cache(maxsize=1024)
def _parse(code: str) -> Look:
    symbols = _DECORATION.sub("", code.lower()).split(";")[0]
    if _PADDED.fullmatch(symbols):
        return Look(width=zeros) if (zeros := symbols.count("0")) > 1 else PLAIN
    milliseconds = bool(re.search(r"s\]?\.0", symbols))
    # A digit placeholder makes it a number, whatever letters stand beside it unquoted: 0.00 RMB.
    if re.search(r"[0#?]", re.sub(r"(?<=[s\]])\.0+", "", symbols)):
        return PLAIN
    if "[" in symbols:
        return Look(Kind.DURATION, milliseconds=milliseconds)
    if re.search("[hs]", symbols):
        return Look(Kind.DATETIME if re.search("[yd]", symbols) else Kind.TIME, milliseconds=milliseconds)
    return Look(Kind.DATE) if re.search("[ymd]|aaa", symbols) else PLAIN
