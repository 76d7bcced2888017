"""Finds short notes in fine print, such as a lone "EUR 417".

Dirt and the pieces of a broken letter come in short runs too. So a note must be neat, and stand on clean paper.
What fails here has a second chance in `small_marks`, which also weighs how dirty the page is.
"""

import numpy as np

from qcuegraph.graph.boxes import Bools, Ints, sizes
from qcuegraph.layout.dirt import FIRM_CONTRAST
from qcuegraph.layout.masks import Mask
from qcuegraph.layout.phrases import SHORT_LETTER_RANGE, Phrases, is_in_short_letters

FINE_PRINT_LETTERS = 8  # this many letters of a size are print, whatever their shape. Fewer must pass as a note
MIN_NOTE_LETTERS = 2  # one shape alone is left to `small_marks`
MIN_NOTE_PX, MIN_PAIR_PX = 6, 8  # lower shapes cannot be told from specks, and two give less to judge by
MAX_NOTE_SIZE = 0.8  # of the usual letter height. Larger print is legible at the usual print's scale

# In heights of the note. Looser limits let dirt enlarge a whole band, and tighter ones leave a real note too small.
MIN_NEAT_HEIGHT = 0.6  # an "x" is taller
MAX_MISALIGNMENT = 0.15  # of a letter's top or its foot
MAX_MEAN_WIDTH = 1.1  # of its letters. Dashes and the teeth of a torn edge are wider
SIDE_CLEARANCE, LINE_CLEARANCE = 1, 0.5  # beside it, and above and below it, where the paper must be clean

MAX_WORD_SPACE = 2.5  # usual letter heights. The words of a line are nearer than this
MIN_NEAT_SHARE = 0.6  # of its letters. Brackets and commas are not neat
STRAY_CONTRAST_SHARE = 0.3  # of the note's own contrast, from which a pixel near it is ink
MAX_STRAY_INK = 0.1  # around the note, as a share of the ink in it


def find_notes(runs: Phrases, grey: Mask, usual_px: float) -> Phrases:
    """`usual_px` is the letter height of the page's commonest print."""
    least_px = np.where(runs.counts > MIN_NOTE_LETTERS, MIN_NOTE_PX, MIN_PAIR_PX)
    is_fine = (runs.letter_px >= least_px) & (runs.letter_px < MAX_NOTE_SIZE * usual_px)
    short = runs.only(is_fine & (runs.counts >= MIN_NOTE_LETTERS) & (runs.counts < FINE_PRINT_LETTERS))
    if not len(short.counts):
        return short
    is_note = _is_neat(short) & ~is_in_short_letters(short, usual_px)
    # A word such as "are", or a quotation mark's two strokes, may be part of a line in the usual print.
    may_be_in_line = (short.letter_px > SHORT_LETTER_RANGE[0] * usual_px) | (short.counts == MIN_NOTE_LETTERS)
    clearances = np.where(may_be_in_line, MAX_WORD_SPACE * usual_px, SIDE_CLEARANCE * short.letter_px).astype(int)
    for run in np.flatnonzero(is_note):
        is_note[run] = _is_on_clean_paper(short.boxes[run], clearances[run], grey)
    return short.only(is_note)


def _is_neat(runs: Phrases) -> Bools:
    """Whether most of a run's letters are tall enough, and level with the one of median height at the top or foot."""
    (width, height), run_px = sizes(runs.letters).T, runs.letter_px[runs.ids]
    medians = runs.letters[runs.medians]
    is_level = abs(runs.letters - medians[runs.ids])[:, 1::2].min(axis=1) <= MAX_MISALIGNMENT * run_px
    neat_share = np.bincount(runs.ids, is_level & (height >= MIN_NEAT_HEIGHT * run_px)) / runs.counts
    mean_width = np.bincount(runs.ids, width / run_px) / runs.counts
    return np.asarray((neat_share >= MIN_NEAT_SHARE) & (mean_width <= MAX_MEAN_WIDTH))


def _is_on_clean_paper(box: Ints, across: int, grey: Mask) -> bool:
    """Whether its ink is firm, and there is next to none but rules near it: within `across` pixels of its sides."""
    x0, y0, x1, y1 = box.tolist()
    down = round(LINE_CLEARANCE * (y1 - y0))
    top, left = max(0, y0 - down), max(0, x0 - across)
    patch = grey[top : y1 + down, left : x1 + across].astype(int)
    inside = np.s_[y0 - top : y1 - top, x0 - left : x1 - left]
    contrast = abs(patch - np.median(patch))
    strongest = contrast[inside].max()
    is_ink = contrast > STRAY_CONTRAST_SHARE * strongest
    is_ink &= ~(is_ink.all(axis=0) | is_ink.all(axis=1, keepdims=True))  # a rule runs right across the patch
    own = is_ink[inside].sum()
    return bool(strongest > FIRM_CONTRAST and is_ink.sum() - own < MAX_STRAY_INK * own)
