"""What one reading by OCR says of the word that a PDF gives in that place."""

from dataclasses import dataclass
from functools import cached_property

from qcuegraph.extraction.pdf.spelling import UNMAPPED, Comparison, compare
from qcuegraph.extraction.recognition import Reading, Recogniser
from qcuegraph.graph.text import is_unspaced

# The confidence of a reading.
USABLE = 0.8  # it may stand in for a word that is known to be wrong
SURE = 0.9  # it is a witness against a glyph
CERTAIN = 0.98  # it needs no second witness

MAX_UNLIKE_SIMILARITY = 0.45
MIN_TELLING_LETTERS = 3


@dataclass(frozen=True)
class WordReading:
    claimed: str  # by the PDF, a character for each glyph
    reading: Reading
    recogniser: Recogniser

    @cached_property
    def comparison(self) -> Comparison:
        return compare(self.claimed, self.reading.text)

    @cached_property
    def wrong_places(self) -> set[int]:
        """Those of the glyphs that OCR reads otherwise, and would have read rightly."""
        return {
            place
            for difference in self.comparison.differences
            for place in difference.letters
            if difference.is_ligature or self._is_plain_to_ocr(self.claimed[place])
        }

    @cached_property
    def is_telling(self) -> bool:
        """Whether it says something of the font. A border of dashes does not, though OCR may see letters in it."""
        if not self.can_read(self.claimed):
            return len(_letters_of(self.claimed)) >= MIN_TELLING_LETTERS
        letters_read = {letter for letter in self.reading.text if letter.isascii() and letter.isalnum()}
        return len(self.claimed) >= MIN_TELLING_LETTERS and (
            any(map(str.isalnum, self.claimed)) or len(letters_read) > 1
        )

    @cached_property
    def is_unlike(self) -> bool:
        """Whether the word is nothing like its pixels. In a script that OCR lacks, only a certain reading says so."""
        if not self.is_telling:
            return False
        if self.can_read(self.claimed):
            return self.comparison.similarity <= MAX_UNLIKE_SIMILARITY
        similarity = compare(_letters_of(self.claimed), _letters_of(self.reading.text)).similarity
        return self.reading.confidence >= CERTAIN and similarity <= MAX_UNLIKE_SIMILARITY

    @property
    def has_doubtful_ligature(self) -> bool:
        """Whether OCR reads a ligature for one letter, and nothing else amiss, but is not certain of it."""
        differences = self.comparison.differences
        is_ligature = len(differences) == 1 and differences[0].is_ligature
        return is_ligature and USABLE <= self.reading.confidence < CERTAIN

    @property
    def is_misplaced(self) -> bool:
        """Whether the word's box seems wrong too, as where a PDF lets other words stand in for a phrase."""
        text, confidence = self.reading
        return " " in text or (self.is_unlike and (confidence < CERTAIN or len(text) != len(self.claimed)))

    @property
    def is_usable(self) -> bool:
        """Whether it can take the word's place. OCR sees Chinese characters in the brackets of a formula."""
        text, confidence = self.reading
        has_stray_script = any(map(is_unspaced, text)) and not any(map(is_unspaced, self.claimed))
        the_rest = "".join(letter for place, letter in enumerate(self.claimed) if place not in self.wrong_places)
        return confidence >= USABLE and not has_stray_script and self.can_read(the_rest)

    def witnesses_against(self, place: int) -> int:
        """How much it counts against one glyph: 0, 1, or 2 where that is enough alone."""
        is_lone = len(self.claimed) == 1 and len(self.reading.text) <= 1  # OCR is often sure of one letter, and wrong
        if not is_lone and UNMAPPED.match(self.claimed[place]) and self.can_read(self.claimed):
            return 2
        if place not in self.wrong_places:
            return 0
        is_sure, is_certain = self.reading.confidence >= SURE, self.reading.confidence >= CERTAIN
        if is_lone:
            return int(is_certain)
        is_number = not any(map(str.isalpha, self.claimed + self.reading.text))  # which OCR reads best of all
        if is_certain or (is_sure and is_number and self.claimed[place].isdigit()):
            return 2
        return int(is_sure)

    def can_read(self, text: str) -> bool:
        """A glyph without a letter may well be one that the engine has."""
        return self.recogniser.can_read(UNMAPPED.sub("", text))

    def _is_plain_to_ocr(self, letter: str) -> bool:
        """A rare sign is not. OCR takes "₹" for "7", and "∈" for "E"."""
        return bool(letter.isascii() or letter.isalnum() or UNMAPPED.match(letter)) and self.can_read(letter)


def _letters_of(text: str) -> str:
    return "".join(filter(str.isalpha, text))
