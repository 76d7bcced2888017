import hashlib
import io
import json
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image, ImageChops

from qcuegraph.schemas import Observation, PageGraph
from tests.support.pages import BALANCE, NOTE, SAMPLE, box_of, draw, holds, pdf_of, report, saved, scan, unique_note
from tests.support.reports import INVOICE, STOCK_PAGES
from tests.support.servers import eventually

pytestmark = pytest.mark.slow


def png_claiming(width, height):
    data, header = saved(Image.new("1", (8, 8))), b"IHDR" + struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0)
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def assert_problem(reply, status, code, *words):
    assert (reply.status_code, reply.json()["code"]) == (status, code), reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert all(word in reply.json()["detail"] for word in words), reply.text


def test_a_documents_id_is_its_hash_however_it_is_sent(server, sample):
    data = SAMPLE.read_bytes()
    assert sample == hashlib.sha256(data).hexdigest()
    as_form = server.http.post("/documents", files={"file": ("scan «1».png", data)})
    as_curl = server.http.post(
        "/documents", content=data, headers={"Content-Type": "application/x-www-form-urlencoded"}
    )
    assert as_form.json() == as_curl.json() == server.status(sample)
    assert server.status(sample) | {"status": "ready", "pages": 1} == server.status(sample)


def test_ten_uploads_at_once_are_read_once(server):
    before = server.metric("pages_ingested_total")
    with ThreadPoolExecutor(10) as pool:
        assert len(set(pool.map(server.upload, [unique_note("ten")] * 10))) == 1
    assert server.metric("pages_ingested_total") == before + 1


def test_a_page_lists_its_nodes_and_edges(server, sample):
    page = server.http.get(f"/documents/{sample}/pages/1").json()
    texts = [node["text"] for node in page["nodes"]]
    assert (page["width"], page["height"]) == (1700, 2200)
    assert {"source": texts.index("Balance due"), "target": texts.index("$963.60"), "relation": "right"} in page[
        "edges"
    ]
    assert_problem(server.http.get(f"/documents/{sample}/pages/2"), 404, "page_not_found")


def test_a_page_lists_its_blocks_and_its_tables(server):
    document = server.upload(pdf_of([*STOCK_PAGES, INVOICE]))
    first, second, invoice = (server.http.get(f"/documents/{document}/pages/{number}").json() for number in (1, 2, 3))

    assert all(PageGraph.model_validate(page).model_dump(mode="json") == page for page in (first, second, invoice))

    def texts(page, groups):
        return [" ".join(page["nodes"][node]["text"] for node in nodes) for nodes in groups]

    (table,), (rest,) = first["tables"], second["tables"]
    assert texts(first, table["headers"]) == ["Part", "On hand", "Reserved"]
    assert texts(second, rest["rows"][0]["cells"]) == ["Nylon washer", "470", "130"]
    assert (table["continues_from"], rest["continues_from"]) == (None, 1)
    fields = [block["nodes"] for block in invoice["blocks"] if block["kind"] == "key_value"]
    assert "Balance due 426.60" in texts(invoice, fields)


def test_a_row_that_runs_on_is_drawn_under_its_headers_from_the_page_before(server):
    document = server.upload(pdf_of(STOCK_PAGES))
    view = server.post(
        "/render", document, "What is the reserved quantity for the zinc bracket?", page=2, gate=False
    ).content
    read = {
        node["text"]: node["box"]
        for node in server.http.get(f"/documents/{server.upload(view)}/pages/1").json()["nodes"]
    }
    (header_left, _, _, header_bottom), (left, top, _, _) = read["Reserved"], read["207"]
    assert (abs(left - header_left) < 12, top > header_bottom) == (True, True)


@pytest.mark.parametrize("policy", ["auto", "paper"])
def test_observe_finds_the_evidence(server, sample, policy):
    found = server.observe(sample, policy=policy)
    assert Observation.model_validate(found).model_dump(mode="json") == found
    assert (found["strategy"], found["reason"], found["confidence"] is None) == ("focus", "anchored", policy == "paper")
    assert holds([found["box"]], BALANCE)
    assert holds(found["regions"], BALANCE)
    assert found["view"]["tokens"] < found["view"]["page_tokens"] / 4
    assert len(found["scores"]) == len(server.http.get(f"/documents/{sample}/pages/1").json()["nodes"])


@pytest.mark.parametrize(
    "options",
    [{}, {"view": "window"}, {"view": "full"}, {"policy": "paper", "utility": True}, {"max_image_tokens": 8},
     {"reader_profile": "smolvlm-unscaled", "max_image_tokens": 64}, {"reader_profile": "claude"}],
)  # fmt: skip
def test_render_shows_exactly_what_observe_says(server, sample, options):
    view = server.observe(sample, **options)["view"]
    image = Image.open(io.BytesIO(server.post("/render", sample, **options).content))
    assert (image.size, image.mode) == ((view["width"], view["height"]), "RGB")
    assert view["tokens"] <= options.get("max_image_tokens", 4819)


def test_a_window_is_the_original_pixels(server):
    page = draw(font_size=16)
    document = server.upload(saved(page))
    image = Image.open(io.BytesIO(server.post("/render", document, policy="paper").content)).convert("L")
    assert ImageChops.difference(image, page.crop(server.observe(document, policy="paper")["box"])).getbbox() is None


def test_a_packed_view_can_be_read(server, sample):
    again = server.upload(server.post("/render", sample).content)
    assert "$963.60" in [node["text"] for node in server.http.get(f"/documents/{again}/pages/1").json()["nodes"]]


def test_a_view_that_saves_nothing_is_the_full_page(server, sample):
    assert server.observe(sample, reader_profile="gemini-3")["reason"] == "no_saving"


def test_the_budget_outranks_the_gate_and_says_so(server, sample):
    found = server.observe(sample, "Summarise this.", max_image_tokens=40)
    assert (found["strategy"], found["view"]["legible"]) == ("full", False)
    assert found["view"]["tokens"] <= 40


@pytest.mark.parametrize("policy", ["auto", "paper"])
def test_a_blank_page_gives_the_full_view(server, policy):
    document = server.upload(saved(Image.new("L", (400, 500), 255)))
    found = server.observe(document, policy=policy, gate=False)
    assert (found["strategy"], found["reason"], found["box"], found["regions"]) == (
        "full",
        "no_text",
        [0, 0, 400, 500],
        [[0, 0, 400, 500]],
    )
    assert server.post("/render", document).status_code == 200


def test_several_questions_and_a_file_in_one_call(server, sample):
    questions = ["What is the balance due?", "When is it due?"]
    reply = server.http.post("/observe", json={"document": sample, "questions": questions})
    assert reply.json()["observations"] == [server.observe(sample, question) for question in questions]
    form = server.http.post(
        "/observe", files={"file": SAMPLE.read_bytes()}, data={"question": questions[0], "gate": "false"}
    )
    assert form.json() == server.observe(sample, gate=False)


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        (b"", 422, "empty_file"),
        (b"just some words", 415, "unsupported_file"),
        (SAMPLE.read_bytes()[:9000], 422, "damaged_file"),
        (pdf_of([NOTE], encrypt="secret"), 422, "locked_file"),
        (png_claiming(60_000, 60_000), 413, "too_large"),
        (pdf_of([[]] * 2001), 413, "too_large"),
        (bytes(9 << 20), 413, "too_large"),
    ],
    ids=["empty", "text", "cut off", "locked", "pixels", "pages", "bytes"],
)
def test_a_bad_file_gets_a_problem_and_is_not_stored(server, body, status, code):
    assert_problem(server.http.post("/documents", content=body), status, code)
    assert server.http.get(f"/documents/{hashlib.sha256(body).hexdigest()}").status_code == 404


def test_a_body_without_a_length_is_judged_as_it_streams(server):
    assert_problem(server.http.post("/documents", content=(bytes(1 << 20) for _ in range(9))), 413, "too_large", "8 MB")


@pytest.mark.parametrize(
    ("query", "named"),
    [({"question": " "}, "blank"), ({"question": "x" * 5000}, "2000"), ({"colour": 1}, "colour"), ({"k": 0}, "k"),
     ({"reader_profile": "nope"}, "reader_profile"), ({"questions": ["a"]}, "either"),
     ({"reader_profile": "gemini-3", "max_image_tokens": 64}, "1120")],
)  # fmt: skip
def test_a_bad_query_names_its_fault(server, sample, query, named):
    assert_problem(server.post("/observe", sample, **query), 422, "invalid_request", named)


def test_unknown_things_are_problems_too(server):
    assert_problem(server.post("/observe", "0" * 64), 404, "document_not_found", "Upload")
    assert_problem(server.http.get("/nowhere"), 404, "not_found")
    assert_problem(server.http.post("/observe", content=b"{"), 422, "invalid_request", "JSON")


def test_delete_removes_a_document(server):
    document = server.upload(unique_note("delete"))
    assert server.post("/render", document).status_code == 200
    assert server.http.delete(f"/documents/{document}").status_code == 204
    assert [server.post(route, document).status_code for route in ("/observe", "/render")] == [404, 404]


def test_a_long_document_is_searched_whole(server):
    document = server.upload(report())
    found = server.observe(document)
    assert (found["page"], found["pages"][0]["page"], len(found["pages"])) == (7, 7, 10)
    assert "$742.10" in [node["text"] for node in found["nodes"]]
    assert server.observe(document, "What is the balance due on page 3?")["page"] == 3
    assert server.observe(document, page=2)["page"] == 2
    assert server.observe(document, "How many tables are there?")["reason"] == "whole_document"


def test_small_print_in_a_pdf_is_drawn_from_its_vectors(server):
    def decorate(canvas):
        canvas.setFont("Helvetica", 3)
        canvas.drawString(100, 300, "Serial number: 90417-2263")

    view = server.post("/render", server.upload(pdf_of([[]], decorate)), "What is the serial number?").content
    assert "90417-2263" in server.http.get(f"/documents/{server.upload(view)}/pages/1").json()["nodes"][0]["text"]


def test_an_async_upload_reports_progress_and_does_not_hold_up_a_short_one(server):
    reply = server.http.post("/documents", content=scan(150), headers={"Prefer": "respond-async"})
    long = reply.json()["id"]
    assert (reply.status_code, reply.json()["status"], reply.headers["location"]) == (
        202,
        "processing",
        f"/documents/{long}",
    )
    eventually(lambda: server.status(long)["pages_done"])
    server.upload(unique_note("short"))
    assert 0 < server.status(long)["pages_done"] < 150
    server.http.delete(f"/documents/{long}")
    eventually(lambda: server.metric("backlog") == 0)
    assert server.status(long)["code"] == "document_not_found"


@pytest.mark.parametrize("route", ["/observe", "/extract"])
def test_a_form_with_both_a_file_and_a_document_is_refused(server, route):
    reply = server.http.post(route, files={"file": b"never read"}, data={"document": "0" * 64, "question": "Total?"})
    assert_problem(reply, 422, "invalid_request", "document: a form has `file`")


def test_supplied_lines_take_the_place_of_ocr(server):
    data = saved(draw())
    lines = [{"text": text.replace("$742.10", "$111.11"), "box": box_of(text, x, y)} for text, x, y in NOTE]
    document = server.http.post("/documents", files={"file": data}, data={"lines": json.dumps(lines)}).json()["id"]
    assert document != hashlib.sha256(data).hexdigest()
    assert "$111.11" in [node["text"] for node in server.observe(document)["nodes"]]
    for bad in (
        [{"text": "a", "box": [0.1, 0.1, 0.2, 0.2]}],
        [{"text": "a", "box": [0, 0, 9000, 20]}],
        [{**lines[0], "page": 2}],
        "",
    ):
        assert_problem(
            server.http.post("/documents", files={"file": data}, data={"lines": json.dumps(bad)}),
            422,
            "invalid_request",
            "lines",
        )


def test_logs_are_json_with_a_request_id_and_no_question(server, sample):
    query = {"document": sample, "question": "Where is the zebra crossing?"}
    assert (
        server.http.post("/render", json=query, headers={"X-Request-Id": "trace-17"}).headers["x-request-id"]
        == "trace-17"
    )
    eventually(lambda: "trace-17" in server.log)
    assert {"request_id": "trace-17", "route": "/render"}.items() <= [
        json.loads(line) for line in server.log.splitlines()
    ][-1].items()
    assert "zebra" not in server.log
    assert [line for line in server.log.splitlines() if line[0] != "{"] == []


def test_supplied_lines_that_miss_the_ink_get_the_whole_page_and_not_a_blank_view(server):
    lines = [{"text": text, "box": box_of(text, x, y + 1000)} for text, x, y in NOTE]
    files = {"file": saved(draw(size=(1700, 2200)))}
    document = server.http.post("/documents", files=files, data={"lines": json.dumps(lines)}).json()["id"]
    assert server.observe(document)["reason"] == "unreadable_text"
