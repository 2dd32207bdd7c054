"""What a person should know about a sheet's cells, summed up as one finding of each kind."""

from collections import defaultdict
from enum import Enum

import numpy as np
import pyarrow.compute as pc

from aiclean_dagster.domain.addresses import column_letters
from aiclean_dagster.domain.base import Finding, say
from aiclean_dagster.sheets.arrays import Ints, byte_lengths, to_mask
from aiclean_dagster.sheets.cells import Cells
from aiclean_dagster.sheets.numbers import DIGITS

NAMED = 5
# Stands in a cell whose formula has neither a stored value nor a text that can be shown.
UNKNOWN_FORMULA = "=?"

_ERROR = r"^(#(N/A|NAME\?|GETTING_DATA|(NULL|DIV/0|VALUE|REF|NUM|SPILL|CALC|FIELD|BLOCKED|CONNECT)!)|Err:\d{3})$"
# What Excel writes to a csv for a number of eleven digits or more.
_SCIENTIFIC = r"^\s*\d(\.\d+)?[Ee]\+0?[1-3]\d\s*$"
_ZEROED = r"^(\d{15}0+|\d{16,17}00+)$"


class Oddity(Enum):
    """A finding's code is the name in lower case; the value is its wording in English and Chinese."""

    ERROR_CELLS = (
        "Excel errors such as #REF! stand in place of values: {}.",
        "以下单元格是 #REF! 之类的错误值，而不是数据：{}。",
    )
    UNCALCULATED_FORMULAS = (
        "Formulas have no stored value: {}. Open the file in Excel and save it to calculate them.",
        "以下公式没有保存计算结果：{}。请用 Excel 打开并保存，以算出结果。",
    )
    TRUNCATED_IDENTIFIERS = (
        "Long numbers seem to have lost their last digits in Excel: {}. If they are identifiers, get them as text.",
        "以下长数字的末几位可能已被 Excel 舍去：{}。如果是账号或证件号，请重新以文本格式导出。",
    )
    HIDDEN_ROWS = ("Hidden rows were read like any other: {}.", "以下隐藏行已照常读取：{}。")
    HIDDEN_COLUMNS = ("Hidden columns were read like any other: {}.", "以下隐藏列已照常读取：{}。")
    COVERED_CELLS = (
        "Values that a merged range hides were read like any other: {}.",
        "以下被合并单元格遮住的值已照常读取：{}。",
    )
    EXTRA_CELLS = (
        "Rows have more cells than their neighbours, so a separator inside a value may have shifted them: {}.",
        "以下行的单元格比相邻行多，可能是内容中的分隔符造成了错位：{}。",
    )


HIDDEN_SHEET = Finding(
    code="hidden_sheet",
    text=say("This hidden sheet was read like any other.", "此工作表是隐藏的，已照常读取。"),
)


class Oddities:
    """The odd places of one sheet. Several threads may add to it."""

    def __init__(self) -> None:
        self._places: dict[Oddity, list[tuple[Ints, Ints]]] = defaultdict(list)

    def note(self, oddity: Oddity, rows: Ints | int = 0, cols: Ints | int = 0) -> None:
        """Record cells; or whole rows or columns, by leaving the other out."""
        if np.size(rows) and np.size(cols):
            all_rows, all_cols = np.broadcast_arrays(np.atleast_1d(rows), cols)
            self._places[oddity].append((all_rows, all_cols))

    def search_text(self, cells: Cells, content: bytes) -> None:
        """Note the errors and cut-off numbers that show in these cells, whose joined text is `content`."""
        if b"#" in content or b"Err:" in content:
            self._note_matches(Oddity.ERROR_CELLS, cells, _ERROR)
        if b"+" in content and (b"E+" in content or b"e+" in content):
            self._note_matches(Oddity.TRUNCATED_IDENTIFIERS, cells, _SCIENTIFIC)

    def search_numbers(self, cells: Cells) -> None:
        if (long := byte_lengths(cells.text) > DIGITS).any():
            self._note_matches(Oddity.TRUNCATED_IDENTIFIERS, cells.where(long), _ZEROED)

    def _note_matches(self, oddity: Oddity, cells: Cells, pattern: str) -> None:
        found = to_mask(pc.match_substring_regex(cells.text, pattern))
        self.note(oddity, cells.rows[found], cells.cols[found])

    def findings(self) -> list[Finding]:
        return [_finding(oddity, self._places[oddity]) for oddity in Oddity if oddity in self._places]


def _finding(oddity: Oddity, places: list[tuple[Ints, Ints]]) -> Finding:
    rows, cols = (np.concatenate(part) for part in zip(*places, strict=True))
    first = np.lexsort((cols, rows))[:NAMED]
    names = [f"{column_letters(int(cols[i]))}{rows[i] or ''}" for i in first]
    more = len(rows) - len(names)
    en, zh = oddity.value
    text = say(
        en.format(", ".join(names) + (f" and {more:,} more" if more else "")),
        zh.format("、".join(names) + (f" 等 {len(rows):,} 处" if more else "")),
    )
    every = tuple(sorted(rows.tolist())) if oddity is Oddity.EXTRA_CELLS else ()
    return Finding(code=oddity.name.lower(), text=text, row_no=int(rows[first[0]]) or None, rows=every)
