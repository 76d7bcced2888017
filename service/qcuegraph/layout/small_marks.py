"""Finds fine print that is too slight to pass as a note: a lone "7", or a few letters that are faint, tiny or crowded.

By itself, such a *small mark* looks like dirt. But dirt comes with more dirt. So on a clean page, a mark that is made
of strokes is print. On a dirty page it must be plainly a letter, and is still *doubtful*, so it may shrink a little.
"""

from dataclasses import replace
from statistics import median_low
from typing import NamedTuple

import numpy as np

from qcuegraph.graph.boxes import Bools, Ints, sizes
from qcuegraph.layout.dirt import FIRM_CONTRAST, is_clean_page
from qcuegraph.layout.letters import STROKE_SHARE, Shapes
from qcuegraph.layout.masks import Mask, contrast_with_paper, padded, strokes_crossed, touching
from qcuegraph.layout.masks import runs as spans_of
from qcuegraph.layout.notes import FINE_PRINT_LETTERS
from qcuegraph.layout.phrases import SHORT_LETTER_RANGE, Phrases, is_in_short_letters

DOUBTFUL_SHARE = 0.8  # of the reader's font size, to which a doubtful mark may shrink. More costs tokens on poor scans
MIN_MARK_PX = 5  # high. Lower print cannot be read on the page itself
MIN_BOLD_MARK_PX = 7  # high. The holes in a lower bold letter have closed, so it cannot be told from a dot
MIN_PLAIN_MARK_PX = 8  # high. A lower shape cannot be told from the dirt around it
MAX_CRACK_PX = 1  # between the pieces of a character whose hairline is too faint to join them
MAX_MARKS = 1500  # a page with more is speckled, or shaded with dots. This bounds the work
MAX_JUDGED_MARKS = 200  # of more, an even sample is judged. One in a band is enough to set its scale

# A mark may be an "x" of the usual print, unless it is under this share of the page's letter of this rank by height.
SHORT_LETTER_SHARE, SHORT_LETTER_RANK = 0.85, 0.25
# It is in the print of its own line if the shortest letter there, or the tallest, is at most this many times as high.
MAX_SHORTEST_RATIO, MAX_TALLEST_RATIO = 1.2, 1.6

# In heights of the page's usual letters.
MIN_MARK_SIZE, MAX_MARK_SIZE = 0.15, 0.75  # larger print is legible at the usual print's scale
LINE_REACH = 2.5  # letters this near a mark, in its rows, are its line
WORD_REACH = 0.8  # a superscript or a comma is this near its word,
COMMA_REACH = 1.5  # or this near, after a quotation mark in a typewriter's font
JOINED_REACH = 0.2  # an accent or a piece of a broken letter is this near the rest
MAX_OFF_BASELINE = 0.08  # a quotation mark, a comma or a superscript is further above or below it,
MAX_NOTE_RISE, MAX_NOTE_DROP = 0.35, 0.17  # but a note of several letters may be centred in its line, or have a "p"
MIN_FRAME_WIDTH = 1.5  # a shape this wide around a mark is a box, and not the ring of a "®"

# The shape of a mark. Looser limits let a blot enlarge a whole band, and tighter ones leave a character too small.
MIN_WORD_LETTERS = 3  # fewer may be the strokes of a quotation mark, or a box and the character in it
MAX_LINE_HEIGHT = 1.5  # in its own letter heights, with the tail of a "g"
MIN_WORD_ASPECT = 1.7  # width over height, of a word whose letters touch
MAX_COMMA_ASPECT = 0.55  # width over height
CHARACTER_ASPECT_RANGE = (0.25, 1.2)  # a narrower shape is a sliver, and a wider one a dash or letters that touch
MAX_STROKE, MAX_THIN_STROKE = 0.34, 0.2  # thick on average, in its own heights. A bullet or a blot is thicker
MIN_PLAIN_LENGTH = 2.4  # of its strokes, in its own heights. A scratch is shorter
MIN_INTRICATE_SHARE, MIN_PLAIN_SHARE = 0.1, 0.35  # of its rows or columns cross two strokes. None do in a "1"

# The paper around a mark.
STROKE_CONTRAST_SHARE, STRAY_CONTRAST_SHARE = 0.55, 0.25  # of the mark's contrast, that its strokes have, and any ink
MIN_STRAY_CONTRAST = 12  # grey levels. Less is a scan's noise
MAX_STRAY_INK = 0.15  # but for rules and larger letters, as a share of the mark's own
MIN_RULE_COVER = 0.45  # of a row or a column. At the corner of a box, a rule covers about half
MAX_OUTLINE_INK = 0.6  # of the pixels just outside its box. With more, it is the hole in a light letter on dark

# The rest of a mark's word, whose letters may have been taken for dots, or have run into an underline.
MAX_LETTER_STEP_PX = 3  # from the ink of one letter to that of the next. More would join a mark to the next word
MAX_WORD_LENGTH = 24  # in the mark's heights, that are searched on each side


class _Look(NamedTuple):
    is_print: bool = False  # if the page is clean
    is_plainly_print: bool = False
    is_thin: bool = False  # in its strokes
    is_alone: bool = False  # nothing is near it but rules and larger letters


def find_small_marks(runs: Phrases, shapes: Shapes, grey: Mask, usual_px: float) -> Phrases:
    """`usual_px` is the letter height of the page's commonest print.

    A mark that is part of a word has that word's size.
    A doubtful mark is returned as larger than it is, so that its band is enlarged less.
    """
    heights, rank = sizes(shapes.letters)[:, 1], int(SHORT_LETTER_RANK * len(shapes.letters))
    short_px = min(SHORT_LETTER_SHARE * np.partition(heights, rank)[rank], SHORT_LETTER_RANGE[0] * usual_px)
    is_fine, is_word = runs.letter_px < MAX_MARK_SIZE * usual_px, runs.counts >= MIN_WORD_LETTERS
    bold = _bold_candidates(shapes.dots, short_px)
    marks = Phrases.joined(bold, _candidates(runs, is_fine, short_px, usual_px))
    if not len(marks.counts):
        return marks

    # Most are full stops, commas and apostrophes, which need no closer look.
    words = runs.boxes[~is_fine & is_word]
    is_by_word = np.asarray(touching(padded(marks.boxes, WORD_REACH * usual_px, 0), words).any(axis=1))
    width, height = sizes(marks.boxes).T
    is_dot = np.arange(len(marks.counts)) < len(bold.counts)
    is_possible = ~(is_by_word & (is_dot | ((marks.counts == 1) & (width < MAX_COMMA_ASPECT * height))))
    is_possible &= _is_one_line(marks) & ~is_in_short_letters(marks, usual_px)
    text = runs.boxes[~is_fine | (is_word & _is_one_line(runs))]
    is_clean = is_possible.any() and is_clean_page(shapes.everything, text, usual_px)
    if not is_clean:
        is_possible &= ~is_by_word & (marks.letter_px >= MIN_PLAIN_MARK_PX)

    larger, is_kept = shapes.letters[heights >= short_px], np.zeros_like(is_possible)
    chosen = np.flatnonzero(is_possible)[:: np.count_nonzero(is_possible) // MAX_JUDGED_MARKS + 1]
    is_near = touching(padded(marks.boxes[chosen], LINE_REACH * usual_px, usual_px), larger)
    for mark, is_neighbour in zip(chosen, is_near, strict=True):
        box, count = marks.boxes[mark].tolist(), int(marks.counts[mark])
        neighbours = _letters_beside(box, larger[is_neighbour].tolist(), usual_px)
        if not _is_part_of_larger_print(box, count, neighbours, short_px, usual_px):
            look = _look_at(box, count, neighbours, grey)
            # By a word, it may be a piece of that word, or a ragged full stop.
            is_trusted = not is_by_word[mark] or (look.is_alone and (count > 1 or look.is_thin))
            is_kept[mark] = (look.is_print and is_trusted) if is_clean else look.is_plainly_print

    marks = marks.only(is_kept)
    letter_px = marks.letter_px + np.array([_rise_of_word(box, grey) for box in marks.boxes.tolist()])
    is_sure = is_clean & (letter_px < short_px)
    return replace(marks, letter_px=letter_px / np.where(is_sure, 1, DOUBTFUL_SHARE))


def _candidates(runs: Phrases, is_fine: Bools, short_px: float, usual_px: float) -> Phrases:
    """The short runs of fine print, and the small letters that have been joined to a line of larger ones."""
    height = sizes(runs.letters)[:, 1]
    is_framed = (runs.letters[runs.ends - 1] == runs.boxes).all(axis=1)  # its tallest shape is a box around the rest
    is_within_line = ~is_fine[runs.ids] & (height < np.where(is_framed, MAX_MARK_SIZE * usual_px, short_px)[runs.ids])
    is_chosen = is_within_line | (is_fine & (runs.counts < FINE_PRINT_LETTERS))[runs.ids]
    if is_chosen.sum() > MAX_MARKS:
        is_chosen[:] = False

    # Within a line, a gap as wide as a letter is high starts another mark.
    chosen = np.flatnonzero(is_chosen)
    chosen = chosen[np.lexsort((runs.letters[chosen, 0], runs.ids[chosen]))]
    letters, is_first = runs.letters[chosen], np.ones(len(chosen), bool)
    is_after_gap = is_within_line[chosen[1:]] & (letters[1:, 0] - letters[:-1, 2] > height[chosen[1:]])
    is_first[1:] = (np.diff(runs.ids[chosen]) > 0) | is_after_gap
    marks = Phrases.grouped(_mended(letters), np.cumsum(is_first))
    return marks.only(marks.letter_px >= max(MIN_MARK_PX, MIN_MARK_SIZE * usual_px))


def _bold_candidates(dots: Ints, short_px: float) -> Phrases:
    """Tiny bold letters are so solid that they have been taken for dots. Each is a mark of its own."""
    width, height = sizes(dots).T
    dots = dots[(height >= MIN_BOLD_MARK_PX) & (height < short_px) & (width <= height)][:MAX_MARKS]
    return Phrases.grouped(dots, np.arange(len(dots)))


def _mended(letters: Ints) -> Ints:
    """A shape that lies just under another is given the box of both, as the foot of a "7" is."""
    low = np.flatnonzero(sizes(letters)[:, 1] < MIN_PLAIN_MARK_PX)
    left, top, right, bottom = letters[low].T.astype(np.int32)[:, :, None]
    lower, upper = np.nonzero(
        (top >= bottom.T) & (top <= bottom.T + MAX_CRACK_PX) & (left < right.T) & (right > left.T)
    )
    lower, upper, mended = low[lower], low[upper], letters.copy()
    mended[lower, :2] = np.minimum(letters[lower, :2], letters[upper, :2])
    mended[lower, 2:] = np.maximum(letters[lower, 2:], letters[upper, 2:])
    return mended


def _is_one_line(runs: Phrases) -> Bools:
    """Scratches that lie close together are joined into a run too, but they wander up and down."""
    return np.asarray(sizes(runs.boxes)[:, 1] <= MAX_LINE_HEIGHT * runs.letter_px)


def _letters_beside(box: list[int], nearby: list[list[int]], usual_px: float) -> list[list[int]]:
    """Without the mark's own letters, and without a frame that is drawn around it."""
    return [
        letter
        for letter in nearby
        if not _holds(box, letter) and not (_holds(letter, box) and letter[2] - letter[0] > MIN_FRAME_WIDTH * usual_px)
    ]


def _holds(outer: list[int], inner: list[int]) -> bool:
    return outer[0] <= inner[0] and outer[1] <= inner[1] and outer[2] >= inner[2] and outer[3] >= inner[3]


def _is_part_of_larger_print(
    box: list[int], count: int, neighbours: list[list[int]], short_px: float, usual_px: float
) -> bool:
    """Whether it is an accent, a word in short letters, a superscript or punctuation."""
    left, top, right, bottom = box
    height, feet, heights, is_by_word = bottom - top, [], [], False  # the lists are of the letters in its line
    for x0, y0, x1, y1 in neighbours:
        across, down = max(x0 - right, left - x1) / usual_px, max(y0 - bottom, top - y1) / usual_px
        is_in_line = down <= 0
        if across < JOINED_REACH and (is_in_line or (count == 1 and down < JOINED_REACH)):
            return True
        if is_in_line:
            feet.append(y1)
            heights.append(y1 - y0)
            is_by_word |= across < (COMMA_REACH if count == 1 else WORD_REACH)
    if not heights:
        return False
    if height >= min(short_px, min(heights) / MAX_SHORTEST_RATIO, max(heights) / MAX_TALLEST_RATIO):
        return True
    if not is_by_word:
        return False
    rise = (median_low(feet) - bottom) / usual_px
    is_word = count >= MIN_WORD_LETTERS or right - left > MIN_WORD_ASPECT * height
    return not (-MAX_NOTE_DROP <= rise <= MAX_NOTE_RISE if is_word else abs(rise) <= MAX_OFF_BASELINE)


def _look_at(box: list[int], count: int, neighbours: list[list[int]], grey: Mask) -> _Look:
    """Judges a mark by its pixels, and by those within its own height around it."""
    x0, y0, x1, y1 = box
    width, height = x1 - x0, y1 - y0
    left, top = max(0, x0 - height), max(0, y0 - height)
    patch = grey[top : y1 + height, left : x1 + height]
    contrast = contrast_with_paper(patch, paper=patch)
    rows, columns = slice(y0 - top, y1 - top), slice(x0 - left, x1 - left)
    own = contrast[rows, columns]
    strongest = int(own.max())
    if _is_enclosed(contrast > STROKE_CONTRAST_SHARE * strongest, rows, columns):
        return _Look()

    is_stray = contrast > max(MIN_STRAY_CONTRAST, STRAY_CONTRAST_SHARE * strongest)
    for known in np.maximum(padded(np.array([box, *neighbours]), 1, 1) - np.array([left, top, left, top]), 0).tolist():
        is_stray[known[1] : known[3], known[0] : known[2]] = False
    is_level_rule, is_upright_rule = (is_stray.mean(axis=axis) >= MIN_RULE_COVER for axis in (1, 0))
    is_level_rule[rows] = is_upright_rule[columns] = False  # in line with a rule, the mark is a piece of it
    is_stray[is_level_rule] = is_stray[:, is_upright_rule] = False
    is_alone = bool(
        np.count_nonzero(is_stray) < MAX_STRAY_INK * np.count_nonzero(own > STRAY_CONTRAST_SHARE * strongest)
    )
    is_stray[max(0, rows.start - 1) : rows.stop + 1] = False  # what is level with it may be the rest of its note
    if not strongest or (not is_alone and is_stray.any()):
        return _Look()

    strokes = own > STROKE_CONTRAST_SHARE * strongest
    by_row, by_column = strokes_crossed(strokes), strokes_crossed(strokes.T)
    length_px = int(by_row.sum() + by_column.sum())
    thickness = int(np.count_nonzero(strokes)) / length_px / height
    is_one_character = count == 1 and CHARACTER_ASPECT_RANGE[0] <= width / height <= CHARACTER_ASPECT_RANGE[1]
    # A row of dashes or dots crosses many strokes from side to side, so for a wide mark only its columns count.
    crossings = (by_row, by_column) if is_one_character else (by_column,)
    intricate_share = max(float(np.count_nonzero(each > 1) / np.count_nonzero(each)) for each in crossings)
    is_thin, is_long = thickness <= MAX_THIN_STROKE, length_px >= MIN_PLAIN_LENGTH * height
    is_intricate = intricate_share > (MIN_INTRICATE_SHARE if is_alone else MIN_PLAIN_SHARE)
    is_firm = strongest > FIRM_CONTRAST
    return _Look(
        is_print=thickness <= MAX_STROKE if is_intricate else is_one_character and is_thin and is_alone,
        is_plainly_print=is_thin and is_long and is_firm and is_alone and intricate_share >= MIN_PLAIN_SHARE,
        is_thin=is_thin,
        is_alone=is_alone,
    )


def _is_enclosed(is_ink: Bools, rows: slice, columns: slice) -> bool:
    """Whether ink runs close around most of a box, where a mark would have paper."""
    inner = is_ink[rows, columns]
    outer = is_ink[max(0, rows.start - 1) : rows.stop + 1, max(0, columns.start - 1) : columns.stop + 1]
    return bool(outer.sum() - inner.sum() > MAX_OUTLINE_INK * (outer.size - inner.size))


def _rise_of_word(box: list[int], grey: Mask) -> int:
    """How many pixels its word stands higher than the mark does, as "Number" does than its "er"."""
    x0, y0, x1, y1 = box
    height = y1 - y0
    left, top = max(0, x0 - MAX_WORD_LENGTH * height), max(0, y0 - height)
    patch = grey[top:y1, left : x1 + MAX_WORD_LENGTH * height]
    contrast = contrast_with_paper(patch, paper=patch)
    is_ink = contrast > STROKE_SHARE * contrast[y0 - top :, x0 - left : x1 - left].max()
    is_in_word = np.zeros(patch.shape[1], bool)
    for start, end in spans_of(is_ink[y0 - top :].any(axis=0), MAX_LETTER_STEP_PX):
        is_longer = max(x0 - left - start, end - (x1 - left)) > height  # than the mark and the side of a box around it
        is_in_word[start:end] = is_longer and start < x1 - left and end > x0 - left
    # Ink that rises by the mark's whole height is a rule or larger print, and counts as no rise.
    is_row_inked = is_ink[: y0 - top, is_in_word].any(axis=1)[::-1]
    return 0 if is_row_inked.all() else int(is_row_inked.argmin())
