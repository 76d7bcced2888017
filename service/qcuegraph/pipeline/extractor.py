"""/extract: has the reader fill a schema in from compact pages, checks every value, and asks again for the doubtful."""

import asyncio
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

from qcuegraph.errors import Busy, InvalidRequest, ReaderBusy, ReaderFailed, ReaderTimeout, ReaderUnreachable
from qcuegraph.ingest.documents import Document
from qcuegraph.metrics import Metrics
from qcuegraph.pipeline.checker import Checker, Lines
from qcuegraph.pipeline.observer import Observer
from qcuegraph.pipeline.renderer import Renderer
from qcuegraph.pipeline.rounds import AskReader, Rounds, Task
from qcuegraph.pipeline.showing import ProfileOfReader, Showing, Shown, page_numbers
from qcuegraph.reader import filling
from qcuegraph.reader.citations import citations_of
from qcuegraph.reader.filling import UnfitReply
from qcuegraph.reader.replies import NOTES, Reply
from qcuegraph.reader.schema import Schema
from qcuegraph.retrieval.fields import retrieve_for_fields
from qcuegraph.schemas import MAX_QUESTION_CHARACTERS, CheckedValue, Extraction, ExtractOptions, Options
from qcuegraph.selection import gate
from qcuegraph.values.placing import Placing
from qcuegraph.values.value import Value

MAX_RETRIEVED_FIELDS = 64
_FAULTS_OF_A_CALL = (ReaderFailed, ReaderBusy, ReaderTimeout, ReaderUnreachable, Busy)


class _Reading(NamedTuple):
    data: Any
    shown: Shown


class Extractor:
    """Fills schemas in through the reader, with each value checked."""

    def __init__(
        self, observer: Observer, renderer: Renderer, ask: AskReader, metrics: Metrics, profile_of: ProfileOfReader
    ) -> None:
        self._observer, self._renderer = observer, renderer
        self._ask, self._metrics, self._profile_of = ask, metrics, profile_of

    async def extract(self, document: Document, schema: Schema, options: ExtractOptions) -> Extraction:
        """Raises ReaderFailed where the reader gives no data that fits the schema."""
        topic = ", ".join(field.name for field in schema.fields)[:MAX_QUESTION_CHARACTERS]
        of_views = Options(view="compact", **options.model_dump(include={"max_image_tokens", "escalate", "show_calls"}))
        profile = await self._profile_of(options.reader_profile)
        showing = Showing(self._observer, self._renderer, document, topic, of_views, profile)
        rounds = Rounds(showing, self._ask, self._metrics)
        return await _Extracting(schema, options, showing, rounds).run()


class _Extracting:
    """The steps of one request."""

    def __init__(self, schema: Schema, options: ExtractOptions, showing: Showing, rounds: Rounds) -> None:
        self._schema, self._options, self._showing, self._rounds = schema, options, showing, rounds
        self._notes: list[str] = []
        text = filling.request_to_fill(schema, options.instructions)
        self._task = Task(text, filling.ONLY_JSON, schema.response_format, max_pages=showing.profile.max_images)

    async def run(self) -> Extraction:
        data, shown = await self._first_reading()
        pages = {each.page_number: each.observation.page for each in shown}
        checker = Checker(self._showing.observer, self._showing.document, pages)
        values = await asyncio.to_thread(self._schema.values_in, data)
        placing = await checker.place(values)
        if self._options.escalate and (doubted := await checker.doubted(values, placing)):
            data = await self._second_reading(data, values, doubted, shown, checker)
            values = await asyncio.to_thread(self._schema.values_in, data)
            placing = await checker.place(values)

        self._rounds.count_in_metrics("extract", shown)
        return Extraction(
            data=data,
            fields=await asyncio.to_thread(_checked, values, placing),
            note=" ".join(self._notes) or None,
            pages_shown=page_numbers(shown),
            escalated=self._rounds.is_escalated,
            usage=self._rounds.usage,
            calls=self._rounds.calls,
        )

    async def _first_reading(self) -> _Reading:
        """From the caller's pages, or a short document's, or those where the fields surely are, or the reader's own."""
        showing, page_count = self._showing, self._showing.page_count
        if self._options.pages:
            return await self._read(await self._chosen_pages(sorted(set(self._options.pages))))
        if shown := await self._every_page_if_short():
            return await self._read(shown)

        document, fields = showing.document, self._schema.fields[:MAX_RETRIEVED_FIELDS]
        requests = [showing.observer.understand(document, field.name) for field in fields]
        by_field, together = await showing.observer.ask_graph(document, retrieve_for_fields, requests)
        if not self._schema.has_lists and (shown := await showing.all_of(gate.pages_if_sure_of_each(by_field))):
            reading = await self._read(shown)
            has_absent_field = any(value.content is None for value in self._schema.values_in(reading.data))
            if not (has_absent_field and self._rounds.may_offer):
                return reading

        shown = await showing.pages(gate.pages_for_fields(together, has_outline=self._rounds.may_offer))
        outline = await self._rounds.outline(together) if self._rounds.may_offer else ""
        reply, shown = await self._rounds.ask_until_answered(self._task, shown, offers=1, outline=outline)
        if len(page_numbers(shown)) < page_count:
            self._notes.append(f"The data is from `pages_shown` alone, not from all {page_count} pages.")
        return _Reading(await self._data_in(reply, shown), shown)

    async def _every_page_if_short(self) -> Shown:
        """Only a few pages are shrunk to share a cap."""
        page_count = self._showing.page_count
        if gate.is_short(page_count):
            return await self._showing.all_of_within_cap(range(1, page_count + 1))
        return await self._showing.every_page() if gate.is_short(page_count, wants_lists=self._schema.has_lists) else []

    async def _chosen_pages(self, numbers: list[int]) -> Shown:
        self._showing.document.graph.check_number(numbers[-1])
        shown = await self._showing.all_of_within_cap(numbers)
        if not shown:
            raise InvalidRequest("pages: these do not fit in one call to this reader. Ask for fewer at a time.")
        return shown

    async def _read(self, shown: Shown) -> _Reading:
        return _Reading(await self._data_in(await self._rounds.ask(self._task, shown), shown), shown)

    async def _data_in(self, reply: Reply, shown: Shown) -> Any:
        """A reader whose reply does not fit is told why, and asked once more. It may have misread, so it gets more."""
        try:
            return await asyncio.to_thread(self._parsed, reply)
        except UnfitReply as fault:
            text = filling.request_to_fill(self._schema, self._options.instructions, fault)
        if self._options.escalate:
            shown = await self._showing.sharper(shown)
        try:
            return await asyncio.to_thread(self._parsed, await self._rounds.ask(replace(self._task, text=text), shown))
        except UnfitReply as fault:
            raise ReaderFailed(f"The reader's reply was refused twice. {fault}") from None

    def _parsed(self, reply: Reply) -> Any:
        if reply.fault in ("cut_off", "refused"):
            raise ReaderFailed(NOTES[reply.fault])
        return filling.data_in(reply.text, self._schema)

    async def _second_reading(
        self, data: Any, values: list[Value], doubted: list[tuple[Value, Lines]], shown: Shown, checker: Checker
    ) -> Any:
        """The data, with what the reader makes of close-ups. If that call fails, the first reading still stands."""
        closeups = []
        for page in {each.page_number: each for each in shown}.values():
            if nodes := [node for _, lines in doubted for node in lines.get(page.page_number, [])]:
                closeups.append(await self._showing.closeup_of_lines(page, nodes))
        closeups = self._showing.within_limits(closeups)
        in_view = [value for value, lines in doubted if any(lines.get(each.page_number) for each in closeups)]
        text = filling.request_to_read_again(in_view, values, self._options.instructions)
        task = Task(text, filling.ONLY_JSON, self._schema.response_format_for_values(in_view, data))
        try:
            reply = filling.json_in((await self._rounds.ask(task, closeups)).text)
        except (UnfitReply, *_FAULTS_OF_A_CALL) as fault:
            self._notes.append(f"Doubtful values were not read again, since that call failed. {fault}")
            return data
        return await asyncio.to_thread(self._corrected, data, in_view, reply, checker)

    def _corrected(self, data: Any, doubted: list[Value], reply: Any, checker: Checker) -> Any:
        """A second reading takes the place of the first if it fits the schema, and is printed or is like the first."""
        data = deepcopy(data)
        for value in doubted:
            content = self._schema.mended_value(filling.second_reading(reply, value), value, data)
            if content is not None and (filling.are_alike(value.content, content) or checker.is_printed(content)):
                _put(data, value, content)
                if self._schema.faults_in(data):
                    _put(data, value, value.content)
        return data


def _put(data: Any, value: Value, content: Any) -> None:
    for step in value.path[:-1]:
        data = data[step]
    data[value.path[-1]] = content


def _checked(values: list[Value], placing: Placing) -> dict[str, CheckedValue]:
    checked = {}
    for value in values:
        place = placing.places.get(value.path)
        citations = citations_of(place.page_number, place.page, place.nodes) if place else []
        checked[value.pointer] = CheckedValue(verified=bool(place), citations=citations)
    return checked
