"""Paints out the tops and tails of lines that reach into a cutting, so that no half letter shows.

Only their strokes are covered, each with the ground that it stands on. Tints, bands and rules stay, and so does any
stroke that is joined to a line that is shown.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
from PIL import Image

from qcuegraph.graph.boxes import Bools, Box, area, intersection, pad
from qcuegraph.graph.page import Page
from qcuegraph.views.pixels import zoomed
from qcuegraph.views.tiled import PageImage

# In grey levels, from the ground.
MIN_STROKE_CONTRAST = 30  # for faint print. Less is the grain of the paper
STROKE_SHARE = 0.4  # of the strongest contrast. A stroke's outline is there, and its blur lies outside

# In text heights.
MAX_STROKE_LENGTH = 1.5  # across the page. What is longer is a rule or a band, and counts as ground
BLUR = 0.07  # around a stroke, that is painted out with it
ZONE_REACH = (0.5, 0.3)  # across and down from where a line is in the cutting, to see where its strokes lead

MAX_OTHER_LINES = 256  # that reach into one cutting. Where more do, none is painted out, which bounds the work

GRAIN_RANK = 0.33  # among the pixels by contrast, this is paper. The ground is that much darker than its lightest grain
SHADE_SAMPLES = (32, 8)  # across and down a line, from which the shade of its ink is told


class _Place(NamedTuple):
    """Where a piece is in the page's pixels."""

    box: Box
    letters: Box  # without the margin
    text_px: int


def without_other_lines(upright: PageImage, page: Page, box: Box, shown: set[int], zoom: int) -> Image.Image:
    """The pixels of a box of the page, in which only the `shown` pieces have letters."""
    cutting_box, boxes = zoomed(box, zoom), page.upright_boxes
    cutting = upright.crop(cutting_box)
    inside = np.flatnonzero(((boxes[:, :2] <= box[2:]) & (boxes[:, 2:] >= box[:2])).all(axis=1)).tolist()
    other_nodes = [piece for piece in inside if piece < len(page) and piece not in shown]
    if len(other_nodes) > MAX_OTHER_LINES:
        return cutting
    others = [_place_of(page, node, zoom) for node in other_nodes]
    if others := [line for line in others if _has_strokes_in(upright, line, cutting_box)]:
        own = [_place_of(page, piece, zoom) for piece in inside if piece in shown]
        for line in others:
            _paint_out(cutting, cutting_box, upright, line, own)
    return cutting


def _place_of(page: Page, piece: int, zoom: int) -> _Place:
    box = page.upright_box_of[piece]
    letters = tuple(page.letter_boxes[piece].tolist()) if piece < len(page) else box  # a mark has no margin
    return _Place(zoomed(box, zoom), zoomed(letters, zoom), page.thicknesses.item(piece) * zoom)


def _has_strokes_in(upright: PageImage, line: _Place, box: Box) -> bool:
    """Any that it has are in the rows of its letters, or else cross the box's outermost row."""
    (left, _, right, _), (_, top, _, bottom) = line.box, line.letters
    rows = intersection(intersection(line.box, box), (left, min(top, box[3] - 1), right, max(bottom, box[1] + 1)))
    return area(rows) > 0 and np.ptp(np.asarray(upright.crop(rows).convert("L")), axis=1).max() > MIN_STROKE_CONTRAST


def _paint_out(cutting: Image.Image, box: Box, upright: PageImage, line: _Place, own: list[_Place]) -> None:
    """`box` is the cutting's place on `upright`, and `own` has what is shown in it."""
    across, down = (round(reach * line.text_px) for reach in ZONE_REACH)
    zone = pad(intersection(line.box, box), across, down, *upright.size)
    pixels = np.asarray(upright.crop(zone))
    as_dark_ink = _flip_for_dark_ink(upright, line)
    shades = np.atleast_3d(pixels) ^ as_dark_ink
    ground = _ground(shades, round(MAX_STROKE_LENGTH * line.text_px))
    contrast = _strongest_channel(ground - shades)
    is_covered = _to_cover(contrast > max(MIN_STROKE_CONTRAST, STROKE_SHARE * int(contrast.max())), zone, line, own)
    if is_covered.any():
        grain = np.sort(contrast, axis=None, kind="stable")[int(GRAIN_RANK * contrast.size)]
        paint = ((np.maximum(ground, grain) - grain) ^ as_dark_ink).reshape(pixels.shape)
        cutting.paste(Image.fromarray(paint), (zone[0] - box[0], zone[1] - box[1]), Image.fromarray(is_covered))


def _to_cover(is_stroke: Bools, zone: Box, line: _Place, own: list[_Place]) -> Bools:
    """Which pixels of the zone are this line's alone. A stroke that may be either's stays."""
    is_upright_rule = is_stroke.all(axis=0)
    is_own = _joined_to(_mask(zone, [place.letters for place in own]) | is_upright_rule, is_stroke)
    # Dots and accents in the space between two lines belong to the lower one.
    with_accents = *line.box[:3], line.letters[3]
    is_surely_other = _mask(zone, [with_accents]) & ~_mask(zone, [place.box for place in own])
    is_other = _joined_to(is_surely_other, is_stroke & ~is_own)
    return _grown(is_other, max(1, round(BLUR * line.text_px))) & ~_grown(is_own, 1)


def _flip_for_dark_ink(upright: PageImage, line: _Place) -> np.ndarray:
    """For each channel, 255 where the line's ink is lighter than its ground, and otherwise 0."""
    around, within = (
        np.asarray(
            upright.resize(SHADE_SAMPLES, Image.Resampling.NEAREST, intersection(box, (0, 0, *upright.size)))
        ).reshape(SHADE_SAMPLES[0] * SHADE_SAMPLES[1], -1)
        for box in (line.box, line.letters)
    )
    return np.where(within.mean(axis=0) > np.sort(around, axis=0)[len(around) // 2], 255, 0).astype(np.uint8)


def _ground(shades: np.ndarray, length_px: int) -> np.ndarray:
    """(h, w, channels) without whatever is dark for less than this length along a row: a morphological closing."""
    beyond_ends = np.zeros((len(shades), length_px - 1, shades.shape[2]), np.uint8)
    lightest = _over_each_stretch(np.maximum, np.hstack([beyond_ends, shades, beyond_ends]), length_px)
    return _over_each_stretch(np.minimum, lightest, length_px)


def _over_each_stretch(extreme: np.ufunc, shades: np.ndarray, length_px: int) -> np.ndarray:
    """The extreme of every stretch of this length along the rows. Each step doubles the stretch."""
    covered_px = 1
    while covered_px < length_px:
        step = min(covered_px, length_px - covered_px)
        shades, covered_px = extreme(shades[:, :-step], shades[:, step:]), covered_px + step
    return shades


def _strongest_channel(contrast: np.ndarray) -> np.ndarray:
    """Many times quicker than numpy's maximum along so short an axis."""
    return np.asarray(reduce(np.maximum, contrast.transpose(2, 0, 1)))


def _mask(zone: Box, boxes: list[Box]) -> Bools:
    """Which pixels of the zone lie in these boxes."""
    left, top, right, bottom = zone
    mask = np.zeros((bottom - top, right - left), bool)
    for box in boxes:
        x0, y0, x1, y1 = shared = intersection(box, zone)
        if area(shared):
            mask[y0 - top : y1 - top, x0 - left : x1 - left] = True
    return mask


def _grown(mask: Bools, reach_px: int) -> Bools:
    grown = mask.copy()
    for _ in range(reach_px):
        grown[1:] |= grown[:-1]
        grown[:-1] |= grown[1:]
        grown[:, 1:] |= grown[:, :-1]
        grown[:, :-1] |= grown[:, 1:]
    return grown


def _joined_to(seeds: Bools, is_stroke: Bools) -> Bools:
    """The strokes that lie in `seeds`, or are joined to one that does."""
    joined = seeds & is_stroke
    while np.count_nonzero(further := _grown(joined, 1) & is_stroke) > np.count_nonzero(joined):
        joined = further
    return joined
