import pyarrow as pa
import pytest

from aiclean_dagster.rule import stack
from aiclean_dagster.rule.moments import read_dates
from aiclean_dagster.rule.numbers import read_numbers
from aiclean_dagster.rule.texts import read_identifiers

CELLS = ["1,234.50", None, "2024-03-01", "'00 12", "(3)", "-", "03/04/2024", "1.5万"] * 3


@pytest.mark.parametrize("reader", [read_numbers, read_dates, read_identifiers])
def test_a_long_column_read_in_pieces_reads_as_it_does_whole(reader, monkeypatch):
    def read():
        result = stack.Stack([pa.table({"c1": CELLS})]).read(0, reader, "c1")
        return result.to_pylist() if isinstance(result, pa.ChunkedArray) else result.tolist()

    whole = read()
    monkeypatch.setattr(stack, "_CELLS_AT_ONCE", 5)
    monkeypatch.setattr(stack, "_PIECE_CELLS", 5)
    assert read() == whole
    assert len(whole) == len(CELLS)
