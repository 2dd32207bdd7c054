"""How much is handled without a person, by which exits, and what the model has cost."""

from collections import Counter
from typing import NamedTuple

from aiclean_dagster.domain.status import Exit, JobStatus, MatchedBy
from aiclean_dagster.store import jobs
from aiclean_dagster.store.home import Home


class ModelUse(NamedTuple):
    model: str
    calls: int
    tokens: int
    cost: float
    seconds: float


class Stats(NamedTuple):
    # Blocks that are loaded, wait for review or failed. Skipped, reverted and superseded jobs do not count.
    blocks: int
    loaded: int
    waiting: int
    failed: int
    rows: int
    # Of all blocks, the share that loaded with no person's decision; None when there are none.
    automatic_rate: float | None
    # Of loaded blocks, the share whose layout was already known.
    replay_rate: float | None
    exits: dict[Exit, int]
    matched_by: dict[MatchedBy, int]
    # Over every job there has been.
    models: list[ModelUse]

    @property
    def tokens(self) -> int:
        return sum(use.tokens for use in self.models)


def stats(home: Home, case: str | None = None) -> Stats:
    with home.read() as db:
        counts, groups, usage = jobs.count(db, case_id=case), jobs.loaded(db, case), jobs.model_use(db, case)
    loaded, waiting, failed = (counts.get(s, 0) for s in (JobStatus.SUCCESS, JobStatus.NEED_REVIEW, JobStatus.FAIL))
    blocks = loaded + waiting + failed
    exits, ways = Counter[Exit](), Counter[MatchedBy]()
    for group in groups:
        exits[group.exit] += group.jobs
        ways.update({group.matched_by: group.jobs} if group.matched_by else {})
    return Stats(
        blocks=blocks,
        loaded=loaded,
        waiting=waiting,
        failed=failed,
        rows=sum(group.rows for group in groups),
        automatic_rate=(loaded - ways[MatchedBy.REVIEW]) / blocks if blocks else None,
        replay_rate=ways[MatchedBy.FINGERPRINT] / loaded if loaded else None,
        exits={way: exits[way] for way in Exit},
        matched_by={way: ways[way] for way in MatchedBy},
        models=[ModelUse(*row) for row in usage],
    )
