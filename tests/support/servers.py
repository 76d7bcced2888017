"""Real processes on loopback: the service, its workers and Redis."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import httpx2
import psutil
import pytest
import redis
from prometheus_client.parser import text_string_to_metric_families


def need(*, program=None, module=None):
    """Skips where a real part is missing, except in CI, which must have them all."""
    found = shutil.which(program) if program else find_spec(module)
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{program or module} is not installed")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, timeout_s=90):
    deadline = time.monotonic() + timeout_s
    while True:
        with suppress(httpx2.TransportError, redis.ConnectionError):
            if found := check():
                return found
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)


def environment(**settings):
    plain = {name: value for name, value in os.environ.items() if not name.startswith("QCUEGRAPH_")}
    plain["PYTHONWARNINGS"] = "error"  # as in the tests' own process
    return plain | {f"QCUEGRAPH_{name.upper()}": str(value) for name, value in settings.items()}


def command(*arguments, cwd=None, **settings):
    argv = [sys.executable, "-m", "qcuegraph", *map(str, arguments)]
    return subprocess.run(argv, capture_output=True, text=True, env=environment(**settings), cwd=cwd)


def certificate_for(name, folder):
    """The paths of a self-signed certificate and of its key. `name` is such as "IP:127.0.0.1" or "DNS:reader.test"."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = f"req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName={name}".split()
    subprocess.run(
        [need(program="openssl"), *request, "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    return certificate, key


class Process:
    def launch(self, argv, env=None):
        self.folder = getattr(self, "folder", None) or Path(tempfile.mkdtemp())
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                argv, env=env, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
            )

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)


class RedisServer(Process):
    def __init__(self, *options, port=None, **client):
        self.port = port or free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis("127.0.0.1", self.port, retry=None, **client)
        self._argv = [need(program="redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._argv += map(str, options)
        self.start()

    def start(self):
        self.launch(self._argv)
        eventually(self.client.ping)

    def __exit__(self, *_):
        self.client.close()
        super().__exit__()


class Server(Process):
    def __init__(self, role="serve", *arguments, variables=None, **settings):
        self.url = f"http://127.0.0.1:{(port := free_port())}"
        self.http = httpx2.Client(base_url=self.url, timeout=180)
        self.launch(
            [sys.executable, "-m", "qcuegraph", role, "--port", str(port), *arguments],
            environment(**{"workers": 1} | settings) | (variables or {}),
        )

        def is_ready():
            assert self.process.poll() is None, self.log
            return self.http.get("/readyz").status_code == 200

        eventually(is_ready)

    def __exit__(self, *_):
        self.http.close()
        super().__exit__()

    def upload(self, data, **request):
        reply = self.http.post("/documents", content=data, **request)
        assert reply.is_success, reply.text
        return reply.json()["id"]

    def upload_async(self, data):
        return self.upload(data, headers={"Prefer": "respond-async"})

    def status(self, document):
        return self.http.get(f"/documents/{document}").json()

    def post(self, route, document, question="What is the balance due?", **options):
        return self.http.post(route, json={"document": document, "question": question, **options})

    def observe(self, *arguments, **options):
        reply = self.post("/observe", *arguments, **options)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def samples(self):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        return [sample for family in families for sample in family.samples]

    def metric(self, name, samples=None, **labels):
        """Now, or among samples that were taken earlier."""
        named = [sample for sample in samples or self.samples() if sample.name == f"qcuegraph_{name}"]
        return sum(sample.value for sample in named if labels.items() <= sample.labels.items())

    def trials_ended(self):
        return self.metric("trials_total") + self.metric("trials_skipped_total")

    def children(self):
        return psutil.Process(self.process.pid).children()
