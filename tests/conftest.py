import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

from qcuegraph.pipeline.weights import load_ranker
from tests.support.pages import SAMPLE
from tests.support.reader import ScriptedReader
from tests.support.servers import RedisServer, Server, need

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
for name in [name for name in os.environ if name.startswith("QCUEGRAPH_")]:
    del os.environ[name]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Keeps the quick run quick: only a test that is marked `slow` may start a process."""

    def refuse(*_, **__):
        pytest.fail("This test starts a process. Mark it with pytest.mark.slow.")

    with pytest.MonkeyPatch.context() as patch:
        if not item.get_closest_marker("slow"):
            patch.setattr(subprocess.Popen, "__init__", refuse)
        return (yield)


@pytest.fixture(scope="session")
def ranker():
    return load_ranker()


@pytest.fixture(scope="session")
def scripted():
    reader = ScriptedReader()
    yield reader
    reader.close()


@pytest.fixture
def reader(scripted):
    scripted.received.clear()
    scripted.script.clear()
    return scripted


@pytest.fixture(scope="session")
def server(scripted):
    """The service with its in-process store, ahead of the scripted reader."""
    reading = {
        "reader_url": scripted.url,
        "reader_model": "test",
        "reader_api_key": "own-secret",
        "reader_timeout_s": 3,
    }
    with Server(workers=2, max_upload_mb=8, **reading) as running:
        yield running


@pytest.fixture(scope="session")
def sample(server):
    return server.upload(SAMPLE.read_bytes())


@pytest.fixture
def redis_server():
    with RedisServer() as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    """Names under .test lead to this machine, as an attacker's own name would once it is pointed there."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        rules = "--host-resolver-rules=MAP *.test 127.0.0.1"
        yield playwright.chromium.launch(executable_path=need(program="chromium"), args=[rules])


@pytest.fixture(scope="session")
def data():
    """Public data sets, which are not part of the repository."""
    folder = Path(os.environ.get("TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set TEST_DATA to a folder of public data sets")
    return folder


@pytest.fixture
def anyio_backend():
    return "asyncio"
