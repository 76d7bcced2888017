"""What the benchmarks share."""

import http.client
import json
import statistics
import time

import psutil

from qcuegraph.evaluation.dataset import load_examples


class Connection:
    """A client that costs far less than the server that it times."""

    def __init__(self, url):
        self._http = http.client.HTTPConnection(url.split("/")[2])

    def post(self, path, body):
        self._http.request(
            "POST",
            path,
            body if isinstance(body, bytes) else json.dumps(body).encode(),
            {"Content-Type": "application/json"},
        )
        reply = self._http.getresponse()
        reply.body = reply.read()
        assert reply.status == 200, reply.body
        return reply


def times(call, items):
    taken = []
    for item in items:
        start = time.perf_counter()
        call(item)
        taken.append(time.perf_counter() - start)
    return taken


def median(call, items):
    return statistics.median(times(call, items))


def cpu_each(process, call, items):
    """Seconds of a server's CPU for each call."""
    before = sum(psutil.Process(process.pid).cpu_times()[:2])
    count = len(times(call, items))
    return (sum(psutil.Process(process.pid).cpu_times()[:2]) - before) / count


def resident_mb(server):
    return sum(each.memory_info().rss for each in [psutil.Process(server.process.pid), *server.children()]) / 1e6


def ms(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 1 else f"{seconds:.2f} s"


def files_of(folder, count=None):
    return {path.name: path.read_bytes() for path in sorted((folder / "files").iterdir())[:count]}


def questions_of(folder, files):
    return [example for example in load_examples(folder) if example.file in files]
