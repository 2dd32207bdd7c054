"""The commands that take files in, and the one that takes a job back."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from aiclean_dagster.cli.common import AsJson, Case, open_home, plain_errors, print_json
from aiclean_dagster.cli.model import print_prompts

app = typer.Typer()

Paths = Annotated[list[Path], typer.Argument(help="Files, folders or zips.", show_default=False, readable=False)]
Passwords = Annotated[
    list[str] | None,
    typer.Option("--password", envvar="AICLEAN_PASSWORD", help="For protected workbooks and zips; may be repeated."),
]
ShowPrompt = Annotated[bool, typer.Option("--prompt", help="Print what a model would be sent, and send nothing.")]


def _broken(case: str) -> dict[str, object]:
    return {"case": case, "database": None, "batch_id": None, "stage": "FAILED", "jobs": []}


@contextmanager
def _starting_up() -> Iterator[None]:
    """What start-up allocates lives on, so the collector need not walk it, now or later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@app.command()
def run(paths: Paths, case: Case = "default", password: Passwords = None, as_json: AsJson = False) -> None:
    """Clean files into the case's tables, as a recorded Dagster run."""
    with plain_errors(as_json, **_broken(case)):
        from aiclean_dagster.domain.settings import Settings
        from aiclean_dagster.pipeline.reading import reading

        with reading(Settings().home, paths, password or ()) as started:
            with _starting_up():
                from aiclean_dagster.cli import display
                from aiclean_dagster.defs import runs
                from aiclean_dagster.pipeline import cleaning, report

                home = open_home()
                runs.warm_up(home)
                cleaning.warm_up(home)
            with display.Progress(len(started.items), quiet=as_json) as progress:
                files = started.files(progress.file_read)
                batch, jobs = cleaning.clean(home, case, files, runs.run_batch, progress.step)
        if as_json:
            print_json(report.report(case, home.case_path(case), batch.id, batch.stage, jobs))
        else:
            display.outcome(jobs, case, home.case_path(case))
    raise typer.Exit(report.exit_status(jobs))


@app.command()
def inspect(paths: Paths, password: Passwords = None, prompt: ShowPrompt = False, as_json: AsJson = False) -> None:
    """Judge files as `run` would, and store nothing."""
    with plain_errors(as_json, **_broken("default")), TemporaryDirectory() as staging:
        from aiclean_dagster.pipeline.reading import reading

        with reading(Path(staging), paths, password or ()) as started:
            from aiclean_dagster.cli import display
            from aiclean_dagster.pipeline import inspecting, report

            if prompt:
                print_prompts(inspecting.prompts(open_home(), started.files(), Path(staging)), as_json)
                return
            with display.Progress(len(started.items), quiet=as_json) as progress:
                jobs = inspecting.inspect(open_home(), "default", started.files(progress.file_read), Path(staging))
        if as_json:
            print_json(report.report("default", None, None, report.stage_of(jobs), jobs))
        else:
            display.outcome(jobs, "default", None)
    raise typer.Exit(report.exit_status(jobs))


@app.command()
def add(paths: Paths, case: Case = "default", password: Passwords = None, as_json: AsJson = False) -> None:
    """Take files in without cleaning them: the sensor or CI does the rest."""
    with plain_errors(as_json, **_broken(case)):
        from aiclean_dagster.domain.settings import Settings
        from aiclean_dagster.pipeline.reading import reading

        with reading(Settings().home, paths, password or ()) as started:
            from aiclean_dagster.cli import display
            from aiclean_dagster.defs import runs
            from aiclean_dagster.pipeline import intake, report

            home = open_home()
            with display.Progress(len(started.items), quiet=as_json) as progress:
                taken = intake.take_in(home, case, started.files(progress.file_read))
        ranges = runs.register_sheets(home, taken.sheet_ids)
        if as_json:
            print_json(report.report(case, home.case_path(case), None, None, taken.jobs) | {"partition_ranges": ranges})
        else:
            display.added(taken.jobs, len(taken.sheet_ids), case)
    raise typer.Exit(report.exit_status(taken.jobs) == report.FAILED)


@app.command()
def revert(job_id: Annotated[int, typer.Argument(help="As shown by `aiclean jobs`.")], as_json: AsJson = False) -> None:
    """Remove what a job loaded, or dismiss one that waits for review."""
    with plain_errors(as_json):
        from aiclean_dagster.pipeline import report, reverting

        home = open_home()
        job = reverting.revert(home, job_id)
    if as_json:
        print_json(report.report(job.case_id, home.case_path(job.case_id), job.batch_id, None, [job]))
    elif job.table_name:
        typer.echo(f"Job {job.id} is reverted: its {job.rows_loaded:,} rows are no longer in {job.table_name}.")
    else:
        typer.echo(f"Job {job.id} is reverted; it had loaded no rows.")
