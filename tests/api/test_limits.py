"""No request takes far more memory than its size, or keeps others out. `benchmarks.limits` has the timings."""

import json
import select
import socket
import time
from contextlib import ExitStack

import pytest

from tests.support import large_pages, outsized
from tests.support.memory import Memory
from tests.support.outsized import MB, padded_png, repeated, to_sidecar, with_lines
from tests.support.pages import NOTE, box_of, draw, pdf_of, saved
from tests.support.reader import chat, files_in
from tests.support.servers import Server

pytestmark = pytest.mark.slow

LINE = b'{"text": "a", "box": [0, 0, 9, 9]}'
TEXT_CHAT = {"model": "m", "messages": [{"role": "user", "content": "Hello. " * 100}]}


@pytest.fixture(scope="module")
def roomy(scripted):
    """With the default limit on uploads, and every worker started."""
    with Server(reader_url=scripted.url, reader_model="m") as server:
        server.upload(pdf_of([NOTE]))
        yield server


@pytest.mark.parametrize(
    ("make", "status", "named"),
    [
        (lambda: with_lines(repeated(b"1", MB)), 422, "lines: 0: Input should be an object"),
        (lambda: with_lines(repeated(b"{}", MB)), 422, "lines: 0.text"),
        (lambda: with_lines(repeated(b"1", 10 * MB)), 413, "250000 lines"),
        (lambda: with_lines(repeated(LINE, 21_000 * len(LINE))), 413, "20000 lines"),
        (lambda: with_lines(repeated(LINE, 33 * MB)), 413, "32 MB"),
        (lambda: outsized.unknown_options(100_000), 422, "1000 options"),
        (lambda: {"url": "/documents", "content": outsized.tiff_of_empty_pages(200_000)}, 413, "pages"),
    ],
)
def test_what_is_past_a_limit_is_refused_in_little_memory(roomy, make, status, named):
    memory, reply = Memory(roomy), roomy.http.post(**make())
    assert (reply.status_code, named in reply.json()["detail"]) == (status, True), reply.text
    assert memory.growth_mb < 120


@pytest.mark.parametrize(
    "make",
    [
        lambda: outsized.empty_messages(20 * MB),
        lambda: outsized.chat_with("metadata", repeated(b"7" * 4000, MB)),
        lambda: to_sidecar(chat(saved(draw()), "What is due? " * 700_000)),
        lambda: outsized.chat_with("messages", b'[{"content": %b}]' % repeated(b'{"type": "image_url"}', 50_000)),
    ],
    ids=["messages", "numbers", "text", "images"],
)
def test_the_sidecar_forwards_what_is_too_large_to_look_into(roomy, reader, make):
    request, memory = make(), Memory(roomy)
    reply = roomy.http.post(**request)
    assert (reply.headers["x-qcuegraph-reason"], reader.received[0].body == request["content"]) == ("too_large", True)
    assert memory.growth_mb < 120


def test_a_large_file_gets_the_same_view_and_one_that_is_left_alone_arrives_whole(roomy, reader):
    page, unreadable = saved(draw(size=(1700, 2200))), b"\xff\xd8\xff" + padded_png(5 * MB)
    for padding in b"", padded_png(5 * MB):
        request = chat(page + padding, "Summarise this. 🙏")
        request["messages"] += chat(unreadable)["messages"] * bool(padding)
        assert roomy.http.post("/v1/chat/completions", json=request).headers["x-qcuegraph-reason"] == "compact"
    (view,), of_large = (files_in(each.body) for each in reader.received)
    assert of_large == [view, unreadable]


def test_the_lines_of_a_long_file_reach_their_own_pages(roomy):
    lines = [{"text": f"Folio {page}", "box": box_of("Folio", 60, 100), "page": page} for page in (9, 1, 2, 6)]
    files = {"file": pdf_of([NOTE] * 9), "lines": json.dumps(lines).encode()}
    document = roomy.http.post("/documents", files=files).json()["id"]
    pages = [roomy.http.get(f"/documents/{document}/pages/{number}").json()["nodes"] for number in (1, 3, 9)]
    assert [[node["text"] for node in nodes] for nodes in pages] == [["Folio 1"], [], ["Folio 9"]]


def test_a_page_of_lines_that_all_touch_is_answered_in_little_memory(roomy, reader):
    document = roomy.http.post("/documents", files=outsized.page_with_lines(large_pages.touching(10_000))).json()["id"]
    memory = Memory(roomy)
    assert roomy.post("/answer", document, "What is the total amount?", gate=False).json()["answer"] == "$963.60"
    assert len(roomy.http.get(f"/documents/{document}/pages/1").json()["nodes"]) == 10_000
    assert memory.growth_mb < 200


def begin_upload(server, stack, size):
    """Sends all of a body but its last bytes."""
    connection = stack.enter_context(socket.create_connection(("127.0.0.1", server.http.base_url.port)))
    head = f"POST /documents HTTP/1.1\r\nHost: localhost\r\nContent-Length: {size}\r\n\r\n"
    connection.sendall(head.encode() + padded_png(size)[: size - 20])
    return connection


def test_trickling_uploads_keep_out_neither_a_text_chat_nor_for_long_another_upload(server, reader):
    with ExitStack() as stack:
        tricklers = [begin_upload(server, stack, 8 * MB) for _ in range(4)]  # all that the budget holds
        time.sleep(0.5)
        assert server.http.post("/v1/chat/completions", json=TEXT_CHAT).status_code == 200
        for _ in range(5):
            time.sleep(0.5)
            for trickler in tricklers:
                trickler.send(b".")
        assert server.http.post("/documents", content=padded_png(2 * MB)).status_code == 200
        (dropped,) = select.select(tricklers, [], [], 30)[0]
        assert dropped.recv(100).startswith(b"HTTP/1.1 429")
        spared = next(trickler for trickler in tricklers if trickler is not dropped)
        spared.send(b"." * 15)
        assert spared.recv(100).startswith(b"HTTP/1.1 200")
