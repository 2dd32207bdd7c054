import pytest

from aiclean_dagster.probe import probe
from tests.probe.accounting import assert_accounted_for
from tests.probe.drawn import LETTERS, drawn_sheets


@pytest.mark.parametrize("sheet", list(drawn_sheets()), ids=lambda sheet: sheet.name)
def test_every_row_gets_its_role_and_every_column_its_label(sheet):
    blocks = probe(sheet.grid)
    roles = {
        no: "?" if wanted == "?" else "".join(LETTERS[role] for block in blocks if (role := block.role_of(no)))
        for no, wanted in sheet.roles.items()
    }
    labels = [[header.label for header in block.headers] for block in blocks if not block.skip]
    assert roles == sheet.roles
    assert labels == sheet.labels or (sheet.labels == [["*"]] and len(labels) == 1)
    assert not any(block.question for block in blocks)
    assert_accounted_for(sheet.grid, blocks)
