"""Whole-process time and peak memory."""

import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    # The most that the process and its children held at one moment.
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def environment_for(home: Path | None) -> dict[str, str]:
    return os.environ | ({"AICLEAN_HOME": str(home)} if home else {})


def measure(command: Sequence[object], home: Path | None = None, statuses: Sequence[int] = (0,)) -> Cost:
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        start, peak, seen = time.perf_counter(), 0, 0.0
        process = psutil.Popen(list(map(str, command)), stdout=output, env=environment_for(home))
        family = [process]
        while process.poll() is None:
            with suppress(psutil.Error):
                # Looking for children reads the whole process table, which would slow what is measured.
                if time.perf_counter() - seen > 0.3:
                    family, seen = [process, *process.children(recursive=True)], time.perf_counter()
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.05)
        seconds = time.perf_counter() - start
        if process.returncode not in statuses:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        output.seek(0)
        return Cost(seconds, peak / 1e6, output.read())


def median(costs: Sequence[Cost]) -> Cost:
    return sorted(costs)[len(costs) // 2]
