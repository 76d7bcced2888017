"""Checks a reader's values against the pages that it was shown, and finds where a doubtful one should stand."""

import asyncio
from collections.abc import Mapping, Sequence
from itertools import filterfalse, islice

import numpy as np

from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.page import Page
from qcuegraph.ingest.documents import Document
from qcuegraph.pipeline.observer import Observer
from qcuegraph.pipeline.oversized import work_on
from qcuegraph.values.derived import follows_from, is_meant_to_be_worked_out
from qcuegraph.values.placing import Placing, place_values
from qcuegraph.values.printed import PrintedValues
from qcuegraph.values.value import Content, Path, Place, Value

MAX_DOUBTED_VALUES = 60  # that are read again. With more, the first reading is past mending
MAX_SOUGHT_VALUES = 400  # among which those are sought
MAX_RANKED_PAGES = 8  # for one value
MAX_ALIKE_LINES = 3  # that are shown for one value
MIN_CHANCE_OF_LINE = 0.25  # that the ranker must give a line, for a value to be looked for there
MAX_DESCRIPTION_CHARACTERS = 120  # that are ranked with. A longer one is mostly about the value's form

Lines = dict[int, list[int]]  # nodes, by page


class Checker:
    """For some pages, by number. Each is indexed once, however often values are checked."""

    def __init__(self, observer: Observer, document: Document, pages: Mapping[int, Page]) -> None:
        self._observer, self._document = observer, document
        self._pages = PrintedValues.of_pages(pages)

    def is_printed(self, content: Content) -> bool:
        return any(page.find(content) for page in self._pages.values())

    async def place(self, values: Sequence[Value]) -> Placing:
        found = await asyncio.to_thread(self._find_all, values)
        chances = {}
        for value in values:
            if not value.item and (places := found[value.path]):
                by_page = await self._chances_by_name(value, [place.page_number for place in places])
                chances[value.path] = [_chance_of(place, by_page) for place in places]
        return await asyncio.to_thread(place_values, values, found, chances)

    async def doubted(self, values: Sequence[Value], placing: Placing) -> list[tuple[Value, Lines]]:
        """The values that may have been misread, each with the lines where it should stand."""
        unplaced = [value for value in values if value.content is not None and value.path not in placing.places]
        placed = [value for value in values if value.path in placing.places]
        doubted: list[tuple[Value, Lines]] = []
        for value in islice(filterfalse(is_meant_to_be_worked_out, unplaced), MAX_SOUGHT_VALUES):
            if len(doubted) < MAX_DOUBTED_VALUES and not await asyncio.to_thread(self._is_derived, value, placed):
                lines = await self._where_it_should_stand(value, placing)
                if any(lines.values()):
                    doubted.append((value, lines))
        return doubted

    def _is_derived(self, value: Value, placed: Sequence[Value]) -> bool:
        """As a sum is, or a debit that the reader has given a sign that is not printed."""
        number = value.number or 0
        has_added_sign = number < 0 and self.is_printed(float(-number))
        return has_added_sign or follows_from(value, placed)

    def _find_all(self, values: Sequence[Value]) -> dict[Path, list[Place]]:
        pages = self._pages.values()
        return {value.path: [place for page in pages for place in page.find(value.content)] for value in values}

    async def _where_it_should_stand(self, value: Value, placing: Placing) -> Lines:
        """In its item's row. Or else in a line that is much like it, and in the one that its name leads to."""
        if row := placing.rows.get(value.item or ()):
            alike = await asyncio.to_thread(self._pages[row.page_number].find_alike, value.content)
            return {row.page_number: row.nodes[:1] + row.nearest_of(alike)}
        lines: Lines = {}
        for number, page in self._pages.items():
            room = MAX_ALIKE_LINES - sum(map(len, lines.values()))
            lines[number] = (await asyncio.to_thread(page.find_alike, value.content))[:room] if room else []
        by_page = await self._chances_by_name(value, sorted(lines, key=lambda number: not lines[number]))
        likeliest = max(by_page, key=lambda number: by_page[number].max(), default=None)
        if likeliest and by_page[likeliest].max() >= MIN_CHANCE_OF_LINE:
            lines[likeliest].append(int(by_page[likeliest].argmax()))
        return lines

    async def _chances_by_name(self, value: Value, page_numbers: Sequence[int]) -> dict[int, Floats]:
        """For the first few of these pages, each line's chance of holding a field of this name or description."""
        questions = [value.name, value.description[:MAX_DESCRIPTION_CHARACTERS]]
        fields = [self._observer.understand(self._document, each).whole for each in questions if each.strip()]
        chances = {}
        for number in list(dict.fromkeys(page_numbers))[:MAX_RANKED_PAGES]:
            page, rank = self._pages[number].page, self._observer.ranker.rank
            if len(page):
                rankings = [await work_on(self._document.graph, rank, page, field) for field in fields]
                chances[number] = np.mean([each.probabilities for each in rankings], axis=0)
            await asyncio.sleep(0)  # so that other callers are served meanwhile
        return chances


def _chance_of(place: Place, by_page: dict[int, Floats]) -> float:
    return float(by_page[place.page_number][place.nodes].max()) if place.page_number in by_page else 0.0
