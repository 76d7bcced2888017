import hashlib
import json

import pytest
from PIL import Image

from tests.support.pages import NOTE, SAMPLE, TABLE, pdf_of
from tests.support.servers import command

pytestmark = pytest.mark.slow

ASKED = "What is the balance due?"


def test_observe_prints_what_the_route_would_and_saves_images(server, sample, tmp_path):
    run = command("observe", SAMPLE, ASKED, "--json", "--save", "view.png", "--overlay", "page.jpg", cwd=tmp_path)
    found = json.loads(run.stdout)
    assert found == server.observe(sample)
    with Image.open(tmp_path / "view.png") as view, Image.open(tmp_path / "page.jpg") as overlay:
        assert (view.format, view.width, overlay.size, run.stderr) == ("PNG", found["view"]["width"], (1700, 2200), "")


def test_ask_answers_through_a_reader_or_a_service(server, reader, tmp_path):
    (path := tmp_path / "note.pdf").write_bytes(pdf_of([NOTE]))
    reader.script += ["$742.10"] * 2
    direct = command("ask", path, ASKED, reader_url=reader.url, reader_model="m").stdout
    assert direct.startswith("$742.10\n  page 1 [")
    assert command("ask", path, ASKED, "--url", server.url).stdout == direct


def test_ingest_carries_on_past_a_bad_file(server, tmp_path):
    (tmp_path / "deep").mkdir()
    files = {"a.txt": b"words", "deep/b.pdf": pdf_of([TABLE] * 2), ".hidden": b"skipped"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    run = command("ingest", tmp_path, "--url", server.url)
    assert run.stdout.split()[0] == hashlib.sha256(files["deep/b.pdf"]).hexdigest()
    assert (run.returncode, run.stderr.splitlines()[-1]) == (1, "1 ready, 1 failed")
    assert "a.txt: This is not a supported file" in run.stderr


@pytest.mark.parametrize(
    ("arguments", "settings", "named"),
    [
        (["observe", "missing.png", ASKED], {}, "missing.png"),
        (["observe", __file__, ASKED], {}, "not a supported file"),
        (["observe", SAMPLE, " "], {}, "blank"),
        (["observe", SAMPLE], {}, "QUESTION"),
        (["ask", SAMPLE, ASKED], {}, "QCUEGRAPH_READER_URL"),
        (["serve"], {"workers": "many"}, "QCUEGRAPH_WORKERS"),
        (["serve", "--port", "0"], {"onnx_provider": "Missing", "log_level": "error"}, "QCUEGRAPH_ONNX_PROVIDER"),
        (["worker"], {}, "QCUEGRAPH_QUEUE_URL"),
        (["eval", "nowhere"], {}, "questions.jsonl"),
    ],
)
def test_an_error_is_one_line(arguments, settings, named, tmp_path):
    run = command(*arguments, cwd=tmp_path, **settings)
    assert run.returncode != 0
    assert len(run.stderr.splitlines()) == 1, run.stderr
    assert named.lower() in run.stderr.lower()
