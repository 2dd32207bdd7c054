"""Paging, sorting and searching the table behind a node of the tree."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from aiclean_dagster.domain.base import NotFound, Refusal, say
from aiclean_dagster.domain.template import FieldType, Template
from aiclean_dagster.pipeline import tables
from aiclean_dagster.pipeline.tables import Head
from aiclean_dagster.store import casefile, jobs, paging, tree
from aiclean_dagster.store.casefile import CaseFile
from aiclean_dagster.store.home import Home
from aiclean_dagster.store.tree import Node

# How a direction is shown, and so how it is searched for.
DIRECTIONS = {"in": say("in", "进"), "out": say("out", "出"), "neutral": say("neutral", "不计")}
_LINEAGE = ("id", "ai_job_id", "row_no", "extra")


class Query(BaseModel):
    page: int = Field(1, ge=1, le=10**9)
    limit: int = Field(50, ge=1, le=1000)
    order_key: str | None = Field(None, alias="orderKey", description="A field's name; the order of loading if absent.")
    order: Literal["asc", "desc"] = "asc"
    search: str = Field("", max_length=200, description="Part of a text, a whole number, or a month, day or time.")
    search_key: str | None = Field(None, alias="searchKey", description="Search only this field.")
    job_id: int | None = Field(None, alias="jobId", ge=1, lt=2**31, description="Only the rows of this job.")


class Page(NamedTuple):
    """Each row has the table's fields, its `id` and `extra`, and its `ai_job_id`, `file_name` and `row_no`."""

    tree: list[Node]
    node: Node
    query: Query
    template: Template | None
    heads: list[Head]
    rows: list[paging.Row]
    total: int
    # The fields that hold a value anywhere in the table.
    filled: set[str]
    # The view without the rows that repeat across statements, if the table has one.
    settled: str | None


def page(home: Home, case: str, node_id: int, query: Query, wait_seconds: float | None = None) -> Page:
    with casefile.open_case(home, case, wait_seconds=wait_seconds) as db:
        nodes = tree.read(db)
        if node_id not in _leaves(nodes):
            raise NotFound(
                f'Case "{case}" has no table with the id {node_id}. It may be empty or offline.',
                f"案件“{case}”中没有编号为 {node_id} 的表，它可能已清空或已下线。",
            )
        return _page(home, db, nodes, node_id, query)


def page_or_first(
    home: Home, case: str, node_id: int | None, query: Query, wait_seconds: float | None = None
) -> Page | None:
    """With no node, or one that has since emptied, the start of the tree's first table; None if there is none."""
    if not home.case_path(case).exists():
        return None
    with casefile.open_case(home, case, wait_seconds=wait_seconds) as db:
        nodes = tree.read(db)
        leaves = _leaves(nodes)
        if node_id not in leaves:
            node_id, query = next(iter(leaves), None), Query() if node_id else query
        return _page(home, db, nodes, node_id, query) if node_id else None


def _leaves(nodes: Sequence[Node]) -> dict[int, Node]:
    return {node.id: node for node in nodes if node.type != "category"}


def _page(home: Home, db: CaseFile, nodes: list[Node], node_id: int, query: Query) -> Page:
    node = _leaves(nodes)[node_id]
    table = node.tableNameEn
    heads = tables.describe(home, db, table)
    names = [head.name for head in heads]
    for key in filter(None, (query.order_key, query.search_key)):
        _check_field(key, names)
    filled = paging.filled(db, table, names)
    total, rows = paging.page(
        db,
        table,
        [*names, *_LINEAGE],
        where=_conditions(db, table, [head for head in heads if head.name in filled], query),
        order_key=query.order_key or "id",
        descending=query.order == "desc",
        limit=query.limit,
        offset=(query.page - 1) * query.limit,
    )
    settled = casefile.SETTLED + table if casefile.SETTLED + table in casefile.views(db) else None
    return Page(
        nodes, node, query, tables.template_of(home, table), heads, _with_files(home, rows), total, filled, settled
    )


def _check_field(key: str, names: Sequence[str]) -> None:
    if key not in names:
        raise Refusal(
            f'The table has no field "{key}". Its fields are: {", ".join(names)}.',
            f"该表没有字段“{key}”。可用字段：{'、'.join(names)}。",
        )


def _conditions(db: CaseFile, table: str, heads: Sequence[Head], query: Query) -> list[str]:
    conditions = [paging.equal("ai_job_id", query.job_id)] if query.job_id else []
    if search := query.search.replace("\0", "").strip():
        kinds = casefile.columns(db, table)
        searched = [head for head in heads if query.search_key in (None, "", head.name)]
        plain = {head.name: kinds[head.name] for head in searched if head.type != FieldType.DIRECTION}
        tests = [paging.matching(search, plain if query.search_key else plain | {"extra": "JSON"})]
        for direction, word in DIRECTIONS.items():
            if search.lower() in (word.en, word.zh):
                tests += [paging.equal(head.name, direction) for head in searched if head.name not in plain]
        conditions.append(f"({' OR '.join(tests)})")
    return conditions


def _with_files(home: Home, rows: Sequence[paging.Row]) -> list[paging.Row]:
    with home.read() as db:
        files = {job.id: job.file_name for job in jobs.find(db, id=list({row["ai_job_id"] for row in rows}))}
    return [row | {"file_name": files.get(row["ai_job_id"])} for row in rows]
