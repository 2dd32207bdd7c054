"""Auditing a case. Each check only reads, and returns its problems in words that quote no cell."""

from collections import Counter
from collections.abc import Callable

import duckdb
import pyarrow as pa

from aiclean_dagster.domain.base import Refusal, Text, say
from aiclean_dagster.domain.sql import quote
from aiclean_dagster.domain.status import IN_FLIGHT, JobStatus
from aiclean_dagster.pipeline import settling, tables
from aiclean_dagster.pipeline.errors import reason_for
from aiclean_dagster.store import casefile, jobs, receipts, sheets, tree
from aiclean_dagster.store.casefile import CaseFile, open_case
from aiclean_dagster.store.files import sha256_of
from aiclean_dagster.store.home import Home

_LANDED = (JobStatus.SUCCESS, JobStatus.SKIP)
_SET_ASIDE = "ai_set_aside"


def stored_files(home: Home, case: str) -> list[Text]:
    """Each sheet's file is still there, and has the hash that it had at intake."""
    with home.read() as db:
        names = {sheet.sha256: sheet.file_name for sheet in sheets.of_case(db, case) if sheet.sha256}
    return [
        say(f"The stored copy of {name} is missing or altered.", f"{name} 的存档副本丢失或已被改动。")
        for sha256, name in names.items()
        if not (path := home.files.source(sha256)).exists() or sha256_of(path) != sha256
    ]


def receipts_match(home: Home, case: str) -> list[Text]:
    """Jobs and receipts tell the same story, and no job that a batch took is left unfinished."""
    with home.read() as db:
        recorded = {job.id: job for job in jobs.find(db, reports=False, case_id=case)}
    with open_case(home, case) as case_db:
        held = receipts.read(case_db)
    problems = []
    for job_id in sorted(recorded.keys() | held.keys()):
        job, receipt = recorded.get(job_id), held.get(job_id)
        told = (job.status, job.rows_loaded) if job and job.status == JobStatus.SUCCESS else None
        kept = (receipt.status, receipt.rows_loaded) if receipt and receipt.status == JobStatus.SUCCESS else None
        if told != kept:
            problems.append(say(f"Job {job_id} and its receipt disagree.", f"任务 {job_id} 与其入库回执不一致。"))
        elif job and job.status in IN_FLIGHT and job.batch_id:
            problems.append(say(f"Job {job_id} was left unfinished.", f"任务 {job_id} 未完成。"))
    return problems


def _data_tables(case_db: CaseFile) -> list[str]:
    views = casefile.views(case_db)
    return sorted(name for name in casefile.tables(case_db) if casefile.LABELLED + name in views)


def row_accounting(home: Home, case: str) -> list[Text]:
    """Every row belongs to a loaded job, and every source row of such a job is in its table or set aside."""
    with home.read() as db:
        rows_read = {job.id: job.rows_read for job in jobs.find(db, reports=False, case_id=case, status=list(_LANDED))}
    with open_case(home, case) as case_db:
        held = {job_id: one for job_id, one in receipts.read(case_db).items() if one.status in _LANDED}
        found = _count_rows(case_db)
    wanted = {n: (r.rows_loaded, r.rows_rejected + r.rows_set_aside, rows_read.get(n, 0)) for n, r in held.items()}
    return [
        _miscount(job_id, found.get(job_id, (0, 0, 0)), wanted.get(job_id, (0, 0, 0)))
        for job_id in sorted(found.keys() | wanted.keys())
        if found.get(job_id, (0, 0, 0)) != wanted.get(job_id, (0, 0, 0))
    ]


def _count_rows(case_db: CaseFile) -> dict[int, tuple[int, ...]]:
    """For each job, its rows in tables, its rows set aside, and the source rows among them all.

    Row numbers are gathered as bits, 32 to a group, and table by table: DISTINCT would hold every row in memory.
    """
    groups = pa.concat_tables(
        case_db.sql(f"""
            SELECT coalesce(ai_job_id, 0)::BIGINT AS job, (row_no >> 5)::BIGINT AS part, count(*) AS height,
                bit_or(1::BIGINT << (row_no & 31)) AS seen, {int(table != _SET_ASIDE)} AS loaded
            FROM {quote(table)} GROUP BY 1, 2
        """).to_arrow_table()
        for table in (_SET_ASIDE, *_data_tables(case_db))
    )
    case_db.register("parts", groups)
    counts = case_db.execute("""
        SELECT job, sum(held), sum(aside), coalesce(sum(bit_count(seen)), 0) FROM (
            SELECT job, sum(height * loaded) AS held, sum(height * (1 - loaded)) AS aside, bit_or(seen) AS seen
            FROM parts GROUP BY job, part
        ) GROUP BY job
    """)
    return {job_id: tuple(rest) for job_id, *rest in counts.fetchall()}


def _miscount(job_id: int, found: tuple[int, ...], wanted: tuple[int, ...]) -> Text:
    en, zh = "{} rows loaded and {} set aside, from {} source rows", "载入 {} 行、搁置 {} 行，来自 {} 个源行"
    return say(
        f"Job {job_id} has {en.format(*found)}; it should have {en.format(*wanted)}.",
        f"任务 {job_id} 实际{zh.format(*found)}；应为{zh.format(*wanted)}。",
    )


def tree_counts(home: Home, case: str) -> list[Text]:
    """The tree is what governing would make it now."""
    with open_case(home, case) as case_db:
        standard, own = settling.nodes(home, case_db)
        nodes = Counter(tree.read(case_db))
    wanted = Counter(standard + own)
    return [
        say(f"The tree's node for {name} does not agree with its table.", f"目录树中 {name} 的节点与数据表不一致。")
        for name in sorted({node.tableNameEn for node in (nodes - wanted) + (wanted - nodes)})
    ]


def orphans(home: Home, case: str) -> list[Text]:
    """No table is without its template, and no stored copy without its file."""
    with open_case(home, case) as case_db:
        strays = [name for name in _data_tables(case_db) if tables.template_of(home, name) is None]
    with home.read() as db:
        copies = home.files.hashes() - sheets.hashes(db)
    return [say(f"The table {name} has no template.", f"数据表 {name} 没有对应的模板。") for name in strays] + [
        say(f"The stored copy {sha256} belongs to no file.", f"存档副本 {sha256} 不属于任何文件。")
        for sha256 in sorted(copies)
    ]


CHECKS: dict[str, Callable[[Home, str], list[Text]]] = {
    check.__name__: check for check in (stored_files, receipts_match, row_accounting, tree_counts, orphans)
}


def attempt(one: Callable[[Home, str], list[Text]], home: Home, case: str) -> list[Text]:
    """The check's problems; that it cannot be made is one."""
    try:
        return one(home, case)
    except (Refusal, duckdb.Error) as error:
        return [reason_for(error)]


def check(home: Home, case: str) -> dict[str, list[Text]]:
    """Every check's problems, found while nothing else changes the case."""
    with home.hold(case):
        return {name: attempt(one, home, case) for name, one in CHECKS.items()}
