"""Which requests may be asked a second time. Where there is any doubt, a request is asked once."""

import logging
import re
from functools import lru_cache
from typing import Literal

from qcuegraph.sidecar.conversation import Conversation
from qcuegraph.views.profiles import MAX_MODEL_NAME_CHARACTERS

MAX_LOGGED_CHARACTERS = 60  # of a field's name

_MODEL_WITH_ITS_OWN_TOOLS = re.compile(r"\b(search|deep-research|online|sonar|compound)\b")
# Fields that the dialects do not read, and that only route a request, or shape its one reply.
_HARMLESS_FIELDS = frozenset(
    """
    include include_reasoning usage provider transforms function_call prediction max_tool_calls
    context_management guided_choice guided_regex guided_grammar grammar skip_special_tokens stop_token_ids min_tokens
    ignore_eos include_stop_str_in_output add_generation_prompt continue_final_message repeat_penalty typical_p priority
    keep_alive options format safety_settings
    """.split()
)

ReasonNotToRepeat = Literal["stored", "vendor_tools", "signed_thinking", "unknown_fields"]

log = logging.getLogger(__name__)


def reason_not_to_repeat(conversation: Conversation) -> ReasonNotToRepeat | None:
    model = conversation.model[:MAX_MODEL_NAME_CHARACTERS].lower()
    if conversation.is_stored:
        return "stored"
    if conversation.has_vendor_tools or _MODEL_WITH_ITS_OWN_TOOLS.search(model):
        return "vendor_tools"
    if conversation.has_signed_thinking:  # which the reader would refuse with any images but the originals
        return "signed_thinking"
    if unknown := (conversation.other_fields - _HARMLESS_FIELDS) | conversation.other_types:
        _log_once(min(unknown)[:MAX_LOGGED_CHARACTERS])
        return "unknown_fields"
    return None


@lru_cache(maxsize=256)
def _log_once(name: str) -> None:
    log.info(
        "The trial does not repeat requests with a field or type that it does not know",
        extra={"fields": {"name": name}},
    )
