"""Numbers that describe a line whatever the question: its place, size, surroundings and wording.

They are stored in the graph, and are features of the ranker. The constants only bring each near the range 0 to 1.
"""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from qcuegraph.graph.boxes import SIDEWAYS_ASPECT, Floats, Ints, letter_heights, sizes
from qcuegraph.graph.relations import DIRECTIONS, Relation, Relations

MIN_WRITTEN_PARTS = 3  # the written area counts as at least one part in this many of the page, each way
HALF_NEARNESS_LINES = 2  # from the top or the bottom, at which a line's nearness to it is a half
HALF_CLOSENESS_HEIGHTS = 2  # between two lines, at which their closeness is a half
OFF_LEVEL_WEIGHT = 8  # a step up or down within a row counts this many times its pixels
LOG_MANY_LINES = 6  # the logarithm of about 400 lines
LOG2_HEIGHT_RANGE = (-1, 2)  # from half the median height to four times it
LONG_LINE_CHARACTERS = 100

_AMOUNT = re.compile(r"(?<![\d.,])(\d[\d,]{0,14})[.,] ?(\d\d)(?![\d%/.,:-])")
_COUNTED_RELATIONS = (Relation.LEFT, Relation.RIGHT, Relation.COLUMN_HEADER, Relation.PREVIOUS, Relation.NEXT)

Traits = dict[str, ArrayLike]  # by name, a value for each line


def measure_traits(texts: Sequence[str], boxes: Ints, relations: Relations, page_size: tuple[int, int]) -> Floats:
    """(n, traits) in the order of TRAIT_NAMES, for lines in reading order with their upright boxes."""
    if not texts:
        return np.empty((0, len(TRAIT_NAMES)), np.float16)
    return np.column_stack(list(_all_traits(texts, boxes, relations, page_size).values())).astype(np.float16)


def _all_traits(texts: Sequence[str], boxes: Ints, relations: Relations, page_size: tuple[int, int]) -> Traits:
    lines = boxes.astype(np.float32)
    of_text = {name: np.array(values, np.float32) for name, values in (_wording(texts) | _amounts(texts)).items()}
    return {**_place(lines, page_size), **_size(lines), **_surroundings(lines, relations), **of_text}


def _place(lines: Floats, page_size: tuple[int, int]) -> Traits:
    """Mostly measured within the written area, since margins vary from scan to scan."""
    origin = lines[:, :2].min(axis=0)
    extent = np.maximum(lines[:, 2:].max(axis=0) - origin, np.array(page_size) / MIN_WRITTEN_PARTS)
    left, top = ((lines[:, :2] - origin) / extent).T
    right, bottom = ((lines[:, 2:] - origin) / extent).T
    lines_above = lines[:, 1].argsort(kind="stable").argsort()
    lines_below = len(lines) - 1 - lines_above
    return {
        "left edge": left,
        "right edge": right,
        "depth in the written area": (top + bottom) / 2,
        "distance from the centre line": np.abs(left + right - 1),
        "depth on the page": lines[:, 3] / page_size[1],
        "nearness to the first line": 1 / (1 + lines_above / HALF_NEARNESS_LINES),
        "nearness to the last line": 1 / (1 + lines_below / HALF_NEARNESS_LINES),
        "lines on the page": np.full(len(lines), np.log(len(lines)) / LOG_MANY_LINES),
    }


def _size(lines: Floats) -> Traits:
    width, height = sizes(lines).T
    letters = letter_heights(lines)
    return {
        "height over the median": np.clip(np.log2(letters / np.median(letters)), *LOG2_HEIGHT_RANGE),
        "height over the tallest": letters / letters.max(),
        "runs sideways": height > SIDEWAYS_ASPECT * width,
    }


def _surroundings(lines: Floats, relations: Relations) -> Traits:
    x0, y0, x1, y1 = lines.T
    with_no_line = np.vstack([lines, np.full(4, np.nan)])
    left, right, above, below = (with_no_line[relations.nearest_of_all(direction)] for direction in DIRECTIONS)
    distances = {
        "closeness to the left": x0 - left[:, 2],
        "closeness to the right": right[:, 0] - x1,
        "closeness above": y0 - above[:, 3],
        "closeness below": below[:, 1] - y1,
        "level with the line to the left": np.abs(y0 - left[:, 1]) * OFF_LEVEL_WEIGHT,
        "aligned with the line above": np.abs(x0 - above[:, 0]),
    }
    traits: Traits = {
        name: np.nan_to_num(1 / (1 + np.maximum(distance, 0) / (HALF_CLOSENESS_HEIGHTS * (y1 - y0))))
        for name, distance in distances.items()
    }
    for relation in _COUNTED_RELATIONS:
        traits[f"neighbours by {relation.name}"] = (relations.of_all(relation) != relations.no_line).mean(axis=0)
    return traits


def _wording(texts: Sequence[str]) -> Traits:
    repeats = Counter(text.lower() for text in texts)
    lengths = np.array([len(text) for text in texts])
    letters, digits, capitals = (
        np.array([sum(map(is_such, text)) for text in texts]) for is_such in (str.isalpha, str.isdigit, str.isupper)
    )
    words_by_line = [text.split() or [""] for text in texts]
    return {
        "length": np.minimum(lengths, LONG_LINE_CHARACTERS) / LONG_LINE_CHARACTERS,
        "one over its words": [1 / len(words) for words in words_by_line],
        "share of letters": letters / np.maximum(lengths, 1),
        "share of digits": digits / np.maximum(lengths, 1),
        "share of capitals": capitals / np.maximum(letters, 1),
        "share of capitalised words": [sum(w[:1].isupper() for w in words) / len(words) for words in words_by_line],
        "starts in lower case": [text[:1].islower() for text in texts],
        "ends in a full stop": [text.endswith(".") for text in texts],
        "ends in a comma": [text.endswith(",") for text in texts],
        "text recurs": [1 - 1 / repeats[text.lower()] for text in texts],
    }


def _amounts(texts: Sequence[str]) -> Traits:
    """A total tends to be the page's largest sum of money, and to be printed more than once."""
    amounts = [_last_amount_in_cents(text) for text in texts]
    repeats, largest = Counter(amounts), max(1, *amounts)
    return {
        "amount over the largest": [amount / largest for amount in amounts],
        "amount recurs": [1 - 1 / repeats[amount] if amount else 0 for amount in amounts],
    }


def _last_amount_in_cents(text: str) -> int:
    found = _AMOUNT.findall(text)
    if not found:
        return 0
    whole, cents = found[-1]
    return int(whole.replace(",", "") + cents)


# Read off a page of one line, so that each name is written only beside its formula.
TRAIT_NAMES = tuple(_all_traits([""], np.array([[0, 0, 1, 1]]), Relations.unlinked(1), (1, 1)))
