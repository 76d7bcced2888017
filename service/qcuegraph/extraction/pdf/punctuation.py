"""Corrects a number's point, comma or minus where a PDF gives another character for it.

OCR often takes one of these marks for another, so it cannot judge alone. A glyph is corrected only if its outline has
the size and place of the mark, and OCR reads that mark there too.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from qcuegraph.extraction.pdf.glyphs import draw_word, glyph_ids
from qcuegraph.extraction.pdf.letters import Letters
from qcuegraph.extraction.pdf.page import PdfPage
from qcuegraph.extraction.pdf.spelling import UNMAPPED
from qcuegraph.extraction.pdf.word_reading import SURE
from qcuegraph.extraction.pdf.words import Word
from qcuegraph.extraction.recognition import Recogniser
from qcuegraph.graph.boxes import Bools, Floats, Ints

# In heights of the digit beside a mark, upward from its foot. Wider limits leave more to OCR alone.
MAX_LOW_MARK_TOP = 0.35
MAX_POINT_DROP, MIN_COMMA_DROP, MAX_COMMA_DROP = 0.06, 0.12, 0.35  # below the digit
MAX_DASH_THICKNESS = 0.22
MIN_DASH_BOTTOM, MAX_DASH_TOP = 0.2, 0.8

# An outline's height over its width.
MAX_DASH_ASPECT = 0.6
MAX_POINT_ASPECT = 1.3  # a comma's is more

MAX_READINGS = 3  # of the numbers that have one suspect glyph
_POINT, _COMMA, _DASH = ".", ",", "-"
_DRAWN_ALIKE = {_POINT: ".", _COMMA: ",", _DASH: "-~=_"}
_PLAIN_DASHES = str.maketrans("−–—", _DASH * 3, " ")


def with_drawn_punctuation(
    page: PdfPage, letters: Letters, words: list[Word], recogniser: Recogniser
) -> tuple[Letters, list[Word]]:
    """The letters and words, with each wrong mark corrected wherever the page has its glyph."""
    suspects = _suspects(letters)
    if not suspects:
        return letters, words
    glyphs = glyph_ids(letters)
    marks = _borne_out(page, letters, glyphs, words, suspects, recogniser)
    corrections = {
        letter: marks[glyphs.item(letter)] for letter in np.flatnonzero(np.isin(glyphs, list(marks))).tolist()
    }
    text = "".join(corrections.get(letter, claimed) for letter, claimed in enumerate(letters.text))
    return replace(letters, text=text), [replace(word, text=_corrected(word, corrections)) for word in words]


def _suspects(letters: Letters) -> dict[int, str]:
    """The mark that a letter beside a digit is shaped like, for those that the PDF gives as something else.

    Between two digits it must be so beside both, since in tilted text a point hangs below one of them.
    """
    is_digit = (letters.codes >= ord("0")) & (letters.codes <= ord("9"))
    is_joined = ~letters.follows_space[1:]
    before_digit, after_digit = np.flatnonzero(is_joined & is_digit[1:]), 1 + np.flatnonzero(is_joined & is_digit[:-1])
    beside, digits = np.append(before_digit, after_digit), np.append(before_digit + 1, after_digit - 1)
    return {
        letter: mark
        for mark, is_shaped_so in _shapes(_upright(letters, beside), _upright(letters, digits)).items()
        for letter in np.setdiff1d(beside[is_shaped_so], beside[~is_shaped_so]).tolist()
        if (claimed := letters.text[letter]) not in _DRAWN_ALIKE[mark]
        and (claimed.isascii() or UNMAPPED.match(claimed))
    }


def _upright(letters: Letters, chosen: Ints) -> Floats:
    """(n, 4) their outlines' boxes, each turned anticlockwise about the page's origin until its glyph stands."""
    outward = letters.ink_boxes[chosen] * (-1, -1, 1, 1)
    sides = (np.arange(4) + letters.quarter_turns[chosen, None]) % 4
    return np.asarray(np.take_along_axis(outward, sides, axis=1) * (-1, -1, 1, 1))


def _shapes(outlines: Floats, digits: Floats) -> dict[str, Bools]:
    """For each mark, which outlines have its size and place beside their digits."""
    feet, digit_heights = digits[:, 3], (digits[:, 3] - digits[:, 1]).clip(1)
    top, bottom = (feet - outlines[:, 1]) / digit_heights, (feet - outlines[:, 3]) / digit_heights
    aspect = (outlines[:, 3] - outlines[:, 1]) / (outlines[:, 2] - outlines[:, 0]).clip(1)
    is_low, is_flat = (top > 0) & (top < MAX_LOW_MARK_TOP), aspect < MAX_DASH_ASPECT
    return {
        _POINT: is_low & (np.abs(bottom) < MAX_POINT_DROP) & ~is_flat & (aspect < MAX_POINT_ASPECT),
        _COMMA: is_low & (-bottom > MIN_COMMA_DROP) & (-bottom < MAX_COMMA_DROP) & ~is_flat,
        _DASH: is_flat & (top - bottom < MAX_DASH_THICKNESS) & (bottom > MIN_DASH_BOTTOM) & (top < MAX_DASH_TOP),
    }


def _borne_out(
    page: PdfPage, letters: Letters, glyphs: Ints, words: list[Word], suspects: dict[int, str], recogniser: Recogniser
) -> dict[int, str]:
    """The mark of each suspect glyph that OCR is sure of in some word, and never reads as the PDF has it."""
    readings: dict[int, int] = defaultdict(int)  # by glyph
    marks, cleared = {}, set()
    for word in words:
        places = {place: letter for place, letter in enumerate(word.letters.tolist()) if letter in suspects}
        if all(readings[glyphs.item(letter)] >= MAX_READINGS for letter in places.values()):
            continue
        text, confidence = recogniser.read(draw_word(page, letters, word))
        read, as_shaped = text.translate(_PLAIN_DASHES), _corrected(word, suspects)
        for place, letter in places.items():
            glyph, with_neighbours = glyphs.item(letter), slice(max(0, place - 1), place + 2)
            readings[glyph] += 1
            if as_shaped[with_neighbours] in read and confidence >= SURE:
                marks[glyph] = suspects[letter]
            elif word.text[with_neighbours] in read:
                cleared.add(glyph)
    return {glyph: mark for glyph, mark in marks.items() if glyph not in cleared}


def _corrected(word: Word, corrections: dict[int, str]) -> str:
    """`corrections` are by letter."""
    if len(word.text) != len(word.letters):  # a rare character is two letters
        return word.text
    return "".join(map(corrections.get, word.letters.tolist(), word.text))
