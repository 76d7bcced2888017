"""A reply from the reader, in the same terms whichever dialect it came in, and whether or not it was streamed."""

import json
from dataclasses import dataclass, field

from qcuegraph.sidecar.conversation import Json

END_OF_STREAM: Json = {"type": "[DONE]"}  # stands for the last line of a chat completion's stream, which is no JSON


class UnfinishedReply(ValueError):
    """The reply broke off, or holds an error."""


@dataclass
class ToolCall:
    name: str = ""
    arguments: str = ""  # as the reader wrote them


@dataclass(frozen=True)
class ReportedUsage:
    """The reader's own count of tokens."""

    input: int  # with those that a prompt cache held
    output: int


@dataclass
class RelayedReply:
    """What the reader said, without its reasoning. Of several choices, it is the first."""

    text: str = ""
    tool_calls: list[ToolCall] = field(default_factory=list)
    usage: ReportedUsage | None = None


def events_in(body: bytes) -> list[Json]:
    """The events of a stream. A reply that was not streamed is a single one. Raises ValueError for anything else."""
    if body.lstrip().startswith(b"{"):
        return [json.loads(body), END_OF_STREAM]
    data = [line.removeprefix(b"data:").strip() for line in body.splitlines() if line.startswith(b"data:")]
    return [END_OF_STREAM if each == b"[DONE]" else json.loads(each) for each in data if each]


def as_written(arguments: object) -> str:
    """A call's arguments, which some servers give as an object and others as its text."""
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def usage_from(input_tokens: object, output_tokens: object) -> ReportedUsage | None:
    """None where the reader counted nothing."""
    if isinstance(input_tokens, int) and isinstance(output_tokens, int) and input_tokens > 0 and output_tokens >= 0:
        return ReportedUsage(input_tokens, output_tokens)
    return None
