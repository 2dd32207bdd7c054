"""A file that is past a limit, or kills the process reading it, costs only itself."""

import io
import json
import os
import subprocess
import zipfile

import pytest

from aiclean_dagster.domain import limits
from aiclean_dagster.library import reading
from tests.project import AICLEAN, statement, stock_list


def test_a_reader_that_aborts_fails_one_file(project, monkeypatch):
    def aborting(store, scratch, path, name, passwords):
        from aiclean_dagster.library.reading import _read

        return os._exit(134) if name == "b.csv" else _read(store, scratch, path, name, passwords)

    monkeypatch.setattr(reading, "_read", aborting)
    (
        project.write("a.csv", statement()),
        project.write("b.csv", statement(first=9)),
        project.write("c.csv", stock_list()),
    )
    found = {job.file_name: job for job in project.clean()}
    assert {name: job.status for name, job in found.items()} == {
        "a.csv": "SUCCESS",
        "b.csv": "FAIL",
        "c.csv": "SUCCESS",
    }
    assert "stopped the program that reads it" in found["b.csv"].reason.en


def test_input_past_a_limit_is_refused_within_a_cap_on_memory_and_time(project):
    resource = pytest.importorskip("resource", reason="the caps need POSIX")

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    with (project.inbox / "huge.csv").open("wb") as sparse:
        sparse.truncate(limits.FILE_BYTES.most + 1)
    with zipfile.ZipFile(project.inbox / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as bomb:
        bomb.writestr("zeros.csv", b"0" * 2**27)
    nested = project.write("fine.csv", statement()).read_bytes()
    for depth in range(7):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr("inner.zip" if depth else "inner.csv", nested)
        nested = packed.getvalue()
    (project.inbox / "nested.zip").write_bytes(nested)
    project.write("wide.csv", [[f"h{n}" for n in range(5000)]] * 2)
    (project.inbox / "long.csv").write_text("a,b\n1," + "x" * 200_000)
    done = subprocess.run([*AICLEAN, "run", project.inbox, "--json"], preexec_fn=cap, capture_output=True, check=False)
    found = {job["file"].split(".")[0]: job for job in json.loads(done.stdout)["jobs"]}
    assert found.pop("fine")["status"] == "SUCCESS"
    assert set(found) == {"huge", "bomb", "nested", "wide", "long"}
    assert [job for job in found.values() if job["status"] != "FAIL" or "limit" not in job["reason"]] == []
    assert sum(path.stat().st_size for path in project.home.folder("files").iterdir()) < 2**20
