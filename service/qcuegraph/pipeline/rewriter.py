"""The sidecar's one rewrite: swaps each image of a request for its view, or says why it did not."""

import asyncio
import binascii
import logging
from dataclasses import dataclass

import orjson
import pybase64

from qcuegraph.errors import QCueGraphError
from qcuegraph.extraction.source import Source
from qcuegraph.pipeline.ingest import Ingest
from qcuegraph.pipeline.look import Look
from qcuegraph.pipeline.metrics import Metrics
from qcuegraph.pipeline.observer import Observer
from qcuegraph.pipeline.renderer import Renderer
from qcuegraph.reader.dialects import Dialect, LeaveAlone
from qcuegraph.schemas import MAX_QUESTION_CHARACTERS, Options
from qcuegraph.selection.prompt import find_question
from qcuegraph.selection.question import parse
from qcuegraph.selection.scope import scope_of
from qcuegraph.settings import Settings

MAX_IMAGES = 8
DRAW_S = 2.0  # allowed for the views, once the graphs are there

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    body: bytes
    action: str  # "rewritten" or "forwarded"; in shadow mode, "shadow" for what would have been rewritten
    reason: str
    tokens: tuple[int, int] | None = None  # estimated, before and after


class Rewriter:
    def __init__(
        self, ingest: Ingest, observer: Observer, renderer: Renderer, settings: Settings, metrics: Metrics
    ) -> None:
        self._ingest, self._observer, self._renderer = ingest, observer, renderer
        self._settings, self._metrics = settings, metrics
        self._told_of_unknown_model = False
        self._shadows: set[asyncio.Task[Outcome]] = set()

    async def rewrite(self, tenant: str, dialect: Dialect, body: bytes, mode: str, budget: int | None) -> Outcome:
        """Never raises: whatever goes wrong, the original goes out."""
        if mode == "off" or b"image" not in body:
            return self._counted(Outcome(body, "forwarded", "off" if mode == "off" else "no_image"))
        if mode == "rewrite":
            return await self._attempt(tenant, dialect, body, budget, shadow=False)
        if len(self._shadows) < self._settings.max_backlog:  # beside the request, which does not wait for it
            task = asyncio.create_task(self._attempt(tenant, dialect, body, budget, shadow=True))
            self._shadows.add(task)
            task.add_done_callback(self._shadows.discard)
        return Outcome(body, "forwarded", "shadow")

    def is_sure(self, look: Look) -> bool:
        return not look.evidence.is_full and (look.evidence.confidence or 0) >= self._settings.sidecar_confidence

    async def _attempt(self, tenant: str, dialect: Dialect, body: bytes, budget: int | None, shadow: bool) -> Outcome:
        try:
            with self._metrics.timing("rewrite"):
                return self._counted(await self._rewritten(tenant, dialect, body, budget, shadow))
        except LeaveAlone as skip:
            reason = skip.args[0]
        except TimeoutError:
            reason = "deadline"
        except QCueGraphError as error:
            reason = error.code
        except Exception:
            log.exception("A rewrite failed")
            reason = "internal_error"
        return self._counted(Outcome(body, "forwarded", reason))

    async def _rewritten(self, tenant: str, dialect: Dialect, body: bytes, budget: int | None, shadow: bool) -> Outcome:
        try:
            request = orjson.loads(body)
            turn = dialect.read(request)
            encoded, model = [dialect.encoded(part) for part in turn.images], str(request.get("model"))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise LeaveAlone("unknown_shape") from None
        if len(encoded) > MAX_IMAGES:
            raise LeaveAlone("many_images")
        question = find_question(turn.texts, turn.instructions)
        if question is None or len(question) > MAX_QUESTION_CHARACTERS:
            raise LeaveAlone("no_question")
        if (scope := scope_of(parse(question))) in ("global", "bare"):
            raise LeaveAlone("global_question" if scope == "global" else "unrecognised_question")
        options = Options(
            reader_profile=self._profile_name(model), max_image_tokens=budget and max(1, budget // len(encoded))
        )
        try:
            sources = [Source(pybase64.b64decode(text, validate=True)) for text in encoded]
        except (binascii.Error, ValueError):
            raise LeaveAlone("unknown_shape") from None

        # Shielded, so that a graph that is late is still finished for next time.
        glances = asyncio.gather(*(self._ingest.glance(tenant, source) for source in sources))
        glances.add_done_callback(lambda done: done.cancelled() or done.exception())
        async with asyncio.timeout(None if shadow else self._settings.sidecar_deadline_s):
            documents = await asyncio.shield(glances)
        async with asyncio.timeout(DRAW_S):
            # The detector is left out: no guess about a photograph is sure enough to make unseen.
            looks = [
                await self._observer.look(each, question, options.model_copy(update={"branch": "text"}))
                for each in documents
            ]
            tokens = self._saving(looks)
            self._metrics.count_tokens("shadow" if shadow else "sidecar", *tokens)
            if shadow:
                return Outcome(body, "shadow", looks[0].evidence.reason, tokens)
            for part, look in zip(turn.images, looks, strict=True):
                dialect.replace(part, await self._renderer.render(look))
        return Outcome(orjson.dumps(request), "rewritten", looks[0].evidence.reason, tokens)

    def _saving(self, looks: list[Look]) -> tuple[int, int]:
        """Tokens before and after. Every view must be a sure one."""
        for look in looks:
            if not self.is_sure(look):
                raise LeaveAlone(look.evidence.reason if look.evidence.is_full else "low_confidence")
        before, after = sum(look.page_tokens for look in looks), sum(look.plan.tokens for look in looks)
        if after >= before:
            raise LeaveAlone("no_saving")
        return before, after

    def _profile_name(self, model: str) -> str:
        if profile := self._observer.profiles.for_model(model):
            return profile.name
        if not self._told_of_unknown_model:
            self._told_of_unknown_model = True
            log.warning("Requests for a model with no known token rule are left alone. Set QCUEGRAPH_READER_PROFILE.")
        raise LeaveAlone("unknown_model")

    def _counted(self, outcome: Outcome) -> Outcome:
        self._metrics.sidecar.labels(outcome.action, outcome.reason).inc()
        return outcome
