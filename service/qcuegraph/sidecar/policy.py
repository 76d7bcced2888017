"""Which of a request's images and PDFs become compact pages.

An attachment must get the same bytes in every later request of its conversation, or a prompt cache misses and a
thinking block is refused. So what becomes of it depends only on what the request held when it first came, and never
on a later turn, on load, or on anything stored.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import orjson

from qcuegraph.question.appearance import Need, need_for_original, need_of_definition, need_of_model
from qcuegraph.settings import MB
from qcuegraph.sidecar.conversation import Attachment, Conversation, Turn
from qcuegraph.sidecar.files import Compaction
from qcuegraph.views.profiles import Profile

MAX_COST_SHARE = 0.8  # of the original's. Changing the caller's image is not worth a smaller saving

Obstacle = Literal[
    "not_inline",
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
    wanted_again_by: Turn | None = None  # a later turn that needs the original, and so is given it too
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
        return self.compaction.tokens + (original if self.wanted_again_by else 0)


def decide(conversation: Conversation, profile: Profile | None, budget: int | None) -> list[Decision]:
    """The first step, from the request alone. `budget` caps the views of the attachments that came together."""
    need = _need_of_request(conversation)
    decisions: list[Decision] = []
    for turns in conversation.rounds:
        if not need and (need := _need_of_turns(turns)):
            last_user_turn = next((each for each in reversed(turns) if each.role == "user" and each.texts), None)
            for earlier in decisions:
                # A reader that takes no PDFs would refuse one.
                is_refused = earlier.attachment.kind == "pdf" and profile and profile.pdf_parts == "unsupported"
                earlier.wanted_again_by = None if is_refused else last_user_turn
        attachments = [attachment for turn in turns for attachment in turn.attachments]
        share = max(1, budget // len(attachments)) if budget and attachments else None
        for attachment in attachments:
            own_profile = profile.with_detail(attachment.detail) if profile else None
            reason = _obstacle(attachment, conversation, own_profile) or need
            decisions.append(Decision(attachment, own_profile, share, reason))
    return decisions


def reason_to_leave_file(compaction: Compaction) -> Obstacle | None:
    """The second step, once a file has been compacted. A reader that takes no PDFs has nothing to compare with."""
    if not compaction.pages:
        return "reader_limits"
    if compaction.is_photo:
        return "photo"
    if compaction.original_tokens is not None and compaction.tokens > MAX_COST_SHARE * compaction.original_tokens:
        return "no_saving"
    return None


def keep_within_limits(decisions: Sequence[Decision], profile: Profile, body_bytes: int) -> None:
    """The last step. Where PDFs' pages would make the request one that the reader refuses, the latest stay PDFs."""
    for decision in reversed(decisions):
        if decision.attachment.kind == "pdf" and not decision.reason_to_leave:
            if _is_within_limits(decisions, profile, body_bytes):
                return
            decision.reason_to_leave = "reader_limits"


def _need_of_request(conversation: Conversation) -> Need | None:
    if conversation.makes_images:
        return "page_look"
    needs = (need_of_definition(orjson.dumps(definition).decode()) for definition in conversation.definitions)
    return need_of_model(conversation.model) or next(filter(None, needs), None)


def _need_of_turns(turns: Sequence[Turn]) -> Need | None:
    """What the assistant or a tool says is about the document, and asks for nothing."""
    needs = (need_for_original("\n".join(turn.texts)) for turn in turns if turn.role in ("system", "user"))
    return next(filter(None, needs), None)


def _obstacle(attachment: Attachment, conversation: Conversation, profile: Profile | None) -> Obstacle | None:
    if attachment.base64 is None:
        return "not_inline"
    if profile is None:
        return "unknown_model"
    is_sized = conversation.has_image_options or attachment.is_sized_by_caller or attachment.detail == "original"
    is_pdf = attachment.kind == "pdf"
    holds: dict[Obstacle, bool] = {
        "low_detail": attachment.detail == "low",
        "reader_options": is_sized,
        "flat_rate": profile.is_flat_rate and not is_pdf,
        "citations": attachment.wants_citations,
        "native_pdf": is_pdf and profile.pdf_parts == "keep",
    }
    return next((obstacle for obstacle in holds if holds[obstacle]), None)


def _is_within_limits(decisions: Sequence[Decision], profile: Profile, body_bytes: int) -> bool:
    long_sides = []
    for decision in decisions:
        attachment, compaction = decision.attachment, decision.compaction
        has_original = decision.reason_to_leave or decision.wanted_again_by
        if has_original and attachment.kind == "image":
            long_sides.append(compaction.original_long_px)
        if not has_original:
            body_bytes -= len(attachment.base64 or "")
        if not decision.reason_to_leave:
            long_sides += [page.long_px for page in compaction.pages]
            body_bytes += compaction.encoded_bytes
    is_crowded = len(long_sides) > profile.crowded_images and max(long_sides) > profile.crowded_long_px
    return len(long_sides) <= profile.max_images and body_bytes <= profile.max_request_mb * MB and not is_crowded
