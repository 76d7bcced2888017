"""Shows the reader a view, checks its answer against the page, and asks again with more where it must."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

import numpy as np

from qcuegraph.errors import QCueGraphError
from qcuegraph.pipeline.documents import Document
from qcuegraph.pipeline.look import Look
from qcuegraph.pipeline.metrics import Metrics
from qcuegraph.pipeline.observer import Observer
from qcuegraph.pipeline.renderer import Renderer
from qcuegraph.pipeline.tasks import all_or_none
from qcuegraph.reader.citations import Shown, cite, is_refusal, is_supported
from qcuegraph.reader.upstream import Reply
from qcuegraph.schemas import Answer, Citation, Options, Usage
from qcuegraph.selection.scope import named_page
from qcuegraph.views.draw import View

QUESTIONS_AT_ONCE = 4
MAX_PAGES = 3  # shown for one lookup
RIVAL = 0.2  # of the best page's chance, from which a runner-up is shown too
MAX_WHOLE_PAGES = 8  # a document this short is shown whole for a question that needs all of it

Ask = Callable[[Sequence[View], str], Awaitable[Reply]]


class Answerer:
    def __init__(self, observer: Observer, renderer: Renderer, ask: Ask, metrics: Metrics) -> None:
        self._observer, self._renderer, self._ask, self._metrics = observer, renderer, ask, metrics

    async def answer_all(self, document: Document, questions: Sequence[str], options: Options) -> list[Answer]:
        """A few at a time. The first failure stops the rest."""
        turns = asyncio.Semaphore(QUESTIONS_AT_ONCE)

        async def in_turn(question: str) -> Answer:
            async with turns:
                return await self.answer(document, question, options)

        return await all_or_none(map(in_turn, questions))

    async def answer(self, document: Document, question: str, options: Options) -> Answer:
        first = await self._observer.look(document, question, options)
        observation, usage = first.observation(), Usage()

        looks, note = await self._pages_to_show(first, question, options)
        if not looks:
            return Answer(answer=None, note=note, observation=observation)
        answer, escalated = await self._read(looks, question, usage), False
        if options.escalate and _is_doubtful(answer, looks):
            wider = _within_budget(
                await self._look_at(document, [look.number for look in looks], question, options, view="full"), options
            )
            if all(look.plan.legible for look in wider) or not options.max_image_tokens:
                answer, escalated, looks = await self._read(wider, question, usage), True, wider
        self._metrics.answers.labels(str(escalated).lower()).inc()
        self._metrics.count_tokens("answer", sum(look.page_tokens for look in looks), usage.image_tokens)
        return Answer(
            answer=answer,
            note=note,
            citations=_citations(answer, looks),
            observation=observation,
            pages_shown=[look.number for look in looks],
            escalated=escalated,
            usage=usage,
        )

    async def _pages_to_show(self, first: Look, question: str, options: Options) -> tuple[list[Look], str | None]:
        """And a note, where the question may need more pages than one call can show."""
        document, reason = first.document, first.evidence.reason
        count = len(document.graph)
        spans = (
            len(first.pages) > 1
            and reason in ("whole_document", "global_question")
            and not named_page(first.question, count)
        )
        if spans and count <= MAX_WHOLE_PAGES:
            every = await self._look_at(document, range(1, count + 1), question, options, view="full")
            if len(_within_budget(every, options)) == count:
                return every, None
        if reason == "whole_document":
            return [], f"This question needs all {count} pages, more than one call can show. Ask a `page` at a time."
        rivals = [number for number, chance in first.pages[1:MAX_PAGES] if chance >= RIVAL * first.pages[0][1]]
        looks = _within_budget([first, *await self._look_at(document, rivals, question, options)], options)
        return looks, f"This answer is from `pages_shown` alone, not from all {count} pages." if spans else None

    async def _look_at(
        self, document: Document, numbers: Sequence[int], question: str, options: Options, **changes: object
    ) -> list[Look]:
        changed = [options.model_copy(update={"page": number, **changes}) for number in numbers]
        return [await self._observer.look(document, question, each) for each in changed]

    async def _read(self, looks: list[Look], question: str, usage: Usage) -> str:
        views = [await self._renderer.render(look) for look in looks]
        try:
            with self._metrics.timing("reader"):
                reply = await self._ask(views, question)
        except QCueGraphError as error:
            self._metrics.reader_errors.labels(error.code).inc()
            raise
        usage.calls += 1
        usage.prompt_tokens += reply.prompt_tokens
        usage.completion_tokens += reply.completion_tokens
        usage.total_tokens += reply.prompt_tokens + reply.completion_tokens
        usage.image_tokens += sum(look.plan.tokens for look in looks)
        return reply.text


def _within_budget(looks: list[Look], options: Options) -> list[Look]:
    """The cap is on a call, so later pages go first."""
    while options.max_image_tokens and sum(look.plan.tokens for look in looks) > options.max_image_tokens:
        looks = looks[:-1]
    return looks


def _shown(look: Look) -> Shown:
    page, evidence = look.page, look.evidence
    if look.plan.kind == "packed":
        nodes = {piece for piece in evidence.pieces if piece < len(page)}
    else:
        middles = (page.boxes[: len(page), :2] + page.boxes[: len(page), 2:]) / 2
        nodes = set(
            np.flatnonzero(((middles >= evidence.box[:2]) & (middles <= evidence.box[2:])).all(axis=1)).tolist()
        )
    return Shown(look.number, page, nodes, evidence.scores.tolist() if evidence.branch == "text" else [0.0] * len(page))


def _is_doubtful(answer: str, looks: list[Look]) -> bool:
    if all(look.evidence.is_full for look in looks):
        return False
    if is_refusal(answer):
        return True
    return (
        looks[0].page.content != "photo"
        and looks[0].evidence.branch == "text"
        and not is_supported(answer, looks[0].question, list(map(_shown, looks)))
    )


def _citations(answer: str, looks: list[Look]) -> list[Citation]:
    # A count or a sum is worked out, so a line that prints the same digits is not its source.
    if looks[0].evidence.reason in ("global_question", "whole_document") and not any(map(str.isalpha, answer)):
        return []
    found = cite(answer, looks[0].question, list(map(_shown, looks)))
    if found is None:
        return []
    view, nodes = found
    return [Citation(page=view.number, box=view.page.box_of[node], text=view.page.texts[node]) for node in nodes]
