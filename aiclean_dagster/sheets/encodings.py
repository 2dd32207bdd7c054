"""Which encoding a text is in."""

import re

from aiclean_dagster.sheets.faults import not_a_spreadsheet, unknown_encoding

CONTROL_BYTE = re.compile(rb"[\x01-\x08\x0e-\x19]")
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")
# Tables are full of symbols, which the library's default of 0.2 counts as a wrong decoding.
_MOST_CHAOS = 0.5


def encoding_of(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    # Offered every candidate, the library takes some German UTF-8 for cp1252, and some short GBK for UTF-16.
    candidates = ["utf_8", "utf_16", "gb18030"]
    if b"\0" in sample:
        candidates += ["utf_16_le", "utf_16_be"]
    if _has_accents(sample):
        candidates.append("cp1252")
    if (match := from_bytes(sample, cp_isolation=candidates, threshold=_MOST_CHAOS).best()) is None:
        raise not_a_spreadsheet() if CONTROL_BYTE.search(sample) else unknown_encoding()
    return match.encoding


def _has_accents(sample: bytes) -> bool:
    """Whether bytes beyond ASCII often stand alone, as they never do in UTF-8 and seldom in GB18030."""
    lengths = [len(run) for run in _NOT_ASCII.findall(sample)]
    return 4 * lengths.count(1) > sum(lengths)


def decode(data: bytes) -> str:
    """A small text file's content, without its byte order mark. Raises `BadInput`."""
    return data.decode(encoding_of(data)).removeprefix("\ufeff")
