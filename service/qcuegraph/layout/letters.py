"""Finds the shapes on a page that may be letters, without reading them."""

from typing import NamedTuple, cast

import cv2
import numpy as np

from qcuegraph.graph.boxes import Ints, sizes
from qcuegraph.layout.masks import Mask, boxes_of, counts_within, grown, runs, transposed_boxes

# Strokes.
SAMPLE_STEP = 6  # pixels between the samples from which the paper's shade and the ink's strength are taken
PAPER_REACH = 13  # samples across, whose median is the paper
MIN_STROKE_CONTRAST = 22  # grey levels
STROKE_SHARE = 0.4  # of the strongest contrast nearby. A letter's outline is there, however faint or blurred it is

# Letters.
MIN_LETTER_PX = 4
MAX_LETTER_SHARE = 0.12  # of the page's longer side
MAX_LETTER_ASPECT = 12  # letters that touch make one wide shape
MIN_HEADLINE_RATIO, MAX_HEADLINE_ASPECT = 3, 1.5  # but one this much above the median and this wide is a frame
MAX_DOT_PX, MIN_DOT_FILL, MAX_DOT_ASPECT = 9, 0.68, 1.7  # a small, solid shape is a dot or a dash, unless it is tall


class Shapes(NamedTuple):
    """(n, 4) boxes of connected ink, dark on light or light on dark."""

    everything: Ints
    letters: Ints  # those that may be letters
    dots: Ints  # those that are too small and solid for that, though a tiny bold letter is so too

    def transposed(self) -> "Shapes":
        return Shapes(*map(transposed_boxes, self))


def find_shapes(grey: Mask) -> Shapes:
    strokes = _strokes(grey)
    boxes = boxes_of(strokes)
    width, height = sizes(boxes).T
    is_letter_sized = (height >= MIN_LETTER_PX) & (height < MAX_LETTER_SHARE * max(grey.shape))
    is_letter = is_letter_sized & (width < MAX_LETTER_ASPECT * height)
    may_be_dot = is_letter & (height <= MAX_DOT_PX) & (height < MAX_DOT_ASPECT * width)
    ink = counts_within(boxes[may_be_dot], strokes)
    is_letter[may_be_dot] = ink < MIN_DOT_FILL * width[may_be_dot] * height[may_be_dot]
    dots = boxes[may_be_dot & ~is_letter]
    if is_letter.any():  # leave out frames
        is_large = np.minimum(width, height) > MIN_HEADLINE_RATIO * np.median(height[is_letter])
        is_letter &= ~(is_large & (width > MAX_HEADLINE_ASPECT * height))
    return Shapes(boxes, boxes[is_letter], dots)


def _strokes(grey: Mask) -> Mask:
    """The pixels that differ enough from the paper around them."""
    samples = np.s_[::SAMPLE_STEP, ::SAMPLE_STEP]
    paper = paper_around(np.ascontiguousarray(grey[samples]))
    contrast = cast(Mask, cv2.absdiff(grey, _spread(paper, grey.shape)))
    strongest = grown(np.ascontiguousarray(grown(contrast, 3, 3)[samples]), 1, 1)
    least = np.maximum(STROKE_SHARE * strongest, MIN_STROKE_CONTRAST).astype(np.uint8)
    return cast(Mask, (contrast > _spread(least, grey.shape)).view(np.uint8))


def paper_around(samples: Mask) -> Mask:
    """The median around each sample. It is slow to find, so it is not sought where most have the commonest shade."""
    commonest = int(np.bincount(samples[::4].ravel()).argmax())
    is_commonest, window = (samples == commonest).view(np.uint8), (PAPER_REACH, PAPER_REACH)
    counts = cv2.boxFilter(is_commonest, -1, window, normalize=False, borderType=cv2.BORDER_REPLICATE)
    paper = np.full_like(samples, commonest)
    for top, bottom in runs(counts.min(axis=1) <= PAPER_REACH**2 // 2, min_gap=PAPER_REACH):
        above = min(top, PAPER_REACH // 2)
        medians = cv2.medianBlur(samples[top - above : bottom + PAPER_REACH // 2], PAPER_REACH)
        paper[top:bottom] = medians[above : above + bottom - top]
    return paper


def _spread(samples: Mask, shape: tuple[int, ...]) -> Mask:
    """Each sample over its part of the page. Copying whole rows is four times as quick as resizing both ways."""
    height, width = shape
    rows = cv2.resize(samples, (width, len(samples)), interpolation=cv2.INTER_NEAREST)
    return cast(Mask, rows[np.arange(height) * len(samples) // height])
