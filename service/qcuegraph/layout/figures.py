"""Finds charts, drawings, maps and photographs on a page. Distance means something in them, so they stay rigid.

Each test here errs towards a figure. A table taken for one only costs tokens, but a chart taken for a table is bent.
"""

from typing import NamedTuple, cast

import cv2
import numpy as np

from qcuegraph.graph.boxes import Ints, sizes
from qcuegraph.layout.charts import (
    find_axes,
    find_bars,
    find_grid_lines,
    find_points,
    find_rows_of_markers,
)
from qcuegraph.layout.edges import Edges
from qcuegraph.layout.masks import (
    EDGE_GROWTH_PX,
    TOUCHING_PX,
    Mask,
    at_least,
    boxes_of,
    bridged,
    columns_of,
    counts_within,
    grown,
    padded,
    painted,
    rows_of,
    runs,
    touching,
    without,
)
from qcuegraph.layout.time_lines import find_time_lines

# In letter heights.
MIN_SHAPE = 3  # a mark this large both ways is no letter
# A figure this large both ways, or a curve this long, may have axes and labels around it. Less is a logo or a stamp.
MIN_LARGE = 9
FIGURE_REACH = 12  # from a large figure, within which anything but prose may be its axis or its legend
MIN_PROSE_WIDTH = 30
MIN_SOFT_PICTURE = 6
MIN_FILL = 0.6  # the thickness of a shaded area

MIN_LARGE_SHARE = 0.12  # of the page's shorter side
MAX_CURVE_DENSITY = 0.2  # of its box is marked. A logo is denser
MIN_FILL_CONTRAST = 10  # grey levels from the paper
MIN_SLOPE = 3  # grey levels in a letter height. Uneven lighting is gentler
MAX_FILL_SHARE = 0.6  # of the page's width or height. A longer shaded area alone is a banner or a row
MIN_FILL_DENSITY = 0.3  # of its box is flat. Its label may take the rest
MAX_BLOT_TEXT_COVER = 0.4  # a large mark with more of its box under phrases is close-set lines that touch
SPANNING_SHARE = 0.75  # of a grid's side, from which a rule runs right across it
MIN_SPANNING_RULES = 0.7  # of the length of a table's rules is in such ones
MIN_TEXT_COVER = 0.1  # a grid with this much of its box under phrases is a form, whatever its rules,
MIN_FRAMED_TEXT_COVER = 0.025  # or with this much, if it has a frame. A floor plan has less
FRAME_SIDES = 4

# A page with more is one figure, such as a map. This bounds the work, since parts are compared in pairs.
MAX_SHAPES, MAX_RULES = 4000, 1200


class Figures(NamedTuple):
    rigid: Mask  # where no gap may be closed
    detailed: Ints  # (n, 4) boxes of the large ones, but for those that are mostly text, as a crooked table is


def find_figures(grey: Mask, edges: Edges, phrases: Ints) -> Figures:
    """`phrases` are boxes, at the size of `edges` and `grey`."""
    letter_px, text = edges.letter_px, painted(padded(phrases, EDGE_GROWTH_PX, EDGE_GROWTH_PX), grey.shape)
    shapes, fills = boxes_of(without(edges.marks, text)), _fills(grey, edges)
    rule_count = len(edges.level_rule_boxes) + len(edges.upright_rule_boxes)
    if max(len(shapes), len(phrases)) > MAX_SHAPES or max(rule_count, len(fills)) > MAX_RULES:
        return Figures(np.ones_like(grey), np.array([[0, 0, *grey.shape[::-1]]]))

    drawings = np.vstack([_blots(edges, text), _line_drawings(edges, text), _soft_pictures(grey, edges)])
    boxes = boxes_of(painted(drawings, grey.shape))  # those that overlap are one
    large_px = max(MIN_LARGE * letter_px, MIN_LARGE_SHARE * min(grey.shape))
    is_curve = np.array([_share_of(edges.marks, box) < MAX_CURVE_DENSITY for box in boxes], bool)
    is_large = (sizes(boxes).min(axis=1) > large_px) | (is_curve & (sizes(boxes).max(axis=1) > large_px))

    is_blank = np.array([not _share_of(edges.letters, fill) for fill in fills], bool)
    charts = [
        *find_axes(edges, shapes),
        *find_grid_lines(edges),
        *find_bars(fills, is_blank, letter_px),
        *find_points(grey, shapes, phrases, letter_px),
        *find_rows_of_markers(grey, shapes, phrases, letter_px),
        *find_time_lines(grey, edges, fills, shapes),
    ]
    # The length of a shaded area without text, such as a lone bar or a redaction, is all that it says.
    is_lone_bar = is_blank & (sizes(fills) < MAX_FILL_SHARE * np.array(grey.shape[::-1])).all(axis=1)
    small = np.vstack([boxes[~is_large], fills[is_lone_bar]])
    large = np.vstack([boxes[is_large], *charts])
    rigid = painted(np.vstack([small, *(_with_surroundings(box, edges, phrases) for box in large)]), grey.shape)
    return Figures(rigid, large[[_share_of(text, box) < MIN_TEXT_COVER for box in large]])


def _with_surroundings(figure: Ints, edges: Edges, phrases: Ints) -> Ints:
    """Grows a large figure up and down until prose or a wide gap, and then across all that is in those rows."""
    x0, y0, x1, y1 = figure.tolist()
    prose = phrases[sizes(phrases)[:, 0] > MIN_PROSE_WIDTH * edges.letter_px]
    may_belong = rows_of(edges.everything)
    may_belong[: prose[prose[:, 3] < y0, 3].max(initial=0) + 2] = False
    may_belong[prose[prose[:, 1] > y1, 1].min(initial=len(may_belong)) - 2 :] = False
    may_belong[y0:y1] = True
    top, bottom = next(span for span in runs(may_belong, FIGURE_REACH * edges.letter_px) if span[1] > y0)
    columns = np.flatnonzero(columns_of(edges.everything[top:bottom]))
    return np.array([columns.min(initial=x0), top, columns.max(initial=x1), bottom])


def _share_of(mask: Mask, box: Ints) -> float:
    """The share of a box that the mask covers."""
    x0, y0, x1, y1 = box.tolist()
    part = mask[y0:y1, x0:x1]
    return float(np.count_nonzero(part) / part.size)


def _blots(edges: Edges, text: Mask) -> Ints:
    """Large marks, each with the short rules that touch it, since the flattest part of a curve looks like one."""
    tall = np.zeros_like(edges.marks)  # for speed, lines of text with a gap above and below are not searched
    for top, bottom in runs(rows_of(edges.marks)):
        if bottom - top > MIN_SHAPE * edges.letter_px:
            tall[top:bottom] = edges.marks[top:bottom]
    blots = boxes_of(tall)
    blots = blots[sizes(blots).min(axis=1) > MIN_SHAPE * edges.letter_px]
    blots = blots[[_share_of(text, blot) < MAX_BLOT_TEXT_COVER for blot in blots]]
    rules = np.vstack([edges.level_rule_boxes, edges.upright_rule_boxes])
    touches = touching(rules, blots)
    rules = padded(rules, TOUCHING_PX, TOUCHING_PX)  # so that each joins up with its blot
    is_short = sizes(rules).max(axis=1)[:, None] < 2 * sizes(blots).max(axis=1)
    return np.vstack([blots, rules[(touches & is_short).any(axis=1)]])


def _soft_pictures(grey: Mask, edges: Edges) -> Ints:
    """Areas whose shade keeps changing without an edge, as a sky's or a face's does. They are not empty."""
    cell = round(edges.letter_px)
    is_bare = grown(edges.everything, cell, cell)[::cell, ::cell] == 0
    shades = np.ascontiguousarray(cv2.blur(grey, (cell, cell))[::cell, ::cell], np.uint8)
    is_sloping = (is_bare & (grown(shades, 1, 1) - shades > MIN_SLOPE)).view(np.uint8)
    return cell * boxes_of(at_least(bridged(is_sloping, 2, 2), MIN_SOFT_PICTURE, MIN_SOFT_PICTURE))


def _line_drawings(edges: Edges, text: Mask) -> Ints:
    """Rules that are joined, but are no table or form: a floor plan, a flow chart, outlined bars."""
    grids = boxes_of(grown(edges.level_rules | edges.upright_rules, 2, 2))
    grids = grids[sizes(grids).min(axis=1) > MIN_SHAPE * edges.letter_px]
    is_drawing = []
    for grid in grids:
        lengths, is_spanning = [], []
        for axis, rules in enumerate([edges.level_rule_boxes, edges.upright_rule_boxes]):
            is_inside = ((rules[:, :2] >= grid[:2]) & (rules[:, 2:] <= grid[2:])).all(axis=1)
            own = sizes(rules[is_inside])[:, axis]
            lengths += own.tolist()
            is_spanning += (own > SPANNING_SHARE * (grid[axis + 2] - grid[axis])).tolist()
        is_table = np.dot(lengths, is_spanning) >= MIN_SPANNING_RULES * sum(lengths)
        min_cover = MIN_FRAMED_TEXT_COVER if sum(is_spanning) >= FRAME_SIDES else MIN_TEXT_COVER
        is_drawing.append(not is_table and _share_of(text, grid) < min_cover)
    return np.asarray(grids[is_drawing])


def _fills(grey: Mask, edges: Edges) -> Ints:
    """The boxes of flat areas that are not the paper's shade."""
    paper = int(np.bincount(grey[::4, ::4].ravel()).argmax())
    is_shaded = cast(Mask, cv2.absdiff(grey, np.full_like(grey, paper)) > MIN_FILL_CONTRAST).view(np.uint8)
    thickness = MIN_FILL * edges.letter_px - EDGE_GROWTH_PX
    boxes = boxes_of(at_least(without(is_shaded, without(edges.everything, edges.letters)), thickness, thickness))
    is_inside = ((boxes[:, :2] > 1) & (boxes[:, 2:] < np.array(grey.shape[::-1]) - 1)).all(axis=1)
    boxes = boxes[is_inside & (sizes(boxes).max(axis=1) > 2 * edges.letter_px)]
    is_flat = without(is_shaded, edges.everything | edges.letters)
    return np.asarray(boxes[counts_within(boxes, is_flat) / sizes(boxes).prod(axis=1) > MIN_FILL_DENSITY])
