"""/answer: shows the reader a view, checks its answer against the page, and asks again with more where it must."""

import asyncio
from collections.abc import Sequence

from qcuegraph.concurrency import all_or_none
from qcuegraph.ingest.documents import Document
from qcuegraph.metrics import Metrics
from qcuegraph.pipeline.observation import PlannedObservation
from qcuegraph.pipeline.observer import Observer
from qcuegraph.pipeline.oversized import work_on
from qcuegraph.pipeline.renderer import Renderer
from qcuegraph.pipeline.rounds import AskReader, Rounds, Task
from qcuegraph.pipeline.showing import ProfileOfReader, Showing, Shown, page_numbers
from qcuegraph.reader.citations import ShownLines, check, citations_of, cite
from qcuegraph.reader.replies import NOTES, Reply
from qcuegraph.schemas import Answer, Citation, Options
from qcuegraph.selection import gate
from qcuegraph.selection.closeups import nodes_within
from qcuegraph.selection.cuttings import pieces_of
from qcuegraph.selection.evidence import TextEvidence

QUESTIONS_AT_ONCE = 4
MAX_CALLS = 3  # for one question
STILL_ASKING = "The reader gave no answer, and was still asking to see more after its last call."


class Answerer:
    """Answers questions through the reader, with citations."""

    def __init__(
        self, observer: Observer, renderer: Renderer, ask: AskReader, metrics: Metrics, profile_of: ProfileOfReader
    ) -> None:
        self._observer, self._renderer = observer, renderer
        self._ask, self._metrics, self._profile_of = ask, metrics, profile_of

    async def answer_all(self, document: Document, questions: Sequence[str], options: Options) -> list[Answer]:
        """A few at a time. The first failure stops the rest."""
        slots = asyncio.Semaphore(QUESTIONS_AT_ONCE)

        async def answer_when_free(question: str) -> Answer:
            async with slots:
                return await self.answer(document, question, options)

        return await all_or_none(map(answer_when_free, questions))

    async def answer(self, document: Document, question: str, options: Options) -> Answer:
        """Observes, asks the reader until it answers, asks once more if the answer is doubted, and cites it."""
        profile = await self._profile_of(options.reader_profile)
        first = await self._observer.look(document, question, options, profile)
        showing = Showing(self._observer, self._renderer, document, question, options, profile)
        rounds, task = Rounds(showing, self._ask, self._metrics), Task(question)
        shown, outline = await _first_call(first, showing, rounds)
        if not shown:
            note = _note_on_pages_left_out(first, shown)
            return Answer(answer=None, note=note, observation=first.as_model(), calls=rounds.calls)

        reply, shown = await rounds.ask_until_answered(task, shown, MAX_CALLS - 1, outline)
        if rounds.usage.calls < MAX_CALLS and (more := await _more_for_doubt(reply, shown, first, showing, rounds)):
            has_new_pages = not set(page_numbers(more)) <= set(page_numbers(shown))
            offers = MAX_CALLS - 1 - rounds.usage.calls if has_new_pages and len(more) < showing.page_count else 0
            outline = await rounds.outline(first.selection.pages) if offers and not outline else ""
            reply, shown = await rounds.ask_until_answered(task, more, offers, outline)

        fault = await _why_no_answer(reply, shown, rounds)
        rounds.count_in_metrics("answer", shown)
        return Answer(
            answer=None if fault else reply.text,
            note=fault or _note_on_pages_left_out(first, shown),
            citations=[] if fault else await work_on(document.graph, _citations, reply.text, first, shown),
            observation=first.as_model(),
            pages_shown=page_numbers(shown),
            escalated=rounds.is_escalated,
            usage=rounds.usage,
            calls=rounds.calls,
        )


async def _first_call(first: PlannedObservation, showing: Showing, rounds: Rounds) -> tuple[Shown, str]:
    """The views, and the outline if the reader is to have it. No views where the question needs too many pages."""
    request, selection = first.request, first.selection
    if gate.shows_every_page(request, selection, is_on=showing.options.gate):
        if every_page := await showing.every_page():
            return every_page, ""
        if gate.needs_every_page_or_none(request, selection):
            return [], ""
    has_outline = rounds.may_offer and gate.shows_outline(request, selection)
    rivals = gate.rival_pages(selection, has_outline=has_outline)
    shown = await showing.pages(rivals, whole=False, after=[await showing.drawn(first)])
    return shown, await rounds.outline(selection.pages) if has_outline else ""


async def _more_for_doubt(
    reply: Reply, shown: Shown, first: PlannedObservation, showing: Showing, rounds: Rounds
) -> Shown:
    """The same pages whole and, after a refusal, other pages. Empty where the answer is accepted."""
    if not showing.options.escalate or reply.fault in ("cut_off", "refused"):  # which more would not mend
        return []
    seen, seen_whole = page_numbers(shown), page_numbers([each for each in shown if each.is_whole_page])
    unseen = [] if rounds.has_chosen else gate.pages_after_refusal(first.selection.pages, seen)
    if len(seen_whole) == len(seen) and not unseen:
        return []
    verdict = await work_on(first.document.graph, check, reply.text, first.request, _lines_in(shown))
    if not gate.doubts_answer(first.selection, verdict):
        return []
    wanted = [number for number in seen if number not in seen_whole] + (unseen if verdict == "refusal" else [])
    more = await showing.pages(wanted + seen_whole) if wanted else []
    are_legible = all(each.observation.plan.legible for each in more)
    return more if gate.is_second_call_useful(bool(showing.options.max_image_tokens), are_legible) else []


async def _why_no_answer(reply: Reply, shown: Shown, rounds: Rounds) -> str | None:
    if reply.fault:
        return NOTES[reply.fault]
    return STILL_ASKING if await rounds.wish_in(reply, shown) else None


def _note_on_pages_left_out(first: PlannedObservation, shown: Shown) -> str | None:
    page_count = first.selection.pages.page_count
    if not shown:
        return f"This question needs all {page_count} pages, more than one call can show. Ask a `page` at a time."
    if len(page_numbers(shown)) < page_count and gate.needs_other_pages(first.request, first.selection):
        return f"This answer is from `pages_shown` alone, not from all {page_count} pages."
    if not set(first.selection.pages.named) <= set(page_numbers(shown)):
        return "This answer is from `pages_shown` alone, not from every page that the question may mean."
    return None


def _lines_in(shown: Shown) -> list[ShownLines]:
    """For each page, the lines in any of its views."""
    by_page: dict[int, ShownLines] = {}
    for observation, _ in reversed(shown):
        page, number, evidence = observation.page, observation.page_number, observation.selection.evidence
        if isinstance(evidence, TextEvidence) and observation.plan.kind == "packed":
            nodes = {piece for piece in pieces_of(evidence.cuttings) if piece < len(page)}
        else:
            nodes = {node for box in observation.shown_boxes for node in nodes_within(page, box)}
        has_scores = isinstance(evidence, TextEvidence) and len(evidence.scores) == len(page)
        scores = evidence.scores.tolist() if has_scores else [0.0] * len(page)
        by_page[number] = ShownLines(
            number, page, nodes.union(by_page[number].nodes if number in by_page else ()), scores
        )
    return [by_page[number] for number in page_numbers(shown)]


def _citations(answer: str, first: PlannedObservation, shown: Shown) -> list[Citation]:
    # A count or a sum is worked out, so a line that prints the same digits is not its source.
    if first.selection.is_for_global_question and not any(map(str.isalpha, answer)):
        return []
    place = cite(answer, first.request, _lines_in(shown))
    return citations_of(place.lines.page_number, place.lines.page, place.nodes) if place else []
