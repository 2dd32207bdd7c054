"""A job while it is being worked on."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf

from aiclean_dagster.domain.advice import Advice
from aiclean_dagster.domain.base import Text
from aiclean_dagster.domain.block import Block
from aiclean_dagster.domain.decision import Decision, Question
from aiclean_dagster.domain.grid import Grid
from aiclean_dagster.domain.job import Job
from aiclean_dagster.domain.layout import FlatTable
from aiclean_dagster.domain.rule import Hint, Verified
from aiclean_dagster.domain.status import IN_FLIGHT
from aiclean_dagster.domain.template import Template
from aiclean_dagster.pipeline.errors import reason_for

_WAVE_BLOCKS = 250


def _not_yet() -> None:
    raise RuntimeError("The stages ran out of order.")


@dataclass
class Work:
    """The job's record, and ways to fetch its bulky parts as the stages make them."""

    job: Job
    block: Callable[[], Block]
    grid: Callable[[], Grid]
    table: Callable[[], FlatTable] = _not_yet  # type: ignore[assignment]
    verified: Callable[[], Verified] = _not_yet  # type: ignore[assignment]
    target: Template | None = None
    hints: tuple[Hint, ...] = ()
    # What a model said of its layout, and what a person must be asked because of that.
    advice: Advice | None = None
    question: Question | None = None
    # Its size: an estimate until it is straightened.
    cells: int = 0
    # False for a block that is only titles or notes.
    is_table: bool = True
    # Why it has no rows to load, if it has none.
    skip: Text | None = None

    @property
    def open(self) -> bool:
        return self.job.status in IN_FLIGHT

    @property
    def decision(self) -> Decision:
        return self.job.decision or Decision()


@contextmanager
def guarded(*works: Work) -> Iterator[None]:
    """Charge the time to these jobs, and let an error fail only them."""
    start = time.perf_counter()
    try:
        yield
    except Exception as error:
        for work in works:
            work.job.fail(reason_for(error))
    finally:
        for work in works:
            work.job.seconds += (time.perf_counter() - start) / len(works)


def waves(works: Iterable[Work], most_cells: float = inf, most_blocks: int | None = None) -> Iterator[Sequence[Work]]:
    """Many small blocks at a time, or one large one."""
    wave: list[Work] = []
    cells = 0
    for work in works:
        if wave and (cells + work.cells > most_cells or len(wave) == (most_blocks or _WAVE_BLOCKS)):
            yield wave
            wave, cells = [], 0
        wave.append(work)
        cells += work.cells
    if wave:
        yield wave
