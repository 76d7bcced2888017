"""Keeps tick boxes apart from the Chinese and Japanese characters that look like them, such as 口 and 区."""

import re

import numpy as np

from qcuegraph.extraction.box_states import TickBox
from qcuegraph.extraction.quads import part_of, sides
from qcuegraph.extraction.recognition import Reading
from qcuegraph.extraction.tracing import Tracing
from qcuegraph.graph.boxes import Floats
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
    if square.box[3] - square.box[1] < MAX_PART_HEIGHT * line_px:
        return True
    takes_a_character = _chinese_characters([whole], "") != _chinese_characters(parts, "")
    return square.gap_to_text < (MAX_LOOSE_CHARACTER_GAP if takes_a_character else MAX_CHARACTER_GAP)


def without_misread_boxes(quad: Floats, reading: Reading) -> tuple[Floats, Reading]:
    """The recogniser cannot tell a box's state. One that was not found is cut from its line, to be an unread mark."""
    if not _MISREAD_BOX.search(reading.text):
        return quad, reading
    width, height = (side.item() for side in sides(quad[None]))
    share = min(MISREAD_BOX_WIDTH * height / width, 1 / 3)
    first, last = (share * (reading.text[end] in _READ_AS_BOX) for end in (0, -1))
    return part_of(quad, first, 1 - last), reading._replace(text=_MISREAD_BOX.sub(" ", reading.text).strip())


def _chinese_characters(readings: list[Reading], apart_from: str = _READ_AS_BOX) -> int:
    texts = (reading.text for reading in readings if not reading.text.isascii())
    return sum(is_unspaced(character) and character not in apart_from for text in texts for character in text)
