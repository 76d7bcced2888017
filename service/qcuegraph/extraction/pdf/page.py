"""A PDF's page as a viewer shows it at 200 dpi, and the objects that it is drawn from."""

import sys
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from functools import cached_property, lru_cache, partial
from itertools import repeat

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image

from qcuegraph.extraction.large_pages import is_large
from qcuegraph.extraction.pdf import calls
from qcuegraph.extraction.pdf.fonts import Font
from qcuegraph.graph.boxes import Box, Floats, Frame
from qcuegraph.views.pixels import background
from qcuegraph.views.sparse import SparseImage, without_ground
from qcuegraph.views.tiled import PageImage, TiledImage

PIXELS_PER_POINT = 200 / 72


class PdfPage:
    """One open page. `handle` is PDFium's."""

    def __init__(self, handle: pdfium.PdfPage, points_per_unit: float = 1) -> None:
        self.handle, self.points_per_unit = handle, points_per_unit
        self.frame = Frame(*(max(1, round(side * points_per_unit * PIXELS_PER_POINT)) for side in handle.get_size()))

    def image(self, zoom: int = 1, *, may_be_sparse: bool = False) -> PageImage:
        """The page at `zoom` times 200 dpi. A large one is in tiles, which can be drawn only while it is open."""
        if not is_large(self.frame, is_pdf=True):
            return self._sparse_image(zoom) if may_be_sparse else self.pixels(zoom)
        return TiledImage("RGB", (self.frame.width * zoom, self.frame.height * zoom), partial(self.pixels, zoom))

    def pixels(self, scale: float = 1, within: Box | None = None) -> Image.Image:
        """The page at `scale` times 200 dpi, or a box of that image."""
        drawn = self.draw(scale, within)
        return Image.frombytes("RGB", drawn.shape[1::-1], drawn, "raw", "BGRX")

    def draw(self, scale: float, within: Box | None = None) -> np.ndarray:
        """As `pixels`, but as PDFium gives them: (h, w, 4) blue, green, red and a spare byte."""
        page_size = [max(1, round(side * scale)) for side in (self.frame.width, self.frame.height)]
        x0, y0, x1, y1 = within or (0, 0, *page_size)
        drawn = np.full((y1 - y0, x1 - x0, 4), 255, np.uint8)
        with calls.bitmap_over(drawn) as bitmap:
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

    def may_lack_letters(self) -> bool:
        """False where `Font.lacks` surely holds for none of its letters. This is quicker than listing them."""
        if all(Font.at(font).is_embedded for font in set(map(calls.font_of, self.text_objects))):
            return False
        with closing(self.handle.get_textpage()) as layer:
            codes = set(map(calls.code_at, repeat(calls.address_of(layer.raw)), range(layer.count_chars())))
        characters = (chr(code) for code in codes if code <= sys.maxunicode)
        return any(character.isalnum() and not character.isascii() for character in characters)

    @cached_property
    def objects(self) -> dict[int, int]:
        """The type of each object that draws something, by its address. Groups give way to their members."""
        found = dict(self.outermost_objects)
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

    def as_boxes(self, rects: Floats) -> Floats:
        """(n, 2, 2) opposite corners in the PDF's own units, as (n, 4) boxes in the page's frame."""
        first, second = self.to_pixels(rects[:, 0]), self.to_pixels(rects[:, 1])
        return np.hstack([np.minimum(first, second), np.maximum(first, second)])

    def to_pixels(self, points: Floats) -> Floats:
        """(n, 2) points in the PDF's own units, in the page's frame."""
        origin, matrix = self._to_frame
        return np.asarray((points - origin) @ matrix)

    def _sparse_image(self, zoom: int) -> SparseImage:
        drawn = self.draw(zoom)
        return without_ground(drawn, background(Image.fromarray(drawn)))  # which shares the array's memory

    @cached_property
    def _to_frame(self) -> tuple[Floats, Floats]:
        """PDFium maps three corners, which takes in the page's rotation and crop box."""
        width, height = self.frame.width, self.frame.height
        convert = pdfium.PdfPosConv(self.handle, (0, 0, width, height, 0))
        origin, across, down = np.array([convert.to_page(x, y) for x, y in ((0, 0), (width, 0), (0, height))])
        return origin, _inverse(tuple((across - origin) / width), tuple((down - origin) / height))

    @cached_property
    def outermost_objects(self) -> dict[int, int]:
        """The type of each object that is in no group, by its address."""
        objects = calls.page_objects(self.handle.raw)
        return dict(zip(objects, map(calls.object_type, objects), strict=True))


@lru_cache(maxsize=1)
def _inverse(*rows: tuple[float, ...]) -> Floats:
    """The last is kept, since one page is mostly of the size of the one before."""
    return np.linalg.pinv(rows)
