"""What a scanner adds to a page: dust, and the edges of the sheet. These alone are not kept as ink."""

import numpy as np

from qcuegraph.graph.boxes import sizes
from qcuegraph.layout.masks import EDGE_GROWTH_PX, Mask, boxes_of, grown, painted, rows_of, transposed, without

FIRM_CONTRAST = 60  # grey levels. Print and pen have this much, and dust has less

# In letter heights.
MAX_DUST_SIZE = 0.25
DUST_REACH = 0.8  # a speck with nothing this near is alone
MIN_TRAIL = 1  # a row of specks this long is a faint stroke that has broken up
BORDER_FRINGE = 0.5  # around the sheet's edge, where it is ragged

# With more firm specks than this, spread over this share of both its sides, a page is dirty and they are all dust.
MAX_FIRM_SPECKS, MIN_DIRT_SPREAD = 30, 0.85
# As shares of the page's sides: a rule this long and this near the border is the sheet's edge.
MIN_BORDER_LENGTH, MAX_BORDER_DISTANCE = 0.5, 0.06


def find_dust(marks: Mask, letters: Mask, contrast: Mask, letter_px: float) -> Mask:
    """Specks that are small, faint and alone. A full stop or a dash is as small, but it is in a row of text."""
    boxes = boxes_of(marks)
    specks = boxes[sizes(boxes).max(axis=1) - EDGE_GROWTH_PX <= MAX_DUST_SIZE * letter_px + 1]
    is_near_more = grown(without(marks, painted(specks, marks.shape)), DUST_REACH * letter_px, DUST_REACH * letter_px)
    x, y = (specks[:, :2] + specks[:, 2:]).T // 2
    specks = specks[(is_near_more[y, x] == 0) & ~rows_of(letters)[y]]

    is_firm = np.array([contrast[y0:y1, x0:x1].max() >= FIRM_CONTRAST for x0, y0, x1, y1 in specks.tolist()], bool)
    page_size = np.array(marks.shape[::-1])
    is_dirty = is_firm.sum() > MAX_FIRM_SPECKS and all(
        np.ptp(specks[is_firm, :2], axis=0) > MIN_DIRT_SPREAD * page_size
    )
    dust = painted(specks if is_dirty else specks[~is_firm], marks.shape)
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
