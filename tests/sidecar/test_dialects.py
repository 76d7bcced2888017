import copy

import pytest

from qcuegraph.sidecar.dialects import DIALECTS
from qcuegraph.views.draw import View

URL = "data:image/png;base64,QUJD"
SCHEMA = {"type": "json_schema", "schema": {"type": "object"}}


def two_turns(first):
    return [
        {"role": "user", "content": first},
        {"role": "assistant", "content": "12.50"},
        {"role": "user", "content": "And the date?"},
    ]


# One conversation in each dialect, with much that the policy would refuse.
BODIES = {
    "chat/completions": {
        "messages": [
            {"role": "developer", "content": "Be brief."},
            *two_turns([
                {"type": "image_url", "image_url": {"url": URL}},
                {"type": "image_url", "image_url": {"url": "https://images.invalid/a.png"}},
                {"type": "file", "file": {"file_id": "f"}},
                {"type": "text", "text": "The total?"},
            ]),
        ],
        "response_format": SCHEMA,
    },
    "responses": {
        "instructions": "Be brief.",
        "input": two_turns([
            {"type": "input_image", "image_url": URL},
            {"type": "input_image", "file_id": "f"},
            {"type": "input_file", "file_id": "f"},
            {"type": "input_text", "text": "The total?"},
        ]),
        "text": {"format": SCHEMA},
    },
    "messages": {
        "system": [{"type": "text", "text": "Be brief."}],
        "messages": two_turns([
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "QUJD"}},
            {"type": "image", "source": {"type": "url", "url": "https://images.invalid/a.png"}},
            {"type": "document", "source": {"type": "file", "file_id": "f"}},
            {"type": "text", "text": "The total?"},
        ]),
        "output_config": {"format": SCHEMA},
    },
}  # fmt: skip


@pytest.mark.parametrize("path", DIALECTS)
def test_every_dialect_gives_the_same_conversation_and_refuses_nothing(path):
    conversation = DIALECTS[path].parse(BODIES[path] | {"model": "m", "tools": [{"name": "save"}]})
    assert [(turn.role, turn.texts) for turn in conversation.turns] == [
        ("system", ["Be brief."]),
        ("user", ["The total?"]),
        ("other", ["12.50"]),
        ("user", ["And the date?"]),
    ]
    attachments = [(attachment.kind, attachment.base64) for attachment in conversation.attachments]
    assert attachments == [("image", "QUJD"), ("image", None), ("other", None)]
    assert (conversation.model, conversation.output_schema, conversation.has_tools) == ("m", SCHEMA, True)


@pytest.mark.parametrize("path", DIALECTS)
def test_replacing_an_image_changes_nothing_else(path):
    dialect, body = DIALECTS[path], copy.deepcopy(BODIES[path])
    dialect.replace_image(dialect.parse(body).user_images[0], View(b"xyz", "image/jpeg"))
    assert repr(body) == repr(BODIES[path]).replace("QUJD", "eHl6").replace("image/png", "image/jpeg")


@pytest.mark.parametrize(
    ("fields", "is_stored"),
    [({}, True), ({"store": False}, False), ({"store": False, "previous_response_id": "r"}, True)],
)
def test_a_response_is_stored_unless_the_caller_says_not_to(fields, is_stored):
    conversation = DIALECTS["responses"].parse({"input": "Hello", **fields})
    assert (conversation.is_stored, conversation.texts_of("user")) == (is_stored, ["Hello"])


def test_a_cache_mark_is_found_on_a_part_a_turn_or_the_request():
    mark, text = {"cache_control": {"type": "ephemeral"}}, {"type": "text", "text": "Hello"}
    turns = [{"content": [text | mark, text]}, {"content": "Hello"} | mark, {"content": [text]}]
    parse = DIALECTS["messages"].parse
    assert [turn.is_cache_marked for turn in parse({"messages": turns}).turns] == [True, True, False]
    requests = [{"messages": []} | fields for fields in (mark, {"prompt_cache_key": "k"}, {})]
    assert [parse(request).uses_cache for request in requests] == [True, True, False]


def test_a_format_of_plain_text_is_no_schema():
    assert (
        DIALECTS["chat/completions"].parse({"messages": [], "response_format": {"type": "text"}}).output_schema is None
    )
