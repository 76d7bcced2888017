"""What is on a page besides the lines that were read: marks, pictures and charts."""

import re
from dataclasses import dataclass, replace

import cv2
import numpy as np

from qcuegraph.graph.boxes import Floats, Ints, corners
from qcuegraph.graph.kinds import Kind, bits, kinds_of
from qcuegraph.graph.page import Sighting

WORKING_PIXELS = 700_000  # ink is judged on a copy this small
MIN_WORKING_HEIGHT = 9  # pixels of text height in that copy, or the copy is larger
CONTRAST = 45  # grey levels between a stroke and the paper around it
RULE = 3.5  # text heights from which a straight stroke is a rule and not part of a mark
MIN_MARK = 0.4  # text heights, along a mark's longer side; smaller ones are dust
MAX_MARK = 7  # text heights, along its shorter side; larger ones are pictures
MAX_MARKS = 400
PAPER_SHADES = 15  # grey levels that count as one shade
MAX_PHOTO_PAPER, MAX_PHOTO_TEXT, MAX_PHOTO_LINES = 0.55, 0.1, 24
_NUMBER = re.compile(r"\W{0,2}(\d[\d ,]*(?:\.\d+)?) ?(?:\W{0,2}|[^\W\d]{1,8})")
MAX_CHART_CHARACTERS = 1200  # a page with more text is not a chart, though it may hold one
_PAPERWORK = bits(Kind.KEY_DATE, Kind.KEY_DUE, Kind.KEY_TAX, Kind.KEY_PHONE, Kind.KEY_SUBTOTAL, Kind.ADDRESS, Kind.KEY)


@dataclass(frozen=True)
class Ink:
    marks: Floats  # (m, 4) boxes in the page's frame
    pictures: Floats  # likewise
    filled: float  # share of the page under flat shapes without text, such as bars and slices
    coloured: float  # share of the page in strong colour, text aside
    paper: float  # share of the page near its commonest shade


def working_scale(sighting: Sighting) -> float:
    scale = (WORKING_PIXELS / sighting.frame.area) ** 0.5
    return min(1.0, max(scale, min(3 * scale, MIN_WORKING_HEIGHT / _text_height(sighting))))


def find_ink(pixels: np.ndarray, sighting: Sighting) -> Ink:
    """`pixels` is the page at any size."""
    frame, scale = sighting.frame, working_scale(sighting)
    size = (max(1, round(frame.width * scale)), max(1, round(frame.height * scale)))
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    grey = small if small.ndim == 2 else cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    unit = max(4, min(40, round(_text_height(sighting) * scale)))
    text = np.zeros_like(grey)
    for quad in np.rint(sighting.quads * scale).astype(np.int32):
        cv2.fillConvexPoly(text, quad, 1)
    text = cv2.dilate(text, _block(3, 3))

    strokes = (cv2.absdiff(grey, cv2.medianBlur(grey, 2 * unit + 1)) > CONTRAST).view(np.uint8)
    long = round(RULE * unit)
    rules = [cv2.morphologyEx(strokes, cv2.MORPH_OPEN, _block(*shape)) for shape in ((long, 1), (1, long))]
    strokes[cv2.max(cv2.dilate(cv2.max(*rules), _block(3, 3)), text) > 0] = 0

    _, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(strokes, _block(unit | 1, unit // 2 | 1)))
    weight = np.bincount(labels[strokes > 0], minlength=len(stats))[1:]
    start, extent = stats[1:, :2], stats[1:, 2:4]
    spread = np.array([unit // 2, unit // 4])  # what the dilation added on each side
    inked = extent - 2 * spread
    boxes = np.hstack([start + spread - 1, start + extent - spread + 1]).astype(np.float32) / scale
    short, length = np.sort(inked, axis=1).T
    dotted_rule = (length > long) & (short < 0.6 * unit)
    real = (length >= MIN_MARK * unit) & (short > unit / 4) & (weight >= unit * unit / 14) & ~dotted_rule
    large = short > MAX_MARK * unit
    heaviest = [at for at in np.argsort(-weight, kind="stable") if real[at] and not large[at]][:MAX_MARKS]
    return Ink(
        boxes[heaviest], boxes[large], _filled_share(grey, text, unit), _coloured_share(small, text), _paper_share(grey)
    )


def with_ink(sighting: Sighting, ink: Ink) -> Sighting:
    pictured = _area(ink.pictures) / sighting.frame.area
    content = sighting.content
    if _is_photo(sighting, ink):
        content = "photo"
    elif content == "text" and _is_chart(sighting, ink):
        content = "chart"
    return replace(sighting, marks=corners(ink.marks), pictured=min(1.0, pictured), content=content)


def _block(width: int, height: int) -> np.ndarray:
    return np.ones((height, width), np.uint8)


def _text_height(sighting: Sighting) -> float:
    if not len(sighting.quads):
        return float(sighting.frame.area**0.5 / 60)
    edges = np.linalg.norm(sighting.quads[:, [1, 3]] - sighting.quads[:, :1], axis=2)
    return max(1.0, float(np.median(edges.min(axis=1))))


def _filled_share(grey: np.ndarray, text: np.ndarray, unit: int) -> float:
    """Flat areas that differ from the paper and do not run around text, as a shaded cell or a banner does."""
    paper = int(np.bincount(grey[::4, ::4].ravel()).argmax())
    flat = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _block(3, 3)) < 4
    shaded = (flat & (np.abs(grey.astype(np.int16) - paper) > 20) & (text == 0)).view(np.uint8)
    solid = cv2.morphologyEx(shaded, cv2.MORPH_OPEN, _block(unit // 3 + 1, unit // 3 + 1))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(solid, connectivity=4)
    touching = np.bincount(labels[cv2.dilate(text, _block(3, 3)) > 0], minlength=count)
    x, y, width, height, area = stats.T
    at_border = (x == 0) | (y == 0) | (x + width == grey.shape[1]) | (y + height == grey.shape[0])
    return float(area[~at_border & (touching * unit < area)].sum() / grey.size) if count > 1 else 0.0


def _coloured_share(pixels: np.ndarray, text: np.ndarray) -> float:
    if pixels.ndim == 2:
        return 0.0
    red, green, blue = cv2.split(pixels[::2, ::2])
    chroma = cv2.max(cv2.max(red, green), blue) - cv2.min(cv2.min(red, green), blue)
    return float(((chroma > 70) & (text[::2, ::2] == 0)).mean())


def _paper_share(grey: np.ndarray) -> float:
    shades = np.bincount(grey[::4, ::4].ravel(), minlength=256)
    return float(np.convolve(shades, np.ones(PAPER_SHADES), "same").max() / shades.sum())


def _is_photo(sighting: Sighting, ink: Ink) -> bool:
    """A scene: shades of every kind, and little text. A snapshot of a page has too much text to be one."""
    lines = sighting.quads[[len(text) >= 4 for text in sighting.texts]]  # shorter ones are often not text at all
    written = _area(np.hstack([lines.min(axis=1), lines.max(axis=1)])) / sighting.frame.area
    return ink.paper < MAX_PHOTO_PAPER and written < MAX_PHOTO_TEXT and len(lines) <= MAX_PHOTO_LINES


def _is_chart(sighting: Sighting, ink: Ink) -> bool:
    """Numbers stand on an axis, or among drawn shapes on a page that has little text and is no form or bill."""
    numbers = {at: match[1] for at, text in enumerate(sighting.texts) if (match := _NUMBER.fullmatch(text))}
    values = np.array([float(re.sub("[ ,]", "", number)) for number in numbers.values()])
    if _has_axis(sighting.frame.upright(sighting.quads[list(numbers)]), values):
        return True
    with_digits = sum(any(map(str.isdigit, text)) for text in sighting.texts)
    if with_digits < max(2, len(sighting.texts) / 5) or sum(map(len, sighting.texts)) > MAX_CHART_CHARACTERS:
        return False
    drawn = _area(np.vstack([ink.marks, ink.pictures])) / sighting.frame.area
    if ink.filled < 0.02 and ink.coloured < 0.005 and drawn < 0.2:
        return False
    return sum(bool(kinds_of(text) & _PAPERWORK) for text in sighting.texts if len(text) < 40) < 3


def _area(boxes: Floats) -> float:
    return float((boxes[:, 2:] - boxes[:, :2]).prod(axis=1).sum())


def _has_axis(boxes: Ints, values: Floats) -> bool:
    """Four or more numbers, one under another and well apart, that fall by equal steps at equal distances."""
    for edge in np.unique(boxes[:, 2])[:200]:
        column = np.flatnonzero(np.abs(boxes[:, 2] - edge) < (boxes[:, 3] - boxes[:, 1]))
        column = column[np.argsort(boxes[column, 1])]
        fall, distance = -np.diff(values[column]), np.diff(boxes[column, 1]).astype(np.float64)
        apart = distance > 1.6 * (boxes[column[1:], 3] - boxes[column[1:], 1])
        even = (fall[1:] > 0) & np.isclose(fall[1:], fall[:-1]) & np.isclose(distance[1:], distance[:-1], rtol=0.15)
        even &= apart[1:] & ~((values[column[2:]] > 1900) & (fall[1:] == 1))  # years in a table are no axis
        if (even[1:] & even[:-1]).any():
            return True
    return False
