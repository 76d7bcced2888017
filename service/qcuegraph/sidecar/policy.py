"""Which of a request's images and PDFs become compact pages.

An attachment must get the same bytes in every later request of its conversation, or a prompt cache misses and a
thinking block is refused. So what becomes of it depends only on what the request held when it first came, and never
on a later turn, on load, or on anything stored.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from qcuegraph.pipeline.weights import need_classifier
from qcuegraph.question.appearance import Need
from qcuegraph.question.definitions import need_of_definition, need_of_model
from qcuegraph.sidecar.conversation import Attachment, Conversation, Turn
from qcuegraph.sidecar.files import Compaction
from qcuegraph.views.profiles import Profile

MAX_COST_SHARE = 0.8  # of the original's. Changing the caller's image is not worth a smaller saving

Obstacle = Literal[
    "not_inline",
    "screen_control",
    "unknown_model",
    "low_detail",
    "reader_options",
    "flat_rate",
    "citations",
    "native_pdf",
    "photo",
    "no_saving",
    "reader_limits",
]


@dataclass
class Decision:
    """What is to become of one attachment."""

    attachment: Attachment
    profile: Profile | None  # the reader's rule for it, with its `detail`
    budget: int | None  # its share of the caller's cap on tokens
    reason_to_leave: str | None  # an Obstacle, a Need or an error's code. None where it is to be compacted
    wanted_again_by: Turn | None = None  # a later turn that needs the original
    is_original_repeated: bool = False  # that turn is given it, which it is unless the reader would refuse that
    compaction: Compaction = field(default_factory=Compaction)  # once the file has been looked at

    @property
    def tokens_before(self) -> int:
        """0 where that cannot be told. A PDF that the reader could not have taken is not counted as a saving."""
        original = self.compaction.original_tokens
        return original if original is not None else self.tokens_after

    @property
    def tokens_after(self) -> int:
        original = self.compaction.original_tokens or 0
        if self.reason_to_leave:
            return original
        return self.compaction.tokens + (original if self.is_original_repeated else 0)


def decide(conversation: Conversation, profile: Profile | None, budget: int | None) -> list[Decision]:
    """The first step, from the request alone. `budget` caps the views of the attachments that came together."""
    need = _need_of_request(conversation)
    decisions: list[Decision] = []
    for turns in conversation.rounds:
        need = need or _need_of_turns(turns)
        user_turns = [turn for turn in turns if turn.role == "user"]
        if need and user_turns:
            _ask_for_originals(decisions, user_turns[-1])
        attachments = [attachment for turn in turns for attachment in turn.attachments]
        share = max(1, budget // len(attachments)) if budget and attachments else None
        for attachment in attachments:
            own_profile = profile.with_detail(attachment.detail) if profile else None
            reason = _obstacle(attachment, conversation, own_profile) or need
            decisions.append(Decision(attachment, own_profile, share, reason))
    return decisions


def reason_to_leave_file(compaction: Compaction, budget: int | None) -> str | None:
    """The second step, once a file has been compacted. The third is in `limits`."""
    if compaction.error_code:
        return compaction.error_code
    if compaction.is_photo:
        return "photo"
    if not compaction.pages:
        return "reader_limits"
    original_tokens = compaction.original_tokens
    if original_tokens is None:  # a PDF for a reader that takes none
        return None
    # The caller's cap comes before the least saving that is worth a change.
    is_needed_for_budget = budget is not None and compaction.tokens <= budget < original_tokens
    return None if is_needed_for_budget or compaction.tokens <= MAX_COST_SHARE * original_tokens else "no_saving"


def _ask_for_originals(earlier: Sequence[Decision], turn: Turn) -> None:
    """Only the first turn that needs them is given them. It stays in the conversation, and so do they."""
    for decision in earlier:
        if decision.profile and not decision.reason_to_leave and not decision.wanted_again_by:
            decision.wanted_again_by = turn
            is_refused = decision.attachment.kind == "pdf" and decision.profile.pdf_parts == "unsupported"
            decision.is_original_repeated = not is_refused


def _need_of_request(conversation: Conversation) -> Need | None:
    if conversation.makes_images:
        return "page_look"
    needs = (need_of_definition(definition, need_classifier()) for definition in conversation.definitions)
    return need_of_model(conversation.model) or next(filter(None, needs), None)


def _need_of_turns(turns: Sequence[Turn]) -> Need | None:
    """What the assistant or a tool says is about the document, and asks for nothing."""
    needs = (need_classifier().need_of("\n".join(turn.texts)) for turn in turns if turn.role in ("system", "user"))
    return next(filter(None, needs), None)


def _obstacle(attachment: Attachment, conversation: Conversation, profile: Profile | None) -> Obstacle | None:
    if attachment.base64 is None:
        return "not_inline"
    if profile is None:
        return "unknown_model"
    is_sized = conversation.has_image_options or attachment.is_sized_by_caller or attachment.detail == "original"
    is_pdf = attachment.kind == "pdf"
    holds: dict[Obstacle, bool] = {
        "screen_control": attachment.is_screenshot,
        "low_detail": attachment.detail == "low",
        "reader_options": is_sized,
        "flat_rate": profile.is_flat_rate and not is_pdf,
        "citations": attachment.wants_citations,
        "native_pdf": is_pdf and profile.pdf_parts == "keep",
    }
    return next((obstacle for obstacle in holds if holds[obstacle]), None)
