"""What one outsized request costs a fresh service: its time, the slowest health probe meanwhile, and memory."""

import multiprocessing
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

from benchmarks.timing import ms
from tests.support import large_pages, outsized
from tests.support.memory import Memory
from tests.support.outsized import MB, padded_pdf, padded_png, repeated, to_sidecar, with_lines
from tests.support.pages import draw, saved
from tests.support.reader import ScriptedReader, chat
from tests.support.servers import RedisServer, Server

LINE = b'{"text": "a", "box": [0, 0, 9, 9], "page": 2}'


def asking_of_large_page(url, shape, count=20_000):
    question = "What are the total amount, the invoice date, the order number, the revenue and the goods?"
    return [{"url": url, "files": outsized.page_with_lines(shape(count)), "data": {"question": question}}]


def rendering(file, **options):
    return [{"url": "/render", "files": {"file": file}, "data": {"question": "What is the balance due?", **options}}]


ROWS = [("Invoice number", "HS-48213"), ("Balance due", "$742.10")]
CASES = {  # each makes a list of requests, which are sent at once
    "`lines` of `[1,1,…]`, 3 MB": lambda: [with_lines(repeated(b"1", 3 * MB))],
    "`lines` of `[[],[],…]`, 2.8 MB": lambda: [with_lines(repeated(b"[]", 2_900_000))],
    "`lines` of `[1,1,…]`, 95 MB": lambda: [with_lines(repeated(b"1", 95 * MB))],
    "240,000 lines on one page": lambda: [with_lines(repeated(LINE, 240_000 * len(LINE)))],
    "`/answer` on 3,000 lines": lambda: asking_of_large_page("/answer", large_pages.table, 3000),
    "`/answer` on 20,000 lines that touch": lambda: asking_of_large_page("/answer", large_pages.touching),
    "`/answer` on a table of 20,000 cells": lambda: asking_of_large_page("/answer", large_pages.table),
    "100,000 unknown options": lambda: [outsized.unknown_options(100_000)],
    "a form of 95 MB of line breaks and dashes": lambda: [
        {"url": "/documents", "files": {"file": b"\r\n--" * 25_000_000}}
    ],
    "a TIFF of 200,000 pages": lambda: [{"url": "/documents", "content": outsized.tiff_of_empty_pages(200_000)}],
    "`/render` of a 3,900 pt page, focused": lambda: rendering(outsized.sheet(ROWS), gate="false"),
    "the same, compact": lambda: rendering(outsized.sheet(ROWS), view="compact"),
    "`/render` of a 700 pt page of fine print": lambda: rendering(
        outsized.sheet(ROWS, side=700, font_size=4), gate="false"
    ),
    "`/render` of a 119-megapixel PNG": lambda: rendering(outsized.huge_image()),
    "`/render` of a 95 MB PDF": lambda: rendering(padded_pdf(95 * MB)),
    "twelve such uploads": lambda: [{"url": "/documents", "content": padded_pdf(95 * MB, tag)} for tag in range(12)],
    "`/v1`, 95 MB of empty messages": lambda: [outsized.empty_messages(95 * MB)],
    "`/v1`, 240 kB of empty messages": lambda: [outsized.empty_messages(240_000)],
    "`/v1`, 95 MB of long numbers": lambda: [outsized.chat_with("metadata", repeated(b"7" * 4000, 95 * MB))],
    "`/v1`, a page and 7 MB of text": lambda: [to_sidecar(chat(saved(draw()), "What is due? " * 550_000))],
    "`/v1`, a page and a 7 MB tool name": lambda: [
        outsized.chat_with("tools", b'[{"name": "%b"}]' % (b"a_" * 3_500_000))
    ],
    "`/v1`, a page and 95 MB of text": lambda: [to_sidecar(chat(saved(draw()), "Qué é? " * 5_000_000))],
    "`/v1`, 100 PDFs of 50 pages": lambda: [outsized.many_pdfs(100, pages=50)],
    "`/v1`, one image in 95 MB": lambda: [to_sidecar(chat(saved(draw()) + padded_png(71 * MB)))],
    "the same, with an emoji": lambda: [
        to_sidecar(
            to_sidecar(chat(saved(draw()) + padded_png(71 * MB)))["content"].replace(b"due?", "due? 🙏".encode())
        )
    ],
    "twelve such requests": lambda: [to_sidecar(chat(saved(draw()) + padded_png(71 * MB, tag))) for tag in range(12)],
}


def probe(url, slowest_s):
    """In a process of its own, so that sending a large body does not hold it up."""
    connection = HTTPConnection(url.split("/")[2])
    while True:
        start = time.perf_counter()
        connection.request("GET", "/healthz")
        connection.getresponse().read()
        slowest_s.value = max(slowest_s.value, time.perf_counter() - start)
        time.sleep(0.005)


def measure(requests, reader):
    spawning = multiprocessing.get_context("spawn")
    with (
        RedisServer() as redis,
        Server(workers=2, redis_url=redis.url, reader_url=reader.url, reader_model="m") as server,
    ):
        slowest_s = spawning.Value("d")
        prober = spawning.Process(target=probe, args=(server.url, slowest_s))
        prober.start()
        while not slowest_s.value:
            time.sleep(0.05)
        memory, start = Memory(server), time.perf_counter()
        with ThreadPoolExecutor(len(requests)) as pool:
            replies = list(pool.map(lambda request: server.http.post(**request), requests))
        seconds = time.perf_counter() - start
        prober.kill()
        outcomes = {f"{reply.status_code} {reply.headers.get('x-qcuegraph-reason', '')}".strip() for reply in replies}
        growth = f"{memory.growth_mb} MB more than {memory.start_mb}"
        return f"{', '.join(sorted(outcomes))} in {ms(seconds)}; slowest probe {ms(slowest_s.value)}; {growth}"


def run(_):
    reader = ScriptedReader()
    for name, make in CASES.items():
        yield name, measure(make(), reader), ""
        reader.received.clear()
    reader.close()
