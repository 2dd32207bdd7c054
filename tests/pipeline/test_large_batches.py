"""A batch that outgrows its budgets: it goes to disk and is worked on in parts, and none of that shows."""

import gc
from unittest.mock import DEFAULT, Mock

import pyarrow as pa
import pytest

from aiclean_dagster import sheets
from aiclean_dagster.domain.block import Block
from aiclean_dagster.domain.rule import Verdict
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.library import ledger
from aiclean_dagster.pipeline import audit, cleaning, judge, landing, queries, shelf, work
from aiclean_dagster.probe import probe
from aiclean_dagster.store import loading
from tests.project import ambiguous_statement, statement, stock_list

BUDGETS = (
    (shelf.Shelf.__init__, "__defaults__", (0,)),
    (shelf, "_COPIED_ROWS", 5),
    (work, "_WAVE_BLOCKS", 4),
    (judge, "_WAVE_CELLS", 60),
    (landing, "_LOADED_CELLS", 100),
    (ledger, "_COMPARED_ROWS", 4),
)


def shrink_budgets(monkeypatch):
    for budget in BUDGETS:
        monkeypatch.setattr(*budget)


def outcome(project, case):
    jobs = [queries.job(project.home, job.id) for job in project.clean(case=case)]
    told = [
        (job.status, job.rows_loaded, job.reports, job.block, job.layout, job.verdict and job.verdict.gates)
        for job in jobs
    ]
    findings = [[(one.code, one.row_no, one.text.en[:7]) for one in job.findings] for job in jobs]
    own = "* EXCLUDE (ai_job_id, case_id, file_id, sheet_id, create_time)"
    rows = [project.sql(f"SELECT {own} FROM {table} ORDER BY id", case) for table in ("bank_transaction", "ai_t1")]
    assert not any(audit.check(project.home, case).values())
    return told, findings, rows


def test_it_loads_the_same(project, monkeypatch):
    for n in range(6):
        project.write(f"statement-{n}.csv", statement(4 + n, f"622202020000000000{n % 3}", first=n))
    project.write("doubt.csv", ambiguous_statement()), project.write("note.csv", [["本页无数据"]])
    project.write("stock-a.csv", stock_list()), project.write("stock-b.csv", stock_list(9, first=5))
    roomy = outcome(project, "roomy")
    assert sum(code == "overlap" for own in roomy[1] for code, *_ in own) == 3
    shrink_budgets(monkeypatch)
    assert outcome(project, "cramped") == roomy
    assert list(project.home.folder("tmp").iterdir()) == []


def test_a_load_that_fails_between_waves_keeps_the_first_and_can_be_finished(project, monkeypatch):
    for n in range(4):
        project.write(f"{n}.csv", statement(account=f"622202020000000000{n}"))
    with monkeypatch.context() as patch:
        patch.setattr(landing, "_LOADED_BLOCKS", 2)
        patch.setattr(loading, "open_case", Mock(wraps=loading.open_case, side_effect=[DEFAULT, OSError("no space")]))
        jobs = project.clean()
    assert [(job.status, job.rows_loaded) for job in jobs] == [(JobStatus.SUCCESS, 6)] * 2 + [(JobStatus.FAIL, 0)] * 2
    assert all(queries.job(project.home, job.id).verdict for job in jobs)
    project.clean()
    assert project.count("bank_transaction") == 24
    assert not any(audit.check(project.home, "default").values())


@pytest.mark.parametrize("kind", [Block, Verdict])
def test_no_evidence_stays_in_memory_between_steps(project, monkeypatch, kind):
    def alive(step=None):
        gc.collect()
        return sum(type(one) is kind for one in gc.get_objects())

    shrink_budgets(monkeypatch)
    for n in range(5):
        project.write(f"{n}.csv", statement(account=f"622202020000000000{n}"))
    before, counts = alive(), []
    cleaning.clean(project.home, "default", project.read(), on_step=lambda step: counts.append(alive()))
    assert project.count("bank_transaction") == 30
    assert max(counts) <= before


def test_a_file_of_several_accounts_has_one_finding_for_all_their_repeats(project, monkeypatch):
    def mixed(rows):
        header, *lines = statement(rows)[2:]
        return [["本方账号", *header], *([f"622202020000000000{n}", *line] for n in range(8) for line in lines)]

    shrink_budgets(monkeypatch)
    project.load("a.csv", mixed(3))
    [finding] = project.load("b.csv", mixed(5)).findings
    assert (finding.row_no, finding.text.en[:7]) == (2, "24 rows")


def test_the_audit_sees_a_row_that_stands_in_for_another(project):
    project.load("a.csv", statement(70))
    assert audit.row_accounting(project.home, "default") == []
    project.sql("UPDATE bank_transaction SET row_no = 3 WHERE row_no = 67")
    [problem] = audit.row_accounting(project.home, "default")
    assert "from 72 source rows; it should have 70 rows loaded and 3 set aside, from 73" in problem.en


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_worker_lets_go_of_a_files_cells_without_the_collector(project, name):
    path = project.write(name, statement(500))
    gc.collect(), gc.disable()
    try:
        before = pa.total_allocated_bytes()
        [grid] = sheets.read(path, name)
        assert probe(grid) and pa.total_allocated_bytes() > before
        del grid
        assert pa.total_allocated_bytes() <= before
    finally:
        gc.enable()
