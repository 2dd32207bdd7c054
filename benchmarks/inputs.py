"""The benchmarks' inputs, generated from a fixed seed."""

import csv
import random
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

import xlsxwriter
import xlwt

Row = Sequence[object]
HEADER = "交易日期 交易时间 支出金额 收入金额 账户余额 币种 对方账号 对方户名 对方开户行 摘要 交易渠道 流水号".split()  # noqa: SIM905
_SUMMARIES = ("转账", "消费", "工资", "货款", "手续费", "利息", "取现", "还款")
_CHANNELS = ("网上银行", "手机银行", "柜面", "ATM", "POS")


def statement(rows: int, seed: int = 0) -> Iterator[Row]:
    """Twelve columns under a title: split date and time, split debit and credit, and a running balance."""
    chance = random.Random(seed)
    parties = [(f"62{chance.randrange(10**17):017}", f"客户{n}", f"第{n % 40}支行") for n in range(min(rows, 5000))]
    yield [f"账户交易明细  账号：6222{seed:015}"]
    yield HEADER
    time, cents = datetime(2020, 1, 1), 10**10
    for n in range(rows):
        time += timedelta(seconds=chance.randrange(1, 600))
        change = chance.randrange(1, 5_000_000) * chance.choice((-1, 1))
        cents += change
        sides = (-change / 100, None) if change < 0 else (None, change / 100)
        details = (chance.choice(_SUMMARIES), chance.choice(_CHANNELS), f"T{seed:04}{n:010}")
        yield [f"{time:%Y-%m-%d}", f"{time:%H:%M:%S}", *sides, cents / 100, "人民币", *chance.choice(parties), *details]


def stock(rows: int, columns: int = 8, name: str = "指标") -> Iterator[Row]:
    """A table that fits no template."""
    chance = random.Random(rows)
    yield ["物料名称", "存放仓库", *(f"{name}{chr(0x4E00 + 7 * n)}" for n in range(columns - 2))]
    for n in range(rows):
        yield [f"物料{n}", f"{n % 9}号库", *(chance.randrange(10**6) / 100 for _ in range(columns - 2))]


def by_month(rows: int) -> Iterator[Row]:
    chance = random.Random(rows)
    yield ["门店", *(f"{month}月" for month in range(1, 13))]
    for n in range(rows):
        yield [f"门店{n}", *(chance.randrange(10**6) / 100 for _ in range(12))]


def write_xlsx(path: Path, *sheets: Iterable[Row], merged_pairs: int = 0) -> None:
    """With shared strings, as Excel writes. `merged_pairs` merges that many pairs of rows in the second column."""
    with xlsxwriter.Workbook(path) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for pair in range(merged_pairs):
                sheet.merge_range(1 + 2 * pair, 1, 2 + 2 * pair, 1, "")
            for n, row in enumerate(rows):
                covered = 0 < n <= 2 * merged_pairs and n % 2 == 0
                sheet.write_row(n, 0, [row[0], None, *row[2:]] if covered else row)


def write_xls(path: Path, rows: Iterable[Row]) -> None:
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    for n, row in enumerate(rows):
        for col, cell in enumerate(row):
            if cell is not None:
                sheet.write(n, col, cell)
    book.save(path)


def write_csv(path: Path, rows: Iterable[Row], encoding: str = "utf-8") -> None:
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file).writerows(rows)
