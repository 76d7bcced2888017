"""Measures how thick a curved line really is. Its quad holds the whole curve, and says little about its letters."""

from dataclasses import replace

import cv2
import numpy as np

from qcuegraph.extraction.quads import MIN_LINE_ASPECT
from qcuegraph.graph.boxes import Floats, Ints, letter_heights, quad_thicknesses, sides
from qcuegraph.graph.page import MIN_STRAIGHT_SHARE, ExtractedPage

MIN_LETTERS = 5  # a shorter line has no room to curve

# A line is measured on a reduced strip. These are in that strip's pixels.
CHARACTER_PX = 9  # along the line, for each character that was read
MIN_STRIP_PX = 30  # across it, for wide characters such as Chinese ones, and for a line of which little was read
PAPER_REACH_PX = 25  # across the square whose mean shade is taken for the paper's
MENDED_GAP_PX = 3  # narrower gaps are filled, so that a dotted or broken letter is one shape
MAX_SHAPE_PX = 14  # ink is cut this often along the line, so that letters which touch make no long, slanting shape
MIN_LETTER_PX = 4

CORE_SHARE = 0.5  # of a quad's thickness, around its middle. The rest is margin, into which other lines may reach
TALL_LETTER_RANK = 0.8  # among a line's shapes by height, this one is a capital, a digit or a "b"

# In heights of a tall letter.
USUAL_THICKNESS = 1.6  # of the quad that the detector gives a straight line
MAX_STRAIGHT_THICKNESS = 3.0  # a thicker quad is not the line's own, whatever the cause
MAX_STRAIGHT_DRIFT = 0.36  # up and down along a straight line


def with_thicknesses(pixels: np.ndarray, page: ExtractedPage) -> ExtractedPage:
    """The page with, for each line, the thickness that its quad would have if the line were straight.

    `pixels` is the page at its frame's size.
    """
    thicknesses, lengths = quad_thicknesses(page.quads), np.maximum(*sides(page.quads))
    is_tilted = thicknesses < MIN_STRAIGHT_SHARE * letter_heights(page.frame.upright_boxes(page.quads))
    for line, text in enumerate(page.texts):
        if thicknesses[line] and (len(text) >= MIN_LETTERS or lengths[line] > MIN_LINE_ASPECT * thicknesses[line]):
            scale = min(1.0, max(CHARACTER_PX * len(text) / lengths[line], MIN_STRIP_PX / thicknesses[line]))
            thicknesses[line] *= _share_for_letters(_reduced_strip(pixels, page.quads[line], scale), is_tilted[line])
    return replace(page, thicknesses=thicknesses)


def _reduced_strip(pixels: np.ndarray, quad: Floats, scale: float) -> np.ndarray:
    """Grey, and with the line running across."""
    width, height = (max(1, round(side.item() * scale)) for side in sides(quad[None]))
    top_left, top_right, _, bottom_left = quad
    to_page = np.column_stack([(top_right - top_left) / width, (bottom_left - top_left) / height, top_left])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    strip = cv2.warpAffine(pixels, to_page, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    grey = strip if strip.ndim == 2 else cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY)
    return grey if width >= height else cv2.transpose(grey)


def _share_for_letters(strip: np.ndarray, is_tilted: bool) -> float:
    """Of the strip's thickness. It is 1 for a straight and level line, and where no letters can be made out."""
    tops, heights = _shapes(strip)
    middles = tops + heights / 2
    is_own = (np.abs(middles - len(strip) / 2) < CORE_SHARE * len(strip) / 2) & (heights >= MIN_LETTER_PX)
    if is_own.sum() < MIN_LETTERS:
        return 1.0
    letter_px = float(np.sort(heights[is_own])[int(TALL_LETTER_RANK * is_own.sum())])
    course = np.convolve(middles[is_own], np.ones(MIN_LETTERS) / MIN_LETTERS, "valid")  # evens out "p" and "b"
    is_curved = np.ptp(course) > MAX_STRAIGHT_DRIFT * letter_px or len(strip) > MAX_STRAIGHT_THICKNESS * letter_px
    return min(1.0, USUAL_THICKNESS * letter_px / len(strip)) if is_curved or is_tilted else 1.0


def _shapes(strip: np.ndarray) -> tuple[Ints, Ints]:
    """The tops and the heights of the shapes of ink, from left to right. Ink may be dark or light."""
    paper = cv2.blur(strip, (PAPER_REACH_PX, PAPER_REACH_PX))
    darker, lighter = cv2.subtract(paper, strip), cv2.subtract(strip, paper)
    contrast = max(darker, lighter, key=cv2.norm)  # ink covers less than paper, and so stands further from the mean
    _, ink = cv2.threshold(contrast, 0, 1, cv2.THRESH_OTSU)
    ink = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((MENDED_GAP_PX, MENDED_GAP_PX), np.uint8))
    ink[:, ::MAX_SHAPE_PX] = 0
    _, _, stats, _ = cv2.connectedComponentsWithStats(ink)
    shapes = np.asarray(stats[1:], np.int32)  # label 0 is the paper
    shapes = shapes[np.argsort(shapes[:, cv2.CC_STAT_LEFT])]
    return shapes[:, cv2.CC_STAT_TOP], shapes[:, cv2.CC_STAT_HEIGHT]
