"""A batch: sheets of one case, taken through the stages in order, with each step on record."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import lru_cache, partial
from types import TracebackType
from typing import Self

from sqlalchemy.exc import SQLAlchemyError

from aiclean_dagster.domain.base import Text, say
from aiclean_dagster.domain.job import Job, Sheet
from aiclean_dagster.domain.status import IN_FLIGHT, BatchStage, JobStatus
from aiclean_dagster.library.reading import ReadSheet
from aiclean_dagster.pipeline import knowledge, landing, opening, settling, sources
from aiclean_dagster.pipeline.errors import reason_for
from aiclean_dagster.pipeline.judge import Judge
from aiclean_dagster.pipeline.shelf import Shelf
from aiclean_dagster.pipeline.work import Work, waves
from aiclean_dagster.probe import probe
from aiclean_dagster.store import batches, jobs, sheets
from aiclean_dagster.store.casefile import open_case
from aiclean_dagster.store.home import Home

STEPS = ("probe", "structure", "match", "rule", "verify", "load_library", "load_ai", "govern")
_INTERRUPTED = say("The batch was interrupted. Run it again to finish.", "批次被中断。请重新运行以完成。")


def open_batch(home: Home, case: str, sheet_ids: Sequence[int]) -> int:
    """Claim the sheets for a new batch, and return its id."""
    with home.write() as db:
        batch_id = batches.add(db, case)
        sheets.claim(db, sheet_ids, batch_id)
    return batch_id


class Batch:
    """Enter it, which takes hold of the case, and call `through` with the steps. One bad sheet costs only itself.

    A job's evidence leaves memory once it is stored; later stages fetch what they need through its `Work`.
    """

    def __init__(
        self,
        home: Home,
        batch_id: int,
        probed: Mapping[int, ReadSheet] | None = None,
        on_step: Callable[[str], object] = lambda step: None,
        wait_seconds: float | None = None,
    ) -> None:
        self.home, self.id = home, batch_id
        self.sheets: list[Sheet] = []
        self.works: list[Work] = []
        self._probed, self._on_step, self._wait_seconds = probed or {}, on_step, wait_seconds
        self._done = 0
        self._stack = ExitStack()
        # Blocks of one sheet follow each other, so one grid for each thread is enough.
        self._grid = lru_cache(maxsize=2)(partial(sources.grid_of, home))
        with home.read() as db:
            self.case = batches.get(db, batch_id).case_id

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.push(self._note_failure)
            stack.enter_context(self.home.hold(self.case, self._wait_seconds))
            shelf = Shelf(stack.enter_context(self.home.files.scratch()))
            self._judge = Judge.of(self.home, knowledge.recall(self.home), shelf)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None) -> None:
        self.works = []
        self._grid.cache_clear()
        self._stack.__exit__(kind, error, at)

    def _note_failure(self, kind: object, error: BaseException | None, at: object) -> None:
        if self._done < len(STEPS):
            reason = reason_for(error) if isinstance(error, Exception) else _INTERRUPTED
            with suppress(SQLAlchemyError):
                self._advance(BatchStage.FAILED, reason)

    def run(self) -> None:
        with self:
            self.through(STEPS[-1])

    def through(self, step: str) -> None:
        """Do every step up to this one that has not been done yet."""
        for name in STEPS[self._done : STEPS.index(step) + 1]:
            self._on_step(name)
            getattr(self, f"_{name}")()
            self._done += 1

    def _advance(self, stage: BatchStage, reason: Text | None = None) -> None:
        with self.home.write() as db:
            batches.advance(db, self.id, stage, reason)

    def _mark(self, status: JobStatus) -> None:
        with self.home.write() as db:
            jobs.move(db, [work.job.id for work in self.works], status)

    def _probe(self) -> None:
        with self.home.read() as db:
            sheet_ids = [sheet.id for sheet in sheets.of_batch(db, self.id)]
        settling.recover(self.home, self.case)
        with self.home.write() as db:
            sheets.keep(db, sheet_ids, self.id)
            inserted = [sheet for sheet in sheets.by_ids(db, sheet_ids) if sheet.sha256 is None]
        ended = sources.adopt(self.home, inserted) if inserted else {}
        with self.home.read() as db:
            self.sheets = sheets.by_ids(db, sheet_ids)
            standing = jobs.of_sheets(db, sheet_ids, evidence=["block"])
            versions = jobs.last_versions(db, sheet_ids)
        opened: list[Job] = []
        superseded: list[int] = []
        for sheet in self.sheets:
            ver = versions.get(sheet.id, 0) + 1
            taken, gone = self._open(sheet, standing[sheet.id], ver, ended.get(sheet.id))
            opened += taken
            superseded += gone
        for job in opened:
            job.batch_id = self.id
        with self.home.write() as db:
            jobs.move(db, superseded, JobStatus.SUPERSEDED)
            jobs.save(db, [job for job in opened if job.id], "batch_id", "status", "reason")
            jobs.add(db, [job for job in opened if not job.id])

    def _open(
        self, sheet: Sheet, standing: list[Job], ver: int, ending: tuple[JobStatus, Text] | None
    ) -> tuple[list[Job], list[int]]:
        """The sheet's jobs in this batch, and the ids of those that they supersede at once."""
        try:
            if ending:
                return opening.end_sheet(sheet, standing, ver, *ending)
            regions = opening.regions(standing)
            early = None if regions else self._probed.get(sheet.id)
            blocks = (early and early.blocks) or probe(self._grid(sheet), regions)
        except Exception as error:
            return opening.end_sheet(sheet, standing, ver, JobStatus.FAIL, reason_for(error))
        taken, gone = opening.open_sheet(sheet, blocks, standing, ver)
        for job, block in taken:
            job.status = JobStatus.PROBING
            region, grid = block.region, partial(self._grid, sheet)
            cells = (region.last_row - region.first_row + 1) * len(block.headers)
            self.works.append(Work(job, self._judge.shelf.put(block), grid, cells=cells))
        return [job for job, _ in taken], gone

    def _structure(self) -> None:
        for wave in waves(self.works):
            self._judge.structure(wave)
            with self.home.write() as db:
                jobs.save(db, [work.job for work in wave], "block", "layout")
            for work in wave:
                work.job.block = work.job.layout = None
        self._grid.cache_clear()

    def _match(self) -> None:
        self._mark(JobStatus.MATCHING)
        self._judge.match(self.works)

    def _rule(self) -> None:
        self._mark(JobStatus.RULE_VERIFY)
        self._judge.rule(self.works)

    def _verify(self) -> None:
        for wave in waves(self.works):
            self._judge.verify(wave)
            for work in wave:
                job = work.job
                if job.status in IN_FLIGHT:
                    job.status = JobStatus.DISPATCHED_A if job.exit and job.exit.to_library else JobStatus.LOADING
                    job.reason = work.skip
            with self.home.write() as db:
                jobs.save(db, [work.job for work in wave], *jobs.SUMMARY, "match", "verdict")
            for work in wave:
                work.job.verdict, work.job.reports = None, ()

    def _bound_for(self, status: JobStatus) -> list[Work]:
        return [work for work in self.works if work.job.status == status]

    def _load_library(self) -> None:
        self._advance(BatchStage.CLEANING_EXISTING)
        landing.to_library(self.home, self.case, self._bound_for(JobStatus.DISPATCHED_A))

    def _load_ai(self) -> None:
        self._advance(BatchStage.LOADING_AI)
        landing.to_learned_tables(self.home, self.case, self._bound_for(JobStatus.LOADING))

    def _govern(self) -> None:
        self.works = []
        with open_case(self.home, self.case, write=True) as case_db:
            settling.catch_up(self.home, self.case, case_db)
            settling.govern(self.home, case_db)
        with self.home.write() as db:
            settling.update_states(db, [sheet.id for sheet in self.sheets])
            batches.advance(db, self.id, BatchStage.DONE)
