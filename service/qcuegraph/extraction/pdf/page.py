"""A PDF's page as a viewer shows it at 200 dpi, and the objects that it is drawn from."""

import ctypes
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from functools import cached_property

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image

from qcuegraph.extraction.pdf import calls
from qcuegraph.graph.boxes import Box, Floats, Frame

PIXELS_PER_POINT = 200 / 72
MAX_RULE_POINTS = 3  # a path thinner than this is a rule, and cannot show text
MAX_RULE_PIECES = 20_000  # that are taken from a page
MAX_RULE_SHADE = 245  # of 255, in its darkest channel. A lighter path does not show on white paper


class PdfPage:
    """One open page. `handle` is PDFium's."""

    def __init__(self, handle: pdfium.PdfPage, points_per_unit: float = 1) -> None:
        self.handle, self.points_per_unit = handle, points_per_unit
        self.frame = Frame(*(max(1, round(side * points_per_unit * PIXELS_PER_POINT)) for side in handle.get_size()))

    def pixels(self, scale: float = 1, within: Box | None = None) -> Image.Image:
        """The page at `scale` times 200 dpi, or a box of that image."""
        drawn = self.draw(scale, within)
        return Image.frombytes("RGB", drawn.shape[1::-1], drawn, "raw", "BGRX")

    def draw(self, scale: float, within: Box | None = None) -> np.ndarray:
        """As `pixels`, but as PDFium gives them: (h, w, 4) blue, green, red and a spare byte."""
        page_size = [max(1, round(side * scale)) for side in (self.frame.width, self.frame.height)]
        x0, y0, x1, y1 = within or (0, 0, *page_size)
        drawn = np.full((y1 - y0, x1 - x0, 4), 255, np.uint8)
        buffer = np.ctypeslib.as_ctypes(drawn.reshape(-1))
        with closing(pdfium.PdfBitmap.new_native(x1 - x0, y1 - y0, raw.FPDFBitmap_BGRx, buffer=buffer)) as bitmap:
            placement = (bitmap, self.handle, -x0, -y0, *page_size, 0, raw.FPDF_ANNOT)
            raw.FPDF_RenderPageBitmap(*placement)
            if self.handle.formenv:
                raw.FPDF_FFLDraw(self.handle.formenv, *placement)
        return drawn

    @contextmanager
    def without(self, objects: Collection[int]) -> Iterator[None]:
        """Meanwhile, the page is drawn without these objects."""
        for each in objects:
            calls.set_active(each, False)
        try:
            yield
        finally:
            for each in objects:
                calls.set_active(each, True)

    def stored_text(self) -> str:
        """The whole text layer, line by line, whether it can be seen or not."""
        with closing(self.handle.get_textpage()) as layer:
            return str(layer.get_text_bounded())

    @cached_property
    def objects(self) -> dict[int, int]:
        """The type of each object that draws something, by its address. Groups give way to their members."""
        found = dict(self._outermost)
        groups = [each for each, kind in found.items() if kind == raw.FPDF_PAGEOBJ_FORM]
        for group in groups:  # which grows meanwhile
            del found[group]
            members = [calls.group_object(group, index) for index in range(calls.group_size(group))]
            found.update(zip(members, map(calls.object_type, members), strict=True))
            groups += [each for each in members if found[each] == raw.FPDF_PAGEOBJ_FORM]
        return found

    @cached_property
    def text_objects(self) -> set[int]:
        return {each for each, kind in self.objects.items() if kind == raw.FPDF_PAGEOBJ_TEXT}

    def has_pictures(self) -> bool:
        """Whether anything but text and rules is drawn: a picture, a shape or a group of objects."""
        return any(
            min(right - left, top - bottom) > MAX_RULE_POINTS for _, (left, bottom, right, top) in self._drawings
        )

    def rule_boxes(self) -> Floats:
        """The (n, 4) boxes of all that shows besides text. They are thin on a page that has no pictures."""
        rects = [rect for drawing, rect in self._drawings[:MAX_RULE_PIECES] if _is_visible(drawing)]
        size = self.frame.width, self.frame.height
        boxes = np.clip(self.as_boxes(np.array(rects).reshape(-1, 2, 2)), 0, size * 2)
        return np.asarray(boxes[((boxes[:, 2:] > 0) & (boxes[:, :2] < size)).all(axis=1)])

    def as_boxes(self, rects: Floats) -> Floats:
        """(n, 2, 2) opposite corners in the PDF's own units, as (n, 4) boxes in the page's frame."""
        first, second = self.to_pixels(rects[:, 0]), self.to_pixels(rects[:, 1])
        return np.hstack([np.minimum(first, second), np.maximum(first, second)])

    def to_pixels(self, points: Floats) -> Floats:
        """(n, 2) points in the PDF's own units, in the page's frame."""
        origin, matrix = self._to_frame
        return np.asarray((points - origin) @ matrix)

    @cached_property
    def _to_frame(self) -> tuple[Floats, Floats]:
        """PDFium maps three corners, which takes in the page's rotation and crop box."""
        width, height = self.frame.width, self.frame.height
        convert = pdfium.PdfPosConv(self.handle, (0, 0, width, height, 0))
        origin, across, down = np.array([convert.to_page(x, y) for x, y in ((0, 0), (width, 0), (0, height))])
        return origin, np.linalg.pinv([(across - origin) / width, (down - origin) / height])

    @cached_property
    def _outermost(self) -> list[tuple[int, int]]:
        """The address and type of each object that is in no group."""
        page = calls.address_of(self.handle.raw)
        objects = [calls.page_object(page, index) for index in range(raw.FPDFPage_CountObjects(self.handle))]
        return list(zip(objects, map(calls.object_type, objects), strict=True))

    @cached_property
    def _drawings(self) -> list[tuple[object, list[float]]]:
        """Each object that is not text, with its left, bottom, right and top."""
        bounds = [ctypes.c_float() for _ in range(4)]
        others = (
            ctypes.cast(each, raw.FPDF_PAGEOBJECT) for each, kind in self._outermost if kind != raw.FPDF_PAGEOBJ_TEXT
        )
        return [(each, [side.value for side in bounds]) for each in others if raw.FPDFPageObj_GetBounds(each, *bounds)]


def _is_visible(drawing: object) -> bool:
    """Whether it is other than a white or clear path."""
    if raw.FPDFPageObj_GetType(drawing) != raw.FPDF_PAGEOBJ_PATH:
        return True
    is_filled, is_stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(drawing, is_filled, is_stroked)
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    for is_used, get_colour in (is_filled, raw.FPDFPageObj_GetFillColor), (is_stroked, raw.FPDFPageObj_GetStrokeColor):
        has_colour = is_used.value and get_colour(drawing, red, green, blue, alpha) and alpha.value
        if has_colour and min(red.value, green.value, blue.value) <= MAX_RULE_SHADE:
            return True
    return False
