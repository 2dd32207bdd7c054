"""Bad input, and input past a limit, gets a plain reason and no other kind of failure."""

import random
import zipfile

import pytest
import xlwt

from aiclean_dagster.domain.addresses import column_letters
from aiclean_dagster.domain.base import BadInput
from aiclean_dagster.sheets import read
from tests.sheets.builders import only_grid, raw_ods, raw_xlsx, sample_xlsb, spreadsheetml, write, write_zip
from tests.support import write_csv, write_xlsx

ROWS = [["日期", "金额", "摘要"], *([f"2024-03-0{day}", day * 1.5, 'a, "b"'] for day in range(1, 9))]


def write_xls(path, rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    for row_no, row in enumerate(rows):
        for col, value in enumerate(row):
            sheet.write(row_no, col, value)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"%PDF-1.7\n1 0 obj", "not a spreadsheet"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + random.Random(1).randbytes(500), "not a spreadsheet"),
        (bytes(4096), "not a spreadsheet"),
        (b'[{"a": 1, "b": 2}]', "not a spreadsheet"),
        (b'<?xml version="1.0"?><invoice/>', "not a spreadsheet"),
        (b"<html><body>Please log in</body></html>", "without a table"),
        (b"<html><table><tr><td>1</td></tr><tr><td>12", "cut short"),
        (spreadsheetml("<Worksheet><Table><Row/></Table></Worksheet>")[:-20], "cut short"),
        (b"Rar!\x1a\x07\x00", "Unpack it"),
    ],
)
def test_what_is_not_a_whole_spreadsheet_is_refused_by_name(file, content, reason):
    with pytest.raises(BadInput, match=f"^a.zip/march.xls cannot be read: .*{reason}") as refusal:
        read(write(file, content), "a.zip/march.xls")
    assert refusal.value.text.zh.startswith("无法读取 a.zip/march.xls")


def test_a_missing_file_and_a_word_document_are_refused(file):
    with pytest.raises(BadInput, match="no such file"):
        only_grid(file)
    with pytest.raises(BadInput, match="not a spreadsheet"):
        only_grid(write_zip(file, {"[Content_Types].xml": "<Types/>", "word/document.xml": "<document/>"}))


@pytest.mark.parametrize("writer", [write_xlsx, write_xls])
@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_a_truncated_workbook_is_refused(file, writer, share):
    whole = writer(file, ROWS * 20).read_bytes()
    with pytest.raises(BadInput, match="cut short"):
        only_grid(write(file, whole[: int(len(whole) * share)]))


def mutated(content, dice):
    damaged = bytearray(content)
    for _ in range(dice.randint(1, 4)):
        at = dice.randrange(len(damaged))
        damaged[at : at + dice.choice([0, 1, 1, 8])] = bytes([dice.choice([*b'\0\xff<>"9', dice.randrange(256)])])
    return bytes(damaged)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("writer", [write_xlsx, write_xls, write_csv, lambda path, _: sample_xlsb(path)])
def test_damaged_bytes_give_a_sound_grid_or_a_refusal(file, writer, capsys):
    dice, whole, parts = random.Random(7), writer(file, ROWS).read_bytes(), {}
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            parts = {name: archive.read(name) for name in archive.namelist() if "theme" not in name}
    refused = 0
    for attempt in range(120):
        if parts and attempt % 4:
            # Damage inside a part gets past the zip's checksum, to the parsers.
            name = dice.choice([name for name in parts if name.startswith("xl/")])
            write_zip(file, parts | {name: mutated(parts[name], dice)})
        else:
            write(file, mutated(whole, dice))
        try:
            for grid in read(file, "x"):
                grid.cells.validate(full=True)
                rows = grid.cells["row_no"].to_pylist()
                assert rows == sorted(set(rows))
        except BadInput:
            refused += 1
    assert refused
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    ("limit", "most", "words"),
    [
        ("FILE_BYTES", 100, "bytes in a file"),
        ("UNPACKED_BYTES", 100, "once unpacked"),
        ("DOCUMENT_BYTES", 100, "settings"),
        ("TEXT_BYTES", 200, "cell text"),
        ("SHEETS", 1, "sheets"),
        ("ROWS", 8, "rows"),
        ("COLUMNS", 2, "columns"),
        ("CELLS", 53, "cells in a file"),
        ("CELL_LENGTH", 9, "characters"),
    ],
)
def test_each_limit_refuses_with_its_own_name(file, lower_limit, limit, most, words):
    write_xlsx(file, {"a": ROWS, "b": ROWS})
    lower_limit(limit, most)
    with pytest.raises(BadInput, match=f"limit of {most} .*{words}"):
        read(file, "x")


def test_small_files_that_would_fill_the_memory_are_refused(file):
    diagonal = "".join(f'<row><c r="{column_letters(i % 4000 + 1)}{i + 1}"><v>1</v></c></row>' for i in range(8000))
    with pytest.raises(BadInput, match="scattered"):
        only_grid(raw_xlsx(file, diagonal))
    with pytest.raises(BadInput, match="columns"):
        only_grid(raw_xlsx(file, f"<row>{'<c><v>1</v></c>' * 16384}</row>"))
    with pytest.raises(BadInput, match="cell text"):
        only_grid(raw_xlsx(file, '<row><c t="s"><v>0</v></c></row>' * 30_000, f"<si><t>{'x' * 100_000}</t></si>"))
    with pytest.raises(BadInput, match="cells in a line"):
        only_grid(write(file, "a,b\n" * 9 + "," * 100_000 + "c"))
    cell = '<table:table-cell table:number-columns-repeated="16384"><text:p>x</text:p></table:table-cell>'
    rows = f'<table:table-row table:number-rows-repeated="1048576">{cell}</table:table-row>'
    with pytest.raises(BadInput, match="repeats"):
        only_grid(raw_ods(file, f"<table:table>{rows}</table:table>"))
