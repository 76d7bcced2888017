"""Every fault that a caller can meet. A message names the cause and the remedy; `code` never changes."""

from typing import ClassVar


class QCueGraphError(Exception):
    code: ClassVar[str] = "internal_error"


class BadSetting(QCueGraphError):
    code = "bad_setting"


class MissingExtra(QCueGraphError):
    code = "missing_extra"

    @classmethod
    def named(cls, extra: str, needed_for: str) -> "MissingExtra":
        return cls(f"{needed_for} needs the `{extra}` extra. In the checkout, run: pip install '.[{extra}]'")


class Unauthorized(QCueGraphError):
    code = "unauthorized"


class InvalidRequest(QCueGraphError):
    code = "invalid_request"


class DocumentNotFound(QCueGraphError):
    code = "document_not_found"

    def __init__(self, message: str = "This document is unknown or has expired. Upload it again.") -> None:
        super().__init__(message)


class PageNotFound(QCueGraphError):
    code = "page_not_found"


class TooLarge(QCueGraphError):
    code = "too_large"


class EmptyFile(QCueGraphError):
    code = "empty_file"


class UnsupportedFile(QCueGraphError):
    code = "unsupported_file"


class DamagedFile(QCueGraphError):
    code = "damaged_file"


class LockedFile(QCueGraphError):
    code = "locked_file"


class ExtractionFailed(QCueGraphError):
    code = "extraction_failed"


class Busy(QCueGraphError):
    code = "busy"


class StillProcessing(QCueGraphError):
    code = "document_processing"


class StoreUnavailable(QCueGraphError):
    code = "store_unavailable"


class ReaderNotConfigured(QCueGraphError):
    code = "reader_not_configured"


class ReaderUnreachable(QCueGraphError):
    code = "reader_unreachable"


class ReaderTimeout(QCueGraphError):
    code = "reader_timeout"


class ReaderBusy(QCueGraphError):
    code = "reader_busy"

    def __init__(self, message: str, retry_after: str | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class ReaderFailed(QCueGraphError):
    code = "reader_failed"


class ServiceUnreachable(QCueGraphError):
    code = "service_unreachable"


def from_code(code: str, detail: str) -> QCueGraphError:
    """An error that was stored, or sent over HTTP."""
    return next((kind for kind in QCueGraphError.__subclasses__() if kind.code == code), QCueGraphError)(detail)
