"""xls, xlsb, ods, and the XML and HTML that pass for xls."""

import struct
from pathlib import Path

import pytest
import xlwt

from aiclean_dagster.domain.base import BadInput
from aiclean_dagster.sheets import read
from tests.sheets.builders import cells_of, findings_of, named, only_grid, raw_ods, sample_xlsb, spreadsheetml, write

# Saved by LibreOffice, since no Python library writes an encrypted xls or calculates formulas.
SAVED = Path(__file__).parent / "saved"


def test_xls_keeps_its_merges_errors_and_hidden_parts(file):
    book = xlwt.Workbook()
    sheet = book.add_sheet("流水")
    sheet.write_merge(0, 0, 1, 3, "标题")
    for col, value in enumerate([1, -2, 0.25, 12.34, xlwt.Formula("A3+B3")]):
        sheet.write(2, col, value)
    sheet.row(65535).set_cell_error(255, "#REF!")
    sheet.row(2).hidden = sheet.col(1).hidden = True
    book.add_sheet("隐").visibility = 1
    book.save(file)
    grid, hidden = read(file, "x")
    assert cells_of(grid) == named([["", "标题"], [], ["1", "-2", "0.25", "12.34", "=?"]]) | {"IV65536": "#REF!"}
    assert grid.merged.tolist() == [[1, 2, 1, 4]]
    assert findings_of(grid) == {
        "error_cells": 65536,
        "uncalculated_formulas": 3,
        "hidden_rows": 3,
        "hidden_columns": None,
    }
    assert hidden.facts.hidden


def test_only_an_xls_formula_is_reported_as_uncalculated_not_a_plain_zero(file):
    book = xlwt.Workbook()
    book.add_sheet("plain").write(0, 0, 0)
    sheet = book.add_sheet("formulas")
    sheet.write(0, 0, xlwt.Formula("1+1"))
    sheet.write(0, 1, 0)
    book.save(file)
    plain, formulas = read(file, "x")
    assert (cells_of(plain), findings_of(plain)) == ({"A1": "0"}, {})
    assert (cells_of(formulas), findings_of(formulas)) == ({"A1": "=?", "B1": "0"}, {"uncalculated_formulas": 1})


@pytest.mark.parametrize(("name", "passwords"), [("write_protected.xls", []), ("password.xls", ["no", "secret"])])
def test_an_encrypted_xls_opens_with_its_formula_results(name, passwords):
    grid = only_grid(SAVED / name, passwords)
    assert cells_of(grid) == named([["户名", "2.5", "5", "户名!", "TRUE", "#DIV/0!"]])


def test_a_wrong_password_is_named_as_the_reason():
    with pytest.raises(BadInput, match="none of the given passwords"):
        only_grid(SAVED / "password.xls", ["no"])


def test_an_excel_2_file_without_a_code_page_is_read_as_chinese(file):
    records = [
        (0x09, struct.pack("<HH", 2, 0x10)),
        (0x04, struct.pack("<HH3xB", 0, 0, 4) + "户名".encode("gbk")),
        (0x03, struct.pack("<HH3xd", 1, 1, 12.5)),
        (0x0A, b""),
    ]
    write(file, b"".join(struct.pack("<HH", kind, len(body)) + body for kind, body in records))
    assert cells_of(only_grid(file)) == {"A1": "户名", "B2": "12.5"}


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_a_bare_list_of_cells_as_web_scripts_write_it_is_read(file, encoding):
    text = "交易日期".encode(encoding)
    begin = struct.pack("<6H", 0x809, 8, 0, 0x10, 0, 0)
    label = struct.pack("<6H", 0x204, 8 + len(text), 0, 0, 0, len(text)) + text
    number = struct.pack("<5Hd", 0x203, 14, 1, 1, 0, 12.5)
    write(file, begin + label + number + struct.pack("<HH", 0x0A, 0))
    assert cells_of(only_grid(file)) == {"A1": "交易日期", "B2": "12.5"}


def test_xlsb_is_read_with_its_formats_and_oddities(file):
    grid = only_grid(sample_xlsb(file))
    assert cells_of(grid) == named([["标题"], [], ["2024-03-01", "0012", "-12.34", "备注"], ["#REF!", "TRUE", "0.3"]])
    assert (grid.facts.name, grid.merged.tolist()) == ("流水", [[1, 1, 1, 4]])
    assert findings_of(grid) == {"error_cells": 4, "hidden_rows": 4, "hidden_columns": None}


ODS_TABLE = """<table:table table:name="流水" table:style-name="gone">
<table:table-column/><table:table-column table:visibility="collapse"/>
<table:table-row>
 <table:table-cell table:number-columns-spanned="2" office:value-type="string">
  <office:annotation><text:p>a comment</text:p></office:annotation>
  <text:p>a<text:s text:c="2"/><text:span>b</text:span></text:p><text:p>c</text:p></table:table-cell>
 <table:covered-table-cell/><table:table-cell table:formula="of:=1+1"/></table:table-row>
<table:table-row table:number-rows-repeated="2" table:visibility="filter">
 <table:table-cell table:number-columns-repeated="2" office:value-type="float" office:value="12">
  <text:p>0012</text:p></table:table-cell></table:table-row>
<table:table-row>
 <table:table-cell office:value-type="percentage" office:value="0.125"><text:p>13%</text:p></table:table-cell>
 <table:table-cell office:value-type="date" office:date-value="2024-03-01"><text:p>1/3/24</text:p></table:table-cell>
 <table:table-cell office:value-type="time" office:time-value="PT26H03M04S"/></table:table-row>
<table:table-row table:number-rows-repeated="1048571"><table:table-cell table:number-columns-repeated="16384"/>
</table:table-row>
<table:table-row><table:table-cell table:number-columns-repeated="16383"/>
 <table:table-cell><text:p>far</text:p></table:table-cell></table:table-row></table:table>"""


def test_ods_is_read_with_its_repeats_and_oddities(file):
    style = '<style:style style:name="gone"><style:table-properties table:display="false"/></style:style>'
    grid = only_grid(raw_ods(file, ODS_TABLE, style))
    rows = [["a  b\nc", "", "=1+1"], ["0012"] * 2, ["0012"] * 2, ["0.125", "2024-03-01", "26:03:04"]]
    assert cells_of(grid) == named(rows) | {"XFD1048576": "far"}
    assert grid.merged.tolist() == [[1, 1, 1, 2]]
    assert set(findings_of(grid)) == {"hidden_sheet", "uncalculated_formulas", "hidden_rows", "hidden_columns"}


XML_BOOK = """<Styles><Style ss:ID="code"><NumberFormat ss:Format="0000"/></Style>
<Style ss:ID="span"><NumberFormat ss:Format="[h]:mm:ss"/></Style>
<Style ss:ID="money"><NumberFormat ss:Format="Standard"/></Style></Styles>
<Worksheet ss:Name="流水"><Table>
<Row><Cell ss:MergeAcross="1"><Data ss:Type="String">标题</Data></Cell><Cell ss:Formula="=R[1]C"/></Row>
<Row ss:Index="3" ss:Hidden="1"><Cell ss:StyleID="code"><Data ss:Type="Number">12</Data></Cell>
<Cell ss:Index="3"><Data ss:Type="DateTime">2024-03-01T09:30:00.000</Data></Cell>
<Cell ss:StyleID="span"><Data ss:Type="DateTime">1900-01-01T02:03:04.000</Data></Cell></Row>
<Row><Cell ss:StyleID="money"><Data ss:Type="Number">1.5</Data></Cell><Cell><Data ss:Type="Number">--</Data></Cell>
<Cell><Data ss:Type="Number">6222021234567890123</Data></Cell></Row></Table></Worksheet>
<Worksheet ss:Name="隐"><WorksheetOptions xmlns="urn:schemas-microsoft-com:office:excel">
<Visible>SheetHidden</Visible></WorksheetOptions></Worksheet>"""


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
def test_excel_2003_xml_is_read_whatever_encoding_it_declares(file, encoding):
    grid, hidden = read(write(file, spreadsheetml(XML_BOOK), encoding), "x")
    assert cells_of(grid) == named(
        [
            ["标题", "", "=R[1]C"],
            [],
            ["0012", "", "2024-03-01 09:30:00", "26:03:04"],
            ["1.5", "--", "6222021234567890123"],
        ]
    )
    assert findings_of(grid) == {"uncalculated_formulas": 1, "hidden_rows": 3}
    assert (grid.merged.tolist(), hidden.facts.hidden) == ([[1, 1, 1, 2]], True)


PAGE = """<html><head><title>no</title><style>td {}</style></head><body><h1>交易 <b>明细</b></h1>户名：张三<!-- no -->
<table><tr><th rowspan=2>日期<th colspan="2">金额<tr><th>收入<th>支出<br>(元)
<tr><td>2024-03-01</td><td x:num="1234.567">1,234.57</td><td>&nbsp;</td></tr>
<tr style="display: none"><td>="0012"</td><td rowspan="9">a &amp; b</td></tr></table>
<table><tr><th>卡号</th><th>状态</th></tr></table></body></html>"""
PAGE_ROWS = [
    *[["交易 明细"], ["户名：张三"], ["日期", "金额"], ["", "收入", "支出\n(元)"]],
    *[["2024-03-01", "1234.567"], ["0012", "a & b"], [], ["卡号", "状态"]],
]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030"])
def test_a_web_page_is_one_sheet_of_its_tables_and_text(file, encoding):
    grid = only_grid(write(file, PAGE, encoding))
    assert cells_of(grid) == named(PAGE_ROWS)
    assert (grid.merged.tolist(), findings_of(grid)) == ([[3, 1, 4, 1], [3, 2, 3, 3]], {"hidden_rows": 6})


def test_a_table_that_only_frames_another_is_looked_through(file):
    page = "<table><tr><td>Title</td></tr><tr><td><table><tr><td>a<td>b<tr><td>1<td>2</table></td></tr></table>"
    assert cells_of(only_grid(write(file, page))) == named([["Title"], ["a", "b"], ["1", "2"]])
