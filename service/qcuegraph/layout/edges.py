"""Finds all that is drawn on a level page by its edges, so that it does not matter which is dark and which is light.

A *rule* is a long, straight edge: a ruling line, or the side of a shaded cell. It can be made shorter and lose nothing.
Every other edge is a *mark*, and must stay whole.
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import cast

import cv2
import numpy as np

from qcuegraph.graph.boxes import Ints, sizes
from qcuegraph.layout.masks import Mask, at_least, boxes_of, bridged, grown, painted, shrunk, without

# In grey levels, between the pixels on either side of a place.
MIN_CONTRAST, MAX_CONTRAST = 5, 30  # an edge needs this much on a clean page, and on the noisiest
NOISE_RANK = 0.5  # among all places by contrast, this one is bare paper
NOISE_FACTOR = 5
RINGING_DIVISOR = 6  # beside a strong edge, one this many times weaker is JPEG's ringing
FIRM_CONTRAST = 60
MAX_FIRM_SPECKS, MIN_DIRT_SPREAD = 30, 0.85  # more than this, over this share of both sides, are all dirt

# In letter heights.
RINGING_REACH = 0.3
MIN_LEVEL_RULE, MIN_UPRIGHT_RULE = 4, 2.6  # long. An upright one may be the side of a single cell
MAX_DASH_GAP = 0.7  # in a dashed or dotted rule
MAX_RULE_THICKNESS = 0.75  # both edges of a heavy line together
BORDER_FRINGE = 0.5
DUST_REACH = 0.8  # a faint speck with nothing this near is dust
MIN_TRAIL = 1
MAX_DUST_SIZE = 0.25

# In pixels of the masks. Edges make everything two pixels larger.
MAX_CROSSING_PX = 2  # the break in a rule's edge where another crosses it
MIN_TEXT_THICKNESS_PX = 7
MAX_DASH_THICKNESS_PX = 4

# As shares of the page's sides: a rule this long and this near the border is the scanner's edge.
MIN_BORDER_LENGTH, MAX_BORDER_DISTANCE = 0.5, 0.06


@dataclass(frozen=True)
class Edges:
    """Masks of one size."""

    marks: Mask
    letters: Mask  # the boxes of letters, among the marks
    level_rules: Mask
    upright_rules: Mask
    letter_px: float  # at the masks' size

    @cached_property
    def level_rule_boxes(self) -> Ints:
        return boxes_of(self.level_rules)

    @cached_property
    def upright_rule_boxes(self) -> Ints:
        return boxes_of(self.upright_rules)

    @cached_property
    def everything(self) -> Mask:
        return self.marks | self.level_rules | self.upright_rules


def find_edges(channels: list[Mask], letters: Ints, letter_px: float) -> Edges:
    """`channels` are the page's red, green and blue, or its grey. What lies in the boxes of `letters` is no rule."""
    across, down = _contrast(channels, 1, 0), _contrast(channels, 0, 1)
    either = np.maximum(across, down)
    noise = float(np.quantile(either[::5, ::5], NOISE_RANK))
    ringing = grown(either, RINGING_REACH * letter_px, RINGING_REACH * letter_px) // RINGING_DIVISOR
    least = np.maximum(ringing, int(np.clip(NOISE_FACTOR * noise, MIN_CONTRAST, MAX_CONTRAST)))

    lettering = painted(letters + np.array([-1, -1, 2, 2]), either.shape)
    any_edge, level_edge, upright_edge = (without(contrast, least) for contrast in (either, down, across))
    level_rules = _solid_rules(without(level_edge, lettering), MIN_LEVEL_RULE, letter_px)
    upright_rules = _transposed(
        _solid_rules(_transposed(without(upright_edge, lettering)), MIN_UPRIGHT_RULE, letter_px)
    )

    # An edge that runs across a rule is a mark's, except at the rule's ends and where rules meet.
    on_level, on_upright = grown(level_rules, 2, 1), grown(upright_rules, 1, 2)
    explained = (on_level & without(down, across)) | (on_upright & without(across, down))
    explained |= grown(on_level, 1, 1) & grown(on_upright, 1, 1)
    explained |= without(on_level, shrunk(on_level, 5, 0)) | without(on_upright, shrunk(on_upright, 0, 5))
    marks = without(any_edge, without(explained, lettering))
    dashes = without(_dashed_rules(marks, letter_px), lettering)
    marks, level_rules = without(marks, dashes), level_rules | dashes
    marks = without(marks, _dust(marks, either, letter_px))
    border = _borders(level_rules, letter_px) | _transposed(_borders(_transposed(upright_rules), letter_px))
    marks = without(marks, without(border, at_least(lettering, 1, letter_px)))
    return Edges(marks, lettering, without(level_rules, border), without(upright_rules, border), letter_px)


def _contrast(channels: list[Mask], across: int, down: int) -> Mask:
    """The range of shades over three pixels in a row or a column, in the channel where it is greatest."""
    reach = np.ones((2 * down + 1, 2 * across + 1), np.uint8)
    return cast(Mask, reduce(cv2.max, (cv2.morphologyEx(channel, cv2.MORPH_GRADIENT, reach) for channel in channels)))


def _transposed(mask: Mask) -> Mask:
    return cast(Mask, cv2.transpose(mask))


def _solid_rules(edges: Mask, min_length: float, letter_px: float) -> Mask:
    """The edges that are long from side to side, and thin. A barcode or a hatching is long too, but thick."""
    long = at_least(bridged(edges, MAX_CROSSING_PX, 0), min_length * letter_px, 1)
    return without(long, at_least(long, 1, max(MIN_TEXT_THICKNESS_PX, MAX_RULE_THICKNESS * letter_px)))


def _dashed_rules(marks: Mask, letter_px: float) -> Mask:
    """Long rows of dashes or dots, such as lead from a label to its figure."""
    thin = without(marks, grown(at_least(marks, 1, MAX_DASH_THICKNESS_PX + 1), 2, 2))
    rows = at_least(bridged(thin, MAX_DASH_GAP * letter_px, 0), MIN_LEVEL_RULE * letter_px, 1)
    return rows | (grown(rows, 1, 1) & thin)


def _dust(marks: Mask, contrast: Mask, letter_px: float) -> Mask:
    """Specks that are small, faint and alone. A full stop is as small, but it is firm or beside a letter."""
    boxes = boxes_of(marks)
    specks = boxes[sizes(boxes).max(axis=1) - 2 <= MAX_DUST_SIZE * letter_px + 1]
    is_near_more = grown(without(marks, painted(specks, marks.shape)), DUST_REACH * letter_px, DUST_REACH * letter_px)
    specks = specks[is_near_more[specks[:, 1], specks[:, 0]] == 0]
    is_firm = np.array([contrast[y0:y1, x0:x1].max() >= FIRM_CONTRAST for x0, y0, x1, y1 in specks.tolist()], bool)
    is_dirty = is_firm.sum() > MAX_FIRM_SPECKS and all(
        np.ptp(specks[is_firm, :2], axis=0) > MIN_DIRT_SPREAD * np.array(marks.shape[::-1])
    )
    dust = painted(specks if is_dirty else specks[~is_firm], marks.shape)
    trails = boxes_of(grown(dust, 1, 1))  # a faint stroke breaks up into a row of specks
    return without(dust, painted(trails[sizes(trails).max(axis=1) > MIN_TRAIL * letter_px + 4], marks.shape))


def _borders(level_rules: Mask, letter_px: float) -> Mask:
    """The scanner's edges at the top and the bottom, with their ragged fringe."""
    border, depth = np.zeros_like(level_rules), int(MAX_BORDER_DISTANCE * len(level_rules)) + 1
    for side in np.s_[:depth], np.s_[-depth:]:
        fringed = grown(level_rules[side], 0, BORDER_FRINGE * letter_px)
        border[side][fringed.mean(axis=1) > MIN_BORDER_LENGTH] = 1
    return border
