"""The tables, as the lineage graph shows them, and making one again from its sheets."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from aiclean_dagster.domain.sql import quote
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.domain.template import Template
from aiclean_dagster.library import templates
from aiclean_dagster.store import casefile, learned, receipts, sheets, tree
from aiclean_dagster.store.casefile import CaseFile, id_list, open_case
from aiclean_dagster.store.home import Home
from aiclean_dagster.store.schema import rule, table_field, table_info, template


class TableState(NamedTuple):
    name: str
    rows: int
    # The newest rule version among its rows.
    rule_ver: int | None
    # The headers that have fed each field.
    sources: dict[str, list[str]]


def tables(home: Home) -> list[Template]:
    """The library's templates, then the learned ones."""
    library = templates.load(home)
    with home.read() as db:
        return library + [one.template for one in learned.find(db)]


def edition(home: Home) -> int:
    """A number that changes with what `tables` returns, and is quick to find."""
    parts = (
        sa.select(table_info.c.id, table_info.c.label),
        sa.select(table_field.c.table_id, sa.func.max(table_field.c.id)).group_by(table_field.c.table_id),
        sa.select(template.c.id, template.c.ver, template.c.status, template.c.category_l2),
    )
    with home.read() as db:
        return hash(frozenset(tuple(row) for part in parts for row in db.execute(part)))


def states(home: Home, case: str, names: Collection[str]) -> list[TableState]:
    """Of those of the tables that the case has."""
    with home.read() as db:
        sources = _sources(db, names)
    with open_case(home, case) as case_db:
        return [
            TableState(name, *_figures(case_db, name), sources[name])
            for name in sorted(casefile.tables(case_db).intersection(names))
            if "ai_rule_ver" in casefile.known_columns(case_db, name)
        ]


def _figures(case_db: CaseFile, name: str) -> tuple[int, int | None]:
    return case_db.execute(f"SELECT count(*), max(ai_rule_ver) FROM {quote(name)}").fetchall()[0]


def _sources(db: sa.Connection, names: Collection[str]) -> dict[str, dict[str, list[str]]]:
    """From the remembered rules, which only a block with a header has: so no data cell is among them."""
    found: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for table, bindings in db.execute(
        sa.select(rule.c.table_name, rule.c.bindings).where(rule.c.table_name.in_(names))
    ):
        for binding in bindings:
            found[table][binding.field] = sorted({binding.column, *found[table].get(binding.field, ())})
    return found


def count_nodes(home: Home, case: str) -> int:
    with open_case(home, case) as case_db:
        return len(tree.read(case_db))


def clear_for_rebuild(home: Home, case: str, names: Sequence[str]) -> list[int]:
    """Rid the tables of whatever no loaded job put there, in a case that the caller holds. Returns their sheets.

    The jobs' own rows stay until a rerun of those sheets replaces them.
    """
    with open_case(home, case, write=True) as case_db:
        loaded = [one.job_id for one in receipts.read(case_db).values() if one.status == JobStatus.SUCCESS]
        for name in casefile.tables(case_db).intersection(names):
            if "ai_job_id" in casefile.known_columns(case_db, name):
                case_db.execute(f"DELETE FROM {quote(name)} WHERE (ai_job_id IN {id_list(loaded)}) IS NOT TRUE")
            else:
                casefile.drop_table(case_db, name)
    with home.read() as db:
        return sheets.in_tables(db, case, names)
