import io

import pytest
from PIL import Image

from tests.support.pages import NOTE, PROSE, SAMPLE, TABLE, pdf_of, saved

pytestmark = pytest.mark.slow

SUMMARY = "Summarise this page."


def rendered(server, document, question=SUMMARY, **options):
    return Image.open(io.BytesIO(server.post("/render", document, question, **options).content))


@pytest.mark.parametrize("options", [{}, {"reader_profile": "gpt-5.5"}, {"max_image_tokens": 100}])
@pytest.mark.parametrize("file", [SAMPLE.read_bytes(), pdf_of([NOTE, TABLE + PROSE])], ids=["image", "pdf"])
def test_a_whole_page_is_compact_and_observe_says_what_render_shows(server, file, options):
    document = server.upload(file)
    found = server.observe(document, SUMMARY, **options)
    view = found["view"]
    assert (found["strategy"], view["kind"]) == ("full", "compact")
    assert found["regions"] == [[0, 0, found["width"], found["height"]]]
    assert rendered(server, document, **options).size == (view["width"], view["height"])
    assert view["tokens"] < 0.8 * view["page_tokens"]


def test_the_compact_page_is_the_same_whatever_the_question(server, sample):
    asked = [(SUMMARY, "auto"), ("What is the balance due?", "compact"), ("Are the margins even?", "compact")]
    assert len({server.post("/render", sample, question, view=view).content for question, view in asked}) == 1


@pytest.mark.parametrize(("question", "view"), [(SUMMARY, "full"), ("Are the page margins even?", "auto")])
def test_the_page_keeps_its_geometry_where_that_is_asked_for(server, sample, question, view):
    assert server.observe(sample, question, view=view)["view"]["kind"] == "full"
    width, height = rendered(server, sample, question, view=view).size
    assert width / height == pytest.approx(1700 / 2200, abs=0.01)


def test_a_sideways_scan_comes_out_upright_and_can_be_read(server):
    view = rendered(server, server.upload(saved(Image.open(SAMPLE).rotate(90, expand=True))))
    page = server.http.get(f"/documents/{server.upload(saved(view))}/pages/1").json()
    assert page["angle"] == 0
    assert {"Balance due", "$963.60"} <= {node["text"] for node in page["nodes"]}
