"""Tells which letters can be seen, by drawing the page with them and without them.

A letter that changes no pixel is unseen, whatever hides it: its colour, a clip, a layer that is off, or a cover.
"""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from qcuegraph.extraction.pdf.letters import Letters, enclosing
from qcuegraph.extraction.pdf.page import PIXELS_PER_POINT, PdfPage
from qcuegraph.graph.boxes import Bools, Floats, Ints, sizes

SCALE = 0.5  # of 200 dpi, at which the page is drawn for this
MIN_CHANGE = 10  # grey levels by which a letter must change a pixel
MIN_LINE_POINTS = 2  # smaller print is a speck to the eye
MIN_ROUNDED_SIDE_PX = 3  # a letter's box is rounded outwards where it is thinner, since PDFium moves it to a pixel
MAX_PASSES = 6
MAX_KERNING, MAX_GAP_IN_RUN, MAX_DROP_IN_RUN = 0.15, 1, 0.2  # in line heights, from one letter to the next
_BLOCKS = [ord(block) for block in "█▉▊"]  # typed over text to black it out


class Visibility(NamedTuple):
    """By letter."""

    is_seen: Bools
    lies_over_text: Bools


def draw_without_text(page: PdfPage, letters: Letters) -> np.ndarray:
    """All else that is on the page, at `SCALE`."""
    with page.without(_writing(page, letters)):
        return page.draw(SCALE)


def judge(page: PdfPage, letters: Letters, without_text: np.ndarray) -> Visibility:
    """Texts that overlap are drawn in separate passes, so that one's ink is not taken for the other's."""
    passes, writing = _passes(letters, without_text.shape), _writing(page, letters)
    has_ink, has_middle = np.zeros((2, len(letters)), bool)
    for number in np.unique(passes).tolist():
        is_drawn = passes == number
        with page.without(() if is_drawn.all() else writing - _with_copies(page, letters, is_drawn)):
            is_changed = _changes(page.draw(SCALE), without_text)
        has_ink[is_drawn], has_middle[is_drawn] = _measure(is_changed, letters, is_drawn)
    is_legible = _are_legible(letters, has_ink, has_middle)
    size = np.maximum(letters.heights, sizes(letters.ink_boxes).max(axis=1))
    return Visibility(is_legible & (size >= MIN_LINE_POINTS * PIXELS_PER_POINT), lies_over_text=passes > 1)


def _changes(drawn: np.ndarray, without_text: np.ndarray) -> Bools:
    """Which pixels differ. It writes over `drawn`, which spares a copy of the page."""
    return cv2.cvtColor(cv2.absdiff(drawn, without_text, dst=drawn), cv2.COLOR_BGRA2GRAY) > MIN_CHANGE


def _are_legible(letters: Letters, has_ink: Bools, has_middle: Bools) -> Bools:
    """The tips and commas that stick out from under a marker pen are not. But "=" and "二" have no middle either."""
    word_ids, is_sign = np.cumsum(letters.follows_space) - 1, ~letters.is_alphanumeric

    def in_word(is_counted: Bools) -> Floats:
        return np.asarray(np.bincount(word_ids, is_counted)[word_ids])

    count, whole = in_word(~is_sign), in_word(has_middle & ~is_sign)
    is_plain_word = (in_word(has_ink & ~is_sign) == count) & (2 * whole > count)
    return np.asarray(has_ink & np.where(is_sign, (whole > 0) | (count == 0), has_middle | is_plain_word))


def _writing(page: PdfPage, letters: Letters) -> set[int]:
    """The text objects, less those that are only black blocks."""
    is_block = np.isin(letters.codes, _BLOCKS)
    if not is_block.any():
        return page.text_objects
    return page.text_objects.difference(np.setdiff1d(letters.objects[is_block], letters.objects[~is_block]).tolist())


def _with_copies(page: PdfPage, letters: Letters, chosen: Bools) -> set[int]:
    """The objects of the chosen letters. An object that repeats the one before has no letters, and goes with that."""
    objects, with_letters = set(letters.objects[chosen].tolist()), set(letters.objects.tolist())
    for earlier, later in pairwise(each for each in page.objects if each in page.text_objects):
        if earlier in objects and later not in with_letters:
            objects.add(later)
    return objects


def _passes(letters: Letters, shape: tuple[int, ...]) -> Ints:
    """For each letter, the pass that draws it, from 1. A run of text comes after each earlier one under it."""
    starts = _starts_of_runs(letters)
    boxes = enclosing(letters.ink_boxes, starts) * SCALE
    inner = np.hstack([np.ceil(boxes[:, :2] + 0.5), np.floor(boxes[:, 2:] - 0.5)]).clip(0, max(shape)).astype(int)
    last_pass, passes = np.zeros(shape[:2], np.uint8), []
    for left, top, right, bottom in inner.tolist():
        under = last_pass[top:bottom, left:right]
        passes.append(min(MAX_PASSES, int(under.max(initial=0)) + 1))
        under.fill(passes[-1])
    return np.repeat(passes, np.diff(starts, append=len(letters)))


def _starts_of_runs(letters: Letters) -> Ints:
    """A run is one text object, or several that follow on along a line, as where each letter is an object."""
    (_, top, right, _), (next_left, next_top, _, _) = letters.boxes[:-1].T, letters.boxes[1:].T
    gaps, drops = (next_left - right) / letters.heights[1:].clip(1), (next_top - top) / letters.heights[1:].clip(1)
    follows_on = (gaps > -MAX_KERNING) & (gaps < MAX_GAP_IN_RUN) & (np.abs(drops) < MAX_DROP_IN_RUN)
    return np.flatnonzero(np.append(True, (np.diff(letters.objects) != 0) & ~follows_on))


def _measure(is_changed: Bools, letters: Letters, chosen: Bools) -> tuple[Bools, Bools]:
    """Whether each letter changed any pixel of its box, and whether it changed the middle third too."""
    sums = cv2.integral(is_changed.view(np.uint8))
    boxes = letters.ink_boxes[chosen] * SCALE
    inset = (boxes[:, 2:] - boxes[:, :2]) / 3
    inset[np.arange(len(boxes)), letters.quarter_turns[chosen] % 2] = 0  # not along the line
    return _holds_any(sums, boxes), _holds_any(sums, boxes + np.hstack([inset, -inset]))


def _holds_any(sums: np.ndarray, boxes: Floats) -> Bools:
    """`sums` is a mask's integral image."""
    starts, ends = boxes[:, :2], boxes[:, 2:]
    slack = np.where(ends - starts < MIN_ROUNDED_SIDE_PX, 1, 0)
    size = sums.shape[1] - 1, sums.shape[0] - 1
    left, top = np.rint(starts - slack).clip(0, size).astype(int).T
    right, bottom = np.rint(ends + slack).clip(0, size).astype(int).T
    return np.asarray(sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left] > 0)
