"""Numbers that describe a line whatever the question: its place, size, shape and surroundings."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from qcuegraph.graph.boxes import Floats, Ints
from qcuegraph.graph.relations import Edge

TRAITS = 34
_AMOUNT = re.compile(r"(?<![\d.,])(\d[\d,]{0,14})[.,] ?(\d\d)(?![\d%/.,:-])")


def describe(texts: Sequence[str], boxes: Ints, edges: Ints, size: tuple[int, int]) -> Floats:
    """(n, TRAITS) values, nearly all from 0 to 1, for lines in reading order with their upright boxes."""
    if not texts:
        return np.empty((0, TRAITS), np.float16)
    lines = boxes.astype(np.float32)
    columns = [*_place(lines, size), *_size(lines), *_surroundings(lines, edges)]
    return np.column_stack([*columns, _wording(texts), _amounts(texts)]).astype(np.float16)


def _place(lines: Floats, size: tuple[int, int]) -> list[Floats]:
    """Measured within the written part of the page, since margins vary from scan to scan."""
    origin = lines[:, :2].min(axis=0)
    extent = np.maximum(lines[:, 2:].max(axis=0) - origin, np.array(size) / 3)
    start, end = (lines[:, :2] - origin) / extent, (lines[:, 2:] - origin) / extent
    middle = (start + end) / 2
    from_top = lines[:, 1].argsort(kind="stable").argsort()
    return [
        start[:, 0],
        end[:, 0],
        middle[:, 1],
        2 * np.abs(middle[:, 0] - 0.5),
        lines[:, 3] / size[1],
        1 / (1 + from_top / 2),
        1 / (1 + (len(lines) - 1 - from_top) / 2),
        np.full(len(lines), np.log(len(lines)) / 6),
    ]


def _size(lines: Floats) -> list[Floats]:
    width, height = (lines[:, 2:] - lines[:, :2]).T
    sideways = height > 2 * width
    letter = np.where(sideways, width, height)
    return [np.clip(np.log2(letter / np.median(letter)), -1, 2), letter / letter.max(), sideways.astype(np.float32)]


def _surroundings(lines: Floats, edges: Ints) -> list[Floats]:
    n = len(lines)
    height = lines[:, 3] - lines[:, 1]
    padded = np.vstack([lines, np.full(4, np.nan)])
    left, right, above, below = (padded[edges[edge]] for edge in (Edge.LEFT, Edge.RIGHT, Edge.ABOVE, Edge.BELOW))
    gaps = [lines[:, 0] - left[:, 2], right[:, 0] - lines[:, 2], lines[:, 1] - above[:, 3], below[:, 1] - lines[:, 3]]
    offsets = [np.abs(lines[:, 1] - left[:, 1]) * 8, np.abs(lines[:, 0] - above[:, 0])]
    closeness = [np.nan_to_num(1 / (1 + np.maximum(gap, 0) / (2 * height))) for gap in gaps + offsets]
    links = [Edge.LEFT, Edge.RIGHT, Edge.HEADER, Edge.PREVIOUS, Edge.NEXT]
    return closeness + [(edges[edge.rows] < n).mean(axis=0) for edge in links]


def _wording(texts: Sequence[str]) -> Floats:
    repeats = Counter(text.lower() for text in texts)
    rows = []
    for text in texts:
        parts = text.split() or [""]
        letters = sum(map(str.isalpha, text))
        rows.append((
            min(len(text), 100) / 100,
            1 / len(parts),
            letters / max(1, len(text)),
            sum(map(str.isdigit, text)) / max(1, len(text)),
            sum(map(str.isupper, text)) / max(1, letters),
            sum(part[:1].isupper() for part in parts) / len(parts),
            text[:1].islower(),
            text.endswith("."),
            text.endswith(","),
            1 - 1 / repeats[text.lower()],
        ))  # fmt: skip
    return np.array(rows, np.float32)


def _amounts(texts: Sequence[str]) -> Floats:
    """How a line's last sum of money compares with the page's largest, and how often it recurs. Totals do both."""
    found = [_AMOUNT.findall(text) for text in texts]
    cents = [int("".join(sums[-1]).replace(",", "")) if sums else 0 for sums in found]
    repeats, largest = Counter(cents), max(1, *cents)
    return np.array([(amount / largest, 1 - 1 / repeats[amount] if amount else 0) for amount in cents], np.float32)
