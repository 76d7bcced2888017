"""Which requests may be asked a second time. Where there is any doubt, a request is asked once."""

import re
from typing import Literal

from qcuegraph.sidecar.conversation import Conversation
from qcuegraph.views.profiles import MAX_MODEL_NAME_CHARACTERS

_MODEL_WITH_ITS_OWN_TOOLS = re.compile(r"\b(search|deep-research|online|sonar|compound)\b")

ReasonNotToRepeat = Literal["stored", "vendor_tools", "signed_thinking", "unknown_fields"]


def reason_not_to_repeat(conversation: Conversation) -> ReasonNotToRepeat | None:
    model = conversation.model[:MAX_MODEL_NAME_CHARACTERS].lower()
    holds: dict[ReasonNotToRepeat, bool] = {
        "stored": conversation.is_stored,
        "vendor_tools": conversation.has_vendor_tools or bool(_MODEL_WITH_ITS_OWN_TOOLS.search(model)),
        # Its signature is bound to the original images, so the reader would refuse it with any others.
        "signed_thinking": conversation.has_signed_thinking,
        "unknown_fields": conversation.has_other_fields,
    }
    return next((reason for reason in holds if holds[reason]), None)
