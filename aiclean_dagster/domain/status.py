"""The states of sheets, jobs, batches and learned templates. The spellings are public."""

from enum import StrEnum


class SheetState(StrEnum):
    MATCHED = "SHEET_TEMPLATE_MATCHED"
    UNMATCHED = "SHEET_TEMPLATE_MATCHED_FAIL"
    COMPLETE = "FILE_CLEAN_COMPLETE"


class JobStatus(StrEnum):
    PENDING = "PENDING"
    PROBING = "PROBING"
    MATCHING = "MATCHING"
    RULE_VERIFY = "RULE_VERIFY"
    DISPATCHED_A = "DISPATCHED_A"
    LOADING = "LOADING"
    SUCCESS = "SUCCESS"
    NEED_REVIEW = "NEED_REVIEW"
    FAIL = "FAIL"
    SKIP = "SKIP"
    SUPERSEDED = "SUPERSEDED"
    REVERTED = "REVERTED"


IN_FLIGHT = (
    JobStatus.PENDING,
    JobStatus.PROBING,
    JobStatus.MATCHING,
    JobStatus.RULE_VERIFY,
    JobStatus.DISPATCHED_A,
    JobStatus.LOADING,
)


class BatchStage(StrEnum):
    JUDGING = "JUDGING"
    CLEANING_EXISTING = "CLEANING_EXISTING"
    LOADING_AI = "LOADING_AI"
    DONE = "DONE"
    PARTIAL = "PARTIAL"
    FAILED = "FAILED"


class Exit(StrEnum):
    A = "A"
    A2 = "A2"
    A3 = "A3"
    B = "B"

    @property
    def to_library(self) -> bool:
        return self in (Exit.A, Exit.A2)


class Tier(StrEnum):
    STRONG = "STRONG"
    WEAK = "WEAK"
    NONE = "NONE"


class MatchedBy(StrEnum):
    EXACT = "exact"
    FINGERPRINT = "fingerprint"
    SCORE = "score"
    LLM = "llm"
    REVIEW = "review"


class TemplateStatus(StrEnum):
    DRAFT = "DRAFT"
    ONLINE = "ONLINE"
    OFFLINE = "OFFLINE"
