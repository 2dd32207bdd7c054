import pytest

from aiclean_dagster.domain.settings import Settings
from tests.llm.scripted import Server


@pytest.fixture
def server():
    with Server() as started:
        yield started


@pytest.fixture
def configure(project, monkeypatch):
    """Sets AICLEAN_ variables, for this process's project and for the commands that it starts."""

    def change(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(f"AICLEAN_{name.upper()}", str(value))
        project.home.settings = Settings()

    return change


@pytest.fixture
def model(server, configure):
    """The scripted server, as the project's model."""
    configure(model="openai/scripted", api_base=server.url)
    return server
