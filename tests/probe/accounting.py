import json

from aiclean_dagster.domain.block import Block
from aiclean_dagster.domain.layout import Layout
from aiclean_dagster.structure import straighten


def assert_accounted_for(grid, blocks):
    """Every cell of the sheet is in a data row or set aside, and every block and layout survives JSON."""
    found = {}
    for block in blocks:
        table = straighten(grid, block)
        kept, aside = set(table.rows["row_no"].to_pylist()), set(table.set_aside["row_no"].to_pylist())
        assert not kept & aside
        assert len(kept | aside) == table.rows_read
        assert Block.model_validate_json(block.model_dump_json()) == block
        assert Layout.model_validate_json(table.layout.model_dump_json()) == table.layout
        for row in table.rows.to_pylist():
            found.setdefault(row.pop("row_no"), []).extend(filter(None, row.values()))
        for row in table.set_aside.to_pylist():
            found.setdefault(row["row_no"], []).extend(json.loads(row["cells"]).values())
    for row in grid.cells.to_pylist():
        texts = " ".join(map(str, found[row.pop("row_no")]))
        assert blocks[0].split or all(cell.strip() in texts for cell in row.values() if cell)
