"""OpenAI's /v1/responses. Its images, files and errors have nearly the shape of chat completions'."""

from dataclasses import replace

from qcuegraph.sidecar.conversation import Attachment, Conversation, Json
from qcuegraph.sidecar.dialects import chat_completions
from qcuegraph.sidecar.dialects.chat_completions import error_body, parse_file, parse_image
from qcuegraph.sidecar.dialects.parsing import PartFormat, parse_conversation
from qcuegraph.sidecar.replies import RelayedReply, ToolCall, UnfinishedReply, as_written, usage_from
from qcuegraph.views.draw import View

__all__ = ["error_body", "image_part", "parse", "parse_reply", "text_part"]

HISTORY_FIELDS = ("previous_response_id", "conversation")  # each names earlier turns that the reader's server holds


def parse(body: Json) -> Conversation:
    items = body.get("input") or []  # a stored prompt needs none
    if isinstance(items, str):  # short for this message, which takes its place so that a part can be added to it
        items = body["input"] = [{"role": "user", "content": items}]
    conversation = parse_conversation(body, body.get("instructions"), items, _PARTS)
    conversation.is_stored |= body.get("store") is not False  # this dialect stores by default
    conversation.has_stored_turns = any(body.get(name) for name in HISTORY_FIELDS)
    return conversation


def parse_reply(events: list[Json]) -> RelayedReply:
    """A stream's last event holds the whole response."""
    ends = (event["response"] for event in events if event.get("type") in ("response.completed", "response.incomplete"))
    response = events[0] if "output" in events[0] else next(ends, None)
    if not response or response.get("error"):
        raise UnfinishedReply
    items, usage = response["output"], response.get("usage") or {}
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    calls = [
        ToolCall(item["name"], as_written(item.get("arguments") or item.get("input") or ""))
        for item in items
        if item["type"] in ("function_call", "custom_tool_call")
    ]
    text = "".join(part.get("text") or part.get("refusal") or "" for part in parts)
    return RelayedReply(text, calls, usage_from(usage.get("input_tokens"), usage.get("output_tokens")))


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
