import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aiclean_dagster.store import paging


@pytest.fixture(scope="module")
def db():
    with duckdb.connect() as connection:
        yield connection


@given(st.lists(st.none() | st.integers(0, 3), max_size=9), st.integers(2, 5), st.booleans())
def test_the_pages_together_are_the_sorted_table_with_empty_values_last(db, values, limit, descending):
    db.execute(
        "CREATE OR REPLACE TABLE t AS SELECT unnest(range(len($1::INT[]))) AS id, unnest($1::INT[]) AS v", [values]
    )
    pages = [
        paging.page(db, "t", ["id"], order_key="v", descending=descending, limit=limit, offset=offset)
        for offset in range(0, len(values) + limit, limit)
    ]
    by_value = sorted(range(len(values)), key=lambda n: (values[n] or 0, n), reverse=descending)
    assert [row["id"] for _, rows in pages for row in rows] == sorted(by_value, key=lambda n: values[n] is None)
    assert {total for total, _ in pages} == {len(values)}


@given(st.text("aB'\"%_\\; 商-0.", min_size=1, max_size=4))
def test_any_search_finds_the_text_that_holds_it_and_no_other(db, search):
    db.execute("CREATE OR REPLACE TABLE t (id INT, v VARCHAR, d DATE)")
    db.execute("INSERT INTO t VALUES (1, ?, '2024-03-01'), (2, 'zz', '2024-03-01')", [f"z{search.swapcase()}z"])
    where = [paging.matching(search, {"v": "VARCHAR", "d": "DATE"})]
    assert paging.page(db, "t", ["id"], where=where, limit=5, offset=0) == (1, [{"id": 1}])
