"""The records of work: sheets, jobs and batches."""

from dataclasses import dataclass
from datetime import datetime

from aiclean_dagster.domain.base import Finding, Text
from aiclean_dagster.domain.binding import Match
from aiclean_dagster.domain.block import Block
from aiclean_dagster.domain.decision import Decision, Question
from aiclean_dagster.domain.layout import Layout
from aiclean_dagster.domain.rule import ColumnReport, Verdict
from aiclean_dagster.domain.status import BatchStage, Exit, JobStatus, MatchedBy, SheetState, Tier


@dataclass(frozen=True, kw_only=True)
class Sheet:
    """A sheet's row in `file_info`. One that another system inserted has a `file_path` and, at first, no file."""

    id: int
    case_id: str
    pid: int | None
    file_path: str | None
    file_name: str | None
    sha256: str | None
    sheet_name: str | None
    sheet_no: int | None
    state: SheetState | None
    batch_id: int | None
    attempts: int


@dataclass(kw_only=True)
class Job:
    """One attempt at one block. A rerun or a review makes the next `ver`, and the earlier job stays on record."""

    id: int = 0
    case_id: str
    file_id: int
    file_name: str
    sheet_id: int | None = None
    sheet_name: str | None = None
    block_no: int = 0
    ver: int = 1
    batch_id: int | None = None
    status: JobStatus = JobStatus.PENDING
    exit: Exit | None = None
    tier: Tier | None = None
    matched_by: MatchedBy | None = None
    template: str | None = None
    table_name: str | None = None
    confidence: float | None = None
    header_md5: str | None = None
    source: str | None = None
    rule_id: int | None = None
    rule_ver: int | None = None
    # The jobs whose rows go when this one's arrive.
    replaces: tuple[int, ...] = ()
    decision: Decision | None = None
    question: Question | None = None
    reason: Text | None = None
    findings: tuple[Finding, ...] = ()
    reports: tuple[ColumnReport, ...] = ()
    # The evidence; it is read from the store only on request.
    block: Block | None = None
    layout: Layout | None = None
    match: Match | None = None
    verdict: Verdict | None = None
    # Source rows, except that an unpivoted table loads several rows for each.
    rows_read: int = 0
    rows_loaded: int = 0
    rows_rejected: int = 0
    rows_set_aside: int = 0
    seconds: float = 0
    model: str | None = None
    llm_calls: int = 0
    llm_tokens: int = 0
    llm_cost: float = 0
    llm_seconds: float = 0
    create_time: datetime | None = None

    def fail(self, reason: Text) -> None:
        self.status, self.reason = JobStatus.FAIL, reason
        self.table_name = None
        self.rows_loaded = self.rows_rejected = self.rows_set_aside = 0


@dataclass(frozen=True, kw_only=True)
class BatchRecord:
    id: int
    case_id: str
    stage: BatchStage
    counts: dict[JobStatus, int]
    need_review: tuple[int, ...]
    run_id: str | None
    reason: Text | None
    create_time: datetime

    @property
    def ended(self) -> bool:
        return self.stage in (BatchStage.DONE, BatchStage.PARTIAL, BatchStage.FAILED)
