"""Which column feeds which field, and how sure the match is."""

from enum import StrEnum

from aiclean_dagster.domain.base import Finding, Text, Value
from aiclean_dagster.domain.status import MatchedBy, Tier
from aiclean_dagster.domain.template import LearnedTemplate


class Role(StrEnum):
    """What a column is to its field."""

    VALUE = "value"
    # The halves of a date and time.
    DATE = "date"
    TIME = "time"
    # One side of a split amount: money in (收入, 贷方, Credit) or money out (支出, 借方, Debit).
    IN = "in"
    OUT = "out"
    # The payer or caller, and the payee or callee. Both are bound to the other party's field; direction picks one.
    SENDER = "sender"
    RECEIVER = "receiver"
    # The column holds two fields, such as a name and an account, and is bound to each.
    PART = "part"


class Binding(Value):
    field: str
    # A layout column's name.
    column: str
    role: Role = Role.VALUE
    # 0 is the first choice. A higher rank is a rival that arithmetic may prefer, as between the transaction and
    # the settlement amount; if it is not chosen it stays in `extra`.
    rank: int = 0
    score: float = 1
    evidence: Text | None = None
    # The header alone would not have made it, so it holds for a later file only if that file's values agree.
    by_values: bool = False


class Constant(Value):
    """A field's value for every row, read from this file's captions."""

    field: str
    value: str


class Candidate(Value):
    template: str
    score: float


class Match(Value):
    tier: Tier
    # Of the block's header and recorded unit; None when it has no header.
    fingerprint: str | None
    matched_by: MatchedBy | None = None
    confidence: float = 0
    # The library template: the target when STRONG, the one resembled when WEAK.
    template: str | None = None
    # The target when not STRONG: a stored template, with any fields that this block adds, or a draft of a new one.
    learned: LearnedTemplate | None = None
    # To the target's fields.
    bindings: tuple[Binding, ...] = ()
    constants: tuple[Constant, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    findings: tuple[Finding, ...] = ()
    # Set when two library templates fit equally well, so that a person must choose.
    rivals: tuple[str, ...] = ()


class KnownLayout(Value):
    """Bindings remembered under a fingerprint. Each `column` is a header's key, so its position may change."""

    # The table that the layout went to: a library template's name, or `ai_t<n>`.
    table: str
    bindings: tuple[Binding, ...]
    ver: int = 1
    # A person approved it, so it is not second-guessed.
    reviewed: bool = False


class LearnedAlias(Value):
    """A header that an earlier job bound. It counts below a template's own aliases, and never overrides them."""

    template: str
    field: str
    role: Role = Role.VALUE
    label: str
