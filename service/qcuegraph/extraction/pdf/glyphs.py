"""Tells a PDF's glyphs apart, and draws a word of them for OCR to read."""

import cv2
import numpy as np

from qcuegraph.extraction.pdf.letters import Letters
from qcuegraph.extraction.pdf.page import PdfPage
from qcuegraph.extraction.pdf.words import Word
from qcuegraph.graph.boxes import Floats, Ints, sizes

GLYPH_PRECISION = 1000  # parts of its box, to which a glyph's outline is measured
OTHER_SCRIPTS = (0x0370, 0x1DFF), (0x2E80, 0xD7FF), (0xF900, 0xFAFF), (0xFB1D, 0xFEFC)  # too many glyphs to read each
_HASH_FACTOR = 1_000_003

STRIP_INK_PX = 34  # the height at which a word's letters are drawn to be read
STRIP_MARGIN_PX = 7
MAX_STRIP_SCALE = 4
WIDENING = 1.15  # of a strip's width. Much more, and OCR grows doubtful of the other letters


def glyph_ids(letters: Letters) -> Ints:
    """Equal for letters with one font, code and outline, on any page. A font's letters of other scripts share an id."""
    outlines = (letters.ink_boxes - np.tile(letters.boxes[:, :2], 2)) / np.tile(sizes(letters.boxes).clip(1), 2)
    features = np.column_stack([letters.codes, np.rint(outlines * GLYPH_PRECISION)]).astype(np.int64)
    is_small_latin = (letters.codes >= ord("a")) & (letters.codes <= ord("z"))
    may_be_ligature = np.roll(is_small_latin, 1) | np.roll(is_small_latin, -1)  # that was given a stray code
    for first, last in OTHER_SCRIPTS:
        features[(letters.codes >= first) & (letters.codes <= last) & ~may_be_ligature] = 0
    ids = np.array([hash(font.name) for font in letters.fonts], np.int64)[letters.font_ids]
    for feature in features.T:
        ids = ids * _HASH_FACTOR + feature  # it wraps around
    return np.asarray(ids)


def draw_word(page: PdfPage, letters: Letters, word: Word) -> np.ndarray:
    inked = letters.ink_boxes[word.letters]
    box = np.append(inked[:, :2].min(axis=0), inked[:, 2:].max(axis=0))
    return draw_strip(page, box, word.quarter_turns, min_thickness_px=letters.heights[word.letters[0]] / 2)


def draw_strip(page: PdfPage, box: Floats, quarter_turns: int, min_thickness_px: float = 1) -> np.ndarray:
    """The text whose ink is in this box, upright, and at the size that OCR reads best."""
    start, end, along = box[:2], box[2:], quarter_turns % 2
    thickness = max((end - start)[1 - along], min_thickness_px, 1)
    scale = min(MAX_STRIP_SCALE, STRIP_INK_PX / thickness)
    margins = np.maximum(STRIP_INK_PX - (end - start) * scale, 0) / 2 + STRIP_MARGIN_PX
    margins[along] = STRIP_MARGIN_PX / 2
    left, top, right, bottom = np.rint([*(start * scale - margins), *(end * scale + margins)]).astype(int).tolist()
    return np.rot90(np.asarray(page.pixels(scale, (left, top, right, bottom))), quarter_turns)


def draw_word_alone(page: PdfPage, letters: Letters, word: Word) -> np.ndarray:
    """Without any underline, picture or other text that crosses it."""
    with page.without(page.objects.keys() - letters.objects[word.letters].tolist()):
        return draw_word(page, letters, word)


def widened(strip: np.ndarray) -> np.ndarray:
    """With more room for a ligature's letters, which stand too close for OCR to be certain of both."""
    return cv2.resize(strip, None, fx=WIDENING, fy=1)
