"""Opens a PDF, and refuses one whose pages are not what a viewer shows of it."""

import io
import math
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property

import pikepdf
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from qcuegraph.errors import DamagedFile, LockedFile, UnsupportedFile
from qcuegraph.extraction.images import check_pixels
from qcuegraph.extraction.pdf import annotations
from qcuegraph.extraction.pdf.fonts import use_stand_ins
from qcuegraph.extraction.pdf.page import PIXELS_PER_POINT, PdfPage

ROUNDING_ROOM = 0.99  # of the pixel limit, to which an enormous page is held


class PdfFile:
    """An open PDF. Its length is its number of pages, which count from 1."""

    def __init__(self, data: bytes, max_pixels: int) -> None:
        self._data, self._max_pixels = data, max_pixels
        self._open = ExitStack()
        use_stand_ins()
        self._pdf = self._open_with_forms()

    def __len__(self) -> int:
        return len(self._pdf)

    def close(self) -> None:
        self._open.close()

    @contextmanager
    def page(self, number: int) -> Iterator[PdfPage]:
        with _as_file_errors(), closing(self._pdf[number - 1]) as page:
            opened = PdfPage(page, self._points_per_unit(number, page))
            check_pixels(opened.frame.width, opened.frame.height, self._max_pixels)
            yield opened

    @contextmanager
    def with_annotations_as_text(self, number: int, page: PdfPage) -> Iterator[PdfPage]:
        """The page itself, or a copy whose text layer also has what its form fields and notes show."""
        if not annotations.can_add_text(page):
            yield page
            return
        with closing(self._copy[number - 1]) as copied:
            annotations.flatten(PdfPage(copied, page.points_per_unit))
        with closing(self._copy[number - 1]) as flattened:  # PDFium sees the change once the page is loaded again
            yield PdfPage(flattened, page.points_per_unit)

    def refuse_placeholder(self) -> None:
        """Some PDFs have only a page that tells of the real content, which no more than Adobe's viewers can show."""
        if self._objects is not None and "/Collection" in self._objects.Root:
            raise UnsupportedFile(
                "This PDF is a portfolio: a cover sheet with other files attached. Send those files one by one."
            )
        if self._pdf.get_formtype() == raw.FORMTYPE_XFA_FULL or self._asks_for_another_viewer():
            raise UnsupportedFile(
                "This PDF is a dynamic XFA form, whose page is only a placeholder. "
                "Print it to a new PDF from Adobe Reader, and send that."
            )

    def _asks_for_another_viewer(self) -> bool:
        """Not every dynamic form is marked as one."""
        if self._pdf.get_formtype() != raw.FORMTYPE_XFA_FOREGROUND or len(self) > 1:
            return False
        with self.page(1) as page:
            return not annotations.has_fields(page) and "adobe" in page.stored_text().lower()

    def _open_with_forms(self) -> pdfium.PdfDocument:
        with _as_file_errors():
            pdf = self._open.enter_context(closing(pdfium.PdfDocument(self._data)))
            pdf.init_forms()
            if pdf.formenv:
                raw.FPDF_RemoveFormFieldHighlight(pdf.formenv)
            return pdf

    @cached_property
    def _copy(self) -> pdfium.PdfDocument:
        return self._open_with_forms()

    @cached_property
    def _objects(self) -> pikepdf.Pdf | None:
        """For the entries that PDFium does not tell of. None for a file so damaged that only PDFium opens it."""
        try:
            return self._open.enter_context(pikepdf.open(io.BytesIO(self._data), inherit_page_attributes=False))
        except (pikepdf.PdfError, pikepdf.PasswordError):
            return None

    def _points_per_unit(self, number: int, page: pdfium.PdfPage) -> float:
        """The page's `/UserUnit`, as far as the pixel limit allows."""
        try:
            unit = float(self._objects.pages[number - 1].obj.get("/UserUnit", 1)) if self._objects is not None else 1
        except (pikepdf.PdfError, IndexError, TypeError, ValueError):
            return 1
        largest = math.sqrt(ROUNDING_ROOM * self._max_pixels / math.prod(page.get_size())) / PIXELS_PER_POINT
        return min(unit, max(1, largest)) if unit > 0 else 1


@contextmanager
def _as_file_errors() -> Iterator[None]:
    try:
        yield
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise LockedFile("The PDF is locked with a password. Send an unlocked copy.") from error
        raise DamagedFile("The PDF is damaged, cut off or without pages. Send the whole file.") from error
