"""The calls to the reader for one question or one schema, in each of which but the last it may ask to see more."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from qcuegraph.metrics import Metrics
from qcuegraph.pipeline.oversized import work_on
from qcuegraph.pipeline.showing import Showing, Shown, image_tokens, page_numbers, page_tokens
from qcuegraph.reader import guide
from qcuegraph.reader.prompt import Prompt
from qcuegraph.reader.replies import Reply
from qcuegraph.reader.showing_more import Wish, offer, wish_in, words_of_request
from qcuegraph.retrieval.pages import RetrievedPages
from qcuegraph.schemas import Call, SentView, Usage
from qcuegraph.values.printed import PrintedValues
from qcuegraph.views.locating import can_be_pointed_at

AskReader = Callable[[Prompt], Awaitable[Reply]]


@dataclass(frozen=True)
class Task:
    """What the reader is to do, whatever it is shown."""

    text: str
    instruction: str | None = None  # by default, the configured one
    response_format: dict[str, Any] | None = None
    max_pages: int = 8  # that it may ask for


class Rounds:
    """Makes one request's calls to the reader, and adds up what they cost."""

    def __init__(self, showing: Showing, ask: AskReader, metrics: Metrics) -> None:
        self._showing, self._ask, self._metrics = showing, ask, metrics
        self.usage = Usage()
        self.calls: list[Call] | None = [] if showing.options.show_calls else None
        self.may_offer = showing.options.escalate and showing.profile.asks_for_more
        self.has_chosen = False  # the reader has been shown something that it asked for
        self._has_offered = False

    async def outline(self, pages: RetrievedPages) -> str:
        showing, likeliest = self._showing, [page.number for page in pages.ranked]
        return await showing.observer.ask_graph(showing.document, guide.outline_of, showing.request, likeliest)

    async def ask_until_answered(self, task: Task, shown: Shown, offers: int, outline: str = "") -> tuple[Reply, Shown]:
        """The last reply, and what it was given. The reader may ask for more as many times as there are `offers`.

        A request that cannot be met gets the same pages whole, and no further offer.
        """
        for _ in range(offers if self.may_offer else 0):
            reply = await self._call(task, shown, [outline, self._offer(task, shown)], is_structured=False)
            self._has_offered = True
            wish = await self.wish_in(reply, shown)
            if wish is None:
                return reply, shown
            granted = await self._showing.granted(wish, shown, task.max_pages)
            if not granted:
                self.may_offer, shown = False, await self._showing.pages(page_numbers(shown))
                break
            self.has_chosen, shown, outline = True, granted, ""
        return await self.ask(task, shown), shown

    async def wish_in(self, reply: Reply, shown: Shown) -> Wish | None:
        """None where the reader was never told how to ask, or the words are printed, as a button's label may be."""
        words = words_of_request(reply.text) if self._has_offered else None
        if words is None or await work_on(self._showing.document.graph, _is_printed, words, shown):
            return None
        return wish_in(reply.text)

    async def ask(self, task: Task, shown: Shown) -> Reply:
        """One call, with no offer."""
        return await self._call(task, shown, [], is_structured=True)

    @property
    def is_escalated(self) -> bool:
        return self.usage.calls > 1

    def count_in_metrics(self, use: str, shown: Shown) -> None:
        """The answer, and what all of its calls cost, beside what the pages in the last would have."""
        self._metrics.answers.labels("true" if self.is_escalated else "false").inc()
        self._metrics.count_tokens(use, page_tokens(shown), self.usage.image_tokens)

    def _offer(self, task: Task, shown: Shown) -> str:
        showing = self._showing
        return offer(
            min(task.max_pages, showing.profile.max_images),
            has_other_pages=not showing.options.page and len(page_numbers(shown)) < showing.page_count,
            is_partial=not all(each.is_whole_page for each in shown),
            regions_of_pages=sum(can_be_pointed_at(each.observation.plan) for each in shown),
        )

    async def _call(self, task: Task, shown: Shown, preface: list[str], *, is_structured: bool) -> Reply:
        """Structured output would leave the reader no way to ask for more."""
        images = [guide.Image(each.page_number, each.is_whole_page) for each in shown]
        paragraphs = [guide.what_is_shown(images, self._showing.page_count), *preface, task.text]
        text, response_format = "\n\n".join(filter(None, paragraphs)), task.response_format if is_structured else None
        with self._metrics.timing("reader"):
            reply = await self._ask(Prompt([each.view for each in shown], text, task.instruction, response_format))
        self.usage.calls += 1
        self.usage.prompt_tokens += reply.prompt_tokens
        self.usage.completion_tokens += reply.completion_tokens
        self.usage.total_tokens += reply.prompt_tokens + reply.completion_tokens
        self.usage.image_tokens += image_tokens(shown)
        if self.calls is not None:
            views = await asyncio.to_thread(_as_sent, shown)
            self.calls.append(Call(views=views, prompt=reply.prompt_text, reply=reply.text))
        return reply


def _as_sent(shown: Shown) -> list[SentView]:
    return [
        SentView(page=seen.page_number, kind=seen.plan.kind, tokens=seen.plan.tokens, image=view.as_data_url())
        for seen, view in shown
    ]


def _is_printed(text: str, shown: Shown) -> bool:
    return any(PrintedValues(each.page_number, each.observation.page).find(text) for each in shown)
