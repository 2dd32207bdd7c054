"""Timings through `aiclean serve`: the pages and endpoints on a large table, an upload, and the sensor."""

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from benchmarks.measure import environment_for
from tests.servers import free_port

_TABLE = "/govern/treeTablePage?id={node}"
GETS = (
    _TABLE,
    _TABLE + "&orderKey=amount&order=desc",
    _TABLE + "&orderKey=counterparty_name",
    _TABLE + "&orderKey=amount&page=10000",
    _TABLE + "&search=客户4711",
    _TABLE + "&search=t00000000123",
    _TABLE + "&search=2021-03&orderKey=amount",
    "/govern/tree",
    "/aiClean/jobs",
    "/aiClean/evidence?jobId=1",
    "/aiClean/smartClean/status",
    *("/", "/review", "/data", "/jobs", "/jobs/1", "/files", "/templates", "/dashboard"),
)


def _seconds_until(done: Callable[[], object]) -> float:
    start = time.perf_counter()
    while time.perf_counter() - start < 300:
        with suppress(httpx.TransportError):
            if done():
                return time.perf_counter() - start
        time.sleep(0.25)
    raise TimeoutError


@contextmanager
def serving(aiclean: Sequence[str], home: Path) -> Iterator[httpx.Client]:
    port = free_port()
    command = [*aiclean, "serve", "--port", str(port), "--dagster-port", str(free_port())]
    with subprocess.Popen(command, env=environment_for(home), stdout=subprocess.DEVNULL) as server:
        try:
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300, follow_redirects=True) as client:
                _seconds_until(lambda: client.get("/").is_success)
                yield client
        finally:
            server.terminate()


def batches(client: httpx.Client, folder: Path) -> None:
    """From the start of an upload to the end of its batch: started at once, and left to the sensor."""
    files = [("files", (path.name, path.read_bytes())) for path in sorted(folder.iterdir())]
    for call in ("submit", "smartClean"):
        start = time.perf_counter()
        client.post(f"/aiClean/{call}", params={"case": call}, files=files).raise_for_status()
        _seconds_until(lambda call=call: client.get(f"/aiClean/smartClean/status?case={call}").json().get("ended"))
        print(f"{len(files)} files through {call}: {time.perf_counter() - start:.1f} s")


def requests(client: httpx.Client) -> None:
    node = client.get("/govern/tree").json()[0]["id"]
    calls = [("GET", path.format(node=node)) for path in GETS]
    for method, path in [*calls, ("POST", "/aiClean/match?jobId=1"), ("POST", "/aiClean/verify?jobId=1")]:
        replies = [client.request(method, path, json={} if method == "POST" else None) for _ in range(5)]
        seconds = statistics.median(reply.raise_for_status().elapsed.total_seconds() for reply in replies)
        print(f"{1000 * seconds:5.0f} ms  {method} {path}")
