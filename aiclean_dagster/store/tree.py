"""`govern_tree`, and the AI side's nodes in it. Those have negative ids; the library's have positive ones."""

import logging
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import duckdb

from aiclean_dagster.domain.sql import literal, quote
from aiclean_dagster.domain.status import TemplateStatus
from aiclean_dagster.domain.template import LearnedTemplate
from aiclean_dagster.store.casefile import CaseFile

ROOT = 0
# Category nodes lie below this, clear of every -ai_template_id.
_CATEGORY_RANGE = -1_000_000_000


class Node(NamedTuple):
    id: int
    pid: int
    type: str
    tableNameEn: str
    tableNameCn: str
    dataCount: int


def read(db: CaseFile) -> list[Node]:
    """The library's nodes, then the categories, then the learned tables."""
    rows = db.execute("FROM govern_tree ORDER BY id < 0, type = 'ai_table', abs(id)").fetchall()
    return [Node(*row) for row in rows]


def count_rows(db: CaseFile, table: str) -> int:
    [(count,)] = db.execute(f"SELECT count(ai_job_id) FROM {quote(table)}").fetchall()
    return count


def ai_nodes(db: CaseFile, templates: Sequence[LearnedTemplate]) -> list[Node]:
    """A node for each online template that has rows, under its category. A broken table costs only its own node."""
    leaves = []
    totals: Counter[str] = Counter()
    for template in templates:
        try:
            count = count_rows(db, template.name) if template.status == TemplateStatus.ONLINE else 0
        except duckdb.Error as error:
            logging.getLogger(__name__).warning("%s is left out of the tree: %s", template.name, error)
            continue
        if count and template.id:
            category = "-".join(template.category)
            totals[category] += count
            leaves.append(Node(-template.id, _category_id(category), "ai_table", template.name, template.label, count))
    return [Node(_category_id(name), ROOT, "category", name, name, total) for name, total in totals.items()] + leaves


def _category_id(category: str) -> int:
    return _CATEGORY_RANGE - zlib.crc32(category.encode())


def replace(db: CaseFile, nodes: Sequence[Node], *, library: bool) -> None:
    """Put these in place of one side's nodes, inside the caller's transaction."""
    if any((node.id > 0) != library for node in nodes):
        raise ValueError("Each side may write only its own nodes.")
    if set(nodes) == {node for node in read(db) if (node.id > 0) == library}:
        return
    db.execute(f"DELETE FROM govern_tree WHERE id {'>' if library else '<'} 0")
    if nodes:
        rows = ", ".join(f"({', '.join(literal(str(value)) for value in node)})" for node in nodes)
        db.execute(f"INSERT INTO govern_tree VALUES {rows}")
