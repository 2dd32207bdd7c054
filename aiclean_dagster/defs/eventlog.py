"""Dagster's event logs, made quick enough for two events a sheet."""

import threading
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from dagster import EventLogEntry
from dagster._core.events import ASSET_EVENTS
from dagster._core.storage.event_log import (
    ConsolidatedSqliteEventLogStorage,
    SqlEventLogStorage,
    SqlEventLogStorageMetadata,
    SqlEventLogStorageTable,
)
from dagster._core.storage.event_log.polling_event_watcher import SqlPollingEventWatcher

from aiclean_dagster.store.database import insert_all


class Gathering(SqlEventLogStorage):
    """Holds back a run's events about partitions, and writes them together before its next event of another kind.

    A run always has such a next event. Dagster's own batching does not apply to events that an op yields.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._held: list[EventLogEntry] = []
        self._holding = threading.Lock()

    def store_event(self, event: EventLogEntry) -> None:
        with self._holding:
            if event.run_id and event.dagster_event_type in ASSET_EVENTS and event.get_dagster_event().partition:
                self._held.append(event)
                return
            if self._held:
                self._store_together(self._held)
                self._held = []
        super().store_event(event)

    def _store_together(self, events: list[EventLogEntry]) -> None:
        rows = list(map(self._event_to_row, events))
        # An asset's own row keeps only its newest event of each kind.
        newest = {(row["asset_key"], row["dagster_event_type"]): n for n, row in enumerate(rows)}
        with self.index_transaction() as db:
            ids = insert_all(db, SqlEventLogStorageTable, rows)
            self._store_asset_event_tags(db, events, ids)
            for n in sorted(newest.values()):
                self._store_asset_event(db, events[n], ids[n])

    def has_table(self, table_name: str) -> bool:
        """aiclean made every table itself, and Dagster asks at each event."""
        return table_name in SqlEventLogStorageMetadata.tables

    def _has_asset_key_index_cols_on_connection(self, conn: sa.Connection) -> bool:
        return True


class SqliteEvents(Gathering, ConsolidatedSqliteEventLogStorage):
    def __init__(self, engine: sa.Engine, folder: Path) -> None:
        super().__init__(str(folder))
        self._engine = engine
        # Watching the file, as the base class does, misses writes that are still in the write-ahead log.
        self._watcher = SqlPollingEventWatcher(self)

    def _init_db(self) -> None:
        """`HomeStorage` makes the tables."""

    def _connect(self) -> AbstractContextManager[sa.Connection]:  # type: ignore[override]
        return self._engine.begin()

    def watch(self, run_id: str, cursor: str | None, callback: Any) -> None:
        self._watcher.watch_run(run_id, cursor, callback)

    def end_watch(self, run_id: str, handler: Any) -> None:
        self._watcher.unwatch_run(run_id, handler)

    def dispose(self) -> None:
        self._watcher.close()
