"""The commands that answer a job's question, or correct a job."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aiclean_dagster.cli.common import AsJson, Case, open_home, plain_errors, print_json
from aiclean_dagster.domain.status import JobStatus

if TYPE_CHECKING:
    from aiclean_dagster.domain.job import Job
    from aiclean_dagster.pipeline.preview import Preview
    from aiclean_dagster.store.home import Home

app = typer.Typer()

_SHOWN_ROWS, _SHOWN_FIELDS = 8, 9


class Sign(StrEnum):
    IN = "in"
    OUT = "out"


class DateOrder(StrEnum):
    YMD = "ymd"
    DMY = "dmy"
    MDY = "mdy"


def _change(name: str, text: str) -> Any:
    return typer.Option(name, help=text, rich_help_panel="Changes")


@app.command()
def review(
    job_id: Annotated[int | None, typer.Argument(help="Leave it out to list the jobs that wait.")] = None,
    case: Case = "default",
    answer: Annotated[int | None, _change("--answer", "The number of an answer to the question.")] = None,
    cells: Annotated[str | None, _change("--range", "Where the table lies, header included: A3:G200.")] = None,
    header_rows: Annotated[str | None, _change("--header-rows", "Such as 3 or 3-4; '' for none.")] = None,
    drop_rows: Annotated[str | None, _change("--drop-rows", "Rows to leave out: 7,12-14.")] = None,
    keep_rows: Annotated[str | None, _change("--keep-rows", "Rows that are data, whatever they look like.")] = None,
    template: Annotated[str | None, _change("--template", "A library template, or own_table.")] = None,
    bind: Annotated[list[str] | None, _change("--bind", "E=amount, E=amount:out, or E= for no field.")] = None,
    unit: Annotated[str | None, _change("--unit", "The unit of the money columns, such as 万元.")] = None,
    positive: Annotated[Sign | None, _change("--positive", "The direction of a positive amount.")] = None,
    date_order: Annotated[DateOrder | None, _change("--date-order", "The order of day, month and year.")] = None,
    decimal_mark: Annotated[str | None, _change("--decimal-mark", "A point or a comma.")] = None,
    approve: Annotated[bool, typer.Option("--approve", help="Verify every row and load; else only preview.")] = False,
    also: Annotated[list[int] | None, typer.Option(help="Another job with the same question; may be repeated.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every job with the same question.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the questions that wait, or show one job's; preview an answer or a correction, and approve it."""
    stated = {
        "option": answer,
        "range": cells,
        "header_rows": header_rows,
        "drop_rows": drop_rows,
        "keep_rows": keep_rows,
        "template": template,
        "bind": dict(pair.rpartition("=")[::2] for pair in bind) if bind else None,
        "unit": unit,
        "positive": positive and positive.value,
        "date_order": date_order and date_order.value,
        "decimal_mark": decimal_mark,
    }
    changes = {name: value for name, value in stated.items() if value is not None}
    if decimal_mark not in (None, ".", ","):
        raise typer.BadParameter("it must be . or ,", param_hint="--decimal-mark")
    if job_id is None and (changes or approve or also or every):
        raise typer.BadParameter("name the job: aiclean review JOB_ID ...")
    with plain_errors(as_json):
        if job_id is None:
            _list_queue(open_home(), case, as_json)
        else:
            _review(open_home(), job_id, changes, approve, None if every else also or [], as_json)


@app.command()
def promote(
    table: Annotated[str, typer.Argument(help="A learned table of exit A3, such as ai_t3.")],
    case: Case = "default",
    as_json: AsJson = False,
) -> None:
    """Send a learned table's rows to the library template that it resembles."""
    with plain_errors(as_json):
        from aiclean_dagster.pipeline import review

        home = open_home()
        _finish(home, review.promote(home, case, table), as_json)


def _list_queue(home: Home, case: str, as_json: bool) -> None:
    from aiclean_dagster.cli import display
    from aiclean_dagster.pipeline import report, review

    queue = review.queue(home, case)
    if as_json:
        print_json(report.report(case, home.case_path(case), None, None, queue))
    elif queue:
        listed = display.table(["Job ", "File", "Question"], ((j.id, display.place(j), j.reason) for j in queue))
        display.show(listed, display.text(""), display.text(f"To see the answers: aiclean review {queue[0].id}"))
    else:
        display.show(display.text(f'Nothing waits for review in case "{case}".'))


def _review(
    home: Home, job_id: int, changes: dict[str, Any], approve: bool, also: list[int] | None, as_json: bool
) -> None:
    """With `also` None, the answer goes to every job that asks the same."""
    from aiclean_dagster.pipeline import report, review
    from aiclean_dagster.pipeline.changes import Changes
    from aiclean_dagster.pipeline.preview import Trial

    trial = Trial(home, job_id)
    job, decision = trial.job, trial.decision(Changes(**changes))
    others = [other.id for other in review.same_question(home, job)]
    if approve:
        _finish(home, review.approve(home, job, decision, others if also is None else also), as_json)
    preview = trial.preview(decision)
    if as_json:
        tried = report.job_json(preview.job) | {"last_row": preview.last_row}
        print_json({"job": report.job_json(job), "options": _options(job), "same_question": others, "preview": tried})
    else:
        _show_question(job, others)
        _show_preview(job, preview)


def _finish(home: Home, jobs: Sequence[Job], as_json: bool) -> None:
    from aiclean_dagster.cli import display
    from aiclean_dagster.pipeline import report

    case = jobs[0].case_id
    if as_json:
        print_json(report.report(case, home.case_path(case), jobs[0].batch_id, report.stage_of(jobs), jobs))
    else:
        display.outcome(jobs, case, home.case_path(case))
    raise typer.Exit(report.exit_status(jobs))


def _options(job: Job) -> list[str]:
    waits = job.status == JobStatus.NEED_REVIEW
    return [option.label.en for option in job.question.options] if waits and job.question else []


def _show_question(job: Job, others: Sequence[int]) -> None:
    from aiclean_dagster.cli.display import place, show, text

    show(text(f"Job {job.id}, {place(job)}: {job.status}", "bold"))
    if job.status == JobStatus.NEED_REVIEW:
        show(text(job.reason, "yellow"))
        show(*(text(f"  --answer {n}  {label}") for n, label in enumerate(_options(job), 1)))
    if others:
        show(text(f"The same question waits in jobs {', '.join(map(str, others))}: add --all, or --also JOB_ID."))


def _show_preview(job: Job, preview: Preview) -> None:
    from aiclean_dagster.cli.display import show, table, text
    from aiclean_dagster.pipeline import evidence
    from aiclean_dagster.pipeline.changes import letters, range_text

    tried = preview.job
    region = tried.decision.region if tried.decision and tried.decision.region else job.block and job.block.region
    if region:
        show(
            text(""),
            text(f"Range {range_text(region)}; header rows: {', '.join(map(str, region.header_rows)) or 'none'}"),
        )
    bound = [
        (
            letters(column.source_cols),
            column.label,
            ", ".join(f"{b.field}:{b.role}".removesuffix(":value") for b, *_ in targets),
        )
        for column, targets in evidence.feeds(tried)
    ]
    show(table(["Column", "Header", "Field"], bound), text(""))
    if preview.verified and tried.status == JobStatus.SUCCESS:
        names = ["row_no", *(report.field for report in tried.reports if report.filled)][:_SHOWN_FIELDS]
        rows = preview.verified.rows.select(names).slice(0, _SHOWN_ROWS).to_pylist()
        show(table(names, (list(row.values()) for row in rows)), text(""))
    show(*map(text, _verdict(job, preview)))


def _verdict(job: Job, preview: Preview) -> list[str]:
    tried = preview.job
    lines = [f"Only rows up to {preview.last_row:,} were tried; approval checks all."] if preview.last_row else []
    if tried.status == JobStatus.SUCCESS:
        where = tried.table_name or "a new table"
        return [
            *lines,
            f"{tried.rows_loaded:,} rows would load into {where}; {tried.rows_rejected:,} would be rejected.",
            "Nothing was stored. Add --approve to load.",
        ]
    if tried.reason == job.reason and _options(job):
        return [*lines, f"To preview an answer: aiclean review {job.id} --answer 1"]
    return [*lines, f"Nothing would load yet. {tried.reason}"]
