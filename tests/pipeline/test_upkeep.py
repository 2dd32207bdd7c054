"""Auditing, rebuilding, restoring and removing."""

import gc
import os
import shutil
import stat
import subprocess

import pytest

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.pipeline import audit, rebuilding, removing, reverting, stats
from aiclean_dagster.rule.stack import Stack
from aiclean_dagster.store.casefile import Damaged
from tests.project import Project, ambiguous_statement, statement, stock_list


@pytest.fixture
def loaded(project):
    project.write("march.csv", statement()), project.write("stock.xlsx", stock_list())
    project.write("unclear.csv", ambiguous_statement())
    project.clean()
    return project


def failing(project):
    return {name for name, problems in audit.check(project.home, "default").items() if problems}


def stored(project):
    return sorted(project.home.folder("files").iterdir())


@pytest.mark.parametrize(
    ("harm", "checks"),
    [
        (lambda p: None, set()),
        (lambda p: p.sql("DELETE FROM ai_t1 WHERE row_no = 2"), {"row_accounting", "tree_counts"}),
        (lambda p: p.sql("UPDATE ai_t1 SET row_no = 2 WHERE row_no = 3"), {"row_accounting"}),
        (lambda p: p.sql("UPDATE bank_transaction SET ai_job_id = 99 WHERE row_no = 4"), {"row_accounting"}),
        (lambda p: p.sql("UPDATE govern_tree SET dataCount = 1 WHERE id > 0"), {"tree_counts"}),
        (
            lambda p: p.meta("UPDATE ai_clean_job SET status = 'LOADING' WHERE status = 'NEED_REVIEW'"),
            {"receipts_match"},
        ),
        (lambda p: p.meta("UPDATE ai_clean_job SET rows_loaded = 1 WHERE id = 1"), {"receipts_match"}),
        (lambda p: stored(p)[0].write_text("altered"), {"stored_files"}),
        (lambda p: (p.home.folder("files") / ("0" * 64)).touch(), {"orphans"}),
    ],
)
def test_each_check_fails_when_it_should(loaded, harm, checks):
    harm(loaded)
    assert failing(loaded) == checks


def test_a_rerun_needs_neither_the_original_file_nor_its_staged_grid(loaded):
    shutil.rmtree(loaded.inbox), shutil.rmtree(loaded.home.folder("grids"))
    assert [job.status for job in loaded.rerun(loaded.jobs()[0].sheet_id)] == ["SUCCESS"]
    assert loaded.count("bank_transaction") == 6


def test_an_altered_copy_fails_the_rerun_and_keeps_the_rows(loaded):
    shutil.rmtree(loaded.home.folder("grids"))
    for path in stored(loaded):
        path.write_text("a,b\n1,2\n")
    [job] = loaded.rerun(loaded.jobs()[0].sheet_id)
    assert (job.status, loaded.count("bank_transaction")) == ("FAIL", 6)
    assert "missing or altered" in job.reason.en
    assert loaded.clean(loaded.inbox / "march.csv")[0].status == "SUCCESS"
    assert loaded.count("bank_transaction") == 6


def test_a_damaged_case_file_is_named_and_can_be_rebuilt(loaded):
    reverting.revert(loaded.home, loaded.load("undone.csv", stock_list(first=50)).id)
    before = loaded.tree()
    loaded.home.case_path("default").write_bytes(b"not a database" * 1000)
    with pytest.raises(Damaged, match="aiclean rebuild"):
        loaded.clean()
    rebuilding.rebuild(loaded.home, "default").run()
    assert (loaded.tree(), failing(loaded)) == (before, set())


def test_a_case_file_from_an_older_backup_catches_up(loaded, tmp_path):
    shutil.copy(loaded.home.case_path("default"), tmp_path / "old")
    reverting.revert(loaded.home, loaded.jobs()[1].id)
    april = loaded.write("april.csv", statement(first=6))
    loaded.clean(april)
    shutil.copy(tmp_path / "old", loaded.home.case_path("default"))
    loaded.clean(april)
    assert (loaded.tree(), failing(loaded)) == ({"bank_transaction": 12}, set())


def test_a_case_file_newer_than_the_metadata_is_refused(loaded):
    loaded.meta("DELETE FROM ai_clean_job WHERE id = 2")
    with pytest.raises(Refusal, match="one backup"):
        loaded.clean()


@pytest.mark.parametrize("made_before", [False, True])
def test_the_home_is_private(project, made_before):
    if made_before:
        project.home.root.mkdir(mode=0o755)
    project.load("march.csv", statement())
    assert [
        p for p in (project.home.root, *project.home.root.iterdir()) if stat.S_IMODE(p.stat().st_mode) & 0o077
    ] == []


@pytest.mark.parametrize("case", ["main", "temp", "system", "origin", "2024 (甲) 案.一"])
def test_any_allowed_name_makes_a_working_case(project, case):
    project.load("march.csv", statement(), case)
    assert (project.tree(case), any(audit.check(project.home, case).values())) == ({"bank_transaction": 6}, False)


def test_removing_a_file_leaves_nothing_of_it(either_project):
    project = either_project
    project.load("march.csv", statement())
    job = project.load("stock.csv", stock_list())
    project.load("copy.csv", stock_list())
    assert removing.remove_file(project.home, job.file_id) == [job.sheet_id]
    assert [one.file_name for one in project.jobs()] == ["march.csv"]
    assert project.sql("FROM information_schema.tables WHERE table_name LIKE '%ai_t1'") == []
    assert (project.meta("SELECT id FROM ai_clean_template"), len(stored(project))) == ([], 1)
    assert (project.tree(), failing(project)) == ({"bank_transaction": 6}, set())


def test_removing_a_case_spares_what_another_case_shares(either_project):
    project = either_project
    for case in ("default", "甲案"):
        project.load("stock.csv", stock_list(), case)
    project.load("march.csv", statement(), "甲案")
    removing.remove_case(project.home, "甲案")
    assert not project.home.case_path("甲案").exists()
    for table in ("file_info", "ai_clean_job", "ai_clean_batch"):
        assert project.meta(f"SELECT DISTINCT case_id FROM {table}") == [("default",)]
    assert (project.tree(), len(stored(project)), failing(project)) == ({"ai_t1": 5}, 1, set())


def test_stats_count_what_needed_no_person(loaded):
    loaded.load("april.csv", statement(first=6))
    found = stats.stats(loaded.home)
    assert (found.blocks, found.automatic_rate, found.replay_rate, found.exits["B"]) == (4, 0.75, 1 / 3, 1)


def test_a_backup_restores_at_another_path(either_project, request, tmp_path, monkeypatch):
    project = either_project
    job = project.load("march.csv", statement())
    project.home.engine.dispose()
    shutil.move(project.home.root, tmp_path / "restored")
    monkeypatch.setenv("AICLEAN_HOME", str(tmp_path / "restored"))
    if url := os.environ.get("AICLEAN_DATABASE_URL"):
        server = request.getfixturevalue("postgres")
        dump = subprocess.run([server.bin / "pg_dump", url], capture_output=True, check=True).stdout
        monkeypatch.setenv("AICLEAN_DATABASE_URL", url := server.new_database())
        subprocess.run([server.bin / "psql", "-q", "-v", "ON_ERROR_STOP=1", url], input=dump, check=True)
    (tmp_path / "elsewhere").mkdir()
    with Project(tmp_path / "elsewhere") as restored:
        assert failing(restored) == set()
        restored.rerun(job.sheet_id)
        assert restored.load("april.csv", statement(first=6)).matched_by == "fingerprint"
        assert (restored.tree(), failing(restored)) == ({"bank_transaction": 12}, set())


def test_a_batch_frees_its_blocks_without_waiting_for_the_collector(project):
    gc.collect(), gc.disable()
    try:
        project.write("march.csv", statement()), project.write("stock.csv", stock_list())
        project.clean()
        assert [one for one in gc.get_objects() if type(one) is Stack] == []
    finally:
        gc.enable()
