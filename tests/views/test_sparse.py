"""A page without its bare paper gives the pixels and the views that the whole page gives."""

import pickle
from dataclasses import replace

import pytest

from qcuegraph.extraction.pdf.file import PdfFile
from qcuegraph.layout.measure import measure_layout
from qcuegraph.views.compact import plan_compact
from qcuegraph.views.draw import draw
from qcuegraph.views.draw_compact import draw_compact
from qcuegraph.views.profiles import Profiles
from qcuegraph.views.sparse import bytes_of
from tests.support.observing import look
from tests.support.pages import pdf_of

LINES = [(f"Charge for item number {row}", 100, 100 + 60 * row) for row in range(6)]
LINES += [("Balance due:", 100, 600), ("$963.60", 500, 600)]


@pytest.fixture(scope="module", params=["white", "#f4e9c8"])
def drawn(request):
    """The page whole, and sparse as a worker sends it."""

    def colour(canvas):
        canvas.setBlendMode("Multiply")  # so that the text shows through
        canvas.setFillColor(request.param)
        canvas.rect(0, 0, 2000, 2000, stroke=0, fill=1)
        canvas.setFillColor("red")
        canvas.rect(300, 300, 900, 40, stroke=0, fill=1)

    pdf = PdfFile(pdf_of([LINES], colour), max_pixels=10**8)
    with pdf.page(1) as page:
        whole, sparse = page.image(), page.image(may_be_sparse=True)
    pdf.close()
    return whole, pickle.loads(pickle.dumps(sparse))


def test_any_crop_is_the_whole_pages_in_a_tenth_of_its_memory(drawn):
    whole, sparse = drawn
    width, height = whole.size
    for box in (
        (0, 0, width, height),
        (130, 111, 333, 620),
        (-9, -5, 200, 150),
        (width - 50, 900, width + 9, height + 9),
    ):
        assert sparse.crop(box).tobytes() == whole.crop(box).tobytes()
    assert bytes_of(sparse) < bytes_of(whole) / 10


def test_it_is_converted_reduced_and_measured_as_the_whole_page_is(drawn):
    whole, sparse = drawn
    assert sparse.convert("L").held().tobytes() == whole.convert("L").tobytes()
    assert all(sparse.reduce(factor).tobytes() == whole.reduce(factor).tobytes() for factor in (3, 7))
    assert measure_layout(sparse) == measure_layout(whole)


@pytest.mark.parametrize("view", ["packed", "window", "full"])
def test_a_view_is_the_whole_pages(drawn, view):
    whole, sparse = drawn
    found = look(LINES, "What is the balance due?", view=view, gate=False)
    page = replace(found.page, frame=replace(found.page.frame, width=whole.width, height=whole.height))
    assert found.plan.kind == view
    assert draw(sparse, page, found.plan).tobytes() == draw(whole, page, found.plan).tobytes()


@pytest.mark.parametrize("levelling", [{}, {"skew": 1.5}])
def test_the_compact_page_is_the_whole_pages(drawn, levelling):
    whole, sparse = drawn
    plan = plan_compact(replace(measure_layout(whole), **levelling), Profiles().default)
    assert plan.layout.letter_px
    assert draw_compact(sparse, plan).tobytes() == draw_compact(whole, plan).tobytes()
