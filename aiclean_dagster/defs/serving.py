"""Dagster's UI, daemon and code server, and Celery workers, as processes that share this one's home."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from aiclean_dagster.defs.instance import WORKSPACE, dagster_home, open_instance
from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.store.home import Home

LOOPBACK = "127.0.0.1"
_STOP_SECONDS = 20


def child_environment(home: Home) -> dict[str, str]:
    """The paths are made absolute, since children work in another folder."""
    inbox = {"AICLEAN_INBOX": str(home.settings.inbox.expanduser().resolve())} if home.settings.inbox else {}
    homes = {"AICLEAN_HOME": str(home.root), "DAGSTER_HOME": str(dagster_home(home))}
    return {**os.environ, **homes, **inbox, "DAGSTER_DISABLE_TELEMETRY": "1"}


@contextmanager
def dagster_services(home: Home, port: int, on_exit: Callable[[], object]) -> Iterator[None]:
    """Run them on loopback for the length of the block. If they stop by themselves, `on_exit` should end it."""
    folder = dagster_home(home)
    open_instance(home).dispose()
    (folder / "aiclean-workspace.yaml").write_text(WORKSPACE, encoding="utf-8")
    command = [sys.executable, "-m", "dagster", "dev", "-w", "aiclean-workspace.yaml", "-h", LOOPBACK, "-p", str(port)]
    with (folder / "dagster.log").open("wb") as log:
        process = subprocess.Popen(
            [*command, "--log-level", "warning"],
            cwd=folder,
            env=child_environment(home),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    threading.Thread(target=lambda: (process.wait(), on_exit()), daemon=True).start()
    try:
        yield
        if process.poll() is not None:
            raise Refusal(f"Dagster stopped by itself. See {log.name}.", f"Dagster 意外停止。请查看 {log.name}。")
    finally:
        _stop(process)


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Ask, wait, and end what is left: a run outlives the services. The sensor takes up its sheets next time."""
    process.terminate()
    try:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_STOP_SECONDS)
    finally:
        if sys.platform != "win32":
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
