"""Taking files into a case: what is new, what is a duplicate, and what is owed another try."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa

from aiclean_dagster.domain.base import Refusal, Text, say
from aiclean_dagster.domain.cases import case_name
from aiclean_dagster.domain.job import Job, Sheet
from aiclean_dagster.domain.status import IN_FLIGHT, JobStatus
from aiclean_dagster.library import intake, templates
from aiclean_dagster.library.reading import ReadFile, ReadSheet
from aiclean_dagster.match import Matcher
from aiclean_dagster.pipeline import opening
from aiclean_dagster.store import batches, jobs, sheets
from aiclean_dagster.store.home import Home

_TRY_AGAIN = (JobStatus.REVERTED, JobStatus.FAIL, JobStatus.NEED_REVIEW)


@dataclass
class Intake:
    batch_id: int | None = None
    # The sheets that have work to do, and what the probe found on the new ones.
    sheet_ids: list[int] = field(default_factory=list)
    probed: dict[int, ReadSheet] = field(default_factory=dict)
    # The pending jobs of those sheets, and a finished one for each file that failed or was skipped.
    jobs: list[Job] = field(default_factory=list)


def duplicate_of(earlier: Job) -> Text:
    return say(
        f"The same content is already in this case, as {earlier.file_name} (job {earlier.id}).",
        f"本案件已有内容相同的文件 {earlier.file_name}（任务 {earlier.id}）。",
    )


def take_in(home: Home, case: str, files: Sequence[ReadFile], *, as_batch: bool = False) -> Intake:
    """Register the files. Their sheets wait for the sensor, unless `as_batch` claims them for the caller to run."""
    matcher = Matcher(templates.load(home), [], {})
    with home.lock("intake", case), home.write() as db:
        refuse_near_twin(db, case_name(case))
        taken = Intake(batches.add(db, case) if as_batch else None)
        known = sheets.of_contents(db, case, [file.sha256 for file in files if file.sheets and file.sha256])
        first: dict[str | None, ReadFile] = {}
        for file in files:
            if file.sheets:
                first.setdefault(file.sha256, file)
        owing = _resume(db, taken, known) | _add_new(db, taken, case, list(first.values()), known, matcher)
        rest = [file for file in files if first.get(file.sha256) is not file or file.sha256 not in owing]
        _close(db, taken, case, rest)
        if taken.batch_id:
            sheets.claim(db, taken.sheet_ids, taken.batch_id)
    return taken


def refuse_near_twin(db: sa.Connection, case: str) -> None:
    """On Windows and macOS, two names that differ only in case would share one file."""
    for other in sheets.cases(db):
        if other != case and other.casefold() == case.casefold():
            raise Refusal(
                f'There is already a case "{other}". Use that spelling.', f"已有案件“{other}”，请使用该写法。"
            )


def _resume(db: sa.Connection, taken: Intake, known: dict[str, list[Sheet]]) -> set[str | None]:
    """Take up again whatever is not loaded from files that the case already has. Returns those files' hashes."""
    old = [sheet for same in known.values() for sheet in same]
    standing = jobs.of_sheets(db, [sheet.id for sheet in old])
    owing: set[str | None] = set()
    for sheet in old:
        latest = jobs.latest(standing[sheet.id]).values()
        retried = [opening.request(db, job) for job in latest if job.status in _TRY_AGAIN]
        pending = retried + [job for job in latest if job.status in IN_FLIGHT]
        if pending or not latest:
            owing.add(sheet.sha256)
            taken.sheet_ids.append(sheet.id)
            taken.jobs += pending
    return owing


def _add_new(
    db: sa.Connection,
    taken: Intake,
    case: str,
    files: Sequence[ReadFile],
    known: dict[str, list[Sheet]],
    matcher: Matcher,
) -> set[str | None]:
    """Register each sheet that the case does not have, with a pending job for each block. Returns their hashes."""
    fresh = [file for file in files if file.sha256 not in known]
    file_ids = {sha256: same[0].pid or 0 for sha256, same in known.items()}
    file_ids |= {file.sha256 or "": n for file, n in zip(fresh, intake.add_files(db, case, fresh), strict=True)}
    present = {(sheet.sha256, sheet.sheet_no) for same in known.values() for sheet in same}
    new = [
        (file_ids[file.sha256 or ""], file, sheet_no)
        for file in files
        for sheet_no in range(len(file.sheets))
        if (file.sha256, sheet_no) not in present
    ]
    pending = []
    for sheet_id, (file_id, file, sheet_no) in zip(intake.add_sheets(db, case, new, matcher), new, strict=True):
        sheet = taken.probed[sheet_id] = file.sheets[sheet_no]
        name, blocks = sheet.name, sheet.blocks
        taken.sheet_ids.append(sheet_id)
        pending += [
            Job(case_id=case, file_id=file_id, file_name=file.name, sheet_id=sheet_id, sheet_name=name, block_no=n)
            for n in ([block.block_no for block in blocks] if blocks else [0])
        ]
    jobs.add(db, pending)
    taken.jobs += pending
    return {file.sha256 for _, file, _ in new}


def _close(db: sa.Connection, taken: Intake, case: str, files: Sequence[ReadFile]) -> None:
    """One finished job for each file that is unreadable, is not a spreadsheet, or is a duplicate."""
    twins = sheets.of_contents(db, case, [file.sha256 for file in files if file.sheets and file.sha256])
    standing = jobs.of_sheets(db, [sheet.id for same in twins.values() for sheet in same])
    closed = []
    for file, file_id in zip(files, intake.add_files(db, case, files), strict=True):
        job = unread_job(case, file_id, file)
        job.batch_id = taken.batch_id
        if file.sheets:
            earlier = [one for sheet in twins[file.sha256 or ""] for one in standing[sheet.id]]
            job.reason = duplicate_of(next((one for one in earlier if one.status == JobStatus.SUCCESS), earlier[0]))
        closed.append(job)
    jobs.add(db, closed)
    taken.jobs += closed


def unread_job(case: str, file_id: int, file: ReadFile) -> Job:
    status = JobStatus.FAIL if file.error else JobStatus.SKIP
    return Job(case_id=case, file_id=file_id, file_name=file.name, status=status, reason=file.error or file.skip)
