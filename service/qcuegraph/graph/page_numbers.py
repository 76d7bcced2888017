"""The numbers that are printed on a document's pages, which often differ from their places in the file."""

import re
from collections import Counter
from collections.abc import Sequence

from qcuegraph.graph.page import Page

MARGIN_LINES = 3  # at the top of a page and at its foot, in which running heads and page numbers stand
NEIGHBOURS = 3  # pages on each side, of which some must go on with a page's numbering
MIN_AGREEING = 2  # of those

# Alone, as in "- 7 -" and "Page 7 of 20", or at either end of a running head.
_NUMBER = re.compile(r"^\W*(\d{1,5})(?![\d.,/%)])|(?<![\d.,$/-])(\d{1,5})\W{0,2}$|(?i:page|seite|p[aá]gina) (\d{1,5})")


def margin_nodes(page: Page) -> set[int]:
    """The highest lines of a page, and the lowest."""
    from_the_top = page.upright_boxes[: len(page), 1].argsort(kind="stable").tolist()
    return {*from_the_top[:MARGIN_LINES], *from_the_top[-MARGIN_LINES:]}


def possible_numbers(page: Page) -> set[int]:
    """The numbers in a page's margins, of which one may be its own."""
    matches = (match for node in margin_nodes(page) for match in _NUMBER.finditer(page.texts[node]))
    return {int(match[match.lastindex or 0]) for match in matches}


def printed_numbers(possible: Sequence[set[int]]) -> list[int | None]:
    """For each page, the number that goes on from those of the pages near it.

    A page that prints none, as a chapter's first may not, gets the one between its neighbours'.
    """
    offsets = [{number - place for number in numbers} for place, numbers in enumerate(possible)]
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
