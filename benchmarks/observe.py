"""/observe through each interface and store, beside an empty FastAPI route."""

import itertools
import json
import re
import statistics
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.timing import Connection, cpu_each, files_of, median, ms, questions_of, times
from qcuegraph.client import Client
from qcuegraph.evaluation.dataset import load_examples
from qcuegraph.local import Local
from tests.support.pages import pdf_of
from tests.support.servers import Process, RedisServer, Server, eventually, free_port

CALLS = 3000


def made_unique(pairs, count):
    """(document, question) pairs, over and over. Closing spaces make each question new, so that no cache has it."""
    times_asked = Counter()
    for document, text in itertools.islice(itertools.cycle(pairs), count):
        times_asked[text] += 1
        yield document, text + " " * times_asked[text]


def as_bodies(pairs, **options):
    return [json.dumps({"document": document, "question": text, **options}).encode() for document, text in pairs]


def different(pairs, **options):
    return as_bodies(made_unique(pairs, CALLS), **options)


def cpu(server, url, bodies):
    connection = Connection(url)
    times(lambda body: connection.post("/observe", body), bodies[:300])
    return cpu_each(server.process, lambda body: connection.post("/observe", body), bodies[300:])


def wrk(url, bodies):
    with tempfile.TemporaryDirectory() as folder:
        listed = ",".join(f"[==[{body.decode()}]==]" for body in bodies)
        script = Path(folder, "ask.lua")
        script.write_text(
            f"bodies = {{{listed}}} at = 0\nrequest = function() at = at % #bodies + 1 "
            'return wrk.format("POST", nil, {["Content-Type"] = "application/json"}, bodies[at]) end'
        )
        report = subprocess.check_output(["wrk", "-t1", "-c16", "-d6s", "-s", script, f"{url}/observe"], text=True)
    assert "Non-2xx" not in report
    return f"{float(re.search(r'Requests/sec: *(.*)', report)[1]):,.0f} a second"


def dense_page():
    cells = [
        (f"{'Item' if column == 0 else ''}{row * 37 + column * 1009}", 20 + 165 * column, 20 + 42 * row)
        for row in range(200)
        for column in range(10)
    ]

    def lengthen(canvas):
        canvas.setPageSize((612, 3100))
        for text, x, y in cells:
            canvas.drawString(x * 0.36, 3080 - y * 0.36, text)

    return pdf_of([[]], lengthen)


def under_ingest(server, bodies, files):
    connection, done, taken = Connection(server.url), threading.Event(), []
    with ThreadPoolExecutor(5) as pool:
        uploads = [pool.submit(server.upload, data) for data in files]
        uploads[-4].add_done_callback(lambda _: done.set())  # up to here, every worker has a page
        for body in itertools.cycle(bodies):
            if done.wait(0.002):
                return statistics.quantiles(taken, n=100)[98]
            taken += times(lambda each: connection.post("/observe", each), [body])
    return None


def run(data):
    files = files_of(data / "docvqa", 16)
    examples = questions_of(data / "docvqa", files)
    empty_url = f"http://127.0.0.1:{(port := free_port())}"
    with (
        Process() as empty,
        RedisServer() as redis,
        Server(workers=2) as plain,
        Server(workers=2, redis_url=redis.url) as shared,
    ):
        options = "--loop uvloop --http httptools --no-access-log --timeout-keep-alive 600 --app-dir"
        empty.launch(
            [
                sys.executable,
                "-m",
                "uvicorn",
                "empty_app:app",
                "--port",
                str(port),
                *options.split(),
                Path(__file__).parent,
            ]
        )
        with ThreadPoolExecutor(2) as pool:
            ids = dict(zip(files, pool.map(plain.upload, files.values()), strict=True))
            list(pool.map(shared.upload, files.values()))
        eventually(lambda: "running" in empty.log)
        pairs = [(ids[example.file], example.question) for example in examples]
        bodies = different(pairs)
        report = "mmdetection-readthedocs-io-en-v2.18.0.pdf"
        long, dense = plain.upload((data / "longdoc" / "files" / report).read_bytes()), plain.upload(dense_page())
        forms = files_of(data / "funsd", 6)
        cases = {
            "`auto`, docvqa pages": (plain, bodies),
            "`auto`, docvqa pages, Redis": (shared, bodies),
            "`auto`, docvqa pages, questions that were asked before": (plain, as_bodies(pairs) * (CALLS // len(pairs))),
            "`auto`, funsd forms": (
                plain,
                different(
                    [(plain.upload(forms[each.file]), each.question) for each in questions_of(data / "funsd", forms)]
                ),
            ),
            "`auto`, 64 token budget": (plain, different(pairs, max_image_tokens=64)),
            "`paper`": (plain, different(pairs, policy="paper")),
            "a page of 2,000 lines": (
                plain,
                different([(dense, f"What is the total of Item{37 * row}?") for row in range(200)]),
            ),
            "a PDF of 468 pages": (
                plain,
                different([(long, each.question) for each in load_examples(data / "longdoc")]),
            ),
        }
        for name, (server, asked) in cases.items():
            ours, baseline = cpu(server, server.url, asked), cpu(empty, empty_url, bodies)
            yield f"`/observe` server CPU: {name}", f"{ms(ours)}, {ours / baseline:.1f}×", f"empty route {ms(baseline)}"
        yield "`/observe` under wrk, one process", wrk(plain.url, bodies), f"empty route {wrk(empty_url, bodies)}"

        connection = Connection(plain.url)
        warm = f"warm, plain HTTP {ms(median(lambda body: connection.post('/observe', body), bodies))}"
        with Server(redis_url=redis.url) as replica:
            first, *others = {json.loads(body)["document"]: body for body in bodies}.values()
            connection = Connection(replica.url)
            times(lambda body: connection.post("/observe", body), [first] * 100)
            yield (
                "`/observe`, graph in Redis but not in the process",
                ms(median(lambda body: connection.post("/observe", body), others)),
                warm,
            )
        with Client(plain.url) as client, Local() as local:
            some = [(each.file, each.question) for each in examples if each.file in list(files)[:4]]
            for name, interface in ("the client", client), ("`Local`", local):
                held = {file: interface.upload(files[file]) for file in list(files)[:4]}
                asked = made_unique([(held[file], question) for file, question in some], CALLS // 4)
                yield (
                    f"observe through {name}",
                    ms(median(lambda pair, i=interface: i.observe(*pair), asked)),
                    warm,
                )
        busy = under_ingest(plain, bodies, list(files_of(data / "sroie", 30).values()))
        yield "`/observe` p99 while both workers read pages", ms(busy), warm
