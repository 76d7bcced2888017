"""Makes the views for one call to the reader, within the reader's limits and the caller's cap."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from qcuegraph.concurrency import all_or_none
from qcuegraph.errors import InvalidRequest
from qcuegraph.ingest.documents import Document
from qcuegraph.pipeline.observation import PlannedObservation
from qcuegraph.pipeline.observer import Observer
from qcuegraph.pipeline.oversized import work_on
from qcuegraph.pipeline.planner import Planner, whole_page_view
from qcuegraph.pipeline.renderer import Renderer
from qcuegraph.question.request import Request
from qcuegraph.reader.showing_more import PagesWanted, PhraseWanted, RegionWanted, Wish
from qcuegraph.schemas import Options, ViewChoice
from qcuegraph.selection import closeups, gate
from qcuegraph.selection.evidence import Evidence, Selection
from qcuegraph.views import locating
from qcuegraph.views.draw import View
from qcuegraph.views.profiles import Profile

PAGES_AT_ONCE = 4  # that are measured and drawn
SHARP_FONTS, MIN_SHARP_TEXT_PX = 2, 14  # a close-up's lines are this many times the reader's font size, or this high
MAX_PAGES_FOR_PHRASE = 3
MIN_CHANCE_OF_PHRASE = 0.1  # for a further page to be shown for it


class ShownView(NamedTuple):
    observation: PlannedObservation
    view: View

    @property
    def page_number(self) -> int:
        return self.observation.page_number

    @property
    def is_whole_page(self) -> bool:
        return self.observation.selection.is_whole_page


Shown = list[ShownView]  # the images of one call
ProfileOfReader = Callable[[str | None], Awaitable[Profile]]  # given the one that a request names, if it does


def image_tokens(shown: Shown) -> int:
    return sum(each.observation.plan.tokens for each in shown)


def page_tokens(shown: Shown) -> int:
    """What the pages would cost as they are."""
    return sum({each.page_number: each.observation.page_tokens for each in shown}.values())


def page_numbers(shown: Shown) -> list[int]:
    return list(dict.fromkeys(each.page_number for each in shown))


@dataclass(frozen=True)
class Showing:
    """Views of one document, for one question and one reader."""

    observer: Observer
    renderer: Renderer
    document: Document
    question: str
    options: Options
    profile: Profile
    page_cap: int | None = None  # on each page's tokens, in place of the options' cap

    @property
    def request(self) -> Request:
        return self.observer.understand(self.document, self.question)

    @property
    def page_count(self) -> int:
        return len(self.document.graph)

    async def drawn(self, observation: PlannedObservation) -> ShownView:
        return ShownView(observation, await self.renderer.render(observation))

    async def pages(self, numbers: Sequence[int], *, whole: bool = True, after: Shown | None = None) -> Shown:
        """As many of these pages as fit in a call, after the views that it has. Unless `whole`, each may be focused."""
        options = self.options
        if whole:
            options = options.model_copy(update={"view": whole_page_view(self.request, options), "branch": "text"})

        async def show(number: int) -> ShownView:
            of_page = options.model_copy(
                update={"page": number, "max_image_tokens": self.page_cap or options.max_image_tokens}
            )
            return await self.drawn(await self.observer.look(self.document, self.question, of_page, self.profile))

        shown = list(after or [])
        for start in range(0, len(numbers), PAGES_AT_ONCE):
            shown += await all_or_none(map(show, numbers[start : start + PAGES_AT_ONCE]))
            if not self._fits(shown):
                break
            await asyncio.sleep(0)  # so that other callers are served meanwhile
        return self.within_limits(shown)

    async def all_of(self, numbers: Sequence[int]) -> Shown:
        """These pages whole, or nothing if they do not all fit in one call."""
        shown = await self.pages(numbers) if len(numbers) <= self.profile.max_images else []
        return shown if len(shown) == len(numbers) else []

    async def all_of_within_cap(self, numbers: Sequence[int]) -> Shown:
        """The same, but pages that together cost more than the caller's cap are shrunk to share it."""
        shown, cap = await self.all_of(numbers), self.options.max_image_tokens
        if shown or not cap:
            return shown
        if cap < (least := len(numbers) * self.profile.smallest_view_tokens):
            raise InvalidRequest(
                f"max_image_tokens: {len(numbers)} pages share it, and under {self.profile.name} they cost at least "
                f"{least} tokens. Raise it, or ask for fewer `pages`."
            )
        return await replace(self, page_cap=cap // len(numbers)).all_of(numbers)

    async def every_page(self) -> Shown:
        return await self.all_of(range(1, self.page_count + 1))

    async def sharper(self, shown: Shown) -> Shown:
        """The same pages with larger text, or as they are if they would then not fit."""
        return await replace(self, profile=_sharp(self.profile)).all_of(page_numbers(shown)) or shown

    async def closeup_of_lines(self, whole_page: ShownView, nodes: Sequence[int]) -> ShownView:
        evidence = await work_on(self.document.graph, closeups.around_lines, whole_page.observation.page, nodes)
        return await self._closeup(whole_page.observation, evidence, "packed")

    async def granted(self, wish: Wish, shown: Shown, max_pages: int) -> Shown:
        """What the reader has asked for, having seen `shown`. Empty where that is nothing that can be shown."""
        match wish:
            case PagesWanted(numbers):
                return await self._pages_wanted(numbers or page_numbers(shown), shown, max_pages)
            case PhraseWanted(phrase):
                return self._beside(await self._phrase_wanted(phrase, shown), shown)
            case RegionWanted():
                return self._beside(await self._region_wanted(wish, shown), shown)
        return []

    def within_limits(self, shown: Shown) -> Shown:
        """Views are dropped from the end until the rest fit. Each was planned to fit alone."""
        while len(shown) > 1 and not self._fits(shown):
            shown = shown[:-1]
        return shown

    def _fits(self, shown: Shown) -> bool:
        profile, cap = self.profile, self.options.max_image_tokens
        long_sides = [max(each.observation.plan.size) for each in shown]
        return (
            image_tokens(shown) <= min(profile.max_call_tokens, cap or profile.max_call_tokens)
            and profile.takes_images(long_sides)
            and profile.takes_bytes(sum(each.view.encoded_bytes for each in shown))
        )

    def _beside(self, wanted: Shown, shown: Shown) -> Shown:
        """The reader keeps nothing from call to call. So what it saw is shown again, as far as there is room."""
        kept = [each for each in shown if all(each.view != other.view for other in wanted)]
        fitting = self.within_limits(wanted + kept) if wanted else []
        return fitting[len(wanted) :] + fitting[: len(wanted)]

    async def _pages_wanted(self, numbers: Sequence[int], shown: Shown, max_pages: int) -> Shown:
        """To ask only for pages that were shown whole is to ask for them sharper."""
        allowed = [self.options.page] if self.options.page else range(1, self.page_count + 1)
        numbers = [number for number in numbers if number in allowed][:max_pages]
        is_nothing_new = set(numbers) <= {each.page_number for each in shown if each.is_whole_page}
        return await (replace(self, profile=_sharp(self.profile)) if is_nothing_new else self).pages(numbers)

    async def _phrase_wanted(self, phrase: str, shown: Shown) -> Shown:
        """The phrase close up on a page that the reader has seen, and any other page that is likely to have it."""
        options = self.options.model_copy(update={"gate": False, "view": "auto", "policy": "auto"})
        names_a_thing = all(each.observation.page.content == "photo" for each in shown)
        sought = phrase if names_a_thing else f'"{phrase}"'  # in quotes, no word is taken for a question's framing
        found = await self.observer.look(self.document, sought, options, self.profile)
        if not gate.has_found_phrase(found.selection):
            return []
        best, *others = found.selection.pages.ranked[:MAX_PAGES_FOR_PHRASE]
        likely = [best, *(page for page in others if page.probability >= MIN_CHANCE_OF_PHRASE)]
        unseen = [page.number for page in likely if page.number not in page_numbers(shown)]
        if best.number in unseen:
            return await self.pages(unseen)
        return await self.pages(unseen, after=[await self._closeup(found, found.selection.evidence, "packed")])

    async def _region_wanted(self, wish: RegionWanted, shown: Shown) -> Shown:
        pointed_at = [each.observation for each in shown if locating.can_be_pointed_at(each.observation.plan)]
        meant = [each for each in pointed_at if wish.page_number in (each.page_number, None)]
        is_clear = len({each.page_number for each in meant}) == 1
        box = locating.box_on_page(meant[0].plan, meant[0].page.frame, wish.shares) if is_clear else None
        if box is None:
            return []
        evidence = closeups.around_region(meant[0].page, box, meant[0].selection.evidence.scores)
        return [await self._closeup(meant[0], evidence, "window")]

    async def _closeup(self, of_page: PlannedObservation, evidence: Evidence, view: ViewChoice) -> ShownView:
        """It never costs more than its page as it is, unless that is less than any view costs."""
        budget = self.options.max_image_tokens or max(of_page.page_tokens, self.profile.smallest_view_tokens)
        planner = Planner(self.document, _sharp(self.profile), Options(view=view, max_image_tokens=budget))
        selection = Selection(of_page.selection.pages, evidence, "requested")
        return await self.drawn(await work_on(self.document.graph, planner.plan_as_it_is, self.request, selection))


def _sharp(profile: Profile) -> Profile:
    """The same reader, as if it needed larger text."""
    text_px = max(SHARP_FONTS * profile.font_px, MIN_SHARP_TEXT_PX)
    return replace(profile, font_px=text_px, text_px=text_px, page_text_px=max(text_px, profile.page_text_px))
