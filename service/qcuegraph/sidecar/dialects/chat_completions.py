"""OpenAI's /v1/chat/completions, which vLLM, Ollama and most gateways also speak."""

from collections import defaultdict

from qcuegraph.sidecar.conversation import Attachment, Conversation, Json
from qcuegraph.sidecar.dialects.parsing import (
    PartFormat,
    as_base64,
    error_type,
    has_sizing_fields,
    inline_base64,
    parse_conversation,
)
from qcuegraph.sidecar.replies import END_OF_STREAM, RelayedReply, ToolCall, UnfinishedReply, as_written, usage_from
from qcuegraph.views.draw import View

_PDF_URL = "data:application/pdf"
_PDF_IN_BASE64 = b"JVBERi"  # "%PDF"


def parse(body: Json) -> Conversation:
    return parse_conversation(body, body.get("system"), body["messages"], _PARTS)


def parse_reply(events: list[Json]) -> RelayedReply:
    """A stream's `delta` has the shape of a whole reply's `message`, so both are added up in the same way."""
    reply, calls, is_finished = RelayedReply(), defaultdict[int, ToolCall](ToolCall), END_OF_STREAM in events
    choices = [choice for event in events for choice in event.get("choices") or [] if not choice.get("index")]
    for choice in choices:
        message = choice.get("message") or choice.get("delta") or {}
        reply.text += _text_in(message.get("content") or "") + (message.get("refusal") or "")
        older_form = [{"function": message["function_call"]}] if message.get("function_call") else []
        for place, given in enumerate(message.get("tool_calls") or older_form):
            call = calls[place if "message" in choice else given.get("index", place)]
            piece = given.get("function") or given.get("custom") or {}
            call.name = call.name or piece.get("name") or ""
            call.arguments += as_written(piece.get("arguments") or piece.get("input") or "")
        is_finished |= bool(choice.get("finish_reason"))
    if not choices or not is_finished or any(event.get("error") for event in events):
        raise UnfinishedReply
    usage: Json = next((event["usage"] for event in reversed(events) if event.get("usage")), {})
    reply.tool_calls = list(calls.values())
    reply.usage = usage_from(usage.get("prompt_tokens"), usage.get("completion_tokens"))
    return reply


def parse_image(part: Json) -> Attachment:
    """`image_url` is an object with the URL in it or, for Ollama and /v1/responses, the URL itself."""
    given = part.get("image_url") or ""
    image: Json = {"url": given, "detail": part.get("detail")} if isinstance(given, str) else given
    is_pdf = image["url"].startswith(_PDF_URL)  # LiteLLM takes a PDF in this form
    return Attachment(
        "pdf" if is_pdf else "image",
        part,
        inline_base64(image["url"]),
        image.get("detail"),
        is_sized_by_caller=has_sizing_fields(part, image),
    )


def parse_file(part: Json) -> Attachment | None:
    """Its fields are under `file` or, in /v1/responses, in the part itself. Its bytes may lack the data URL's head."""
    file = part.get("file") or part
    data = file.get("file_data") or ""
    base64 = inline_base64(data) or as_base64(data)
    if base64 and not (data.startswith(_PDF_URL) or base64.startswith(_PDF_IN_BASE64)):
        return None
    wants_citations = bool((part.get("citations") or file.get("citations") or {}).get("enabled"))
    return Attachment(
        "pdf", part, base64 or None, title=str(file.get("filename") or ""), wants_citations=wants_citations
    )


def image_part(view: View, like: Attachment | None = None) -> Json:
    part: Json = dict(like.part) if like else {"type": "image_url", "image_url": {}}
    part.pop("uuid", None)  # vLLM would take it as the cache key of these other pixels
    if isinstance(part["image_url"], str):
        return part | {"image_url": view.as_data_url()}
    image = part["image_url"] | {"url": view.as_data_url()}
    if "format" in image:  # LiteLLM's name for the media type
        image["format"] = view.media_type
    return part | {"image_url": image}


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def error_body(status: int, code: str, message: str) -> Json:
    return {"error": {"message": message, "type": error_type(status), "param": None, "code": code}}


def _text_in(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part["type"] == "text")


_PARTS = PartFormat("text", {"image_url": parse_image, "file": parse_file})
