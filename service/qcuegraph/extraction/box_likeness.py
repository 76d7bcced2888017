"""Judges how much one square or circle looks like a tick box and not like a letter, by itself."""

from qcuegraph.extraction.fillings import Filling
from qcuegraph.extraction.outlines import CRISP, Outline

# An outline's squareness.
CRISP_IN_WORD = 0.78  # more than letters that run together have
CRISP_IN_SMALL_PRINT = 0.72
SOFT = 0.5  # with round corners or much blur
BLUNTED = 0.42  # by a tick

# In sides of the outline.
MIN_WORD_GAP = 0.33  # between it and the text beside it
MIN_QUIET_GAP = 0.2  # around a marked box by itself. The corner of a QR code has less

# An outline's height over that of the capitals beside it.
TOO_LARGE_FOR_A_LETTER = 1.3
LARGER_THAN_LETTERS = 1.15
SMALLER_THAN_LETTERS = 0.95  # as a bullet is
LOWER_CASE = 0.85  # as an "n" is, whose serifs may meet

MAX_EVEN_ASPECT = 1.15  # the longer side over the shorter. Most letters are narrower
MIN_BLUNTED_SIDE_PX = 12.5  # in fewer, two letters that run together look like a ticked box
SMALL_PRINT_PX = 14


def may_be_box(outline: Outline) -> bool:
    """Whether it is worth looking inside."""
    if is_like_small_print(outline) and outline.over_letters < LOWER_CASE:
        return False
    return outline.squareness >= SOFT or is_even_and_apart(outline)


def is_no_part_of_word(outline: Outline) -> bool:
    return outline.gap_to_text >= MIN_WORD_GAP or outline.over_letters >= TOO_LARGE_FOR_A_LETTER


def is_even_and_apart(outline: Outline) -> bool:
    return _is_even(outline) and is_no_part_of_word(outline) and outline.over_letters >= SMALLER_THAN_LETTERS


def _is_even(outline: Outline) -> bool:
    shorter, longer = sorted(outline.size)
    return longer <= max(MAX_EVEN_ASPECT * shorter, shorter + 1)


def is_crisp(outline: Outline) -> bool:
    """Whether it is squarer than a letter in its place could be."""
    if is_even_and_apart(outline) and outline.over_letters >= LARGER_THAN_LETTERS:
        return outline.squareness >= SOFT
    return outline.squareness >= (CRISP if is_no_part_of_word(outline) else CRISP_IN_WORD)


def is_like_small_print(outline: Outline) -> bool:
    """In so few pixels, letters run together, and their serifs close a square."""
    return outline.side < SMALL_PRINT_PX and outline.over_letters < LARGER_THAN_LETTERS


def is_under_tick(outline: Outline, filling: Filling) -> bool:
    """A large tick blunts an outline's edge, and may run on into its label."""
    if filling is not Filling.TICK or (outline.side < MIN_BLUNTED_SIDE_PX and outline.gap_to_text < MIN_QUIET_GAP):
        return False
    return outline.squareness >= BLUNTED or outline.over_letters >= LARGER_THAN_LETTERS


def is_plausible(outline: Outline, filling: Filling) -> bool:
    """Whether it would be a box, if it had boxes for neighbours."""
    if filling is Filling.CHARACTER or (filling is Filling.DOT and outline.gap_to_text < MIN_QUIET_GAP):
        return False
    return (
        is_under_tick(outline, filling)
        or is_crisp(outline)
        or is_no_part_of_word(outline)
        or outline.over_letters >= LARGER_THAN_LETTERS
    )


def is_sure_alone(outline: Outline, filling: Filling) -> bool:
    """Whether a crisp square, empty or ticked, is a box though it has no neighbour."""
    if not _is_even(outline) or (is_like_small_print(outline) and outline.squareness < CRISP_IN_SMALL_PRINT):
        return False
    return outline.gap_to_text >= MIN_QUIET_GAP or (filling is Filling.NOTHING and outline.squareness >= CRISP_IN_WORD)


def is_clearly_like_a_box(outline: Outline, filling: Filling) -> bool:
    """Whether it is a box on a page that has boxes of its size elsewhere."""
    if filling in (Filling.SOLID, Filling.SHADE) or (filling is Filling.SCRIBBLE and is_like_small_print(outline)):
        return False
    return is_crisp(outline)
