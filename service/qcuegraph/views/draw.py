"""Draws a plan from a page's pixels: the image that the reader gets."""

import io
import math
from dataclasses import dataclass

import numpy as np
import pybase64
from PIL import Image

from qcuegraph.graph.boxes import Box, Frame, as_boxes, intersection, without_margins
from qcuegraph.graph.page import Page
from qcuegraph.views.plan import Plan

MAX_PNG_PIXELS = 2_500_000  # a larger view takes too long to encode exactly
JPEG_QUALITY = 95
PREVIEW_PX = 2400
REDUCING_GAP = (
    3  # Pillow shrinks by whole factors first, down to this many times the size. It is quick, and looks alike
)
BACKGROUND_SAMPLES = (15, 9)  # across and down
_QUARTER_ROTATIONS = {90: Image.Transpose.ROTATE_90, 180: Image.Transpose.ROTATE_180, 270: Image.Transpose.ROTATE_270}


@dataclass(frozen=True)
class View:
    """An encoded image."""

    data: bytes
    media_type: str

    def as_base64(self) -> str:
        return pybase64.b64encode_as_string(self.data)

    def as_data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.as_base64()}"


def stand_upright(image: Image.Image, frame: Frame) -> Image.Image:
    """Rotates a page so that its text is level. `image` may be a whole multiple of the frame's size."""
    if frame.angle in _QUARTER_ROTATIONS:
        return image.transpose(_QUARTER_ROTATIONS[int(frame.angle)])
    if not frame.angle:
        return image
    image_frame = Frame(*image.size, frame.angle)
    to_page = np.linalg.inv(np.vstack([image_frame.to_upright, [0, 0, 1]]))[:2]
    return image.transform(
        image_frame.upright_size,
        Image.Transform.AFFINE,
        to_page.ravel().tolist(),
        Image.Resampling.BICUBIC,
        fillcolor=background(image),
    )


def draw(upright: Image.Image, page: Page, plan: Plan) -> Image.Image:
    """The view's pixels. `upright` is what `stand_upright` gives."""
    zoom = max(1, round(upright.width / page.frame.upright_size[0]))
    if plan.kind == "packed":
        sheet = _packed_sheet(upright, page, plan, zoom)
    elif plan.kind == "window":
        sheet = upright.crop(_zoomed(plan.crop_boxes[0], zoom))
    else:
        sheet = upright
    return on_canvas(sheet.resize(plan.drawn_size, Image.Resampling.LANCZOS, reducing_gap=REDUCING_GAP), plan.size)


def on_canvas(drawn: Image.Image, size: tuple[int, int]) -> Image.Image:
    """An image in the middle of its own background, at this size."""
    if size == drawn.size:
        return drawn
    canvas = Image.new(drawn.mode, size, background(drawn))
    canvas.paste(drawn, ((canvas.width - drawn.width) // 2, (canvas.height - drawn.height) // 2))
    return canvas


def render(upright: Image.Image, page: Page, plan: Plan) -> View:
    """Draws and encodes a view."""
    image = draw(upright, page, plan)
    return encode(image, is_as_on_page=plan.kind != "packed" and plan.drawn_size == plan.sheet_size)


def encode(image: Image.Image, *, is_as_on_page: bool) -> View:
    """A part of the page that was not resampled stays exact."""
    return as_png(image) if is_as_on_page and image.width * image.height <= MAX_PNG_PIXELS else as_jpeg(image)


def preview(image: Image.Image) -> View:
    """A page at a size for people to look at."""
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


def _packed_sheet(upright: Image.Image, page: Page, plan: Plan, zoom: int) -> Image.Image:
    """Lines that were not chosen are painted out where they reach into a piece, so that no half letter shows."""
    crops = [upright.crop(_zoomed(crop_box, zoom)) for crop_box in plan.crop_boxes]
    width, height = plan.sheet_size
    sheet = Image.new(upright.mode, (width * zoom, height * zoom), background(max(crops, key=lambda crop: crop.width)))
    chosen_nodes = [piece for piece in plan.pieces if piece < len(page)]
    other_lines = without_margins(np.delete(page.upright_boxes[: len(page)], chosen_nodes, axis=0))
    for crop, crop_box, (x, y) in zip(crops, plan.crop_boxes, plan.paste_positions, strict=True):
        left, top, right, bottom = crop_box
        reaches_in = ((other_lines[:, :2] < (right, bottom)) & (other_lines[:, 2:] > (left, top))).all(axis=1)
        for line in as_boxes(other_lines[reaches_in]):
            x0, y0, x1, y1 = intersection(line, crop_box)
            crop.paste(background(crop), _zoomed((x0 - left, y0 - top, x1 - left, y1 - top), zoom))
        sheet.paste(crop, (x * zoom, y * zoom))
    return sheet


def _zoomed(box: Box, zoom: int) -> Box:
    return box[0] * zoom, box[1] * zoom, box[2] * zoom, box[3] * zoom


def background(image: Image.Image) -> tuple[int, ...]:
    """The median colour, since most of any part of a page is background."""
    samples = np.asarray(image.resize(BACKGROUND_SAMPLES, Image.Resampling.NEAREST))
    colours = samples.reshape(math.prod(BACKGROUND_SAMPLES), -1)
    return tuple(np.sort(colours, axis=0)[len(colours) // 2].tolist())
