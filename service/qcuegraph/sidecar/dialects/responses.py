"""OpenAI's /v1/responses. Its images, files and errors have nearly the shape of chat completions'."""

from dataclasses import replace

from qcuegraph.sidecar.conversation import Attachment, Conversation, Json
from qcuegraph.sidecar.dialects import chat_completions
from qcuegraph.sidecar.dialects.chat_completions import error_body, parse_file, parse_image
from qcuegraph.sidecar.dialects.parsing import PartFormat, parse_conversation
from qcuegraph.views.draw import View

__all__ = ["error_body", "image_part", "parse", "text_part"]


def parse(body: Json) -> Conversation:
    items = body.get("input") or []  # a stored prompt needs none
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    conversation = parse_conversation(body, body.get("instructions"), items, _PARTS)
    conversation.is_stored |= body.get("store") is not False  # this dialect stores by default
    return conversation


def image_part(view: View, like: Attachment | None = None) -> Json:
    if like:
        return chat_completions.image_part(view, like)
    return {"type": "input_image", "image_url": view.as_data_url(), "detail": "auto"}


def text_part(text: str) -> Json:
    return {"type": "input_text", "text": text}


def _parse_screenshot(part: Json) -> Attachment:
    return replace(parse_image(part), is_screenshot=True)


_PARTS = PartFormat(
    "input_text", {"input_image": parse_image, "input_file": parse_file, "computer_screenshot": _parse_screenshot}
)
