"""Which requests the sidecar rewrites, and with which views.

The caller cannot see what was left out, and a stream cannot be asked again. So a request is rewritten only if it is
one lookup that nothing later depends on, and the gate is sure of its evidence in every image.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from qcuegraph.ingest.documents import Document
from qcuegraph.pipeline.observation import PlannedObservation
from qcuegraph.pipeline.observer import Observer
from qcuegraph.question.prompt import read_prompt
from qcuegraph.question.request import understand
from qcuegraph.schemas import MAX_QUESTION_CHARACTERS, Options
from qcuegraph.selection import gate
from qcuegraph.selection.evidence import Reason
from qcuegraph.sidecar.conversation import Conversation
from qcuegraph.views.profiles import Profiles

MAX_IMAGES = 8

Obstacle = Literal[
    "unknown_shape",
    "no_image",
    "multi_turn",
    "other_media",
    "cache_marked",
    "tools",
    "structured_output",
    "stored_response",
    "low_detail",
    "reader_options",
    "not_inline",
    "many_images",
    "no_question",
    "unknown_model",
]

log = logging.getLogger(__name__)


class LeaveAlone(Exception):
    """The request must go out as it came."""

    def __init__(self, reason: Obstacle | Reason) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True)
class Lookup:
    """The one question that a conversation asks of each of its images."""

    question: str
    options: Options


class ImageTokens(NamedTuple):
    """The estimated cost of a request's images as they came, and as views."""

    before: int
    after: int


@dataclass(frozen=True)
class Rewrite:
    """A view for each of the user's images, in their order."""

    observations: list[PlannedObservation]

    @property
    def reason(self) -> Reason:
        return self.observations[0].selection.reason

    @property
    def tokens(self) -> ImageTokens:
        return ImageTokens(
            before=sum(observation.page_tokens for observation in self.observations),
            after=sum(observation.plan.tokens for observation in self.observations),
        )


class SidecarPolicy:
    """Decides in two steps, since reading an image is dear. Either step may raise LeaveAlone."""

    def __init__(self, observer: Observer, profiles: Profiles, min_confidence: float) -> None:
        self._observer, self._profiles, self._min_confidence = observer, profiles, min_confidence
        self._has_warned_of_unknown_model = False

    def find_lookup(self, conversation: Conversation, budget: int | None = None) -> Lookup:
        """The first step, from the request alone. `budget` is a cap on the tokens of all views together."""
        if obstacle := _obstacle(conversation):
            raise LeaveAlone(obstacle)
        question = _only_question(conversation)
        if doubt := gate.reason_to_forward_question(understand(question)):
            raise LeaveAlone(doubt)
        options = Options(
            reader_profile=self._profile_name(conversation.model),
            max_image_tokens=max(1, budget // len(conversation.user_images)) if budget else None,
            branch="text",  # no guess about a photograph is sure enough to make unseen
        )
        return Lookup(question, options)

    async def choose_views(self, lookup: Lookup, images: Sequence[Document]) -> Rewrite:
        """The second step, once the user's images are read. Each gets a view, or none does."""
        rewrite = Rewrite([await self._observer.look(image, lookup.question, lookup.options) for image in images])
        selections, tokens = [observation.selection for observation in rewrite.observations], rewrite.tokens
        if doubt := gate.reason_to_forward_images(selections, self._min_confidence, tokens.after, tokens.before):
            raise LeaveAlone(doubt)
        return rewrite

    def _profile_name(self, model: str) -> str:
        if profile := self._profiles.for_model(model):
            return profile.name
        if not self._has_warned_of_unknown_model:
            self._has_warned_of_unknown_model = True
            log.warning("Requests for a model with no known token rule are left alone. Set QCUEGRAPH_READER_PROFILE.")
        raise LeaveAlone("unknown_model")


def _obstacle(conversation: Conversation) -> Obstacle | None:
    """The first thing about a request's form that rules out a view made for one question."""
    images = conversation.user_images
    turns = [turn for turn in conversation.turns if turn.role != "system"]
    holds: dict[Obstacle, bool] = {
        "no_image": not images,
        "multi_turn": len(turns) > 1,
        "other_media": len(conversation.attachments) > len(images),
        # A mark caches all that comes before it, so any mark in the user's turn may take in an image.
        "cache_marked": conversation.uses_cache or any(turn.is_cache_marked for turn in turns),
        "tools": conversation.has_tools,
        "structured_output": conversation.output_schema is not None,
        "stored_response": conversation.is_stored,
        "low_detail": any(image.detail == "low" for image in images),
        "reader_options": conversation.has_image_options,
        "not_inline": any(image.base64 is None for image in images),
        "many_images": len(images) > MAX_IMAGES,
    }
    return next((obstacle for obstacle in holds if holds[obstacle]), None)


def _only_question(conversation: Conversation) -> str:
    prompt = read_prompt(conversation.texts_of("user"), conversation.texts_of("system"))
    if len(prompt.questions) != 1 or prompt.asks_for_more or len(prompt.questions[0]) > MAX_QUESTION_CHARACTERS:
        raise LeaveAlone("no_question")
    return prompt.questions[0]
