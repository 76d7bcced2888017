"""Gives a form's tick boxes and combs the words that a person reads in them."""

from dataclasses import replace

import numpy as np

from qcuegraph.extraction.pdf import annotations
from qcuegraph.extraction.pdf.page import PdfPage
from qcuegraph.extraction.pdf.words import Word, boxes_of
from qcuegraph.graph.boxes import Bools, Floats, as_quads
from qcuegraph.graph.page import ExtractedPage
from qcuegraph.graph.text import EMPTY_BOX, TICKED_BOX


def with_combs_joined(page: PdfPage, words: list[Word]) -> list[Word]:
    """A comb has a cell for each character, and its value is still one word."""
    for comb in annotations.comb_boxes(page):
        is_cell = are_within(boxes_of(words), comb[None]) & np.array([len(word.text) == 1 for word in words], bool)
        if cells := [word for word, inside in zip(words, is_cell, strict=True) if inside]:
            boxes = boxes_of(cells)
            box = (*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist())
            letters = np.concatenate([cell.letters for cell in cells])
            value = replace(cells[0], text="".join(cell.text for cell in cells), box=box, letters=letters)
            words = [*(word for word, inside in zip(words, is_cell, strict=True) if not inside), value]
    return words


def tick_boxes_of(page: PdfPage) -> ExtractedPage:
    """A line for each of the form's tick boxes and radio buttons."""
    boxes, are_ticked = annotations.tick_fields(page)
    return ExtractedPage(page.frame, [TICKED_BOX if ticked else EMPTY_BOX for ticked in are_ticked], as_quads(boxes))


def are_within(boxes: Floats, others: Floats) -> Bools:
    """Whether the middle of each box is in one of the others."""
    middles = (boxes[:, None, :2] + boxes[:, None, 2:]) / 2
    return np.asarray(((middles > others[:, :2]) & (middles < others[:, 2:])).all(axis=2).any(axis=1))
