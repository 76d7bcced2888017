"""The forms in which the Python interfaces take a document."""

import asyncio
import os
import re
import threading
from pathlib import Path
from typing import IO, NamedTuple

from qcuegraph.errors import InvalidRequest
from qcuegraph.schemas import DocumentStatus, File

_ID = re.compile("[0-9a-f]{64}")
_READING = threading.Lock()  # several calls may be given the same open file at once


class DocumentId(NamedTuple):
    """Names a document that was uploaded earlier. It cannot be uploaded again from this."""

    id: str


async def resolve(file: File) -> DocumentId | Path | bytes:
    """An open file is read. A string is a path, unless it has the form of an id and no file has that name."""
    if isinstance(file, DocumentStatus):
        return DocumentId(file.id)
    if isinstance(file, str) and _ID.fullmatch(file) and not os.path.isfile(file):  # noqa: PTH113, ASYNC240
        return DocumentId(file)
    if isinstance(file, str | os.PathLike):
        return Path(file)
    if isinstance(file, bytes):
        return file
    if not hasattr(file, "read"):
        raise InvalidRequest(f"A document is a path, bytes, an open file or an id, and not {type(file).__name__}.")
    return await asyncio.to_thread(_read_whole, file)


async def bytes_of(content: Path | bytes) -> bytes:
    return content if isinstance(content, bytes) else await asyncio.to_thread(content.read_bytes)


def _read_whole(file: IO[bytes]) -> bytes:
    """From its start, and it is left where it was, so that it can be asked about again. A pipe is used up."""
    if hasattr(file, "encoding"):
        raise InvalidRequest('This file is open as text. Open it with the mode "rb".')
    if not (hasattr(file, "seekable") and file.seekable()):
        return file.read()
    with _READING:
        position = file.tell()
        file.seek(0)
        data = file.read()
        file.seek(position)
    return data
