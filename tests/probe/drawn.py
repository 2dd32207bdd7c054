"""Sheets drawn as text, each row with the role that it should get.

    == the name of the case
    T  A title|<|<
    H  Item|Amount
    D  Pens|3
    => Item|Amount

A row starts with a letter for each block that has cells in it, in block order: T title, H header, D data, S section,
X total, N note, B blank, or ? for any. A lone dot is an empty row. `<` merges a cell with the one to its left, `^` with
the one above. Each `=>` line gives one block's column labels;
`=> *` leaves them open, and a sheet with no such line holds no table.
"""

from pathlib import Path
from typing import NamedTuple

from tests.support import grid_of

LETTERS = {"title": "T", "header": "H", "data": "D", "section": "S", "total": "X", "note": "N", "blank": "B"}


class Drawn(NamedTuple):
    name: str
    grid: object
    roles: dict
    labels: list


def draw(rows):
    """The grid of rows written as `a|b|<`."""
    cells = [row.replace("⏎", "\n").split("|") for row in rows]
    merged = []
    for r, row in enumerate(cells):
        for c, cell in enumerate(row):
            right = _run(row[c + 1 :], "<")
            down = _run([below[c] if c < len(below) else "" for below in cells[r + 1 :]], "^")
            if cell not in "<^" and right + down:
                merged.append((r + 1, c + 1, r + 1 + down, c + 1 + right))
    return grid_of([[None if cell in "<^" else cell.replace("¦", "|") for cell in row] for row in cells], merged)


def drawn_sheets():
    for path in sorted(Path(__file__).with_name("sheets").glob("*.txt")):
        for case in path.read_text(encoding="utf-8").split("== ")[1:]:
            name, *lines = case.strip().splitlines()
            rows = [line for line in lines if not line.startswith("=>")]
            roles = {no: row[:3].strip() for no, row in enumerate(rows, 1) if row != "."}
            labels = [line[3:].split("|") for line in lines if line.startswith("=>")]
            yield Drawn(f"{path.stem}: {name}", draw([row[3:] for row in rows]), roles, labels)


def _run(cells, mark):
    return next((count for count, cell in enumerate(cells) if cell != mark), len(cells))
