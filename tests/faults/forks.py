"""Work done in a fork, which spares it the imports. The parent must not have opened a database."""

import os
import signal
import time
import traceback
from contextlib import suppress


def forked(work, kill_after_seconds=None):
    """Whether the work ran to its end, rather than being killed. Its worker processes end with it."""
    if not (child := os.fork()):
        os.setsid()
        # The workers' clean-up process complains of every parent that dies.
        os.environ["PYTHONWARNINGS"] = "ignore:resource_tracker"
        try:
            work()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    if kill_after_seconds is not None:
        time.sleep(kill_after_seconds)
        os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with suppress(ProcessLookupError):
        os.killpg(child, signal.SIGTERM)
    assert status in (0, -signal.SIGKILL), "see the traceback above"
    return status == 0
