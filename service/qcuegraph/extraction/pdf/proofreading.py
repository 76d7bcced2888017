"""Checks that a PDF's glyphs are the letters that it says they are, by reading a sample of each font's words.

A font's map from glyphs to letters may be wrong as a whole, or for one digit or ligature. So the sample holds every
glyph once. A glyph that OCR bears out is *sound*, and is not read again in that document.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from qcuegraph.extraction.pdf.glyphs import draw_word, draw_word_alone, glyph_ids, widened
from qcuegraph.extraction.pdf.letters import Letters
from qcuegraph.extraction.pdf.page import PdfPage
from qcuegraph.extraction.pdf.punctuation import with_drawn_punctuation
from qcuegraph.extraction.pdf.replacement_text import judge_replacements
from qcuegraph.extraction.pdf.spelling import UNMAPPED
from qcuegraph.extraction.pdf.word_reading import CERTAIN, WordReading
from qcuegraph.extraction.pdf.words import Word
from qcuegraph.extraction.recognition import Reading, Recogniser
from qcuegraph.graph.page import UNREAD

MIN_WITNESSES = 2  # against a glyph, for it to be wrong. A witness is a sure reading that has another letter there
MAX_UNCLEAR_READINGS = 2  # of a glyph, after which OCR is taken to be unable to judge it
MIN_UNLIKE_WORDS = 3  # a font fails once this many of its words, and most of those read, are nothing like their pixels
IDEAL_WORD_LETTERS = 7


@dataclass(frozen=True)
class ProofreadWords:
    words: list[Word]  # as OCR reads them, where a glyph was wrong
    failed: list[Word]  # wrong as a whole, or in a font that is. They are left to OCR


class Proofreader:
    """For the pages of one document."""

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        self._sound_glyphs: set[int] = set()

    def check(self, page: PdfPage, letters: Letters, words: list[Word], threads: int) -> ProofreadWords:
        letters, words = with_drawn_punctuation(page, letters, words, self._recogniser)
        is_shown = judge_replacements(page, letters, words, self._recogniser)
        check = _PageCheck(page, letters, self._recogniser, self._sound_glyphs)
        readings = check.read_sample(words, is_shown.keys(), threads)
        corrections = {index: each for index, each in readings.items() if each and check.is_wrong(words[index], each)}
        misplaced = {
            letters.objects[words[index].letters[0]] for index, each in corrections.items() if each.is_misplaced
        }
        is_failed = np.isin(letters.font_ids, check.failed_fonts)
        kept, failed = [], []
        for index, word in enumerate(words):
            reading = corrections.get(index)
            is_misplaced = reading is not None and letters.objects[word.letters[0]] in misplaced
            is_in_failed_font = check.failed_fonts and is_failed[word.letters].any()
            if is_misplaced or is_in_failed_font or not is_shown.get(index, True):
                failed.append(word)
                continue
            text = reading.reading.text if reading and reading.is_usable else _without_unmapped(word.text)
            if text:
                kept.append(word if text == word.text else replace(word, text=text))
        return ProofreadWords(kept, failed)


class _PageCheck:
    """Gathers the evidence on one page, word by word. It adds to `sound_glyphs`."""

    def __init__(self, page: PdfPage, letters: Letters, recogniser: Recogniser, sound_glyphs: set[int]) -> None:
        self._page, self._letters, self._recogniser, self._sound = page, letters, recogniser, sound_glyphs
        self._glyphs = glyph_ids(letters)
        self._witnesses: Counter[int] = Counter()  # by glyph
        self._unclear_readings: Counter[int] = Counter()  # by glyph
        self._like_words: dict[int, set[str]] = defaultdict(set)  # by font. Not numbers, which a wrong map may spare
        self._unlike_words: dict[int, set[str]] = defaultdict(set)  # by font
        self.failed_fonts: list[int] = []

    def read_sample(self, words: list[Word], settled: Container[int], threads: int) -> dict[int, WordReading | None]:
        """By the word's index. Spare threads read ahead the words that will be needed if all of them are right."""
        sample = [index for index in self._sample(words) if index not in settled]
        with ThreadPoolExecutor(threads) as pool:
            ahead = {
                index: pool.submit(self._recogniser.read, draw_word(self._page, self._letters, words[index]))
                for index in (self._with_new_glyphs(sample, words) if threads > 1 else [])
            }
            readings = {index: self._read(words[index], ahead.get(index)) for index in sample}
            pool.shutdown(cancel_futures=True)
        return readings

    def _with_new_glyphs(self, sample: list[int], words: list[Word]) -> Iterator[int]:
        covered = set(self._sound)
        for index in sample:
            glyphs = self._glyphs[words[index].letters].tolist()
            if not covered.issuperset(glyphs):
                covered.update(glyphs)
                yield index

    def _sample(self, words: list[Word]) -> list[int]:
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

    def _read(self, word: Word, ahead: Future[Reading] | None) -> WordReading | None:
        """None if the words before have already settled this one."""
        glyphs: list[int] = self._glyphs[word.letters].tolist()
        font, *other_fonts = set(self._letters.font_ids[word.letters].tolist())
        if self._sound.issuperset(glyphs) or font in self.failed_fonts:
            return None
        claimed = "".join(self._letters.text[letter] for letter in word.letters.tolist())
        if ahead:
            reading = WordReading(claimed, ahead.result(), self._recogniser)
        else:
            reading = self._reading_of(claimed, draw_word(self._page, self._letters, word))
        if reading.wrong_places and not any(self._witnesses[glyph] for glyph in glyphs):
            alone = self._reading_of(claimed, draw_word_alone(self._page, self._letters, word))
            reading = alone if alone.comparison.is_same else reading  # an underline may make an E of an F
        if reading.has_doubtful_ligature:
            wider = self._reading_of(claimed, widened(draw_word(self._page, self._letters, word)))
            if wider.reading.text == reading.reading.text and wider.reading.confidence >= CERTAIN:
                reading = wider
        self._count_for_glyphs(glyphs, reading)
        if reading.is_telling and not other_fonts:
            self._count_for_font(font, reading)
        return reading

    def is_wrong(self, word: Word, reading: WordReading) -> bool:
        """Whether all the page's readings together find fault with a glyph that this one does."""
        suspects = {self._glyphs.item(word.letters[place]) for place in reading.wrong_places} - self._sound
        return any(self._witnesses[glyph] >= MIN_WITNESSES for glyph in suspects)

    def _reading_of(self, claimed: str, pixels: np.ndarray) -> WordReading:
        return WordReading(claimed, self._recogniser.read(pixels), self._recogniser)

    def _count_for_glyphs(self, glyphs: list[int], reading: WordReading) -> None:
        if reading.comparison.is_same:
            self._sound.update(glyphs)
            return
        for glyph in set(glyphs):
            places = [place for place, each in enumerate(glyphs) if each == glyph]
            self._witnesses[glyph] += max(map(reading.witnesses_against, places))
            letter = reading.claimed[places[0]]
            needs_longer_word = letter.isalpha() and not reading.can_read(letter) and not reading.is_telling
            if not (self._witnesses[glyph] or reading.is_unlike or needs_longer_word):
                self._unclear_readings[glyph] += 1
                if self._unclear_readings[glyph] >= MAX_UNCLEAR_READINGS:
                    self._sound.add(glyph)

    def _count_for_font(self, font: int, reading: WordReading) -> None:
        if reading.is_unlike:
            self._unlike_words[font].add(reading.claimed)
        elif any(map(str.isalpha, reading.claimed)):
            self._like_words[font].add(reading.claimed)
        if len(self._unlike_words[font]) >= max(MIN_UNLIKE_WORDS, len(self._like_words[font]) + 1):
            self.failed_fonts.append(font)


def _without_unmapped(text: str) -> str:
    """Empty for a lone symbol that has no letter."""
    return text if text.isprintable() and UNREAD not in text else UNMAPPED.sub(UNREAD if len(text) > 1 else "", text)


def _is_lone_sign(text: str) -> bool:
    """OCR takes "=" for "二", and ">" for "V"."""
    return len(text) == 1 and not text.isalnum() and not UNMAPPED.match(text)
