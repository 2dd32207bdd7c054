"""Records that repeat across overlapping statements: the finding that reports them, and the view without them."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from aiclean_dagster.domain.base import Finding, say
from aiclean_dagster.domain.sql import literal, quote
from aiclean_dagster.domain.template import Template
from aiclean_dagster.domain.vocabulary import pattern
from aiclean_dagster.store.casefile import SETTLED, CaseFile, id_list

_TRANSACTION = {"trade_time", "amount", "direction"}
_CALL = {"call_time", "peer_number"}
_COMPARED_ROWS = 500_000


def is_ledger(template: Template) -> bool:
    return {field.name for field in template.fields} >= _TRANSACTION


def column_of(template: Template) -> Callable[..., str]:
    """A function giving SQL for the first filled of some fields; those that the template lacks are null."""
    present = {field.name for field in template.fields}
    return lambda *names: f"coalesce({', '.join([*(quote(name) for name in names if name in present), 'NULL'])})"


def _identity(template: Template) -> str | None:
    """Expressions that are equal for one record in two statements, and differ wherever that cannot be known."""
    column = column_of(template)
    if {field.name for field in template.fields} >= _CALL:
        return ", ".join(map(column, ("own_number", "peer_number", "call_time", "duration_seconds", "call_direction")))
    if not is_ledger(template):
        return None
    owner, balance, number = column("account_no", "card_no"), column("balance"), column("order_no", "serial_no")
    # An account and its running balance name a transaction in any layout, even one with no time of day.
    chained = f"{owner} IS NOT NULL AND {balance} IS NOT NULL"
    details = ["trade_time", number, *map(column, ("currency", "counterparty_name", "summary"))]
    nameless = f"{owner} IS NULL AND {balance} IS NULL AND {number} IS NULL"
    return ", ".join(
        [
            f"{owner}, {balance}, trade_time::DATE, amount, direction",
            *(f"CASE WHEN NOT ({chained}) THEN {detail} END" for detail in details),
            f"CASE WHEN {nameless} THEN ai_job_id END",
        ]
    )


def make_settled_view(db: CaseFile, template: Template) -> None:
    """`settled_<table>`. Twins within one statement both count, so the nth twin is matched with the nth."""
    unsettled = literal(pattern("settlement", "unsettled"))
    status, identity = column_of(template)("status"), _identity(template)
    db.execute(f"""
        CREATE OR REPLACE VIEW {quote(SETTLED + template.name)} AS
        SELECT * EXCLUDE (ai_nth) FROM (
            SELECT *, row_number() OVER (PARTITION BY ai_job_id, {identity} ORDER BY id) AS ai_nth
            FROM {quote(template.name)}
            WHERE NOT regexp_matches(lower(coalesce({status}::VARCHAR, '')), {unsettled})
        )
        QUALIFY row_number() OVER (PARTITION BY {identity}, ai_nth ORDER BY ai_job_id) = 1
    """)


def overlaps(db: CaseFile, template: Template, job_ids: Sequence[int]) -> dict[int, Finding]:
    """A finding for each of these jobs that has rows which an earlier job also loaded."""
    identity = _identity(template)
    loaded = f"SELECT count(*) FROM ai_receipt WHERE status = 'SUCCESS' AND table_name = {literal(template.name)}"
    if identity is None or db.execute(loaded).fetchall()[0][0] < 2:
        return {}
    table, owner = quote(template.name), column_of(template)("account_no", "card_no", "own_number")
    found = defaultdict(list)
    for share in _shares(db, table, f"coalesce({owner}::VARCHAR, '')", job_ids):
        repeats = db.execute(f"""
            WITH keyed AS MATERIALIZED (SELECT ai_job_id, row_no, hash({identity}) AS key FROM {table} WHERE {share}),
            shared AS (SELECT key, min(ai_job_id) AS earlier FROM keyed GROUP BY key HAVING earlier < max(ai_job_id))
            SELECT ai_job_id, count(*), min(row_no), min(earlier) FROM keyed JOIN shared USING (key)
            WHERE ai_job_id > earlier AND ai_job_id IN {id_list(job_ids)} GROUP BY ai_job_id
        """).fetchall()
        for job_id, *figures in repeats:
            found[job_id].append(figures)
    return {job_id: _overlap(template, *zip(*figures, strict=True)) for job_id, figures in found.items()}


def _shares(db: CaseFile, table: str, owner: str, job_ids: Sequence[int]) -> list[str]:
    """Conditions that divide up the rows worth comparing, a few owners at a time, which bounds the memory.

    Those are the rows of owners that are in several jobs, one of these among them.
    """
    [(shares,)] = db.execute(f"SELECT count(*) // {_COMPARED_ROWS} + 1 FROM {table}").fetchall()
    found = db.execute(f"""
        SELECT hash(owner) % {shares}, list_distinct(flatten(list(jobs))) FROM (
            SELECT owner, list(ai_job_id) AS jobs FROM (SELECT DISTINCT {owner} AS owner, ai_job_id FROM {table})
            GROUP BY owner HAVING count(*) > 1 AND bool_or(ai_job_id IN {id_list(job_ids)})
        ) GROUP BY ALL
    """).fetchall()
    return [f"ai_job_id IN {id_list(jobs)} AND hash({owner}) % {shares} = {share}" for share, jobs in found]


def _overlap(template: Template, counts: Sequence[int], row_nos: Sequence[int], jobs: Sequence[int]) -> Finding:
    count, row_no, earlier = sum(counts), min(row_nos), min(jobs)
    en = f"{count:,} rows, from row {row_no}, repeat those of an earlier file (job {earlier}). All are loaded"
    zh = f"自第 {row_no} 行起有 {count:,} 行与先前的文件（任务 {earlier}）重复。已全部载入"
    if is_ledger(template):
        en += f"; the view {SETTLED}{template.name} has each once"
        zh += f"；视图 {SETTLED}{template.name} 中每笔只计一次"
    return Finding(code="overlap", text=say(en + ".", zh + "。"), row_no=row_no)
