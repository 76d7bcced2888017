import json

import pytest
from reportlab.lib.utils import ImageReader

from tests.sidecar.bodies import (
    ASKED,
    ASKS_FOR_BOX,
    CHAT,
    CLAUDE,
    MARK,
    MESSAGES,
    PHOTO,
    QWEN,
    RESPONSES,
    note,
    opened,
    photograph,
)
from tests.sidecar.in_process import SHIPPED_PROFILES, Sidecar, converse
from tests.support.pages import NOTE, PROSE, TABLE, pdf_of
from tests.support.pdfs import ETHIOPIC, joined, text, written

BILL, TWO_PAGES = pdf_of([NOTE]), pdf_of([NOTE, TABLE + PROSE])
NEWER_CLAUDE = "claude-opus-4-7"


def send_pdf(sidecar, data, dialect=MESSAGES, model=CLAUDE, budget=None, **on_part):
    request = dialect.request(dialect.user(dialect.pdf(data) | on_part, ASKED), model=model)
    return sidecar.send(dialect, request, budget=budget)


def outline(sent):
    """The first turn's parts: a text, or else a type."""
    return [part.get("text", part["type"]) for part in sent.turns[0]["content"]]


def covered_by(picture):
    return lambda canvas: canvas.drawImage(ImageReader(picture), 0, 0, 612, 792)


def test_claude_gets_labelled_pages_with_the_title_and_context_and_one_cache_mark_at_the_end(sidecar):
    sent = send_pdf(
        sidecar, TWO_PAGES, title="March bill", context="From Harbour.", citations={"enabled": False}, **MARK
    )
    heading = "PDF document: March bill\nFrom Harbour."
    assert outline(sent) == [heading, "Page 1 of 2:", "image", "Page 2 of 2:", "image", ASKED]
    parts = sent.turns[0]["content"]
    assert ["cache_control" in part for part in parts] == [False] * 4 + [True, False]
    assert parts[2] == MESSAGES.image(sent.files[0])
    assert sent.files[0] == send_pdf(sidecar, BILL).files[0] != sent.files[1]


@pytest.mark.parametrize(
    ("dialect", "fields"), [(CHAT, {}), (RESPONSES, {"detail": "auto"})], ids=["chat", "responses"]
)
def test_a_self_hosted_reader_gains_pdfs_and_no_saving_is_claimed(sidecar, dialect, fields):
    sent = send_pdf(sidecar, BILL, dialect, QWEN)
    pages = dialect.user("PDF document: bill.pdf", "Page 1 of 1:", dialect.image(sent.files[0], **fields), ASKED)
    assert sent.turns == [pages]
    assert sent.outcome.tokens.before == sent.outcome.tokens.after


def test_a_pdf_in_a_tools_result_is_replaced_inside_it(sidecar):
    request = MESSAGES.request(MESSAGES.user(ASKED), MESSAGES.tool_call(), MESSAGES.tool_result(MESSAGES.pdf(BILL)))
    (result,) = sidecar.send(MESSAGES, request).turns[-1]["content"]
    assert [part["type"] for part in result["content"]] == ["text", "text", "image"]


@pytest.mark.parametrize("dialect", [CHAT, RESPONSES], ids=["chat", "responses"])
@pytest.mark.parametrize("model", ["gpt-4o", "gpt-5.5", "gemini-2.5-pro", "gemini-3-pro"])
def test_openai_and_gemini_keep_their_pdfs_at_a_cost_that_is_not_guessed(sidecar, dialect, model):
    sent = send_pdf(sidecar, BILL, dialect, model)
    assert (sent.reason, sent.is_untouched, sent.outcome.tokens) == ("native_pdf", True, None)


LEFT_ALONE = [
    ("citations", BILL, {"citations": {"enabled": True}}),
    ("locked_file", pdf_of([NOTE], encrypt="secret"), {}),
    ("damaged_file", BILL[:300], {}),
    ("damaged_file", PHOTO, {}),
    ("reader_limits", pdf_of([[]] * 101), {}),
    ("no_saving", pdf_of([[]], covered_by(opened(PHOTO))), {}),
]


@pytest.mark.parametrize(("reason", "data", "on_part"), LEFT_ALONE, ids=[case[0] for case in LEFT_ALONE])
def test_a_pdf_that_is_left_alone_goes_out_byte_for_byte(sidecar, reason, data, on_part):
    sent = send_pdf(sidecar, data, **on_part)
    assert (sent.reason, sent.is_untouched) == (reason, True)


def test_a_scan_is_compacted_too(sidecar):
    sent = send_pdf(sidecar, pdf_of([[]], covered_by(note())))
    assert outline(sent) == ["PDF document", "Page 1 of 1:", "image", ASKED]


def test_a_pdf_is_priced_as_was_measured_and_not_as_a_large_image(sidecar):
    assert 1400 < send_pdf(sidecar, BILL, model=NEWER_CLAUDE).outcome.tokens.before < 2347


def test_a_cover_with_few_words_costs_no_more_than_it_did_and_keeps_its_text(sidecar):
    sent = send_pdf(sidecar, pdf_of([[("Annual report", 600, 900)], NOTE, NOTE]), model=NEWER_CLAUDE)
    assert outline(sent)[1:4] == ["Page 1 of 3:", "image", "The text of page 1:\nAnnual report"]
    assert SHIPPED_PROFILES.for_model(NEWER_CLAUDE).tokens(*opened(sent.files[0]).size) <= 1600


def test_a_blank_page_keeps_its_number_and_costs_next_to_nothing(sidecar):
    with_blank, without = (send_pdf(sidecar, data, CHAT, QWEN) for data in (pdf_of([[], NOTE]), BILL))
    assert "Page 2 of 2:" in outline(with_blank)
    assert with_blank.outcome.tokens.after < without.outcome.tokens.after + 100


def test_words_whose_font_is_missing_reach_claude_as_text_and_keep_the_pdf_for_any_other_reader(sidecar):
    data = written(text(ETHIOPIC, font="Missing"))
    assert "ሀሁሂሃ" in outline(send_pdf(sidecar, data))[3]
    sent = send_pdf(sidecar, data, CHAT, QWEN)
    assert (sent.reason, sent.is_untouched) == ("missing_font", True)


@pytest.mark.parametrize(("dialect", "model"), [(MESSAGES, NEWER_CLAUDE), (CHAT, QWEN)])
def test_no_reader_is_sent_what_a_page_hides(sidecar, dialect, model):
    hidden = text("Pennant Cafe of the old harbour road", state="3 Tr")
    pages = [written(hidden), written(hidden + text("Cover", y=700), letterhead=[])]  # Claude gets a cover's text too
    for sent in (send_pdf(sidecar, joined(page, BILL, BILL), dialect, model) for page in pages):
        assert (sent.reason, b"Pennant" in sent.outcome.body) == ("compact", False)


def test_a_budget_is_shared_among_the_pages(sidecar):
    assert send_pdf(sidecar, TWO_PAGES, CHAT, QWEN, budget=60).outcome.tokens.after <= 60


def test_the_number_of_workers_does_not_change_the_pages():
    request = pdf_of([NOTE, TABLE, PROSE])
    one, four = (send_pdf(Sidecar(workers=workers), request) for workers in (1, 4))
    assert (one.outcome.body, len(set(one.files))) == (four.outcome.body, 3)


def test_a_pdf_that_has_no_room_for_its_pages_stays_a_pdf_in_every_turn(sidecar_with_limits):
    turns = [MESSAGES.user(MESSAGES.pdf(data)) for data in (TWO_PAGES, TWO_PAGES, BILL)]
    last = converse(sidecar_with_limits(max_images=3), MESSAGES, *turns)[-1]
    assert [data.startswith(b"%PDF") for data in last.files] == [False, False, True, True]


def test_pages_that_would_pass_the_byte_limit_stay_a_pdf(sidecar, sidecar_with_limits):
    limit_mb = (len(send_pdf(sidecar, TWO_PAGES).outcome.body) - 1) / 1e6
    sent = send_pdf(sidecar_with_limits(max_request_mb=limit_mb), TWO_PAGES)
    assert (sent.reason, sent.is_untouched) == ("reader_limits", True)


@pytest.mark.parametrize(("photos", "long_px", "stays_a_pdf"), [(19, 3100, True), (18, 3100, False), (19, 3000, False)])
def test_pages_never_make_over_twenty_images_beside_a_very_large_one(sidecar, photos, long_px, stays_a_pdf):
    images = [MESSAGES.image(data) for data in [photograph((long_px, 100)), *[PHOTO] * (photos - 1)]]
    sent = sidecar.send(MESSAGES, MESSAGES.request(MESSAGES.user(MESSAGES.pdf(TWO_PAGES), *images)))
    assert sent.is_untouched == stays_a_pdf


def test_a_later_turn_about_the_look_gives_claude_the_pdf_too(sidecar):
    turns = [MESSAGES.user(MESSAGES.pdf(BILL) | MARK), MESSAGES.user(ASKS_FOR_BOX), MESSAGES.user("Thanks.")]
    last = converse(sidecar, MESSAGES, *turns)[-1]
    assert last.turns[2]["content"][-1] == MESSAGES.pdf(BILL)


def test_a_reader_that_takes_no_pdfs_is_told_instead_that_it_has_not_seen_the_original(sidecar):
    last = converse(sidecar, CHAT, CHAT.user(CHAT.pdf(BILL)), CHAT.user(ASKS_FOR_BOX))[-1]
    assert (BILL in last.files, "cannot be shown" in json.dumps(last.turns[-1])) == (False, True)


def test_pdfs_that_could_never_be_sent_as_pages_are_not_compacted(tmp_path):
    profiles = tmp_path / "profiles.toml"
    profiles.write_text('["qwen2.5-vl"]\nmax_images = 2\n')
    sidecar = Sidecar(reader_profiles_path=profiles)
    files = [pdf_of([[(f"File {number}", 60, 60)]]) for number in range(40)]
    sent = sidecar.send(CHAT, CHAT.request(CHAT.user(*map(CHAT.pdf, files))))
    assert sent.files[2:] == files[2:]
    assert not any(file.startswith(b"%PDF") for file in sent.files[:2])
    assert sidecar.pool.calls < len(files)


def test_a_blank_page_does_not_keep_claudes_pdf_from_being_compacted(sidecar):
    sent = send_pdf(sidecar, pdf_of([NOTE, []]))
    assert (sent.reason, len(sent.files)) == ("compact", 2)
