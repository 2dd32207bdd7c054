import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from aiclean_dagster.defs import runs
from aiclean_dagster.pipeline import dispatch, intake
from aiclean_dagster.store.home import Home
from tests.defs.control import Control
from tests.project import AICLEAN, statement, stock_list
from tests.servers import eventually, free_port, missing


@contextmanager
def running(*command):
    with subprocess.Popen(list(map(str, command))) as process:
        try:
            yield process
        finally:
            process.terminate()


def ask(port, query):
    """The UI's answer, or None while it has none."""
    with suppress(httpx.TransportError):
        return httpx.post(f"http://127.0.0.1:{port}/graphql", json={"query": query}, trust_env=False).json().get("data")


def graph(port):
    answer = ask(port, "{ assetNodes { assetKey { path } } }")
    return {node["assetKey"]["path"][0] for node in answer["assetNodes"]} if answer else set()


def processes_in(folder):
    """The ids of the processes that work in the folder."""
    return [path.parent.name for path in Path("/proc").glob("[0-9]*/cwd") if os.path.realpath(path) == str(folder)]


@pytest.mark.skipif(sys.platform != "linux", reason="Looks for processes in /proc")
def test_a_sql_insert_becomes_rows_a_node_and_an_asset_under_the_real_daemon(postgres_url, project):
    control, page, ui = Control(project), free_port(), free_port()
    control.run(project.write("march.csv", statement()))
    with running(*AICLEAN, "serve", "--port", page, "--dagster-port", ui) as server:
        assert "ai_t1" not in eventually(lambda: graph(ui))
        assert httpx.get(f"http://127.0.0.1:{page}/", trust_env=False).is_success
        history = ask(ui, "{ runsOrError { ... on Runs { results { status } } } }")
        assert history["runsOrError"]["results"] == [{"status": "SUCCESS"}]

        sheet_id = control.insert(project.write("stock.csv", stock_list()))
        eventually(lambda: "ai_t1" in graph(ui) and control.statuses().get(sheet_id) == "MATERIALIZED", every=1)
        assert project.count("ai_t1") == project.tree()["ai_t1"] == 5
        assert processes_in(project.home.root / "dagster")

        server.send_signal(signal.SIGINT)
        assert server.wait() == 0
    eventually(lambda: not processes_in(project.home.root / "dagster"), seconds=5)
    assert len(control.instance.get_runs()) == len(project.jobs()) == 2


def test_serve_names_the_port_that_is_taken(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = project.command("serve", "--port", free_port(), "--dagster-port", taken.getsockname()[1])
    assert done.returncode == 1
    assert "--dagster-port" in done.stderr


def test_two_workers_hold_two_cases_at_once(project, tmp_path, monkeypatch):
    redis, port = shutil.which("redis-server") or missing("Redis is not installed"), free_port()
    monkeypatch.setenv("AICLEAN_BROKER_URL", f"redis://127.0.0.1:{port}/0")
    control, home = Control(project), Home()
    with ExitStack() as stack:
        stack.enter_context(running(redis, "--port", port, "--bind", "127.0.0.1", "--save", "", "--dir", tmp_path))
        for name in ("one", "two"):
            stack.enter_context(running(*AICLEAN, "worker", "--name", name))
        control.insert(project.write("stock.csv", stock_list()), "a")
        files = project.read(project.write("march.csv", statement()))
        # With one worker waiting for case a, only the other can load case b.
        [first] = dispatch.claim_waiting(home)
        with home.hold("a"):
            waiting = runs.submit(home, first)
            eventually(lambda: dispatch.is_alive(home, waiting))
            other = runs.submit(home, intake.take_in(home, "b", files, as_batch=True).batch_id)
            eventually(lambda: control.instance.get_run_by_id(other).is_finished)
        eventually(lambda: control.instance.get_run_by_id(waiting).is_finished)
    assert (project.tree("a"), project.tree("b")) == ({"ai_t1": 5}, {"bank_transaction": 6})
