"""Traces a page's ink into a mask, on a level copy in which small shapes can be measured."""

from dataclasses import dataclass

import cv2
import numpy as np

from qcuegraph.extraction.quads import cut_out, from_upright
from qcuegraph.graph.boxes import Box, Floats, Frame, Ints, as_quads, transformed

MAX_TEXT_PX = 22  # the height of a line in the copy. More keeps finer detail, and time grows with its square
MIN_TEXT_PX = 8  # that filters are sized for
MIN_UNBLURRED_SCALE = 0.72  # below it, interpolation alone would break a thin stroke into pieces
MAX_PIXELS = 6_000_000

# The paper's shade is judged on a coarse grid.
CELLS_PER_TEXT_HEIGHT = 4
PAPER_WINDOW_CELLS = 5
MIN_BANNER_CELLS = 15  # across. Anything dark that is narrower is ink, and not a ground for light text

# In grey levels.
MIN_CONTRAST = 26  # between ink and its paper
MAX_DARK_GROUND = 140  # on which light strokes are ink too

STROKE_EDGE = 0.45  # of the strongest contrast nearby, at which a blurred stroke ends
STROKE_WINDOW_PX = 5
SHADE_SAMPLE_STEP = 16  # pixels


@dataclass(frozen=True)
class Tracing:
    """A page, turned level and shrunk. Its arrays are (h, w), and all boxes and lengths are in their pixels."""

    grey: np.ndarray  # inverted, if the page is dark
    contrast: np.ndarray  # grey levels from the paper's shade
    ink: np.ndarray  # 1 or 0
    blobs: Ints  # (blobs, 4) the box of each patch of ink that hangs together
    holes: Ints  # (holes, 4) and of each hole in one
    text_px: float  # the usual height of a line, with its margins
    pixels: np.ndarray  # the page as it was given,
    frame: Frame  # and its frame
    scale: float

    def from_page(self, quads: Floats) -> Floats:
        """(n, 4, 2) quads on the page, as quads here."""
        return (transformed(quads, self.frame.to_upright) * self.scale).astype(np.float32)

    def to_page(self, boxes: Ints | Floats) -> Floats:
        """(n, 4) boxes here, as quads on the page."""
        return from_upright(as_quads(boxes) / self.scale, self.frame).astype(np.float32)

    def ink_in(self, left: float, top: float, right: float, bottom: float) -> np.ndarray:
        """The part of `ink` in a box, which may run off the page."""
        return self.ink[max(0, round(top)) : max(0, round(bottom)), max(0, round(left)) : max(0, round(right))]

    def close_up(self, box: Box) -> Floats:
        """The contrast in a box, in the page's own pixels. The box's bottom row is taken to be paper."""
        patch = cut_out(self.pixels, self.to_page(np.array([box]))[0]).astype(np.float32)
        shades = patch if patch.ndim == 2 else patch.mean(axis=2)
        return np.asarray(np.abs(shades - np.median(shades[-1])))


def trace(pixels: np.ndarray, text_px: float, angle: float = 0.0) -> Tracing:
    """`pixels` is (h, w) or (h, w, 3) RGB. Its lines are `text_px` high, and stand at `angle` as in a `Frame`."""
    frame = Frame(pixels.shape[1], pixels.shape[0], angle)
    scale = min(1.0, MAX_TEXT_PX / text_px, (MAX_PIXELS / frame.area) ** 0.5)
    text_px = max(MIN_TEXT_PX, text_px * scale)
    grey = _level_copy(pixels, frame, scale)
    if _is_light_on_dark(grey):
        grey = cv2.bitwise_not(grey)
    contrast = _contrast(grey, text_px)
    strongest = cv2.dilate(contrast, np.ones((STROKE_WINDOW_PX, STROKE_WINDOW_PX), np.uint8))
    ink = ((contrast > cv2.convertScaleAbs(strongest, alpha=STROKE_EDGE)) & (contrast > MIN_CONTRAST)).view(np.uint8)
    return Tracing(grey, contrast, ink, *patches_and_holes(ink), text_px, pixels, frame, scale)


def patches_and_holes(mask: np.ndarray) -> tuple[Ints, Ints]:
    """The (n, 4) boxes of a mask's patches, and of the holes in them. A hole's box takes in a pixel of its rim."""
    contours, hierarchy = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    boxes = np.array(list(map(cv2.boundingRect, contours)), np.int32).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    has_parent = hierarchy[0, :, 3] >= 0 if contours else np.zeros(0, bool)
    return boxes[~has_parent], boxes[has_parent]


def ink_off_rules(ink: np.ndarray) -> int:
    """The inked pixels of a patch, apart from those of rules that run right across it, and their ragged edges."""
    return int(np.count_nonzero(ink[~_rows_of_rules(ink)][:, ~_rows_of_rules(ink.T)]))


def _rows_of_rules(ink: np.ndarray) -> np.ndarray:
    """Whether each row, or one next to it, is inked from end to end."""
    is_full = np.pad(ink.all(axis=1), 1)
    return np.asarray(is_full[:-2] | is_full[1:-1] | is_full[2:])


def edges_in(shades: np.ndarray) -> np.ndarray:
    """The gradient at each pixel, as the complex number x + iy."""
    return np.asarray(cv2.Scharr(shades, cv2.CV_32F, 1, 0) + 1j * cv2.Scharr(shades, cv2.CV_32F, 0, 1))


def right_angledness(edges: np.ndarray) -> complex:
    """1 if all these edges are level or upright, -1 if all are diagonal, and about 0 if they run every way."""
    squares = edges * edges
    strengths = np.abs(squares)
    return complex((squares * squares / strengths.clip(1)).sum() / max(1.0, strengths.sum()))


def _level_copy(pixels: np.ndarray, frame: Frame, scale: float) -> np.ndarray:
    grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    shrunk = 1.0
    while scale <= shrunk / 2 and min(grey.shape) > 1:  # a larger step at once would skip thin strokes
        grey, shrunk = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), shrunk / 2
    if scale < MIN_UNBLURRED_SCALE * shrunk:
        grey = cv2.blur(grey, (2, 2))
    width, height = (max(1, round(side * scale)) for side in frame.upright_size)
    if not frame.angle:
        return cv2.resize(grey, (width, height))
    affine = frame.to_upright * scale
    affine[:, :2] /= shrunk
    affine[:, 2] += (
        affine[:, :2].sum(axis=1) - 1
    ) / 2  # OpenCV counts from a pixel's middle, and a box from its corner
    return cv2.warpAffine(grey, affine, (width, height), borderMode=cv2.BORDER_REPLICATE)


def _is_light_on_dark(grey: np.ndarray) -> bool:
    """Ink draws the mean shade away from the paper's, which is the median."""
    sample = grey[::SHADE_SAMPLE_STEP, ::SHADE_SAMPLE_STEP]
    return bool(np.median(sample) < min(MAX_DARK_GROUND / 2, sample.mean()))


def _contrast(grey: np.ndarray, text_px: float) -> np.ndarray:
    height, width = grey.shape
    step = round(text_px / CELLS_PER_TEXT_HEIGHT)
    coarse = cv2.medianBlur(np.ascontiguousarray(grey[::step, ::step]), PAPER_WINDOW_CELLS)
    coarse = cv2.morphologyEx(coarse, cv2.MORPH_CLOSE, np.ones((1, MIN_BANNER_CELLS), np.uint8))
    paper = cv2.resize(coarse, (width, height))
    contrast = cv2.subtract(paper, grey)
    if coarse.min() < MAX_DARK_GROUND:
        cv2.copyTo(cv2.absdiff(paper, grey), (paper < MAX_DARK_GROUND).view(np.uint8), contrast)
    return contrast
