"""Measures what is on a page besides the lines that were read: marks, rules, pictures, flat shapes and colour."""

from dataclasses import dataclass

import cv2
import numpy as np

from qcuegraph.extraction.backdrops import find_backdrops, is_flat
from qcuegraph.extraction.quads import BOTTOM_LEFT, TOP_LEFT, TOP_RIGHT, line_thickness
from qcuegraph.extraction.rules import find_rules
from qcuegraph.graph.boxes import Bools, Floats, sides
from qcuegraph.graph.page import ExtractedPage

# Ink is judged on a small working copy of the page.
WORKING_PIXELS = 700_000
MIN_WORKING_TEXT_PX = 9  # where the text would be lower than this, the copy is larger,
MAX_WORKING_GROWTH = 3  # but by no more than this factor
TEXT_PX_RANGE = (4, 40)  # to which the text's height in the copy is held, since it sets the size of filters
LINES_IN_BLANK_PAGE = 60  # a page without text is taken to have room for this many lines

# In grey levels.
MIN_STROKE_CONTRAST = 45  # between a stroke and the paper around it
MIN_SHADE_CONTRAST = 20  # between a flat shape and the paper
MIN_STRONG_CHROMA = 70
PAPER_SHADE_RANGE = 15  # that counts as one shade

# In text heights.
MIN_RULE_LENGTH = 3.5  # from which a straight stroke is a rule and not part of a mark
MAX_DOTTED_RULE_THICKNESS = 0.6
MIN_MARK_LENGTH = 0.4  # a smaller mark is dust
MIN_MARK_THICKNESS = 0.25
MAX_MARK_THICKNESS = 7  # a larger one is a picture
MARK_INK_DIVISOR = 14  # a mark has at least the ink of a square of the text's height, over this
SHAPE_THICKNESS_DIVISOR = 3  # a flat shape is thicker than the text's height over this
JOINING_DIVISOR_ACROSS, JOINING_DIVISOR_DOWN = 2, 4  # strokes grow by the text's height over these, to join into marks

MAX_MARKS = 400
MAX_BORDER_SLANT_DEGREES = 0.5  # from the text, of a coloured rule that is a border and not part of a curve
MIN_RULED_SHARE = 0.95  # of a coloured stroke, that must lie in rules for it to be a border
LETTERHEAD_SHARE = 0.15  # of the page's height, at its top and at its foot, where colour is taken for a logo
SHADE_SAMPLE_STEP, COLOUR_SAMPLE_STEP = 4, 2  # pixels


@dataclass(frozen=True)
class Ink:
    """What is on a page besides its lines. Shares are of the page's area."""

    marks: Floats  # (marks, 4) boxes in the page's frame
    pictures: Floats  # likewise
    rules: Floats  # (rules, 4, 2) thin quads in the page's frame
    filled_share: float  # under flat shapes that are not backdrops of text, such as bars and slices
    coloured_share: float  # in strong colour, apart from text, its backdrops, rules and the letterhead
    paper_share: float  # near the page's commonest shade


def working_scale(page: ExtractedPage) -> float:
    """The size of the working copy over the page's."""
    usual = (WORKING_PIXELS / page.frame.area) ** 0.5
    for_small_text = min(MAX_WORKING_GROWTH * usual, MIN_WORKING_TEXT_PX / text_height(page))
    return float(min(1.0, max(usual, for_small_text)))


def find_ink(pixels: np.ndarray, page: ExtractedPage) -> Ink:
    """Measures the ink that the page's lines do not explain. `pixels` is the page at any size."""
    scale = working_scale(page)
    size = max(1, round(page.frame.width * scale)), max(1, round(page.frame.height * scale))
    copy = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    grey = copy if copy.ndim == 2 else cv2.cvtColor(copy, cv2.COLOR_RGB2GRAY)
    text_px = int(np.clip(round(text_height(page) * scale), *TEXT_PX_RANGE))
    is_text = _grown(_painted(page.quads * scale, grey.shape))

    marks, pictures = _group_strokes(_unexplained_strokes(grey, is_text, text_px), text_px)
    shade_counts = np.bincount(grey[::SHADE_SAMPLE_STEP, ::SHADE_SAMPLE_STEP].ravel(), minlength=256)
    rules = find_rules(grey, is_text, text_px)
    is_backdrop = find_backdrops(grey, page, scale, text_px)
    is_rule = _grown(_painted(rules[_is_square_with_text(rules, page)], grey.shape))
    return Ink(
        marks=marks / scale,
        pictures=pictures / scale,
        rules=rules / scale,
        filled_share=_filled_share(grey, int(shade_counts.argmax()), is_text, is_backdrop, text_px),
        coloured_share=_coloured_share(copy, is_text | _letterhead(page, grey.shape), is_backdrop, is_rule),
        paper_share=_paper_share(shade_counts),
    )


def _block(width: int, height: int) -> np.ndarray:
    return np.ones((height, width), np.uint8)


def _painted(quads: Floats, shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    for quad in np.rint(quads).astype(np.int32):
        cv2.fillConvexPoly(mask, quad, 1)
    return mask


def _grown(mask: np.ndarray) -> np.ndarray:
    """By a pixel on every side."""
    return cv2.dilate(mask, _block(3, 3))


def text_height(page: ExtractedPage) -> float:
    """The median thickness of the page's lines, in pixels."""
    if not len(page.quads):
        return float(page.frame.area**0.5 / LINES_IN_BLANK_PAGE)
    return line_thickness(page.quads)


def _unexplained_strokes(grey: np.ndarray, is_text: np.ndarray, text_px: int) -> np.ndarray:
    """A mask of the ink that is neither text nor a ruling line."""
    paper = cv2.medianBlur(grey, 2 * text_px + 1)
    strokes = (cv2.absdiff(grey, paper) > MIN_STROKE_CONTRAST).view(np.uint8)
    rule_px = round(MIN_RULE_LENGTH * text_px)
    level_rules = cv2.morphologyEx(strokes, cv2.MORPH_OPEN, _block(rule_px, 1))
    vertical_rules = cv2.morphologyEx(strokes, cv2.MORPH_OPEN, _block(1, rule_px))
    strokes[cv2.max(_grown(cv2.max(level_rules, vertical_rules)), is_text) > 0] = 0
    return strokes


def _group_strokes(strokes: np.ndarray, text_px: int) -> tuple[Floats, Floats]:
    """Joins strokes that are about a letter apart. Returns the boxes of the marks, heaviest first, and the pictures."""
    reach = np.array([text_px // JOINING_DIVISOR_ACROSS, text_px // JOINING_DIVISOR_DOWN])
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(strokes, _block(*(2 * reach + 1))))
    ink_px = np.bincount(labels[strokes > 0], minlength=len(stats))[1:]  # label 0 is the background
    starts = stats[1:, [cv2.CC_STAT_LEFT, cv2.CC_STAT_TOP]] + reach
    sizes = stats[1:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]] - 2 * reach
    boxes = np.hstack([starts - 1, starts + sizes + 1]).astype(np.float32)

    thickness, length = np.sort(sizes, axis=1).T
    is_picture = thickness > MAX_MARK_THICKNESS * text_px
    is_dotted_rule = (length > round(MIN_RULE_LENGTH * text_px)) & (thickness < MAX_DOTTED_RULE_THICKNESS * text_px)
    is_dust = (length < MIN_MARK_LENGTH * text_px) | (thickness <= MIN_MARK_THICKNESS * text_px)
    is_dust |= ink_px < text_px**2 / MARK_INK_DIVISOR
    heaviest_first = np.argsort(-ink_px, kind="stable")
    is_mark = ~(is_picture | is_dotted_rule | is_dust)
    return boxes[heaviest_first[is_mark[heaviest_first]][:MAX_MARKS]], boxes[is_picture]


def _filled_share(grey: np.ndarray, paper: int, is_text: np.ndarray, is_backdrop: np.ndarray, text_px: int) -> float:
    """Flat areas that differ from the paper's shade and do not run around text, as a shaded cell or a banner does."""
    is_shaded = is_flat(grey) & (np.abs(grey.astype(np.int16) - paper) > MIN_SHADE_CONTRAST) & (is_text == 0)
    is_shaded &= is_backdrop == 0
    thickness = text_px // SHAPE_THICKNESS_DIVISOR + 1
    shapes = cv2.morphologyEx(is_shaded.view(np.uint8), cv2.MORPH_OPEN, _block(thickness, thickness))
    if not shapes.any():
        return 0.0
    count, labels, stats, _ = cv2.connectedComponentsWithStats(shapes, connectivity=4)
    x, y, width, height, area = stats.T
    runs_around_text = np.bincount(labels[_grown(is_text) > 0], minlength=count) * text_px >= area
    is_at_border = (x == 0) | (y == 0) | (x + width == grey.shape[1]) | (y + height == grey.shape[0])
    return float(area[~is_at_border & ~runs_around_text].sum() / grey.size)


def _is_square_with_text(rules: Floats, page: ExtractedPage) -> Bools:
    """Which rules run along the text or straight across it, as the gentle slopes of a line chart do not."""
    widths, heights = sides(rules)
    ends = np.where((widths > heights)[:, None], rules[:, TOP_RIGHT], rules[:, BOTTOM_LEFT])
    dx, dy = (ends - rules[:, TOP_LEFT]).T
    slant = (np.degrees(np.arctan2(dy, dx)) - page.frame.angle) % 90
    return np.asarray(np.minimum(slant, 90 - slant) <= MAX_BORDER_SLANT_DEGREES)


def _letterhead(page: ExtractedPage, shape: tuple[int, ...]) -> np.ndarray:
    """A mask of the top and the foot of the page, as its text stands."""
    mask = np.ones(shape, np.uint8)
    upright = np.rot90(mask, round(page.frame.angle / 90))  # a view of the same memory
    margin = int(LETTERHEAD_SHARE * len(upright))
    upright[margin : len(upright) - margin] = 0
    return mask


def _coloured_share(
    pixels: np.ndarray, is_explained: np.ndarray, is_backdrop: np.ndarray, is_rule: np.ndarray
) -> float:
    if pixels.ndim == 2:
        return 0.0
    sample = np.s_[::COLOUR_SAMPLE_STEP, ::COLOUR_SAMPLE_STEP]
    red, green, blue = cv2.split(pixels[sample])
    chroma = cv2.max(cv2.max(red, green), blue) - cv2.min(cv2.min(red, green), blue)
    is_coloured = chroma > MIN_STRONG_CHROMA
    if not is_coloured.any():
        return 0.0
    # Only a coloured backdrop is grown to take in its edge. Growing the paper would cover a chart's thin curves.
    is_coloured_backdrop = _grown(is_backdrop[sample] & is_coloured)
    is_coloured &= (is_explained[sample] == 0) & (is_coloured_backdrop == 0)
    return _area_without_borders(is_coloured, is_rule[sample]) / int(is_coloured.size)


def _area_without_borders(mask: np.ndarray, is_rule: np.ndarray) -> int:
    """Leaves out the strokes that are rules from end to end, which a nearly level curve is not."""
    _, labels = cv2.connectedComponents(mask.view(np.uint8))
    strokes = np.asarray(labels[mask], np.intp)
    areas, areas_in_rules = np.bincount(strokes), np.bincount(strokes, weights=is_rule[mask])
    return int(areas[areas_in_rules < MIN_RULED_SHARE * areas].sum())


def _paper_share(shade_counts: np.ndarray) -> float:
    return float(np.convolve(shade_counts, np.ones(PAPER_SHADE_RANGE), "same").max() / shade_counts.sum())
