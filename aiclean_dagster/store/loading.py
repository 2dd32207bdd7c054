"""Writing verified rows into a case file. A block lands whole, with its receipt, or not at all."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from aiclean_dagster.domain.base import Text, say
from aiclean_dagster.domain.job import Job
from aiclean_dagster.domain.sql import literal, quote
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.domain.template import Template
from aiclean_dagster.store import receipts
from aiclean_dagster.store.casefile import CaseFile, ensure_table, open_case, transaction
from aiclean_dagster.store.home import Home
from aiclean_dagster.store.schema import now

# Makes a table ready for a template's rows, unpivoted or not.
_Prepare = Callable[[CaseFile, Template, bool], None]
_ROW_GROUP = 122_880
_JOB_COLUMNS = pa.schema(
    [(name, pa.int32()) for name in ("ai_job_id", "file_id", "sheet_id", "ai_rule_ver", "block_no")]
    + [("block_title", pa.string())]
)


class Parcel(NamedTuple):
    """One job's rows. `target` has fields wide enough for them, and is None if the job only sets rows aside."""

    job: Job
    title: str | None
    target: Template | None
    rows: pa.Table
    rejected: pa.Table
    set_aside: pa.Table


def land(home: Home, case: str, waves: Iterable[Sequence[Parcel]], prepare: _Prepare = ensure_table) -> dict[int, Text]:
    """Land each wave in one transaction, and return why each job that could not land did not.

    The file is opened for each wave: DuckDB keeps what it wrote in memory until it closes, and readers get a turn.
    """
    failures: dict[int, Text] = {}
    for wave in waves:
        with open_case(home, case, write=True) as db:
            failures |= _land_or_split(db, wave, prepare)
    return failures


def _land_or_split(db: CaseFile, parcels: Sequence[Parcel], prepare: _Prepare) -> dict[int, Text]:
    try:
        with transaction(db):
            _land(db, parcels, prepare)
    except duckdb.FatalException:
        raise
    except (duckdb.Error, pa.ArrowException) as error:
        if len(parcels) > 1:
            half = len(parcels) // 2
            return _land_or_split(db, parcels[:half], prepare) | _land_or_split(db, parcels[half:], prepare)
        return {parcels[0].job.id: _not_written(error)}
    return {}


def _not_written(error: Exception) -> Text:
    # Only an error about the disk is sure not to quote a cell.
    why = str(error) if isinstance(error, duckdb.IOException) else type(error).__name__
    return say(
        f"The rows could not be written, so none were ({why}). Put that right and run the file again.",
        f"写入失败，未载入任何行（{why}）。请排除故障后重新运行该文件。",
    )


def _land(db: CaseFile, parcels: Sequence[Parcel], prepare: _Prepare) -> None:
    groups = defaultdict(list)
    for parcel in parcels:
        if parcel.target:
            groups[parcel.target.name, parcel.rows.schema].append(parcel)
    # DuckDB cannot commit a transaction that alters a table after writing to it.
    for first, *_ in groups.values():
        assert first.target
        prepare(db, first.target, "col_no" in first.rows.column_names)
    receipts.withdraw(db, [old for parcel in parcels for old in parcel.job.replaces], JobStatus.SUPERSEDED)
    # Landing a job again replaces what it landed before.
    receipts.erase(db, [parcel.job.id for parcel in parcels])
    [(last_id,)] = db.execute("SELECT coalesce(max(last_id), 0) FROM ai_receipt").fetchall()
    for group in groups.values():
        last_id += _insert_rows(db, group, last_id + 1)
    _insert_aside(db, parcels, [parcel.set_aside for parcel in parcels], "role")
    _insert_aside(db, parcels, [parcel.rejected for parcel in parcels], "'rejected'")
    _insert_receipts(db, parcels, last_id)


def _stamped(parcels: Sequence[Parcel], parts: Sequence[pa.Table]) -> pa.Table:
    """The parts end to end, each row with the columns that lead back to its job."""
    values = [(job.id, job.file_id, job.sheet_id, job.rule_ver, job.block_no, title) for job, title, *_ in parcels]
    owner = pa.array(np.repeat(np.arange(len(parts), dtype=np.int32), [len(part) for part in parts]))
    rows = pa.concat_tables([part for part in parts if len(part)] or parts[:1])
    for field, column in zip(_JOB_COLUMNS, zip(*values, strict=True), strict=True):
        rows = rows.append_column(field.name, pa.array(column, field.type).take(owner))
    return rows


def _insert(db: CaseFile, table: str, select: str, rows: pa.Table) -> None:
    # Given whole row groups, DuckDB writes them on every core; pieces of any other size it joins on one.
    groups = (rows.slice(first, _ROW_GROUP).combine_chunks() for first in range(0, len(rows), _ROW_GROUP))
    batches = (batch for group in groups for batch in group.to_batches())
    db.register("incoming", pa.RecordBatchReader.from_batches(rows.schema, batches))
    [(written,)] = db.execute(f"INSERT INTO {quote(table)} BY NAME SELECT {select} FROM incoming").fetchall()
    db.unregister("incoming")
    if written != len(rows):
        raise duckdb.DataError(f"{written} of {len(rows)} rows reached {table}")


def _insert_rows(db: CaseFile, parcels: Sequence[Parcel], first_id: int) -> int:
    job, target = parcels[0].job, parcels[0].target
    assert target
    rows = _stamped(parcels, [parcel.rows for parcel in parcels])
    rows = rows.append_column("id", pa.array(np.arange(first_id, first_id + len(rows))))
    constants = {"case_id": job.case_id, "category": "-".join(target.category), "create_time": str(now())}
    _insert(db, target.name, ", ".join(["*", *(f"{literal(v)} AS {name}" for name, v in constants.items())]), rows)
    return len(rows)


def _insert_aside(db: CaseFile, parcels: Sequence[Parcel], parts: Sequence[pa.Table], role: str) -> None:
    if any(map(len, parts)):
        select = f"ai_job_id, file_id, sheet_id, row_no, {role} AS role, reason, cells"
        _insert(db, "ai_set_aside", select, _stamped(parcels, parts))


def _insert_receipts(db: CaseFile, parcels: Sequence[Parcel], last_id: int) -> None:
    rows = [
        receipts.Receipt(
            job_id=parcel.job.id,
            status=JobStatus.SUCCESS if parcel.target else JobStatus.SKIP,
            table_name=parcel.target.name if parcel.target else None,
            rows_loaded=len(parcel.rows),
            rows_rejected=len(parcel.rejected),
            rows_set_aside=len(parcel.set_aside),
        )._asdict()
        for parcel in parcels
    ]
    select = f"*, {last_id} AS last_id, {literal(str(now()))} AS create_time"
    _insert(db, "ai_receipt", select, pa.Table.from_pylist(rows))
