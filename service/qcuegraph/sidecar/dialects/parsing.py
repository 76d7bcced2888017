"""What the dialects have in common.

Gateways accept one vendor's fields in another's dialect, so fields outside the turns are sought under every name.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from qcuegraph.sidecar.conversation import Attachment, Conversation, Json, Turn, TurnRole

_ROLES: dict[object, TurnRole] = {"system": "system", "developer": "system", "user": "user"}
_ERROR_TYPES = {401: "authentication_error", 404: "not_found_error", 413: "request_too_large"}


@dataclass(frozen=True)
class PartFormat:
    """How a dialect writes the parts of a message."""

    text_type: str
    image_type: str
    parse_image: Callable[[Json], Attachment]


def parse_conversation(body: Json, instructions: object, messages: Iterable[Json], parts: PartFormat) -> Conversation:
    """`instructions` is the content of a system turn that the dialect keeps outside its messages."""
    if instructions:
        messages = [{"role": "system", "content": instructions}, *messages]
    return Conversation(
        model=str(body.get("model")),
        turns=[_parse_turn(message, parts) for message in messages],
        output_schema=_output_schema(body),
        has_tools=bool(body.get("tools") or body.get("functions")),
        uses_cache=bool(body.get("cache_control") or body.get("prompt_cache_key")),
        has_image_options=bool(body.get("mm_processor_kwargs")),
    )


def error_type(status: int) -> str:
    """The name that both vendors' APIs give an error of this status."""
    return _ERROR_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")


def _parse_turn(message: Json, parts: PartFormat) -> Turn:
    turn = Turn(_ROLES.get(message.get("role"), "other"), is_cache_marked=bool(message.get("cache_control")))
    content = message.get("content") or []
    if isinstance(content, str):
        turn.texts.append(content)
        return turn
    for part in content:
        if part["type"] == parts.text_type:
            turn.texts.append(_text_of(part))
        elif part["type"] == parts.image_type:
            turn.attachments.append(parts.parse_image(part))
        else:
            turn.attachments.append(Attachment("other", part))
        turn.is_cache_marked |= bool(part.get("cache_control"))
    return turn


def _text_of(part: Json) -> str:
    """A text part's text. Raises TypeError if it is anything else."""
    text = part["text"]
    if not isinstance(text, str):
        raise TypeError("a part's text is not a string")
    return text


def _output_schema(body: Json) -> object:
    for name in "output_format", "guided_json", "structured_outputs":
        if body.get(name):
            return body[name]
    formats = [
        body.get("response_format"),
        *((body.get(name) or {}).get("format") for name in ("text", "output_config")),
    ]
    return next((given for given in formats if given and given.get("type") != "text"), None)
