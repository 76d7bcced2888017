import json
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.pages import NOTE, pdf_of, report
from tests.support.servers import Server

pytestmark = pytest.mark.slow

expect.set_options(timeout=60_000)
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: "127.0.0.1" in request.url or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def choose(page, name, data):
    page.set_input_files("#file", {"name": name, "mimeType": "application/pdf", "buffer": data})


def test_the_sample_by_keyboard(page, server, reader):
    page.goto(server.url)
    for key in "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#nodes")).to_contain_text("$963.60")
    expect(page.locator("#tokens")).to_contain_text("4819")
    assert all(page.locator(f"#marks .{kind}").count() for kind in ("score", "region", "box", "edge"))
    page.keyboard.press("Enter")
    expect(page.locator("#answer")).to_have_text("$963.60")
    expect(page.locator("#marks .citation")).to_have_count(1)

    page.fill("#question", "What's the invoice number?")
    expect(page.locator("#nodes")).to_contain_text("EJ-20417")
    page.check("[value=paper]")
    page.fill("#budget", "0")
    expect(page.locator("#tokens")).to_contain_text("too small to read")
    expect(page.locator("#reason")).not_to_contain_text("confidence")
    page.click("#curl")
    copied = json.loads(subprocess.run(page.inner_text("#command"), shell=True, capture_output=True, check=True).stdout)
    assert copied["confidence"] is None
    assert copied["view"]["tokens"] <= 16


def test_pages_follow_the_question_and_can_be_turned(page, server):
    page.goto(server.url)
    choose(page, "report.pdf", report())
    page.fill("#question", "What is the balance due?")
    expect(page.locator("#page-number")).to_have_text("Page 7 of 12")
    page.click("#next")
    expect(page.locator("#page-number")).to_have_text("Page 8 of 12")


def test_text_stays_text_and_fits_a_narrow_screen(page, server, reader):
    reader.script += [MARKUP] * 2
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(server.url)
    choose(page, f"{MARKUP}.pdf", pdf_of([[("Remark", 60, 100), (MARKUP, 400, 100)]]))
    page.fill("#question", "What is the remark?")
    page.click("#ask")
    for shown in "#name", "#nodes", "#answer":
        expect(page.locator(shown)).to_contain_text(MARKUP)
    assert page.locator("img").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_it_asks_for_a_key_and_then_carries_on(page):
    with Server(api_keys="acme:secret") as keyed:
        page.goto(keyed.url)
        page.fill("#question", "What is the balance due?")
        choose(page, "note.pdf", pdf_of([NOTE]))
        expect(page.locator("#message")).to_contain_text("API key")
        page.keyboard.type("secret\n")
        expect(page.locator("#nodes")).to_contain_text("$742.10")
