"""Joins a PDF's words into lines, as OCR would find them: a line ends at a wide gap, a ruling line or a gutter."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np

from qcuegraph.extraction.gutters import gutter_cuts
from qcuegraph.extraction.pdf import visibility
from qcuegraph.extraction.pdf.words import Word, runs_leftward
from qcuegraph.graph.boxes import Floats, Frame, Rectangle, as_quads, sizes, union
from qcuegraph.graph.page import ExtractedPage
from qcuegraph.graph.text import is_unspaced

# In heights of the lower of a line and a word.
MAX_WORD_GAP = 0.9  # a wider gap starts a new cell
MIN_LEVEL_OVERLAP = 0.5
MAX_HEIGHT_RATIO = 2.5
ADDED_MARGIN = 0.14  # added around a line, as OCR does, so that both give boxes of one kind
MAX_STACKED_GAP = 0.3  # between two characters of vertical writing
MIN_VERTICAL_ASPECT = 1.4  # height over width of a word of several characters that runs downward

# A ruling line between two words, in the backdrop's pixels and grey levels.
MAX_RULE_THICKNESS_PX = 5
MIN_RULE_CONTRAST = 20
MIN_RULE_HEIGHT = 1.3  # of the line's. The side of a frame around one word is shorter

_DIGITS = re.compile(r"\d")


@dataclass
class _Line:
    words: list[Word]
    direction: int  # in quarter turns clockwise from left to right
    boxes: list[Rectangle]  # of its words, once it is turned to run from left to right

    @property
    def text(self) -> str:
        is_vertical = self.direction != self.words[0].quarter_turns
        text = ("" if is_vertical else " ").join(word.text for word in self.words)
        is_backward = not text.isascii() and self.boxes[0] < self.boxes[-1] and runs_leftward(_DIGITS.sub("", text))
        return " ".join(word.text for word in reversed(self.words)) if is_backward else text

    def cut_before(self, places: list[int]) -> list["_Line"]:
        bounds = pairwise([0, *places, len(self.words)])
        return [_Line(self.words[start:end], self.direction, self.boxes[start:end]) for start, end in bounds]


def usual_quarter_turns(words: list[Word]) -> int:
    """A page stands as most of its glyphs do."""
    turns, lengths = [word.quarter_turns for word in words], [len(word.text) for word in words]
    return int(np.bincount(np.array(turns, int), lengths, minlength=1).argmax())


def join_into_lines(frame: Frame, words: list[Word], backdrop: np.ndarray | None = None) -> ExtractedPage:
    """`backdrop` is the page without its text, at `visibility.SCALE`. Give it where a rule may run between words."""
    if not words:
        return ExtractedPage(frame, [], as_quads(np.empty((0, 4))))
    quarter_turns, lines = usual_quarter_turns(words), _follow_on(words)
    if backdrop is not None:
        lines = _cut_at_rules(lines, backdrop, quarter_turns)
    lines = _cut_at_gutters(lines, quarter_turns)
    boxes = np.array([union([word.box for word in line.words]) for line in lines], np.float32)
    return ExtractedPage(replace(frame, angle=90 * quarter_turns), [line.text for line in lines], _with_margins(boxes))


def _follow_on(words: list[Word]) -> list[_Line]:
    """Joins each word to the one drawn before it, where it goes on from there."""
    lines: list[_Line] = []
    line_box: Rectangle = (0, 0, 0, 0)
    for word, direction in zip(words, _directions(words), strict=True):
        box = _turned(word.box, direction)
        if lines and lines[-1].direction == direction and not word.follows_cut and _continues(line_box, box):
            line_box = union([line_box, box])
            lines[-1].words.append(word)
            lines[-1].boxes.append(box)
        else:
            line_box = box
            lines.append(_Line([word], direction, [box]))
    return lines


def _directions(words: list[Word]) -> list[int]:
    """That of each word's glyphs, or a quarter turn on for Chinese and Japanese that run downward."""
    directions = [word.quarter_turns for word in words]
    unspaced = {index for index, word in enumerate(words) if not word.text.isascii() and is_unspaced(word.text)}
    for index in unspaced:
        word = words[index]
        left, top, right, bottom = _turned(word.box, word.quarter_turns)
        is_tall = len(word.text) > 1 and bottom - top > MIN_VERTICAL_ASPECT * (right - left)
        neighbours = [words[other] for other in (index - 1, index + 1) if other in unspaced]
        if is_tall or (len(word.text) == 1 and any(_are_stacked(word, other) for other in neighbours)):
            directions[index] = (word.quarter_turns + 1) % 4
    return directions


def _are_stacked(character: Word, other: Word) -> bool:
    left, top, right, bottom = _turned(character.box, character.quarter_turns)
    other_left, other_top, other_right, other_bottom = _turned(other.box, character.quarter_turns)
    reach = MAX_STACKED_GAP * (right - left)
    is_in_column = abs(other_left - left) < reach and abs(other_right - right) < reach
    return is_in_column and max(other_top - bottom, top - other_bottom) < reach


def _turned(box: Rectangle, quarter_turns: int) -> Rectangle:
    """The box once the page is turned anticlockwise about its origin."""
    left, top, right, bottom = box
    for _ in range(quarter_turns):
        left, top, right, bottom = top, -right, bottom, -left
    return left, top, right, bottom


def _continues(line: Rectangle, word: Rectangle) -> bool:
    line_left, line_top, line_right, line_bottom = line
    left, top, right, bottom = word
    lesser_height, greater_height = sorted((line_bottom - line_top, bottom - top))
    is_level = min(line_bottom, bottom) - max(line_top, top) > MIN_LEVEL_OVERLAP * lesser_height
    is_close = max(left - line_right, line_left - right) < MAX_WORD_GAP * lesser_height
    return is_level and is_close and greater_height < MAX_HEIGHT_RATIO * lesser_height


def _cut_at_rules(lines: list[_Line], backdrop: np.ndarray, quarter_turns: int) -> list[_Line]:
    is_rule = _upright_rules(np.rot90(backdrop, quarter_turns), lines)
    if not is_rule.any():
        return lines
    height, width = np.array(backdrop.shape) / visibility.SCALE
    origin_x, origin_y, _, _ = _turned((0, 0, width, height), quarter_turns)

    def is_ruled_between(first: Rectangle, second: Rectangle) -> bool:
        left, right = (max(0, int((x - origin_x) * visibility.SCALE)) for x in (first[2], second[0]))
        middle = max(0, int(((second[1] + second[3]) / 2 - origin_y) * visibility.SCALE))
        return bool(is_rule[middle : middle + 1, left : right + 1].any())

    parts = []
    for line in lines:
        gaps = enumerate(pairwise(line.boxes), start=1) if line.direction == quarter_turns else ()
        parts += line.cut_before([place for place, pair in gaps if is_ruled_between(*pair)])
    return parts


def _upright_rules(backdrop: np.ndarray, lines: list[_Line]) -> np.ndarray:
    """A mask of the thin strokes, dark or light, that are taller than a line."""
    text_px = np.median([line.boxes[0][3] - line.boxes[0][1] for line in lines]) * visibility.SCALE
    across, down = (
        np.ones((1, MAX_RULE_THICKNESS_PX), np.uint8),
        np.ones((int(MIN_RULE_HEIGHT * text_px) | 1, 1), np.uint8),
    )
    thin = cv2.morphologyEx(backdrop, cv2.MORPH_CLOSE, across) - cv2.morphologyEx(backdrop, cv2.MORPH_OPEN, across)
    return cv2.morphologyEx((thin > MIN_RULE_CONTRAST).view(np.uint8), cv2.MORPH_OPEN, down)


def _cut_at_gutters(lines: list[_Line], quarter_turns: int) -> list[_Line]:
    """Lines that do not run from left to right are left whole."""
    is_plain = [line.direction == quarter_turns and line.boxes == sorted(line.boxes) for line in lines]
    cuts = gutter_cuts([line.boxes if plain else [] for line, plain in zip(lines, is_plain, strict=True)])
    return [part for line, places in zip(lines, cuts, strict=True) for part in line.cut_before(places)]


def _with_margins(boxes: Floats) -> Floats:
    margins = sizes(boxes).min(axis=1, keepdims=True) * ADDED_MARGIN
    return as_quads(np.hstack([boxes[:, :2] - margins, boxes[:, 2:] + margins]))
