"""The measures: coverage, area, answer scores and their intervals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from qcuegraph.graph.boxes import Box
from qcuegraph.graph.text import words
from qcuegraph.values.dates import dates_in, is_one_day_of_the_year

HELD_SHARE = 0.9  # of a trimmed box, that must be inside the selection
TRIM = 0.2  # of its shorter side, from each edge
ANLS_FLOOR = 0.5  # a reply less alike than this scores nothing
RELAXED_TOLERANCE = 0.05
LONG_ANSWER_CHARACTERS = 12  # from which an OCR slip is forgiven,
MIN_LONG_ANSWER_RATIO = 90  # down to this likeness, out of 100
RESAMPLES = 2000
INTERVAL_QUANTILES = (0.025, 0.975)
_GROUPED_NUMBER = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")
_CENTS = re.compile(r"(?<![\d.])(\d+)(\.\d\d?)(?![.,]?\d)")
_MINUS = re.compile(r"(?<![\w)])[-−–][$€£¥₹]?(?=\d)")
_IN_BRACKETS = re.compile(r"\([$€£¥₹]?(\d+[.,][\d.,]+)\)|^\((\d+)\)$")  # as accountants write an amount below zero
_NUMBER_OR_WORD = re.compile(r"(?:(?<!\S)-)?\d+(?:[.,]\d+)*|[^\W\d_]+")


def union_area(boxes: Sequence[Sequence[float]] | np.ndarray) -> float:
    """The area under any of the boxes. Overlaps count once."""
    array = np.array(boxes, np.float64).reshape(-1, 4)
    xs, ys = np.unique(array[:, ::2]), np.unique(array[:, 1::2])
    cells = np.zeros((len(ys), len(xs)), bool)
    for (x0, x1), (y0, y1) in zip(np.searchsorted(xs, array[:, ::2]), np.searchsorted(ys, array[:, 1::2]), strict=True):
        cells[y0:y1, x0:x1] = True
    return float(np.diff(ys) @ cells[:-1, :-1] @ np.diff(xs))


def covers(selection: Sequence[Box], places: Sequence[Sequence[Sequence[float]]]) -> bool:
    """Whether the selection holds every box of one of the places."""
    return any(all(_holds(selection, box) for box in place) for place in places)


def _holds(selection: Sequence[Box], box: Sequence[float]) -> bool:
    trim = TRIM * min(box[2] - box[0], box[3] - box[1])
    x0, y0, x1, y1 = box[0] + trim, box[1] + trim, box[2] - trim, box[3] - trim
    inside = np.clip(np.reshape(selection, (-1, 4)), [x0, y0, x0, y0], [x1, y1, x1, y1])
    return union_area(inside) >= HELD_SHARE * (x1 - x0) * (y1 - y0)


def _plain(answer: str) -> str:
    """Lower case, single spaces, and no closing full stop, which small readers add to every reply."""
    return " ".join(answer.lower().split()).removesuffix(".")


def anls(reply: str, answers: Sequence[str]) -> float:
    """DocVQA's measure, normalised Levenshtein similarity: 1 for a reply that is an answer, and less for each edit."""
    best = max(Levenshtein.normalized_similarity(_plain(reply), _plain(answer)) for answer in answers)
    return best if best >= ANLS_FLOOR else 0.0


def values_in(answer: str) -> list[str]:
    """An answer of several values has them between semicolons. There is always at least one."""
    return [value.strip() for value in answer.split(";") if value.strip()] or [answer]


def states_answer(reply: str, answers: Sequence[str]) -> bool:
    """Whether a reply has an answer in it letter for letter, whatever else it says. One wrong digit makes it wrong.

    It must have every one of the answer's values. Case, spaces and punctuation outside numbers do not count.
    """
    stated = f" {_spelled(reply)} "
    return any(all(f" {_spelled(value)} " in stated for value in values_in(answer)) for answer in answers)


def means_answer(reply: str, answers: Sequence[str]) -> bool:
    """As `states_answer`, but a date may be in another notation, and a number may have other commas and end zeros."""
    stated = _plain_numbers(reply)
    # A date that may be either of two days counts only letter for letter.
    days = {day for date in dates_in(reply) if is_one_day_of_the_year(date.readings) for day in date.readings}

    def is_stated(value: str) -> bool:
        whole = [date.readings for date in dates_in(value) if (date.start, date.end) == (0, len(value))]
        is_same_day = any(days & readings for readings in whole if is_one_day_of_the_year(readings))
        return is_same_day or states_answer(stated, [_plain_numbers(value)])

    return any(all(map(is_stated, values_in(answer))) for answer in answers)


def _plain_numbers(text: str) -> str:
    """Makes "-$1,939.50" and "-1939.5" the same. Three decimals may be another country's thousands, and stay."""
    signed = _MINUS.sub(" -", _IN_BRACKETS.sub(r" -\1\2", text))
    ungrouped = _GROUPED_NUMBER.sub(lambda number: number[0].replace(",", ""), signed)
    return _CENTS.sub(lambda number: number[1] + number[2].rstrip("0").rstrip("."), ungrouped)


def _spelled(text: str) -> str:
    return " ".join(_NUMBER_OR_WORD.findall(text.casefold()))


def holds_answer(texts: Sequence[str], answers: Sequence[str]) -> bool:
    """Whether lines, read in order, print one of the answers."""
    printed = f" {' '.join(word for text in texts for word in words(text))} "
    for answer in answers:
        sought = f" {' '.join(words(answer))} "
        is_long = LONG_ANSWER_CHARACTERS <= len(sought) <= len(printed)
        if sought in printed or (is_long and fuzz.partial_ratio(sought, printed) >= MIN_LONG_ANSWER_RATIO):
            return True
    return False


def relaxed_accuracy(reply: str, answers: Sequence[str]) -> float:
    """ChartQA's measure: a number may be 5% off, and anything else must be exact."""

    def agrees(answer: str) -> bool:
        try:
            got, wanted = (float(_plain(text).replace(",", "").strip("%$ ")) for text in (reply, answer))
        except ValueError:
            return _plain(reply) == _plain(answer)
        return abs(got - wanted) <= RELAXED_TOLERANCE * abs(wanted)

    return float(any(map(agrees, answers)))


@dataclass(frozen=True)
class Estimate:
    """A mean of `count` values, with its interval."""

    mean: float
    low: float
    high: float
    count: int


def estimate(values: Sequence[float], documents: Sequence[str]) -> Estimate | None:
    """The mean and its 95% bootstrap interval. Whole documents are resampled, since their questions are alike."""
    if not values:
        return None
    _, document_ids = np.unique(documents, return_inverse=True)
    sums, counts = np.bincount(document_ids, values), np.bincount(document_ids)
    draws = np.random.default_rng(0).integers(len(sums), size=(RESAMPLES, len(sums)))
    low, high = np.quantile(sums[draws].sum(axis=1) / counts[draws].sum(axis=1), INTERVAL_QUANTILES)
    return Estimate(float(np.mean(values)), float(low), float(high), len(values))
