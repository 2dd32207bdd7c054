"""Runs SPLIT_CELL. It comes before the other operations, since the probe reads the sheet that it makes."""

from dataclasses import replace

from aiclean_dagster.domain.grid import Grid
from aiclean_dagster.domain.operations import SplitCell
from aiclean_dagster.domain.sql import literal, scratch


def piece_pattern(delimiter: str) -> str:
    """An expression whose one group finds each piece, in text that starts with the delimiter."""
    if delimiter == " ":
        return r"([^\s　]+)"
    if delimiter == "  ":
        return r"([^\s　]+(?: [^\s　]+)*)"
    return rf'[{delimiter}] *("(?:[^"]|"")*"|[^{delimiter}]*)'


def split_cells(grid: Grid, split: SplitCell) -> Grid:
    """The grid with each crammed cell spread out. Pieces beyond the table's width stay together in a last column."""
    delimiter = literal(split.delimiter)
    pieces = f"regexp_extract_all({delimiter} || c{split.col}, {literal(piece_pattern(split.delimiter))}, 1)"
    others = ", ".join([*(f"c{col}" for col in grid.cols if col != split.col), "NULL"])
    spread = {split.col + place: _unquoted(f"pieces[{place + 1}]") for place in range(split.width)}
    surplus = f"array_to_string(pieces[{split.width + 1}:], {delimiter})"
    spread[split.col + split.width] = f"nullif(trim({surplus}, {delimiter} || ' '), '')"
    cells = (
        f"if(crammed, {spread.get(col, 'NULL')}, {f'c{col}' if col in grid.cols else 'NULL'})::VARCHAR AS c{col}"
        for col in sorted({*grid.cols, *spread})
    )
    statement = f"""
        SELECT row_no, {", ".join(cells)} FROM (
            SELECT *, {pieces} AS pieces,
                coalesce({others}) IS NULL AND len(pieces) >= {split.least}
                    AND regexp_matches(c{split.col}, '[\\pL\\pN]') AS crammed
            FROM cells
        ) ORDER BY row_no
    """
    with scratch() as db:
        table = db.register("cells", grid.cells).sql(statement).to_arrow_table()
    filled = [name for name in table.column_names if table[name].null_count < len(table)]
    return replace(grid, cells=table.select(filled))


def _unquoted(piece: str) -> str:
    inner = f"""replace({piece}[2:-2], '""', '"')"""
    return f"""nullif(trim(if({piece} LIKE '"%"', {inner}, {piece})), '')"""
