"""Carries the policy out on a request's body: parses it, reads its images, and writes the views in their place."""

import asyncio
import logging
from dataclasses import dataclass
from functools import partial
from typing import Literal

import orjson
import pybase64

from qcuegraph.concurrency import InFlight
from qcuegraph.errors import QCueGraphError
from qcuegraph.extraction.source import Source
from qcuegraph.ingest.documents import Document
from qcuegraph.ingest.uploads import Ingest
from qcuegraph.metrics import Metrics
from qcuegraph.pipeline.renderer import Renderer
from qcuegraph.settings import Settings, SidecarMode
from qcuegraph.sidecar.conversation import Attachment
from qcuegraph.sidecar.dialects import Dialect
from qcuegraph.sidecar.policy import ImageTokens, LeaveAlone, SidecarPolicy

DRAW_TIMEOUT_S = 2.0  # for choosing and drawing the views, once the graphs are there

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Incoming:
    """A request on its way to the reader."""

    tenant: str
    dialect: Dialect
    body: bytes
    mode: SidecarMode
    budget: int | None  # the caller's cap on image tokens


@dataclass(frozen=True)
class Outcome:
    """The body to send on, and why."""

    body: bytes
    action: Literal["rewritten", "forwarded", "shadow"]  # "shadow" is for what would have been rewritten
    reason: str
    tokens: ImageTokens | None = None


class Rewriter:
    """Swaps a request's images for their views. Whatever goes wrong here, the original goes out."""

    def __init__(
        self, policy: SidecarPolicy, ingest: Ingest, renderer: Renderer, settings: Settings, metrics: Metrics
    ) -> None:
        self._policy, self._ingest, self._renderer = policy, ingest, renderer
        self._settings, self._metrics = settings, metrics
        self._shadows: InFlight[Outcome] = InFlight()
        self._reading: InFlight[list[Document]] = InFlight()

    async def rewrite(self, incoming: Incoming) -> Outcome:
        """Never raises. In shadow mode the work goes on beside the request, which does not wait for it."""
        if incoming.mode == "off":
            return self._counted(Outcome(incoming.body, "forwarded", "off"))
        if b"image" not in incoming.body:  # so that a text chat is not even parsed
            return self._counted(Outcome(incoming.body, "forwarded", "no_image"))
        if incoming.mode == "rewrite":
            return await self._rewrite_or_forward(incoming)
        if len(self._shadows) < self._settings.max_backlog:
            self._shadows.start(partial(self._rewrite_or_forward, incoming))
        return Outcome(incoming.body, "forwarded", "shadow")

    async def close(self) -> None:
        await asyncio.gather(self._shadows.cancel(), self._reading.cancel())

    async def _rewrite_or_forward(self, incoming: Incoming) -> Outcome:
        reason: str
        try:
            with self._metrics.timing("rewrite"):
                return self._counted(await self._rewrite(incoming))
        except LeaveAlone as decision:
            reason = decision.reason
        except TimeoutError:
            reason = "deadline"
        except QCueGraphError as error:
            reason = error.code
        except Exception:
            log.exception("A rewrite failed")
            reason = "internal_error"
        return self._counted(Outcome(incoming.body, "forwarded", reason))

    async def _rewrite(self, incoming: Incoming) -> Outcome:
        is_shadow = incoming.mode == "shadow"
        try:
            body = orjson.loads(incoming.body)
            conversation = incoming.dialect.parse(body)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise LeaveAlone("unknown_shape") from None
        lookup = self._policy.find_lookup(conversation, incoming.budget)
        images = conversation.user_images
        sources = list(map(_decoded, images))
        # Reading goes on past the deadline, so that a graph that is late is there next time.
        async with asyncio.timeout(None if is_shadow else self._settings.sidecar_deadline_s):
            documents = await self._reading.run(partial(self._read, incoming.tenant, sources))
        async with asyncio.timeout(DRAW_TIMEOUT_S):
            rewrite = await self._policy.choose_views(lookup, documents)
            self._metrics.count_tokens("shadow" if is_shadow else "sidecar", *rewrite.tokens)
            if is_shadow:
                return Outcome(incoming.body, "shadow", rewrite.reason, rewrite.tokens)
            for image, observation in zip(images, rewrite.observations, strict=True):
                incoming.dialect.replace_image(image, await self._renderer.render(observation))
        return Outcome(orjson.dumps(body), "rewritten", rewrite.reason, rewrite.tokens)

    async def _read(self, tenant: str, sources: list[Source]) -> list[Document]:
        return await asyncio.gather(*(self._ingest.ingest_graph_only(tenant, source) for source in sources))

    def _counted(self, outcome: Outcome) -> Outcome:
        self._metrics.sidecar.labels(outcome.action, outcome.reason).inc()
        return outcome


def _decoded(image: Attachment) -> Source:
    try:
        return Source(pybase64.b64decode(image.base64 or "", validate=True))
    except ValueError:
        raise LeaveAlone("unknown_shape") from None
