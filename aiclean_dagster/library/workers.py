"""The processes that read files."""

import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import Executor, ProcessPoolExecutor
from importlib import import_module


def shared(workers: int) -> Executor:
    """Workers that start afresh, stay a few seconds for more work, and are replaced if one dies."""
    import loky

    pool: Executor = loky.get_reusable_executor(workers, timeout=10)
    return pool


def forked(workers: int) -> Executor | None:
    """Workers that share this process's imports, which saves each half a second; None where forking is unsafe."""
    if sys.platform != "linux" or threading.active_count() > 1 or "duckdb" in sys.modules:
        return None
    for module in ("aiclean_dagster.sheets.reader", "aiclean_dagster.probe"):
        import_module(module)
    return ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), initializer=_become_worker)


def _become_worker() -> None:
    """End with the parent, and quietly on Ctrl-C, which the parent reports."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The parent's start-up runs on one core and cannot catch up later, as these can.
    os.nice(5)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
