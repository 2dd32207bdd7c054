"""Looking after templates: the library's, and the learned ones with their versions."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from aiclean_dagster.domain.base import NotFound, Refusal
from aiclean_dagster.domain.job import Job
from aiclean_dagster.domain.status import JobStatus, TemplateStatus
from aiclean_dagster.domain.template import UNCATEGORISED, LearnedTemplate, Template
from aiclean_dagster.library import templates
from aiclean_dagster.pipeline import reverting, settling
from aiclean_dagster.pipeline.learning import needed_fields
from aiclean_dagster.store import casefile, jobs, learned
from aiclean_dagster.store.fields import widened
from aiclean_dagster.store.home import Home
from aiclean_dagster.store.learned import Learned

_LABEL_LENGTH = 100


def library(home: Home) -> list[Template]:
    return templates.load(home)


def learned_templates(home: Home) -> list[LearnedTemplate]:
    with home.read() as db:
        return [one.template for one in learned.find(db)]


def categories(home: Home) -> list[tuple[str, str]]:
    """The closed list: the library's categories, and the one for everything else."""
    return list(dict.fromkeys([*(template.category for template in library(home)), UNCATEGORISED]))


def import_template(home: Home, text: str, file_name: str) -> Template:
    """Add a template to the library, or replace the one of that name."""
    new = templates.parse(text, file_name)
    old = next((template for template in library(home) if template.name == new.name), None)
    with home.lock("templates"), home.write() as db:
        if old and JobStatus.SUCCESS in jobs.count(db, table_name=new.name):
            _refuse_loss(old, new)
        templates.save(db, new)
    return new


def _refuse_loss(old: Template, new: Template) -> None:
    types = {field.name: field.type for field in new.fields}
    if lost := [field.name for field in old.fields if types.get(field.name) != field.type]:
        raise Refusal(
            f"{old.name} holds rows, so these fields must stay, with their types: {', '.join(lost)}.",
            f"{old.name} 已有数据，以下字段及其类型必须保留：{'、'.join(lost)}。",
        )


def export_template(home: Home, name: str) -> str:
    """A library template as TOML; a learned one as the draft of a library template, for a person to finish."""
    if template_id := learned.template_id(name):
        with home.read() as db:
            source = learned.get(db, name).template
        fields = tuple(field.model_copy(update={"label": field.label or field.name}) for field in source.fields)
        draft = Template(name=f"table_{template_id}", label=source.label, category=source.category, fields=fields)
        return "# A draft: name the table and its fields, and mark the required ones.\n" + templates.to_toml(draft)
    for template in library(home):
        if template.name == name:
            return templates.to_toml(template)
    raise NotFound(f'There is no template "{name}".', f"模板“{name}”不存在。")


def set_status(home: Home, table: str, status: TemplateStatus, wait_seconds: float | None = None) -> None:
    """An offline table keeps its rows but leaves the tree, and its sheets wait for review."""
    _change(home, table, wait_seconds, status=status)


def rename(home: Home, table: str, label: str, wait_seconds: float | None = None) -> None:
    if not 0 < len(label.strip()) <= _LABEL_LENGTH or not label.isprintable():
        raise Refusal(f"A name has 1 to {_LABEL_LENGTH} characters.", f"名称须为 1 至 {_LABEL_LENGTH} 个字符。")
    _change(home, table, wait_seconds, label=label.strip())


def recategorise(home: Home, table: str, category: tuple[str, str], wait_seconds: float | None = None) -> None:
    if category not in (choices := categories(home)):
        listed = ", ".join("-".join(choice) for choice in choices)
        raise Refusal(f"The category must be one of: {listed}.", f"分类须为以下之一：{listed}。")
    with held(home, [table], wait_seconds) as cases:
        for case in cases:
            with casefile.open_case(home, case, write=True) as case_db:
                casefile.set_category(case_db, table, "-".join(category))
        _change(home, table, wait_seconds, category_l1=category[0], category_l2=category[1])


def _change(home: Home, table: str, wait_seconds: float | None, **values: Any) -> None:
    with held(home, [table], wait_seconds) as cases:
        with home.write() as db:
            learned.change(db, learned.get(db, table).template.id or 0, **values)
        for case in cases:
            settling.govern_case(home, case, library=False)


@contextmanager
def held(home: Home, tables: Sequence[str], wait_seconds: float | None = None) -> Iterator[list[str]]:
    """Hold every case that has used these learned tables."""
    with home.read() as db:
        names = [learned.get(db, table).template.name for table in tables]
        cases = sorted({case for name in names for case in jobs.cases_of_table(db, name)})
    with ExitStack() as stack:
        for case in cases:
            stack.enter_context(home.hold(case, wait_seconds))
            settling.recover(home, case)
        yield cases


def roll_back(home: Home, table: str, ver: int, wait_seconds: float | None = None) -> list[Job]:
    """Return a learned table to an earlier version. The jobs that need a later one are reverted, and returned."""
    with held(home, [table], wait_seconds) as cases, home.lock("templates"):
        with home.read() as db:
            newest = learned.get(db, table).template.ver
            if not 1 <= ver <= newest:
                raise Refusal(f"{table} has versions 1 to {newest}.", f"{table} 的版本为 1 至 {newest}。")
            old = learned.get(db, table, ver)
            loaded = jobs.find(db, evidence=["verdict"], table_name=table, status=JobStatus.SUCCESS)
        misfits = [job for job in loaded if not _fits(job, old)]
        for case in cases:
            reverting.withdraw(home, case, [job for job in misfits if job.case_id == case])
        with home.write() as db:
            learned.set_version(db, old.template.id or 0, ver, old.template.fields, old.open_fields)
        for case in cases:
            with casefile.open_case(home, case, write=True) as case_db, casefile.transaction(case_db):
                if table in casefile.tables(case_db):
                    casefile.narrow_table(case_db, old.template)
    return misfits


def _fits(job: Job, version: Learned) -> bool:
    assert job.verdict
    fields = {field.name: field for field in version.template.fields}
    return all(binding.field in fields for binding in job.verdict.rule.bindings) and all(
        name not in version.open_fields and widened(fields[name], needed) == fields[name]
        for name, needed in needed_fields(job.verdict).items()
    )
