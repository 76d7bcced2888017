"""Anthropic's /v1/messages."""

from qcuegraph.sidecar.conversation import Attachment, Conversation, Json
from qcuegraph.sidecar.dialects.chat_completions import text_part
from qcuegraph.sidecar.dialects.parsing import PartFormat, as_base64, error_type, parse_conversation
from qcuegraph.sidecar.replies import RelayedReply, ToolCall, UnfinishedReply, as_written, usage_from
from qcuegraph.views.draw import View

__all__ = ["error_body", "image_part", "parse", "parse_reply", "text_part"]


_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")  # none includes another


def parse(body: Json) -> Conversation:
    return parse_conversation(body, body.get("system"), body["messages"], _PARTS)


def parse_reply(events: list[Json]) -> RelayedReply:
    message = events[0] if "content" in events[0] else _streamed_message(events)
    blocks, usage = message["content"], message.get("usage") or {}
    calls = [
        ToolCall(block["name"], as_written(block.get("partial_json") or block["input"]))
        for block in blocks
        if block["type"] == "tool_use"
    ]
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    input_tokens = sum(usage.get(name) or 0 for name in _INPUT_COUNTS)
    return RelayedReply(text, calls, usage_from(input_tokens, usage.get("output_tokens")))


def image_part(view: View, like: Attachment | None = None) -> Json:
    part: Json = like.part if like else {"type": "image", "source": {"type": "base64"}}
    return part | {"source": part["source"] | {"media_type": view.media_type, "data": view.as_base64()}}


def error_body(status: int, code: str, message: str) -> Json:
    """This dialect's errors have no place for `code`."""
    return {"type": "error", "error": {"type": error_type(status), "message": message}}


def _streamed_message(events: list[Json]) -> Json:
    """A call's arguments are left as text, under `partial_json`."""
    blocks: dict[int, Json] = {}
    usage: Json = {}
    for event in events:
        match event["type"]:
            case "message_start" | "message_delta":  # the later one's counts are totals
                counts = event.get("message", event).get("usage") or {}
                usage |= {name: count for name, count in counts.items() if count}
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                block = blocks[event["index"]]
                for name in event["delta"].keys() & {"text", "partial_json"}:
                    block[name] = block.get(name, "") + event["delta"][name]
            case "message_stop":
                return {"content": list(blocks.values()), "usage": usage}
    raise UnfinishedReply


def _parse_image(part: Json) -> Attachment:
    return Attachment("image", part, _base64_of(part["source"]), part.get("detail"))


def _parse_document(part: Json) -> Attachment | None:
    if part["source"]["type"] in ("text", "content"):
        return None
    title = "\n".join(str(part[name]) for name in ("title", "context") if part.get(name))
    wants_citations = bool((part.get("citations") or {}).get("enabled"))
    return Attachment("pdf", part, _base64_of(part["source"]), title=title, wants_citations=wants_citations)


def _base64_of(source: Json) -> bytes | None:
    return as_base64(str(source["data"])) if source["type"] == "base64" else None


_PARTS = PartFormat("text", {"image": _parse_image, "document": _parse_document})
