"""OpenAI's /v1/responses. Its images and errors have the shape of chat completions'."""

from qcuegraph.sidecar.conversation import Conversation, Json
from qcuegraph.sidecar.dialects.chat_completions import error_body, parse_image, replace_image
from qcuegraph.sidecar.dialects.parsing import PartFormat, parse_conversation

__all__ = ["error_body", "parse", "replace_image"]

_PARTS = PartFormat(text_type="input_text", image_type="input_image", parse_image=parse_image)
_STORED_INPUTS = ("previous_response_id", "conversation", "prompt")


def parse(body: Json) -> Conversation:
    items = body["input"]
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    conversation = parse_conversation(body, body.get("instructions"), items, _PARTS)
    is_kept = body.get("store") is not False  # a response is stored unless the caller says not to
    conversation.is_stored = is_kept or any(body.get(name) for name in _STORED_INPUTS)
    return conversation
