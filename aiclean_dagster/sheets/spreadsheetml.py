"""Excel 2003's XML workbooks, which web applications often send under the name .xls."""

from datetime import datetime
from typing import IO

from aiclean_dagster.sheets.draft import LAST_COLUMN, Book, Sheet
from aiclean_dagster.sheets.elements import Element, stream_elements
from aiclean_dagster.sheets.looks import PLAIN, Kind, Look, look_of
from aiclean_dagster.sheets.numbers import is_spelled_out, serial_days
from aiclean_dagster.sheets.oddities import Oddity

SS = "{urn:schemas-microsoft-com:office:spreadsheet}"
_DATA = SS + "Data"
_EXCEL = "{urn:schemas-microsoft-com:office:excel}"
_NAMED_FORMATS = {
    "General Date": Look(Kind.DATETIME),
    **dict.fromkeys(["Long Date", "Medium Date", "Short Date"], Look(Kind.DATE)),
    **dict.fromkeys(["Long Time", "Medium Time", "Short Time"], Look(Kind.TIME)),
    **dict.fromkeys(["General Number", "Currency", "Euro Currency", "Fixed", "Standard", "Percent"], PLAIN),
    **dict.fromkeys(["Scientific", "Yes/No", "True/False", "On/Off"], PLAIN),
}


def read_spreadsheetml(source: IO[bytes], book: Book) -> None:
    looks: dict[str | None, Look] = {}
    whole = [SS + "Style", SS + "Column", SS + "Row", _EXCEL + "Visible", _EXCEL + "Date1904"]
    readers = []
    for element in stream_elements(source, [SS + "Worksheet"], whole):
        if element.tag == SS + "Style":
            style = _attributes(element)
            looks[style.get("ID")] = _look(element) or looks.get(style.get("Parent"), PLAIN)
        elif element.tag == _EXCEL + "Date1904":
            book.from_1904 = True
        elif element.tag == SS + "Worksheet":
            readers.append(_SheetReader(book.sheet(_attributes(element).get("Name", "")), looks))
        elif element.tag == SS + "Column":
            readers[-1].read_column(element)
        elif element.tag == SS + "Row":
            readers[-1].read_row(element)
        elif readers:
            readers[-1].sheet.hidden = "Hidden" in (element.text or "")


def _attributes(element: Element) -> dict[str, str]:
    """By bare name, since hand-made files write them with or without their namespace."""
    return {name.removeprefix(SS): value for name, value in element.items()}


def _look(style: Element) -> Look | None:
    if (number_format := style.find(SS + "NumberFormat")) is None:
        return None
    code = _attributes(number_format).get("Format", "")
    return _NAMED_FORMATS.get(code) or look_of(code)


class _SheetReader:
    def __init__(self, sheet: Sheet, looks: dict[str | None, Look]) -> None:
        self.sheet, self._looks = sheet, looks
        self._column_styles: dict[int, str | None] = {}
        self._row = self._column = 0

    def read_column(self, element: Element) -> None:
        column = _attributes(element)
        first = int(column.get("Index") or self._column + 1)
        self._column = min(first + int(column.get("Span") or 0), LAST_COLUMN)
        self._column_styles |= dict.fromkeys(range(first, self._column + 1), column.get("StyleID"))
        if column.get("Hidden") == "1":
            self.sheet.hide_cols(first, self._column)

    def read_row(self, element: Element) -> None:
        line = _attributes(element)
        row, last_col = int(line.get("Index") or self._row + 1), 0
        self._row = row + int(line.get("Span") or 0)
        if line.get("Hidden") == "1":
            self.sheet.hidden_rows.append(row)
        for child in element.iterchildren(SS + "Cell"):
            cell = _attributes(child)
            col = int(cell.get("Index") or last_col + 1)
            last_row, last_col = row + int(cell.get("MergeDown") or 0), col + int(cell.get("MergeAcross") or 0)
            if last_row != row or last_col != col:
                self.sheet.merged.append((row, col, last_row, last_col))
            style = cell.get("StyleID") or line.get("StyleID") or self._column_styles.get(col)
            self._read_cell(child, row, col, self._looks.get(style, PLAIN))

    def _read_cell(self, cell: Element, row: int, col: int, look: Look) -> None:
        text = kind = ""
        for data in cell:
            if data.tag == _DATA:
                text = "".join(data.itertext()) if len(data) else data.text or ""
                kind = _attributes(data).get("Type", "")
        if not text and kind != "String" and (formula := _attributes(cell).get("Formula")):
            self.sheet.oddities.note(Oddity.UNCALCULATED_FORMULAS, row, col)
            text, kind = "=" + formula.removeprefix("="), "String"
        try:
            self._read_typed(row, col, text, kind, look)
        except ValueError:
            # Export tools declare a type for a whole column, and then write "" or "N/A" in it.
            self.sheet.put(row, col, text)

    def _read_typed(self, row: int, col: int, text: str, kind: str, look: Look) -> None:
        if kind == "Number" and is_spelled_out(text):
            self.sheet.put(row, col, text, numeric=True)
        elif kind == "Number":
            self.sheet.put_number(row, col, float(text), look)
        elif kind == "DateTime":
            days = serial_days(datetime.fromisoformat(text.strip()), self.sheet.book.from_1904)
            self.sheet.put_number(row, col, days, Look(Kind.DATE) if look.kind is Kind.NUMBER else look)
        elif kind == "Boolean":
            self.sheet.put_code(row, col, int(text), is_error=False)
        else:
            self.sheet.put(row, col, text)
