"""What is to be read, and how. Cheap to import, since the HTTP process needs it and runs no model."""

import hashlib
from dataclasses import dataclass

import joblib

from qcuegraph.errors import EmptyFile, TooLarge
from qcuegraph.graph.codec import FORMAT
from qcuegraph.settings import Settings

REVISION = 1  # raise this when the same file would give other lines, so that stored graphs are rebuilt
MAX_WORKERS = 8  # by default; each holds its own models
MAX_THREADS = 4  # for one page on an idle machine


@dataclass(frozen=True)
class Source:
    """A file and, where the caller brings the OCR, its lines as JSON."""

    data: bytes
    lines: bytes = b""

    def __post_init__(self) -> None:
        if not self.data:
            raise EmptyFile("The file is empty. Send its bytes as the body, or as the multipart field `file`.")

    @property
    def is_pdf(self) -> bool:
        """Viewers allow a PDF some bytes before its header. In a picture, those would be metadata."""
        return b"%PDF-" in self.data[:1024] and not self.data.startswith((b"\x89PNG", b"\xff\xd8\xff"))

    def identify(self) -> str:
        digest = hashlib.sha256(self.data)
        if self.lines:  # hashed again, so that no plain file can have the id of a file with lines
            digest = hashlib.sha512(digest.digest() + self.lines)
        return digest.hexdigest()[:64]


@dataclass(frozen=True)
class Extractor:
    engine: str
    languages: tuple[str, ...]
    provider: str
    cpus: int
    max_pixels: int
    max_pages: int

    @classmethod
    def from_settings(cls, settings: Settings) -> "Extractor":
        return cls(
            settings.ocr_engine,
            settings.ocr_languages if settings.ocr_engine == "easyocr" else (),
            settings.onnx_provider,
            available_cpus(),
            settings.max_megapixels * 10**6,
            settings.max_pages,
        )

    @property
    def fingerprint(self) -> str:
        """Differs whenever the graph of a file would."""
        return "-".join([str(FORMAT), str(REVISION), self.engine, *sorted(self.languages)])

    @property
    def threads(self) -> int:
        return min(self.cpus, MAX_THREADS)

    def check_pages(self, count: int) -> int:
        if count > self.max_pages:
            raise TooLarge(
                f"The file has {count} pages, past the limit of {self.max_pages}. "
                "Split it, or raise QCUEGRAPH_MAX_PAGES."
            )
        return count


def available_cpus() -> int:
    """The least of the container's CPU quota, the process's affinity and the host's cores."""
    return int(joblib.cpu_count())
