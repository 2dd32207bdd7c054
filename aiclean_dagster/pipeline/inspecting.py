"""Judging files as a run would, while storing nothing."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from aiclean_dagster.domain.base import say
from aiclean_dagster.domain.grid import Grid
from aiclean_dagster.domain.job import Job
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.library.reading import ReadFile
from aiclean_dagster.pipeline import knowledge
from aiclean_dagster.pipeline.errors import reason_for
from aiclean_dagster.pipeline.intake import unread_job
from aiclean_dagster.pipeline.judge import Judge
from aiclean_dagster.pipeline.shelf import Shelf
from aiclean_dagster.pipeline.work import Work
from aiclean_dagster.probe import probe
from aiclean_dagster.store.files import FileStore
from aiclean_dagster.store.home import Home


def inspect(home: Home, case: str, files: Sequence[ReadFile], staged_in: Path) -> list[Job]:
    """The jobs that a run would end with. The files were read into `staged_in`, a folder outside the home."""
    judge = Judge.of(home, knowledge.recall(home, read_only=True), Shelf(staged_in), read_only=True)
    found, works = unjudged(case, files, FileStore(staged_in), judge.shelf)
    judge.judge(works)
    for work in works:
        if work.open:
            work.job.status, work.job.reason = JobStatus.SKIP if work.skip else JobStatus.SUCCESS, work.skip
    return found


def prompts(home: Home, files: Sequence[ReadFile], staged_in: Path) -> list[dict[str, Any]]:
    """The messages with which a run would open its questions to a model, one set for each new layout."""
    from aiclean_dagster.pipeline.consulting import Consultant

    judge = Judge(knowledge.recall(home, read_only=True), Shelf(staged_in))
    _, works = unjudged("default", files, FileStore(staged_in), judge.shelf)
    judge.structure(works)
    judge.match(works)
    return [
        {"file": job.file_name, "sheet": job.sheet_name, "block_no": job.block_no, "messages": prompt.messages}
        for job, prompt in Consultant(home, judge.knowledge, read_only=True).prompts(works)
    ]


def unjudged(case: str, files: Sequence[ReadFile], store: FileStore, shelf: Shelf) -> tuple[list[Job], list[Work]]:
    """A job for every block and for every file that has none, and the work to be done on the blocks."""
    found: list[Job] = []
    works: list[Work] = []
    seen: dict[str | None, str] = {}
    for file in files:
        if file.sheets and (twin := seen.get(file.sha256)):
            file = file._replace(sheets=(), skip=say(f"The same content as {twin}.", f"内容与 {twin} 相同。"))
        if not file.sheets:
            found.append(unread_job(case, 0, file))
            continue
        seen[file.sha256] = file.name
        for sheet_no, sheet in enumerate(file.sheets):
            grid = partial(_staged, store, file.sha256 or "", sheet_no)
            job = partial(Job, case_id=case, file_id=0, file_name=file.name, sheet_name=sheet.name)
            try:
                new = [Work(job(block_no=one.block_no), shelf.put(one), grid) for one in sheet.blocks or probe(grid())]
            except Exception as error:
                found.append(job(status=JobStatus.FAIL, reason=reason_for(error)))
                continue
            works += new
            found += [work.job for work in new]
    return found, works


def _staged(store: FileStore, sha256: str, sheet_no: int) -> Grid:
    grid = store.grid(sha256, sheet_no)
    assert grid
    return grid
