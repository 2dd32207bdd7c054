"""Places on a sheet, as a spreadsheet program writes them."""


def column_letters(col: int) -> str:
    """A for 1 and AA for 27; nothing for 0."""
    return column_letters((col - 1) // 26) + chr(ord("A") + (col - 1) % 26) if col else ""
