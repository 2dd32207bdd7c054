"""Real servers for tests, each on a loopback port of its own."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
import sqlalchemy as sa


def missing(reason):
    """Skip on a laptop; in CI, where everything is installed, fail."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(look, seconds=120, every=0.25):
    """The first truthy thing that `look` returns."""
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline, f"{look} stayed false for {seconds} s"
        time.sleep(every)
    return seen


def _postgres_bin():
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(path).resolve().parent for path in found if path), None) or missing("PostgreSQL is not installed")


class Postgres:
    def __init__(self, durable=False):
        self.durable = durable
        self.bin = _postgres_bin()
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="aiclean-pg-"))
        # PostgreSQL will not run as root.
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        self._numbers = count()
        self._call("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")

    def _call(self, program, *arguments):
        command = [self.bin / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, check=True, user=self._user, cwd=self.folder, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync={self.durable}"
        self._call("pg_ctl", "start", "-w", "-l", self.folder / "log", "-o", options)

    def stop(self):
        self._call("pg_ctl", "stop", "-m", "immediate")

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{next(self._numbers)}"
        server = f"postgres@127.0.0.1:{self.port}"
        engine = sa.create_engine(
            f"postgresql+psycopg2://{server}", isolation_level="AUTOCOMMIT", poolclass=sa.NullPool
        )
        with engine.connect() as db:
            db.exec_driver_sql(f"CREATE DATABASE {name}")
        return f"postgresql://{server}/{name}"


@contextmanager
def running_postgres(durable=False):
    server = Postgres(durable)
    server.start()
    try:
        yield server
    finally:
        server.stop()
        shutil.rmtree(server.folder)
