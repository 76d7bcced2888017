"""Finds all that is drawn on a level page by its edges, so that it does not matter which is dark and which is light.

A *rule* is a long, straight edge: a ruling line, or the side of a shaded cell. It can be made shorter and lose nothing.
Every other edge is a *mark*, and must stay whole.
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import cast

import cv2
import numpy as np

from qcuegraph.graph.boxes import Ints
from qcuegraph.layout.dirt import find_border, find_dust
from qcuegraph.layout.masks import (
    Mask,
    at_least,
    boxes_of,
    bridged,
    exceeds,
    grown,
    painted,
    shrunk,
    transposed,
    without,
)

# In grey levels, between the pixels on either side of a place.
MIN_CONTRAST, MAX_CONTRAST = 5, 30  # an edge needs this much on a clean page, and on the noisiest
NOISE_RANK = 0.5  # among all places by contrast, this one is bare paper
NOISE_FACTOR = 5
RINGING_DIVISOR = 6  # beside a strong edge, one this many times weaker is JPEG's ringing

# In letter heights.
RINGING_REACH = 0.3
MIN_LEVEL_RULE, MIN_UPRIGHT_RULE = 4, 2.6  # long. An upright one may be the side of a single cell
MAX_DASH_GAP = 0.7  # in a dashed or dotted rule
MAX_RULE_THICKNESS = 0.75  # both edges of a heavy line together

# In pixels of the masks.
MAX_CROSSING_PX = 2  # the break in a rule's edge where another crosses it
MIN_TEXT_THICKNESS_PX = 7
MAX_DASH_THICKNESS_PX = 4
RULE_END_PX = 5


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
    across, down = _contrast(channels, across=1, down=0), _contrast(channels, across=0, down=1)
    either = np.maximum(across, down)
    least = _least_contrast(either, letter_px)
    # A level edge is a change of shade on the way down, and an upright one is a change on the way across.
    any_edge, level_edge, upright_edge = (exceeds(contrast, least) for contrast in (either, down, across))
    lettering = painted(letters + np.array([-1, -1, 2, 2]), either.shape)  # with their edges

    level_rules = _solid_rules(without(level_edge, lettering), MIN_LEVEL_RULE, letter_px)
    upright_rules = transposed(_solid_rules(transposed(without(upright_edge, lettering)), MIN_UPRIGHT_RULE, letter_px))
    marks = without(any_edge, without(_edges_of_rules(level_rules, upright_rules, across, down), lettering))
    dashes = without(_dashed_rules(marks, letter_px), lettering)
    marks, level_rules = without(marks, dashes), level_rules | dashes

    marks = without(marks, find_dust(marks, lettering, either, letter_px))
    # A line of print that is too faint to have letters looks like a rule, and must not be taken for the sheet's edge.
    is_clear = grown((either > MAX_CONTRAST).view(np.uint8), 1, 1)
    border = find_border(level_rules & is_clear, upright_rules & is_clear, letter_px)
    marks = without(marks, without(border, at_least(lettering, 1, letter_px)))
    return Edges(marks, lettering, without(level_rules, border), without(upright_rules, border), letter_px)


def _least_contrast(contrast: Mask, letter_px: float) -> Mask:
    """What an edge needs at each place, to stand out from the page's noise."""
    noise = float(np.quantile(contrast[::5, ::5], NOISE_RANK))
    ringing = grown(contrast, RINGING_REACH * letter_px, RINGING_REACH * letter_px) // RINGING_DIVISOR
    return np.asarray(np.maximum(ringing, int(np.clip(NOISE_FACTOR * noise, MIN_CONTRAST, MAX_CONTRAST))))


def _edges_of_rules(level_rules: Mask, upright_rules: Mask, across: Mask, down: Mask) -> Mask:
    """An edge on a rule is the rule's own if it runs along it, is where two meet, or is at its end."""
    on_level, on_upright = grown(level_rules, 2, 1), grown(upright_rules, 1, 2)
    along = (on_level & exceeds(down, across)) | (on_upright & exceeds(across, down))
    meetings = grown(on_level, 1, 1) & grown(on_upright, 1, 1)
    ends = without(on_level, shrunk(on_level, RULE_END_PX, 0)) | without(on_upright, shrunk(on_upright, 0, RULE_END_PX))
    return np.asarray(along | meetings | ends)


def _contrast(channels: list[Mask], across: int, down: int) -> Mask:
    """The range of shades over three pixels in a row or a column, in the channel where it is greatest."""
    reach = np.ones((2 * down + 1, 2 * across + 1), np.uint8)
    return cast(Mask, reduce(cv2.max, (cv2.morphologyEx(channel, cv2.MORPH_GRADIENT, reach) for channel in channels)))


def _solid_rules(edges: Mask, min_length: float, letter_px: float) -> Mask:
    """The edges that are long from side to side, and thin. A barcode or a hatching is long too, but thick."""
    long = at_least(bridged(edges, MAX_CROSSING_PX, 0), min_length * letter_px, 1)
    return without(long, at_least(long, 1, max(MIN_TEXT_THICKNESS_PX, MAX_RULE_THICKNESS * letter_px)))


def _dashed_rules(marks: Mask, letter_px: float) -> Mask:
    """Long rows of dashes or dots, such as lead from a label to its figure."""
    thin = without(marks, grown(at_least(marks, 1, MAX_DASH_THICKNESS_PX + 1), 2, 2))
    rows = at_least(bridged(thin, MAX_DASH_GAP * letter_px, 0), MIN_LEVEL_RULE * letter_px, 1)
    return rows | (grown(rows, 1, 1) & thin)
