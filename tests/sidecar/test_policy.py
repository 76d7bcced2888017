"""Which requests get compact pages, and which go out as they came."""

import base64
import json

import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.sidecar.bodies import (
    ASKED,
    ASKS_FOR_BOX,
    CHAT,
    MARK,
    MESSAGES,
    OTHER_PAGE,
    PAGE,
    PHOTO,
    RESPONSES,
    note,
    opened,
)
from tests.sidecar.in_process import SHIPPED_PROFILES, Sidecar
from tests.support.pages import NOTE, draw, pdf_of, saved, scan

TRAFFIC = {
    "a lookup": lambda d: d.asking(),
    "a transcription": lambda d: d.asking("Transcribe the page as Markdown."),
    "a schema": lambda d: d.asking(**d.schema("vendor", "total")),
    "a tool": lambda d: d.asking(**d.tool("save_invoice")),
    "a tool's result": lambda d: d.request(d.user(ASKED), d.tool_call(), d.tool_result("Here it is.", d.image())),
    "only a system prompt": lambda d: d.request(d.user(d.image()), system="Extract the receipt's fields."),
    "no text at all": lambda d: d.request(d.user(d.image())),
    "a chat": lambda d: d.request(d.user("Hello"), d.assistant("Hi"), d.user(d.image(), ASKED)),
    "a cache mark": lambda d: d.request(d.user(d.image() | MARK, ASKED), prompt_cache_key="k"),
    "a stored response": lambda d: d.asking(store=True),
    "Russian": lambda d: d.asking("Какой остаток к оплате?"),
    "Japanese": lambda d: d.asking("請求金額はいくらですか？"),
    "a margin that is money": lambda d: d.asking("What was the gross margin?"),
    "null fields": lambda d: d.asking(tools=None, response_format=None, modalities=None, text=None),
    "a very long number": lambda d: d.asking(metadata={"tracking": 9400111899223197428490}),
    "half an emoji": lambda d: d.asking("Thanks \ud83d", **d.tool("save \ud83d")),
}


@pytest.mark.parametrize("kind", TRAFFIC)
def test_a_page_is_compacted_whatever_the_request_and_nothing_else_changes(sidecar, dialect, kind):
    request = TRAFFIC[kind](dialect)
    sent = sidecar.send(dialect, request)
    (view,) = sent.files
    assert (sent.outcome.action, sent.reason) == ("rewritten", "compact")
    assert view == sidecar.send(dialect, dialect.asking()).files[0] != PAGE
    assert json.dumps(sent.json).replace(*(base64.b64encode(data).decode() for data in (view, PAGE))) == json.dumps(
        request
    )


def test_beside_a_photograph_and_a_broken_file_only_the_pages_change(sidecar, dialect):
    files = [PHOTO, PAGE, PAGE[:2000], OTHER_PAGE]
    sent = sidecar.send(dialect, dialect.request(dialect.user(*map(dialect.image, files), ASKED)))
    alone = [sidecar.send(dialect, dialect.asking(data=page)).files[0] for page in (PAGE, OTHER_PAGE)]
    assert sent.files == [PHOTO, alone[0], PAGE[:2000], alone[1]]
    assert len({PAGE, OTHER_PAGE, *alone}) == 4


DENSE_LINES = [("Dense small print fills every line of this page. " * 2, 2, 14 * row) for row in range(30)]
FULL_PAGE = saved(draw(DENSE_LINES, (420, 420), font_size=12))
LEFT_ALONE = [
    ("no_image", lambda d: d.request(d.user("Hello"))),
    ("no_image", lambda d: d.request(d.user("Describe an image of a dog."))),
    ("unknown_shape", lambda d: {"messages": 7, "input": 7, "image": True}),
    ("unknown_model", lambda d: d.asking(model="mystery")),
    ("flat_rate", lambda d: d.asking(model="gemini-3-pro")),
    ("photo", lambda d: d.asking(data=PHOTO)),
    ("no_saving", lambda d: d.asking(data=FULL_PAGE)),
    ("coordinates", lambda d: d.asking(ASKS_FOR_BOX)),
    ("coordinates", lambda d: d.asking(system="Return each field with its bounding box.")),
    ("coordinates", lambda d: d.asking(**d.schema("text", "bbox"))),
    ("page_look", lambda d: d.asking("Are the page margins at least one inch?")),
    ("page_look", lambda d: d.asking("Has this invoice been tampered with?")),
    ("page_look", lambda d: d.asking(tools=[{"type": "image_generation"}])),
    ("screen_control", lambda d: d.asking(**d.tool("browser_click"))),
    ("screen_control", lambda d: d.asking(tools=[{"type": "computer_20250124", "name": "computer"}])),
    ("reader_options", lambda d: d.asking(mm_processor_kwargs={"max_pixels": 500_000})),
    ("unsupported_file", lambda d: d.asking(data=b"these bytes are no image at all")),
    ("unsupported_file", lambda d: d.asking(data=pdf_of([NOTE]))),
    ("unsupported_file", lambda d: d.asking(data=scan(2))),
    ("damaged_file", lambda d: d.asking(data=PAGE[:2000])),
    ("empty_file", lambda d: d.asking(data=b"")),
]


@pytest.mark.parametrize(("reason", "make"), LEFT_ALONE, ids=[reason for reason, _ in LEFT_ALONE])
def test_what_is_left_alone_goes_out_byte_for_byte_with_its_reason(sidecar, dialect, reason, make):
    sent = sidecar.send(dialect, make(dialect))
    assert (sent.outcome.action, sent.reason, sent.is_untouched) == ("forwarded", reason, True)


URL = "https://images.invalid/a.png"
PARTS_LEFT_ALONE = [
    ("not_inline", CHAT, {"type": "image_url", "image_url": {"url": URL}}),
    ("not_inline", RESPONSES, {"type": "input_image", "file_id": "f", "image_url": None}),
    ("not_inline", RESPONSES, {"type": "input_file", "file_url": URL}),
    ("not_inline", MESSAGES, {"type": "image", "source": {"type": "url", "url": URL}}),
    ("not_inline", MESSAGES, {"type": "document", "source": {"type": "file", "file_id": "f"}}),
    ("low_detail", CHAT, CHAT.image(detail="low")),
    ("low_detail", RESPONSES, RESPONSES.image(detail="low")),
    ("reader_options", RESPONSES, RESPONSES.image(detail="original")),
    ("reader_options", CHAT, CHAT.image() | {"max_pixels": 500_000}),
    ("damaged_file", CHAT, {"type": "image_url", "image_url": {"url": "data:image/png;base64,QUJDR"}}),
]


@pytest.mark.parametrize(("reason", "dialect", "part"), PARTS_LEFT_ALONE)
def test_a_part_that_is_left_alone_does_not_hold_back_its_neighbour(sidecar, reason, dialect, part):
    alone = sidecar.send(dialect, dialect.request(dialect.user(part)))
    assert (alone.reason, alone.is_untouched) == (reason, True)
    beside = sidecar.send(dialect, dialect.request(dialect.user(part, dialect.image(OTHER_PAGE))))
    assert (beside.reason, beside.turns[0]["content"][0]) == ("compact", part)


def test_a_computers_screenshot_is_left_alone_and_counted(sidecar):
    output = RESPONSES.image() | {"type": "computer_screenshot"}
    sent = sidecar.send(RESPONSES, RESPONSES.request({"type": "computer_call_output", "output": output}))
    assert (sent.reason, sent.is_untouched, sent.outcome.tokens.before > 0) == ("screen_control", True, True)


def test_what_the_assistant_or_a_tool_says_asks_for_nothing(sidecar, dialect):
    turns = [dialect.user(ASKED), dialect.assistant(ASKS_FOR_BOX), dialect.tool_call()]
    sent = sidecar.send(dialect, dialect.request(*turns, dialect.tool_result(ASKS_FOR_BOX, dialect.image())))
    assert sent.reason == "compact"


def test_an_image_past_the_pixel_limit_is_left_alone():
    sent = Sidecar(max_megapixels=1).send(CHAT, CHAT.asking(data=saved(note(size=(1000, 1100)))))
    assert (sent.reason, sent.is_untouched) == ("too_large", True)


def test_an_azure_deployment_names_the_model_where_the_body_does_not(sidecar):
    assert sidecar.send(CHAT, CHAT.asking(model=""), deployment="invoices-gpt-5.5").reason == "compact"


def sideways_with_exif():
    exif = Image.Exif()
    exif[274] = 6  # to be shown turned clockwise
    return saved(note().transpose(Image.Transpose.ROTATE_90), exif=exif)


def ink_on_nothing():
    return saved(Image.merge("LA", [Image.new("L", note().size), ImageOps.invert(note())]))


def view_pixels(sidecar, dialect, part):
    sent = sidecar.send(dialect, dialect.request(dialect.user(part)))
    (view,) = sent.files
    assert Image.MIME[opened(view).format].encode() in sent.outcome.body
    return np.asarray(opened(view).convert("L"), int)


@pytest.mark.parametrize(
    ("data", "media_type"),
    [
        (PAGE, "image/jpg"),
        (saved(note(), "WEBP", lossless=True), "image/webp"),
        (sideways_with_exif(), "image/png"),
        (ink_on_nothing(), "image/png"),
    ],
    ids=["a wrong media type", "WebP", "EXIF rotation", "transparency"],
)
def test_another_encoding_of_a_page_gives_the_same_picture_under_its_true_type(sidecar, dialect, data, media_type):
    plain = view_pixels(sidecar, dialect, dialect.image())
    other = view_pixels(sidecar, dialect, dialect.image(data, media_type))
    assert other.shape == plain.shape
    assert np.abs(other - plain).mean() < 2


def test_base64_may_have_line_breaks(sidecar):
    part = MESSAGES.image()
    part["source"]["data"] = base64.encodebytes(PAGE).decode()
    sent = sidecar.send(MESSAGES, MESSAGES.request(MESSAGES.user(part)))
    assert sent.files == sidecar.send(MESSAGES, MESSAGES.asking()).files


def test_a_budget_is_shared_among_the_images_and_says_when_it_cost_legibility(sidecar):
    request = CHAT.request(CHAT.user(CHAT.image(), CHAT.image(OTHER_PAGE)))
    tight, ample = (sidecar.send(CHAT, request, budget=budget) for budget in (30, 5000))
    qwen = SHIPPED_PROFILES.for_model(CHAT.model)
    assert sum(qwen.tokens(*opened(view).size) for view in tight.files) == tight.outcome.tokens.after <= 30
    assert (tight.reason, ample.reason) == ("token_budget", "compact")


def test_a_budget_is_kept_even_where_that_saves_little(sidecar):
    request = CHAT.asking(data=FULL_PAGE)
    budget = sidecar.send(CHAT, request).outcome.tokens.before - 1
    assert sidecar.send(CHAT, request, budget=budget).outcome.tokens.after <= budget


def test_a_budget_that_no_image_can_meet_leaves_the_page_alone(sidecar):
    sent = sidecar.send(CHAT, CHAT.asking(model="gpt-4o"), budget=10)
    assert (sent.reason, sent.is_untouched) == ("invalid_request", True)
