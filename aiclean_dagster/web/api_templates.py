"""The API that looks after templates."""

from typing import Annotated, Literal

from fastapi import APIRouter, Path, Response
from pydantic import BaseModel, Field

from aiclean_dagster.domain.status import TemplateStatus
from aiclean_dagster.domain.template import LearnedTemplate, Template
from aiclean_dagster.pipeline import catalog, merging
from aiclean_dagster.web.common import WRITE_WAIT_SECONDS, Lang, TheHome
from aiclean_dagster.web.replies import Jobs

router = APIRouter(prefix="/aiClean", tags=["Templates"])

Name = Annotated[str, Path(pattern=r"^[A-Za-z0-9_]{1,100}$")]


class Templates(BaseModel):
    library: list[Template]
    learned: list[LearnedTemplate]


class TemplateChange(BaseModel, extra="forbid"):
    """Whatever is left out stays as it is."""

    label: str | None = None
    category: str | None = Field(None, description="One of `categories`.")
    status: Literal["ONLINE", "OFFLINE"] | None = None


class TemplateFile(BaseModel, extra="forbid"):
    file_name: str = "template.toml"
    text: str = Field(description="TOML, as export gives it.")


class Merge(BaseModel, extra="forbid"):
    source: str
    into: str
    same: dict[str, str] = Field({}, description="Columns that are one under two names: source header to the other's.")


class Rollback(BaseModel, extra="forbid"):
    ver: int


@router.get("/categories")
def categories(home: TheHome) -> list[str]:
    """The categories that a learned table may be put in."""
    return ["-".join(category) for category in catalog.categories(home)]


@router.get("/templates")
def templates(home: TheHome) -> Templates:
    """The library's templates and the learned ones. All cases share them."""
    return Templates(library=catalog.library(home), learned=catalog.learned_templates(home))


@router.post("/templates")
def import_template(home: TheHome, file: TemplateFile) -> Template:
    """Add a template to the library, or replace the one of that name."""
    return catalog.import_template(home, file.text, file.file_name)


@router.get("/templates/{name}", response_class=Response)
def export_template(home: TheHome, name: Name) -> Response:
    """Download a template as TOML; a learned one as the draft of a library template."""
    headers = {"Content-Disposition": f'attachment; filename="{name}.toml"'}
    return Response(catalog.export_template(home, name), media_type="application/toml", headers=headers)


@router.patch("/templates/{name}", status_code=204)
def change_template(home: TheHome, name: Name, change: TemplateChange) -> None:
    """Rename or recategorise a learned table, or put it online or offline."""
    if change.label is not None:
        catalog.rename(home, name, change.label, WRITE_WAIT_SECONDS)
    if change.category is not None:
        first, _, second = change.category.partition("-")
        catalog.recategorise(home, name, (first, second), WRITE_WAIT_SECONDS)
    if change.status is not None:
        catalog.set_status(home, name, TemplateStatus(change.status), WRITE_WAIT_SECONDS)


@router.post("/templates/{name}/rollback")
def roll_back(home: TheHome, language: Lang, name: Name, to: Rollback) -> Jobs:
    """Return a learned table to an earlier version. The jobs that need a later one are reverted, and returned."""
    return Jobs.of(catalog.roll_back(home, name, to.ver, WRITE_WAIT_SECONDS), language)


@router.post("/merge")
def merge(home: TheHome, language: Lang, tables: Merge) -> Jobs:
    """Move one learned table's sheets into another, verifying them again."""
    return Jobs.of(merging.merge(home, tables.source, tables.into, tables.same, WRITE_WAIT_SECONDS), language)
