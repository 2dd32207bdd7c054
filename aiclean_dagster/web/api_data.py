"""The API that reads a case's tree and tables, exports them, and removes files and cases."""

from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from aiclean_dagster.domain.cases import case_name
from aiclean_dagster.domain.template import FieldType
from aiclean_dagster.pipeline import browse, exporting, queries, removing
from aiclean_dagster.store.home import Home
from aiclean_dagster.web.common import MAX_ID, READ_WAIT_SECONDS, WRITE_WAIT_SECONDS, Case, Lang, TheHome
from aiclean_dagster.web.replies import Row

router = APIRouter(tags=["Data"])


class TreeNode(BaseModel):
    id: int = Field(description="A library template's id; for a learned table, minus its `aiTemplateId`.")
    pid: int
    type: str
    tableNameEn: str
    tableNameCn: str
    dataCount: int


class Column(BaseModel):
    name: str
    label: str
    label_en: str
    type: FieldType


class TablePage(BaseModel):
    table: str
    total: int = Field(description="The rows that match, on all pages.")
    page: int
    limit: int
    columns: list[Column]
    rows: list[Row] = Field(description="The fields, with `id`, `extra`, `ai_job_id`, `file_name` and `row_no`.")


class Removed(BaseModel):
    sheet_ids: list[int]


class LearnedQuery(browse.Query):
    template_id: int = Field(alias="aiTemplateId", ge=1)


class LibraryQuery(browse.Query):
    id: int = Field(ge=1, description="A positive node's id.")


async def _scratch(home: TheHome) -> AsyncIterator[Path]:
    """It lasts until the reply has been sent."""
    with home.files.scratch() as folder:
        yield folder


def _page(home: Home, case: str, node_id: int, query: browse.Query) -> TablePage:
    found = browse.page(home, case, node_id, query, READ_WAIT_SECONDS)
    return TablePage(
        table=found.node.tableNameEn,
        total=found.total,
        page=query.page,
        limit=query.limit,
        columns=[Column(**head._asdict()) for head in found.heads],
        rows=found.rows,
    )


def _removed(home: Home, sheet_ids: list[int], case: str | None = None) -> Removed:
    from aiclean_dagster.defs.runs import forget_sheets

    forget_sheets(home, sheet_ids, case)
    return Removed(sheet_ids=sheet_ids)


@router.get("/govern/tree")
def tree(home: TheHome, case: Case) -> list[TreeNode]:
    """The case's tables and categories, with their row counts. A top node's `pid` is 0."""
    return [TreeNode(**node._asdict()) for node in queries.tree(home, case, READ_WAIT_SECONDS)]


@router.get("/govern/treeTablePage")
def tree_table_page(home: TheHome, case: Case, query: Annotated[LibraryQuery, Query()]) -> TablePage:
    """A page of a business table."""
    return _page(home, case, query.id, query)


@router.get("/aiClean/data/page")
def data_page(home: TheHome, case: Case, query: Annotated[LearnedQuery, Query()]) -> TablePage:
    """A page of a learned table, in the same shape."""
    return _page(home, case, -query.template_id, query)


@router.get("/aiClean/export", response_class=FileResponse)
def export(
    home: TheHome,
    case: Case,
    language: Lang,
    scratch: Annotated[Path, Depends(_scratch)],
    table: Annotated[str, Query(pattern=r"^\w{1,100}$", description="A table, a `settled_` view, or `ai_set_aside`.")],
    kind: Annotated[Literal["csv", "xlsx", "parquet"], Query(alias="format")] = "xlsx",
) -> FileResponse:
    """Download a table, with labels as headers and each row's source beside it."""
    out = scratch / f"export.{kind}"
    exporting.export(home, case, table, out, READ_WAIT_SECONDS, language)
    return FileResponse(out, filename=f"{case}-{table}.{kind}")


@router.delete("/aiClean/file")
def remove_file(home: TheHome, file_id: Annotated[int, Query(alias="fileId", ge=1, le=MAX_ID)]) -> Removed:
    """Remove a file for good: its rows, jobs, partitions and stored copy."""
    return _removed(home, removing.remove_file(home, file_id, WRITE_WAIT_SECONDS))


@router.delete("/aiClean/case")
def remove_case(home: TheHome, case: Annotated[str, Query(description="It has no default here.")]) -> Removed:
    """Remove a case for good, with every file in it."""
    return _removed(home, removing.remove_case(home, case_name(case), WRITE_WAIT_SECONDS), case)
