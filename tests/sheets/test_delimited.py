import csv
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aiclean_dagster.domain.base import BadInput
from aiclean_dagster.sheets import delimited
from tests.sheets.builders import cells_of, findings_of, named, only_grid, write
from tests.support import write_csv

ROWS = [["交易明细, 三月"], [], ["日期", "金额", "摘要"], ["1.3.2024", "1,50", 'a "b"\nc'], ["2.3.2024", "2,00"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("separator", ",;\t|")
def test_any_separator_and_encoding_gives_the_same_cells(file, encoding, separator):
    grid = only_grid(write_csv(file, ROWS, encoding, separator))
    assert (grid.facts.name, cells_of(grid), findings_of(grid)) == ("Sheet1", named(ROWS), {})


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a,b\r1,2\r\n\n3,4", [["a", "b"], ["1", "2"], [], ["3", "4"]]),
        ("sep=;\na,b,c;d\n", [["a,b,c", "d"]]),
        ("1.3.2024;1,50;2,50;3,50\n", [["1.3.2024", "1,50", "2,50", "3,50"]]),
        ("a\t,b\t,c\t\n1\t,2\t,3\t\n", [["a\t", "b\t", "c\t"], ["1\t", "2\t", "3\t"]]),
        ("\ta,\tb\n\t1,\t2\n", [["\ta", "\tb"], ["\t1", "\t2"]]),
        ("a\tb\n1,234,567\tx, y\n", [["a", "b"], ["1,234,567", "x, y"]]),
        ("a,b,c\n1,x|y,3\n2,x;y,4\n", [["a", "b", "c"], ["1", "x|y", "3"], ["2", "x;y", "4"]]),
        ('a,b\n"1,0"\t, "2,0" \n', [["a", "b"], ["1,0", "2,0"]]),
        ('a\tb\tc\n"1" \t\t"3"\n', [["a", "b", "c"], ["1", "", "3"]]),
        ('="0012","=""0034""",\'56,=""\n', [["0012", "0034", "'56"]]),
        ('a,b\n5" disk,1\n7" disk,2\n', [["a", "b"], ['5" disk', "1"], ['7" disk', "2"]]),
        ('a,b\n1,2\n"Li, J" Ltd,12"\n', [["a", "b"], ["1", "2"], ["Li, J Ltd", '12"']]),
        ('"March" report\na,b\n1,2\n', [["March report"], ["a", "b"], ["1", "2"]]),
        ('a,b\n"x, ""y"" ,z"\t,="1,2"\n', [["a", "b"], ['x, "y" ,z', "1,2"]]),
        ("a,b\n1,w|x|y|z\n2,w|x|y|z\n", [["a", "b"], ["1", "w|x|y|z"], ["2", "w|x|y|z"]]),
        ("Li, J\n" * 3 + "a;b;c;d;e\n1;2;3;4;5\n", [["Li, J"]] * 3 + [list("abcde"), list("12345")]),
        ("one\ntwo\n", [["one"], ["two"]]),
        ("a,b\n \u3000,\xa0\n1\0,2\n\x1a", [["a", "b"], [], ["1", "2"]]),
        ("\n\n", []),
    ],
)
def test_text_as_people_save_it(file, text, rows):
    assert cells_of(only_grid(write(file, text))) == named(rows)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig"])
def test_western_text_keeps_its_accents(file, encoding):
    rows = [["Date", "Empfänger", "Betrag"], ["Müller Bäckerei", "Café Noël", "3,00 €"], ["Gebühr"]]
    assert cells_of(only_grid(write_csv(file, rows, encoding, ";"))) == named(rows)


def test_half_a_chinese_character_is_refused_not_garbled(file):
    with pytest.raises(BadInput, match="text is damaged"):
        only_grid(write(file, "户名,金额\n张三,1\n".encode("gbk") + b"\xd5,2\n"))


def test_utf16_without_its_mark_is_refused_not_garbled(file):
    with pytest.raises(BadInput, match="not a spreadsheet"):
        only_grid(write(file, "name,amount\n中,1\n", "utf-16-le"))


@pytest.mark.parametrize("encoding", ["gb18030", "utf-8", "utf-16"])
@pytest.mark.parametrize("lines_after", [0, 5000])
def test_chinese_far_into_an_ascii_file_decides_the_encoding(file, encoding, lines_after):
    line = "2024-03-01,ATM withdrawal,12.50\n"
    write(file, line * 5000 + "2024-03-02,上海转账,1\n" + line * lines_after, encoding)
    assert only_grid(file).cells["c2"][5000].as_py() == "上海转账"


@pytest.mark.parametrize(
    "rest",
    [
        '1,"x,2\n3,y,4\n',
        '1,"x,2\n3,y,4\n5,z",6\n',
        '1,"x,2\n3,y,4\n5,"z",6\n',
        '1,"x\n3,"y",4\n',
        '1,"x,"y"\n',
        '"x,"y\nz",2\n',
        '1,"say "hi", Tom",2\n',
        '"1","2","3',
    ],
)
def test_a_stray_quote_that_would_join_or_shift_cells_is_refused(file, rest):
    with pytest.raises(BadInput, match="quotation mark in row 3"):
        only_grid(write(file, "a,b,c\n0,0,0\n" + rest))


@pytest.mark.usefixtures("small_pieces")
def test_a_record_far_wider_than_the_first_ones_keeps_its_cells(file):
    rows = [["a", "b"]] * 40 + [list("cdefghijk")] + [["l", "m"]] * 40
    grid = only_grid(write_csv(file, rows))
    assert (cells_of(grid), findings_of(grid)) == (named(rows), {"extra_cells": 41})


def test_a_row_that_an_unquoted_separator_widened_is_reported(file):
    assert findings_of(only_grid(write(file, "a,b\nx,1\ny,1,000\nz,2\n"))) == {"extra_cells": 3}


def test_what_excel_did_to_a_csv_is_reported(file):
    grid = only_grid(write(file, "a,b\n1.5E+03,#tag\n6.22202E+18,x\n1,#N/A\n"))
    assert findings_of(grid) == {"truncated_identifiers": 3, "error_cells": 4}


@pytest.mark.usefixtures("small_pieces")
def test_quoted_line_breaks_survive_the_edges_of_blocks(file):
    rows = [["no", "text", "size"], *([str(i), "line\n" * (i % 23) + 'a "b"', f'{i}"'] for i in range(80))]
    lines = [f'{no},"{text.replace(chr(34), chr(34) * 2)}"\t,{size}\n' for no, text, size in rows]
    assert cells_of(only_grid(write(file, "".join(lines)))) == named(rows)


CELLS = st.text(st.sampled_from('ab1 ,;|\t"\n中'), max_size=5)


@given(
    st.lists(st.lists(CELLS, max_size=5), max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.sampled_from([2, 20, 2000]),
)
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator, quoting, piece_bytes):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    with path.open("w", encoding="utf-8-sig", newline="") as text:
        text.write(f"sep={separator}\n" + f"a{separator}b\n" * 20)
        csv.writer(text, delimiter=separator, quoting=quoting).writerows(rows)
    with patch.multiple(delimited, PIECE_BYTES=piece_bytes, _SAMPLE_LENGTH=60):
        assert cells_of(only_grid(path)) == named([["a", "b"]] * 20 + rows)


def test_one_odd_character_in_utf8_is_not_garbled(file):
    rows = [["Date", "Description", "Amount"], ["2024-01-01", "Shop", "\u22125.00"]]
    assert cells_of(only_grid(write_csv(file, rows))) == named(rows)
