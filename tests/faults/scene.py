"""The inputs that the fault tests load, and what a sound home looks like afterwards."""

from aiclean_dagster.domain.status import IN_FLIGHT
from aiclean_dagster.pipeline import audit
from tests.project import ambiguous_statement, statement, stock_list

TREE = {"bank_transaction": 90, "ai_t1": 45}


def write_inputs(project):
    project.write("march.xlsx", statement(50))
    project.write("april.csv", statement(40, first=50))
    project.write("stock.csv", stock_list(25))
    project.write("more-stock.xlsx", stock_list(20, first=25))
    project.write("unclear.csv", ambiguous_statement())


def assert_sound(project, tree=TREE):
    """No row is lost or doubled, no job is stuck, and the audit finds nothing."""
    assert project.tree() == tree
    for table, rows in tree.items():
        assert project.count(f"(SELECT DISTINCT sheet_id, row_no FROM {table})") == rows
    assert [job.id for job in project.jobs() if job.status in IN_FLIGHT] == []
    assert {name: problems for name, problems in audit.check(project.home, "default").items() if problems} == {}
