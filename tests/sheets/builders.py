"""Small files in every format, written by hand where no library writes what a test needs."""

import struct
import zipfile

from aiclean_dagster.domain.addresses import column_letters
from aiclean_dagster.sheets import read

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def only_grid(path, passwords=()):
    (grid,) = read(path, path.name, passwords)
    return grid


def cells_of(grid):
    """The filled cells by name, such as {"A1": "x"}."""
    return {
        f"{column_letters(col)}{row['row_no']}": row[f"c{col}"]
        for row in grid.cells.to_pylist()
        for col in grid.cols
        if row[f"c{col}"] is not None
    }


def named(rows):
    """What `cells_of` should give for these rows of text."""
    return {
        f"{column_letters(col)}{row_no}": cell
        for row_no, row in enumerate(rows, 1)
        for col, cell in enumerate(row, 1)
        if cell and cell.strip()
    }


def findings_of(grid):
    return {finding.code: finding.row_no for finding in grid.facts.findings}


def write(path, content, encoding="utf-8"):
    path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
    return path


def write_zip(path, members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def links(**targets):
    entries = "".join(
        f'<Relationship Id="{kind}" Type="{LINKS}/{kind}" Target="{to}"/>' for kind, to in targets.items()
    )
    return (
        f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{entries}</Relationships>'
    )


def xlsx_parts(rows="", strings="", after="", sheet=None):
    return {
        "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{LINKS}">'
        '<sheets><sheet name="S" sheetId="1" r:id="worksheet"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": links(worksheet="s.xml", sharedStrings="/xl/t.xml", styles="absent.xml"),
        "xl/t.xml": f'<sst xmlns="{MAIN}">{strings}</sst>',
        "xl/s.xml": sheet
        or f'<worksheet xmlns="{MAIN}"><dimension ref="A1"/><sheetData>{rows}</sheetData>{after}</worksheet>',
    }


def raw_xlsx(path, *parts, **named_parts):
    return write_zip(path, xlsx_parts(*parts, **named_parts))


def raw_ods(path, tables, styles=""):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "style", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body></office:document-content>"
    )
    return write_zip(path, {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content})


def spreadsheetml(body):
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<Workbook xmlns="{space}" xmlns:ss="{space}">{body}</Workbook>'


def record(kind, body=b""):
    """An xlsb record. Its kind and size are written seven bits to a byte."""
    head = b"".join(bytes([n]) if n < 128 else bytes([n & 127 | 128, n >> 7]) for n in (kind, len(body)))
    return head + body


def wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def sample_xlsb(path):
    def row(index, flags=0):
        return record(0, struct.pack("<IIHBBBI", index, 0, 300, 0, flags, 0, 0))

    def cell(kind, col, value, style=0):
        return record(kind, struct.pack("<II", col, style) + value)

    def style(format_id):
        return record(47, struct.pack("<HH12x", 0, format_id))

    sheet = [
        record(129) + record(148, struct.pack("<4I", 0, 3, 0, 3)),
        record(60, struct.pack("<4IH", 1, 1, 2000, 0, 1)) + record(145),
        row(0) + cell(7, 0, struct.pack("<I", 0)),
        row(2) + cell(5, 0, struct.pack("<d", 45352), 1) + cell(2, 1, struct.pack("<i", 12 << 2 | 2), 2),
        cell(2, 2, struct.pack("<i", -1234 << 2 | 3)) + cell(6, 3, wide("备注")),
        row(3, 0x10) + cell(3, 0, b"\x17") + cell(4, 1, b"\x01") + cell(9, 2, struct.pack("<d10x", 0.1 + 0.2)),
        record(146) + record(177, struct.pack("<I", 1)) + record(176, struct.pack("<4I", 0, 0, 0, 3)),
        record(178) + record(130),
    ]
    book = record(153, bytes(8) + wide("")) + record(143) + record(156, bytes(8) + wide("worksheet") + wide("流水"))
    styles = record(615, struct.pack("<I", 1)) + record(44, struct.pack("<H", 164) + wide("0000")) + record(616)
    styles += style(22) + record(617, struct.pack("<I", 3)) + style(0) + style(31) + style(164) + record(618)
    parts = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": links(officeDocument="xl/workbook.bin"),
        "xl/workbook.bin": record(131) + book + record(144) + record(157, bytes(26)) + record(132),
        "xl/_rels/workbook.bin.rels": links(worksheet="worksheets/sheet1.bin"),
        "xl/styles.bin": styles,
        "xl/sharedStrings.bin": record(159, struct.pack("<II", 1, 1)) + record(19, b"\0" + wide("标题")) + record(160),
        "xl/worksheets/sheet1.bin": b"".join(sheet),
    }
    return write_zip(path, parts)
