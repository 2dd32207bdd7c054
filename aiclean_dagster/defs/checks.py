"""Asset checks. None of them stops a run."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import dagster as dg

from aiclean_dagster.defs.events import SHEETS, TREE
from aiclean_dagster.domain.base import Text
from aiclean_dagster.pipeline import audit
from aiclean_dagster.store import sheets
from aiclean_dagster.store.home import Home

_GAPS = ("balance_gap", "total_mismatch", "closing_mismatch", "count_mismatch")
_SHOWN = 50

ROWS = dg.AssetCheckSpec(
    "rows_accounted_for",
    asset=SHEETS,
    description="Every source row is loaded, set aside or rejected.",
)
GAPS = dg.AssetCheckSpec(
    "reconciled", asset=SHEETS, description="No loaded sheet, in any case, disagrees with its own balance or totals."
)
REVIEW = dg.AssetCheckSpec("none_awaiting_review", asset=SHEETS, description="No sheet, in any case, waits for review.")
COUNTS = dg.AssetCheckSpec("counts_match_tables", asset=TREE, description="Each node counts the rows of its table.")
ON_SHEETS = [ROWS, GAPS, REVIEW]


def evaluate(home: Home, cases: Sequence[str]) -> list[dg.AssetCheckEvaluation]:
    with home.read() as db:
        gaps, waiting = sheets.loaded_with(db, _GAPS), sheets.in_review(db)
    warnings = [_warning(GAPS, gaps), _warning(REVIEW, waiting)]
    return [_audit(ROWS, audit.row_accounting, home, cases), tree_counts(home, cases), *warnings] if cases else warnings


def tree_counts(home: Home, cases: Sequence[str]) -> dg.AssetCheckEvaluation:
    return _audit(COUNTS, audit.tree_counts, home, cases)


def as_result(found: dg.AssetCheckEvaluation) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        asset_key=found.asset_key,
        check_name=found.check_name,
        passed=found.passed,
        severity=found.severity,
        metadata=found.metadata,
    )


def after_run(home: Home, cases: Sequence[str]) -> Iterator[dg.AssetCheckResult | dg.AssetCheckEvaluation]:
    """An op gives results for its own asset's checks, and can only report on another's."""
    return (as_result(one) if one.asset_key == SHEETS else one for one in evaluate(home, cases))


def _audit(
    spec: dg.AssetCheckSpec, look: Callable[[Home, str], list[Text]], home: Home, cases: Sequence[str]
) -> dg.AssetCheckEvaluation:
    problems = [f"{case}: {problem}" for case in cases for problem in audit.attempt(look, home, case)]
    metadata: dict[str, Any] = {
        "cases": ", ".join(cases),
        "problems": len(problems),
        "first": "\n".join(problems[:_SHOWN]),
    }
    return dg.AssetCheckEvaluation(spec.asset_key, spec.name, not problems, metadata)


def _warning(spec: dg.AssetCheckSpec, sheet_ids: Sequence[int]) -> dg.AssetCheckEvaluation:
    metadata: dict[str, Any] = {"sheets": len(sheet_ids), "newest": ", ".join(map(str, sheet_ids[-_SHOWN:]))}
    return dg.AssetCheckEvaluation(
        spec.asset_key, spec.name, not sheet_ids, metadata, severity=dg.AssetCheckSeverity.WARN
    )
