"""Streaming a multipart request onto the disk, inside the home."""

import os
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request
from python_multipart import create_form_parser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File, FormParser
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.pipeline.upload import Upload, receiving
from aiclean_dagster.web.common import TheHome

# FastAPI's own form handling keeps each file under a megabyte in memory, and the others outside the home.
_PARSING = {"MAX_MEMORY_FILE_SIZE": 0, "UPLOAD_DELETE_TMP": False, "MAX_FIELDS": 100, "MAX_FIELD_SIZE": 1024}
_PARTS = {
    "files": {"type": "array", "items": {"type": "string", "format": "binary"}, "description": "Spreadsheets or zips."},
    "password": {"type": "array", "items": {"type": "string"}, "description": "For protected workbooks and zips."},
}
OPENAPI = {"requestBody": {"content": {"multipart/form-data": {"schema": {"type": "object", "properties": _PARTS}}}}}


async def _received(request: Request, home: TheHome) -> AsyncIterator[Upload]:
    with receiving(home) as upload:
        content_type = request.headers.get("content-type", "")
        if content_type.lower().startswith("multipart/form-data"):
            await _stream(request, content_type, upload)
        elif int(request.headers.get("content-length", 0)):
            raise _malformed()
        yield upload


async def _stream(request: Request, content_type: str, upload: Upload) -> None:
    ended: list[bool] = []
    try:
        parser = _parser(content_type, upload)
        parser.on_end = lambda: ended.append(True)
        async for chunk in request.stream():
            await run_in_threadpool(parser.write, chunk)
    except FormParserError, ClientDisconnect:
        raise _malformed() from None
    if not ended:
        raise _malformed()


def _parser(content_type: str, upload: Upload) -> FormParser:
    def on_field(field: Field) -> None:
        if field.field_name == b"password" and field.value:
            upload.passwords.append(field.value.decode(errors="replace"))

    def on_file(file: File) -> None:
        if file.in_memory:
            file.flush_to_disk()
        file.close()
        assert file.actual_file_name
        # Browsers write a quotation mark in a name as %22, and escape nothing else that a name may hold.
        name = (file.file_name or b"").decode(errors="replace").replace("%22", '"')
        upload.keep(name, Path(os.fsdecode(file.actual_file_name)))

    config = _PARSING | {"UPLOAD_DIR": str(upload.folder)}
    return create_form_parser({"Content-Type": content_type.encode("latin-1")}, on_field, on_file, config)


def _malformed() -> Refusal:
    return Refusal(
        "The upload was cut short, or is not multipart/form-data. Nothing was taken in; send it again.",
        "上传不完整，或格式不是 multipart/form-data。未导入任何文件，请重新上传。",
    )


Received = Annotated[Upload, Depends(_received)]
