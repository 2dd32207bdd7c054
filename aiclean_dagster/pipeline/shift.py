"""The batches that one Dagster run works through: one for each case among its sheets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from aiclean_dagster.domain.status import IN_FLIGHT, JobStatus
from aiclean_dagster.pipeline import dispatch
from aiclean_dagster.pipeline.batch import Batch, open_batch
from aiclean_dagster.pipeline.errors import reason_for
from aiclean_dagster.store import batches, jobs, sheets
from aiclean_dagster.store.home import Home


@dataclass
class Shift:
    home: Home
    batches: list[Batch] = field(default_factory=list)
    # Sheets that have failed without a batch's work, for want of a usable case name.
    refused: list[int] = field(default_factory=list)
    # What broke each batch that could not go on, by its id.
    errors: dict[int, Exception] = field(default_factory=dict)

    @property
    def sound(self) -> list[Batch]:
        return [batch for batch in self.batches if batch.id not in self.errors]

    def through(self, step: str) -> None:
        """Take each batch as far as the step. One that breaks costs only itself."""
        for batch in self.sound:
            try:
                batch.through(step)
            except Exception as error:
                self.errors[batch.id] = error

    def breakages(self) -> str:
        """Never the errors' own messages, which may quote cells."""
        return " ".join(f"Batch {batch_id}: {reason_for(error)}" for batch_id, error in self.errors.items())

    def sheet_ids(self) -> list[int]:
        with self.home.read() as db:
            return [sheet.id for batch in self.batches for sheet in sheets.of_batch(db, batch.id)] + self.refused

    def enter(self, stack: ExitStack, batch: Batch, run_id: str) -> None:
        """Add the batch; when the stack closes it is told what broke it, if anything did."""

        def leave() -> None:
            if error := self.errors.get(batch.id):
                batch.__exit__(type(error), error, error.__traceback__)
            else:
                batch.__exit__(None, None, None)

        with self.home.write() as db:
            batches.set_run(db, batch.id, run_id)
        if refused := dispatch.fail_misnamed(self.home, batch.id, batch.case):
            self.refused += refused
        else:
            self.batches.append(batch.__enter__())
            stack.callback(leave)


@contextmanager
def of_batch(batch: Batch, run_id: str) -> Iterator[Shift]:
    """Work on a batch that is already claimed, unless another run got to it first."""
    shift = Shift(batch.home)
    with ExitStack() as stack:
        stack.enter_context(batch.home.hold(batch.case))
        with batch.home.read() as db:
            record = batches.get(db, batch.id)
        if record.run_id in (None, run_id) and not record.ended:
            shift.enter(stack, batch, run_id)
        yield shift


@contextmanager
def of_sheets(home: Home, sheet_ids: Sequence[int], run_id: str) -> Iterator[Shift]:
    """Claim the sheets, of whatever cases, and work on them."""
    by_case = defaultdict(list)
    with home.read() as db:
        for sheet in sheets.by_ids(db, sheet_ids):
            by_case[sheet.case_id].append(sheet.id)
    shift = Shift(home)
    with ExitStack() as stack:
        # Every run takes its cases in the same order, so no two can wait for each other.
        for case in sorted(by_case, key=str.casefold):
            stack.enter_context(home.hold(case))
            shift.enter(stack, Batch(home, open_batch(home, case, by_case[case])), run_id)
        yield shift


def left_over(home: Home, sheet_ids: Sequence[int]) -> list[int]:
    """Those of the sheets that failed or were never finished."""
    with home.read() as db:
        claimed = {sheet.id for sheet in sheets.by_ids(db, sheet_ids) if sheet.attempts}
        standing = jobs.of_sheets(db, sheet_ids)
    return [
        sheet_id
        for sheet_id, own in standing.items()
        if sheet_id in claimed
        or not own
        or any(job.status in (JobStatus.FAIL, *IN_FLIGHT) for job in jobs.latest(own).values())
    ]
