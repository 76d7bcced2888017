"""A PDF as a viewer shows it at 200 dpi: its pixels and the words of its text layer. PDFium is not thread-safe."""

import ctypes
import re
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image

from qcuegraph.errors import DamagedFile, LockedFile
from qcuegraph.extraction.images import check_pixels
from qcuegraph.graph.boxes import Box, Floats, Frame

PIXELS_PER_POINT = 200 / 72
MAX_RULE_POINTS = 3  # a path thinner than this is a rule, and cannot hide text
MAX_RULE_PIECES = 20_000  # that are taken from a page
MAX_RULE_SHADE = 245  # of 255, in its darkest channel. A lighter path does not show on white paper
_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")  # PDFium gives these two for a hyphen that ends a line


class PdfWords(NamedTuple):
    """The words of a text layer in the order drawn, with the (n, 4) boxes of each one's first and last letter."""

    texts: list[str]
    first_letters: Floats
    last_letters: Floats


class PdfPage:
    """One open page."""

    def __init__(self, page: pdfium.PdfPage, form: object) -> None:
        self._page = page
        self._form = form
        self.frame = Frame(*(max(1, round(side * PIXELS_PER_POINT)) for side in page.get_size()))

    def pixels(self, scale: float = 1, within: Box | None = None) -> Image.Image:
        """The page at `scale` times 200 dpi, or a box of that image."""
        page_size = [max(1, round(side * scale)) for side in (self.frame.width, self.frame.height)]
        x0, y0, x1, y1 = within or (0, 0, *page_size)
        width, height = x1 - x0, y1 - y0
        with closing(pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR)) as bitmap:
            bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
            placement = (bitmap, self._page, -x0, -y0, *page_size, 0, raw.FPDF_ANNOT)
            raw.FPDF_RenderPageBitmap(*placement)
            if self._form:
                raw.FPDF_FFLDraw(self._form, *placement)
            return Image.frombytes("RGB", (width, height), bytes(bitmap.buffer), "raw", "BGR", bitmap.stride)

    def words(self) -> PdfWords:
        with closing(self._page.get_textpage()) as layer:
            handle, rect = layer.raw, raw.FS_RECTF()
            codes = [raw.FPDFText_GetUnicode(handle, index) for index in range(layer.count_chars())]
            characters = "".join(chr(code) if code <= sys.maxunicode else "\ufffd" for code in codes)
            texts, letter_rects = [], []
            for word in _WORD.finditer(characters):
                text = word[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins surrogate pairs
                texts.append(text.replace("\x02", "-").replace("\ufffe", "-"))
                for index in word.start(), word.end() - 1:
                    raw.FPDFText_GetLooseCharBox(handle, index, rect)
                    letter_rects.append((rect.left, rect.top, rect.right, rect.bottom))
        corners = self._to_pixels(np.array(letter_rects).reshape(-1, 2, 2, 2))  # by word, letter, corner and axis
        boxes = np.concatenate([corners.min(axis=2), corners.max(axis=2)], axis=2).astype(np.float32)
        return PdfWords(texts, first_letters=boxes[:, 0], last_letters=boxes[:, 1])

    def text(self) -> str:
        """The whole text layer, line by line."""
        with closing(self._page.get_textpage()) as layer:
            return str(layer.get_text_bounded())

    def has_more_than_text(self) -> bool:
        """Whether a picture, a drawing or a form field could show something that the text layer lacks."""
        for index in range(raw.FPDFPage_GetAnnotCount(self._page)):
            annotation = raw.FPDFPage_GetAnnot(self._page, index)
            subtype = raw.FPDFAnnot_GetSubtype(annotation)
            raw.FPDFPage_CloseAnnot(annotation)
            if subtype != raw.FPDF_ANNOT_LINK:
                return True
        left, bottom, right, top = bounds = [ctypes.c_float() for _ in range(4)]
        for index in range(raw.FPDFPage_CountObjects(self._page)):
            drawn = raw.FPDFPage_GetObject(self._page, index)
            if raw.FPDFPageObj_GetType(drawn) == raw.FPDF_PAGEOBJ_TEXT or not raw.FPDFPageObj_GetBounds(drawn, *bounds):
                continue
            if min(right.value - left.value, top.value - bottom.value) > MAX_RULE_POINTS:
                return True
        return False

    def rule_boxes(self) -> Floats:
        """The (n, 4) boxes of all that shows besides text. They are thin on a page that has no more than text."""
        bounds = [ctypes.c_float() for _ in range(4)]
        rects = []
        for index in range(raw.FPDFPage_CountObjects(self._page)):
            drawn = raw.FPDFPage_GetObject(self._page, index)
            if _is_visible_drawing(drawn) and raw.FPDFPageObj_GetBounds(drawn, *bounds):
                rects.append([bound.value for bound in bounds])
            if len(rects) == MAX_RULE_PIECES:
                break
        corners = self._to_pixels(np.array(rects).reshape(-1, 2, 2))
        corners = np.clip(corners, 0, (self.frame.width, self.frame.height))
        boxes = np.hstack([corners.min(axis=1), corners.max(axis=1)]).astype(np.float32)
        is_on_page = (boxes[:, 2:] > 0) & (boxes[:, :2] < (self.frame.width, self.frame.height))
        return np.asarray(boxes[is_on_page.all(axis=1)])

    def _to_pixels(self, points: Floats) -> Floats:
        """PDFium maps three corners, which takes in the page's rotation and crop box."""
        width, height = self.frame.width, self.frame.height
        convert = pdfium.PdfPosConv(self._page, (0, 0, width, height, 0))
        origin, across, down = np.array([convert.to_page(x, y) for x, y in ((0, 0), (width, 0), (0, height))])
        return np.asarray((points - origin) @ np.linalg.pinv([(across - origin) / width, (down - origin) / height]))


class PdfFile:
    """An open PDF. Its length is its number of pages."""

    def __init__(self, data: bytes, max_pixels: int) -> None:
        self._max_pixels = max_pixels
        with _as_file_errors():
            self._pdf = pdfium.PdfDocument(data)
            self._pdf.init_forms()
            if self._pdf.formenv:
                raw.FPDF_RemoveFormFieldHighlight(self._pdf.formenv)

    def __len__(self) -> int:
        return len(self._pdf)

    def close(self) -> None:
        self._pdf.close()

    @contextmanager
    def page(self, number: int) -> Iterator[PdfPage]:
        """Pages count from 1."""
        with _as_file_errors(), closing(self._pdf[number - 1]) as page:
            opened = PdfPage(page, self._pdf.formenv)
            check_pixels(opened.frame.width, opened.frame.height, self._max_pixels)
            yield opened


def _is_visible_drawing(drawn: object) -> bool:
    """Whether an object is other than text, and other than a white or clear path."""
    kind = raw.FPDFPageObj_GetType(drawn)
    if kind != raw.FPDF_PAGEOBJ_PATH:
        return bool(kind != raw.FPDF_PAGEOBJ_TEXT)
    is_filled, is_stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(drawn, is_filled, is_stroked)
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    for is_used, get_colour in (is_filled, raw.FPDFPageObj_GetFillColor), (is_stroked, raw.FPDFPageObj_GetStrokeColor):
        has_colour = is_used.value and get_colour(drawn, red, green, blue, alpha) and alpha.value
        if has_colour and min(red.value, green.value, blue.value) <= MAX_RULE_SHADE:
            return True
    return False


@contextmanager
def _as_file_errors() -> Iterator[None]:
    try:
        yield
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise LockedFile("The PDF is locked with a password. Send an unlocked copy.") from error
        raise DamagedFile("The PDF is damaged, cut off or without pages. Send the whole file.") from error
