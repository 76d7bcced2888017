"""The forms in which the Python interfaces take a document."""

import asyncio
import os
import re
import threading
from contextlib import suppress
from inspect import iscoroutinefunction
from pathlib import Path
from typing import Any, NamedTuple

from qcuegraph.errors import EmptyFile, InvalidRequest
from qcuegraph.schemas import DocumentStatus, File

_CANNOT_SEEK = (AttributeError, OSError)  # streams say so in either way, whatever their `seekable` says
_ID = re.compile("[0-9a-f]{64}")
# Several calls may be given the same open file at once, or members of one archive, which share a position.
_SEEKING = threading.Lock()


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
        path = Path(file)
        return path if path.is_file() else await bytes_of(path)  # noqa: ASYNC240 - a pipe can be read only once
    if isinstance(file, bytes):
        return file
    return await asyncio.to_thread(_read_whole, _readable(file))


async def bytes_of(content: Path | bytes) -> bytes:
    return content if isinstance(content, bytes) else await asyncio.to_thread(content.read_bytes)


def _readable(file: Any) -> Any:
    if not hasattr(file, "read"):
        raise InvalidRequest(f"A document is a path, bytes, an open file or an id, and not {type(file).__name__}.")
    if iscoroutinefunction(file.read):
        if not hasattr(file, "file"):  # in which FastAPI's upload has a plain one
            raise InvalidRequest("This file is read with `await`. Give its bytes: `await file.read()`.")
        return file.file
    if hasattr(file, "encoding"):
        raise InvalidRequest('This file is open as text. Open it with the mode "rb".')
    return file


def _read_whole(file: Any) -> bytes:
    """From its start, and it is left where it was, so that it can be asked about again. A stream is used up."""
    data = _read_from_start(file)
    if data is None:
        data = file.read()
    if not data:
        raise EmptyFile("This file is empty, or is a stream that was read before. Upload that once, and use its id.")
    return bytes(data)


def _read_from_start(file: Any) -> Any:
    """None for a stream."""
    with _SEEKING:
        try:
            position = file.tell()
            file.seek(0)
        except _CANNOT_SEEK:
            return None
        data = file.read()
        with suppress(*_CANNOT_SEEK):
            file.seek(position)
    return data
