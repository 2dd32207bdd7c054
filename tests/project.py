"""A home, a folder of input files, and short ways to act on them and look at the result."""

import json
import subprocess
import sys
from datetime import datetime, timedelta
from decimal import Decimal

import sqlalchemy as sa

from aiclean_dagster.pipeline import cleaning, queries
from aiclean_dagster.pipeline.batch import Batch, open_batch
from aiclean_dagster.pipeline.reading import reading
from aiclean_dagster.store import casefile
from aiclean_dagster.store.home import Home
from tests.support import write_csv, write_xlsx

AICLEAN = [sys.executable, "-m", "aiclean_dagster.cli"]


def statement(rows=6, account="6222020200001234567", first=0):
    """A bank statement whose balance adds up. `first` is where in the account's history it starts."""
    lines, balance = [], Decimal(5000)
    for n in range(first + rows):
        amount = Decimal(100 + n * 37 % 400) + Decimal("0.25")
        paid_in = n % 2 == 0
        balance += amount if paid_in else -amount
        time = datetime(2024, 3, 1, 9) + timedelta(hours=29 * n)
        sides = ["", amount] if paid_in else [amount, ""]
        lines.append([f"{time:%Y-%m-%d}", f"{time:%H:%M:%S}", *sides, balance, f"商户{n % 7}", "转账"])
    header = ["交易日期", "交易时间", "支出金额", "收入金额", "账户余额", "对方户名", "摘要"]
    return [["账户交易明细"], [f"账号：{account}"], header, *lines[first:]]


def ambiguous_statement(account="40127788", month=4):
    """A statement whose dates read both day first and month first."""
    rows = [
        [f"03/{month:02}/2024", "Salary", "", "900.00", "1900.00"],
        [f"03/{month:02}/2024", "Rent", "400.00", "", "1500.00"],
    ]
    return [[f"Account number: {account}"], ["Date", "Description", "Withdrawals", "Deposits", "Balance"], *rows]


def stock_list(rows=5, first=0):
    """A table that fits no library template."""
    lines = [
        [f"物料{n}", f"{n % 3 + 1}号库", 11 + n * 7 % 23, f"{3 + n * 5 % 17}.50"] for n in range(first, first + rows)
    ]
    return [["物料名称", "存放仓库", "库存数量", "单价"], *lines]


class Project:
    def __init__(self, folder):
        self.home = Home()
        self.inbox = folder / "inbox"
        self.inbox.mkdir(exist_ok=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if "engine" in vars(self.home):
            self.home.engine.dispose()

    def write(self, name, rows):
        return (write_xlsx if name.endswith(".xlsx") else write_csv)(self.inbox / name, rows)

    def read(self, *paths):
        with reading(self.home.root, paths or [self.inbox]) as started:
            return started.files()

    def clean(self, *paths, case="default"):
        """Clean the files, or the whole inbox, in this process and without Dagster; returns the jobs."""
        return cleaning.clean(self.home, case, self.read(*paths))[1]

    def load(self, name, rows, case="default"):
        """Write one file of one block and clean it; returns its job."""
        [job] = self.clean(self.write(name, rows), case=case)
        return job

    def rerun(self, *sheet_ids, case="default"):
        batch_id = open_batch(self.home, case, sheet_ids)
        Batch(self.home, batch_id).run()
        return queries.outcome(self.home, batch_id)[1]

    def command(self, *arguments):
        """Run `aiclean` as a process of its own."""
        return subprocess.run([*AICLEAN, *map(str, arguments)], capture_output=True, encoding="utf-8", check=False)

    def report(self, *arguments):
        """The exit status and the JSON of a command."""
        done = self.command(*arguments, "--json")
        assert done.stdout, done.stderr
        return done.returncode, json.loads(done.stdout)

    def jobs(self, case="default"):
        return queries.list_jobs(self.home, case)

    def tree(self, case="default"):
        return {node.tableNameEn: node.dataCount for node in queries.tree(self.home, case) if node.type != "category"}

    def sql(self, statement, case="default"):
        with casefile.open_case(self.home, case, write=True) as db:
            return db.execute(statement).fetchall()

    def count(self, table, case="default"):
        return self.sql(f"SELECT count(*) FROM {table}", case)[0][0]

    def meta(self, statement, **parameters):
        """Run a statement on the metadata database."""
        with self.home.write() as db:
            result = db.execute(sa.text(statement), parameters)
            return [tuple(row) for row in result] if result.returns_rows else None
