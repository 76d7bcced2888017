"""Tells from a page's lines and ink whether it is text, a chart or a photograph."""

import re
from dataclasses import replace

import numpy as np

from qcuegraph.extraction.ink import Ink
from qcuegraph.extraction.quads import boxes_around
from qcuegraph.graph.boxes import Floats, Ints, as_quads, sizes
from qcuegraph.graph.kinds import Kind, bits, kinds_of
from qcuegraph.graph.page import ExtractedPage

# A photograph has less than these. Shares are of the page's area.
MAX_PHOTO_PAPER_SHARE = 0.55
MAX_PHOTO_TEXT_SHARE = 0.1
MAX_PHOTO_LINES = 24
MIN_LINE_CHARACTERS = 4  # a shorter reading in a photograph is often not text at all

# A chart without an axis has numbers, little text, something drawn, and few of the keys of a form or a bill.
MIN_NUMBERED_LINES = 2
MAX_LINES_PER_NUMBERED_LINE = 5
MAX_CHART_CHARACTERS = 1200  # a page with more text is not a chart, though it may hold one
MIN_FILLED_SHARE, MIN_COLOURED_SHARE, MIN_DRAWN_SHARE = 0.02, 0.005, 0.2  # any one of them is enough
MIN_PAPERWORK_KEYS = 3
MAX_KEY_CHARACTERS = 40

# An axis.
MAX_AXIS_CANDIDATES = 200  # columns that are tried, which bounds the work on a page full of numbers
MIN_TICK_DISTANCE = 1.6  # text heights between two numbers. A table's rows are closer
TICK_DISTANCE_TOLERANCE = 0.15
FIRST_YEAR = 1900  # numbers above it that fall by one are years in a table

_NUMBER_WITH_UNIT = re.compile(r"\W{0,2}(\d[\d ,]*(?:\.\d+)?) ?(?:\W{0,2}|[^\W\d]{1,8})")
_PAPERWORK = bits(Kind.KEY_DATE, Kind.KEY_DUE, Kind.KEY_TAX, Kind.KEY_PHONE, Kind.KEY_SUBTOTAL, Kind.ADDRESS, Kind.KEY)


def with_ink(page: ExtractedPage, ink: Ink) -> ExtractedPage:
    """The page with its marks and rules, its share of picture, and the kind of content that they point to."""
    content = page.content
    if _is_photo(page, ink):
        content = "photo"
    elif content == "text" and (has_axis(page) or _is_chart_without_axis(page, ink)):
        content = "chart"
    picture_share = min(1.0, _share_of_page(ink.pictures, page))
    return replace(page, marks=as_quads(ink.marks), rules=ink.rules, picture_share=picture_share, content=content)


def _share_of_page(boxes: Floats, page: ExtractedPage) -> float:
    return float(sizes(boxes).prod(axis=1).sum()) / page.frame.area


def _is_photo(page: ExtractedPage, ink: Ink) -> bool:
    """A scene: shades of every kind, and little text. A snapshot of a page has too much text to be one."""
    lines = page.quads[[len(text) >= MIN_LINE_CHARACTERS for text in page.texts]]
    text_share = _share_of_page(boxes_around(lines), page)
    has_little_text = text_share < MAX_PHOTO_TEXT_SHARE and len(lines) <= MAX_PHOTO_LINES
    return has_little_text and ink.paper_share < MAX_PHOTO_PAPER_SHARE


def _is_chart_without_axis(page: ExtractedPage, ink: Ink) -> bool:
    numbered_lines = sum(any(map(str.isdigit, text)) for text in page.texts)
    if numbered_lines < max(MIN_NUMBERED_LINES, len(page.texts) / MAX_LINES_PER_NUMBERED_LINE):
        return False
    if sum(map(len, page.texts)) > MAX_CHART_CHARACTERS:
        return False
    drawn_share = _share_of_page(np.vstack([ink.marks, ink.pictures]), page)
    if (
        ink.filled_share < MIN_FILLED_SHARE
        and ink.coloured_share < MIN_COLOURED_SHARE
        and drawn_share < MIN_DRAWN_SHARE
    ):
        return False
    keys = sum(bool(kinds_of(text) & _PAPERWORK) for text in page.texts if len(text) < MAX_KEY_CHARACTERS)
    return keys < MIN_PAPERWORK_KEYS


def has_axis(page: ExtractedPage) -> bool:
    """Whether some column of numbers, aligned on the right, is an axis."""
    numbers = {line: match[1] for line, text in enumerate(page.texts) if (match := _NUMBER_WITH_UNIT.fullmatch(text))}
    values = np.array([float(re.sub("[ ,]", "", number)) for number in numbers.values()])
    _, top, right, bottom = page.frame.upright_boxes(page.quads[list(numbers)]).T
    height = bottom - top
    for edge in np.unique(right)[:MAX_AXIS_CANDIDATES]:
        column = np.flatnonzero(np.abs(right - edge) < height)
        column = column[np.argsort(top[column])]
        if _is_axis(values[column], top[column], height[column]):
            return True
    return False


def _is_axis(values: Floats, tops: Ints, heights: Ints) -> bool:
    """Whether four numbers in a row, from the top down and well apart, fall by equal steps at equal distances."""
    falls, distances = -np.diff(values), np.diff(tops).astype(np.float64)
    # Each step but the first is compared with the one before it.
    fall, distance = falls[1:], distances[1:]
    is_even = (fall > 0) & np.isclose(fall, falls[:-1]) & np.isclose(distance, distances[:-1], TICK_DISTANCE_TOLERANCE)
    is_even &= distance > MIN_TICK_DISTANCE * heights[2:]
    is_even &= ~((values[2:] > FIRST_YEAR) & (fall == 1))
    return bool((is_even[1:] & is_even[:-1]).any())
