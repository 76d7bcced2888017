"""The readers' wire formats: where a request keeps its images and its text, and what its errors look like."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import pybase64

from qcuegraph.views.draw import View

Json = dict[str, Any]
Skip = Literal[
    "no_image",
    "unknown_shape",
    "multi_turn",
    "not_inline",
    "cache_marked",
    "tools",
    "structured_output",
    "stored_response",
    "other_media",
    "low_detail",
    "reader_options",
]


class LeaveAlone(Exception):
    """The request must go out as it came. The one argument is the reason."""


@dataclass
class Turn:
    """A request that is a single turn from the user."""

    images: list[Json] = field(default_factory=list)  # the parts themselves, to be edited in place
    texts: list[str] = field(default_factory=list)
    instructions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Dialect:
    messages: str  # the field that holds them
    system: str  # and the one that holds instructions
    text_type: str
    image_type: str
    encoded: Callable[[Json], str]  # an image part's base64
    replace: Callable[[Json, View], None]
    forgets: Callable[[Json], bool] = lambda _: True  # whether the reader keeps no history of the request

    def read(self, body: Json) -> Turn:
        """Raises LeaveAlone, or for a shape that it does not know, LookupError, TypeError or AttributeError."""
        turn, roles = Turn(), []
        messages = [{"role": "system", "content": body.get(self.system) or []}, *body[self.messages]]
        others = False
        for message in messages:
            roles.append(message.get("role"))
            content = message.get("content") or []
            for part in [{"type": self.text_type, "text": content}] if isinstance(content, str) else content:
                if part["type"] == self.image_type and roles[-1] == "user":
                    turn.images.append(part)
                elif part["type"] == self.text_type:
                    (turn.texts if roles[-1] == "user" else turn.instructions).append(part["text"] + "")
                else:
                    others = True
        checks: dict[Skip, object] = {
            "no_image": not turn.images,
            "multi_turn": [role for role in roles if role not in ("system", "developer")] != ["user"],
            "other_media": others,
            "cache_marked": _marks_cache(body, messages, turn),
            "tools": body.get("tools") or body.get("functions"),
            "structured_output": _wants_structure(body),
            "stored_response": not self.forgets(body),
            "low_detail": any(_detail(part) == "low" for part in turn.images),
            "reader_options": body.get("mm_processor_kwargs"),
        }
        if reason := next((reason for reason, holds in checks.items() if holds), None):
            raise LeaveAlone(reason)
        return turn


def data_url(view: View) -> str:
    return f"data:{view.media_type};base64,{pybase64.b64encode_as_string(view.data)}"


def error_body(anthropic: bool, status: int, code: str, message: str) -> Json:
    kind = {401: "authentication_error", 404: "not_found_error", 413: "request_too_large"}.get(status)
    kind = kind or ("api_error" if status >= 500 else "invalid_request_error")
    if anthropic:
        return {"type": "error", "error": {"type": kind, "message": message}}
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def _marks_cache(body: Json, messages: list[Json], turn: Turn) -> bool:
    """A mark caches all that comes before it, so any mark in the user's turn may take in an image."""
    user = [message for message in messages if message.get("role") == "user"]
    parts = [part for message in user if isinstance(message["content"], list) for part in message["content"]]
    return (bool(turn.images) and any(each.get("cache_control") for each in [body, *user, *parts])) or bool(
        body.get("prompt_cache_key")
    )


def _wants_structure(body: Json) -> bool:
    formats = [
        body.get("response_format"),
        *((body.get(name) or {}).get("format") for name in ("text", "output_config")),
    ]
    named = (body.get(name) for name in ("output_format", "guided_json", "structured_outputs"))
    return any(named) or any(each and each.get("type") != "text" for each in formats)


def _detail(part: Json) -> object:
    image = part.get("image_url")
    return (image if isinstance(image, dict) else part).get("detail")


def _url_payload(part: Json) -> str:
    image = part.get("image_url") or ""
    url: str = image if isinstance(image, str) else image["url"]
    comma = url.find(";base64,", 0, 200)
    if not url.startswith("data:") or comma < 0:
        raise LeaveAlone("not_inline")
    return url[comma + len(";base64,") :]


def _replace_url(part: Json, view: View) -> None:
    part.pop("uuid", None)  # vLLM would take it as the cache key of these other pixels
    if isinstance(part["image_url"], str):
        part["image_url"] = data_url(view)
    else:
        part["image_url"]["url"] = data_url(view)


def _source_payload(part: Json) -> str:
    if part["source"]["type"] != "base64":
        raise LeaveAlone("not_inline")
    return str(part["source"]["data"])


def _replace_source(part: Json, view: View) -> None:
    part["source"] |= {"media_type": view.media_type, "data": pybase64.b64encode_as_string(view.data)}


def _response_forgets(body: Json) -> bool:
    return body.get("store") is False and not any(map(body.get, ("previous_response_id", "conversation", "prompt")))


DIALECTS = {
    "chat/completions": Dialect("messages", "system", "text", "image_url", _url_payload, _replace_url),
    "responses": Dialect(
        "input", "instructions", "input_text", "input_image", _url_payload, _replace_url, _response_forgets
    ),
    "messages": Dialect("messages", "system", "text", "image", _source_payload, _replace_source),
}
