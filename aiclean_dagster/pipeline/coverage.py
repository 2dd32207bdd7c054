"""What a case holds for each account."""

from aiclean_dagster.library import coverage as statements
from aiclean_dagster.library import ledger, templates
from aiclean_dagster.library.coverage import Coverage
from aiclean_dagster.store import casefile
from aiclean_dagster.store.home import Home


def coverage(home: Home, case: str, wait_seconds: float | None = None) -> list[Coverage]:
    """For each account and currency of each table of transactions: dates held, missing periods, balance breaks."""
    if not home.case_path(case).exists():
        return []
    ledgers = [template for template in templates.load(home) if ledger.is_ledger(template)]
    with casefile.open_case(home, case, wait_seconds=wait_seconds) as db:
        present = casefile.tables(db)
        return [one for template in ledgers if template.name in present for one in statements.coverage(db, template)]
