"""Small files whose pages are just under the limit on pixels. They take bounded memory, and stay legible."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from tests.sidecar.bodies import ASKED, CHAT, QWEN, opened
from tests.support.memory import Memory
from tests.support.outsized import HUGE_PX, huge_image, sheet
from tests.support.pages import NOTE, PROSE, draw, saved
from tests.support.pdfs import read
from tests.support.servers import Server

pytestmark = pytest.mark.slow

ROWS = [("Invoice number", "HS-48213"), ("Customer", "Ada Byron"), ("Balance due", "$742.10")]


@pytest.fixture(scope="module")
def server(scripted):
    with Server(reader_url=scripted.url, sidecar_focus=False) as running:
        yield running


def words_in(view):
    """What OCR reads in it."""
    assert view.status_code == 200, view.text
    return " ".join(read(view.content).texts)


@pytest.mark.parametrize("view", ["packed", "window"])
@pytest.mark.parametrize(
    "page",
    [{}, {"font_size": 2.5}, {"side": 1300, "font_size": 2.5}, {"angle": 90}, {"angle": 10}],
    ids=["huge", "huge with tiny print", "large with tiny print", "sideways", "skewed"],
)
def test_a_focused_view_draws_only_what_it_shows(server, page, view):
    document = server.upload(sheet(ROWS, **page))
    memory = Memory(server)
    reply = server.post("/render", document, view=view, gate=False)
    assert memory.growth_mb < 200
    assert "742.10" in words_in(reply)


def test_a_carried_head_is_drawn_from_its_own_huge_page(server):
    parts = ["Steel hinge", "Brass screw", "Oak dowel", "Copper pipe", "Iron latch", "Zinc bracket", "Nylon cord"]
    rows = [(part, str(310 + 7 * row), str(202 + row)) for row, part in enumerate([*parts, "Glass knob"])]
    document = server.upload(sheet([("Part", "On hand", "Reserved"), *rows[:4]], rows[4:]))
    memory = Memory(server)
    reply = server.post("/render", document, "What is the reserved quantity for the zinc bracket?", page=2, gate=False)
    assert memory.growth_mb < 200
    assert {"Reserved", "207"} <= set(words_in(reply).split())


@pytest.mark.parametrize(
    "options",
    [{"view": "compact"}, {"view": "full"}, {"view": "window", "policy": "paper", "padding": 1, "gate": False}],
    ids=["compact", "full", "window over the page"],
)
def test_a_whole_page_is_drawn_in_tiles(server, options):
    document = server.upload(sheet(ROWS, font_size=60))
    memory = Memory(server)
    reply = server.post("/render", document, **options)
    assert memory.growth_mb < 350
    assert "742.10" in words_in(reply)


def test_so_is_its_preview(server):
    document = server.upload(sheet(ROWS, font_size=60))
    memory = Memory(server)
    reply = server.http.get(f"/documents/{document}/pages/1/image")
    assert memory.growth_mb < 250
    assert opened(reply.content).size == (2400, 2400)
    assert "742.10" in words_in(reply)


def test_an_ordinary_pdf_is_drawn_by_another_process_than_a_huge_one(server):
    huge, ordinary = server.upload(sheet(ROWS)), server.upload(sheet(ROWS, side=600))

    def busiest_worker(document):
        before = {child: child.cpu_times().user for child in server.children()}
        for _ in range(3):
            assert server.http.get(f"/documents/{document}/pages/1/image").status_code == 200
        return max(server.children(), key=lambda child: child.cpu_times().user - before.get(child, 0))

    assert busiest_worker(huge) != busiest_worker(ordinary)


def test_the_sidecar_compacts_a_huge_pdf_in_tiles(server, reader):
    memory = Memory(server)
    message = CHAT.user(CHAT.pdf(sheet(ROWS, font_size=60)), ASKED)
    assert server.http.post("/v1/chat/completions", json={"model": QWEN, "messages": [message]}).status_code == 200
    assert memory.growth_mb < 400
    (image,) = reader.received[-1].images
    assert "$742.10" in read(saved(image)).texts


def test_a_huge_clear_image_is_held_once_though_three_views_are_asked_for_together(server):
    image = Image.new("RGBA", (HUGE_PX, HUGE_PX))
    image.paste("navy", (5000, 5000), draw([*NOTE, *PROSE], (1700, 2200), ink=255, paper=0).resize((3400, 4400)))
    data = saved(image, compress_level=1)
    del image

    memory = Memory(server)
    document = server.upload(data)
    assert memory.growth_mb < 900

    memory = Memory(server)
    with ThreadPoolExecutor(3) as callers:
        replies = list(callers.map(lambda _: server.post("/render", document, view="packed", gate=False), range(3)))
    assert memory.growth_mb < 700
    assert all("742.10" in words_in(reply) for reply in replies)


def test_the_huge_images_of_one_request_are_compacted_one_at_a_time(reader):
    files = [huge_image(corner) for corner in (1000, 2000, 3000)]
    with Server(reader_url=reader.url, workers=3) as server:
        memory = Memory(server)
        request = {"model": QWEN, "messages": [CHAT.user(*map(CHAT.image, files), ASKED)]}
        assert server.http.post("/v1/chat/completions", json=request).status_code == 200
        assert memory.growth_mb < 900
