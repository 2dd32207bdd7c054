import random

from hypothesis import given, settings
from hypothesis import strategies as st

from aiclean_dagster.domain.decision import Region
from aiclean_dagster.probe import probe
from aiclean_dagster.structure import straighten
from tests.probe.accounting import assert_accounted_for
from tests.probe.drawn import draw
from tests.support import grid_of

NAMES = ["青禾商贸", "白水机械", "合计通商贸", "林晓", "Harbour Books", "东岭茶业", "周远"]
MESSES = ["title", "caption", "spanner", "total", "unlabelled total", "note", "pages", "blank rows", "spacer", "margin"]
CELLS = [
    *("日期", "金额", "姓名", "余额", "单位", "合计", "小计", "Total x", "期初余额", "全国", "平均", "一、甲", "林晓"),
    *("2024-01-02", "20240103", "09:30:00", "0", "1", "2", "3", "12.5", "-3", "2019", "2020", "2021", "1月", "2月"),
    *(
        "3月",
        "a,b,1",
        "注：说明",
        "账号：1",
        "账号：2",
        "单位：万元",
        "万元",
        "元",
        "%",
        "---",
        "N/A",
        "第1页",
        " pad ",
    ),
]


@st.composite
def clean_tables(draw):
    amount = st.integers(1, 10**7).map(lambda cents: f"{cents / 100:.2f}")
    columns = {"名称": st.sampled_from(NAMES), "金额": amount, "费用": amount}
    if draw(st.booleans()):
        columns = {"日期": st.dates().map(lambda day: day.replace(year=2024).isoformat())} | columns
    return list(columns), draw(st.lists(st.tuples(*columns.values()).map(list), min_size=3, max_size=12))


def laid_out(header, records, messes, down, right):
    stubs = len(header) - 2
    head = [[*[""] * stubs, "本期", "<"]] * ("spanner" in messes) + [header]
    sums = [f"{sum(float(record[col]) for record in records):.2f}" for col in (-2, -1)]
    rows = [["2024年明细表"]] * ("title" in messes) + [["户名：林晓  账号：6200"]] * ("caption" in messes) + head
    for n, record in enumerate(records):
        rows += head * ("pages" in messes and n == 2) + [[]] * ("blank rows" in messes and n % 2)
        rows += [record + ["", "请核对"] * ("margin" in messes and n == 1)]
    if messes & {"total", "unlabelled total"}:
        rows += [["合计" * ("total" in messes), *[""] * (stubs - 1), *sums]]
    rows += [["注：本表仅供参考。"]] * ("note" in messes)
    rows = [row[:1] + [""] * ("spacer" in messes) + row[1:] for row in rows]
    return draw([""] * down + ["|".join([""] * right + row) for row in rows])


@settings(max_examples=300)
@given(clean_tables(), st.sets(st.sampled_from(MESSES)), st.integers(0, 5), st.integers(0, 3))
def test_a_clean_table_comes_back_from_any_layout(table, messes, down, right):
    header, records = table
    grid = laid_out(header, records, messes, down, right)
    (block,) = probe(grid)
    flat = straighten(grid, block)
    columns = [column for column in flat.layout.columns if not column.aside]
    assert not block.question
    assert [column.label.removeprefix("本期/") for column in columns] == header
    assert [[row[column.name] for column in columns] for row in flat.rows.to_pylist()] == records
    assert flat.rows_read == len(grid.cells)
    assert_accounted_for(grid, [block])


def random_grid(rng):
    pool, width, holes = rng.sample(CELLS, rng.randint(2, 20)), rng.randint(1, 7), rng.random() * 0.7
    rows = [
        [None if rng.random() < holes else rng.choice(pool) for _ in range(width)] for _ in range(rng.randint(0, 10))
    ]
    corners = [(rng.randint(1, 8), rng.randint(1, 6)) for _ in range(rng.randint(0, 2))]
    return grid_of(rows, [(row, col, row + rng.randint(0, 2), col + rng.randint(0, 2)) for row, col in corners])


def random_region(rng):
    top, left = rng.randint(1, 6), rng.randint(1, 3)
    return Region(
        first_row=top,
        last_row=top + rng.randint(0, 8),
        first_col=left,
        last_col=left + rng.randint(0, 5),
        header_rows=rng.choice([(), (top,), (top, top + 1)]),
        keep_rows=(rng.randint(1, 9),),
        drop_rows=(rng.randint(1, 9),),
    )


def test_any_grid_gives_blocks_that_account_for_every_cell():
    for seed in range(500):
        rng = random.Random(seed)
        grid = random_grid(rng)
        blocks = probe(grid)
        assert_accounted_for(grid, blocks)
        settled = probe(grid, {rng.randrange(len(blocks)): random_region(rng)})
        assert [block.block_no for block in settled] == list(range(len(blocks)))
        assert_accounted_for(grid, settled)
