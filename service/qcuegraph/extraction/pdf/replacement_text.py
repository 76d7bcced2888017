"""Checks a PDF's replacement text (`/ActualText`), which it gives in place of the glyphs that a *span* draws.

Such text says nothing of a font, and its letters are spread evenly over the span's first object, not where they are
drawn. So each span is read whole, along with the rest of any word that it is part of.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from qcuegraph.extraction.pdf import calls
from qcuegraph.extraction.pdf.glyphs import draw_strip
from qcuegraph.extraction.pdf.letters import Letters, enclosing
from qcuegraph.extraction.pdf.lines import MAX_HEIGHT_RATIO
from qcuegraph.extraction.pdf.page import PdfPage
from qcuegraph.extraction.pdf.spelling import compare, is_ligature
from qcuegraph.extraction.pdf.word_reading import SURE, WordReading
from qcuegraph.extraction.pdf.words import Word
from qcuegraph.extraction.recognition import Reading, Recogniser
from qcuegraph.graph.boxes import Floats, sizes

MIN_DOUBTFUL_SIMILARITY = 0.8  # of a span to a doubtful reading of it. More hands honest spans to OCR


@dataclass(frozen=True)
class _Phrase:
    """Words that follow each other, and share spans."""

    words: list[int]  # their indexes
    spans: set[int]


def judge_replacements(page: PdfPage, letters: Letters, words: list[Word], recogniser: Recogniser) -> dict[int, bool]:
    """Whether the page shows each word of replacement text, by its index. Words that OCR cannot judge are left out."""
    spans = _spans_to_check(letters)
    if not spans:
        return {}
    further_objects = _further_objects(page, letters)
    verdicts: dict[int, bool] = {}
    for phrase in _phrases(letters, words, spans):
        its_words = [words[index] for index in phrase.words]
        if recogniser.can_read(" ".join(word.text for word in its_words)):
            further = [each for span in sorted(phrase.spans) for each in further_objects[span]]
            verdicts |= dict.fromkeys(phrase.words, _is_shown(page, letters, its_words, further, recogniser))
    return verdicts


def _spans_to_check(letters: Letters) -> set[int]:
    """Not one for a single glyph such as a ligature, a hyphen or a drop cap, which is checked as other glyphs are."""
    texts: dict[int, str] = defaultdict(str)
    for letter in np.flatnonzero(letters.spans).tolist():
        texts[letters.spans.item(letter)] += letters.text[letter] if letters.is_alphanumeric[letter] else ""
    return {span for span, text in texts.items() if text.isdecimal() or (len(text) > 1 and not is_ligature(text))}


def _further_objects(page: PdfPage, letters: Letters) -> dict[int, list[int]]:
    """By span, its text objects after the first. They have no letters."""
    without_letters, further = page.text_objects - set(letters.objects.tolist()), defaultdict(list)
    for each in page.objects:
        if each in without_letters:
            further[calls.span_of(each)].append(each)
    return further


def _phrases(letters: Letters, words: list[Word], spans: set[int]) -> list[_Phrase]:
    phrases: list[_Phrase] = []
    for index, word in enumerate(words):
        its_spans = spans.intersection(letters.spans[word.letters].tolist())
        if phrases and its_spans & phrases[-1].spans:
            phrases[-1].words.append(index)
            phrases[-1].spans.update(its_spans)
        elif its_spans:
            phrases.append(_Phrase([index], its_spans))
    return phrases


def _is_shown(page: PdfPage, letters: Letters, words: list[Word], further: list[int], recogniser: Recogniser) -> bool:
    """`further` are the objects without letters that these words stand for too."""
    its_letters, quarter_turns = np.concatenate([word.letters for word in words]), words[0].quarter_turns
    boxes = enclosing(letters.ink_boxes[its_letters], np.array([0]))
    if further:
        boxes = _joined_along_lines(np.vstack([boxes, page.as_boxes(calls.bounds(further))]), quarter_turns)
    spans = letters.spans[its_letters]
    is_glyph_for_glyph = not further and np.unique(spans[spans != 0], return_counts=True)[1].max() == 1

    def is_read_so() -> bool:
        texts, confidences = zip(*(recogniser.read(draw_strip(page, box, quarter_turns)) for box in boxes), strict=True)
        claimed, reading = " ".join(word.text for word in words), Reading(" ".join(texts), min(confidences))
        return (_does_not_deny if is_glyph_for_glyph else _bears_out)(WordReading(claimed, reading, recogniser))

    if is_read_so():
        return True
    with page.without(page.objects.keys() - {*letters.objects[its_letters].tolist(), *further}):
        return is_read_so()  # without any underline or watermark


def _joined_along_lines(boxes: Floats, quarter_turns: int) -> Floats:
    """Each box joins the one before if it is on the same line. A drop cap stays apart, and a blank is left out."""
    across = 1 - quarter_turns % 2
    boxes = np.vstack([boxes[:1], boxes[1:][sizes(boxes[1:]).min(axis=1) > 0]])
    tops, bottoms, starts = boxes[:, across], boxes[:, across + 2], [0]
    for index in range(1, len(boxes)):
        top, bottom = tops[starts[-1] : index].min(), bottoms[starts[-1] : index].max()
        is_level = tops[index] < bottom and bottoms[index] > top
        is_after_drop_cap = bottom - top > MAX_HEIGHT_RATIO * (bottoms[index] - tops[index]) and (
            bottoms[index] < (top + bottom) / 2
        )
        if not is_level or is_after_drop_cap:
            starts.append(index)
    return enclosing(boxes, np.array(starts))


def _does_not_deny(reading: WordReading) -> bool:
    """For single digits, as of a font's small or old-style figures. OCR may miss those, so it must read another."""
    return reading.reading.confidence < SURE or not reading.wrong_places


def _bears_out(reading: WordReading) -> bool:
    """OCR may miss a rare sign such as "²". A doubtful reading may be a little off in letters, but not in digits."""
    text, confidence = reading.reading
    without_rare_signs = "".join(letter for letter in reading.claimed if letter.isascii() or letter.isalpha())
    if reading.comparison.is_same or compare(without_rare_signs, text).is_same:
        return True
    has_same_digits = list(filter(str.isdigit, text)) == list(filter(str.isdigit, reading.claimed))
    return confidence < SURE and has_same_digits and reading.comparison.similarity >= MIN_DOUBTFUL_SIMILARITY
