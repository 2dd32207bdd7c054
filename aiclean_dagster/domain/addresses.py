"""Places on a sheet, as a spreadsheet program writes them."""

from functools import lru_cache


def column_letters(col: int) -> str:
    """A for 1 and AA for 27; nothing for 0."""
    return column_letters((col - 1) // 26) + chr(ord("A") + (col - 1) % 26) if col else ""


@lru_cache(maxsize=1024)
def column_number(letters: str) -> int:
    return column_number(letters[:-1]) * 26 + ord(letters[-1]) - ord("A") + 1 if letters else 0
