"""What the routes share: the home, the case, the language and the bounds of numbers."""

from typing import Annotated

from fastapi import Depends, Path, Query, Request

from aiclean_dagster.domain.cases import DEFAULT_CASE, case_name
from aiclean_dagster.pipeline import overview
from aiclean_dagster.store.home import Home
from aiclean_dagster.web.language import Language, language_of

# How long a request waits for a case that a load holds, before it says that the case is busy.
READ_WAIT_SECONDS = 2
WRITE_WAIT_SECONDS = 5
MAX_ID = 2**31 - 1
PAGE_SIZE = 50


def home_of(request: Request) -> Home:
    return request.app.state.home


def _case(case: Annotated[str, Query(description="The case to work in.")] = DEFAULT_CASE) -> str:
    return case_name(case)


def _page_case(request: Request, case: str = "") -> str:
    """A page that names no case shows the one that was worked in last."""
    return case_name(case.strip() or next(iter(overview.cases(home_of(request))), DEFAULT_CASE))


TheHome = Annotated[Home, Depends(home_of)]
Case = Annotated[str, Depends(_case)]
PageCase = Annotated[str, Depends(_page_case)]
Lang = Annotated[Language, Depends(language_of)]
JobId = Annotated[int, Query(alias="jobId", ge=1, le=MAX_ID)]
BatchId = Annotated[int | None, Query(alias="batchId", ge=1, le=MAX_ID)]
PathId = Annotated[int, Path(ge=1, le=MAX_ID)]
PageNo = Annotated[int, Query(ge=1, le=10**7)]
Limit = Annotated[int, Query(ge=1, le=1000)]
RowNo = Annotated[int | None, Query(ge=1, le=MAX_ID, description="A row of the sheet, from 1.")]
Search = Annotated[str, Query(max_length=200)]
