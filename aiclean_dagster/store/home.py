"""The home folder: where everything is kept, and the locks that let several processes share it."""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock, Timeout

from aiclean_dagster.domain.base import Busy
from aiclean_dagster.domain.cases import case_name
from aiclean_dagster.domain.settings import Settings
from aiclean_dagster.store import database, schema
from aiclean_dagster.store.files import FileStore


class Home:
    """Nothing is created until it is first needed."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.root = self.settings.home
        self._sqlite = self.root / "metadata.sqlite"
        self.files = FileStore(self.root)

    @property
    def exists(self) -> bool:
        return self.settings.database_url is not None or self._sqlite.exists()

    def folder(self, name: str) -> Path:
        return self.files.folder(name)

    def case_path(self, case: str) -> Path:
        return self.root / "cases" / f"{case_name(case)}.duckdb"

    @cached_property
    def engine(self) -> sa.Engine:
        url = self.settings.database_url
        engine = database.postgres_engine(url.get_secret_value()) if url else database.sqlite_engine(self._sqlite)
        with self.lock("metadata"):
            if not self.exists:
                self._sqlite.touch(mode=0o600)
            with engine.begin() as db:
                if database.stored_format(db) != schema.FORMAT:
                    database.upgrade(db)
        return engine

    def read(self) -> sa.Connection:
        return self.engine.connect()

    def write(self) -> AbstractContextManager[sa.Connection]:
        """A metadata transaction, committed when the block ends well."""
        return self.engine.execution_options(writes=True).begin()

    @contextmanager
    def lock(self, purpose: str, case: str = "", wait_seconds: float | None = None) -> Iterator[None]:
        """A lock across processes that its thread may take again, and that dies with its process."""
        key = hashlib.md5(case.casefold().encode(), usedforsecurity=False).hexdigest()
        lock = FileLock(self.folder("locks") / f"{purpose}-{key}.lock", is_singleton=True)
        try:
            lock.acquire(self.settings.lock_seconds if wait_seconds is None else wait_seconds, poll_interval=0.02)
        except Timeout:
            raise Busy(
                f'Case "{case}" is busy with other work. Try again shortly.' if case else "aiclean is busy. Try again.",
                f"案件“{case}”正在处理其他任务，请稍后再试。" if case else "aiclean 正忙，请稍后再试。",
            ) from None
        try:
            yield
        finally:
            lock.release()

    def hold(self, case: str, wait_seconds: float | None = None) -> AbstractContextManager[None]:
        """Be the only one who changes a case. Whatever the holder finds unfinished was left by a dead process."""
        return self.lock("work", case, wait_seconds)
