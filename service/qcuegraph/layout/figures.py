"""Finds charts, drawings, maps and photographs on a page. Distance means something in them, so they stay rigid.

Each test here errs towards a figure. A table taken for one only costs tokens, but a chart taken for a table is bent.
"""

from typing import NamedTuple, cast

import cv2
import numpy as np

from qcuegraph.graph.boxes import Bools, Ints, sizes
from qcuegraph.layout.edges import FIRM_CONTRAST, Edges
from qcuegraph.layout.masks import Mask, at_least, boxes_of, columns_of, grown, painted, rows_of, runs, without

# In letter heights.
MIN_SHAPE = 3  # a mark this large both ways is no letter
MIN_LARGE = 9  # a figure this large both ways may have axes and labels around it. A smaller one is a logo or a stamp
FIGURE_REACH = 12  # from a large figure, within which anything but prose may be its axis or its legend
MIN_PROSE_WIDTH = 30
MIN_FILL = 0.6  # the thickness of a shaded area
BAR_TOLERANCE = 0.35
MIN_POINT, MAX_POINT = 0.4, 1.8  # a marker of a scatter plot

MIN_LARGE_SHARE = 0.12  # of the page's shorter side
MIN_FILL_CONTRAST = 10  # grey levels from the paper
MAX_FILL_SHARE = 0.6  # of the page's width or height. A longer shaded area alone is a banner or a row
MIN_FILL_DENSITY = 0.3  # of its box is flat. Its label may take the rest
MAX_BLOT_TEXT_COVER = 0.4  # a large mark with more of its box under phrases is close-set lines that touch
MIN_POINTS = 6
BORDER_SHARE = 0.06  # of the page's sides, where stray marks are the scanner's
MIN_ROW_OF_MARKS = 3  # this many on one baseline are a row of a table
MAX_BAR_SPACING = 4  # times a bar's thickness
SPANNING_SHARE = 0.75  # of a grid's side, from which a rule runs right across it
MIN_SPANNING_RULES = 0.7  # of the length of a table's rules is in such ones
MIN_TEXT_COVER = 0.1  # a grid with this much of its box under phrases is a form, whatever its rules,
MIN_FRAMED_TEXT_COVER = 0.025  # or with this much, if it has a frame. A floor plan has less


class Figures(NamedTuple):
    rigid: Mask  # where no gap may be closed
    detailed: Ints  # (n, 4) boxes of the large ones, but for those that are mostly text, as a crooked table is


def find_figures(grey: Mask, edges: Edges, phrases: Ints) -> Figures:
    """`phrases` are boxes, at the size of `edges` and `grey`."""
    text = painted(phrases + np.array([-2, -2, 2, 2]), grey.shape)
    shapes = boxes_of(without(edges.marks, text))
    blots = boxes_of(edges.marks)
    blots = blots[sizes(blots).min(axis=1) > MIN_SHAPE * edges.letter_px]
    blots = blots[[_text_cover(text, blot) < MAX_BLOT_TEXT_COVER for blot in blots]]
    boxes = boxes_of(painted(np.vstack([blots, _line_drawings(edges, text)]), grey.shape))  # those that overlap are one
    is_large = sizes(boxes).min(axis=1) > max(MIN_LARGE * edges.letter_px, MIN_LARGE_SHARE * min(grey.shape))
    fills = _fills(grey, edges)
    is_blank = np.array([not edges.letters[y0:y1, x0:x1].any() for x0, y0, x1, y1 in fills.tolist()], bool)
    charts = [*_bar_charts(fills, is_blank, edges.letter_px), *_scatter_plots(grey, shapes, phrases, edges.letter_px)]
    # The length of a shaded area without text, such as a lone bar or a redaction, is all that it says.
    is_lone_bar = is_blank & (sizes(fills) < MAX_FILL_SHARE * np.array(grey.shape[::-1])).all(axis=1)
    small = np.vstack([boxes[~is_large], fills[is_lone_bar]])
    large = np.vstack([boxes[is_large], *charts])
    rigid = painted(np.vstack([small, *(_with_surroundings(box, edges, phrases) for box in large)]), grey.shape)
    return Figures(rigid, large[[_text_cover(text, box) < MIN_TEXT_COVER for box in large]])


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


def _text_cover(text: Mask, box: Ints) -> float:
    x0, y0, x1, y1 = box
    return float(text[y0:y1, x0:x1].mean())


def _around(boxes: Ints) -> Ints:
    return np.array([*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)])


def _line_drawings(edges: Edges, text: Mask) -> Ints:
    """Rules that are joined, but are no table or form: a floor plan, a flow chart, outlined bars."""
    grids = boxes_of(grown(edges.level_rules | edges.upright_rules, 2, 2))
    grids = grids[sizes(grids).min(axis=1) > MIN_SHAPE * edges.letter_px]
    is_drawing = []
    for grid in grids:
        lengths, is_spanning = [], []
        for axis, rules in enumerate([edges.level_rule_boxes, edges.upright_rule_boxes]):
            is_inside = ((rules[:, :2] >= grid[:2]) & (rules[:, 2:] <= grid[2:])).all(axis=1)
            lengths += (own := sizes(rules[is_inside])[:, axis]).tolist()
            is_spanning += (own > SPANNING_SHARE * (grid[axis + 2] - grid[axis])).tolist()
        is_table = np.dot(lengths, is_spanning) >= MIN_SPANNING_RULES * sum(lengths)
        min_cover = MIN_FRAMED_TEXT_COVER if sum(is_spanning) >= 4 else MIN_TEXT_COVER
        is_drawing.append(not is_table and _text_cover(text, grid) < min_cover)
    return np.asarray(grids[is_drawing])


def _fills(grey: Mask, edges: Edges) -> Ints:
    """The boxes of flat areas that are not the paper's shade."""
    paper = int(np.bincount(grey[::4, ::4].ravel()).argmax())
    is_shaded = cast(Mask, cv2.absdiff(grey, np.full_like(grey, paper)) > MIN_FILL_CONTRAST).view(np.uint8)
    thickness = MIN_FILL * edges.letter_px - 2  # its edges take a pixel each
    boxes = boxes_of(at_least(without(is_shaded, without(edges.everything, edges.letters)), thickness, thickness))
    is_inside = ((boxes[:, :2] > 1) & (boxes[:, 2:] < np.array(grey.shape[::-1]) - 1)).all(axis=1)
    boxes = boxes[is_inside & (sizes(boxes).max(axis=1) > 2 * edges.letter_px)]
    is_flat = without(is_shaded, edges.everything | edges.letters)
    return np.asarray(boxes[[is_flat[y0:y1, x0:x1].mean() > MIN_FILL_DENSITY for x0, y0, x1, y1 in boxes.tolist()]])


def _bar_charts(fills: Ints, is_blank: Bools, letter_px: float) -> list[Ints]:
    """Bars are equally thick and lie side by side, but end where they like. A table's shaded cells end together."""
    charts = []
    for bars in fills, fills[:, [1, 0, 3, 2]]:  # lying, then standing
        start, top, end, bottom = bars.T[:, :, None]
        tolerance, thickness = BAR_TOLERANCE * letter_px, bottom - top
        same_start, same_end = abs(start - start.T) <= tolerance, abs(end - end.T) <= tolerance
        is_loose = (same_start.sum(axis=1) == 1) | (same_end.sum(axis=1) == 1)
        is_beside = (top >= bottom.T) & (top - bottom.T < MAX_BAR_SPACING * thickness)
        is_pair = is_beside & (abs(thickness - thickness.T) <= tolerance) & is_loose & is_loose[:, None]
        is_pair &= same_start | same_end | (is_blank & is_blank[:, None])
        if is_pair.any():
            charts.append(_around(fills[is_pair.any(axis=0) | is_pair.any(axis=1)]))
    return charts


def _scatter_plots(grey: Mask, shapes: Ints, phrases: Ints, letter_px: float) -> list[Ints]:
    """Firm little shapes of one size that stand in no row of text, as a table's digits and tick boxes would."""
    extents, page = (sizes(shapes) - 2) / letter_px, np.array(grey.shape[::-1])
    is_inside = ((shapes[:, :2] > BORDER_SHARE * page) & (shapes[:, 2:] < (1 - BORDER_SHARE) * page)).all(axis=1)
    points = shapes[is_inside & (extents.min(axis=1) > MIN_POINT) & (extents.max(axis=1) < MAX_POINT)]
    middles = (points[:, 1:2] + points[:, 3:]) / 2
    points = points[~((middles >= phrases[:, 1] - 1) & (middles <= phrases[:, 3] + 1)).any(axis=1)]
    points = points[np.bincount(points[:, 3])[points[:, 3]] < MIN_ROW_OF_MARKS]
    points = points[[np.ptp(grey[y0:y1, x0:x1]) > FIRM_CONTRAST for x0, y0, x1, y1 in points.tolist()]]
    look_alikes = (abs(sizes(points)[:, None] - sizes(points)).max(axis=2) <= 1).sum(axis=1)
    return [_around(points)] if look_alikes.max(initial=0) >= MIN_POINTS else []
