"""What a chat completion says, or why it holds no answer."""

import re
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from qcuegraph.errors import ReaderFailed

Fault = Literal["cut_off", "refused", "empty"]

NOTES: dict[Fault, str] = {
    "cut_off": "The reader's reply was cut off before its end. Raise its token limit in QCUEGRAPH_READER_OPTIONS, "
    "or on its server.",
    "refused": "The reader refused to answer, or its content filter stopped the reply.",
    "empty": "The reader's reply was empty: it had no text.",
}

_NO_COMPLETION = "The reader's reply is not a chat completion in JSON with a message. Check QCUEGRAPH_READER_URL."

# How a `finish_reason` starts. Any other is taken for a reply that broke off, which has many names.
_FINISHED = ("stop", "eos", "eot", "end", "complete", "success", "finish", "normal", "tool", "function")
_FILTERED = ("content_filter", "refusal", "safety")
_THOUGHT_START = re.compile(r"<think(?:ing)?>|\[THINK]|◁think▷")
_THOUGHT_END = re.compile(r"</think(?:ing)?>|\[/THINK]|◁/think▷")


@dataclass(frozen=True)
class Reply:
    """The reader's answer, with its own count of tokens. One with a fault has no text: half a number is a wrong one."""

    text: str
    prompt_tokens: int
    completion_tokens: int
    fault: Fault | None = None
    prompt_text: str = ""  # that it answers, as it was sent


class _Part(BaseModel):
    type: str = "text"
    text: str | None = None


class _Message(BaseModel):
    content: str | list[_Part | str] | None = None
    refusal: str | None = None

    @property
    def parts(self) -> list[_Part]:
        given = self.content if isinstance(self.content, list) else [self.content or ""]
        return [_Part(text=part) if isinstance(part, str) else part for part in given]


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = 0
    completion_tokens: int | None = 0


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1, fail_fast=True)
    usage: _Usage | None = None


def parse_reply(body: bytes) -> Reply:
    """Raises ReaderFailed for a body that is no chat completion."""
    try:
        completion = _Completion.model_validate_json(body)
    except ValidationError:
        raise ReaderFailed(_NO_COMPLETION) from None
    choice, usage = completion.choices[0], completion.usage or _Usage()
    message, finish_reason = choice.message or _Message(), (choice.finish_reason or "stop").lower()
    written = "".join(part.text or "" for part in message.parts if part.type in ("text", "output_text"))
    text = without_thoughts(written)
    fault = _fault_in(message, finish_reason, text)
    if fault == "empty" and choice.message is None:
        raise ReaderFailed(_NO_COMPLETION)
    return Reply("" if fault else text, usage.prompt_tokens or 0, usage.completion_tokens or 0, fault)


def without_thoughts(text: str) -> str:
    """What follows a model's thoughts. Their start is not sought, since some servers put it in the prompt."""
    return _THOUGHT_END.split(text)[-1].strip()


def is_still_thinking(text: str) -> bool:
    """For what `without_thoughts` has left."""
    return bool(_THOUGHT_START.search(text))


def _fault_in(message: _Message, finish_reason: str, text: str) -> Fault | None:
    if message.refusal or finish_reason.startswith(_FILTERED) or any(part.type == "refusal" for part in message.parts):
        return "refused"
    if not finish_reason.startswith(_FINISHED) or is_still_thinking(text):
        return "cut_off"
    return None if text else "empty"
