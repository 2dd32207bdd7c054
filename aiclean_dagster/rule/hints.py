"""Compiles a field's hints to one expression over the shared macros."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from aiclean_dagster.domain import rule
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.sql import literal, quote


class Feed(NamedTuple):
    """Where a field's text comes from: a column's name or an expression, and the columns that it reads."""

    source: str
    columns: tuple[Column, ...]

    @property
    def rewritten(self) -> bool:
        return not self.columns or self.source != self.columns[0].name


def compile_hints(column: Column | None, hints: Sequence[rule.Hint], find: Callable[[str], Column]) -> Feed | None:
    """The column under the hints, in order; None if nothing feeds the field. `find` gives a header's column."""
    start = quote(column.name) if column else "NULL::VARCHAR"
    sql, columns = start, [column] if column else []
    for hint in hints:
        others = [find(header) for header in headers_of(hint)]
        sql = _step(hint, sql, [quote(other.name) for other in others])
        columns += others
    return Feed(columns[0].name if sql == start else sql, tuple(columns)) if columns else None


def headers_of(hint: rule.Hint) -> tuple[str, ...]:
    if isinstance(hint, rule.MergeCol):
        return hint.headers
    return (hint.start, hint.end) if isinstance(hint, rule.TimeSpan) else ()


def _step(hint: rule.Hint, value: str, others: Sequence[str]) -> str:
    match hint:
        case rule.Trim():
            return f"trim_text({value}, {literal(hint.characters)})"
        case rule.RemoveSpace():
            return f"remove_space({value})"
        case rule.StrReplace():
            return f"str_replace({value}, {literal(hint.old)}, {literal(hint.new)})"
        case rule.SplitName():
            return f"{hint.part}_part({value})"
        case rule.MergeCol():
            return f"merge_col([{', '.join([value, *others])}], {literal(hint.separator)})"
        case rule.ExtractN():
            return f"extract_n({value}, {hint.n})"
        case rule.Hex():
            return f"from_hex_text({value})"
        case rule.TimeSpan():
            return f"time_span({', '.join(others)})"
        case rule.PosNeg():
            return f"pos_neg({value})"
        case rule.Const() | rule.ScaleUnit():
            # These differ between files of one layout, so they are applied as data.
            return value
