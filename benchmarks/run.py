"""Time `aiclean run` beside scripts written by hand, and on inputs of every shape.

    uv run python -m benchmarks.run [targets] [start] [shapes] [scaling] [stores] [serve] [--repeat N] [--folder DIR]

Every run has a new home and is checked for its number of rows. Inputs are made once and kept in the folder.
"""

import argparse
import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks import served
from benchmarks.inputs import by_month, statement, stock, write_csv, write_xls, write_xlsx
from benchmarks.measure import Cost, measure, median
from tests.servers import running_postgres

AICLEAN = [sys.executable, "-m", "aiclean_dagster.cli"]
Maker = Callable[[Path], object]


class Bench:
    def __init__(self, folder: Path, repeat: int) -> None:
        self.folder, self.repeat = folder, repeat
        self.home = folder / "home"

    def input(self, name: str, make: Maker) -> Path:
        path = self.folder / name
        if not path.exists():
            draft = Path(tempfile.mkdtemp(dir=self.folder))
            make(draft)
            draft.rename(path)
        return path

    def statements(self, files: int, rows: int) -> Path:
        def make(folder: Path) -> None:
            for n in range(files):
                write_xlsx(folder / f"{n:04}.xlsx", statement(rows, n))

        return self.input(f"statements-{files}x{rows}", make)

    def copies(self, files: int, rows: int) -> Path:
        """Twenty statements over and over, each copy with a hash of its own."""

        def make(folder: Path) -> None:
            for n in range(files):
                copy = shutil.copy(self.statements(20, rows) / f"{n % 20:04}.xlsx", folder / f"{n:04}.xlsx")
                with zipfile.ZipFile(copy, "a") as archive:
                    archive.comment = str(n).encode()

        return self.input(f"copies-{files}x{rows}", make)

    def run_once(self, path: Path, rows: int, start_from: Path | None = None) -> Cost:
        shutil.rmtree(self.home, ignore_errors=True)
        if start_from:
            shutil.copytree(start_from, self.home)
        cost = measure([*AICLEAN, "run", path, "--json"], self.home)
        loaded = sum(job["rows_loaded"] for job in json.loads(cost.output)["jobs"])
        assert loaded == rows, f"{path.name}: {loaded} rows loaded, not {rows}"
        return cost

    def run(self, path: Path, rows: int, start_from: Path | None = None) -> Cost:
        return median([self.run_once(path, rows, start_from) for _ in range(self.repeat)])

    def by_hand(self, library: str, path: Path) -> Cost:
        # In an environment of its own: DuckDB and Arrow import pandas wherever they find it, which would slow aiclean.
        environment = self.input("by-hand", _install_rivals)
        database = self.folder / "by-hand.duckdb"
        database.unlink(missing_ok=True)
        return measure([environment / "bin/python", Path(__file__).with_name(f"by_hand_{library}.py"), path, database])


def _install_rivals(folder: Path) -> None:
    subprocess.run(["uv", "venv", "-q", "--relocatable", "--python", sys.executable, folder], check=True)
    packages = ["duckdb", "fastexcel", "pandas", "polars", "pyarrow", "python-calamine"]
    subprocess.run(["uv", "pip", "install", "-q", "--compile-bytecode", "--python", folder, *packages], check=True)


def targets(bench: Bench) -> None:
    for files, rows in ((1, 500_000), (20, 25_000), (500, 40)):
        path = bench.statements(files, rows)
        rounds = [
            (bench.run_once(path, files * rows), bench.by_hand("pandas", path), bench.by_hand("polars", path))
            for _ in range(bench.repeat)
        ]
        ours, pandas, polars = map(median, zip(*rounds, strict=True))
        ratios = f"time against pandas {ours.seconds / pandas.seconds:.2f}, polars {ours.seconds / polars.seconds:.2f}"
        print(f"{files} x {rows:,} rows: aiclean {ours}; pandas {pandas}; polars {polars}; {ratios}")


def start(bench: Bench) -> None:
    ours = bench.run(bench.statements(1, 40), 40)
    dagster = median([measure([sys.executable, "-c", "import dagster"]) for _ in range(bench.repeat)])
    print(f"one small file: {ours}; import dagster {dagster}; ratio {ours.seconds / dagster.seconds:.2f}")
    for command in ("--help", "jobs", "tree"):
        print(f"aiclean {command}: {median([measure([*AICLEAN, command], bench.home) for _ in range(bench.repeat)])}")


SHAPES: dict[str, tuple[int, Maker]] = {
    "gb18030-csv": (5_000_000, lambda to: write_csv(to / "a.csv", statement(5_000_000), "gb18030")),
    "xls": (60_000, lambda to: write_xls(to / "a.xls", statement(60_000))),
    "250-columns": (10_000, lambda to: write_xlsx(to / "a.xlsx", stock(10_000, 250))),
    "merged-ranges": (200_000, lambda to: write_xlsx(to / "a.xlsx", stock(200_000), merged_pairs=100_000)),
    "200-sheets": (100_000, lambda to: write_xlsx(to / "a.xlsx", *(statement(500, n) for n in range(200)))),
    "exit-b": (500_000, lambda to: write_xlsx(to / "a.xlsx", stock(500_000))),
    "unpivot": (600_000, lambda to: write_xlsx(to / "a.xlsx", by_month(50_000))),
}


def shapes(bench: Bench) -> None:
    for name, (rows, make) in SHAPES.items():
        print(f"{name}, {rows:,} rows: {bench.run(bench.input(name, make), rows)}")
    path = bench.statements(1, 100_000)
    bench.run_once(path, 100_000)
    print(f"100,000 rows again: {measure([*AICLEAN, 'run', path], bench.home)}")
    for kind in ("parquet", "csv", "xlsx"):
        command = [*AICLEAN, "export", "bank_transaction", "--out", bench.folder / f"export.{kind}"]
        print(f"export of 100,000 rows to {kind}: {measure(command, bench.home)}")


def scaling(bench: Bench) -> None:
    def compare(what: str, size: int, cost_at: Callable[[int], Cost]) -> None:
        small, large = cost_at(size), cost_at(10 * size)
        print(f"{size:,} {what}: {small}; {10 * size:,}: {large}; ratio {large.seconds / small.seconds:.1f}")

    def beside(make: Callable[[int, Path], None], size: int) -> Cost:
        home = bench.input(f"{make.__name__}-{size}", partial(make, size))
        return bench.run(bench.statements(20, 40), 800, home / "home")

    compare("rows", 100_000, lambda rows: bench.run(bench.statements(1, rows), rows))
    compare("files of 40 rows", 500, lambda files: bench.run(bench.statements(files, 40), files * 40))
    compare("files of 25,000 rows", 20, lambda files: bench.run(bench.copies(files, 25_000), files * 25_000))
    compare("library templates", 40, partial(beside, with_library))
    compare("learned templates", 100, partial(beside, with_learned))


def stores(bench: Bench) -> None:
    """A first load, and Dagster's rerun of all its sheets, with the metadata in each database."""
    rerun = [sys.executable, "-m", "dagster", "asset", "materialize", "-m", "aiclean_dagster.defs.definitions"]
    with running_postgres(durable=True) as postgres:
        for files, rows in ((1, 500_000), (500, 40)):
            for name, url in (("SQLite", ""), ("PostgreSQL", postgres.new_database())):
                with patch.dict(os.environ, AICLEAN_DATABASE_URL=url):
                    first = bench.run_once(bench.statements(files, rows), files * rows)
                    os.environ["DAGSTER_HOME"] = str(bench.home / "dagster")
                    # Files are numbered first, and then their sheets.
                    sheets = ["--select", "sheets", "--partition-range", f"{files + 1}...{2 * files}"]
                    again = measure([*rerun, *sheets], bench.home)
                print(f"{files} x {rows:,} rows on {name}: {first}; rerun {again}")


def serve(bench: Bench) -> None:
    bench.run_once(bench.statements(1, 1_000_000), 1_000_000)
    with served.serving(AICLEAN, bench.home) as client:
        served.batches(client, bench.statements(500, 40))
        served.requests(client)


def with_library(size: int, folder: Path) -> None:
    from aiclean_dagster.domain.settings import Settings
    from aiclean_dagster.domain.template import Field, Template
    from aiclean_dagster.library import templates
    from aiclean_dagster.store.home import Home

    home = Home(Settings(home=folder / "home"))
    templates.load(home)
    with home.write() as db:
        for n in range(size):
            labels = next(stock(0, 15, chr(0x6000 + n)))
            fields = tuple(Field(name=f"f{i}", label=label, required=i == 2) for i, label in enumerate(labels))
            templates.save(db, Template(name=f"register_{n}", label=f"登记表{n}", fields=fields))
    home.engine.dispose()


def with_learned(size: int, folder: Path) -> None:
    (folder / "files").mkdir()
    for n in range(size):
        write_csv(folder / f"files/{n}.csv", stock(5, 8, chr(0x6000 + n)))
    print(f"learning {size:,} layouts: {measure([*AICLEAN, 'run', folder / 'files'], folder / 'home')}")


def main() -> None:
    suites = {suite.__name__: suite for suite in (targets, start, shapes, scaling, stores, serve)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="*", default=["targets", "start"], metavar="|".join(suites))
    parser.add_argument("--repeat", type=int, default=3, help="report the median of so many runs")
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "aiclean-benchmarks"))
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    # An installed package has its bytecode, as the libraries that it is compared with do.
    compileall.compile_dir(Path(__file__).parents[1] / "aiclean_dagster", quiet=2)
    for name in options.suites:
        suites[name](Bench(options.folder, options.repeat))


if __name__ == "__main__":
    main()
