"""The stored formats: the schema, its DDL, and what older and newer versions wrote."""

import shutil
import subprocess
import zipfile
from importlib.resources import files
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.pipeline import audit, queries
from aiclean_dagster.store import database, schema
from aiclean_dagster.store.home import Home
from tests.project import ambiguous_statement, statement
from tests.servers import missing

DDL = files("aiclean_dagster.sql") / "ai_clean.sql"


def test_the_shipped_ddl_is_the_schemas():
    assert DDL.read_text(encoding="utf-8") == database.postgres_ddl(), "run `aiclean schema > sql/ai_clean.sql`"


def test_the_format_is_the_newest_migration():
    assert ScriptDirectory(database.MIGRATIONS).get_current_head() == schema.FORMAT


def test_a_schema_made_by_psql_is_accepted(postgres_url, project):
    psql = shutil.which("psql") or missing("psql is not installed")
    subprocess.run([psql, "-q", "-v", "ON_ERROR_STOP=1", "-f", str(DDL), postgres_url], check=True)
    assert project.load("march.csv", statement()).rows_loaded == 6


def test_newer_metadata_is_refused(either_project):
    either_project.meta("UPDATE ai_clean_version SET version_num = '9999'")
    with pytest.raises(Refusal, match=r"format 9999.*Upgrade aiclean"):
        queries.list_jobs(Home(), "default")


def test_a_newer_case_file_is_refused(project):
    project.sql("UPDATE ai_format SET version = 99")
    with pytest.raises(Refusal, match=r"format 99.*Upgrade aiclean"):
        project.load("march.csv", statement())


@pytest.mark.parametrize("stored", sorted(Path(__file__).with_name("homes").glob("*.zip")), ids=lambda path: path.stem)
def test_a_stored_home_opens_whole(project, stored):
    """Add a home for each new format, with `python -m tests.store.make_home`; never remake an old one."""
    with zipfile.ZipFile(stored) as archive:
        archive.extractall(project.home.root)
    tree = {"bank_transaction": 8, "ai_t1": 5}
    assert (project.tree(), any(audit.check(project.home, "default").values())) == (tree, False)
    found = [queries.job(project.home, job.id) for job in project.jobs()]
    assert {job.status for job in found} == {"SUCCESS", "SUPERSEDED", "REVERTED", "NEED_REVIEW"}
    assert all(job.block and job.layout and job.match and job.verdict for job in found)
    with project.home.read() as db:
        assert compare_metadata(MigrationContext.configure(db), schema.metadata) == []
    project.rerun(*{job.sheet_id for job in found})
    assert project.tree() == tree
    assert project.load("next.csv", ambiguous_statement(month=5)).matched_by == "fingerprint"
    assert project.count("bank_transaction") == 10
