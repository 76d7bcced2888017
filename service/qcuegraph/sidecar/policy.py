"""Which of a request's images and PDFs become compact pages, and which image may become a focused view.

An attachment must get the same bytes in every later request of its conversation, or a prompt cache misses and a
thinking block is refused. So what becomes of it depends only on what the request held when it first came, and never
on a later turn, on load, or on anything stored.

The one exception is a lookup in a single turn that nothing is bound to. It may get a focused view or only some of a
PDF's pages, and if a later turn does come, that request gets every compact page.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from qcuegraph.pipeline.weights import need_classifier, request_parser
from qcuegraph.question.appearance import Need
from qcuegraph.question.definitions import need_of_definition, need_of_model
from qcuegraph.question.pages import mentions_a_page
from qcuegraph.question.request import Request
from qcuegraph.schemas import MAX_QUESTION_CHARACTERS
from qcuegraph.selection import gate
from qcuegraph.selection.evidence import Selection, TextEvidence
from qcuegraph.sidecar.conversation import Attachment, Conversation, Turn
from qcuegraph.sidecar.files import Compaction, PageView
from qcuegraph.views.profiles import MAX_MODEL_NAME_CHARACTERS, Profile

MAX_COST_SHARE = 0.8  # of the original's. Changing the caller's image is not worth a smaller saving
_CLAUDE_THAT_THINKS_ONLY_IF_ASKED = re.compile(r"claude-([a-z]+-)?[34]\b")  # later ones may think by default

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


@dataclass(eq=False)
class Decision:
    """What is to become of one attachment."""

    attachment: Attachment
    profile: Profile | None  # the reader's rule for it, with its `detail`
    budget: int | None  # its share of the caller's cap on tokens
    reason_to_leave: str | None  # an Obstacle, a Need or an error's code. None where it is to be compacted
    wanted_again_by: Turn | None = None  # a later turn that needs the original
    is_original_repeated: bool = False  # that turn is given it, which it is unless the reader would refuse that
    compaction: Compaction = field(default_factory=Compaction)  # once the file has been looked at
    is_focused: bool = False  # its one page in `compaction` is a focused view

    def focus_on(self, view: PageView) -> None:
        """Sends this view in place of the compact page."""
        self.compaction, self.reason_to_leave, self.is_focused = replace(self.compaction, pages=[view]), None, True

    @property
    def what_is_sent(self) -> Literal["focus", "some_pages", "compact"]:
        return "focus" if self.is_focused else "some_pages" if self.compaction.lacks_pages else "compact"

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


@dataclass(frozen=True)
class Lookup:
    """A question that asks for a few values, with the one image or PDF that it is about."""

    question: str
    request: Request
    base64: bytes
    profile: Profile
    budget: int | None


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


def turn_to_warn(conversation: Conversation, profile: Profile | None) -> Turn | None:
    """The user's turn that needs the original of a page, where the reader's server may hold only the compact page.

    A need in the model, tools, schema or instructions is the application's own, so its earlier images went out as
    they came. A turn with a file of its own brings an original, and one with a tool's result is an agent's next step.
    """
    if not conversation.has_stored_turns or profile is None or profile.is_flat_rate or conversation.has_image_options:
        return None
    turns = next(filter(_need_of_turns, conversation.rounds), None)
    if not turns or any(turn.attachments or turn.role == "tool" for turn in turns):
        return None
    if _need_of_request(conversation) or _need_of_turns([turn for turn in turns if turn.role == "system"]):
        return None
    return next(turn for turn in reversed(turns) if turn.role == "user")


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


def lookup_to_focus(conversation: Conversation, decisions: Sequence[Decision]) -> Lookup | None:
    """The lookup whose file is worth reading, from the request alone. Where there is any doubt, there is none."""
    if len(decisions) != 1:
        return None
    (decision,) = decisions
    attachment, profile = decision.attachment, decision.profile
    if decision.reason_to_leave or not attachment.base64 or not profile:
        return None
    if not _is_one_plain_turn(conversation) or _may_be_depended_on(conversation, profile):
        return None
    question = "\n".join(text for turn in conversation.turns for text in turn.texts)
    if not question.strip() or len(question) > MAX_QUESTION_CHARACTERS:
        return None
    request = request_parser().understand(question)
    is_lookup = request.is_lookup if attachment.kind == "image" else _wants_one_value_from_any_page(request)
    return Lookup(question, request, attachment.base64, profile, decision.budget) if is_lookup else None


def _wants_one_value_from_any_page(request: Request) -> bool:
    """A page's chance is that of one value. And a prompt that mentions a page may mean only to rule it out."""
    return request.intent == "lookup" and len(request.fields) == 1 and not mentions_a_page(request)


def may_focus_file(decision: Decision) -> bool:
    """Once the file has been compacted: whether it is a page. One that is too full to compact can still be focused."""
    return decision.reason_to_leave in (None, "no_saving")


def sends_focused_view(selection: Selection, budget: int | None) -> bool:
    """The gate has decided how much to show. Of its focused views, the sidecar sends those of a document's text.

    A caller's budget may leave the page too small to read, so under one the view need not be as sure.
    """
    is_text = isinstance(selection.evidence, TextEvidence) and selection.page.content != "photo"
    if selection.strategy != "focus" or not is_text:
        return False
    if budget is not None:
        return selection.reason in ("anchored", "inferred", "token_budget")
    return selection.reason in ("anchored", "inferred") and gate.is_safe_as_only_view(selection)


def _is_one_plain_turn(conversation: Conversation) -> bool:
    """Whether the system's and the user's words say all that is wanted, and the image is the user's."""
    turns = conversation.turns
    if any(turn.role not in ("system", "user") or turn.has_other_parts for turn in turns):
        return False
    return not conversation.definitions and any(turn.role == "user" and turn.attachments for turn in turns)


def _may_be_depended_on(conversation: Conversation, profile: Profile) -> bool:
    """Whether a prompt cache, a thinking block or the reader's own history may be bound to this request's bytes."""
    thinks = _may_think_unasked(conversation.model, profile) if conversation.thinks is None else conversation.thinks
    return thinks or conversation.uses_cache or conversation.is_stored or bool(conversation.other_fields)


def _may_think_unasked(model: str, profile: Profile) -> bool:
    """Claude's thinking blocks are bound to all that came before them. An alias may stand for any Claude."""
    name = model[:MAX_MODEL_NAME_CHARACTERS].lower()
    is_claude = "claude" in name or "claude" in profile.name
    return is_claude and not _CLAUDE_THAT_THINKS_ONLY_IF_ASKED.search(name)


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
