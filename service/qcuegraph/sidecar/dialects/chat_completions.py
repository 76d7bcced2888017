"""OpenAI's /v1/chat/completions, which vLLM, Ollama and most gateways also speak."""

from qcuegraph.sidecar.conversation import Attachment, Conversation, Json
from qcuegraph.sidecar.dialects.parsing import PartFormat, error_type, parse_conversation
from qcuegraph.views.draw import View

_BASE64_MARK = ";base64,"
_MAX_DATA_URL_HEADER = 200  # characters in which that mark is sought


def parse(body: Json) -> Conversation:
    return parse_conversation(body, body.get("system"), body["messages"], _PARTS)


def parse_image(part: Json) -> Attachment:
    """`image_url` is an object with the URL in it or, for Ollama and /v1/responses, the URL itself."""
    image = part.get("image_url") or ""
    url, detail = (image, part.get("detail")) if isinstance(image, str) else (image["url"], image.get("detail"))
    mark = url.find(_BASE64_MARK, 0, _MAX_DATA_URL_HEADER)
    is_inline = url.startswith("data:") and mark >= 0
    return Attachment("image", part, url[mark + len(_BASE64_MARK) :] if is_inline else None, detail)


def replace_image(image: Attachment, view: View) -> None:
    part = image.part
    part.pop("uuid", None)  # vLLM would take it as the cache key of these other pixels
    if isinstance(part["image_url"], str):
        part["image_url"] = view.as_data_url()
    else:
        part["image_url"]["url"] = view.as_data_url()


def error_body(status: int, code: str, message: str) -> Json:
    return {"error": {"message": message, "type": error_type(status), "param": None, "code": code}}


_PARTS = PartFormat(text_type="text", image_type="image_url", parse_image=parse_image)
