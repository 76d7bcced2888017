"""A reply is read alike in each dialect, streamed or whole."""

import json

import pytest

from qcuegraph.sidecar.dialects import DIALECTS
from qcuegraph.sidecar.replies import RelayedReply, ReportedUsage, ToolCall, UnfinishedReply, events_in

ARGUMENTS = '{"total": 5}'
PIECES = ARGUMENTS[:4], ARGUMENTS[4:]
EXPECTED = RelayedReply("Saved é", [ToolCall("save", ARGUMENTS)], ReportedUsage(1000, 9))

CHAT_USAGE = {"prompt_tokens": 1000, "completion_tokens": 9, "prompt_tokens_details": {"cached_tokens": 900}}
CHAT_CALL = {"id": "c", "type": "function", "function": {"name": "save", "arguments": ARGUMENTS}}
CLAUDE_USAGE = {"input_tokens": 60, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 40}
THOUGHT = {"type": "thinking", "thinking": "Hm", "signature": "c2ln"}
TOOL_USE = {"type": "tool_use", "id": "c", "name": "save", "input": {}}
RESPONSE = {
    "error": None,
    "output": [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm"}]},
        {"type": "message", "content": [{"type": "output_text", "text": "Saved é"}]},
        {"type": "function_call", "call_id": "c", "name": "save", "arguments": ARGUMENTS},
    ],
    "usage": {"input_tokens": 1000, "output_tokens": 9},
}


def chunk(index=0, finish_reason=None, **delta):
    return {"choices": [{"index": index, "delta": delta, "finish_reason": finish_reason}], "usage": None}


def block(index, start, *deltas):
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop", "index": index}


WHOLE = {
    "chat/completions": {
        "choices": [
            {"index": 0, "message": {"content": "Saved é", "reasoning_content": "Hm", "tool_calls": [CHAT_CALL]}},
            {"index": 1, "message": {"content": "Another choice"}},
        ],
        "usage": CHAT_USAGE,
    },
    "responses": RESPONSE,
    "messages": {
        "content": [THOUGHT, {"type": "text", "text": "Saved é"}, TOOL_USE | {"input": {"total": 5}}],
        "usage": CLAUDE_USAGE | {"output_tokens": 9},
    },
}
STREAMED = {
    "chat/completions": [
        chunk(role="assistant", content=None, reasoning_content="Hm"),
        chunk(content="Saved"),
        chunk(1, content="Another choice"),
        chunk(content=" é"),
        chunk(tool_calls=[{"index": 0, "id": "c", "function": {"name": "save", "arguments": ""}}]),
        *(chunk(tool_calls=[{"index": 0, "function": {"arguments": piece}}]) for piece in PIECES),
        chunk(finish_reason="tool_calls"),
        {"choices": [], "usage": CHAT_USAGE},
    ],
    "responses": [
        {"type": "response.created", "response": {"output": []}},
        {"type": "response.output_text.delta", "delta": "Saved é"},
        {"type": "response.completed", "response": RESPONSE},
    ],
    "messages": [
        {"type": "message_start", "message": {"content": [], "usage": CLAUDE_USAGE | {"output_tokens": 1}}},
        {"type": "ping"},
        *block(0, THOUGHT, {"type": "thinking_delta", "thinking": "m"}),
        *block(1, {"type": "text", "text": ""}, *({"type": "text_delta", "text": text} for text in ("Saved", " é"))),
        *block(2, TOOL_USE, *({"type": "input_json_delta", "partial_json": piece} for piece in PIECES)),
        {"type": "message_delta", "delta": {}, "usage": {"input_tokens": None, "output_tokens": 9}},
        {"type": "message_stop"},
    ],
}


def stream_of(events):
    lines = [f"event: any\r\ndata: {json.dumps(event, ensure_ascii=False)}\r\n\r\n" for event in events]
    return f": a comment\n\n{''.join(lines)}".encode(errors="backslashreplace")


def parsed(dialect, body):
    return DIALECTS[dialect.name].parse_reply(events_in(body))


def test_a_whole_reply(dialect):
    assert parsed(dialect, json.dumps(WHOLE[dialect.name], indent=1).encode()) == EXPECTED


def test_a_streamed_reply(dialect):
    assert parsed(dialect, stream_of(STREAMED[dialect.name])) == EXPECTED


@pytest.mark.parametrize("ending", [[], [{"type": "error", "error": {"message": "overloaded"}}]])
def test_a_stream_that_breaks_off_is_no_reply(dialect, ending):
    with pytest.raises(UnfinishedReply):
        parsed(dialect, stream_of(STREAMED[dialect.name][:-2] + ending))


def test_a_reader_that_counts_nothing_has_no_usage(dialect):
    assert parsed(dialect, json.dumps(WHOLE[dialect.name] | {"usage": None}).encode()).usage is None
