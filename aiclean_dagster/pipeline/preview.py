"""What a decision would make of a block. Nothing is stored, and of a large sheet only the first rows are tried."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.binding import Role
from aiclean_dagster.domain.block import Block
from aiclean_dagster.domain.decision import OWN_TABLE, Answers, Decision, Region
from aiclean_dagster.domain.grid import Grid
from aiclean_dagster.domain.job import Job
from aiclean_dagster.domain.rule import Verified
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.domain.template import Field, FieldType, Template
from aiclean_dagster.pipeline import knowledge, opening, sources
from aiclean_dagster.pipeline.changes import Changes, rebound
from aiclean_dagster.pipeline.judge import Judge
from aiclean_dagster.pipeline.shelf import Shelf
from aiclean_dagster.pipeline.work import Work
from aiclean_dagster.probe import probe
from aiclean_dagster.store import jobs, sheets
from aiclean_dagster.store.home import Home

_TRIED_CELLS = 20_000
_LEAST_ROWS = 60


class Preview(NamedTuple):
    """`job` is the job that approval would make; its status is SUCCESS if the rows that were tried would load."""

    job: Job
    target: Template | None
    verified: Verified | None
    # The last row of the sheet that was tried, if that was not the whole block.
    last_row: int | None

    @property
    def choices(self) -> list[tuple[Field, Role]]:
        """What a column may be bound to: each field of the target, in each role that makes sense for it."""
        used = {(one.field, one.role) for one in self.job.verdict.rule.bindings} if self.job.verdict else set()
        fields = self.target.fields if self.target else ()
        return [(f, role) for f in fields for role in Role if role in _roles(f) or (f.name, role) in used]


def _roles(field: Field) -> tuple[Role, ...]:
    if field.type == FieldType.DATETIME:
        return Role.VALUE, Role.DATE, Role.TIME
    if field.name.startswith(("counterparty_", "peer_")):
        return Role.VALUE, Role.SENDER, Role.RECEIVER
    return (Role.VALUE, Role.IN, Role.OUT) if field.name == "amount" else (Role.VALUE,)


class Trial:
    """One job's block, ready to be tried under decisions."""

    def __init__(self, home: Home, job_id: int) -> None:
        with home.read() as db:
            self.job = jobs.get(db, job_id)
            if self.job.sheet_id is None or self.job.block is None:
                raise Refusal(
                    f"Job {job_id} has no sheet that could be read, so there is nothing to review.",
                    f"任务 {job_id} 没有可读取的工作表，无法复核。",
                )
            [sheet] = sheets.by_ids(db, [self.job.sheet_id])
            self._regions = opening.regions(jobs.of_sheets(db, [sheet.id])[sheet.id])
        self._home, self._block = home, self.job.block
        self._knowledge = knowledge.recall(home)
        self.grid = sources.grid_of(home, sheet)

    @property
    def library(self) -> list[Template]:
        return list(self._knowledge.library.values())

    def decision(self, changes: Changes) -> Decision:
        """The changes as a decision to lay over the job's own."""
        decision = changes.decision(self.job)
        self._check_template(decision.template)
        if not changes.bind:
            return decision
        unbound = self.preview(decision)
        job = unbound.job
        if not (job.template and job.verdict and job.layout and unbound.target):
            raise Refusal(
                "Choose a library template first: a table of its own keeps every column as it is.",
                "请先选择标准模板：单独建表时，各列均按原样保留。",
            )
        bindings = rebound(job.verdict.rule.bindings, changes.bind, job.layout.columns, unbound.target)
        return decision.model_copy(update={"template": job.template, "bindings": bindings})

    def _check_template(self, name: str | None) -> None:
        names = [*self._knowledge.library, OWN_TABLE]
        if name is not None and name not in names:
            raise Refusal(
                f'There is no template "{name}". Choose from {", ".join(names)}.',
                f"模板“{name}”不存在。可选：{'、'.join(names)}。",
            )

    def preview(self, decision: Decision) -> Preview:
        decision = decision.over(self.job.decision or Decision())
        grid, block, last_row = self._probe(decision.region)
        if last_row:
            decision = decision.model_copy(update={"answers": decision.answers.over(self._settled())})
        job = Job(
            case_id=self.job.case_id,
            file_id=self.job.file_id,
            file_name=self.job.file_name,
            sheet_name=self.job.sheet_name,
            block_no=self.job.block_no,
            decision=decision,
        )
        work = Work(job, lambda: block, lambda: grid)
        with self._home.files.scratch() as scratch:
            self._judge(decision, Shelf(scratch)).judge([work])
        if work.open:
            job.status, job.reason = JobStatus.SKIP if work.skip else JobStatus.SUCCESS, work.skip
        return Preview(job, work.target, work.verified() if job.verdict else None, last_row)

    def _judge(self, decision: Decision, shelf: Shelf) -> Judge:
        """A model's advice on the job's layout is on record and counts here too; about any other it is not asked."""
        advised = self.job.model and all(finding.code != "model_failed" for finding in self.job.findings)
        if advised and decision.region is None:
            return Judge.of(self._home, self._knowledge, shelf, read_only=True)
        return Judge(self._knowledge, shelf)

    def _settled(self) -> Answers:
        """What all the rows have already shown, such as the order of dates, which the first rows alone may not."""
        verdict = self.job.verdict
        if verdict is None:
            return Answers()
        options = verdict.question.options if verdict.question else ()
        asked = {name for option in options for name in option.decision.answers.model_dump(exclude_none=True)}
        return verdict.rule.answers.model_copy(update=dict.fromkeys({*asked, "unit"}))

    def _probe(self, region: Region | None) -> tuple[Grid, Block, int | None]:
        """The grid that is tried, the block in it, and the row at which the block was cut short, if it was."""
        grid, block_no = self.grid, self.job.block_no
        most_rows = max(_LEAST_ROWS, _TRIED_CELLS // grid.cells.num_columns)
        if len(grid.cells) <= most_rows:
            blocks = probe(grid, self._regions | {block_no: region}) if region else [self._block]
            return grid, next(block for block in blocks if block.block_no == block_no), None
        whole = region or self._block.region
        grid = _part(grid, min(whole.first_row, self._block.spans[0].first), whole, most_rows)
        last_row = grid.cells["row_no"][-1].as_py() if len(grid.cells) else whole.last_row
        block = probe(grid, {0: whole.model_copy(update={"last_row": last_row})})[0] if region else self._block
        cut = last_row < whole.last_row
        return grid, block.model_copy(update={"printed": ()}) if cut else block, last_row if cut else None


def _part(grid: Grid, top: int, region: Region, most_rows: int) -> Grid:
    """The region's header and first rows, under the titles that start at row `top`."""
    row_nos = grid.cells["row_no"].to_numpy()
    below_header = max((region.first_row, *region.header_rows))
    titles, start, end = np.searchsorted(row_nos, [top, below_header, region.last_row + 1])
    body = np.arange(max(titles, start - _LEAST_ROWS), min(end, start + most_rows))
    places = np.union1d(body, np.flatnonzero(np.isin(row_nos[:start], region.header_rows)))
    bottom = row_nos[places].max(initial=0)
    # Taking rows from a table costs by its length, and slicing does not.
    cells = grid.cells.slice(0, places.max(initial=0) + 1).take(places)
    return replace(grid, cells=cells, merged=grid.merged[grid.merged[:, 0] <= bottom])
