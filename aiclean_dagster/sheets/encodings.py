"""Which encoding a text is in."""

from aiclean_dagster.sheets.faults import unknown_encoding


def encoding_of(data: bytes) -> str:
    from charset_normalizer import from_bytes

    if not (matches := from_bytes(data, cp_isolation=["utf_8", "utf_16", "gb18030", "cp1252"])):
        raise unknown_encoding()
    # The library ranks by how tidy the text looks, which can put mojibake above a real minus sign.
    return min(matches, key=lambda match: match.encoding != "utf_8").encoding
