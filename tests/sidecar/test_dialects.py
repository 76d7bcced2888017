import base64
import json

import pytest

from qcuegraph.sidecar.dialects import DIALECTS
from qcuegraph.views.draw import View
from tests.sidecar.bodies import ASKED, CHAT, MARK, MESSAGES, PAGE, RESPONSES
from tests.support.reader import as_url

VIEW = View(b"xyz", "image/jpeg")


def parse(dialect, *turns, **more):
    return DIALECTS[dialect.name].parse(dialect.request(*turns, **more))


def test_every_dialect_gives_the_same_conversation(dialect):
    first = dialect.user(dialect.image(b"ABC"), dialect.pdf(b"%PDF-1"), ASKED)
    later = [dialect.tool_call(), dialect.tool_result(dialect.image(b"DEF"))]
    conversation = parse(dialect, first, *later, system="Be brief.", **dialect.tool("save"), **dialect.schema("total"))
    assert [(turn.role, turn.texts) for turn in conversation.rounds[0]] == [
        ("system", ["Be brief."]),
        ("user", [ASKED]),
    ]
    files = [
        [(file.kind, base64.b64decode(file.base64)) for turn in turns for file in turn.attachments]
        for turns in conversation.rounds
    ]
    assert files == [[("image", b"ABC"), ("pdf", b"%PDF-1")], [("image", b"DEF")]]
    tools, schema = map(json.dumps, conversation.definitions)
    assert (conversation.model, "save" in tools, "total" in schema) == (dialect.model, True, True)


def test_replacing_an_image_changes_nothing_else(dialect):
    def body_with(image):
        return dialect.request(dialect.user(ASKED, image | MARK | {"vendor": [1]}, "Be brief."), top_k=3)

    body, module = body_with(dialect.image()), DIALECTS[dialect.name]
    (image,) = module.parse(body).attachments
    image.replace_with([module.image_part(VIEW, like=image)])
    assert json.dumps(body) == json.dumps(body_with(dialect.image(b"xyz", "image/jpeg")))


@pytest.mark.parametrize(
    ("part", "replaced"),
    [
        ({"image_url": as_url(PAGE)}, {"image_url": VIEW.as_data_url()}),
        ({"image_url": {"url": as_url(PAGE)}, "uuid": "page-1"}, {"image_url": {"url": VIEW.as_data_url()}}),
        (
            {"image_url": {"url": as_url(PAGE), "format": "image/png", "detail": "high"}},
            {"image_url": {"url": VIEW.as_data_url(), "format": "image/jpeg", "detail": "high"}},
        ),
    ],
    ids=["Ollama's plain URL", "vLLM's cache key", "LiteLLM's media type"],
)
def test_a_servers_own_form_of_an_image_is_kept_true(part, replaced):
    (image,) = parse(CHAT, CHAT.user({"type": "image_url"} | part)).attachments
    assert DIALECTS[CHAT.name].image_part(VIEW, like=image) == {"type": "image_url"} | replaced


def test_a_pdf_is_known_in_each_form_that_gateways_take():
    bare = {"type": "file", "file": {"file_data": base64.b64encode(b"%PDF-1.7").decode()}}
    as_image = CHAT.image(b"%PDF-1.7", "application/pdf")
    sheet = {"type": "file", "file": {"file_data": as_url(b"a,b", "text/csv")}}
    found = parse(CHAT, CHAT.user(bare, sheet, as_image)).attachments
    assert [(file.kind, file.part) for file in found] == [("pdf", bare), ("pdf", as_image)]


def test_a_document_of_text_is_no_pdf_and_one_of_parts_has_its_images_found():
    plain = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "Hello"}}
    of_parts = {"type": "document", "source": {"type": "content", "content": [MESSAGES.image()]}}
    assert [file.kind for file in parse(MESSAGES, MESSAGES.user(plain, of_parts)).attachments] == ["image"]


@pytest.mark.parametrize(("body", "texts"), [({"input": "Hello"}, [["Hello"]]), ({"prompt": {"id": "p"}}, [])])
def test_a_responses_input_may_be_a_string_or_missing(body, texts):
    assert [turn.texts for turn in DIALECTS[RESPONSES.name].parse(body).turns] == texts
