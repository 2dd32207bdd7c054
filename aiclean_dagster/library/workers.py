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


def forked(workers: int, *, one_thread: bool) -> Executor | None:
    """Workers that share this process's imports, which saves each half a second; None where forking is unsafe.

    With `one_thread` each reads on a single thread, which is cheaper when there are files enough to fill the cores.
    """
    if sys.platform != "linux" or threading.active_count() > 1 or "duckdb" in sys.modules:
        return None
    for module in ("aiclean_dagster.sheets.reader", "aiclean_dagster.probe"):
        import_module(module)
    return ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _become_worker, (one_thread,))


def _become_worker(one_thread: bool) -> None:
    """End with the parent, and quietly on Ctrl-C, which the parent reports."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The parent's start-up runs on one core and cannot catch up later, as these can.
    os.nice(5)
    if one_thread:
        from aiclean_dagster.sheets import arrays

        arrays.THREADS = 1

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
