"""Runs SPLIT_CELL. It comes before the other operations, since the probe reads the sheet that it makes."""

from dataclasses import replace

from aiclean_dagster.domain.grid import Grid
from aiclean_dagster.domain.operations import SplitCell
from aiclean_dagster.domain.sql import literal, scratch


def piece_pattern(delimiter: str) -> str:
    """An expression whose one group finds each piece, in text that starts with the delimiter unless that is space."""
    if delimiter == " ":
        return r"([^\s　]+)"
    if delimiter == "  ":
        return r"([^\s　]+(?: [^\s　]+)*)"
    return rf'[{delimiter}] *("(?:[^"]|"")*"|[^{delimiter}]*)'


def split_cells(grid: Grid, split: SplitCell) -> Grid:
    """The grid with each crammed cell spread out. Pieces beyond the table's width stay together in a last column."""
    cols = range(split.col, split.col + split.width)
    others = [f"c{col}" for col in grid.cols if col != split.col]
    lead = "" if split.delimiter in (" ", "  ") else split.delimiter
    pieces = f"regexp_extract_all({literal(lead)} || c{split.col}, {literal(piece_pattern(split.delimiter))}, 1)"
    alone = f"coalesce({', '.join([*others, 'NULL'])}) IS NULL"
    cells = {col: f"c{col}" if col in grid.cols else "NULL" for col in (*grid.cols, *cols, cols.stop)}
    for place, col in enumerate(cols, 1):
        cells[col] = f"if(crammed, {_unquoted(f'pieces[{place}]')}, {cells[col]})"
    surplus = f"array_to_string(pieces[{split.width + 1}:], {literal(split.delimiter)})"
    cells[cols.stop] = f"if(crammed, nullif(trim({surplus}, {literal(split.delimiter + ' ')}), ''), {cells[cols.stop]})"
    statement = f"""
        SELECT row_no, {", ".join(f"({cells[col]})::VARCHAR AS c{col}" for col in sorted(cells))}
        FROM (SELECT *, {pieces} AS pieces, {alone} AND len(pieces) >= {split.least} AS crammed FROM cells)
        ORDER BY row_no
    """
    with scratch() as db:
        table = db.register("cells", grid.cells).sql(statement).to_arrow_table()
    filled = [name for name in table.column_names if table[name].null_count < len(table)]
    return replace(grid, cells=table.select(filled))


def _unquoted(piece: str) -> str:
    inner = f"""replace({piece}[2:-2], '""', '"')"""
    return f"""nullif(trim(if({piece} LIKE '"%"', {inner}, {piece})), '')"""
