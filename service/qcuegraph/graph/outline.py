"""What each page of a document is about: its headings without the running heads, and its printed number."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple, Self

import numpy as np
import orjson

from qcuegraph.graph.headings import Heading, headings_of
from qcuegraph.graph.page import Page
from qcuegraph.graph.page_numbers import margin_lines, possible_numbers, printed_numbers
from qcuegraph.graph.text import fold

RUNNING_HEAD_REACH = 2  # pages back. Left and right pages often have different ones
MIN_REFRAIN_PAGES, MIN_REFRAIN_SHARE = 3, 0.3  # a heading that is on this many pages tells none from another,
STANDS_OUT = 0.5  # unless on one it is this much more prominent than on the rest, as a title on its cover is
LATER_HEADING_PENALTY = 0.35  # of prominence, for each better one on the page, so that a cap leaves every page some
_NUMBER_AT_AN_END = re.compile(r"^\d+ |\s\d+$")


class PageSketch(NamedTuple):
    """What the outline needs of a page, so that a long document's pages need not be held together."""

    headings: list[Heading]
    margin_nodes: set[int]
    possible_numbers: set[int]

    @classmethod
    def of(cls, page: Page) -> Self:
        in_margins = margin_lines(page.upright_boxes[: len(page), 1].tolist(), page.text_height)
        return cls(headings_of(page), in_margins, possible_numbers([page.texts[node] for node in in_margins]))


@dataclass(frozen=True)
class Outline:
    """Both lists have an entry for each page."""

    headings: list[list[Heading]]
    printed_numbers: list[int | None]

    @classmethod
    def of(cls, sketches: Sequence[PageSketch]) -> Self:
        numbers = printed_numbers([each.possible_numbers for each in sketches])
        return cls(_without_running_heads(sketches, numbers), numbers)

    @staticmethod
    def is_among(arrays: Mapping[str, np.ndarray]) -> bool:
        """Whether a stored graph has an outline, which is made only once all its pages are read."""
        return "headings" in arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        headings = [[Heading(*heading) for heading in page] for page in orjson.loads(arrays["headings"].tobytes())]
        return cls(headings, [number or None for number in arrays["printed_numbers"].tolist()])

    def as_arrays(self) -> dict[str, np.ndarray]:
        """For a stored graph, whose index has the printed numbers."""
        return {"headings": np.frombuffer(orjson.dumps(self.headings, default=tuple), np.uint8)}

    def within(self, max_characters: int | None) -> list[list[str]]:
        """Each page's headings in reading order. Where they would have more characters, the least prominent go."""
        ranked = [
            (heading.prominence - LATER_HEADING_PENALTY * rank, place, heading)
            for place, headings in enumerate(self.headings)
            for rank, heading in enumerate(sorted(headings, key=lambda each: -each.prominence))
        ]
        kept, characters = set(), 0
        for _, place, heading in sorted(ranked, key=lambda entry: -entry[0]):
            if max_characters is None or characters + len(heading.text) <= max_characters:
                kept.add((place, heading))
                characters += len(heading.text)
        return [[each.text for each in page if (place, each) in kept] for place, page in enumerate(self.headings)]


def _without_running_heads(sketches: Sequence[PageSketch], numbers: Sequence[int | None]) -> list[list[Heading]]:
    """A chapter's title that runs along the top of its pages stays on the first of them."""
    by_page = [
        {_wording(heading, sketch, number): heading for heading in reversed(sketch.headings)}
        for sketch, number in zip(sketches, numbers, strict=True)
    ]
    prominences: dict[str, list[float]] = {}
    for wording, heading in (entry for headings in by_page for entry in headings.items()):
        prominences.setdefault(wording, []).append(heading.prominence)
    min_pages = max(MIN_REFRAIN_PAGES, MIN_REFRAIN_SHARE * len(sketches))
    refrains = {wording: median(each) for wording, each in prominences.items() if len(each) >= min_pages}

    kept = []
    for place, headings in enumerate(by_page):
        just_said = set[str]().union(*by_page[max(0, place - RUNNING_HEAD_REACH) : place])
        own = [
            heading
            for wording, heading in headings.items()
            if wording not in just_said and heading.prominence > refrains.get(wording, 0) + STANDS_OUT
        ]
        kept.append(sorted(own, key=lambda heading: heading.node))
    return kept


def _wording(heading: Heading, sketch: PageSketch, printed_number: int | None) -> str:
    """In a margin, it is without the page's number."""
    text = fold(heading.text)
    has_page_number = any(int(number) == printed_number for number in _NUMBER_AT_AN_END.findall(text))
    is_running_head = heading.node in sketch.margin_nodes and has_page_number and len(text.split()) > 2
    return "".join((_NUMBER_AT_AN_END.sub("", text) if is_running_head else text).split())
