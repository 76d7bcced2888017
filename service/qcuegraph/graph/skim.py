"""A long PDF's *skim*: an index of its embedded text, by which its pages are ranked before they have graphs.

Embedded text is far quicker to get than a page's graph, but nothing has checked it. It may be wrong, or have words that
the page hides. So none of it is ever quoted, and `retrieval.skim_check` checks the pages that it ranks best.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from qcuegraph.graph.headings import LARGER, Heading, heading_of_paragraph, most_prominent, runs_on
from qcuegraph.graph.index import CountingIndex, IndexedPage, PageTerms, build_index, indexed_stems, weigh_heading_terms
from qcuegraph.graph.page_numbers import margin_lines, possible_numbers
from qcuegraph.graph.text import without_letter_spacing, words
from qcuegraph.graph.word_lists import CAPTION_WORDS

MAX_LINE_STEP = 1.45  # in heights of a line, from its top to that of the next in its paragraph
MIN_WRAPPED_WORDS = 12  # a line with this many may wrap on to the next, whatever its wording
TABLE_TITLE_LINES = 6  # above a table's first row, in which its title stands
SECTION_LABEL_LINES = 2  # after the label of a table's section, within which its rows start again
LETTER_SPACED_SHARE = 0.4  # of a line's characters. With more spaces than this, it may be "T O T A L"
_FIGURES = "0123456789.,$€£¥%()—–- "
_CAPTION_STEMS = frozenset(indexed_stems(list(CAPTION_WORDS)))
_PREFIX = "skim."  # of its arrays' names in a stored graph


class EmbeddedLines(NamedTuple):
    """A page's text as its PDF stores it. A table's row is one line. Each list has an entry for each line."""

    texts: list[str]
    tops: list[float]
    heights: list[float]


class PageText(NamedTuple):
    """What skimming finds on a page."""

    embedded: EmbeddedLines
    in_pictures: list[str]  # the lines that OCR reads there


class _StemsByWord(dict[str, list[str]]):
    """For words as they are printed, with their punctuation. Each is looked at once, since most come again."""

    def __missing__(self, printed: str) -> list[str]:
        self[printed] = indexed_stems(words(printed))
        return self[printed]


class Skimmer:
    """Finds the terms of a page's text. Keep one for many pages, since it remembers stems."""

    def __init__(self) -> None:
        self._stems = _StemsByWord()

    def skim(self, page: PageText) -> IndexedPage:
        lines = page.embedded
        cells_by_line = list(map(_cells_of, lines.texts))
        cells = list(map(self._stems_of, chain(*cells_by_line, page.in_pictures)))
        captions = list(filter(_is_caption, cells))
        height = _text_height(lines)
        numbers = possible_numbers([lines.texts[line] for line in margin_lines(lines.tops, height)])
        headings = _headings(lines, [len(each) > 1 for each in cells_by_line], height)
        return IndexedPage(PageTerms.of_lines(cells, captions), weigh_heading_terms(headings), numbers)

    def _stems_of(self, text: str) -> list[str]:
        printed = text.split()
        if len(printed) - 1 > LETTER_SPACED_SHARE * len(text):
            printed = without_letter_spacing(text).split()
        return list(chain.from_iterable(map(self._stems.__getitem__, printed)))


def _text_height(lines: EmbeddedLines) -> float:
    """The median by characters and not by lines, since a table's many small labels would outvote the text."""
    heights = np.sort(np.repeat(lines.heights, list(map(len, lines.texts))))
    return float(heights[(len(heights) - 1) // 2] + heights[len(heights) // 2]) / 2 if lines.texts else 1.0


def _cells_of(text: str) -> list[str]:
    """A table's row is parted into its label and its figures, as a graph would have it. Any other line stays whole."""
    label = text.rstrip(_FIGURES)
    figures = text[len(label) :].split()
    return [label, *figures] if _is_row(figures) else [text]


def _is_row(figures: list[str]) -> bool:
    """From the figures that end a line. The two of a date, as in "March 31, 2024", do not make it a row."""
    return len(figures) > 2 or (len(figures) == 2 and not figures[0].endswith(","))


def _is_caption(stems: list[str]) -> bool:
    """Whether a line starts as "Table 3" does."""
    return len(stems) > 1 and stems[0] in _CAPTION_STEMS and stems[1][0].isdigit()


def _headings(lines: EmbeddedLines, is_row: list[bool], text_height: float) -> list[Heading]:
    """Among the short paragraphs. One that stands between a table's rows only labels a section of it."""
    from_the_top = sorted(range(len(is_row)), key=lines.tops.__getitem__)
    place_of = {line: place for place, line in enumerate(from_the_top)}
    found = []
    for start, end in _paragraphs(lines):
        is_over_row = any(is_row[end : end + TABLE_TITLE_LINES])
        is_between_rows = start > 0 and is_row[start - 1] and any(is_row[end : end + SECTION_LABEL_LINES])
        if not is_between_rows and not any(is_row[start:end]):
            texts, size = lines.texts[start:end], lines.heights[start] / text_height
            found.append(heading_of_paragraph(texts, size, place_of[start], is_table_title=is_over_row))
    return most_prominent(filter(None, found))


def _paragraphs(lines: EmbeddedLines) -> Iterator[tuple[int, int]]:
    """The first line of each, and the one after its last."""
    texts, tops, heights = lines
    start = 0
    for before, line in pairwise(range(len(texts))):
        is_close = 0 < tops[line] - tops[before] < MAX_LINE_STEP * heights[before]
        is_alike = 1 / LARGER < heights[before] / heights[line] < LARGER
        is_full = texts[before].count(" ") + 1 >= MIN_WRAPPED_WORDS
        if not (is_close and is_alike and (is_full or runs_on(texts[before], texts[line]))):
            yield start, line
            start = line
    if texts:
        yield start, len(texts)


def build_skim(pages: Sequence[IndexedPage]) -> dict[str, np.ndarray]:
    """The skim's arrays, for a stored graph."""
    return {_PREFIX + name: array for name, array in build_index(pages, with_counts=True).items()}


def skim_among(arrays: Mapping[str, np.ndarray]) -> CountingIndex | None:
    """From all of a stored graph's arrays. None where it has no skim."""
    own = {name.removeprefix(_PREFIX): array for name, array in arrays.items() if name.startswith(_PREFIX)}
    return CountingIndex(own) if own else None
