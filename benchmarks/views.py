"""/render and /answer through each interface, beside shrinking the page with Pillow."""

import io
import statistics
from functools import partial

from PIL import Image

from benchmarks.timing import Connection, files_of, median, ms, questions_of, times
from qcuegraph.client import Client
from qcuegraph.local import Local
from tests.support.pages import SAMPLE
from tests.support.reader import ScriptedReader
from tests.support.servers import RedisServer, Server


def shrink(image):
    image.resize((image.width * 2 // 3, image.height * 2 // 3), Image.Resampling.LANCZOS).save(
        io.BytesIO(), "JPEG", quality=95
    )


def run(data):
    reader, page = ScriptedReader(), Image.open(SAMPLE).convert("L")
    peer = f"shrink a decoded page {ms(median(shrink, [page] * 20))}"
    asked = ["What is the balance due?"] * 100
    with RedisServer() as redis:
        for store, settings in ("in-process", {}), ("Redis", {"redis_url": redis.url}):
            with Server(reader_url=reader.url, reader_model="m", **settings) as server:
                connection = Connection(server.url)

                def timed(route, queries, connection=connection):
                    return ms(median(lambda body: connection.post(route, body), queries))

                for name, count in ("docvqa", 10), ("invoices", 11):
                    files = files_of(data / name, count)
                    ids = {file: server.upload(content) for file, content in files.items()}
                    queries = [
                        {"document": ids[each.file], "question": each.question}
                        for each in questions_of(data / name, files)
                    ]
                    firsts = list({query["document"]: query for query in queries}.values())
                    first = timed("/render", firsts)
                    others = times(
                        partial(connection.post, "/render"), [each for each in queries if each not in firsts]
                    )
                    yield (
                        f"`/render`, {name}, {store} store",
                        f"{timed('/render', [query for query in queries for _ in range(3)])}; a page's first, {first}",
                        peer,
                    )
                    yield (
                        "another question on the same file; the slowest",
                        f"{ms(statistics.median(others))}; {ms(max(others))}",
                        "",
                    )
                sample = server.upload(SAMPLE.read_bytes())
                queries = [{"document": sample, "question": question} for question in asked]
                yield (
                    f"`/answer` from an instant reader, {store} store",
                    timed("/answer", queries),
                    f"`/render` {timed('/render', queries)}",
                )
                if not settings:
                    with Client(server.url) as client, Local() as local:
                        for name, interface in ("the client", client), ("`Local`", local):
                            yield (
                                f"render the sample through {name}",
                                ms(median(lambda each, i=interface: i.render(SAMPLE, each), asked)),
                                peer,
                            )
    reader.close()
