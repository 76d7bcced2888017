"""Makes lines of a page's words where it may be a form, with tick boxes and combs."""

from dataclasses import replace
from itertools import compress

import numpy as np

from qcuegraph.extraction.ink import text_height
from qcuegraph.extraction.pdf import annotations, visibility
from qcuegraph.extraction.pdf.lines import join_into_lines
from qcuegraph.extraction.pdf.page import PdfPage
from qcuegraph.extraction.pdf.words import Word, boxes_of
from qcuegraph.extraction.quads import boxes_around
from qcuegraph.extraction.tick_boxes import find_tick_boxes
from qcuegraph.graph.boxes import Bools, Floats, as_quads, spans_middle, union
from qcuegraph.graph.page import ExtractedPage
from qcuegraph.graph.text import EMPTY_BOX, TICK_BOXES, TICKED_BOX


def lines_and_tick_boxes(page: PdfPage, words: list[Word], backdrop: np.ndarray | None) -> ExtractedPage:
    """Each tick box is a line of its own, whether it is a field, a drawing or a character. So is a tick typed in one.

    A field's state outranks whatever is printed under it. `backdrop` is as for `join_into_lines`.
    """
    words = _with_combs_joined(page, words)
    lines = join_into_lines(page.frame, words, backdrop)
    field_boxes, are_ticked = annotations.tick_fields(page)
    drawn_boxes, drawn_texts = _drawn_tick_boxes(lines, backdrop)
    word_boxes = boxes_of(words)
    is_tick = _are_within(word_boxes, np.vstack([field_boxes, drawn_boxes])) & _are_characters(words)
    is_tick |= np.array([word.text in TICK_BOXES for word in words], bool)
    if is_tick.any():
        others = join_into_lines(page.frame, list(compress(words, ~is_tick)), backdrop)
        lines = replace(lines, texts=others.texts, quads=others.quads)

    printed_texts = [*drawn_texts, *(word.text for word in compress(words, is_tick))]
    printed_boxes = np.vstack([drawn_boxes, word_boxes[is_tick]])
    is_kept = ~_are_within(printed_boxes, field_boxes)
    texts = [*compress(printed_texts, is_kept), *(TICKED_BOX if ticked else EMPTY_BOX for ticked in are_ticked)]
    quads = as_quads(np.vstack([printed_boxes[is_kept], field_boxes]))
    fields = as_quads(annotations.value_boxes(page))
    return replace(lines, texts=[*lines.texts, *texts], quads=np.concatenate([lines.quads, quads]), fields=fields)


def _drawn_tick_boxes(lines: ExtractedPage, backdrop: np.ndarray | None) -> tuple[Floats, list[str]]:
    if not lines.texts or backdrop is None:
        return np.empty((0, 4)), []
    quads, texts = find_tick_boxes(backdrop, text_height(lines) * visibility.SCALE, lines.frame.angle)
    return boxes_around(quads) / visibility.SCALE, texts


def _with_combs_joined(page: PdfPage, words: list[Word]) -> list[Word]:
    """A comb has a cell for each character, and its value is still one word."""
    for comb in annotations.comb_boxes(page):
        is_cell = _are_within(boxes_of(words), comb[None]) & _are_characters(words)
        if cells := list(compress(words, is_cell)):
            box = union(cell.box for cell in cells)
            letters = np.concatenate([cell.letters for cell in cells])
            value = replace(cells[0], text="".join(cell.text for cell in cells), box=box, letters=letters)
            words = [*compress(words, ~is_cell), value]
    return words


def _are_characters(words: list[Word]) -> Bools:
    return np.array([len(word.text) == 1 for word in words], bool)


def _are_within(boxes: Floats, others: Floats) -> Bools:
    """Whether the middle of each box is in one of the others."""
    return np.asarray(np.any(spans_middle(others, boxes.astype(int)).all(axis=2), axis=0))
