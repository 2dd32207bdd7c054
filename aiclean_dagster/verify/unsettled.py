"""Transactions that failed or are still pending, where the table has no `status` to tell them from the rest."""

import numpy as np
import pyarrow.compute as pc

from aiclean_dagster.domain.vocabulary import pattern
from aiclean_dagster.rule.cells import Mask, mentions, to_numpy
from aiclean_dagster.rule.draft import Draft, folded


def unsettled_rows(draft: Draft) -> Mask:
    """The rows whose status says that they moved no money."""
    found = np.zeros(draft.height, bool)
    if "status" not in draft.fields and mentions(draft.headers, "values", "headers", "status"):
        for name, column in draft.columns.items():
            if mentions(folded(column.label), "values", "headers", "status"):
                words = pattern("settlement", "unsettled")
                found |= to_numpy(pc.match_substring_regex(draft.text(name), words, ignore_case=True))
    return found
