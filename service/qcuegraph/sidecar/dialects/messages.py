"""Anthropic's /v1/messages."""

from qcuegraph.sidecar.conversation import Attachment, Conversation, Json
from qcuegraph.sidecar.dialects.chat_completions import text_part
from qcuegraph.sidecar.dialects.parsing import PartFormat, as_base64, error_type, parse_conversation
from qcuegraph.views.draw import View

__all__ = ["error_body", "image_part", "parse", "text_part"]


def parse(body: Json) -> Conversation:
    return parse_conversation(body, body.get("system"), body["messages"], _PARTS)


def image_part(view: View, like: Attachment | None = None) -> Json:
    part: Json = like.part if like else {"type": "image", "source": {"type": "base64"}}
    return part | {"source": part["source"] | {"media_type": view.media_type, "data": view.as_base64()}}


def error_body(status: int, code: str, message: str) -> Json:
    """This dialect's errors have no place for `code`."""
    return {"type": "error", "error": {"type": error_type(status), "message": message}}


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
