"""Cuts a page into bands that have no columns in common, so that each can be closed and scaled on its own.

A *strip* is a run of rows with marks in them: usually a line of text. A *section* is a run of strips. Sections whose
columns may belong together are tied, with all that lies between them, and each run of tied sections is a band.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from qcuegraph.graph.boxes import Bools
from qcuegraph.graph.layout import Span, length
from qcuegraph.layout.edges import Edges
from qcuegraph.layout.masks import Mask, columns_of, rows_of, runs
from qcuegraph.layout.phrases import Phrases

# In letter heights.
MIN_GUTTER = 1.5  # between two columns
MIN_SECTION_GAP = 1.5
MAX_MISALIGNMENT = 0.6
MIN_PARAGRAPH_WIDTH = 50
MAX_INDENT = 4  # of a line of prose

MIN_PROSE_SHARE = 0.6  # of the width in use. A line this long is prose wherever it starts
MIN_TABLE_COLUMNS = 3  # a section with this many may head the rows of any later one, however far down
MIN_ALIGNED_COLUMNS = 2
MAX_LOGO_PRINT_SHARE = 0.5  # of the letter height of its section, for the tiny lettering of a logo
MAX_SIZE_RATIO = 1.25  # between two letter heights that are the same print


@dataclass(frozen=True)
class _Strip:
    top: int
    bottom: int
    is_prose: bool


@dataclass(frozen=True)
class _Section:
    rows: Span
    columns: list[Span]
    is_prose: bool  # its place across the page says nothing
    letter_px: float | None
    finest_px: float  # the letter height of its notes and small marks. Infinite if it has none


def split_into_bands(edges: Edges, rigid: Mask, phrases: Phrases, fine_print: Phrases) -> list[Span]:
    """The rows of each band. `rigid` is the mask of what may not be cut."""
    content = edges.marks | rigid
    is_taken = rows_of(edges.everything | rigid)
    sections = []
    for rows, is_prose in _section_rows(content, is_taken, edges.letter_px):
        own = phrases.within(rows).letter_px
        columns = runs(columns_of(content[slice(*rows)]), MIN_GUTTER * edges.letter_px)
        finest_px = fine_print.smallest_px_within(rows)
        sections.append(_Section(rows, columns, is_prose, float(np.median(own)) if len(own) else None, finest_px))

    borders = [
        _border(is_taken, upper.rows[1], lower.rows[0])
        for (upper, lower), is_tied in zip(pairwise(sections), _ties(sections, edges.letter_px), strict=False)
        if not is_tied
    ]
    return list(pairwise([0, *borders, len(content)]))


def _ties(sections: list[_Section], letter_px: float) -> Bools:
    """Whether each section is in one band with the next."""
    is_tied_to_next = np.zeros(len(sections), bool)
    for place, (upper, lower) in enumerate(pairwise(sections)):
        is_close = lower.rows[0] - upper.rows[1] < MIN_SECTION_GAP * letter_px
        is_tied_to_next[place] = is_close and _is_same_print(upper, lower)
    # Sections in columns are also tied over a distance: each to the next, and a table to any later rows of its own.
    aligned = [place for place, section in enumerate(sections) if not section.is_prose]
    if aligned[:1] == [0] and _is_letterhead_with_logo(sections[0]):
        del aligned[0]
    tables = [place for place in aligned if len(sections[place].columns) >= MIN_TABLE_COLUMNS]
    later_rows = [
        (table, place) for table in tables for place in aligned if place > table and len(sections[place].columns) > 1
    ]
    for first, last in [*pairwise(aligned), *later_rows]:
        upper, *between, lower = sections[first : last + 1]
        is_past_paragraph = any(length(section.columns) > MIN_PARAGRAPH_WIDTH * letter_px for section in between)
        if is_past_paragraph and _either_has_one_column(upper, lower):
            continue  # a page number or a title, and no cell of the table beyond that paragraph
        if not is_tied_to_next[first:last].all() and _may_share_columns(upper, lower, letter_px):
            is_tied_to_next[first:last] = True
    return is_tied_to_next


def _is_letterhead_with_logo(first: _Section) -> bool:
    """Its tiny lettering would enlarge all that it is tied to, which is often the whole page."""
    return len(first.columns) < MIN_TABLE_COLUMNS and first.finest_px < MAX_LOGO_PRINT_SHARE * (first.letter_px or 0)


def _section_rows(content: Mask, is_taken: Bools, letter_px: float) -> list[tuple[Span, bool]]:
    """The rows of each section, and whether it is prose.

    Strips that follow closely are one section, but for prose at its start or end, such as a table's notes.
    """
    in_use = runs(columns_of(content))
    left, right = in_use[0][0], in_use[-1][1]
    groups: list[list[_Strip]] = []
    for top, bottom in runs(rows_of(content)):
        (start, end), *others = runs(columns_of(content[top:bottom]), MIN_GUTTER * letter_px)
        is_long = end - start > MIN_PROSE_SHARE * (right - left)
        strip = _Strip(top, bottom, is_prose=not others and (is_long or start - left < MAX_INDENT * letter_px))
        above = groups[-1][-1] if groups else None
        if above and is_taken[above.bottom : top].all():  # an upright rule joins the two
            groups[-1][-1] = _Strip(above.top, bottom, is_prose=False)
        elif above and top - above.bottom < MIN_SECTION_GAP * letter_px:
            groups[-1].append(strip)
        else:
            groups.append([strip])

    sections = []
    for strips in groups:
        aligned = [place for place, strip in enumerate(strips) if not strip.is_prose]
        first, last = (aligned[0], aligned[-1] + 1) if aligned else (0, 0)
        for part, is_prose in (strips[:first], True), (strips[first:last], False), (strips[last:], True):
            if part:
                sections.append(((part[0].top, part[-1].bottom), is_prose))
    return sections


def _may_share_columns(upper: _Section, lower: _Section, letter_px: float) -> bool:
    if _either_has_one_column(upper, lower):  # a heading or a total, unless its print differs as a title's does
        return _is_same_print(upper, lower)
    if len(lower.columns) < MIN_TABLE_COLUMNS and _is_smaller_print(lower, upper):  # footnotes, or a footer
        return False
    if _aligned_columns(upper, lower, MAX_MISALIGNMENT * letter_px) >= MIN_ALIGNED_COLUMNS:
        return True
    # A heading may span two columns below it. But where each spans a gutter of the other, they are not one table.
    return not (_spans_a_gutter(upper, lower) and _spans_a_gutter(lower, upper))


def _either_has_one_column(upper: _Section, lower: _Section) -> bool:
    return len(upper.columns) == 1 or len(lower.columns) == 1


def _aligned_columns(upper: _Section, lower: _Section, tolerance_px: float) -> int:
    """How many columns start, end or are centred where one above does. The first, at the margin, proves nothing."""
    above, below = (np.array([(*span, sum(span) / 2) for span in section.columns[1:]]) for section in (upper, lower))
    return int((abs(below[:, None] - above) <= tolerance_px).any(axis=(1, 2)).sum())


def _is_same_print(section: _Section, other: _Section) -> bool:
    return not (_is_smaller_print(section, other) or _is_smaller_print(other, section))


def _is_smaller_print(section: _Section, other: _Section) -> bool:
    return bool(section.letter_px and other.letter_px and MAX_SIZE_RATIO * section.letter_px < other.letter_px)


def _spans_a_gutter(section: _Section, other: _Section) -> bool:
    gutters = [(left[1], right[0]) for left, right in pairwise(other.columns)]
    return any(start < left and right < end for start, end in section.columns for left, right in gutters)


def _border(is_taken: Bools, top: int, bottom: int) -> int:
    """The middle of the widest empty run of rows between two sections, so that a rule stays with the nearer."""
    start, end = max(runs(~is_taken[top:bottom]), key=lambda span: span[1] - span[0])
    return top + (start + end) // 2
