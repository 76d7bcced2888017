"""Anthropic's /v1/messages."""

from qcuegraph.sidecar.conversation import Attachment, Conversation, Json
from qcuegraph.sidecar.dialects.parsing import PartFormat, error_type, parse_conversation
from qcuegraph.views.draw import View


def parse(body: Json) -> Conversation:
    return parse_conversation(body, body.get("system"), body["messages"], _PARTS)


def replace_image(image: Attachment, view: View) -> None:
    image.part["source"] |= {"media_type": view.media_type, "data": view.as_base64()}


def error_body(status: int, code: str, message: str) -> Json:
    """This dialect's errors have no place for `code`."""
    return {"type": "error", "error": {"type": error_type(status), "message": message}}


def _parse_image(part: Json) -> Attachment:
    source = part["source"]
    base64 = str(source["data"]) if source["type"] == "base64" else None
    return Attachment("image", part, base64, part.get("detail"))


_PARTS = PartFormat(text_type="text", image_type="image", parse_image=_parse_image)
