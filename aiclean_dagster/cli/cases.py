"""The commands that get data out of a case, audit it, and repair or remove it."""

from pathlib import Path
from typing import Annotated

import typer

from aiclean_dagster.cli.common import AnyCase, AsJson, Case, open_home, plain_errors, print_json

app = typer.Typer()


@app.command()
def export(
    table: Annotated[str, typer.Argument(help="A table from `aiclean tree`, a settled_ view, or ai_set_aside.")],
    out: Annotated[Path, typer.Option(help="The file to write: .csv, .xlsx or .parquet.")],
    case: Case = "default",
    english: Annotated[bool, typer.Option("--english", help="Use a library template's English labels.")] = False,
) -> None:
    """Write a table to a file, with labels as headers and each row's source beside it."""
    with plain_errors():
        from aiclean_dagster.pipeline import exporting

        if out.suffix.lower() not in exporting.FORMATS:
            raise typer.BadParameter("it must end in .csv, .xlsx or .parquet.", param_hint="--out")
        count = exporting.export(open_home(), case, table, out, language="en" if english else "zh")
    typer.echo(f"{count:,} rows written to {out}")


@app.command()
def coverage(case: Case = "default", as_json: AsJson = False) -> None:
    """Show the dates held for each account and currency, missing periods, and balance breaks between files."""
    with plain_errors(as_json):
        from aiclean_dagster.cli import display
        from aiclean_dagster.pipeline.coverage import coverage

        accounts = coverage(open_home(), case)
    if as_json:
        print_json({"case": case, "accounts": [account.model_dump(mode="json") for account in accounts]})
        return
    rows = [
        (
            one.account or f"(not named; job {one.jobs[0]})",
            one.currency,
            f"{one.rows:,}",
            *(", ".join(f"{p.first} to {p.last}" for p in periods) for periods in (one.held, one.missing)),
            ", ".join(f"{b.difference:+,} between jobs {b.after_job} and {b.before_job}" for b in one.breaks),
        )
        for one in accounts
    ]
    heads = ["Account", "Currency", "Rows ", "Held", "Missing", "Balance breaks"]
    display.show(display.table(heads, rows) if rows else display.text(f'Case "{case}" has no transactions.'))


@app.command()
def stats(case: AnyCase = None, as_json: AsJson = False) -> None:
    """Show the automatic rate, the exits, the replay rate, and what the model has cost."""
    with plain_errors(as_json):
        from aiclean_dagster.cli import display
        from aiclean_dagster.pipeline.stats import stats

        found = stats(open_home(), case)
    if as_json:
        print_json(found._asdict() | {"models": [use._asdict() for use in found.models]})
        return
    rows = [
        (
            "Blocks",
            f"{found.loaded:,} loaded ({found.rows:,} rows), {found.waiting:,} waiting, {found.failed:,} failed",
        ),
        ("Automatic", f"{found.automatic_rate or 0:.0%}"),
        ("Replayed", f"{found.replay_rate or 0:.0%}"),
        ("Exits", ", ".join(f"{way} {n / (found.loaded or 1):.0%}" for way, n in found.exits.items())),
        *((u.model, f"{u.calls:,} calls, {u.tokens:,} tokens, ${u.cost:.4f}, {u.seconds:.1f} s") for u in found.models),
    ]
    display.show(display.table([case or "All cases", ""], rows))


@app.command()
def check(case: Case = "default", as_json: AsJson = False) -> None:
    """Audit a case: stored files, receipts against jobs, row accounting, tree counts and orphans."""
    with plain_errors(as_json):
        from aiclean_dagster.cli import display
        from aiclean_dagster.pipeline import audit

        found = audit.check(open_home(), case)
    if as_json:
        print_json({"case": case, "problems": {name: list(map(str, texts)) for name, texts in found.items()}})
    else:
        for name, problems in found.items():
            verdict = display.text("FAIL  ", "red") if problems else display.text("ok    ", "green")
            display.show(
                verdict + display.text(name.replace("_", " ")), *(display.text(f"      {p}") for p in problems)
            )
    raise typer.Exit(any(found.values()))


@app.command()
def rebuild(case: Case = "default") -> None:
    """Load a case again from its stored files, after its DuckDB file was damaged or lost."""
    with plain_errors():
        from aiclean_dagster.cli import display
        from aiclean_dagster.defs import runs
        from aiclean_dagster.pipeline import queries, rebuilding, report

        home = open_home()
        with home.hold(case):
            batch = rebuilding.rebuild(home, case)
            runs.run_batch(batch)
        _, jobs = queries.outcome(home, batch.id)
    display.outcome(jobs, case, home.case_path(case))
    raise typer.Exit(report.exit_status(jobs))


@app.command()
def remove(
    job: Annotated[int | None, typer.Option("--file-of", help="Remove the file that this job came from.")] = None,
    case: Annotated[str | None, typer.Option("--case", help="Remove this whole case.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Remove a file or a case for good: rows, jobs and stored copies."""
    if (job is None) == (case is None):
        raise typer.BadParameter("give one of --file-of and --case.")
    with plain_errors():
        from aiclean_dagster.defs import runs
        from aiclean_dagster.pipeline import queries, removing

        home = open_home()
        found = None if job is None else queries.job(home, job)
        what = repr(found.file_name) if found else f"the case {case!r}"
        if not yes:
            typer.confirm(f"Remove {what}, with its rows and stored copies?", abort=True)
        gone = removing.remove_file(home, found.file_id) if found else removing.remove_case(home, case or "")
        runs.forget_sheets(home, gone, case)
    typer.echo(f"Removed {what}.")
