"""What the sidecar adds to a call, beside the same call straight to a scripted reader."""

import asyncio
import http.client
import json
import statistics
import time

import aiohttp
import psutil
from PIL import Image

from benchmarks.timing import Connection, files_of, ms, questions_of, times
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


def run(data):
    reader, files = ScriptedReader(), files_of(data / "docvqa", 16)
    with Server(reader_url=reader.url, workers=2) as server:
        through, direct = Connection(server.url), Connection(reader.url)
        colour = Image.open(SAMPLE).convert("RGB")
        cases = {
            "no image": [{"model": "m", "messages": [{"role": "user", "content": "Hello"}]}] * 1000,
            "the sample, grey PNG": [chat(SAMPLE.read_bytes())] * 30,
            "the sample, colour PNG": [chat(saved(colour))] * 30,
            "the sample, colour JPEG": [chat(saved(colour, "JPEG", quality=85))] * 30,
            "docvqa scans": [chat(files[each.file], each.question) for each in questions_of(data / "docvqa", files)],
        }
        for name, requests in cases.items():
            bodies = [json.dumps(request).encode() for request in requests]
            bodies = [
                body
                for body in bodies
                if through.post(PATH, body).headers["x-qcuegraph-action"] == "rewritten" or name == "no image"
            ]
            ours, theirs = (
                times(lambda body: through.post(PATH, body), bodies),
                times(lambda body: direct.post(f"/base{PATH}", body), bodies),
            )
            added = statistics.median(a - b for a, b in zip(ours, theirs, strict=True))
            yield f"sidecar's added latency: {name}", ms(added), f"direct {ms(statistics.median(theirs))}"
            reader.received.clear()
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
