"""Which way a page's lines run. Letters stand on a baseline, so along the right direction their feet line up."""

from typing import NamedTuple

import numpy as np

from qcuegraph.graph.boxes import Floats, Ints, sizes
from qcuegraph.layout.phrases import Phrases

NEARBY_LETTERS = 4  # the stretch, in letter sizes, over which feet are compared to tell a sideways page
SIDEWAYS_RATIO = 1.15  # how much better they must line up down the page than across it

# In degrees.
COARSE_ANGLES = np.arange(-16, 17) * 0.5
FINE_ANGLES = np.arange(-12, 13) * 0.05
MIN_SKEW = 0.12  # less moves one end of a line by under a sixth of a letter
MIN_BEND = 0.7  # between a part of the page and the whole

MAX_LETTERS = 2400  # that are weighed. More would only take longer
MAX_GROUP_ROWS = 64  # more than a phrase's feet are apart, along an angle near its own
PHRASE_WEIGHT = 4  # of feet lining up within phrases, against across the page, where they may do so by chance
PARTS = 3  # across and down, that are checked for a bend
MIN_PART_LETTERS = 30
MIN_ANGLE_GAIN = 1.4  # of the best angle over the worst, for the page to have a direction
MIN_BEND_GAIN = 1.25  # how much better a part lines up at its own angle, for that to be no accident


class Slant(NamedTuple):
    skew: float  # degrees by which the lines fall towards the right
    is_bent: bool  # no one angle fits all of them, as in a photograph of a curled page, or none was found
    is_found: bool = True  # False where the lines are steeper than any angle that was tried, or run every way


def is_sideways(letters: Ints) -> bool:
    """Whether the lines run up or down the page."""
    stretch = NEARBY_LETTERS * int(np.median(sizes(letters).max(axis=1)))
    x0, y0, x1, y1 = letters.T
    across = max(_count_aligned_pairs(x0 // stretch, edge) for edge in (y0, y1))
    down = max(_count_aligned_pairs(y0 // stretch, edge) for edge in (x0, x1))
    return down > SIDEWAYS_RATIO * across


def measure_slant(phrases: Phrases) -> Slant:
    """Tries coarse angles and then fine ones, for that along which the most letters have their feet on one row."""
    is_weighed = phrases.ids % (len(phrases.letters) // MAX_LETTERS + 1) == 0
    letters, ids = phrases.letters[is_weighed], phrases.ids[is_weighed]
    feet = np.column_stack([(letters[:, 0] + letters[:, 2]) // 2, letters[:, 3]])
    coarse = _count_on_same_row(feet, ids, COARSE_ANGLES)
    totals = coarse.sum(axis=1)
    nearest = int(totals.argmax())
    if nearest in (0, len(totals) - 1) or totals.max() < MIN_ANGLE_GAIN * totals.min():
        return Slant(0.0, is_bent=True, is_found=False)

    angles = COARSE_ANGLES[nearest] + FINE_ANGLES
    in_phrases, in_page = (_count_on_same_row(feet, groups, angles).sum(axis=1) for groups in (ids, np.zeros_like(ids)))
    score = PHRASE_WEIGHT * in_phrases / in_phrases.max() + in_page / in_page.max()
    skew = round(float(np.median(angles[score == score.max()])), 2)
    return Slant(skew if abs(skew) >= MIN_SKEW else 0.0, _is_bent(feet, coarse, nearest))


def _count_aligned_pairs(groups: Ints, values: Ints) -> int:
    """How many pairs of letters have the same group and the same value."""
    _, counts = np.unique(groups * (values.max() + 1) + values, return_counts=True)
    return int((counts * (counts - 1)).sum())


def _count_on_same_row(feet: Ints, groups: Ints, angles: Floats) -> Ints:
    """(angles, letters): how many letters of its group stand on the same row as each, along each angle."""
    levels = np.rint(feet[:, 1] - np.tan(np.radians(angles))[:, None] * feet[:, 0]).astype(np.int64)
    # Rows are told apart only within MAX_GROUP_ROWS, which keeps the table of counts small.
    keys = groups * MAX_GROUP_ROWS + levels % MAX_GROUP_ROWS if groups.any() else levels - levels.min()
    return np.array([np.bincount(row)[row] for row in keys])


def _is_bent(feet: Ints, on_same_row: Ints, page_angle: int) -> bool:
    """Whether some part of the page lines up clearly better at an angle of its own.

    `on_same_row` is by coarse angle and letter, and `page_angle` is an index into COARSE_ANGLES.
    """
    column, row = (PARTS * (feet - feet.min(axis=0)) // (np.ptp(feet, axis=0) + 1)).T
    cells = [row * PARTS + column == part for part in range(PARTS**2)]
    upright_strips = [column == part for part in range(PARTS)]  # a receipt has too few letters to fill the cells
    for is_inside in cells + upright_strips:
        if is_inside.sum() < MIN_PART_LETTERS:
            continue
        scores = on_same_row[:, is_inside].sum(axis=1)
        is_other_angle = abs(COARSE_ANGLES[scores.argmax()] - COARSE_ANGLES[page_angle]) >= MIN_BEND
        if is_other_angle and scores.max() > MIN_BEND_GAIN * scores[page_angle]:
            return True
    return False
