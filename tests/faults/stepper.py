"""Kill an action at each of its steps in turn; after each, do it again and check the home.

python -m tests.faults.stepper load|rerun|review|revert|migrate FOLDER
"""

import os
import pickle
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

import sqlalchemy as sa

from aiclean_dagster.domain.decision import Answers, Decision
from aiclean_dagster.pipeline import cleaning, reverting, review
from aiclean_dagster.store import database, loading, receipts, schema, tree
from tests.faults.forks import forked
from tests.faults.scene import TREE, assert_sound, write_inputs
from tests.project import Project

NEXT_FORMAT = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9999", {current!r}

def upgrade():
    op.add_column("ai_clean_job", sa.Column("note", sa.Text))
    op.execute("UPDATE ai_clean_job SET note = 'migrated'")
    op.create_index("ix_note", "ai_clean_job", ["note"])
"""


def job_of(project, name):
    return next(job for job in project.jobs() if job.file_name == name)


def load(project):
    cleaning.clean(project.home, "default", pickle.loads((project.inbox.parent / "read").read_bytes()))
    return TREE


def rerun(project):
    project.rerun(*{job.sheet_id for job in project.jobs()})
    return TREE


def answer(project):
    review.decide(project.home, job_of(project, "unclear.csv").id, Decision(answers=Answers(date_order="dmy")))
    return TREE | {"bank_transaction": 92}


def revert(project):
    reverting.revert(project.home, job_of(project, "stock.csv").id)
    return TREE | {"ai_t1": 20}


def migrate(project):
    scripts = project.inbox.parent / "migrations"
    shutil.copytree(database.MIGRATIONS, scripts, dirs_exist_ok=True)
    (scripts / "versions/9999_next.py").write_text(NEXT_FORMAT.format(current=schema.FORMAT))
    database.MIGRATIONS, schema.FORMAT = scripts, "9999"
    assert project.meta("SELECT DISTINCT note FROM ai_clean_job") == [("migrated",)]
    return TREE


def die_at(step):
    """A step is the moment before a metadata commit, a change of schema, or a write inside a DuckDB transaction."""
    steps = count()

    def tick():
        if next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    for module, name in ((loading, "_insert"), (receipts, "withdraw"), (tree, "replace")):
        setattr(module, name, then(getattr(module, name), tick))

    sa.event.listen(sa.Engine, "commit", lambda connection: tick())

    @sa.event.listens_for(sa.Engine, "after_cursor_execute")
    def changed_schema(connection, cursor, statement, *_):
        if statement.lstrip().startswith(("ALTER", "CREATE INDEX ix_note")):
            tick()


def then(function, tick):
    return lambda *arguments, **options: (function(*arguments, **options), tick())[0]


def prepare(folder, loaded):
    with Project(folder) as project:
        write_inputs(project)
        (folder / "read").write_bytes(pickle.dumps(project.read()))
        if loaded:
            load(project)


def main(name, folder):
    action = {"load": load, "rerun": rerun, "review": answer, "revert": revert, "migrate": migrate}[name]
    home, start = folder / "home", folder / "start"
    os.environ["AICLEAN_HOME"] = str(home)
    forked(lambda: prepare(folder, loaded=action is not load))
    home.rename(start)
    for step in count():
        shutil.rmtree(home, ignore_errors=True)
        shutil.copytree(start, home)
        if forked(lambda step=step: (die_at(step), action(Project(folder)))):
            print(step)
            break
        assert forked(lambda: assert_sound(project := Project(folder), action(project)))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
