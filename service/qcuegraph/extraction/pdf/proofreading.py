"""Checks that a PDF's glyphs are the letters that it says they are, by reading a sample of each font's words.

A font's map from glyphs to letters may be wrong as a whole, or for one digit or ligature. So the sample holds every
glyph once. A glyph that OCR bears out is *sound*, and is not read again in that document.
"""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from qcuegraph.extraction.pdf.glyphs import draw_word, draw_word_alone, glyph_ids
from qcuegraph.extraction.pdf.letters import Letters
from qcuegraph.extraction.pdf.page import PdfPage
from qcuegraph.extraction.pdf.spelling import UNMAPPED, Comparison, compare
from qcuegraph.extraction.pdf.words import Word
from qcuegraph.extraction.recognition import Reading, Recogniser
from qcuegraph.graph.page import UNREAD

# The confidence of a reading.
SURE = 0.9  # it counts against a glyph
CERTAIN = 0.98  # it needs no second word to bear it out
USABLE = 0.8  # it may stand in for a word that is known to be wrong

MIN_WITNESSES = 2  # sure readings against a glyph
MAX_UNCLEAR_READINGS = 2  # of a glyph, after which OCR is taken to be unable to judge it
IDEAL_WORD_LETTERS = 7

# A font fails as a whole once this many of its words, and most of those read, are nothing like their pixels.
MIN_UNLIKE_WORDS = 4
MAX_UNLIKE_SIMILARITY = 0.4
MIN_TELLING_LETTERS = 3


@dataclass(frozen=True)
class ProofreadWords:
    words: list[Word]  # as OCR reads them, where a glyph was wrong
    failed: list[Word]  # in fonts that are wrong as a whole


class Proofreader:
    """For the pages of one document."""

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        self._sound_glyphs: set[int] = set()

    def check(self, page: PdfPage, letters: Letters, words: list[Word]) -> ProofreadWords:
        check = _PageCheck(page, letters, self._recogniser, self._sound_glyphs)
        readings = {index: check.read(words[index]) for index in check.sample(words)}
        is_failed = np.isin(letters.font_ids, check.failed_fonts)
        kept, failed = [], []
        for index, word in enumerate(words):
            if check.failed_fonts and is_failed[word.letters].any():
                failed.append(word)
            elif text := check.right_text(word, readings.get(index)):
                kept.append(word if text == word.text else replace(word, text=text))
        return ProofreadWords(kept, failed)


@dataclass(frozen=True)
class _Misreading:
    """What OCR reads in a word's place, and the glyphs that it takes for other letters."""

    reading: Reading
    blamed: set[int]


class _PageCheck:
    """Gathers the evidence on one page, word by word. It adds to `sound_glyphs`."""

    def __init__(self, page: PdfPage, letters: Letters, recogniser: Recogniser, sound_glyphs: set[int]) -> None:
        self._page, self._letters, self._recogniser, self._sound = page, letters, recogniser, sound_glyphs
        self._glyphs = glyph_ids(letters)
        self._witnesses: Counter[int] = Counter()  # by glyph
        self._unclear_readings: Counter[int] = Counter()  # by glyph
        self._words_read: Counter[int] = Counter()  # by font
        self._unlike_words: Counter[int] = Counter()  # by font
        self.failed_fonts: list[int] = []

    def sample(self, words: list[Word]) -> list[int]:
        """The words that have a glyph to check. Those with the rarest come first, and clear common ones on the way."""
        distinct, distinct_ids, counts = np.unique(self._glyphs, return_inverse=True, return_counts=True)
        is_sound = np.array([glyph in self._sound for glyph in distinct.tolist()], bool)
        if is_sound.all() or not words:
            return []
        lengths = np.array([len(word.letters) for word in words])
        in_words = np.concatenate([word.letters for word in words])
        rarest = np.minimum.reduceat(
            np.where(is_sound, np.inf, counts)[distinct_ids[in_words]], lengths.cumsum() - lengths
        )
        order = np.lexsort((np.abs(lengths - IDEAL_WORD_LETTERS), rarest))
        return [index for index in order[np.isfinite(rarest[order])].tolist() if not _is_lone_sign(words[index].text)]

    def read(self, word: Word) -> _Misreading | None:
        """None if OCR agrees, or if the words before have already settled this one."""
        glyphs: list[int] = self._glyphs[word.letters].tolist()
        if self._sound.issuperset(glyphs) or self._letters.font_ids[word.letters[0]] in self.failed_fonts:
            return None
        claimed = "".join(self._letters.text[letter] for letter in word.letters.tolist())
        reading = self._recogniser.read(draw_word(self._page, self._letters, word))
        comparison = compare(claimed, reading.text)
        is_first_doubt = comparison.differences and not any(self._witnesses[glyph] for glyph in glyphs)
        if is_first_doubt and (alone := self._compare_alone(word, claimed)).is_same:
            comparison = alone
        is_unlike = self._count_for_font(word, claimed, reading, comparison)
        if comparison.is_same:
            self._sound.update(glyphs)
            return None
        blamed = {
            glyphs[place]
            for difference in comparison.differences
            for place in difference.letters
            if difference.is_ligature or (self._can_read(claimed[place]) and not _is_rare_sign(claimed[place]))
        }
        self._count_for_glyphs(dict(zip(glyphs, claimed, strict=True)), blamed, reading, is_unlike)
        return _Misreading(reading, blamed)

    def right_text(self, word: Word, misreading: _Misreading | None) -> str:
        """It is empty for a lone symbol that has no letter."""
        if misreading and any(self._witnesses[glyph] >= MIN_WITNESSES for glyph in misreading.blamed - self._sound):
            is_usable = misreading.reading.confidence >= USABLE and self._can_read(word.text)
            return misreading.reading.text if is_usable else UNMAPPED.sub(UNREAD, word.text)
        if word.text.isprintable() and UNREAD not in word.text:
            return word.text
        return UNMAPPED.sub(UNREAD if len(word.text) > 1 else "", word.text)

    def _compare_alone(self, word: Word, claimed: str) -> Comparison:
        """An underline may make an E of an F."""
        return compare(claimed, self._recogniser.read(draw_word_alone(self._page, self._letters, word)).text)

    def _count_for_font(self, word: Word, claimed: str, reading: Reading, comparison: Comparison) -> bool:
        """Returns whether the word is nothing like its pixels. In a script that the engine lacks, few words say so."""
        font, *other_fonts = set(self._letters.font_ids[word.letters].tolist())
        has_letters = any(map(str.isalnum, claimed)) or any(map(str.isalnum, filter(str.isascii, reading.text)))
        if other_fonts or len(claimed) < MIN_TELLING_LETTERS or not (has_letters or UNMAPPED.search(claimed)):
            return False
        is_plainly_read = reading.confidence >= CERTAIN and len(reading.text) >= MIN_TELLING_LETTERS
        is_unlike = comparison.similarity <= MAX_UNLIKE_SIMILARITY and (is_plainly_read or self._can_read(claimed))
        self._words_read[font] += 1
        self._unlike_words[font] += is_unlike
        if self._unlike_words[font] >= MIN_UNLIKE_WORDS and 2 * self._unlike_words[font] > self._words_read[font]:
            self.failed_fonts.append(font)
        return is_unlike

    def _count_for_glyphs(self, claims: dict[int, str], blamed: set[int], reading: Reading, is_unlike: bool) -> None:
        """`claims` is the letter that the PDF gives for each glyph of a word."""
        is_lone = len(claims) == 1 and len(reading.text) <= 1  # OCR is often sure of a lone letter, and wrong
        for glyph, letter in claims.items():
            is_known_wrong = not is_lone and UNMAPPED.match(letter) and self._can_read("".join(claims.values()))
            if is_known_wrong or (glyph in blamed and reading.confidence >= CERTAIN and not is_lone):
                self._witnesses[glyph] += MIN_WITNESSES
            elif glyph in blamed and reading.confidence >= (CERTAIN if is_lone else SURE):
                self._witnesses[glyph] += 1
            elif not is_unlike and not self._witnesses[glyph]:
                self._unclear_readings[glyph] += 1
                if self._unclear_readings[glyph] >= MAX_UNCLEAR_READINGS:
                    self._sound.add(glyph)

    def _can_read(self, claimed: str) -> bool:
        """A glyph without a letter may well be one that the engine has."""
        return self._recogniser.can_read(UNMAPPED.sub("", claimed))


def _is_rare_sign(letter: str) -> bool:
    """OCR takes "₹" for "7", and "∈" for "E"."""
    return not letter.isascii() and not letter.isalnum() and not UNMAPPED.match(letter)


def _is_lone_sign(text: str) -> bool:
    """OCR takes "=" for "二", and ">" for "V"."""
    return len(text) == 1 and not text.isalnum() and not UNMAPPED.match(text)
