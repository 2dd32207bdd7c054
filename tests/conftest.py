import compileall
import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.servers import running_postgres

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_configure():
    """Where Python is told not to write bytecode, each process that a test starts would compile the package again."""
    compileall.compile_dir(Path(__file__).parents[1] / "aiclean_dagster", quiet=2)


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    """Every test, and every process that it starts, has a home of its own and no model."""
    for name in [name for name in os.environ if name.startswith("AICLEAN_") or name == "DAGSTER_HOME"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AICLEAN_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres, monkeypatch):
    """An empty database, which this test's home uses for its metadata."""
    url = postgres.new_database()
    monkeypatch.setenv("AICLEAN_DATABASE_URL", url)
    return url


@pytest.fixture
def project(tmp_path):
    from tests.project import Project

    with Project(tmp_path) as made:
        yield made


@pytest.fixture(params=["sqlite", "postgres"])
def either_project(request):
    """A project on each of the two metadata databases."""
    if request.param == "postgres":
        request.getfixturevalue("postgres_url")
    return request.getfixturevalue("project")
