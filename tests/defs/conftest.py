import pytest

from tests.defs.control import Control


@pytest.fixture
def control(project):
    made = Control(project)
    with made.instance:
        yield made
