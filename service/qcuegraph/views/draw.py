"""Draws a plan from a page's pixels: the image that the reader gets."""

import io
from dataclasses import dataclass

import pybase64
from PIL import Image

from qcuegraph.graph.boxes import Frame
from qcuegraph.graph.page import Page
from qcuegraph.views.collage import draw_collage
from qcuegraph.views.draw_packed import Part, draw_packed
from qcuegraph.views.lanczos import REDUCING_GAP, resized
from qcuegraph.views.pixels import Colour, background, rotated, zoom_of, zoomed
from qcuegraph.views.plan import Plan
from qcuegraph.views.sparse import filled_in
from qcuegraph.views.tiled import PageImage, TiledImage, part_of

MAX_PNG_PIXELS = 2_500_000  # a larger view takes too long to encode exactly
JPEG_QUALITY = 95
BASE64_GROWTH = 4 / 3
PREVIEW_PX = 2400
_QUARTER_ROTATIONS = {90: Image.Transpose.ROTATE_90, 180: Image.Transpose.ROTATE_180, 270: Image.Transpose.ROTATE_270}


@dataclass(frozen=True)
class View:
    """An encoded image."""

    data: bytes
    media_type: str

    @property
    def encoded_bytes(self) -> int:
        """About what it takes in a request."""
        return round(BASE64_GROWTH * len(self.data))

    def as_base64(self) -> str:
        return pybase64.b64encode_as_string(self.data)

    def as_data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.as_base64()}"


def stand_upright(image: PageImage, frame: Frame) -> PageImage:
    """Rotates a page so that its text is level. `image` may be a whole multiple of the frame's size."""
    if frame.angle in _QUARTER_ROTATIONS:
        return filled_in(image).transpose(_QUARTER_ROTATIONS[int(frame.angle)])
    return rotated(filled_in(image), frame.angle, Image.Resampling.BICUBIC) if frame.angle else image


def draw(upright: PageImage, page: Page, plan: Plan, earlier: PageImage | None = None) -> Image.Image:
    """The view's pixels. `upright` is what `stand_upright` gives, and `earlier` the same for a carried head's page."""
    zoom, margin = zoom_of(upright, page.frame.upright_size[0]), None
    if plan.collage:
        sheet, margin = draw_collage(upright, plan.collage, zoom)
    elif not plan.packings:
        sheet = part_of(upright, zoomed(plan.crop_box, zoom)) if plan.kind == "window" else filled_in(upright)
    else:
        parts = [Part(upright, page, plan.packings[-1], zoom)]
        if earlier and (head := plan.carried_head):
            head_zoom = zoom_of(earlier, head.page.frame.upright_size[0])
            parts.insert(0, Part(earlier, head.page, plan.packings[0], head_zoom))
        sheet, margin = draw_packed(parts)
    return on_canvas(resized(sheet, plan.drawn_size), plan.size, margin)


def on_canvas(drawn: Image.Image, size: tuple[int, int], margin: Colour | None = None) -> Image.Image:
    """An image in the middle of a canvas of this size. By default the margin is its own background."""
    if size == drawn.size:
        return drawn
    canvas = Image.new(drawn.mode, size, margin or background(drawn))
    canvas.paste(drawn, ((canvas.width - drawn.width) // 2, (canvas.height - drawn.height) // 2))
    return canvas


def render(upright: PageImage, page: Page, plan: Plan, earlier: PageImage | None = None) -> View:
    """Draws and encodes a view."""
    image = draw(upright, page, plan, earlier)
    return encode(image, is_as_on_page=plan.kind != "packed" and plan.drawn_size == plan.sheet_size)


def encode(image: Image.Image, *, is_as_on_page: bool) -> View:
    """A part of the page that was not resampled stays exact."""
    return as_png(image) if is_as_on_page and image.width * image.height <= MAX_PNG_PIXELS else as_jpeg(image)


def preview(image: PageImage) -> View:
    """A page at a size for people to look at."""
    if isinstance(image, TiledImage):
        scale = min(1, PREVIEW_PX / max(image.size))
        size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
        return as_jpeg(image.resize(size, reducing_gap=REDUCING_GAP))
    image.thumbnail((PREVIEW_PX, PREVIEW_PX))
    return as_jpeg(image)


def as_png(image: Image.Image) -> View:
    return View(encoded(image.convert("RGB"), "PNG", compress_level=1), "image/png")


def as_jpeg(image: Image.Image) -> View:
    return View(encoded(image.convert("RGB"), "JPEG", quality=JPEG_QUALITY), "image/jpeg")


def encoded(image: Image.Image, image_format: str, **options: int) -> bytes:
    out = io.BytesIO()
    image.info.clear()  # no metadata of the original travels with a view
    image.save(out, image_format, **options)
    return out.getvalue()
