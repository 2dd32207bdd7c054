"""Which encoding a text is in."""

from aiclean_dagster.sheets.faults import unknown_encoding


def encoding_of(data: bytes) -> str:
    from charset_normalizer import from_bytes

    if (match := from_bytes(data, cp_isolation=["utf_8", "utf_16", "gb18030", "cp1252"]).best()) is None:
        raise unknown_encoding()
    return match.encoding
