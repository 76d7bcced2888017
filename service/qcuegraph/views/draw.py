"""A plan and a page's pixels to the image that the reader gets."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from qcuegraph.graph.boxes import Box, Frame, as_boxes, cores, intersection
from qcuegraph.graph.page import Page
from qcuegraph.views.plan import Plan

MAX_PNG_PIXELS = 2_500_000
JPEG_QUALITY = 95
PREVIEW_PX = 2400
_QUARTER_TURNS = {90: Image.Transpose.ROTATE_90, 180: Image.Transpose.ROTATE_180, 270: Image.Transpose.ROTATE_270}


@dataclass(frozen=True)
class View:
    data: bytes
    media_type: str


def stand_upright(image: Image.Image, frame: Frame, only: Sequence[Box] | None = None) -> Image.Image:
    """`image` is the page at a whole multiple of the frame's size. `only` names the upright boxes that will be used."""
    if frame.angle in _QUARTER_TURNS:
        return image.transpose(_QUARTER_TURNS[int(frame.angle)])
    if not frame.angle:
        return image
    turned = Frame(*image.size, frame.angle)
    to_page = np.linalg.inv(np.vstack([turned.to_upright, [0, 0, 1]]))[:2]
    upright, paper = Image.new(image.mode, turned.upright_size), _paper(image)
    for x0, y0, x1, y1 in only or [(0, 0, *upright.size)]:
        moved = np.column_stack([to_page[:, :2], to_page @ (x0, y0, 1)]).ravel().tolist()
        part = image.transform(
            (x1 - x0, y1 - y0), Image.Transform.AFFINE, moved, Image.Resampling.BICUBIC, fillcolor=paper
        )
        upright.paste(part, (x0, y0))
    return upright


def draw(upright: Image.Image, page: Page, plan: Plan) -> Image.Image:
    """`upright` is what `stand_upright` gives."""
    zoom = max(1, round(upright.width / page.frame.upright_size[0]))
    if plan.kind == "packed":
        sheet = _packed(upright, page, plan, zoom)
    else:
        sheet = upright if plan.kind == "full" else upright.crop(_zoomed(plan.sources[0], zoom))
    drawn = sheet.resize(plan.drawn, Image.Resampling.LANCZOS, reducing_gap=3)
    if plan.size == plan.drawn:
        return drawn
    canvas = Image.new(drawn.mode, plan.size, _paper(drawn))
    canvas.paste(drawn, ((plan.size[0] - drawn.width) // 2, (plan.size[1] - drawn.height) // 2))
    return canvas


def render(upright: Image.Image, page: Page, plan: Plan) -> View:
    """A stretch of the page that was not resampled stays exact."""
    image = draw(upright, page, plan)
    return encode(
        image, exact=plan.kind != "packed" and plan.drawn == plan.sheet and image.width * image.height <= MAX_PNG_PIXELS
    )


def preview(image: Image.Image) -> View:
    image.thumbnail((PREVIEW_PX, PREVIEW_PX))
    return encode(image, exact=False)


def encode(image: Image.Image, exact: bool) -> View:
    out = io.BytesIO()
    rgb = image.convert("RGB")
    rgb.info.clear()  # no metadata of the original travels with a view
    if exact:
        rgb.save(out, "PNG", compress_level=1)
    else:
        rgb.save(out, "JPEG", quality=JPEG_QUALITY)
    return View(out.getvalue(), "image/png" if exact else "image/jpeg")


def _packed(upright: Image.Image, page: Page, plan: Plan, zoom: int) -> Image.Image:
    """Lines that were not chosen are painted out where they reach into a piece, so that no half letter shows."""
    crops = [upright.crop(_zoomed(source, zoom)) for source in plan.sources]
    sheet = Image.new(
        upright.mode, (plan.sheet[0] * zoom, plan.sheet[1] * zoom), _paper(max(crops, key=lambda c: c.width))
    )
    others = cores(np.delete(page.upright[: len(page)], [piece for piece in plan.pieces if piece < len(page)], axis=0))
    for crop, source, (x, y) in zip(crops, plan.sources, plan.targets, strict=True):
        reaching = ((others[:, :2] < source[2:]) & (others[:, 2:] > source[:2])).all(axis=1)
        for other in as_boxes(others[reaching]):
            x0, y0, x1, y1 = intersection(other, source)
            crop.paste(_paper(crop), _zoomed((x0 - source[0], y0 - source[1], x1 - source[0], y1 - source[1]), zoom))
        sheet.paste(crop, (x * zoom, y * zoom))
    return sheet


def _zoomed(box: Box, zoom: int) -> Box:
    return box[0] * zoom, box[1] * zoom, box[2] * zoom, box[3] * zoom


def _paper(image: Image.Image) -> tuple[int, ...]:
    """The median colour, since most of any stretch of a page is background."""
    sample = np.asarray(image.resize((15, 9), Image.Resampling.NEAREST)).reshape(15 * 9, -1)
    return tuple(np.sort(sample, axis=0)[len(sample) // 2].tolist())
