"""Keeps a trial's disagreements in the folder that the operator named. No other content goes to disk."""

import io
import json
import logging
import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pybase64
from PIL import Image

from qcuegraph.errors import BadSetting
from qcuegraph.settings import MB
from qcuegraph.sidecar.conversation import Json
from qcuegraph.sidecar.dialects import Dialect

MAX_FOLDER_BYTES = 1024 * MB
OWNER_ONLY = 0o700

log = logging.getLogger(__name__)


class DisagreementFolder:
    """Each disagreement is a folder of its own. No header is written, so no key is."""

    def __init__(self, path: Path) -> None:
        """Raises BadSetting unless it can be written to."""
        self._path, self._lock = path.expanduser(), threading.Lock()
        try:
            self._path.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._path).close()
        except OSError as error:
            raise BadSetting(f"QCUEGRAPH_SIDECAR_TRIAL_DIR: {path} cannot be written to: {error.strerror}") from None

    def keep(self, report: Json, dialect: Dialect, requests: dict[str, bytes]) -> None:
        """`requests` are bodies, by a name for their files. It blocks, and logs what it cannot write."""
        files = {"comparison.json": _readable(report)}
        for name, body in requests.items():
            files[f"{name}-request.json"] = body
            files |= _attachments_in(body, dialect, name)
        folder = self._path / f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{secrets.token_hex(4)}"
        with self._lock:
            try:
                if self._bytes_kept() + sum(map(len, files.values())) > MAX_FOLDER_BYTES:
                    log.warning("A disagreement was not kept, since QCUEGRAPH_SIDECAR_TRIAL_DIR is full. Empty it.")
                    return
                folder.mkdir(OWNER_ONLY, parents=True)
                for name, content in files.items():
                    (folder / name).write_bytes(content)
            except OSError as error:
                shutil.rmtree(folder, ignore_errors=True)
                log.warning("A disagreement could not be written", extra={"fields": {"cause": error.strerror}})

    def _bytes_kept(self) -> int:
        return sum(path.stat().st_size for path in self._path.glob("*T*Z-*/*"))


def _readable(report: Json) -> bytes:
    return json.dumps(report, indent=2, ensure_ascii=False).encode(errors="backslashreplace")


def _attachments_in(body: bytes, dialect: Dialect, name: str) -> Iterator[tuple[str, bytes]]:
    """Each image and PDF as a file that can be opened, after its name."""
    for number, attachment in enumerate(dialect.parse(json.loads(body)).attachments, 1):
        with suppress(ValueError, OSError):  # one that is damaged, or is only a URL, stays in the request alone
            data = pybase64.b64decode(attachment.base64 or b"")
            kind = "pdf" if data and attachment.kind == "pdf" else str(Image.open(io.BytesIO(data)).format).lower()
            yield f"{name}-{number}.{kind}", data
