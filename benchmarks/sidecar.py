"""What the sidecar adds to a call, beside the same call straight to a scripted reader."""

import asyncio
import http.client
import json
import statistics
import time

import aiohttp
import psutil
import pypdfium2

from benchmarks.compact import stock_reader
from benchmarks.timing import Connection, files_of, median, ms, times
from tests.support.pages import SAMPLE, saved
from tests.support.reader import ScriptedReader, chat, open_stream
from tests.support.servers import Server

PATH = "/v1/chat/completions"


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


def run(data):
    reader, read = ScriptedReader(), stock_reader()
    with Server(reader_url=reader.url, workers=2) as server:
        through, direct = Connection(server.url), Connection(reader.url)
        text_only = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Hello"}]}).encode()
        added, _, straight = added_seconds(through, direct, [text_only] * 1000)
        yield "sidecar's added latency: no image", ms(added), f"direct {ms(straight)}"
        read(SAMPLE.read_bytes())
        for name, files in pages_at_200_dpi(data).items():
            bodies = [json.dumps(chat(file, prompt_cache_key="never focused")).encode() for file in files]
            (new, slow, _), (seen, _, straight) = (added_seconds(through, direct, bodies) for _ in range(2))
            ocr = median(read, files[::3])
            yield (
                f"a new page: {name}",
                f"{ms(new)}, 1/{ocr / new:.0f}; 9 in 10 within {ms(slow)}",
                f"stock RapidOCR {ms(ocr)}",
            )
            yield "the same page again", ms(seen), f"direct {ms(straight)}"
            lookups = [json.dumps(chat(file)).encode() for file in files]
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
