"""A *cutting* is a rectangle of the upright page, shown with everything in it. Nothing in it is painted out."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from qcuegraph.graph import boxes
from qcuegraph.graph.boxes import Box
from qcuegraph.graph.layout import Span
from qcuegraph.graph.page import Page

MIN_CUT_SHARE = 0.35  # of a line's letters' height. A cutting that would cut off this much of one takes all of it
MAX_GROWTH_STEPS = 3
MAX_MARK_HEIGHT = 4  # text heights. A taller mark beside a line is a stamp or a picture, and does not widen a cutting


class Cutting(NamedTuple):
    box: Box
    pieces: frozenset[int]  # the lines and marks inside it


def cut_out(page: Page, nodes: Iterable[int], across: Span | None = None) -> Cutting:
    """The rectangle around some lines and the marks beside them, at least as wide as `across`. It cuts no line."""
    pieces = set(nodes)
    companions = {piece for node in pieces & page.companions.keys() for piece in page.companions[node]}
    heights = {piece: page.upright_box_of[piece][3] - page.upright_box_of[piece][1] for piece in companions}
    pieces.update(piece for piece in companions if heights[piece] <= MAX_MARK_HEIGHT * page.text_height)
    left, top, right, bottom = boxes.union(map(page.upright_box_of.__getitem__, pieces))
    box = (min(left, across[0]), top, max(right, across[1]), bottom) if across else (left, top, right, bottom)

    letters = page.letter_boxes
    heights_of_letters = letters[:, 3] - letters[:, 1]
    for _ in range(MAX_GROWTH_STEPS):
        shared = np.minimum(letters[:, 2:], box[2:]) - np.maximum(letters[:, :2], box[:2])
        is_reached = (shared[:, 0] > 0) & (shared[:, 1] > MIN_CUT_SHARE * heights_of_letters)
        reached = set(np.flatnonzero(is_reached).tolist()) - pieces
        if not reached:
            break
        pieces |= reached
        box = boxes.union([box, *map(page.upright_box_of.__getitem__, reached)])
    return Cutting(box, frozenset(pieces))
