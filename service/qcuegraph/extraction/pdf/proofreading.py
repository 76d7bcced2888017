"""Checks that a PDF's glyphs are the letters that it says they are, by reading a sample of each font's words.

A font's map from glyphs to letters may be wrong as a whole, or for one digit or ligature. So the sample holds every
glyph once. A glyph that OCR bears out is *sound*, and is not read again in that document.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np

from qcuegraph.extraction.pdf.glyphs import draw_word, draw_word_alone, glyph_ids
from qcuegraph.extraction.pdf.letters import Letters
from qcuegraph.extraction.pdf.page import PdfPage
from qcuegraph.extraction.pdf.spelling import UNMAPPED, Comparison, compare
from qcuegraph.extraction.pdf.words import Word
from qcuegraph.extraction.recognition import Reading, Recogniser
from qcuegraph.graph.page import UNREAD
from qcuegraph.graph.text import is_unspaced

# The confidence of a reading.
SURE = 0.9  # it counts against a glyph
CERTAIN = 0.98  # it needs no second word to bear it out
USABLE = 0.8  # it may stand in for a word that is known to be wrong

MIN_WITNESSES = 2  # sure readings against a glyph
MAX_UNCLEAR_READINGS = 2  # of a glyph, after which OCR is taken to be unable to judge it
IDEAL_WORD_LETTERS = 7

# A font fails as a whole once this many of its words, and most of those read, are nothing like their pixels.
MIN_UNLIKE_WORDS = 3
MAX_UNLIKE_SIMILARITY = 0.45
MIN_TELLING_LETTERS = 3


@dataclass(frozen=True)
class ProofreadWords:
    words: list[Word]  # as OCR reads them, where a glyph was wrong
    failed: list[Word]  # wrong as a whole, or in a font that is. They are left to OCR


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
            misreading = check.if_borne_out(readings.get(index))
            if (misreading and misreading.is_misplaced) or (check.failed_fonts and is_failed[word.letters].any()):
                failed.append(word)
            elif text := misreading.text if misreading and misreading.text else _without_unmapped(word.text):
                kept.append(word if text == word.text else replace(word, text=text))
        return ProofreadWords(kept, failed)


@dataclass(frozen=True)
class _Misreading:
    """What OCR reads in a word's place, and the glyphs that it takes for other letters."""

    text: str  # empty where it is no better than the PDF's
    blamed: set[int]
    is_misplaced: bool  # so unlike the word that its box may be wrong too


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
        wrong = {
            place
            for difference in comparison.differences
            for place in difference.letters
            if difference.is_ligature or (self._can_read(claimed[place]) and not _is_rare_sign(claimed[place]))
        }
        blamed = {glyphs[place] for place in wrong}
        self._count_for_glyphs(dict(zip(glyphs, claimed, strict=True)), blamed, reading, is_unlike)
        is_usable = reading.confidence >= USABLE and (
            any(map(is_unspaced, claimed)) or not any(map(is_unspaced, reading.text))
        )
        is_usable &= self._can_read("".join(letter for place, letter in enumerate(claimed) if place not in wrong))
        fills_box = reading.confidence >= CERTAIN and len(reading.text) == len(claimed)
        return _Misreading(reading.text if is_usable else "", blamed, bool(is_unlike) and not fills_box)

    def if_borne_out(self, misreading: _Misreading | None) -> _Misreading | None:
        """The misreading, if all the page's readings together find one of its glyphs wrong."""
        suspects = misreading.blamed - self._sound if misreading else ()
        return misreading if any(self._witnesses[glyph] >= MIN_WITNESSES for glyph in suspects) else None

    def _compare_alone(self, word: Word, claimed: str) -> Comparison:
        """An underline may make an E of an F."""
        return compare(claimed, self._recogniser.read(draw_word_alone(self._page, self._letters, word)).text)

    def _count_for_font(self, word: Word, claimed: str, reading: Reading, comparison: Comparison) -> bool | None:
        """Returns whether the word is nothing like its pixels, or None if it is too slight to tell."""
        font, *other_fonts = set(self._letters.font_ids[word.letters].tolist())
        if other_fonts or len(claimed) < MIN_TELLING_LETTERS or not _has_letters(claimed, reading.text):
            return None
        if self._can_read(claimed):
            is_unlike = comparison.similarity <= MAX_UNLIKE_SIMILARITY
        else:  # OCR gives what it can of a script that it lacks, so only a certain reading of other letters tells
            ours, theirs = ("".join(filter(str.isalpha, text)) for text in (claimed, reading.text))
            if len(ours) < MIN_TELLING_LETTERS:
                return None
            is_unlike = reading.confidence >= CERTAIN and compare(ours, theirs).similarity <= MAX_UNLIKE_SIMILARITY
        if is_unlike:
            self._unlike_words[font].add(claimed)
        elif any(map(str.isalpha, claimed)):
            self._like_words[font].add(claimed)
        if len(self._unlike_words[font]) >= max(MIN_UNLIKE_WORDS, len(self._like_words[font]) + 1):
            self.failed_fonts.append(font)
        return is_unlike

    def _count_for_glyphs(
        self, claims: dict[int, str], blamed: set[int], reading: Reading, is_unlike: bool | None
    ) -> None:
        """`claims` is the letter that the PDF gives for each glyph of a word."""
        is_lone = len(claims) == 1 and len(reading.text) <= 1  # OCR is often sure of a lone letter, and wrong
        for glyph, letter in claims.items():
            is_known_wrong = not is_lone and UNMAPPED.match(letter) and self._can_read("".join(claims.values()))
            if is_known_wrong or (glyph in blamed and reading.confidence >= CERTAIN and not is_lone):
                self._witnesses[glyph] += MIN_WITNESSES
            elif glyph in blamed and reading.confidence >= (CERTAIN if is_lone else SURE):
                self._witnesses[glyph] += 1
            elif is_unlike is None and letter.isalpha() and not self._can_read(letter):
                continue  # its font is judged by a longer word
            elif not is_unlike and not self._witnesses[glyph]:
                self._unclear_readings[glyph] += 1
                if self._unclear_readings[glyph] >= MAX_UNCLEAR_READINGS:
                    self._sound.add(glyph)

    def _can_read(self, claimed: str) -> bool:
        """A glyph without a letter may well be one that the engine has."""
        return self._recogniser.can_read(UNMAPPED.sub("", claimed))


def _without_unmapped(text: str) -> str:
    """Empty for a lone symbol that has no letter."""
    return text if text.isprintable() and UNREAD not in text else UNMAPPED.sub(UNREAD if len(text) > 1 else "", text)


def _has_letters(claimed: str, read: str) -> bool:
    """A border that is typed in dashes has none, and nor has ">>>", though OCR may see some."""
    return (
        any(map(str.isalnum, claimed)) or len({letter for letter in read if letter.isascii() and letter.isalnum()}) > 1
    )


def _is_rare_sign(letter: str) -> bool:
    """OCR takes "₹" for "7", and "∈" for "E"."""
    return not letter.isascii() and not letter.isalnum() and not UNMAPPED.match(letter)


def _is_lone_sign(text: str) -> bool:
    """OCR takes "=" for "二", and ">" for "V"."""
    return len(text) == 1 and not text.isalnum() and not UNMAPPED.match(text)
