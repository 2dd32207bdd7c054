"""Store a small home of the current format in `homes/`, for every later version to open."""

import os
import shutil
import tempfile
from pathlib import Path

from aiclean_dagster.domain.decision import Answers, Decision
from aiclean_dagster.pipeline import reverting, review
from aiclean_dagster.store import casefile, schema
from tests.project import Project, ambiguous_statement, statement, stock_list

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["AICLEAN_HOME"] = f"{folder}/home"
        with Project(Path(folder)) as project:
            project.load("march.csv", statement())
            project.load("stock.csv", stock_list())
            reverting.revert(project.home, project.load("undone.csv", stock_list(first=9)).id)
            unclear = project.load("unclear.csv", ambiguous_statement())
            review.decide(project.home, unclear.id, Decision(answers=Answers(date_order="dmy")))
            project.load("waiting.csv", ambiguous_statement(account="99887766"))
        shutil.rmtree(project.home.folder("locks"))
        name = Path(__file__).with_name("homes") / f"metadata-{schema.FORMAT}-case-{casefile.FORMAT}"
        print(shutil.make_archive(str(name), "zip", project.home.root))
