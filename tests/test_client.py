import asyncio
import io
import random
import subprocess
import sys
import tarfile
from pathlib import Path
from types import SimpleNamespace

import anyio
import pytest
from fastapi import UploadFile

from qcuegraph import AsyncClient, Client, Local, errors
from qcuegraph.given_files import resolve
from qcuegraph.schemas import SuppliedLine
from tests.support.pages import NOTE, TABLE, pdf_of, unique_note
from tests.support.reader import replying
from tests.support.servers import free_port

pytestmark = pytest.mark.slow

ASKED = "What is the balance due?"


def uploads(server):
    return server.metric("request_seconds_count", route="/documents")


def test_a_file_is_uploaded_only_when_the_service_lacks_it(server, tmp_path):
    (path := tmp_path / "note.png").write_bytes(unique_note("client"))
    before = uploads(server)
    with Client(server.url) as client:
        first = client.observe(path, ASKED)
        assert client.observe(path.read_bytes(), ASKED) == first == client.observe(client.upload(str(path)), ASKED)
        assert uploads(server) == before + 1
        client.delete(path)
        assert client.observe(path, ASKED) == first
        assert uploads(server) == before + 2
        path.write_bytes(pdf_of([TABLE]))
        assert client.observe(path, ASKED).document != first.document


def test_a_document_may_be_an_id_or_an_open_file(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data, just_written = pdf_of([[*NOTE, ("Given in every form", 60, 900)]]), io.BytesIO()
    just_written.write(data)
    (named_like_an_id := Path("a" * 64)).write_bytes(data)
    with Client(server.url) as client, Local() as local, named_like_an_id.open("rb") as opened:
        for each in client, local:
            pipe = SimpleNamespace(read=io.BytesIO(data).read)
            first = each.observe(pipe, ASKED)
            for file in opened, opened, just_written, first.document, str(named_like_an_id):
                assert each.observe(file, ASKED) == first
            assert each.upload(first.document).pages == 1
            with pytest.raises(errors.DocumentNotFound):
                each.observe("b" * 64, ASKED)
            with pytest.raises(FileNotFoundError):
                each.observe("missing.pdf", ASKED)
            with named_like_an_id.open() as as_text, pytest.raises(errors.InvalidRequest, match='"rb"'):
                each.observe(as_text, ASKED)
        assert (opened.tell(), just_written.tell()) == (0, len(data))
        client.delete(first.document)
        assert client.page(opened).document == first.document  # which is uploaded again


@pytest.mark.anyio
async def test_so_may_a_web_frameworks_upload_or_a_member_of_a_streamed_archive(server, tmp_path):
    (path := tmp_path / "a.pdf").write_bytes(data := pdf_of([NOTE]))
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.add(path)
    async with AsyncClient(server.url) as client:
        uploaded = await client.upload(data)
        assert await client.upload(UploadFile(io.BytesIO(data))) == uploaded
        with tarfile.open(tmp_path / "a.tar", "r|") as archive:
            member = archive.extractfile(archive.next())
            assert await client.upload(member) == uploaded
            with pytest.raises(errors.EmptyFile, match="read before"):
                await client.upload(member)
        with tarfile.open(tmp_path / "many.tgz", "w:gz") as archive:
            for number in range(8):
                path.write_bytes(random.Random(number).randbytes(300_000))
                archive.add(path, str(number))
        with tarfile.open(tmp_path / "many.tgz") as archive:  # whose members share one position
            members = await asyncio.gather(*(resolve(archive.extractfile(each)) for each in archive.getmembers() * 4))
        assert members == [random.Random(number).randbytes(300_000) for number in range(8)] * 4
        async with await anyio.open_file(path, "rb") as awaited:
            with pytest.raises(errors.InvalidRequest, match="await"):
                await client.upload(awaited)


def test_retry_after_is_honoured_and_errors_keep_their_type(server, reader):
    reader.script += [replying(429, Retry_After="1"), "$742.10", replying(429, Retry_After="500")]
    with Client(server.url) as client:
        assert client.answer(pdf_of([NOTE]), ASKED).citations[0].text == "$742.10"
        with pytest.raises(errors.ReaderBusy):
            client.answer(pdf_of([NOTE]), ASKED)
        with pytest.raises(errors.DamagedFile):
            client.observe(unique_note("cut")[:2000], ASKED)
    with Client(f"http://127.0.0.1:{free_port()}") as client, pytest.raises(errors.ServiceUnreachable):
        client.upload(b"anything")


@pytest.mark.anyio
async def test_async_callers_get_the_same(server):
    async with AsyncClient(server.url) as client:
        own = await client.upload(unique_note("own"), lines=[SuppliedLine(text="Total 5.00", box=(10, 10, 200, 40))])
        assert [node.text for node in (await client.page(own)).nodes] == ["Total 5.00"]
        (found,) = await client.observe_all(pdf_of([NOTE]), [ASKED], policy="paper")
    with Client(server.url) as blocking:  # also from inside a running loop
        assert blocking.observe(pdf_of([NOTE]), ASKED, policy="paper") == found


def test_in_process_use_gives_what_the_service_does(server):
    with Local() as local, Client(server.url) as client:
        assert local.observe(pdf_of([NOTE]), ASKED) == client.observe(pdf_of([NOTE]), ASKED)
        assert local.render(pdf_of([NOTE]), ASKED) == client.render(pdf_of([NOTE]), ASKED)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import qcuegraph", "asyncio httpx2 pydantic"),
        ("from qcuegraph import Client; client = Client()", "numpy PIL onnxruntime fastapi"),
        ("import qcuegraph.cli.commands", "numpy pydantic rich.console"),
        ("import qcuegraph.api.server, qcuegraph.api.app", "cv2 onnxruntime pypdfium2 torch"),
    ],
)
def test_heavy_libraries_stay_where_they_are_needed(code, unwanted):
    loaded = subprocess.run(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], capture_output=True, text=True, timeout=60
    )
    assert "qcuegraph" in loaded.stdout.split()
    assert set(unwanted.split()) & set(loaded.stdout.split()) == set()
