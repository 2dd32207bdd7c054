"""The commands that only look."""

from typing import Annotated

import typer

from aiclean_dagster.cli.common import AsJson, Case, open_home, plain_errors, print_json
from aiclean_dagster.domain.status import JobStatus

app = typer.Typer()


@app.command()
def jobs(
    case: Case = "default",
    status: Annotated[JobStatus | None, typer.Option(case_sensitive=False, help="Only jobs in this status.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Only the newest so many.")] = None,
    as_json: AsJson = False,
) -> None:
    """List a case's jobs."""
    with plain_errors(as_json):
        from aiclean_dagster.cli import display
        from aiclean_dagster.pipeline import queries, report

        home = open_home()
        found = queries.list_jobs(home, case, status, limit)
    if as_json:
        print_json(report.report(case, home.case_path(case), None, None, found))
    else:
        display.show(display.job_table(found) if found else display.text(f'No such jobs in case "{case}".'))


@app.command()
def tree(case: Case = "default", as_json: AsJson = False) -> None:
    """Show a case's tables and their row counts."""
    with plain_errors(as_json):
        from aiclean_dagster.cli import display
        from aiclean_dagster.pipeline import queries

        nodes = queries.tree(open_home(), case)
    if as_json:
        print_json({"case": case, "nodes": [node._asdict() for node in nodes]})
        return
    shown = [node for top in nodes if top.pid == 0 for node in nodes if top.id in (node.id, node.pid)]
    rows = [
        ("  " * bool(n.pid) + n.tableNameCn, "" if n.type == "category" else n.tableNameEn, f"{n.dataCount:,}")
        for n in shown
    ]
    empty = display.text(f'Case "{case}" has no rows yet. Load some with `aiclean run`.')
    display.show(display.table(["Name", "Table", "Rows "], rows) if rows else empty)


@app.command()
def schema() -> None:
    """Print the PostgreSQL DDL of the metadata tables, for a DBA."""
    from aiclean_dagster.store.database import postgres_ddl

    typer.echo(postgres_ddl(), nl=False)
