"""What a scanner adds to a page: dust, and the edges of the sheet. These alone are not kept as ink."""

import numpy as np

from qcuegraph.graph.boxes import Ints, sizes
from qcuegraph.layout.masks import EDGE_GROWTH_PX, Mask, boxes_of, grown, padded, painted, rows_of, transposed, without

FIRM_CONTRAST = 60  # grey levels. Print and pen have this much, and dust has less
MAX_SPECKS_ON_CLEAN_PAGE = 8  # more would let a poor scan's scratches pass for fine print
MIN_DOTS_IN_LINE = 6  # this many specks on one row or column of pixels are a dotted line
COARSE_PX = 8  # the squares in which specks are told from text. Finer ones only take longer

# In letter heights.
MAX_DUST_SIZE = 0.25
MAX_SPECK_SIZE = 0.4  # of those that are counted, to tell a clean page
DUST_REACH = 0.8  # a speck with nothing this near is alone
MIN_TRAIL = 1  # a row of specks this long is a faint stroke that has broken up
BORDER_FRINGE = 0.5  # around the sheet's edge, where it is ragged

# As shares of the page's sides: a rule this long and this near the border is the sheet's edge.
MIN_BORDER_LENGTH, MAX_BORDER_DISTANCE = 0.5, 0.06


def is_clean_page(shapes: Ints, text: Ints, letter_px: float) -> bool:
    """Whether few of its shapes are specks away from these boxes of text. The dots of a dotted line are no specks."""
    corners = shapes[sizes(shapes).max(axis=1) < MAX_SPECK_SIZE * letter_px, :2]
    if len(corners) <= MAX_SPECKS_ON_CLEAN_PAGE:
        return True
    columns, rows = (corners // COARSE_PX).T
    surroundings = padded(text, DUST_REACH * letter_px, DUST_REACH * letter_px) // COARSE_PX + np.array([0, 0, 1, 1])
    is_by_text = painted(surroundings, (rows.max() + 1, columns.max() + 1))[rows, columns] > 0
    x, y = corners[~is_by_text].T
    is_alone = (np.bincount(x)[x] < MIN_DOTS_IN_LINE) & (np.bincount(y)[y] < MIN_DOTS_IN_LINE)
    return bool(is_alone.sum() <= MAX_SPECKS_ON_CLEAN_PAGE)


def find_dust(marks: Mask, letters: Mask, contrast: Mask, letter_px: float) -> Mask:
    """Specks that are small, faint and alone. A full stop or a dash is as small, but it is in a row of text.

    A dark speck is never dust, however many the page has, since a lone dash or point looks the same.
    """
    boxes = boxes_of(marks)
    specks = boxes[sizes(boxes).max(axis=1) - EDGE_GROWTH_PX <= MAX_DUST_SIZE * letter_px + 1]
    outside_text = specks[~rows_of(letters)[(specks[:, 1] + specks[:, 3]) // 2]]
    faint = outside_text[[contrast[y0:y1, x0:x1].max() < FIRM_CONTRAST for x0, y0, x1, y1 in outside_text.tolist()]]
    if not len(faint):
        return np.zeros_like(marks)

    is_near_more = grown(without(marks, painted(specks, marks.shape)), DUST_REACH * letter_px, DUST_REACH * letter_px)
    x, y = (faint[:, :2] + faint[:, 2:]).T // 2
    dust = painted(faint[is_near_more[y, x] == 0], marks.shape)
    trails = boxes_of(grown(dust, 1, 1))
    is_stroke = sizes(trails).max(axis=1) - 2 * EDGE_GROWTH_PX > MIN_TRAIL * letter_px
    return without(dust, painted(trails[is_stroke], marks.shape))


def find_border(level_rules: Mask, upright_rules: Mask, letter_px: float) -> Mask:
    """The sheet's four edges, where a scan shows them."""
    return _top_and_bottom(level_rules, letter_px) | transposed(_top_and_bottom(transposed(upright_rules), letter_px))


def _top_and_bottom(level_rules: Mask, letter_px: float) -> Mask:
    border, depth = np.zeros_like(level_rules), int(MAX_BORDER_DISTANCE * len(level_rules)) + 1
    for side in np.s_[:depth], np.s_[-depth:]:
        fringed = grown(level_rules[side], 0, BORDER_FRINGE * letter_px)
        border[side][fringed.mean(axis=1) > MIN_BORDER_LENGTH] = 1
    return border
