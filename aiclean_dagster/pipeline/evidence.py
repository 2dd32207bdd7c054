"""Why a job came out as it did: its sheet a window at a time, beside the rows that were made of it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aiclean_dagster.domain.binding import Binding
from aiclean_dagster.domain.block import Block, RowRole
from aiclean_dagster.domain.grid import Grid
from aiclean_dagster.domain.job import Job
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.rule import ColumnReport
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.domain.template import Field
from aiclean_dagster.pipeline import sources
from aiclean_dagster.pipeline.preview import Preview
from aiclean_dagster.store import paging, sheets
from aiclean_dagster.store.casefile import open_case
from aiclean_dagster.store.home import Home

_MOST_ROWS, _LEAST_ROWS, _MOST_CELLS = 50, 10, 6000
_ROWS_ABOVE = 5


class Line(NamedTuple):
    row_no: int
    # None for a row of another block.
    role: RowRole | None
    cells: list[str | None]

    @property
    def runs(self) -> list[tuple[str, int]]:
        """Each cell with the number of columns that it may run over, as a title does in a spreadsheet."""
        starts = [at for at, cell in enumerate(self.cells) if cell or not at]
        return [(self.cells[at] or "", end - at) for at, end in pairwise([*starts, len(self.cells)])]


class Window(NamedTuple):
    """Some non-empty rows of a sheet. `earlier` and `later` are the rows at which the neighbouring windows start."""

    cols: list[int]
    lines: list[Line]
    earlier: int | None
    later: int | None
    last_row: int

    @property
    def bounds(self) -> tuple[int, int]:
        return (self.lines[0].row_no, self.lines[-1].row_no) if self.lines else (0, 0)


class Outcome(NamedTuple):
    """What became of a window's rows, by row number: an unpivoted row makes several, and a rejected one a reason."""

    fields: list[Field]
    rows: dict[int, list[paging.Row]]
    rejected: dict[int, str]


class Feed(NamedTuple):
    """A column, and the fields that it feeds."""

    column: Column
    targets: list[tuple[Binding, Field, ColumnReport | None]]


def grid(home: Home, job: Job) -> Grid | None:
    """The job's sheet, if its file could be read."""
    with home.read() as db:
        found = sheets.by_ids(db, [job.sheet_id or 0])
    return sources.grid_of(home, found[0]) if found and found[0].sheet_no is not None else None


def window(grid: Grid, block: Block | None, start: int | None = None, around: int | None = None) -> Window:
    """The rows from `start` on, or those around a row, or else the block's first. A wide sheet gets fewer."""
    row_nos = grid.cells["row_no"].to_numpy()
    size = max(_LEAST_ROWS, min(_MOST_ROWS, _MOST_CELLS // grid.cells.num_columns))
    top = min((span.first for span in block.spans), default=1) if block else 1
    at = min(int(np.searchsorted(row_nos, around or start or top)), len(row_nos) - 1)
    at = max(0, at - _ROWS_ABOVE if around else at) if len(row_nos) > size else 0
    rows = zip(*(column.to_pylist() for column in grid.cells.slice(at, size).columns), strict=True)
    return Window(
        cols=grid.cols,
        lines=[Line(row_no, block.role_of(row_no) if block else None, cells) for row_no, *cells in rows],
        earlier=int(row_nos[max(0, at - size)]) if at else None,
        later=int(row_nos[at + size]) if at + size < len(row_nos) else None,
        last_row=int(row_nos[-1]) if len(row_nos) else 0,
    )


def loaded(home: Home, job: Job, window: Window, wait_seconds: float | None = None) -> Outcome | None:
    """What the case holds of the window's rows; None if the job holds no rows."""
    if job.status != JobStatus.SUCCESS or not job.table_name:
        return None
    fields, (first, last) = _filled_fields(job), window.bounds
    with open_case(home, job.case_id, wait_seconds=wait_seconds) as db:
        rows = paging.loaded_from(db, job.table_name, ["extra", *(field.name for field in fields)], job.id, first, last)
        return _outcome(fields, rows, paging.rejected(db, job.id, first, len(window.lines)))


def previewed(preview: Preview, window: Window) -> Outcome | None:
    """What the preview made of the window's rows; None if it found no table."""
    if preview.verified is None:
        return None
    first, last = window.bounds

    def inside(table: pa.Table) -> list[paging.Row]:
        return table.filter((pc.field("row_no") >= first) & (pc.field("row_no") <= last)).to_pylist()

    return _outcome(_filled_fields(preview.job), inside(preview.verified.rows), inside(preview.verified.rejected))


def rejected(home: Home, job: Job, limit: int, first: int = 1, wait_seconds: float | None = None) -> list[paging.Row]:
    """The job's rejected rows from row `first` of the sheet on, each with its `row_no`, `reason` and `cells`."""
    if job.status != JobStatus.SUCCESS or not job.rows_rejected:
        return []
    with open_case(home, job.case_id, wait_seconds=wait_seconds) as db:
        return paging.rejected(db, job.id, first, limit)


def _filled_fields(job: Job) -> list[Field]:
    filled = {report.field for report in job.reports if report.filled}
    return [field for field in job.verdict.rule.fields if field.name in filled] if job.verdict else []


def _outcome(fields: list[Field], rows: Iterable[paging.Row], rejected: Iterable[paging.Row]) -> Outcome:
    by_row = defaultdict(list)
    for row in rows:
        by_row[row["row_no"]].append(row)
    return Outcome(fields, dict(by_row), {row["row_no"]: row["reason"] for row in rejected})


def feeds(job: Job) -> list[Feed]:
    """Every column of the straightened block. One that feeds no field is kept in `extra`."""
    rule = job.verdict.rule if job.verdict else None
    fields = {field.name: field for field in rule.fields} if rule else {}
    reports = {report.field: report for report in job.reports}
    targets = defaultdict(list)
    for binding in rule.bindings if rule else ():
        if not binding.rank and binding.field in fields:
            targets[binding.column].append((binding, fields[binding.field], reports.get(binding.field)))
    columns: Sequence[Column] = job.layout.columns if job.layout else ()
    return [Feed(column, targets[column.name]) for column in columns]
