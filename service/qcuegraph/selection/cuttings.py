"""A *cutting* is a rectangle of the upright page, shown with everything in it. Nothing in it is painted out."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from qcuegraph.graph import boxes
from qcuegraph.graph.boxes import Box
from qcuegraph.graph.layout import Span, merged
from qcuegraph.graph.page import Page

MIN_CUT_SHARE = 0.35  # of a line's letters' height. A cutting that would cut off this much of one takes all of it
MAX_GROWTH_STEPS = 3
MAX_MARK_HEIGHT = 4  # text heights. A taller mark beside a line is a stamp or a picture, and does not widen a cutting
MAX_JOINED_GAP = 1.0  # text heights between two cuttings that are made into one
MAX_PIECES = 1024  # in one view. So many are no focus, and the work of cutting and drawing them must be bounded


class TooMuchToCut(Exception):
    """Some lines cannot be shown without a great many others, as where thousands of boxes touch."""


@dataclass(frozen=True, eq=False, slots=True)
class Cutting:
    box: Box
    pieces: frozenset[int]  # the lines and marks inside it
    # Where it has ink, or a table's column. A view may close the space between.
    rows: list[Span]
    columns: list[Span]


def require_few(pieces: Collection[int]) -> None:
    if len(pieces) > MAX_PIECES:
        raise TooMuchToCut


def pieces_of(cuttings: Iterable[Cutting]) -> set[int]:
    return set().union(*(cutting.pieces for cutting in cuttings))


def cut_out_alone(page: Page, piece: int) -> Cutting:
    """Only a line's or a mark's own box."""
    box = page.upright_box_of[piece]
    return Cutting(box, frozenset([piece]), [box[1::2]], [box[::2]])


def cut_out(page: Page, nodes: Iterable[int], columns: Sequence[Span] = ()) -> Cutting:
    """The rectangle around some lines and the marks beside them, and across these columns of a table.

    Raises TooMuchToCut, as `joined` does, where it would hold more than MAX_PIECES.
    """
    pieces = set(nodes)
    companions = page.companions.of(pieces)
    require_few(companions)
    heights = {piece: page.upright_box_of[piece][3] - page.upright_box_of[piece][1] for piece in companions}
    pieces.update(piece for piece in companions if heights[piece] <= MAX_MARK_HEIGHT * page.text_height)
    left, top, right, bottom = boxes.union(map(page.upright_box_of.__getitem__, pieces))
    box = (min(left, columns[0][0]), top, max(right, columns[-1][1]), bottom) if columns else (left, top, right, bottom)
    return _grown(page, box, pieces, list(columns))


def _grown(page: Page, box: Box, pieces: set[int], columns: list[Span]) -> Cutting:
    """Takes in each piece that the box reaches into, so that none is cut."""
    require_few(pieces)
    left, top, right, bottom = page.letter_boxes.T
    for _ in range(MAX_GROWTH_STEPS):
        x0, y0, x1, y1 = box
        near = np.flatnonzero((left < x1) & (right > x0) & (top < y1) & (bottom > y0))
        tops, bottoms = top.take(near), bottom.take(near)
        is_reached = np.minimum(bottoms, y1) - np.maximum(tops, y0) > MIN_CUT_SHARE * (bottoms - tops)
        reached = set(near[is_reached].tolist()) - pieces
        if not reached:
            break
        pieces |= reached
        require_few(pieces)
        box = boxes.union([box, *map(page.upright_box_of.__getitem__, reached)])
    inked = [page.upright_box_of[piece] for piece in pieces]
    rows, across = [each[1::2] for each in inked], [each[::2] for each in inked]
    return Cutting(box, frozenset(pieces), merged(rows), merged(columns + across))


def joined(page: Page, cuttings: list[Cutting]) -> list[Cutting]:
    """The cuttings from the top down, with those that nearly touch made into one, which shows what lies between too."""
    reach = MAX_JOINED_GAP * page.text_height
    done: list[Cutting] = []
    for cutting in sorted(cuttings, key=lambda each: each.box[1]):
        while near := next((other for other in done if boxes.gap(cutting.box, other.box) <= reach), None):
            done.remove(near)
            cutting = _grown(
                page, boxes.union([cutting.box, near.box]), pieces_of([cutting, near]), cutting.columns + near.columns
            )
        done.append(cutting)
    return done
