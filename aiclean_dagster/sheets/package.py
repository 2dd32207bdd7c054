"""The zip that holds an xlsx or xlsb workbook: its parts, and how they point to each other."""

import io
import posixpath
import struct
import zipfile
from typing import IO, NamedTuple, cast
from urllib.parse import unquote

from isal import igzip
from lxml import etree

from aiclean_dagster.domain import limits
from aiclean_dagster.sheets.zips import unpacked_size

_GZIP_HEADER = b"\x1f\x8b\x08" + bytes(7)


class Link(NamedTuple):
    # The last word of the relationship's type, such as "worksheet" or "styles".
    kind: str
    part: str


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        # Excel minds neither the case of a part's name nor the direction of its slashes.
        self._parts = {part.filename.replace("\\", "/").lstrip("/").lower(): part for part in archive.infolist()}
        limits.UNPACKED_BYTES.check(unpacked_size(self._parts.values()))

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._parts

    def open(self, name: str) -> IO[bytes]:
        return self._archive.open(self._parts[name.lower()])

    def open_fast(self, name: str) -> IO[bytes]:
        """The part as ISA-L inflates it, three times as fast as zipfile. The caller must limit how much it reads."""
        part = self._parts[name.lower()]
        if part.compress_type != zipfile.ZIP_DEFLATED:
            return self._archive.open(part)
        # A member's packed bytes, between a gzip header and its checksum and size, are a gzip file.
        packed = zipfile.ZipInfo(part.orig_filename)
        packed.header_offset, packed.flag_bits = part.header_offset, part.flag_bits
        packed.file_size = packed.compress_size = part.compress_size
        trailer = struct.pack("<II", part.CRC, part.file_size % 2**32)
        return cast(IO[bytes], igzip.open(io.BytesIO(b"".join([_GZIP_HEADER, self._archive.read(packed), trailer]))))

    def read(self, name: str) -> bytes:
        limits.DOCUMENT_BYTES.check(self._parts[name.lower()].file_size)
        with self.open(name) as stream:
            return stream.read()

    def xml(self, name: str) -> etree._Element:
        return etree.fromstring(self.read(name), etree.XMLParser(resolve_entities=False))

    def links(self, name: str = "") -> dict[str, Link]:
        """The parts that this part points to, by relationship id; without a name, those of the package itself."""
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        links = {}
        for link in self.xml(listing).iterfind("{*}Relationship") if listing in self else ():
            target = posixpath.normpath(posixpath.join(folder, unquote(link.get("Target")).replace("\\", "/")))
            links[link.get("Id")] = Link(link.get("Type").rpartition("/")[2], target.lstrip("/"))
        return links

    def find(self, links: dict[str, Link], kind: str, usual_name: str) -> str | None:
        """The part of this kind. Some writers leave out the link to a part, or the part that a link names."""
        names = [link.part for link in links.values() if link.kind == kind] + [usual_name]
        return next((name for name in names if name in self and self._parts[name.lower()].file_size), None)
