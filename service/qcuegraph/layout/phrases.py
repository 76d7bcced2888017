"""Joins a page's letters into phrases. This is what tells the size of its text."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import cv2
import numpy as np

from qcuegraph.graph.boxes import Bools, Floats, Ints, sizes
from qcuegraph.graph.layout import Span
from qcuegraph.layout.masks import Mask, painted

LETTER_REACH = 0.72  # of its own height, on each side. Two letters that reach each other are in one phrase
MIN_PHRASE_LETTERS = 4
TALL_LETTER_RANK = 0.85  # among a phrase's letters by height, this one is a capital, a digit or a "b"
GROUND_DISTANCE_PX = 3  # above and below a phrase, where its ground is sampled
MAX_GROUND_UNEVENNESS = 7  # grey levels. Print stands on even ground, and the like shapes in a photograph do not
MAX_COUNTED_DIFFERENCE = 28  # so that a few samples that hit other ink do not make the ground uneven
MAX_DIRT_RATIO, MIN_TINY_LETTERS = 0.5, 7  # shapes under this share of the usual height are dirt, unless this many

# A phrase such as "a summer course" has too few tall letters for that, and would be taken for small print.
SHORT_LETTER_RANGE = (0.6, 0.85)  # the height of an "x", over the page's usual letter height
MIN_TALL_LETTER = 0.88  # likewise. One such letter among short ones shows the phrase to be in the usual print,
MAX_WORD_LETTERS, MIN_SHORT_LETTER_ASPECT = 9, 0.75  # and so does a single word whose letters are wider than digits

# Chinese, Japanese and Korean characters hold more strokes than Latin ones of their height, and so need more pixels.
CROSSING_COLUMNS, CROSSING_ROWS = np.array([0.25, 0.4, 0.6, 0.75]), (np.arange(24) + 0.5) / 24  # of a letter's box
MIN_DENSE_CROSSINGS = 2.5  # strokes met on the way down a phrase's tall letters. An "8" has three, and most have two
DENSE_SCRIPT_SHARE = 0.7  # of its height is what such a character counts as


@dataclass(frozen=True)
class Phrases:
    """Runs of letters along a line: phrases, notes or small marks. Each run's letters are in order of height.

    For speed, all the letters are in one array. A value of each phrase is spread over its letters by `values[ids]`, and
    a value of each letter is summed by phrase with `np.bincount(ids, values)`.
    """

    letters: Ints  # (letters, 4) boxes, phrase by phrase
    counts: Ints  # (phrases,) of letters
    letter_px: Floats  # (phrases,) the height of a capital or a digit
    is_dense: Bools  # (phrases,) in a script of many strokes

    @classmethod
    def grouped(cls, letters: Ints, groups: Ints) -> "Phrases":
        """Letters with the same number in `groups` make one run."""
        heights = sizes(letters)[:, 1]
        order = np.lexsort((heights, groups))
        _, starts, counts = np.unique(groups[order], return_index=True, return_counts=True)
        letter_px = heights[order][starts + (TALL_LETTER_RANK * counts).astype(int)].astype(float)
        return cls(letters[order], counts, letter_px, is_dense=np.zeros(len(counts), bool))

    @classmethod
    def joined(cls, *parts: "Phrases") -> "Phrases":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    @cached_property
    def ids(self) -> Ints:
        """The phrase of each letter."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def ends(self) -> Ints:
        """For each phrase, the place among `letters` after its last, which is its tallest."""
        return np.cumsum(self.counts)

    @property
    def starts(self) -> Ints:
        """For each phrase, the place among `letters` of its first, which is its shortest."""
        return self.ends - self.counts

    @property
    def medians(self) -> Ints:
        """For each phrase, the place among `letters` of its middle one."""
        return self.starts + self.counts // 2

    @cached_property
    def boxes(self) -> Ints:
        """(phrases, 4)."""
        starts = self.starts
        corners = np.minimum.reduceat(self.letters[:, :2], starts), np.maximum.reduceat(self.letters[:, 2:], starts)
        return np.hstack(corners)

    @cached_property
    def usual_letter_px(self) -> float:
        return float(np.median(self.letter_px[self.ids]))

    @property
    def legible_px_by_letter(self) -> Floats:
        """For each letter, the height of Latin print that is as hard to read."""
        return (self.letter_px * np.where(self.is_dense, DENSE_SCRIPT_SHARE, 1))[self.ids]

    def only(self, is_kept: Bools) -> "Phrases":
        return Phrases(
            self.letters[is_kept[self.ids]], self.counts[is_kept], self.letter_px[is_kept], self.is_dense[is_kept]
        )

    def within(self, rows: Span) -> "Phrases":
        """Those whose middle is in these rows."""
        middles = (self.boxes[:, 1] + self.boxes[:, 3]) / 2
        return self.only((rows[0] <= middles) & (middles < rows[1]))

    def smallest_px_within(self, rows: Span) -> float:
        """The least letter height of those in these rows. Infinite if there are none."""
        return float(self.within(rows).letter_px.min(initial=np.inf)) if len(self.counts) else np.inf

    def moved(self, letters: Ints, scale: float) -> "Phrases":
        """The same phrases on a copy of the page at this scale, where their letters have these boxes."""
        return replace(self, letters=letters, letter_px=self.letter_px * scale)


def join_into_runs(letters: Ints, grey: Mask) -> Phrases:
    """Each letter's middle is stretched sideways, on a canvas of half the page's size. Those that then touch join."""
    x0, y0, x1, y1 = letters.T  # on the canvas, every length below is halved
    heights = y1 - y0
    reach, middle = np.rint(LETTER_REACH * heights).astype(int), (y0 + y1) // 4
    half_height = np.minimum(heights, np.median(heights).astype(int)) // 8  # so that no large shape ties two lines
    stretched = np.column_stack([(x0 - reach) // 2, middle - half_height, (x1 + reach) // 2, middle + half_height + 1])
    _, labels = cv2.connectedComponents(painted(stretched, (grey.shape[0] // 2 + 1, grey.shape[1] // 2 + 1)))
    runs = Phrases.grouped(letters, labels[middle, (x0 + x1) // 4])
    return runs.only(_is_on_even_ground(runs, grey))


def find_phrases(runs: Phrases, grey: Mask) -> Phrases:
    """The runs that are too long to be dirt."""
    phrases = runs.only(runs.counts >= MIN_PHRASE_LETTERS)
    if not len(phrases.counts):
        return phrases
    usual_px = phrases.usual_letter_px
    letter_px = np.where(is_in_short_letters(phrases, usual_px), usual_px, phrases.letter_px)
    phrases = replace(phrases, letter_px=letter_px, is_dense=_is_dense(phrases, grey))
    return phrases.only((letter_px > MAX_DIRT_RATIO * usual_px) | (phrases.counts >= MIN_TINY_LETTERS))


def _is_dense(phrases: Phrases, grey: Mask) -> Bools:
    """Whether each is in a script of many strokes. They are counted down a few columns of each tall letter."""
    width, height = sizes(phrases.letters).T
    is_tall = height >= MIN_TALL_LETTER * phrases.letter_px[phrases.ids]
    tall_counts = np.bincount(phrases.ids[is_tall])
    # Digits can have as many strokes, but they are narrow. So are most Latin letters, whose strokes need no counting.
    is_wide = np.bincount(phrases.ids[is_tall], (width / height)[is_tall]) / tall_counts > MIN_SHORT_LETTER_ASPECT
    is_counted = is_tall & is_wide[phrases.ids]
    x0, y0, x1, y1 = phrases.letters[is_counted].T[:, :, None, None]
    rows, columns = y0 + CROSSING_ROWS * (y1 - y0), x0 + CROSSING_COLUMNS[:, None] * (x1 - x0)
    shades = grey[rows.astype(int), columns.astype(int)]
    halfway = shades.min(axis=(1, 2), keepdims=True) // 2 + shades.max(axis=(1, 2), keepdims=True) // 2
    is_dark = shades < halfway  # by letter, column and row
    crossings = np.diff(is_dark, prepend=False, append=False).sum(axis=2).mean(axis=1) / 2
    mean_crossings = np.bincount(phrases.ids[is_counted], crossings, minlength=len(tall_counts)) / tall_counts
    return np.asarray(mean_crossings > MIN_DENSE_CROSSINGS)


def _is_on_even_ground(phrases: Phrases, grey: Mask) -> Bools:
    """Whether the paper above or below each has one shade. One side is enough, since a rule or other text may touch."""
    ids, (_, top, _, bottom) = phrases.ids, phrases.boxes.T
    unevenness = []
    for rows in top - GROUND_DISTANCE_PX, bottom - 1 + GROUND_DISTANCE_PX:
        ground = grey[rows.clip(0, len(grey) - 1)[ids], phrases.letters[:, 0]].astype(int)
        medians = ground[np.lexsort((ground, ids))][phrases.medians]
        differences = np.minimum(abs(ground - medians[ids]), MAX_COUNTED_DIFFERENCE)
        unevenness.append(np.bincount(ids, differences) / phrases.counts)
    return np.asarray(np.minimum(*unevenness) < MAX_GROUND_UNEVENNESS)


def is_in_short_letters(phrases: Phrases, usual_px: float) -> Bools:
    """Whether each is in the usual print, and only seems smaller for want of tall letters."""
    width, height = sizes(phrases.letters).T
    counts, (least, most) = phrases.counts, SHORT_LETTER_RANGE
    lower_third_px = height[phrases.starts + counts // 3]  # the shortest of all may be a comma
    is_short = (lower_third_px > least * usual_px) & (phrases.letter_px < most * usual_px)
    has_tall_letter = height[phrases.ends - 1] >= MIN_TALL_LETTER * usual_px
    is_wide = np.bincount(phrases.ids, width / height) > MIN_SHORT_LETTER_ASPECT * counts
    return np.asarray(is_short & (has_tall_letter | (is_wide & (counts <= MAX_WORD_LETTERS))))
