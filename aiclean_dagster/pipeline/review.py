"""The queue of questions, and a person's decisions on blocks."""

from collections.abc import Mapping, Sequence

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.decision import Decision
from aiclean_dagster.domain.job import Job
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.pipeline import opening, settling
from aiclean_dagster.pipeline.batch import Batch, open_batch
from aiclean_dagster.store import jobs, learned
from aiclean_dagster.store.home import Home


def queue(home: Home, case: str) -> list[Job]:
    """The jobs that wait for a person, oldest first."""
    if not home.exists:
        return []
    with home.read() as db:
        return jobs.find(db, case_id=case, status=JobStatus.NEED_REVIEW)


def newest(home: Home, job_id: int) -> Job:
    """The latest attempt at this job's block."""
    with home.read() as db:
        job = jobs.get(db, job_id)
        same_sheet = jobs.of_sheets(db, [job.sheet_id])[job.sheet_id] if job.sheet_id else []
    return jobs.latest(same_sheet).get(job.block_no, job)


def same_question(home: Home, job: Job) -> list[Job]:
    """The case's other waiting jobs that the same answer would settle."""
    if job.status != JobStatus.NEED_REVIEW:
        return []
    with home.read() as db:
        waiting = jobs.find(db, evidence=["layout"], case_id=job.case_id, status=JobStatus.NEED_REVIEW)
    return [other for other in waiting if other.id != job.id and _asks_the_same(job, other)]


def same_source(job: Job, other: Job) -> bool:
    """Whether both have one layout and come from one account, so that an answer for one is remembered for the other."""
    return bool(job.header_md5 and job.source) and (job.header_md5, job.source) == (other.header_md5, other.source)


def _offered(job: Job) -> list[Decision]:
    return [option.decision for option in job.question.options] if job.question else []


def _asks_the_same(job: Job, other: Job) -> bool:
    """A question about values, such as the order of dates, is the same in any layout; others only in one layout."""
    assert job.question and other.question
    ours, theirs = ({one.model_dump_json(exclude={"region"}) for one in _offered(each)} for each in (job, other))
    if (job.question.code, ours) != (other.question.code, theirs):
        return False
    if any(one.region for one in _offered(job)) and job.question.text != other.question.text:
        return False
    about_values = bool(ours) and all(one == Decision(answers=one.answers) for one in _offered(job))
    return about_values or _same_columns(job, other)


def _carried(decision: Decision, job: Job, other: Job) -> Decision:
    """The decision as it applies to another sheet. A range that was typed is one sheet's own."""
    twins = {ours.region: theirs.region for ours, theirs in zip(_offered(job), _offered(other), strict=False)}
    bindings = decision.bindings if decision.region is None and _same_columns(job, other) else None
    return decision.model_copy(update={"region": twins.get(decision.region), "bindings": bindings})


def _same_columns(job: Job, other: Job) -> bool:
    ours, theirs = ([(c.name, c.label) for c in one.layout.columns] if one.layout else None for one in (job, other))
    return ours == theirs


def approve(
    home: Home, job: Job, decision: Decision, also: Sequence[int] = (), wait_seconds: float | None = None
) -> list[Job]:
    """Decide the job and any others that ask the same, in one batch. Returns the new jobs, this one's first."""
    others = {other.id: other for other in same_question(home, job)} if also else {}
    if strangers := sorted(set(also) - others.keys()):
        raise Refusal(
            f"Job {strangers[0]} does not wait with the same question as job {job.id}. Nothing was changed.",
            f"任务 {strangers[0]} 并未等待与任务 {job.id} 相同的问题。未作任何更改。",
        )
    decisions = {job.id: decision} | {n: _carried(decision, job, others[n]) for n in also}
    return _decide_all(home, job.case_id, decisions, wait_seconds)


def decide(home: Home, job_id: int, decision: Decision, wait_seconds: float | None = None) -> Job:
    """Do the job's block again under the decision, and return the new job. It passes the same gates as any other."""
    return approve(home, newest(home, job_id), decision, wait_seconds=wait_seconds)[0]


def promote(home: Home, case: str, table: str, wait_seconds: float | None = None) -> list[Job]:
    """Send every block in a learned table to the library template that it resembles; returns their new jobs."""
    with home.read() as db:
        template = learned.get(db, table).template.resembles
        loaded = jobs.statuses(db, case_id=case, table_name=table, status=JobStatus.SUCCESS)
    if template is None:
        raise Refusal(
            f"{table} resembles no library template. Choose one for each of its jobs in review.",
            f"{table} 没有相近的标准模板。请在复核中为其任务逐一选择模板。",
        )
    if not loaded:
        raise Refusal(f'{table} has no rows in case "{case}".', f"{table} 在案件“{case}”中没有数据。")
    return _decide_all(home, case, dict.fromkeys(loaded, Decision(template=template)), wait_seconds)


def _decide_all(home: Home, case: str, decisions: Mapping[int, Decision], wait_seconds: float | None) -> list[Job]:
    with home.hold(case, wait_seconds):
        settling.recover(home, case)
        earlier = [newest(home, job_id) for job_id in decisions]
        if unread := next((job for job in earlier if job.sheet_id is None), None):
            raise Refusal(f"Job {unread.id} has no sheet to review.", f"任务 {unread.id} 没有可复核的工作表。")
        with home.write() as db:
            asked = [opening.request(db, *pair) for pair in zip(earlier, decisions.values(), strict=True)]
        Batch(home, open_batch(home, case, sorted({job.sheet_id or 0 for job in asked}))).run()
    with home.read() as db:
        return [jobs.get(db, job.id) for job in asked]
