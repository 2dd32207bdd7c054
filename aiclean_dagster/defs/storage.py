"""Where Dagster keeps its history: in the metadata's PostgreSQL database if there is one, else in one SQLite file.

These are Dagster's own storage classes on a pooled engine. As shipped they connect anew for every event, which costs
several times more than cleaning a small sheet does.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from dagster._core.storage.base_storage import DagsterStorage
from dagster._core.storage.event_log import SqlEventLogStorageMetadata
from dagster._core.storage.runs import RunStorageSqlMetadata, SqliteRunStorage
from dagster._core.storage.schedules import ScheduleStorageSqlMetadata, SqliteScheduleStorage
from dagster._serdes import ConfigurableClass, ConfigurableClassData
from filelock import FileLock

from aiclean_dagster.defs.eventlog import Gathering, SqliteEvents
from aiclean_dagster.defs.instance import dagster_home
from aiclean_dagster.store import database
from aiclean_dagster.store.home import Home


class _Pooled:
    def __init__(self, engine: sa.Engine) -> None:
        super().__init__(str(engine.url))  # type: ignore[call-arg]
        self._engine = engine

    def connect(self) -> Any:
        return self._engine.begin()


class _Runs(_Pooled, SqliteRunStorage):
    pass


class _Ticks(_Pooled, SqliteScheduleStorage):
    pass


@lru_cache(maxsize=1)
def _engine(postgres_url: str | None, folder: Path) -> sa.Engine:
    """One for the process, since Dagster opens its storage again at every tick."""
    if postgres_url:
        return database.postgres_engine(postgres_url)
    url = sa.URL.create("sqlite", database=str(folder / "history.sqlite"))
    engine = sa.create_engine(url, connect_args={"timeout": 60}, max_overflow=-1)
    # A power cut may then lose the last few events, but cannot damage the file.
    sa.event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous = NORMAL"))
    return engine


@contextmanager
def _ddl_transaction(engine: sa.Engine) -> Iterator[sa.Connection]:
    with engine.begin() as db:
        if engine.name == "sqlite":
            db.exec_driver_sql("PRAGMA journal_mode = WAL")
            db.exec_driver_sql("BEGIN IMMEDIATE")
        yield db


class HomeStorage(DagsterStorage, ConfigurableClass):
    """It takes no configuration, so that `dagster.yaml` holds no path and no password."""

    def __init__(self, inst_data: ConfigurableClassData | None = None) -> None:
        super().__init__()
        self._inst_data = inst_data
        home = Home()
        folder, secret = dagster_home(home), home.settings.database_url
        engine = _engine(secret and secret.get_secret_value(), folder)
        parts = _on_postgres(engine) if secret else (_Runs(engine), SqliteEvents(engine, folder), _Ticks(engine))
        self._runs, self._events, self._ticks = parts
        # A code server must start through an outage; whatever then needs the database reports it.
        with FileLock(folder / "storage.lock"), suppress(*([sa.exc.OperationalError] if secret else [])):
            if not sa.inspect(engine).has_table("alembic_version"):
                self._create_tables(engine)

    def _create_tables(self, engine: sa.Engine) -> None:
        """The version is stamped last, so that what a killed process began is finished by the next."""
        with _ddl_transaction(engine) as db:
            for tables in (RunStorageSqlMetadata, SqlEventLogStorageMetadata, ScheduleStorageSqlMetadata):
                tables.create_all(db)
        for storage in (self._runs, self._ticks):
            storage.migrate()
            storage.optimize()
        self._events.reindex_events()
        self._events.reindex_assets()
        with _ddl_transaction(engine) as db:
            MigrationContext.configure(db).stamp(
                ScriptDirectory(str(files("dagster") / "_core/storage/alembic")), "head"
            )

    @property
    def run_storage(self) -> Any:
        return self._runs

    @property
    def event_log_storage(self) -> Any:
        return self._events

    @property
    def schedule_storage(self) -> Any:
        return self._ticks

    @property
    def inst_data(self) -> ConfigurableClassData | None:
        return self._inst_data

    @classmethod
    def config_type(cls) -> dict[str, Any]:
        return {}

    @classmethod
    def from_config_value(cls, inst_data: ConfigurableClassData, config_value: Mapping[str, Any]) -> Self:
        return cls(inst_data)


def _on_postgres(engine: sa.Engine) -> tuple[Any, ...]:
    from dagster_postgres import PostgresEventLogStorage, PostgresRunStorage, PostgresScheduleStorage

    class PostgresEvents(Gathering, PostgresEventLogStorage):
        pass

    url = engine.url.render_as_string(hide_password=False)
    kinds = (PostgresRunStorage, PostgresEvents, PostgresScheduleStorage)
    parts = tuple(kind(url, should_autocreate_tables=False) for kind in kinds)
    for part in parts:
        part._engine = engine.execution_options(isolation_level="AUTOCOMMIT")
    return parts
