"""Keeps tick boxes apart from the characters that look like them: 口 and 区, or the 0 and D of a cheque or a fax."""

import re

import numpy as np

from qcuegraph.extraction.box_likeness import LARGER_THAN_LETTERS, LOWER_CASE
from qcuegraph.extraction.box_states import TickBox
from qcuegraph.extraction.quads import part_of
from qcuegraph.extraction.recognition import Reading
from qcuegraph.extraction.tracing import Tracing
from qcuegraph.graph.boxes import Floats, sides
from qcuegraph.graph.text import is_unspaced

# In sides of the square.
FOOT_LENGTHS = (0.035, 0.2)  # of the sides of 口, below its last stroke
SIDE_WIDTH = 0.35  # within which a side's stroke lies
MAX_CHARACTER_GAP = 0.3  # between two characters,
MAX_LOOSE_CHARACTER_GAP = 0.5  # and where they are set loosely

# In heights of its line.
MAX_PART_HEIGHT = 0.42  # of a square that is a part of a character, as in 只
MISREAD_BOX_WIDTH = 0.7

MIN_CHINESE_CHARACTERS = 2  # that look like no box, for a page to be taken to have such text
MIN_SPELLED_CHARACTERS = 2  # in a line. A box by itself is often read as "O" or "X"
MIN_SQUARE_LETTERS = 2  # for a page's type to be taken for square

_BOX_SYMBOLS = "□☐☑☒⊠▢"
_READ_AS_BOX = _BOX_SYMBOLS + "口囗区回日曰図图凶冈网四田目因囚凹ロ"
_MISREAD_BOX = re.compile(f" *[{_READ_AS_BOX}]+ *")


def has_chinese(readings: list[Reading]) -> bool:
    """Or Japanese or Korean, apart from the characters that a box is misread as."""
    return _chinese_characters(readings) >= MIN_CHINESE_CHARACTERS


def has_feet(square: TickBox, tracing: Tracing) -> bool:
    """Whether its left side runs on a little below its last stroke, as in 口, 回 and 国, and in no printed box."""
    left, top, right, bottom = square.box
    margin = round(FOOT_LENGTHS[1] * (bottom - top)) + 1
    contrast = tracing.close_up((left, (top + bottom) // 2, right, bottom + margin))
    is_ink, side = contrast > contrast.max() / 3, contrast.shape[1]
    width = max(1, round(SIDE_WIDTH * side))
    foot, middle = is_ink[:, :width].any(axis=1), is_ink[:, width:-width].any(axis=1)
    if not middle.any() or foot.all():
        return False
    foot_end = int(foot.argmin())
    last_stroke_end = np.flatnonzero(middle[:foot_end]).max(initial=-1) + 1
    return bool(FOOT_LENGTHS[0] <= (foot_end - last_stroke_end) / side <= FOOT_LENGTHS[1])


def is_in_running_text(square: TickBox, line_px: float, whole: Reading, parts: list[Reading]) -> bool:
    """Whether a square is a character, or a part of one, to judge by its line as read with it and without it."""
    if not _chinese_characters([whole]) or not set(_BOX_SYMBOLS).isdisjoint(whole.text):
        return False
    if square.height < MAX_PART_HEIGHT * line_px:
        return True
    takes_a_character = _chinese_characters([whole], "") != _chinese_characters(parts, "")
    return square.gap_to_text < (MAX_LOOSE_CHARACTER_GAP if takes_a_character else MAX_CHARACTER_GAP)


def is_letter_sized(square: TickBox) -> bool:
    return LOWER_CASE <= square.over_letters < LARGER_THAN_LETTERS


def spells_with_squares(whole: Reading, parts: list[Reading]) -> bool:
    """Whether a line has more letters and figures when it is read with its squares than without them."""
    count = _letters_and_figures([whole])
    return count >= MIN_SPELLED_CHARACTERS and count > _letters_and_figures(parts)


def square_letters(spelled: set[TickBox], squares: list[TickBox]) -> set[TickBox]:
    """Which squares are letters, given those that were read as such.

    One alone must be part of a word. Several show that the type is square, so that a lone 0 looks just like a box.
    """
    in_words = {square for square in spelled if square.gap_to_text < MAX_LOOSE_CHARACTER_GAP}
    return in_words | {
        square for square in squares if sum(_are_as_high(square, other) for other in spelled) >= MIN_SQUARE_LETTERS
    }


def _are_as_high(first: TickBox, second: TickBox) -> bool:
    lower, higher = sorted((first.height, second.height))
    return higher < LARGER_THAN_LETTERS * lower


def without_misread_boxes(quad: Floats, reading: Reading) -> tuple[Floats, Reading]:
    """The recogniser cannot tell a box's state. One that was not found is cut from its line, to be an unread mark."""
    if not _MISREAD_BOX.search(reading.text):
        return quad, reading
    width, height = (side.item() for side in sides(quad[None]))
    share = min(MISREAD_BOX_WIDTH * height / width, 1 / 3)
    first, last = (share * (reading.text[end] in _READ_AS_BOX) for end in (0, -1))
    return part_of(quad, first, 1 - last), reading._replace(text=_MISREAD_BOX.sub(" ", reading.text).strip())


def _letters_and_figures(readings: list[Reading]) -> int:
    return sum(character.isalnum() and not is_unspaced(character) for reading in readings for character in reading.text)


def _chinese_characters(readings: list[Reading], apart_from: str = _READ_AS_BOX) -> int:
    texts = (reading.text for reading in readings if not reading.text.isascii())
    return sum(is_unspaced(character) and character not in apart_from for text in texts for character in text)
