"""A page's text layer, sorted by what the pixels say of it."""

from dataclasses import dataclass

import cv2
import numpy as np

from qcuegraph.errors import MissingFont
from qcuegraph.extraction.pdf import visibility
from qcuegraph.extraction.pdf.letters import Letters
from qcuegraph.extraction.pdf.page import PdfPage
from qcuegraph.extraction.pdf.words import Word, boxes_of, find_words, without_shadows
from qcuegraph.graph.boxes import Bools, as_quads, enclose

# Print in a picture: most of a word's box is paper, and some is ink.
MAX_PAPER_CONTRAST, MIN_INK_CONTRAST = 25, 50  # grey levels from the box's median
MIN_PAPER_SHARE, MIN_INK_SHARE = 0.4, 0.03


@dataclass(frozen=True)
class TextLayer:
    """Text that the page hides is in none of these lists."""

    letters: Letters
    seen: list[Word]
    on_scan: list[Word]  # unseen, but lying on print in a picture, as a scanner's own OCR does
    undrawable: list[Word]  # a viewer would show them, but no font here has their letters
    backdrop: np.ndarray  # the page without its text, in grey, at `visibility.SCALE`

    def require_fonts(self, max_undrawable_share: float) -> None:
        """Raises MissingFont if more than this share of the letters that a viewer shows cannot be drawn here."""
        undrawable, seen = (sum(len(word.letters) for word in words) for words in (self.undrawable, self.seen))
        if undrawable > max_undrawable_share * (undrawable + seen):
            font = self.letters.font_of(self.undrawable[0].letters.item(0))
            raise MissingFont.named(font.name)


def sort_letters(page: PdfPage, letters: Letters) -> TextLayer:
    if not len(letters):
        return TextLayer(letters, [], [], [], np.empty((0, 0), np.uint8))
    without_text = visibility.draw_without_text(page, letters)
    is_seen, lies_over_text = visibility.judge(page, letters, without_text)
    is_undrawable = find_undrawable(letters)
    is_seen &= ~is_undrawable
    backdrop = cv2.cvtColor(without_text, cv2.COLOR_BGRA2GRAY)
    is_like_scan = 2 * np.count_nonzero(is_seen) < len(letters)
    unseen = find_words(letters, ~is_seen & ~is_undrawable) if is_like_scan else []
    return TextLayer(
        letters,
        seen=without_shadows(find_words(letters, is_seen), letters, lies_over_text),
        on_scan=_lying_on_print(unseen, backdrop),
        undrawable=find_words(letters, is_undrawable),
        backdrop=backdrop,
    )


def find_undrawable(letters: Letters) -> Bools:
    """Which letters are meant to be drawn, in a font that cannot draw them. This itself draws nothing."""
    asked = np.flatnonzero(letters.is_alphanumeric)
    kinds = letters.codes[asked].astype(np.int64) * len(letters.fonts) + letters.font_ids[asked]  # by font and code
    _, firsts, kind_ids = np.unique(kinds, return_index=True, return_inverse=True)
    is_lacking = np.array([letters.font_of(first).lacks(letters.text[first]) for first in asked[firsts].tolist()], bool)
    lacking = np.zeros(len(letters), bool)
    lacking[[letter for letter in asked[is_lacking[kind_ids]].tolist() if letters.is_meant_to_show(letter)]] = True
    return lacking


def _lying_on_print(words: list[Word], backdrop: np.ndarray) -> list[Word]:
    height, width = backdrop.shape
    boxes = enclose(as_quads(boxes_of(words) * visibility.SCALE), width, height).tolist()
    return [
        word
        for word, (left, top, right, bottom) in zip(words, boxes, strict=True)
        if _is_print(backdrop[top:bottom, left:right])
    ]


def _is_print(patch: np.ndarray) -> bool:
    contrast = np.abs(patch - np.median(patch))
    paper, ink = np.mean(contrast < MAX_PAPER_CONTRAST), np.mean(contrast > MIN_INK_CONTRAST)
    return bool(paper > MIN_PAPER_SHARE and ink > MIN_INK_SHARE)
