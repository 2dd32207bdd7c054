"""A file that kills the process reading it costs only itself."""

import os

from aiclean_dagster.library import reading
from tests.project import statement, stock_list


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
