import pytest

from aiclean_dagster.domain import limits
from aiclean_dagster.sheets import delimited, markup


@pytest.fixture
def file(tmp_path):
    """A path whose suffix says nothing true about what a test writes there."""
    return tmp_path / "input.xls"


@pytest.fixture
def small_pieces(monkeypatch):
    """Make a few rows take the path of a large file: many pieces, on threads."""
    monkeypatch.setattr(markup, "PIECE_BYTES", 200)
    monkeypatch.setattr(delimited, "PIECE_BYTES", 64)
    monkeypatch.setattr(delimited, "_SAMPLE_LENGTH", 60)


@pytest.fixture
def lower_limit(monkeypatch):
    return lambda name, most: monkeypatch.setattr(limits, name, getattr(limits, name)._replace(most=most))
