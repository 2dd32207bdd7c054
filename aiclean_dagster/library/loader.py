"""The library's loader, which alone writes business tables, and the library's nodes in the tree."""

from collections.abc import Iterable, Sequence

from aiclean_dagster.domain.base import Text
from aiclean_dagster.domain.template import Template
from aiclean_dagster.library import ledger
from aiclean_dagster.store import casefile, loading, tree
from aiclean_dagster.store.casefile import CaseFile
from aiclean_dagster.store.home import Home
from aiclean_dagster.store.loading import Parcel


def load(home: Home, case: str, waves: Iterable[Sequence[Parcel]]) -> dict[int, Text]:
    """Serve one request: all of a batch's exact and exit-A blocks. Returns the reason for each job that failed."""
    return loading.land(home, case, waves, _prepare)


def _prepare(db: CaseFile, template: Template, unpivoted: bool) -> None:
    casefile.ensure_table(db, template, unpivoted)
    if ledger.is_ledger(template):
        ledger.make_settled_view(db, template)


def nodes(db: CaseFile, library: Sequence[Template]) -> list[tree.Node]:
    """A node for each of these business tables that has rows."""
    return [
        tree.Node(template.id, tree.ROOT, "table", template.name, template.label, count)
        for template in library
        if template.id and (count := tree.count_rows(db, template.name))
    ]
