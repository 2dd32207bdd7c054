import zipfile

import openpyxl
import pytest
import xlsxwriter
from msoffcrypto.format.ooxml import OOXMLFile

from aiclean_dagster.domain.base import BadInput
from aiclean_dagster.sheets import read
from tests.sheets.builders import MAIN, cells_of, findings_of, named, only_grid, raw_xlsx
from tests.support import write_xlsx

STRINGS = "<si><t>zero</t></si><si/><si><t/></si><si><t>three</t></si>"
SPELLINGS = {
    "usual": '<row r="2"><c r="B2" t="s"><v>3</v></c><c r="C2"><v>1.5</v></c></row>',
    "attribute order": '<row spans="1:3" r="2"><c t="s" s="0" r="B2"><v>3</v></c><c cm="1" r="C2"><v>1.5</v></c></row>',
    "single quotes": "<row r='2'><c r='B2' t='s'><v>3</v></c><c r='C2' t='n'><v>15E-1</v></c></row>",
    "spaced": '<row r = "2">\n <c\n r = "B2" t = "s" >\n <v> 3 </v>\n </c>\n <c r="C2"><v> 1.50 </v></c>\n</row>',
    "no positions": '<row/><row><c/><c t="s"><v>3</v></c><c><v>1.5</v></c></row>',
    "some positions": '<row r="2"><c r="B2" t="s"><v>3</v></c><c><v>1.5</v></c></row>',
    "no row number": '<row><c r="B2" t="s"><v>3</v></c><c r="C2"><v>1.5</v></c></row>',
    "out of order": '<row r="2"><c r="C2"><v>1.5</v></c><c r="B2" t="s"><v>3</v></c></row>',
    "empty values": '<row r="2"><c r="A2" t="s"><v>1</v></c><c r="B2" t="s"><v>3</v></c><c r="C2"><v>1.5</v></c>'
    '<c r="D2"><v/></c><c r="E2" t="s"><v></v></c><c r="F2" t="inlineStr"><is><t xml:space="preserve"/></is></c></row>',
    "rich text": '<row r="2"><c r="B2" t="inlineStr"><is><r><rPr><b/><color rgb="FF000000"/><vertAlign val="x"/></rPr>'
    '<t>th</t></r><r><t xml:space="preserve">ree</t></r><rPh sb="0" eb="1"><t>no</t></rPh></is></c>'
    '<c r="C2"><v>1.5</v></c></row>',
    "cdata and comments": '<row r="2"><!-- <c r="A2"><v>9</v></c> --><c r="B2" t="str"><v><![CDATA[three]]></v></c>'
    '<c r="C2"><v>1.5</v></c></row>',
    "stray prefixes": '<x:row r="2"><x:c r="B2" t="s"><x:v>3</x:v></x:c><y:c r="C2"><y:v>1.5</y:v></y:c></x:row>',
    "untyped text": '<row r="2"><c r="B2"><v>three</v></c><c r="C2"><v>1.5</v></c></row>',
    "formulas": '<row r="2"><c r="A2" t="str"><f>""</f><v></v></c><c r="B2" t="str"><f>A1=" t="</f><v>three</v></c>'
    '<c r="C2"><f t="shared" si="0"/><v>1.5</v></c></row>',
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_the_xml_gives_the_same_cells(file, spelling):
    grid = only_grid(raw_xlsx(file, SPELLINGS[spelling], STRINGS, after='<drawing xmlns:r="r" r:id="missing"/>'))
    assert (cells_of(grid), findings_of(grid)) == ({"B2": "three", "C2": "1.5"}, {})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_namespace_prefixes_and_a_byte_order_mark_make_no_difference(file, encoding):
    sheet = (
        f'<x:worksheet xmlns:x="{MAIN}"><x:sheetData><x:row><x:c t="inlineStr"><x:is><x:t>户名</x:t></x:is></x:c>'
        '</x:row></x:sheetData><x:mergeCells><x:mergeCell ref="A1:AB2" /></x:mergeCells></x:worksheet>'
    )
    grid = only_grid(raw_xlsx(file, sheet=sheet.encode(encoding)))
    assert (cells_of(grid), grid.merged.tolist()) == ({"A1": "户名"}, [[1, 1, 2, 28]])


def test_escapes_become_their_characters_once(file):
    texts = {"&amp;lt;&#20013;&#x6587;": "&lt;中文", "a_x000D_b": "a\rb", "_x005F_x000D_": "_x000D_"}
    rows = "".join(f'<row><c t="inlineStr"><is><t>{text}</t></is></c></row>' for text in texts)
    assert list(cells_of(only_grid(raw_xlsx(file, rows))).values()) == list(texts.values())


def test_dates_stored_as_iso_text_read_like_any_other(file):
    cells = "".join(f'<c t="d"><v>{v}</v></c>' for v in ("2024-03-01T00:00:00", "2024-03-01T09:30:00.000Z", "09:30:00"))
    grid = only_grid(raw_xlsx(file, f"<row>{cells}</row>"))
    assert cells_of(grid) == named([["2024-03-01", "2024-03-01 09:30:00", "09:30:00"]])


@pytest.mark.usefixtures("small_pieces")
def test_a_sheet_read_in_pieces_keeps_every_cell_in_place(file):
    rows = [[f"r{i}", None, str(i)] if i % 7 else [None, f"中{i}"] for i in range(60)]
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for row_no, row in enumerate(rows):
            sheet.write_row(row_no, 0, row)
    assert cells_of(only_grid(file)) == named(rows)


@pytest.mark.usefixtures("small_pieces")
def test_rows_without_numbers_are_counted_across_pieces(file):
    rows = "".join(f"<row><c><v>{i}</v></c></row><row/>" for i in range(40))
    assert cells_of(only_grid(raw_xlsx(file, rows))) == {f"A{2 * i + 1}": str(i) for i in range(40)}


@pytest.mark.usefixtures("small_pieces")
def test_a_long_run_of_formatted_empty_rows_is_not_one_long_row(file, lower_limit):
    lower_limit("ROW_BYTES", 500)
    rows = '<row ht="20"/>' * 200 + "<row><c><v>1</v></c></row>"
    assert cells_of(only_grid(raw_xlsx(file, rows))) == {"A201": "1"}


@pytest.mark.usefixtures("small_pieces")
def test_rows_stored_out_of_order_are_put_in_order(file):
    places = [(col, row) for col in "AB" for row in range(20, 0, -1)]
    grid = only_grid(raw_xlsx(file, "".join(f'<row r="{r}"><c r="{c}{r}"><v>{r}</v></c></row>' for c, r in places)))
    assert grid.cells["row_no"].to_pylist() == list(range(1, 21))
    assert cells_of(grid) == {f"{col}{row}": str(row) for col, row in places}


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        ({"rows": '<row><c r="A1"><v>1</v></c><c r="A1"><v>2</v></c></row>'}, "two values in one cell"),
        ({"rows": '<row><c t="s"><v>7</v></c></row>'}, "damaged"),
        ({"sheet": "<worksheet><sheetData><row><c><v>1</v></c></row><row><c><v>2"}, "cut short"),
    ],
)
def test_a_sheet_that_would_lose_a_value_is_refused(file, parts, reason):
    with pytest.raises(BadInput, match=reason):
        only_grid(raw_xlsx(file, **parts))


def test_a_sheet_that_fails_its_checksum_is_refused(file):
    with zipfile.ZipFile(raw_xlsx(file, "<row><c><v>1</v></c></row>")) as archive:
        checksum = archive.getinfo("xl/s.xml").CRC.to_bytes(4, "little")
    file.write_bytes(file.read_bytes().replace(checksum, bytes(4)))
    with pytest.raises(BadInput, match="damaged"):
        only_grid(file)


def test_a_stray_cell_in_the_last_corner_costs_one_row_and_column(file):
    rows = '<row r="1"><c r="A1"><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>2</v></c></row>'
    grid = only_grid(raw_xlsx(file, rows))
    assert grid.cells.to_pydict() == {"row_no": [1, 1048576], "c1": ["1", None], "c16384": [None, "2"]}


def test_errors_and_uncalculated_formulas_show_and_are_reported(file):
    grid = only_grid(write_xlsx(file, [[1], ["#REF!"], ["=A1&A2"], *[["#N/A"]] * 7]))
    assert [cells_of(grid)[cell] for cell in ("A2", "A3")] == ["#REF!", "=A1&A2"]
    assert findings_of(grid) == {"error_cells": 2, "uncalculated_formulas": 3}
    assert "A2, A4, A5, A6, A7 and 3 more" in grid.facts.findings[0].text.en


@pytest.mark.parametrize(("stored", "shown"), [((0, 0), ["=1+1", "=1+1"]), ((0, 2), ["0", "2"])])
def test_zeros_are_placeholders_only_if_no_formula_has_another_value(file, stored, shown):
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for row, value in enumerate(stored):
            sheet.write_formula(row, 0, "=1+1", None, value)
    assert list(cells_of(only_grid(file)).values()) == shown


def test_hidden_rows_columns_and_sheets_are_read_and_reported(file):
    book = openpyxl.Workbook()
    for row in (["a", "b"], [" "], ["c", "d"]):
        book.active.append(row)
    book.active.row_dimensions[2].hidden = book.active.row_dimensions[3].hidden = True
    book.active.column_dimensions["B"].hidden = True
    book.create_sheet("空").sheet_state = "veryHidden"
    book.save(file)
    shown, hidden = read(file, "x")
    assert cells_of(shown) == {"A1": "a", "B1": "b", "A3": "c", "B3": "d"}
    assert findings_of(shown) == {"hidden_rows": 3, "hidden_columns": None}
    assert (hidden.facts.name, hidden.facts.hidden, findings_of(hidden)) == ("空", True, {"hidden_sheet": None})
    assert hidden.cells.to_pydict() == {"row_no": []}


def test_a_merged_value_counts_once_and_other_covered_values_are_reported(file):
    rows = "".join(f"<row><c><v>{a}</v></c><c><v>{b}</v></c></row>" for a, b in [(5, 5), (5, 5), (7, 1), (8, 1)])
    merges = '<mergeCells><mergeCell ref="A1:B2"/><mergeCell ref="A3:A4"/></mergeCells>'
    grid = only_grid(raw_xlsx(file, rows, after=merges))
    assert grid.cells.to_pydict() == {"row_no": [1, 3, 4], "c1": ["5", "7", "8"], "c2": [None, "1", "1"]}
    assert findings_of(grid) == {"covered_cells": 4}


def test_an_encrypted_workbook_opens_with_its_password_only(tmp_path, file):
    with write_xlsx(tmp_path / "plain.xlsx", [["秘密"]]).open("rb") as plain, file.open("wb") as locked:
        OOXMLFile(plain).encrypt("口令1", locked)
    assert cells_of(only_grid(file, ["wrong", "口令1"])) == {"A1": "秘密"}
    with pytest.raises(BadInput, match="--password"):
        only_grid(file)
