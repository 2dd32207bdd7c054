"""Compiles the operations that reshape a table into one statement, and runs it."""

from collections.abc import Sequence

import pyarrow as pa

from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.operations import CoalesceCols, JoinWrapped, UnitScale, Unpivot
from aiclean_dagster.domain.sql import literal, scratch

Reshaping = JoinWrapped | CoalesceCols | UnitScale | Unpivot
_PLAIN_NUMBER = r"[-+]?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?"


def reshape(rows: pa.Table, operations: Sequence[Reshaping], columns: Sequence[Column]) -> pa.Table:
    """`rows` after the operations, in sheet order. The lines of a wrapped record share its `row_no`."""
    statement = "SELECT * FROM cells"
    for operation in operations:
        statement = _compile(operation, f"({statement})")
    keys = "row_no, col_no" if any(isinstance(operation, Unpivot) for operation in operations) else "row_no"
    names = ", ".join(column.name for column in columns)
    with scratch() as db:
        db.register("cells", rows)
        return db.sql(f"SELECT {keys}, {names} FROM ({statement}) ORDER BY {keys}").to_arrow_table()


def _compile(operation: Reshaping, source: str) -> str:
    match operation:
        case JoinWrapped(columns=columns):
            joined = ", ".join(f"{_joined(name)} AS {name}" for name in columns)
            rest = f"any_value(COLUMNS(* EXCLUDE (row_no, {', '.join(columns)})))"
            return f"SELECT row_no, {rest}, {joined} FROM {source} GROUP BY row_no"
        case CoalesceCols(columns=columns):
            return f"SELECT * REPLACE (coalesce({', '.join(columns)}) AS {columns[0]}) FROM {source}"
        case UnitScale(columns=columns):
            cases = " ".join(f"WHEN {literal(text)} THEN {power}" for text, power in operation.powers.items())
            scaled = ", ".join(f"{_shifted(name)} AS {name}" for name in columns)
            printed = ", ".join(f"{name} AS {name}_printed" for name in columns)
            powered = f"SELECT *, {printed}, CASE {operation.by} {cases} END AS power FROM {source}"
            return f"SELECT * REPLACE ({scaled}) FROM ({powered})"
        case Unpivot(periods=periods):
            col_nos = ", ".join(name[1:] for name in periods)
            return f"""
                SELECT *, unnest([{col_nos}]) AS col_no, unnest([{", ".join(periods)}]) AS value,
                    unnest([{", ".join(map(literal, periods.values()))}]) AS period
                FROM {source}
            """


def _joined(name: str) -> str:
    """Lines meet with no space, except between Latin words and before a time."""
    lines = f"string_agg({name}, chr(31) ORDER BY line_no)"
    spaced = rf"regexp_replace({lines}, '([[:alpha:],.])\x1f([[:alnum:]])|\x1f(\d\d?:\d|[[:alpha:]])', '\1 \2\3', 'g')"
    return f"replace({spaced}, chr(31), '')"


def _shifted(name: str) -> str:
    """The decimal point moves in the text, so no digit is lost. A figure that cannot be scaled is made unreadable."""
    bare = f"replace({name}, ',', '')"
    whole, fraction = f"split_part({bare}, '.', 1)", f"split_part({bare}, '.', 2)"
    moved = f"{whole} || rpad({fraction}, power, '0') || rtrim('.' || {fraction}[power + 1:], '.')"
    return rf"""CASE
        WHEN power = 0 OR NOT regexp_matches({name}, '\d') THEN {name}
        WHEN power > 0 AND regexp_full_match({name}, '{_PLAIN_NUMBER}')
            THEN regexp_replace({moved}, '^([-+]?)0+(\d)', '\1\2')
        ELSE {name} || ' ?'
    END"""
