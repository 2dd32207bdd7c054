"""The shapes of the API's replies. Decimals are strings, so that no digit is lost."""

from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Self

from pydantic import BaseModel, Field

from aiclean_dagster.domain.job import BatchRecord, Job
from aiclean_dagster.domain.status import BatchStage, Exit, JobStatus, MatchedBy
from aiclean_dagster.pipeline.report import job_json
from aiclean_dagster.web.language import Language

Row = dict[str, str | int | Decimal | datetime | date | None]


class Error(BaseModel):
    error: str = Field(description="What went wrong and what to do, in the request's language.")


class QuestionReply(BaseModel):
    code: str
    text: str
    options: list[str] = Field(description="Answer with an option's number, from 1.")


class JobReply(BaseModel):
    """A job as `aiclean run --json` reports it, with its question if it waits."""

    job_id: int | None
    file: str
    sheet: str | None
    block_no: int
    status: JobStatus
    exit: Exit | None
    matched_by: MatchedBy | None
    template: str | None
    table: str | None
    rows_loaded: int
    rows_rejected: int
    llm_calls: int
    reason: str | None
    findings: list[dict[str, str]]
    columns: list[dict[str, Any]]
    question: QuestionReply | None = None

    @classmethod
    def of(cls, job: Job, language: Language) -> Self:
        reply = cls(**job_json(job, language))
        if job.status == JobStatus.NEED_REVIEW and job.question:
            options = [getattr(option.label, language) for option in job.question.options]
            text = getattr(job.question.text, language)
            reply.question = QuestionReply(code=job.question.code, text=text, options=options)
        return reply


class Jobs(BaseModel):
    total: int
    jobs: list[JobReply]

    @classmethod
    def of(cls, jobs: Iterable[Job], language: Language, total: int | None = None) -> Self:
        replies = [JobReply.of(job, language) for job in jobs]
        return cls(total=len(replies) if total is None else total, jobs=replies)


class Progress(BaseModel):
    batch_id: int
    case: str
    stage: BatchStage
    ended: bool
    counts: dict[JobStatus, int]
    need_review: list[int] = Field(description="The ids of the jobs that wait for a person.")
    run_id: str | None = Field(description="The Dagster run.")
    reason: str | None = Field(description="Why the batch failed, if it did.")

    @classmethod
    def of(cls, batch: BatchRecord, language: Language) -> Self:
        return cls(
            batch_id=batch.id,
            case=batch.case_id,
            stage=batch.stage,
            ended=batch.ended,
            counts=batch.counts,
            need_review=list(batch.need_review),
            run_id=batch.run_id,
            reason=batch.reason and getattr(batch.reason, language),
        )
