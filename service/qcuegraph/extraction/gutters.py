"""Finds where a line runs across a gutter: a narrow strip of paper between two columns, which several rows share.

A gutter has a straight edge, where the words of one column start or end together. So has a run of like lines, and now
and then a river of spaces. Those are no wider than a space, which tells them from a gutter.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from qcuegraph.graph.boxes import Bools, Floats, Ints, Rectangle

# In heights of a word's box, which is about 1.15 times the size of its type.
EDGE_TOLERANCE = 0.12  # between the words along a straight edge
MAX_ROW_STEP = 3.5  # from one row of a gutter to the next
MIN_GUTTER = 0.33
MIN_GUTTER_IN_LIKE_LINES = 0.46  # whose gaps all line up, so that none is known to be a space
MAX_GUTTER_NARROWING = 0.2  # in one row. A narrower gap is a space in a heading that runs across the columns
EQUAL_GAP_TOLERANCE = 0.01
MAX_MARKER_WIDTH = 1.7  # of a bullet, a clause's number or a currency sign, which stays with what follows it
MAX_COLON_WIDTH = 0.31
MIN_COLUMN_WIDTH = 6  # of running text

MIN_ROWS = 4  # that share a gutter
MIN_GUTTER_SPACES = 1.3  # a gutter's width over that of the wider spaces around it
WIDE_SPACE_PERCENTILE = 75
MIN_SPACES_MEASURED, MIN_SPACE_SHARE = 4, 0.4  # of the gaps in some lines, for them to be more than like lines
MIN_SPACES_IN_TITLE = 2
MIN_ROWS_OF_TEXT_COLUMNS = 7  # between which a gutter may be as narrow as a space
PITCH_TOLERANCE = 0.03  # of a character's width, by which a monospaced word may differ from a whole number of them

MAX_GRID_CELLS = 4000  # along each side of the grid that words are painted on. It bounds the memory


@dataclass(frozen=True)
class _Words:
    """All the words of a page, line after line. A *gap* has the id of the word after it."""

    boxes: Floats  # (words, 4)
    heights: Floats  # (words,)
    lines: Ints  # (words,) the line that each is in
    line_starts: Ints  # (lines + 1,) the first word of each line
    gaps: Floats  # (words,) the width of the gap before each, in its heights. 0 before the first of a line

    def of_line(self, line: int) -> slice:
        return slice(self.line_starts[line], self.line_starts[line + 1])


@dataclass(frozen=True)
class _Strip:
    """Paper that runs down through several rows, beside a straight edge of words."""

    gaps: Ints  # those within lines that it runs through
    widths: Floats  # in each of its rows, in heights. It may also run between two lines
    height: float  # that those are measured in: that of one word on its edge


def gutter_cuts(lines: Sequence[Sequence[Rectangle]]) -> list[list[int]]:
    """For each line, the indices of the words that start a new line, since a gutter comes before them.

    A line is given as the upright boxes of its words, from left to right, each as high as the line's type. Give all the
    lines of a page, since those that end at a gutter or stand across it are evidence too.
    """
    cuts: list[list[int]] = [[] for _ in lines]
    if sum(len(line) > 0 for line in lines) < MIN_ROWS:
        return cuts
    words = _gather(lines)
    strips = list(_shared_strips(words))
    is_space = words.gaps > 0
    for strip in strips:
        is_space[strip.gaps] = False
    found = {gap for strip in strips for gap in _gaps_to_cut(strip, words, is_space)}
    for gap in sorted(found):
        line = words.lines[gap]
        cuts[line].append(int(gap - words.line_starts[line]))
    return cuts


def _gather(lines: Sequence[Sequence[Rectangle]]) -> _Words:
    counts = [len(line) for line in lines]
    boxes = np.array(list(chain.from_iterable(lines)), np.float32)
    boxes[:, 2:] = np.maximum(boxes[:, 2:], boxes[:, :2])
    line_of_word = np.repeat(np.arange(len(lines)), counts)
    heights = _heights(boxes)
    gaps = (boxes[:, 0] - np.roll(boxes[:, 2], 1)) / heights
    gaps[np.diff(line_of_word, prepend=-1) != 0] = 0
    return _Words(boxes, heights, line_of_word, np.cumsum([0, *counts]), gaps)


def _heights(boxes: Floats) -> Floats:
    return np.asarray(np.maximum(boxes[:, 3] - boxes[:, 1], 1))


def _shared_strips(words: _Words) -> Iterator[_Strip]:
    """Those along which words start, and then those along which words end, which start them on the mirrored page."""
    gaps = np.flatnonzero(words.gaps > EDGE_TOLERANCE)
    mirrored = words.boxes[:, [2, 1, 0, 3]] * np.array([-1, 1, -1, 1], np.float32)
    for boxes, to_gap in ((words.boxes, 0), (mirrored, 1)):
        edge_words = gaps - to_gap
        unvisited = set(edge_words[_may_be_on_edge(boxes, edge_words)].tolist())
        while unvisited:
            word = min(unvisited)
            line_left = boxes[words.of_line(words.lines[word]), 0].min()
            on_edge, widths = _rows_along_edge(boxes, word, line_left)
            if len(on_edge) >= MIN_ROWS:
                yield _Strip(np.intersect1d(on_edge + to_gap, gaps), widths, words.heights.item(word))
            unvisited -= {word, *on_edge.tolist()}


def _may_be_on_edge(boxes: Floats, asked: Ints) -> Bools:
    """Whether enough words start along the paper left of each asked word. A coarse grid rules most out quickly."""
    origin = boxes[:, :2].min(axis=0)
    height = float(np.median(_heights(boxes)))
    cell = np.maximum((EDGE_TOLERANCE * height, height / 2), (boxes[:, 2:].max(axis=0) - origin) / MAX_GRID_CELLS)
    reach = round(2 * MAX_ROW_STEP * (MIN_ROWS - 1))  # in cells, each half a row high
    cells = ((boxes - np.tile(origin, 2)) / np.tile(cell, 2)).astype(np.intp) + reach
    is_word, is_start = np.zeros((2, *cells.max(axis=0)[[3, 2]] + reach + 1), bool)
    for left, top, right, bottom in cells.tolist():
        is_word[top:bottom, left:right] = True
    is_start[cells[:, 1, None], cells[:, 0, None] + [-1, 0, 1]] = True

    x, y = cells[asked, 0, None, None], cells[asked, 1, None, None] + np.outer([-1, 1], np.arange(1, reach))
    is_in_sight = ~np.logical_or.accumulate(is_word[y, x - 2], axis=2)  # by word, up or down, and distance
    return np.asarray((is_start[y, x] & is_in_sight).sum(axis=(1, 2)) + 1 >= MIN_ROWS)


def _rows_along_edge(boxes: Floats, word: int, line_left: float) -> tuple[Ints, Floats]:
    """The words that start where this one does, with no word across the way, and how wide the paper is before each.

    Only rows count that have a word on the other side too, past `line_left`. A margin is no gutter.
    """
    left, top, right, bottom = boxes.T
    edge, height = left[word], max(1, bottom[word] - top[word])
    down = (top + bottom - top[word] - bottom[word]) / 2 / height
    across = down[(left < edge - EDGE_TOLERANCE * height) & (right > edge - EDGE_TOLERANCE * height)]
    is_within = (down > across[across < 0].max(initial=-np.inf)) & (down < across[across > 0].min(initial=np.inf))
    on_edge = np.flatnonzero(is_within & (np.abs(left - edge) <= EDGE_TOLERANCE * height))
    if len(on_edge) < MIN_ROWS:
        return on_edge[:0], down[:0]
    on_edge = on_edge[np.argsort(down[on_edge])]
    runs = np.cumsum(np.diff(down[on_edge], prepend=-np.inf) > MAX_ROW_STEP)
    on_edge = on_edge[np.isin(runs, runs[on_edge == word])]

    before = np.flatnonzero(is_within & (right < edge) & (right > line_left))
    is_level = np.abs(down[on_edge, None] - down[before]) < 1 / 2
    widths = (edge - np.where(is_level, right[before], -np.inf).max(axis=1, initial=-np.inf)) / height
    return on_edge[np.isfinite(widths)], widths[np.isfinite(widths)]


def _gaps_to_cut(strip: _Strip, words: _Words, is_space: Bools) -> list[int]:
    """None, unless the strip is a gutter."""
    monospaced = [gap for gap in strip.gaps.tolist() if _is_one_pitch(gap, words)]
    gaps = [gap for gap in strip.gaps.tolist() if gap not in monospaced and not _is_beside_marker(gap, words)]
    if not gaps:
        return []
    in_text = words.gaps[[gap for gap in gaps if _parts_running_text(gap, words, is_space)]]
    if len(in_text) >= MIN_ROWS_OF_TEXT_COLUMNS or _are_between_justified_columns(in_text):
        return [gap for gap in gaps if words.gaps[gap] >= np.median(words.gaps[gaps]) - MAX_GUTTER_NARROWING]
    min_width = _min_gutter(strip, words, is_space)
    if np.count_nonzero(strip.widths >= min_width) - len(monospaced) < MIN_ROWS:
        return []
    narrowest = max(MIN_GUTTER, min(min_width, strip.widths[strip.widths >= min_width].min() - EDGE_TOLERANCE))
    return [
        gap for gap in gaps if words.gaps[gap] >= narrowest and not _lines_up_by_chance(gap, strip, words, is_space)
    ]


def _lines_up_by_chance(gap: int, strip: _Strip, words: _Words, is_space: Bools) -> bool:
    """Whether the gap is like its line's other spaces and unlike the gutter, as in a title under two columns."""
    line = words.of_line(words.lines[gap])
    spaces, width = words.gaps[line][is_space[line]], words.gaps[gap]
    is_like_spaces = len(spaces) >= MIN_SPACES_IN_TITLE and width < MIN_GUTTER_SPACES * np.median(spaces)
    width_px = width * words.heights.item(gap)
    return bool(is_like_spaces and width_px < np.median(strip.widths) * strip.height / 2)


def _are_between_justified_columns(widths: Floats) -> bool:
    """Such gaps are all alike, which the stretched spaces of one column are not."""
    wide = widths[widths >= MIN_GUTTER]
    if len(wide) < MIN_ROWS:
        return False
    return bool(np.count_nonzero(np.abs(wide - np.median(wide)) < EQUAL_GAP_TOLERANCE) >= MIN_ROWS)


def _min_gutter(strip: _Strip, words: _Words, is_space: Bools) -> float:
    """The width in heights from which the strip is wider than the spaces in the lines that it runs through."""
    in_lines = np.isin(words.lines, words.lines[strip.gaps])
    spaces = words.gaps[is_space & in_lines]
    if len(spaces) < max(MIN_SPACES_MEASURED, MIN_SPACE_SHARE * np.count_nonzero(words.gaps[in_lines])):
        return MIN_GUTTER_IN_LIKE_LINES
    return max(MIN_GUTTER, MIN_GUTTER_SPACES * float(np.percentile(spaces, WIDE_SPACE_PERCENTILE)))


def _is_beside_marker(gap: int, words: _Words) -> bool:
    """Whether the gap comes after a marker that starts its line, or before a colon."""
    (_, top, right, bottom), (next_left, _, next_right, _) = words.boxes[gap - 1 : gap + 1].tolist()
    follows_marker = right - words.boxes[words.line_starts[words.lines[gap]], 0] < MAX_MARKER_WIDTH * (bottom - top)
    return bool(follows_marker or next_right - next_left < MAX_COLON_WIDTH * (bottom - top))


def _is_one_pitch(gap: int, words: _Words) -> bool:
    """Whether the gap is one space of monospaced type, where each word is a whole number of spaces wide."""
    (left, _, right, _), (next_left, _, next_right, _) = words.boxes[gap - 1 : gap + 1].tolist()
    widths = np.array([right - left, next_right - next_left]) / (next_left - right)
    return bool((np.abs(widths - np.rint(widths)) < PITCH_TOLERANCE).all())


def _parts_running_text(gap: int, words: _Words, is_space: Bools) -> bool:
    """Whether there is a column's width of words on both sides, whose spaces do not line up from row to row."""
    line = words.of_line(words.lines[gap])
    offsets = (words.boxes[line, [0, 2]] - words.boxes[gap, 0]) / words.heights[gap]
    if offsets.min() > -MIN_COLUMN_WIDTH or offsets.max() < MIN_COLUMN_WIDTH:
        return False
    others_lined_up = np.count_nonzero(~is_space[line][np.abs(offsets[:, 0]) < MIN_COLUMN_WIDTH]) - 1
    return not others_lined_up
