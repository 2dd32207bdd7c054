import os
import subprocess
import sys
from pathlib import Path

import pytest
import pyzipper

from aiclean_dagster.sheets import unpack
from tests.sheets.builders import write, write_zip
from tests.support import write_xlsx


@pytest.fixture
def outcome(tmp_path):
    """What unpacking gives, by name: a file's bytes, "skip", or the error."""

    def run(*paths, passwords=()):
        return {
            item.name: item.path.read_bytes() if item.path else "skip" if item.skip else item.error.en
            for item in unpack(paths, tmp_path / "into", passwords)
        }

    return run


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "case" / "sub").mkdir(parents=True)
    return tmp_path / "case"


def test_a_folder_is_walked_in_order_once_and_other_files_are_skipped(folder, outcome):
    for name in ("b.csv", "sub/a.dat", "notes.MD", "~$b.xlsx", ".DS_Store"):
        write(folder / name, "x")
    (folder / "sub" / "loop").symlink_to(folder)
    assert list(outcome(folder).items()) == [
        (".DS_Store", "skip"),
        ("b.csv", b"x"),
        ("notes.MD", "skip"),
        ("sub/a.dat", b"x"),
        ("~$b.xlsx", "skip"),
    ]


def test_a_file_named_directly_is_never_skipped_and_a_workbook_never_unzipped(folder, outcome):
    book = write_xlsx(folder / "book.zip", [["a"]])
    assert outcome(write(folder / "a.pdf", "x"), book) == {"a.pdf": b"x", "book.zip": book.read_bytes()}


def test_each_unusable_path_gets_its_own_error(folder, outcome):
    os.mkfifo(folder / "pipe")
    write(folder / "cut.zip", write_zip(folder / "cut.zip", {"a.csv": "x" * 99}).read_bytes()[:50])
    write(folder / "a.7z", b"7z\xbc\xaf\x27\x1c..")
    errors = outcome(folder, folder / "gone.csv")
    reasons = {"a.7z": "Unpack it", "cut.zip": "damaged", "pipe": "not a spreadsheet", "gone.csv": "no such file"}
    assert all(reason in errors[name] for name, reason in reasons.items())


def test_zips_inside_zips_are_opened_and_no_member_leaves_the_folder(tmp_path, folder, outcome):
    inner = write_zip(folder / "i.zip", {"../../x.csv": "1", "d/": "", "__MACOSX/d/y.csv": "2"}).read_bytes()
    outer = write_zip(folder / "a.zip", {"d\\i.zip": inner, "pic.png": "3"})
    assert outcome(outer) == {
        "a.zip/d/i.zip/../../x.csv": b"1",
        "a.zip/d/i.zip/__MACOSX/d/y.csv": "skip",
        "a.zip/pic.png": "skip",
    }
    assert {path.parent for path in tmp_path.rglob("*") if path.is_file()} == {folder, tmp_path / "into"}


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_member_names_without_the_utf8_flag_are_decoded(folder, outcome, encoding):
    name = "流水明细".encode(encoding)
    plain = write_zip(folder / "a.zip", {"n" * len(name) + ".csv": "1"}).read_bytes()
    assert outcome(write(folder / "a.zip", plain.replace(b"n" * len(name), name))) == {"a.zip/流水明细.csv": b"1"}


def test_a_damaged_member_costs_only_itself(folder, outcome):
    whole = write_zip(folder / "a.zip", {"a.csv": "first", "b.csv": "second"}, compression=0).read_bytes()
    items = outcome(write(folder / "a.zip", whole.replace(b"first", b"fixst")))
    assert "damaged" in items["a.zip/a.csv"]
    assert items["a.zip/b.csv"] == b"second"


def aes_zip(folder):
    with pyzipper.AESZipFile(folder / "bill.zip", "w", encryption=pyzipper.WZ_AES) as archive:
        archive.setpassword(b"123456")
        archive.writestr("bill.csv", "a,b\n")
    return folder / "bill.zip"


@pytest.mark.parametrize("locked", [aes_zip, lambda _: Path(__file__).parent / "saved" / "bill.zip"])
def test_an_encrypted_zip_opens_with_its_password_only(folder, outcome, locked):
    path = locked(folder)
    assert outcome(path, passwords=["wrong", "123456"]) == {"bill.zip/bill.csv": b"a,b\n"}
    assert "--password" in outcome(path)["bill.zip/bill.csv"]
    assert "none of the given passwords" in outcome(path, passwords=["wrong"])["bill.zip/bill.csv"]


@pytest.mark.parametrize(("limit", "most"), [("ZIP_DEPTH", 1), ("ZIP_MEMBERS", 2), ("ZIP_BYTES", 10_000)])
def test_a_zip_and_those_inside_it_share_the_limits(folder, outcome, lower_limit, limit, most):
    inner = write_zip(folder / "i.zip", {"a.csv": "0" * 5000, "b.csv": "0" * 5000}).read_bytes()
    lower_limit(limit, most)
    assert f"limit of {most:,}" in outcome(write_zip(folder / "a.zip", {"i.zip": inner}))["a.zip/i.zip"]


def test_a_zip_of_mere_padding_is_refused_before_it_is_unpacked(tmp_path, folder, outcome, lower_limit):
    lower_limit("PADDING_BYTES", 100_000)
    assert "padding" in outcome(write_zip(folder / "a.zip", {"a.csv": "0" * 1_000_000}))["a.zip"]
    assert not (tmp_path / "into").exists()


def test_unpacking_imports_no_array_library():
    code = "import sys, aiclean_dagster.sheets; print({'numpy', 'pyarrow'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"
