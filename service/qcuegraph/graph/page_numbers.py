"""The numbers that are printed on a document's pages, which often differ from their places in the file."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise

# At the top of a page and at its foot, in which running heads and page numbers stand.
MARGIN_ROWS, MAX_MARGIN_LINES = 3, 8
MAX_NUMBER_IN_HEAD = 999  # a larger one beside other words is a year or an order's number
NEIGHBOURS = 3  # pages on each side, of which some must go on with a page's numbering
MIN_AGREEING = 2  # of those

_ALONE = re.compile(r"^\W*(\d{1,5})\W*$|(?i:page|seite|p[aá]gina):? (\d{1,5})")  # "- 7 -", or "Page 7 of 20"
_AT_END_OF_HEAD = re.compile(r"^\W*(\d{1,5})(?![\d.,/%)])|(?<![\d.,$/-])(?<!of )(?<!/ )(\d{1,5})\W{0,2}$")


def margin_lines(tops: Sequence[float], text_height: float) -> set[int]:
    """Of lines with these tops, those in the highest rows of their page, and in the lowest."""
    from_the_top = sorted(range(len(tops)), key=tops.__getitem__)
    return {*_first_rows(from_the_top, tops, text_height), *_first_rows(from_the_top[::-1], tops, text_height)}


def _first_rows(lines: list[int], tops: Sequence[float], text_height: float) -> list[int]:
    lines = lines[:MAX_MARGIN_LINES]
    starts_row = (abs(tops[line] - tops[before]) > text_height / 2 for before, line in pairwise(lines))
    return [line for line, row in zip(lines, accumulate(starts_row, initial=0), strict=False) if row < MARGIN_ROWS]


def possible_numbers(texts: list[str]) -> set[int]:
    """The numbers in the lines of a page's margins, of which one may be its own."""
    in_heads = {number for number in _numbers(_AT_END_OF_HEAD, texts) if number <= MAX_NUMBER_IN_HEAD}
    return _numbers(_ALONE, texts) | in_heads


def _numbers(pattern: re.Pattern[str], texts: list[str]) -> set[int]:
    return {int(match[match.lastindex or 0]) for text in texts for match in pattern.finditer(text)}


def printed_numbers(possible: Sequence[set[int]]) -> list[int | None]:
    """For each page, the number that goes on from those of the pages near it.

    A page that prints none, as a chapter's first may not, gets the one between its neighbours'. A number that the
    page before or after has too is a chapter's, or a year.
    """
    padded: list[set[int]] = [set(), *possible, set()]
    offsets = [
        {number - place for number in numbers - padded[place] - padded[place + 2]}
        for place, numbers in enumerate(possible)
    ]
    found: list[int | None] = []
    for place, own in enumerate(offsets):
        before, after = offsets[max(0, place - NEIGHBOURS) : place], offsets[place + 1 : place + 1 + NEIGHBOURS]
        votes = Counter(offset for near in before + after for offset in near)
        needed = min(MIN_AGREEING, max(1, len(before + after)))
        spanned = set().union(*before) & set().union(*after)
        agreed = [offset for offset in sorted(own) if votes[offset] >= needed] or sorted(spanned)
        number = place + max(agreed, key=votes.__getitem__) if agreed else 0
        found.append(number if number > 0 else None)
    return found
