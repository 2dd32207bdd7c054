"""What people see in a terminal. Users' text is always passed as `Text`, never as markup."""

import shlex
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import rich.progress
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from aiclean_dagster.domain.job import Job
from aiclean_dagster.domain.status import IN_FLIGHT, JobStatus

_STEPS = {
    "probe": "Finding the tables",
    "structure": "Straightening",
    "match": "Matching templates",
    "rule": "Making rules",
    "verify": "Verifying every row",
    "load_library": "Loading business tables",
    "load_ai": "Loading learned tables",
    "govern": "Updating the tree",
}
_COLOURS = {JobStatus.SUCCESS: "green", JobStatus.NEED_REVIEW: "yellow", JobStatus.FAIL: "red"}
_MOST_LINES = 30
# Cells and file names may hold escape codes, which a terminal would obey.
_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], " ")


def text(value: object, style: str = "") -> Text:
    return Text("" if value is None else str(value).translate(_CONTROLS), style)


def show(*things: Text | Table) -> None:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 160)
    for thing in things:
        console.print(thing, soft_wrap=isinstance(thing, Text))


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """A plain table; a head that ends in a space is a column of figures."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for head in heads:
        made.add_column(text(head.strip()), justify="right" if head.endswith(" ") else "left", overflow="fold")
    for row in rows:
        made.add_row(*(cell if isinstance(cell, Text) else text(cell) for cell in row))
    return made


class Progress:
    """One bar on standard error: the first half for reading, the second for the batch's steps."""

    def __init__(self, files: int, quiet: bool) -> None:
        console = Console(stderr=True)
        self._bar = rich.progress.Progress(console=console, transient=True, disable=quiet or not console.is_terminal)
        self._task = self._bar.add_task(f"Reading {files:,} files", total=2)
        self._files = files

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def file_read(self) -> None:
        self._bar.advance(self._task, 1 / self._files)

    def step(self, name: str) -> None:
        self._bar.update(self._task, description=_STEPS[name], completed=1 + list(_STEPS).index(name) / len(_STEPS))


def place(job: Job) -> str:
    sheet = f" [{job.sheet_name}]" if job.sheet_name not in (None, "Sheet1") else ""
    return job.file_name + sheet + (f" #{job.block_no + 1}" if job.block_no else "")


def job_table(jobs: Iterable[Job]) -> Table:
    def row(job: Job) -> list[object]:
        loaded = job.status == JobStatus.SUCCESS
        where = job.table_name or ("a new table" if loaded else "")
        status = text(job.status, _COLOURS.get(job.status, "dim"))
        return [job.id or "", place(job), status, job.exit, where, f"{job.rows_loaded:,}" if loaded else ""]

    return table(["Job ", "File", "Status", "Exit", "Table", "Rows "], map(row, jobs))


def _totals(jobs: Sequence[Job]) -> Table:
    blocks: Counter[tuple[str, str]] = Counter()
    rows: Counter[tuple[str, str]] = Counter()
    for job in jobs:
        key = job.status, job.table_name or ""
        blocks[key] += 1
        rows[key] += job.rows_loaded
    return table(
        ["Status", "Table", "Jobs ", "Rows "], ([*key, f"{n:,}", f"{rows[key]:,}"] for key, n in blocks.items())
    )


def _remarks(jobs: Sequence[Job]) -> list[Text]:
    """Failures first, then questions, then findings."""
    order = (JobStatus.FAIL, JobStatus.NEED_REVIEW)
    said = [(job, job.reason, _COLOURS[status]) for status in order for job in jobs if job.status == status]
    said += [(job, one.text, "dim") for job in jobs if job.status == JobStatus.SUCCESS for one in job.findings[:3]]
    if len(jobs) <= _MOST_LINES:
        said += [(job, job.reason, "dim") for job in jobs if job.status == JobStatus.SKIP]
    lines = [text(f"{place(job)}: ", colour) + text(what) for job, what, colour in said[:_MOST_LINES]]
    more = len(said) - len(lines)
    return lines + [text(f"... and {more:,} more; --json lists them all.")] * bool(more)


def outcome(jobs: Sequence[Job], case: str, database: Path | None) -> None:
    """What went where, what is worth knowing, and what to do next."""
    if not jobs:
        show(text("No files were found there."))
        return
    show(job_table(jobs) if len(jobs) <= _MOST_LINES else _totals(jobs), text(""))
    if remarks := _remarks(jobs):
        show(*remarks, text(""))
    rows = sum(job.rows_loaded for job in jobs)
    if database is None:
        show(text(f"{rows:,} rows would load. Nothing was stored; `aiclean run` loads them."))
        return
    show(text(f"{rows:,} rows loaded into {database}"), *map(text, _next_steps(jobs, case)))


def _next_steps(jobs: Sequence[Job], case: str) -> Iterable[str]:
    option = "" if case == "default" else f" --case {shlex.quote(case)}"
    if waiting := sum(job.status == JobStatus.NEED_REVIEW for job in jobs):
        yield f"{waiting:,} waiting for review: aiclean review{option}"
    if rejected := sum(job.rows_rejected for job in jobs):
        yield f"{rejected:,} rows rejected: aiclean export ai_set_aside --out rejected.xlsx{option}"
    if held := sum(job.status in IN_FLIGHT for job in jobs):
        yield f"{held:,} not cleaned, because the AI side is off: aiclean ai on{option}"
    if name := next((job.table_name for job in jobs if job.status == JobStatus.SUCCESS), None):
        yield f"Browse: aiclean serve    Export: aiclean export {name} --out {name}.xlsx{option}"


def added(jobs: Sequence[Job], sheets: int, case: str) -> None:
    show(*_remarks(jobs), text(f'{sheets:,} sheets wait in case "{case}". The sensor takes them: aiclean serve'))
