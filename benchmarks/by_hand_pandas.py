"""What an analyst would write for the one layout: read, convert types, write to DuckDB."""

import sys
from pathlib import Path

import duckdb
import pandas as pd

frames = []
for path in sorted(Path(sys.argv[1]).iterdir()):
    frame = pd.read_excel(path, engine="calamine", header=1, dtype={"对方账号": str, "流水号": str})
    frame["trade_time"] = pd.to_datetime(
        frame.pop("交易日期") + " " + frame.pop("交易时间"), format="%Y-%m-%d %H:%M:%S"
    )
    frame["direction"] = frame["收入金额"].notna().map({True: "in", False: "out"})
    frame["amount"] = frame.pop("收入金额").fillna(frame.pop("支出金额"))
    frames.append(frame)
rows = pd.concat(frames)
with duckdb.connect(sys.argv[2]) as db:
    money = "amount::DECIMAL(18,2) AS amount, 账户余额::DECIMAL(18,2) AS 账户余额"
    db.execute(f"CREATE TABLE bank_transaction AS SELECT * REPLACE ({money}) FROM rows")
