"""What an analyst would write for the one layout: read, convert types, write to DuckDB."""

import sys
from pathlib import Path

import duckdb
import polars as pl

types = {"支出金额": pl.Float64, "收入金额": pl.Float64, "账户余额": pl.Float64}
paths = sorted(Path(sys.argv[1]).iterdir())
rows = (
    pl.concat(pl.read_excel(path, read_options={"header_row": 1}, schema_overrides=types) for path in paths)
    .with_columns(
        trade_time=(pl.col("交易日期") + " " + pl.col("交易时间")).str.to_datetime("%Y-%m-%d %H:%M:%S"),
        direction=pl.when(pl.col("收入金额").is_null()).then(pl.lit("out")).otherwise(pl.lit("in")),
        amount=pl.coalesce("收入金额", "支出金额"),
    )
    .drop("交易日期", "交易时间", "收入金额", "支出金额")
)
with duckdb.connect(sys.argv[2]) as db:
    money = "amount::DECIMAL(18,2) AS amount, 账户余额::DECIMAL(18,2) AS 账户余额"
    db.execute(f"CREATE TABLE bank_transaction AS SELECT * REPLACE ({money}) FROM rows")
