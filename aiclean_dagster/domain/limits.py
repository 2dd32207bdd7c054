"""How much one input may hold. Each limit lies above real use; past it, the file is refused with its reason."""

from typing import NamedTuple

from aiclean_dagster.domain.base import BadInput

MB = 1024**2
GB = 1024**3


class Limit(NamedTuple):
    """The most that is allowed of something, and that thing's name in both languages."""

    most: int
    en: str
    zh: str

    def check(self, amount: float) -> None:
        if amount > self.most:
            raise BadInput(
                f"it is past the limit of {self.most:,} {self.en}. Split it, or remove what is not needed.",
                f"超出上限（{self.zh}最多 {self.most:,}）。请拆分文件，或删去不需要的内容。",
            )


FILE_BYTES = Limit(2 * GB, "bytes in a file", "单个文件的字节数")
UNPACKED_BYTES = Limit(4 * GB, "bytes in a workbook once unpacked", "工作簿解压后的字节数")
# HTML, and the parts of a workbook besides its cells, are parsed whole and take many times their size.
DOCUMENT_BYTES = Limit(256 * MB, "bytes in a web page or a workbook's settings", "网页或工作簿设置的字节数")
TEXT_BYTES = Limit(2 * GB - 1, "bytes of cell text in a file", "单个文件中单元格文本的字节数")
ROW_BYTES = Limit(8 * MB, "bytes in a row", "单行的字节数")

ZIP_BYTES = Limit(16 * GB, "bytes in a zip once unpacked", "压缩包解压后的字节数")
ZIP_MEMBERS = Limit(50_000, "files in a zip", "压缩包内的文件数")
ZIP_DEPTH = Limit(5, "zips inside one another", "压缩包的嵌套层数")

# Real sheets pack to a fifth or a fiftieth of their size; only a run of the same bytes packs to a thousandth.
PADDING_BYTES = Limit(64 * MB, "bytes of mere padding in a zip or workbook", "压缩包或工作簿中重复填充的字节数")
GREATEST_PACKING = 500

SHEETS = Limit(2_000, "sheets in a workbook", "工作簿的工作表数")
ROWS = Limit(50_000_000, "rows in a sheet", "工作表的行数")
COLUMNS = Limit(4_096, "filled columns in a sheet", "工作表的非空列数")
RECORD_CELLS = Limit(20_000, "cells in a line of a text file", "文本文件单行的单元格数")
CELLS = Limit(200_000_000, "cells in a file", "单个文件的单元格数")
# A grid has a place for every filled row in every filled column, so cells along a diagonal cost their square.
GAPS = Limit(20_000_000, "empty cells between scattered values", "零散数据之间的空单元格数")
GAPS_ALLOWED_PER_CELL = 20
# An ods file may say that one cell repeats, across columns and down rows.
REPEATED_CELLS = Limit(2_000_000, "cells in long runs of repeats", "大段重复的单元格数")
CELL_LENGTH = Limit(131_072, "characters in a cell", "单元格的字符数")
