"""Opening an encrypted workbook."""

import io
from collections.abc import Sequence

import msoffcrypto
from msoffcrypto.exceptions import InvalidKeyError

from aiclean_dagster.sheets.faults import locked

# Excel encrypts a workbook that is only protected against changes, and opens it with this password unasked.
WRITE_PROTECTION = "VelvetSweatshop"


def decrypted(data: bytes, passwords: Sequence[str]) -> bytes:
    for password in (WRITE_PROTECTION, *filter(None, passwords)):
        office, plain = msoffcrypto.OfficeFile(io.BytesIO(data)), io.BytesIO()
        try:
            office.load_key(password=password, **({"verify_password": True} if office.format == "ooxml" else {}))
        except InvalidKeyError:
            continue
        office.decrypt(plain)
        return plain.getvalue()
    raise locked(bool(passwords))
