"""`aiclean templates`: the library's templates and the learned ones."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from aiclean_dagster.cli.common import AsJson, open_home, plain_errors, print_json
from aiclean_dagster.domain.status import TemplateStatus

app = typer.Typer(name="templates", help="List, import and export templates, and look after learned ones.")

Learned = Annotated[str, typer.Argument(help="A learned table, such as ai_t3.")]


@app.callback(invoke_without_command=True)
def _listing_by_default(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand is None:
        list_templates(as_json)


@app.command("list")
def list_templates(as_json: AsJson = False) -> None:
    """List the library's templates and the learned ones."""
    with plain_errors(as_json):
        from aiclean_dagster.cli import display
        from aiclean_dagster.domain.template import Template
        from aiclean_dagster.pipeline import catalog

        home = open_home()
        library, learned = catalog.library(home), catalog.learned_templates(home)
    if as_json:
        pools: dict[str, Sequence[Template]] = {"library": library, "learned": learned}
        print_json({name: [template.model_dump(mode="json") for template in pool] for name, pool in pools.items()})
        return
    states = ["library"] * len(library) + [f"{template.status} v{template.ver}" for template in learned]
    rows = [
        (template.name, template.label, "-".join(template.category), len(template.fields), state)
        for template, state in zip([*library, *learned], states, strict=True)
    ]
    display.show(display.table(["Table", "Name", "Category", "Fields ", "Status"], rows))


@app.command("import")
def import_template(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Add a template to the library from a TOML file, or replace the one of that name."""
    with plain_errors():
        from aiclean_dagster.pipeline import catalog

        template = catalog.import_template(open_home(), file.read_text(encoding="utf-8-sig"), file.name)
    typer.echo(f"{template.name} is in the library, with {len(template.fields)} fields.")


@app.command("export")
def export_template(name: str, out: Annotated[Path | None, typer.Option(help="Write here.")] = None) -> None:
    """Print a template as TOML. A learned one comes out as the draft of a library template."""
    with plain_errors():
        from aiclean_dagster.pipeline import catalog

        text = catalog.export_template(open_home(), name).encode()
        if out:
            out.write_bytes(text)
        else:
            typer.echo(text, nl=False)


@app.command("set")
def change(
    table: Learned,
    name: Annotated[str | None, typer.Option(help="Its name in the tree.")] = None,
    category: Annotated[str | None, typer.Option(help="As listed, such as 其他-待归类.")] = None,
    online: Annotated[bool | None, typer.Option("--online/--offline", help="Offline keeps its rows.")] = None,
) -> None:
    """Rename or recategorise a learned table, or put it online or offline."""
    if name is None and category is None and online is None:
        raise typer.BadParameter("give --name, --category, --online or --offline.")
    with plain_errors():
        from aiclean_dagster.pipeline import catalog

        home = open_home()
        if name is not None:
            catalog.rename(home, table, name)
        if category is not None:
            first, _, second = category.partition("-")
            catalog.recategorise(home, table, (first, second))
        if online is not None:
            catalog.set_status(home, table, TemplateStatus.ONLINE if online else TemplateStatus.OFFLINE)
    typer.echo(f"{table} is changed.")


@app.command()
def rollback(table: Learned, ver: int) -> None:
    """Return a learned table to an earlier version, reverting the jobs that need a later one."""
    with plain_errors():
        from aiclean_dagster.pipeline import catalog

        reverted = catalog.roll_back(open_home(), table, ver)
    typer.echo(f"{table} is at version {ver}. Jobs reverted: {', '.join(str(job.id) for job in reverted) or 'none'}.")


@app.command()
def similar() -> None:
    """Suggest learned tables to merge."""
    with plain_errors():
        from aiclean_dagster.cli import display
        from aiclean_dagster.pipeline import merging

        found = merging.suggestions(open_home())
    rows = [(s.source.name, s.source.label, s.into.name, s.into.label, f"{s.similarity:.0%}") for s in found]
    heads = ["Merge", "", "Into", "", "Headers shared "]
    display.show(display.table(heads, rows) if rows else display.text("No two learned tables are alike."))


@app.command()
def merge(
    source: Learned,
    into: Learned,
    same: Annotated[list[str] | None, typer.Option(help="SOURCE_HEADER=OTHER_HEADER: one column, two names.")] = None,
) -> None:
    """Move one learned table's sheets into another, verifying them again."""
    with plain_errors():
        from aiclean_dagster.cli import display
        from aiclean_dagster.pipeline import merging, report

        jobs = merging.merge(open_home(), source, into, dict(pair.partition("=")[::2] for pair in same or ()))
    display.show(display.job_table(jobs))
    raise typer.Exit(report.exit_status(jobs))
