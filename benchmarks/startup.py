"""Starting the service, the command line and the client."""

import subprocess
import sys
import tempfile
import time

from benchmarks.timing import median, ms
from tests.support.pages import SAMPLE
from tests.support.servers import RedisServer, Server, command


def python(code):
    return ms(median(lambda _: subprocess.run([sys.executable, "-c", code], check=True, capture_output=True), range(3)))


def to_ready(**settings):
    start = time.perf_counter()
    with Server(workers=2, **settings):
        return time.perf_counter() - start


def run(data):
    stock = f"import and make `RapidOCR()` {python('import rapidocr; rapidocr.RapidOCR()')}"
    with RedisServer() as redis:
        for store, settings in ("in-process", {}), ("Redis", {"redis_url": redis.url}):
            yield f"start to ready, {store} store", ms(sorted(to_ready(**settings) for _ in range(3))[1]), stock

    def timed(*arguments, runs=3):
        return ms(median(lambda _: command(*arguments).check_returncode(), range(runs)))

    yield "`qcuegraph --help`", timed("--help"), f"bare Python {python('pass')}"
    yield "import the client", python("from qcuegraph import Client"), f"import httpx2 {python('import httpx2')}"
    yield "import the package alone", python("import qcuegraph"), f"bare Python {python('pass')}"
    once = python(f"import rapidocr; rapidocr.RapidOCR()({str(SAMPLE)!r})")
    yield (
        "`qcuegraph observe` on the sample",
        timed("observe", SAMPLE, "What is the balance due?"),
        f"a script that runs `RapidOCR()` {once}",
    )
    with tempfile.TemporaryDirectory() as out, Server(workers=2) as server:
        evaluate = "eval", data / "invoices", "--out", out
        yield "`qcuegraph eval` on invoices, no reader", timed(*evaluate, runs=1), f"again {timed(*evaluate, runs=1)}"
        upload = "ingest", data / "invoices" / "files", "--url", server.url
        yield "`qcuegraph ingest` of 11 PDFs", timed(*upload, runs=1), f"again {timed(*upload, runs=1)}"
