"""With no model configured, nothing connects beyond loopback. System calls are traced, so native code counts too."""

import re
import shutil
import signal
import subprocess
from contextlib import suppress

import httpx
import psutil

from tests.project import AICLEAN, statement, stock_list
from tests.servers import eventually, free_port, missing


def traced(log, *arguments):
    strace = shutil.which("strace") or missing("strace is not installed")
    calls = ["-f", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg,sendmmsg", "-e", "signal=none", "-s", "0"]
    return subprocess.Popen([strace, *calls, "-o", log, *AICLEAN, *map(str, arguments)], stdout=subprocess.DEVNULL)


def destinations(log):
    pattern = r'sin6?_port=htons\((\d+)\)[^}]*?"([0-9a-f.:]+)"'
    return {(address, int(port)) for port, address in re.findall(pattern, log.read_text())}


def outside(log):
    """A name lookup counts, even through a resolver on loopback."""
    return {to for to in destinations(log) if to[0] not in ("127.0.0.1", "::1", "::ffff:127.0.0.1") or to[1] == 53}


def test_run_connects_only_to_its_database(postgres, postgres_url, project, tmp_path):
    project.write("march.xlsx", statement()), project.write("stock.csv", stock_list())
    assert traced(tmp_path / "calls", "run", project.inbox).wait() == 0
    assert destinations(tmp_path / "calls") == {("127.0.0.1", postgres.port)}


def test_serve_connects_only_to_loopback(project, tmp_path):
    def answers(port):
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/", follow_redirects=True, timeout=30).is_success

    assert project.command("add", project.write("stock.csv", stock_list())).returncode == 0
    page, dagster = free_port(), free_port()
    tracer = traced(tmp_path / "calls", "serve", "--port", page, "--dagster-port", dagster)
    try:
        eventually(lambda: answers(page) and answers(dagster) and project.jobs()[0].status == "SUCCESS", 240)
    finally:
        for server in psutil.Process(tracer.pid).children():
            server.send_signal(signal.SIGTERM)
        tracer.wait(90)
    assert outside(tmp_path / "calls") == set()
