import json

import pytest

from qcuegraph.reader.replies import parse_reply


@pytest.mark.parametrize(
    ("message", "finish_reason", "text", "fault"),
    [
        ({"content": " $1,284.50\n", "refusal": None}, "stop", "$1,284.50", None),
        ({"content": "$1,284.50"}, None, "$1,284.50", None),
        ({"content": "<think>Is it 963.60? No.</think>\n$1,284.50"}, "stop", "$1,284.50", None),
        ({"content": "Is it 963.60? No.\n</think>\n$1,284.50"}, "stop", "$1,284.50", None),
        ({"content": "$1,284.50", "reasoning_content": "Is it 963.60?"}, "stop", "$1,284.50", None),
        ({"content": [{"type": "thinking", "text": "Hm."}, {"type": "text", "text": "9"}, "6"]}, "stop", "96", None),
        ({"content": "The total is 1,28"}, "length", "", "cut_off"),
        ({"content": "The total is 1,28"}, "abort", "", "cut_off"),
        ({"content": "<think>The total may be 963.60"}, "stop", "", "cut_off"),
        ({"content": None, "reasoning": "The total may be"}, "length", "", "cut_off"),
        ({"content": None, "refusal": "I can't help with that."}, "stop", "", "refused"),
        ({"content": [{"type": "refusal", "refusal": "No."}]}, "stop", "", "refused"),
        ({"content": "The total is 1,28"}, "content_filter", "", "refused"),
        (None, "content_filter", "", "refused"),
        (None, "length", "", "cut_off"),
        ({"content": "The total is 1,28"}, "insufficient_system_resource", "", "cut_off"),
        ({"content": "Let me see. <think>Maybe 12"}, "stop", "", "cut_off"),
        ({"content": "[THINK]Maybe 12.[/THINK]96"}, "eos_token", "96", None),
        ({"content": "◁think▷Maybe 12.◁/think▷96"}, "STOP", "96", None),
        ({"content": None, "tool_calls": []}, "tool_calls", "", "empty"),
        ({"content": "<think>Hm.</think> "}, "stop", "", "empty"),
    ],
)  # fmt: skip
def test_only_a_finished_answer_is_taken_and_without_its_thoughts(message, finish_reason, text, fault):
    reply = parse_reply(json.dumps({"choices": [{"message": message, "finish_reason": finish_reason}]}).encode())
    assert (reply.text, reply.fault) == (text, fault)
