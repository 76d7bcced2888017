"""Every fault that a caller can meet. A message names the cause and the remedy; `code` never changes."""

from typing import ClassVar


class QCueGraphError(Exception):
    """The base of every error of Q-CueGraph's."""

    code: ClassVar[str] = "internal_error"


class BadSetting(QCueGraphError):
    """A `QCUEGRAPH_*` variable, or a file that one names, is wrong."""

    code = "bad_setting"


class MissingExtra(QCueGraphError):
    """An optional part of the package is needed, and is not installed."""

    code = "missing_extra"

    @classmethod
    def named(cls, extra: str, needed_for: str) -> "MissingExtra":
        """The error for one extra, with the command that installs it."""
        return cls(f"{needed_for} needs the `{extra}` extra. In the checkout, run: pip install '.[{extra}]'")


class Unauthorized(QCueGraphError):
    """The API key is missing or unknown."""

    code = "unauthorized"


class Forbidden(QCueGraphError):
    """The service has no keys, and the request may have come from another site's page."""

    code = "forbidden"


class InvalidRequest(QCueGraphError):
    """A question, an option or a field is wrong."""

    code = "invalid_request"


class DocumentNotFound(QCueGraphError):
    code = "document_not_found"

    def __init__(self, message: str = "This document is unknown or has expired. Upload it again.") -> None:
        super().__init__(message)


class PageNotFound(QCueGraphError):
    code = "page_not_found"


class TooLarge(QCueGraphError):
    """A file or a request is past a stated limit."""

    code = "too_large"


class EmptyFile(QCueGraphError):
    code = "empty_file"


class UnsupportedFile(QCueGraphError):
    code = "unsupported_file"


class DamagedFile(QCueGraphError):
    code = "damaged_file"


class LockedFile(QCueGraphError):
    """The PDF needs a password."""

    code = "locked_file"


class MissingFont(QCueGraphError):
    """A PDF's text cannot be drawn, since its font is neither in the file nor on this machine."""

    code = "missing_font"

    @classmethod
    def named(cls, font: str | None) -> "MissingFont":
        """The error for one font, or for one whose name is not known."""
        which = f"the font {font!r}" if font else "a font"
        return cls(
            f"A page's text cannot be drawn: the PDF does not hold {which}, and the service's machine has none with "
            "its letters. Embed the font. Or install it on that machine, delete the document and upload it again. "
            "Debian's fonts-liberation and fonts-noto-cjk stand in for most fonts."
        )


class ExtractionFailed(QCueGraphError):
    """A worker crashed or ran out of time, which may not be the file's fault."""

    code = "extraction_failed"


class Busy(QCueGraphError):
    """The service has all the work that it can hold. Try again."""

    code = "busy"


class StillProcessing(QCueGraphError):
    """The document is not read yet. Try again."""

    code = "document_processing"


class StoreUnavailable(QCueGraphError):
    """Redis is away or full. Try again."""

    code = "store_unavailable"


class ReaderNotConfigured(QCueGraphError):
    code = "reader_not_configured"


class ReaderUnreachable(QCueGraphError):
    code = "reader_unreachable"


class ReaderTimeout(QCueGraphError):
    code = "reader_timeout"


class ReaderBusy(QCueGraphError):
    """The reader is at its limit. `retry_after` is its own header, if it sent one."""

    code = "reader_busy"

    def __init__(self, message: str, retry_after: str | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class ReaderFailed(QCueGraphError):
    """The reader answered with an error, or with something that is no answer."""

    code = "reader_failed"


class ServiceUnreachable(QCueGraphError):
    """The client got no reply from the service."""

    code = "service_unreachable"


def from_code(code: str, detail: str) -> QCueGraphError:
    """An error that was stored, or sent over HTTP."""
    classes = {error_class.code: error_class for error_class in QCueGraphError.__subclasses__()}
    return classes.get(code, QCueGraphError)(detail)
