"""What a model said about layouts. An answer hangs on the blocks that used it, and goes when all are reverted."""

from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from aiclean_dagster.domain.advice import Advice
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.store.database import chunks
from aiclean_dagster.store.schema import advice, job


def in_force(db: sa.Connection, keys: Sequence[str]) -> dict[str, Advice]:
    later = job.alias()
    same_block = (later.c.sheet_id == job.c.sheet_id) & (later.c.block_no == job.c.block_no)
    reverted = sa.exists().where(same_block, later.c.id >= job.c.id, later.c.status == JobStatus.REVERTED)
    newest = sa.select(sa.func.max(advice.c.id)).select_from(advice.join(job)).where(~reverted).group_by(advice.c.key)
    found: dict[str, Advice] = {}
    for some in chunks(keys):
        ids = newest.where(advice.c.key.in_(some)).correlate(None)
        found |= {row.key: row.advice for row in db.execute(advice.select().where(advice.c.id.in_(ids)))}
    return found


def add(db: sa.Connection, key: str, given: Advice, job_ids: Iterable[int]) -> None:
    db.execute(advice.insert(), [{"job_id": job_id, "key": key, "advice": given} for job_id in job_ids])
