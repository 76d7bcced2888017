"""Draws a compact view. Only Pillow's whole-number arithmetic touches its pixels, so every machine draws the same."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from PIL import Image

from qcuegraph.graph.layout import Band, Layout, Span, length
from qcuegraph.views.compact import CompactPlan
from qcuegraph.views.draw import View, encode, encoded, on_canvas
from qcuegraph.views.lanczos import resized
from qcuegraph.views.pixels import background, closed, grey_if_colourless, needs_tiles_to_rotate, rotated
from qcuegraph.views.sparse import filled_in
from qcuegraph.views.tiled import PageImage

MAX_QUICK_PNG_PIXELS = 400_000
JPEG_QUALITY = 90  # with colour at full resolution, so that thin coloured strokes stay sharp
SHADE_STEP = 5  # grey levels. It halves a PNG, and is finer than the faintest ink that counts
_FEWER_SHADES = [round(shade / SHADE_STEP) * SHADE_STEP for shade in range(256)]


class PlacedBand(NamedTuple):
    """What a band shows of the levelled page, and where it is drawn. It starts at the left edge."""

    rows: list[Span]
    columns: list[Span]
    top: int
    size: tuple[int, int]


def render_compact(page: PageImage, plan: CompactPlan, *, is_from_pdf: bool = False) -> View:
    """Draws and encodes the view of the page that the plan's layout was measured on."""
    image = draw_compact(page, plan)
    if plan.layout.letter_px is None:
        return encode(image, is_as_on_page=plan.drawn_size == page.size)
    # For clean grey print, a PNG has half the bytes of a JPEG, which a PDF of many pages needs. It takes far longer.
    if image.mode == "L" and (is_from_pdf or image.width * image.height <= MAX_QUICK_PNG_PIXELS):
        return View(encoded(image.point(_FEWER_SHADES), "PNG", compress_level=1), "image/png")
    return View(encoded(image, "JPEG", quality=JPEG_QUALITY, subsampling=0), "image/jpeg")


def levelled(page: PageImage, layout: Layout) -> PageImage:
    """The page with its lines running straight across, which is what a layout's spans refer to."""
    if layout.is_transposed:
        page = filled_in(page).transpose(Image.Transpose.TRANSPOSE)
    if not layout.skew:
        return page
    page = filled_in(page)
    if needs_tiles_to_rotate(page, layout.skew):
        return rotated(page, layout.skew, Image.Resampling.NEAREST)
    assert isinstance(page, Image.Image)
    return page.rotate(layout.skew, Image.Resampling.NEAREST, expand=True, fillcolor=background(page))


def draw_compact(page: PageImage, plan: CompactPlan) -> Image.Image:
    layout, level = plan.layout, levelled(grey_if_colourless(page), plan.layout)
    drawn = Image.new(level.mode, plan.drawn_size[::-1] if layout.is_transposed else plan.drawn_size, background(level))
    for band in placed_bands(plan):
        drawn.paste(resized(closed(level, band.rows, band.columns), band.size), (0, band.top))
    canvas = on_canvas(drawn.transpose(Image.Transpose.TRANSPOSE) if layout.is_transposed else drawn, plan.size)
    return canvas if canvas.mode == page.mode else canvas.convert(page.mode)


def placed_bands(plan: CompactPlan) -> Iterator[PlacedBand]:
    """From the top down, before a transposed page is turned back."""
    layout = plan.layout
    sheet_width, sheet_height = plan.sheet_size[::-1] if layout.is_transposed else plan.sheet_size
    width, height = plan.drawn_size[::-1] if layout.is_transposed else plan.drawn_size
    across, down = width / sheet_width, height / sheet_height
    in_use = min(band.columns[0][0] for band in layout.bands), max(band.columns[-1][1] for band in layout.bands)

    top = 0.0
    for band, scale in zip(layout.bands, plan.scales, strict=True):
        columns = _reopened(band, in_use, int(sheet_width / scale))
        bottom = top + length(band.rows) * scale * down
        size = min(width, round(length(columns) * scale * across)), min(height, round(bottom)) - round(top)
        if min(size) > 0:  # a tiny budget may leave a band no row at all
            yield PlacedBand(band.rows, columns, round(top), size)
        top = bottom


def _reopened(band: Band, in_use: Span, width: int) -> list[Span]:
    """A band narrower than the sheet gets part of each gap back, so that what was on the right stays on the right."""
    left, right = in_use
    spare, cut = width - band.size[0], right - left - band.size[0]
    if spare <= 0 or cut <= 0:
        return band.columns
    share = min(1, spare / cut)
    columns = [(left, left), *band.columns, (right, right)]
    return [(start, end + int(share * (following - end))) for (start, end), (following, _) in pairwise(columns)]
