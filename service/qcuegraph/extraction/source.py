"""What is to be read, and how. Cheap to import, since the HTTP process needs it and runs no model."""

import hashlib
from dataclasses import dataclass
from typing import Self

import joblib

from qcuegraph.errors import EmptyFile, TooLarge
from qcuegraph.graph.codec import FORMAT
from qcuegraph.settings import MB, Settings

REVISION = 6  # raise this when a file would give other lines or another layout, so that stored graphs are rebuilt
MAX_THREADS = 4  # for one page on an idle machine
PDF_HEADER_REACH_BYTES = 1024  # viewers allow a PDF this much before its header
ID_CHARACTERS = 64
MAX_LINES_MB = 32


@dataclass(frozen=True)
class Source:
    """A file and, where the caller brings the OCR, its lines as JSON."""

    data: bytes
    lines: bytes = b""

    def __post_init__(self) -> None:
        if not self.data:
            raise EmptyFile("The file is empty. Send its bytes as the body, or as the multipart field `file`.")
        if len(self.lines) > MAX_LINES_MB * MB:
            raise TooLarge(f"lines: the field is past the limit of {MAX_LINES_MB} MB. Split the file.")

    @property
    def is_pdf(self) -> bool:
        """In a PNG or a JPEG, the mark of a PDF would be metadata."""
        is_picture = self.data.startswith((b"\x89PNG", b"\xff\xd8\xff"))
        return b"%PDF-" in self.data[:PDF_HEADER_REACH_BYTES] and not is_picture

    def document_id(self) -> str:
        """The file's SHA-256. With lines it is hashed again, so that no plain file can have the same id."""
        digest = hashlib.sha256(self.data)
        if self.lines:
            digest = hashlib.sha512(digest.digest())
            digest.update(self.lines)
        return digest.hexdigest()[:ID_CHARACTERS]


@dataclass(frozen=True)
class ExtractionSettings:
    """The settings that extraction needs, in a form that can be sent to a worker."""

    engine: str
    languages: tuple[str, ...]
    provider: str
    cpus: int
    max_pixels: int
    max_pages: int

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        return cls(
            engine=settings.ocr_engine,
            languages=settings.ocr_languages if settings.ocr_engine == "easyocr" else (),
            provider=settings.onnx_provider,
            cpus=joblib.cpu_count(),  # the least of the container's quota, the process's affinity and the host's cores
            max_pixels=settings.max_megapixels * 10**6,
            max_pages=settings.max_pages,
        )

    @property
    def fingerprint(self) -> str:
        """Differs whenever the graph of a file would."""
        return "-".join([str(FORMAT), str(REVISION), self.engine, *sorted(self.languages)])

    @property
    def threads(self) -> int:
        """For one page on an idle machine."""
        return min(self.cpus, MAX_THREADS)
