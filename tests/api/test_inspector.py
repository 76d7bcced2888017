"""The inspector in Chromium, as a new user meets it."""

import base64
import json
import re
import subprocess
from typing import get_args

import pytest
from playwright.sync_api import expect

from qcuegraph.selection.evidence import Reason
from tests.support.asking import chapters
from tests.support.pages import NOTE, pdf_of, report
from tests.support.reader import files_in, replying
from tests.support.servers import Server

pytestmark = pytest.mark.slow

expect.set_options(timeout=60_000)
MARKUP = "<img src=x onerror=alert(1)>"
ASKED = "What is the balance due?"
OFFICERS = [("Executive Officers", 100, 200), ("Chief Executive Officer: Placeholder One", 100, 300)]
LONG = pdf_of(chapters(12, page_3=OFFICERS, page_7=NOTE, page_10=[("The depot opened in 1987.", 100, 300)]))


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: "127.0.0.1" in request.url or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def without_reader():
    with Server(reader_profile="gpt-4o", api_keys="acme:secret") as server:
        yield server


def choose(page, name, data):
    page.set_input_files("#file", {"name": name, "mimeType": "application/pdf", "buffer": data})


def open_sample(page, server, key=""):
    page.goto(server.url)
    page.fill("#key", key)
    page.click("#sample")
    expect(page.locator("#nodes")).to_contain_text("$963.60")


def open_long(page, server, question=ASKED):
    page.goto(server.url)
    choose(page, "long.pdf", LONG)
    page.fill("#question", question)
    expect(page.locator("#result")).to_be_visible()


def images_in_panel(page):
    sources = page.locator("#views img").evaluate_all("images => images.map((image) => image.src)")
    return [base64.b64decode(source.partition(",")[2]) for source in sources]


def test_the_sample_by_keyboard(page, server, reader):
    page.goto(server.url)
    for key in "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#nodes")).to_contain_text("$963.60")
    expect(page.locator("#tokens")).to_contain_text("4,819")
    assert all(page.locator(f"#marks .{kind}").count() for kind in ("score", "region", "box", "edge"))
    page.keyboard.press("Enter")
    expect(page.locator("#answer")).to_have_text("$963.60")
    expect(page.locator("#marks .citation")).to_have_count(1)

    page.fill("#question", "What's the invoice number?")
    expect(page.locator("#nodes")).to_contain_text("EJ-20417")
    page.check("[value=paper]")
    page.fill("#budget", "0")
    expect(page.locator("#tokens")).to_contain_text("too small to read")
    expect(page.locator("#reason")).not_to_contain_text("chance")
    page.click("#curl")
    expect(page.locator("#copied")).to_contain_text("It needs no API key")
    copied = json.loads(subprocess.run(page.inner_text("#command"), shell=True, capture_output=True, check=True).stdout)
    assert copied["confidence"] is None
    assert copied["view"]["tokens"] <= 16


def test_the_samples_highlight_is_in_view_and_typing_replaces_its_question(page, server):
    open_sample(page, server)
    expect(page.locator("#marks .region").last).to_be_in_viewport(ratio=1)
    expect(page.locator("#question")).to_be_in_viewport(ratio=1)
    page.click("#question", position={"x": 60, "y": 15})
    page.keyboard.type("Who is billed?")
    page.click("#question")
    page.keyboard.type("!")
    expect(page.locator("#question")).to_have_value("Who is billed?!")


def test_after_asking_the_panel_shows_every_image_that_was_sent(page, server, reader):
    reader.script += ["SHOW PAGES 9, 10, 11", "1987"]
    open_long(page, server)
    expect(page.locator("#nodes")).to_contain_text("$742.10")
    page.click("#ask")
    expect(page.locator("#answer")).to_have_text("1987")
    assert images_in_panel(page) == [image for call in reader.received for image in files_in(call.body)]
    captions = page.locator("#views figcaption").all_inner_texts()
    assert [caption.partition(",")[0] for caption in captions] == ["Page 7", "Page 9", "Page 10", "Page 11"]
    tokens = sum(int(caption.split()[-2].replace(",", "")) for caption in captions)
    expect(page.locator("#tokens")).to_have_text(f"{tokens:,} image tokens in all, for 4 images in 2 calls.")

    expect(page.locator("#page-number")).to_have_value("10")  # the citation's page, with nothing left of page 7's
    expect(page.locator("#marks > *")).to_have_class(["citation"])
    expect(page.locator("#nodes")).to_be_hidden()


def test_a_new_question_finds_its_page_after_pages_were_turned(page, server):
    open_long(page, server)
    expect(page.locator("#page-number")).to_have_value("7")
    page.click("#next")
    page.click("#next")
    expect(page.locator("#page-number")).to_have_value("9")
    expect(page.locator("#marks > *")).to_have_count(0)
    page.fill("#question", "When did the depot open?")
    expect(page.locator("#page-number")).to_have_value("10")


def test_a_page_can_be_gone_to_by_number_and_asked_about_alone(page, server):
    open_long(page, server)
    page.check("#only-this-page")
    for typed, shown in ("3", "3"), ("99", "12"):
        page.fill("#page-number", typed)
        page.keyboard.press("Enter")
        expect(page.locator("#views figcaption")).to_contain_text(f"Page {shown},")
        expect(page.locator("#page-number")).to_have_value(shown)


def test_asking_straight_after_typing_a_pages_number_asks_about_that_page(page, server, reader):
    reader.script += ["1987"]
    open_long(page, server)
    page.check("#only-this-page")
    page.fill("#page-number", "10")
    page.click("#ask")
    expect(page.locator("#answer")).to_have_text("1987")
    expect(page.locator("#views figcaption")).to_contain_text("Page 10,")

    reader.script += [replying(500)]
    page.route("**/observe", lambda route: None)  # so that only asking can turn the page
    page.fill("#page-number", "3")
    with page.expect_response("**/pages/3/image"):
        page.click("#ask")
    expect(page.locator("#message")).to_contain_text("status 500")
    page.goto("about:blank")


def test_an_earlier_questions_view_does_not_stand_while_the_reader_is_waited_for(page, server):
    open_long(page, server)
    page.route(re.compile("/(observe|answer)$"), lambda route: None)  # neither is ever answered
    page.fill("#question", "When did the depot open?")
    page.keyboard.press("Enter")
    expect(page.locator("#doing")).to_have_text("Waiting for the reader…")
    expect(page.locator("#result")).to_be_hidden()
    page.goto("about:blank")


def test_an_answer_from_only_some_pages_says_so(page, server, reader):
    reader.script += ["Placeholder One"]
    open_long(page, server, "List all the executive officers")
    page.click("#ask")
    expect(page.locator("#answer")).to_have_text("Placeholder One")
    expect(page.locator("#note")).to_have_text(re.compile(r"from pages? 3.* alone, not from all 12 pages"))


def test_a_failed_request_clears_the_old_result_and_says_why(page, server, reader):
    open_sample(page, server)
    page.context.set_offline(True)
    page.fill("#question", "What is the due date?")
    expect(page.locator("#message")).to_contain_text("The service cannot be reached")
    expect(page.locator("#result")).to_be_hidden()
    expect(page.locator("#marks > *")).to_have_count(0)

    page.context.set_offline(False)
    reader.script += ["April 2, 2026", replying(500)]
    page.click("#ask")
    expect(page.locator("#answer")).to_have_text("April 2, 2026")
    expect(page.locator("#message")).to_be_hidden()
    page.click("#ask")
    expect(page.locator("#message")).to_contain_text("The reader answered with status 500")
    expect(page.locator("#answer")).to_be_hidden()


def test_the_slider_starts_at_the_readers_least_and_enter_is_no_error_without_a_reader(page, without_reader):
    open_sample(page, without_reader, key="secret")
    page.fill("#budget", "0")
    expect(page.locator("#budget-text")).to_have_text("255 tokens")
    page.fill("#question", "What is the invoice number?")
    page.keyboard.press("Enter")
    expect(page.locator("#nodes")).to_contain_text("EJ-20417")
    expect(page.locator("#no-reader")).to_be_visible()
    expect(page.locator("#ask")).to_be_disabled()
    expect(page.locator("#message")).to_be_hidden()


def test_copying_is_confirmed_and_leaves_the_key_out(page, without_reader):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    open_sample(page, without_reader, key="secret")
    page.click("#curl")
    expect(page.locator("#copied")).to_have_text(re.compile("^Copied.*set QCUEGRAPH_API_KEY"))
    expect(page.locator("#copied")).to_be_in_viewport()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert "secret" not in copied
    run = subprocess.run(f"QCUEGRAPH_API_KEY=secret; {copied}", shell=True, capture_output=True, check=True)
    assert json.loads(run.stdout)["nodes"][0]["text"] == "$963.60"


def test_a_file_can_be_opened_again_after_the_sample(page, server, tmp_path):
    (path := tmp_path / "a.pdf").write_bytes(pdf_of([NOTE]))
    page.goto(server.url)
    page.fill("#question", ASKED)
    for _ in range(2):
        assert page.input_value("#file") == ""  # or a browser would see no change in the same file
        page.set_input_files("#file", path)
        expect(page.locator("#nodes")).to_contain_text("$742.10")
        page.click("#sample")
        expect(page.locator("#nodes")).to_contain_text("$963.60")


def test_asking_twice_at_once_makes_one_call_and_says_what_it_waits_for(page, server, reader):
    open_sample(page, server)
    page.dblclick("#ask", delay=150)  # the first answer is there before the second click
    expect(page.locator("#answer")).to_have_text("$963.60")
    assert len(reader.received) == 1

    held = []
    page.route("**/answer", lambda route: held.append(route))
    page.press("#question", "Enter")
    page.press("#question", "Enter")
    expect(page.locator("#doing")).to_have_text("Waiting for the reader…")
    held[0].continue_()
    expect(page.locator("#working")).to_be_hidden()
    assert (len(held), len(reader.received)) == (1, 2)


def test_asking_about_a_document_that_has_expired_uploads_it_again(page, server, reader):
    reader.script += ["$742.10"]
    open_long(page, server)
    server.http.delete(f"/documents/{server.upload(LONG)}")
    page.click("#ask")
    expect(page.locator("#answer")).to_have_text("$742.10")
    assert len(reader.received) == 1


def test_typing_on_does_not_upload_an_expired_document_more_than_once(page, server):
    open_long(page, server)
    server.http.delete(f"/documents/{server.upload(LONG)}")
    uploads = []
    page.on("request", lambda request: request.url.endswith("/documents") and uploads.append(request))
    page.keyboard.press("Control+A")
    page.keyboard.type("When did the depot open?", delay=15)
    expect(page.locator("#views figcaption")).to_contain_text("Page 10,")
    assert len(uploads) == 1


def test_progress_says_how_many_pages_are_read(page, server, reader):
    reader.script += ["$742.10"]

    def halfway(route):
        route.fulfill(json=route.fetch().json() | {"status": "processing", "pages_done": 5})

    page.goto(server.url)
    page.route(re.compile("/documents(/[0-9a-f]+)?$"), halfway)
    choose(page, "report.pdf", report())
    expect(page.locator("#doing")).to_have_text("Reading the pages: 5 of 12 done…")
    page.keyboard.type(f"{ASKED}\n")  # which is asked once they all are
    page.unroute_all(behavior="wait")
    expect(page.locator("#answer")).to_have_text("$742.10")
    expect(page.locator("#page-count")).to_have_text("12")
    expect(page.locator("#working")).to_be_hidden()


def test_the_compact_view_can_be_shown_and_enlarged(page, server):
    open_sample(page, server)
    page.check("[name=view][value=compact]")
    expect(page.locator("#views figcaption")).to_contain_text("compact")
    page.click("#views img")
    assert page.locator("#enlarged img").bounding_box()["width"] > page.locator("#views img").bounding_box()["width"]
    page.keyboard.press("Escape")
    expect(page.locator("#enlarged")).to_be_hidden()


def test_a_schema_is_filled_in_and_each_value_is_checked(page, server, reader):
    long_number = 12345678901234567891
    data = json.dumps({"invoice_number": "EJ-20417", "due_date": None, "balance_due": long_number})
    reader.script += [data] * 2
    open_sample(page, server)
    page.check("[name=task][value=schema]")
    expect(page.locator("#result")).to_be_hidden()
    page.click("#ask")
    rows = [r"invoice_number\s*EJ-20417\s*found on page 1", "due_date.*gave none", rf"{long_number}\s*not found"]
    expect(page.locator("#values tr")).to_have_text(list(map(re.compile, rows)))
    expect(page.locator("#marks .citation")).to_have_count(1)
    assert images_in_panel(page) == [image for call in reader.received for image in files_in(call.body)]

    page.fill("#schema", "{not json")
    page.click("#ask")
    expect(page.locator("#message")).to_contain_text("The schema is not JSON")


def test_every_reason_has_a_sentence(page, server):
    page.goto(server.url)
    assert set(page.evaluate("import('./inspector/wording.js').then((words) => words.REASONS)")) == {*get_args(Reason)}


def test_no_edge_crosses_text(page, server, sample):
    open_sample(page, server)
    page.fill("#question", "What is the unit price of the wall rail?")
    expect(page.locator("#nodes")).to_contain_text("$31.00")
    read_ends = "lines => lines.map((line) => ['x1', 'y1', 'x2', 'y2'].map((name) => +line.getAttribute(name)))"
    edges = page.locator("#marks .edge").evaluate_all(read_ends)
    points = [(x1 + (x2 - x1) * at / 200, y1 + (y2 - y1) * at / 200) for x1, y1, x2, y2 in edges for at in range(201)]
    boxes = [node["box"] for node in server.http.get(f"/documents/{sample}/pages/1").json()["nodes"]]
    assert len(edges) >= 2
    assert not any(x0 < x < x1 and y0 < y < y1 for x, y in points for x0, y0, x1, y1 in boxes)


def test_text_stays_text_and_fits_a_narrow_screen(page, server, reader):
    reader.script += [MARKUP] * 2
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(server.url)
    choose(page, f"{MARKUP}.pdf", pdf_of([[("Remark", 60, 100), (MARKUP, 400, 100)]]))
    page.fill("#question", "What is the remark?")
    expect(page.locator("#nodes")).to_contain_text(MARKUP)
    page.click("#ask")
    for shown in "#name", "#answer", "#views pre":
        expect(page.locator(shown)).to_contain_text(MARKUP)
    assert page.locator("img").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_it_asks_for_a_key_and_then_carries_on(page, without_reader):
    page.goto(without_reader.url)
    page.fill("#question", ASKED)
    choose(page, "note.pdf", pdf_of([NOTE]))
    expect(page.locator("#message")).to_contain_text("API key")
    page.keyboard.type("secret\n")
    expect(page.locator("#tokens")).to_contain_text("gpt-4o")
