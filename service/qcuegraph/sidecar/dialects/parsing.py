"""What the dialects have in common.

Gateways accept one vendor's fields in another's dialect, so fields outside the turns are sought under every name.
A part that is not understood is passed over. If it failed the whole request, earlier turns would lose their pages.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from qcuegraph.sidecar.conversation import Attachment, Conversation, Json, Turn, TurnRole

CACHE_MARKS = ("cache_control", "prompt_cache_breakpoint")
SHAPE_ERRORS = (LookupError, TypeError, AttributeError)  # that JSON of an unexpected shape gives

_ROLES: dict[object, TurnRole] = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}
_ERROR_TYPES = {401: "authentication_error", 404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error"}
_TOOL_FIELDS = ("tools", "functions")
_VENDOR_TOOL_FIELDS = ("mcp_servers", "web_search_options", "search_parameters", "plugins", "data_sources")
_SCHEMA_FIELDS = ("response_format", "output_format", "output_config", "text", "guided_json", "structured_outputs")
_REQUEST_SIZING_FIELDS = ("mm_processor_kwargs", "media_resolution", "vl_high_resolution_images")
_PART_SIZING_FIELDS = frozenset(["min_pixels", "max_pixels", "resized_width", "resized_height", "max_dynamic_patch"])
_CACHE_FIELDS = frozenset(
    [
        *CACHE_MARKS,
        *("prompt_cache_key", "prompt_cache_retention", "prompt_cache_options"),  # OpenAI
        *("cache_salt", "uuid"),  # vLLM, on a request and on an image
        *("cache_prompt", "cached_content", "cachePoint"),  # llama.cpp, Gemini and Bedrock
    ]
)
_STORAGE_FIELDS = ("store", "previous_response_id", "conversation", "background", "prompt", "container")
_THINKING_OFF: dict[str, object] = {  # each field that sets thinking, with the value that turns it off
    "thinking": {"type": "disabled"},
    "reasoning": {"effort": "none"},
    "reasoning_effort": "none",
    "enable_thinking": False,
    "think": False,
    "chat_template_kwargs": {"enable_thinking": False},
}
# These hold the turns, or say only how one reply is sampled, delivered and billed.
_PLAIN_FIELDS = """
    model messages input system instructions max_tokens max_completion_tokens max_output_tokens stop stop_sequences
    temperature top_p top_k min_p seed n frequency_penalty presence_penalty repetition_penalty logit_bias logprobs
    top_logprobs verbosity truncation modalities tool_choice parallel_tool_calls stream stream_options metadata user
    safety_identifier service_tier inference_geo anthropic_version
""".split()
_KNOWN_FIELDS = _CACHE_FIELDS.union(
    _PLAIN_FIELDS, _TOOL_FIELDS, _SCHEMA_FIELDS, _REQUEST_SIZING_FIELDS, _STORAGE_FIELDS, _THINKING_OFF
)
# Of messages and of their parts: what is said or shown, and calls to the caller's own tools.
_KNOWN_TYPES = frozenset(
    """
    message text input_text output_text refusal image image_url input_image file input_file document input_audio
    audio_url video_url search_result reasoning reasoning_text thinking redacted_thinking tool_use tool_result
    function_call function_call_output custom_tool_call custom_tool_call_output
    """.split()
)
_BASE64_MARK = ";base64,"
_MAX_DATA_URL_HEADER = 200  # characters in which that mark is sought


@dataclass(frozen=True)
class PartFormat:
    """How a dialect writes the parts of a message."""

    text_type: str
    parsers: Mapping[str, Callable[[Json], Attachment | None]]  # by a part's type. None for a file that is no PDF


def parse_conversation(body: Json, instructions: object, messages: Iterable[Json], parts: PartFormat) -> Conversation:
    """`instructions` is the content of a system turn that the dialect keeps outside its messages."""
    if instructions:
        messages = [{"role": "system", "content": instructions}, *messages]
    tools = body.get("tools") or []
    tool_types = [tool.get("type") for tool in tools]
    turns = [_parse_turn(message, parts) for message in messages]
    types = frozenset(name for turn in turns for name in _types_in(turn))
    return Conversation(
        model=str(body.get("model") or ""),
        turns=turns,
        definitions=[body[name] for name in (*_TOOL_FIELDS, *_SCHEMA_FIELDS) if body.get(name)],
        has_image_options=any(body.get(name) for name in _REQUEST_SIZING_FIELDS),
        makes_images="image_generation" in tool_types or "image" in (body.get("modalities") or []),
        uses_cache=_has_cache_field(body) or any(map(_is_marked_for_cache, turns)),
        thinks=_thinks(body),
        is_stored=any(body.get(name) for name in _STORAGE_FIELDS),
        has_vendor_tools=not all(map(_is_callers_tool, tools))
        or any(body.get(name) not in (None, []) for name in _VENDOR_TOOL_FIELDS),
        has_signed_thinking=_has_signed_thinking(turns, types),
        other_fields=frozenset(name for name in body.keys() - _KNOWN_FIELDS if body[name] not in (None, [], {})),
        other_types=types - _KNOWN_TYPES,
    )


def inline_base64(url: str) -> bytes | None:
    """The payload of a data URL. None for any other URL."""
    mark = url.find(_BASE64_MARK, 0, _MAX_DATA_URL_HEADER)
    return as_base64(url[mark + len(_BASE64_MARK) :]) if url.startswith("data:") and mark >= 0 else None


def as_base64(payload: str) -> bytes:
    """What is not ASCII is no base64 either, and the decoder skips it."""
    return payload.encode("ascii", errors="replace")


def has_sizing_fields(*objects: Json) -> bool:
    return any(not _PART_SIZING_FIELDS.isdisjoint(fields) for fields in objects)


def error_type(status: int) -> str:
    """The name that both vendors' APIs give an error of this status."""
    return _ERROR_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")


def _has_cache_field(fields: object) -> bool:
    return isinstance(fields, dict) and any(fields[name] not in (None, False) for name in _CACHE_FIELDS & fields.keys())


def _is_marked_for_cache(turn: Turn) -> bool:
    content = turn.message.get("content")
    return _has_cache_field(turn.message) or (isinstance(content, list) and any(map(_has_cache_field, content)))


def _is_callers_tool(tool: object) -> bool:
    """Anthropic's dialect may give such a tool no type."""
    match tool:
        case {"type": "namespace", "tools": list(tools)}:
            return all(map(_is_callers_tool, tools))
        case {"type": "function" | "custom"}:
            return True
    return isinstance(tool, dict) and not tool.get("type") and "input_schema" in tool


def _types_in(turn: Turn) -> list[str]:
    """The message's own, and its parts'. One that has tools of its own counts as of the type "tools"."""
    content = turn.message.get("content")
    typed = [turn.message, *(content if isinstance(content, list) else [content])]
    types = [str(each["type"]) for each in typed if isinstance(each, dict) and each.get("type")]
    return [*types, "tools"] if turn.message.get("tools") else types


def _has_signed_thinking(turns: list[Turn], types: frozenset[str]) -> bool:
    """Gateways put Claude's blocks in fields of their own."""
    is_in_field = any(turn.message.get("thinking_blocks") or turn.message.get("reasoning_details") for turn in turns)
    return is_in_field or not types.isdisjoint(["thinking", "redacted_thinking"])


def _thinks(body: Json) -> bool | None:
    settings = [body[name] != off for name, off in _THINKING_OFF.items() if body.get(name) not in (None, {})]
    return any(settings) if settings else None


def _parse_turn(message: Json, parts: PartFormat) -> Turn:
    turn = Turn(_role_of(message), message)
    content = message.get("content") or message.get("output")  # /v1/responses has a tool's result in the latter
    if isinstance(content, str):
        turn.texts.append(content)
    elif isinstance(content, list):
        turn.texts += [text for part in content if isinstance(text := _text_of(part, parts), str)]
        turn.attachments += _attachments_in(content, parts)
        own_attachments = sum(attachment.siblings is content for attachment in turn.attachments)
        turn.has_other_parts = len(content) > len(turn.texts) + own_attachments
    elif isinstance(content, dict) and content.get("type") == "computer_screenshot":  # it comes alone
        turn.attachments += _attachments_in([content], parts)
    elif content:
        turn.has_other_parts = True
    return turn


def _role_of(message: Json) -> TurnRole:
    if "role" in message:
        return _ROLES.get(message["role"], "tool")
    return "tool" if str(message.get("type")).endswith("_output") else "assistant"


def _attachments_in(content: list[Json], parts: PartFormat) -> list[Attachment]:
    found = []
    for part in content:
        with suppress(*SHAPE_ERRORS):
            # A tool's result has parts of its own, and so may a document that the caller put together.
            inner = (part.get("source") or part).get("content")
            if isinstance(inner, list):
                found += _attachments_in(inner, parts)
            elif part["type"] in parts.parsers and (attachment := parts.parsers[part["type"]](part)):
                attachment.siblings = content
                found.append(attachment)
    return found


def _text_of(part: object, parts: PartFormat) -> object:
    """Some servers take a bare string as a text part."""
    return part.get("text") if isinstance(part, dict) and part.get("type") == parts.text_type else part
