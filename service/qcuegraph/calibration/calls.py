"""The calls that a calibration makes to the reader, one at a time."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from PIL import Image

from qcuegraph.calibration.fitting import PROBE_SIZES, Costs
from qcuegraph.calibration.pages import CalibrationPage, draw_page
from qcuegraph.errors import ReaderBusy, ReaderFailed, ReaderTimeout
from qcuegraph.reader import guide
from qcuegraph.reader.prompt import Prompt
from qcuegraph.reader.replies import Reply
from qcuegraph.reader.showing_more import InvalidWish, offer, wish_in
from qcuegraph.reader.upstream import Reader
from qcuegraph.views.draw import View, as_png
from qcuegraph.views.token_rules import Size

PROBE_QUESTION = "Say OK."
UNANSWERED_QUESTION = "How much is the balance due? It is given on page 2."
SINGLE_CALLS = 3  # for the model's name, the cost of a probe's text alone, and the offer of another page
MAX_RETRIES = 10  # in a whole run, of calls that the reader was too busy for
DEFAULT_WAIT_S = 10  # where it does not say how long to wait
MAX_WAIT_S = 60


def max_calls(pages: int) -> int:
    """The most calls that a run with this many pages makes."""
    return SINGLE_CALLS + len(PROBE_SIZES) + pages + MAX_RETRIES


class Calls:
    """Asks the reader as /answer does, with its instruction and options."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._retries_left = MAX_RETRIES

    async def probe_costs(self) -> Costs:
        """What each probe adds to the prompt's tokens. One that the reader refuses, as too large, is left out."""
        first, *rest = PROBE_SIZES
        prompt_tokens = {first: await self._prompt_tokens(first)}  # an error here is not about the image's size
        try:
            text_tokens = (await self._ask([], PROBE_QUESTION)).prompt_tokens
        except ReaderFailed:
            return {}  # it takes no text without an image, so the image's share cannot be told
        if not text_tokens:
            return {}
        for size in rest:
            with suppress(ReaderFailed, ReaderTimeout):
                prompt_tokens[size] = await self._prompt_tokens(size)
        return {size: tokens - text_tokens for size, tokens in prompt_tokens.items() if tokens}

    async def replies(self, pages: Sequence[CalibrationPage]) -> dict[str, str]:
        """The reader's reply to each page's question, by the page's name."""
        return {page.name: (await self._ask([draw_page(page)], page.question)).text for page in pages}

    async def asks_for_more(self, size: Size) -> bool:
        """Whether it takes up the offer of another page, in the form that is offered, when it is shown a blank one."""
        paragraphs = [
            guide.what_is_shown([guide.Image(1, is_whole=True)], page_count=2),
            offer(2, has_other_pages=True, is_partial=False, regions_of_pages=1),
            UNANSWERED_QUESTION,
        ]
        reply = await self._ask([as_png(Image.new("L", size, "white"))], "\n\n".join(paragraphs))
        return wish_in(reply.text) not in (None, InvalidWish())

    async def _prompt_tokens(self, size: Size) -> int:
        return (await self._ask([as_png(Image.new("L", size, "white"))], PROBE_QUESTION)).prompt_tokens

    async def _ask(self, views: Sequence[View], question: str) -> Reply:
        while True:
            try:
                return await self._reader.ask(Prompt(views, question))
            except ReaderBusy as busy:
                if not self._retries_left:
                    raise
                self._retries_left -= 1
                asked_s = busy.retry_after or ""
                await asyncio.sleep(min(int(asked_s), MAX_WAIT_S) if asked_s.isdecimal() else DEFAULT_WAIT_S)
