"""What the sidecar adds to a call, beside the same call straight to a scripted reader."""

import asyncio
import http.client
import json
import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import aiohttp
import psutil
import pypdfium2

from benchmarks.compact import stock_reader
from benchmarks.timing import Connection, files_of, median, ms, questions_of, times
from tests.support.pages import SAMPLE, saved
from tests.support.reader import ScriptedReader, chat, open_stream
from tests.support.servers import Server

PATH = "/v1/chat/completions"
CONCURRENT_CALLERS = 4


async def ticking(request):
    stream = await open_stream(request)
    for _ in range(200):
        await stream.write(b"%.7f\n" % time.perf_counter())
        await asyncio.sleep(0.003)
    return stream


def chunk_delay(reader, url, path):
    reader.script.append(ticking)
    connection = http.client.HTTPConnection(url.split("/")[2])
    connection.request("POST", path, b"{}")
    return statistics.median(time.perf_counter() - float(line) for line in connection.getresponse())


async def many_streams(reader, url):
    async def call(session):
        async with session.post(url + PATH, data=b"{}") as reply:
            assert (await reply.read()).count(b"\n") == 200

    reader.script += [ticking] * 200
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(call(session) for _ in range(200)))


def added_seconds(through, direct, bodies):
    """The median that the sidecar adds, and its ninth decile, beside the call without it."""
    ours = times(lambda body: through.post(PATH, body), bodies)
    theirs = times(lambda body: direct.post(f"/base{PATH}", body), bodies)
    added = [a - b for a, b in zip(ours, theirs, strict=True)]
    return statistics.median(added), statistics.quantiles(added, n=10)[-1], statistics.median(theirs)


def pages_at_200_dpi(data):
    """By the kind of file. The filings' pages are drawn as an application would draw them."""
    filings = [pypdfium2.PdfDocument(file) for file in files_of(data / "filings").values()]
    drawn = [pdf[len(pdf) // 2].render(200 / 72).to_pil().convert("RGB") for pdf in filings]
    return {
        "docvqa scans, grey PNG": list(files_of(data / "docvqa").values()),
        "filings' pages, colour PNG": [saved(page) for page in drawn],
        "filings' pages, colour JPEG": [saved(page, "JPEG", quality=85) for page in drawn],
    }


@contextmanager
def on_one_core():
    """For this thread, and for the threads and processes that it starts meanwhile."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def cpu_seconds(server):
    """Of the server and its workers together."""
    return sum(sum(each.cpu_times()[:2]) for each in [psutil.Process(server.process.pid), *server.children()])


def rate_of_new_pages(server, asked, callers, **fields):
    """Of (file, question) pairs. A tail after each file's end makes it new to every cache."""
    bodies = [json.dumps(chat(file + os.urandom(12), question, **fields)).encode() for file, question in asked]

    def reason_for(body):
        return Connection(server.url).post(PATH, body).headers["X-QCueGraph-Reason"]

    start, cpu_before = time.perf_counter(), cpu_seconds(server)
    with ThreadPoolExecutor(callers) as pool:
        reasons = list(pool.map(reason_for, bodies))
    rate, cpu = len(asked) / (time.perf_counter() - start), (cpu_seconds(server) - cpu_before) / len(asked)
    return f"{rate:.1f} a second, {ms(cpu)} of CPU each; {reasons.count('focus')} of {len(asked)} focused"


def throughput(data, pages):
    """The callers and the reader share the server's one core, so they count against its rate."""
    scans = files_of(data / "docvqa")
    lookups = list({scans[each.file]: each.question for each in questions_of(data / "docvqa", scans)}.items())
    with on_one_core():
        reader = ScriptedReader()
        with Server(reader_url=reader.url) as server:
            rate_of_new_pages(server, lookups[:1], callers=1)  # which loads all that a page needs
            for name, files in pages.items():
                asked = [(file, "What is the balance due?") for file in files]
                rate = rate_of_new_pages(server, asked, CONCURRENT_CALLERS, prompt_cache_key="never focused")
                yield f"new pages on one core: {name}", rate, ""
            for callers in 1, CONCURRENT_CALLERS:
                rate = rate_of_new_pages(server, lookups, callers)
                yield f"lookups in new docvqa scans on one core, {callers} at a time", rate, ""
        reader.close()


def run(data):
    pages = pages_at_200_dpi(data)
    yield from throughput(data, pages)
    reader, read = ScriptedReader(), stock_reader()
    with Server(reader_url=reader.url, workers=2) as server:
        through, direct = Connection(server.url), Connection(reader.url)
        text_only = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Hello"}]}).encode()
        added, _, straight = added_seconds(through, direct, [text_only] * 1000)
        yield "sidecar's added latency: no image", ms(added), f"direct {ms(straight)}"
        read(SAMPLE.read_bytes())
        for name, files in pages.items():
            bodies = [json.dumps(chat(file, prompt_cache_key="never focused")).encode() for file in files]
            (new, slow, _), (seen, _, straight) = (added_seconds(through, direct, bodies) for _ in range(2))
            ocr = median(read, files[::3])
            yield (
                f"a new page: {name}",
                f"{ms(new)}, 1/{ocr / new:.0f}; 9 in 10 within {ms(slow)}",
                f"stock RapidOCR {ms(ocr)}",
            )
            yield "the same page again", ms(seen), f"direct {ms(straight)}"
            lookups = [json.dumps(chat(file + os.urandom(12))).encode() for file in files]  # new to every cache
            (new, slow, _), (seen, _, _) = (added_seconds(through, direct, lookups) for _ in range(2))
            yield "a lookup that may be focused: the page read first; again", f"{ms(new)}; {ms(seen)}", ""
            reader.received.clear()
        report = chat((data / "longdoc" / "files" / "COSTCO_2021_10K.pdf").read_bytes(), model="claude-sonnet-4-5")
        body = json.dumps(report).replace("data:image/png", "data:application/pdf").encode()
        first, again = times(lambda each: through.post(PATH, each), [body] * 2)
        yield "a PDF of 76 pages: new; again", f"{ms(first)}; {ms(again)}", ""
        straight = chunk_delay(reader, reader.url, f"/base{PATH}")
        yield (
            "sidecar's added latency: a streamed chunk",
            ms(chunk_delay(reader, server.url, PATH) - straight),
            f"direct {ms(straight)}",
        )
        memory = []
        for _ in range(5):
            asyncio.run(many_streams(reader, server.url))
            memory.append(f"{psutil.Process(server.process.pid).memory_info().rss / 1e6:.0f}")
        yield "MB after each of five rounds of 200 streams", ", ".join(memory), ""
    reader.close()
