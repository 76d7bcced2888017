"""A PDF is read at its true size, or refused with the cause."""

from pathlib import Path

import pikepdf
import pytest
from pikepdf import Dictionary, Name

from qcuegraph import errors
from qcuegraph.extraction.source import Source
from qcuegraph.local import Local
from qcuegraph.pipeline.blank_views import lines_to_check, require_ink
from tests.support.observing import document_of, look
from tests.support.pages import NOTE, pdf_of
from tests.support.pdfs import ETHIOPIC, EXTRACTION, LETTERHEAD, body, font, page_pixels, read, text, written
from tests.support.servers import need

pytestmark = pytest.mark.slow


def in_units_of(points):
    def edit(pdf, page):
        page.UserUnit, page.MediaBox = points, [0, 0, 612 / points, 792 / points]
        page.contents_add(f"{1 / points} 0 0 {1 / points} 0 0 cm\n".encode(), prepend=True)

    return edit


@pytest.mark.parametrize("streams", [pikepdf.ObjectStreamMode.disable, pikepdf.ObjectStreamMode.generate])
def test_a_page_in_larger_units_is_the_same_page(streams):
    page, plain = read(written("", in_units_of(10), object_stream_mode=streams)), read(written(""))
    assert (page.frame, page.texts) == (plain.frame, LETTERHEAD)
    assert abs(page.boxes - plain.boxes).max() <= 1


def attach_invoice(pdf, _):
    pdf.attachments["invoice.pdf"] = pdf_of([NOTE])


def make_portfolio(pdf, page):
    attach_invoice(pdf, page)
    pdf.Root.Collection = Dictionary(Type=Name.Collection)


def xfa_form(**entries):
    def edit(pdf, _):
        pdf.Root.AcroForm = Dictionary(Fields=[], XFA=pdf.make_stream(b"<xdp/>"))
        for name, value in entries.items():
            pdf.Root["/" + name] = value

    return edit


@pytest.mark.parametrize(
    ("content", "edit", "cause"),
    [
        ("", make_portfolio, "portfolio.*one by one"),
        ("", xfa_form(NeedsRendering=True), "XFA.*Print it"),
        (text("Please wait, or open this in Adobe Reader."), xfa_form(), "XFA.*Print it"),
    ],
)
def test_a_placeholder_is_refused_with_its_remedy(content, edit, cause):
    with pytest.raises(errors.UnsupportedFile, match=cause):
        read(written(content, edit))


@pytest.mark.parametrize("edit", [attach_invoice, xfa_form()], ids=["an attachment", "a static XFA form"])
def test_a_real_page_is_read_whatever_else_the_file_holds(edit):
    assert read(written("", edit)).texts == LETTERHEAD


def test_a_page_that_draws_blank_for_want_of_a_font_names_the_font():
    with pytest.raises(errors.MissingFont, match="Abyssinian-Book"):
        read(written(text(ETHIOPIC, font="Missing"), letterhead=[]))


def test_no_view_goes_out_that_lacks_words_for_want_of_a_font():
    data = written(text("Customer:") + text(ETHIOPIC, 140, font="Missing"))
    with Local() as local:
        for view in "auto", "full":
            with pytest.raises(errors.MissingFont):
                local.render(data, "Who is the customer?", view=view)
        assert local.render(written(text("Customer: Ada Byron")), "Who is the customer?")


def test_letters_beyond_the_western_ones_are_drawn_though_the_pdf_holds_no_font():
    if not list(Path("/usr/share/fonts").rglob("LiberationSans-Regular.ttf")):
        need(program="the font Liberation Sans")

    def edit(pdf, page):
        page.Resources.Font.Arial = font(pdf, "ArialMT", glyphs={"#": "uni0141", "%": "uni017A", "&": "uni0416"})

    assert body(written(text("#od% &12", font="Arial"), edit)) == ["Łodź Ж12"]


def test_a_view_is_refused_where_the_machine_that_draws_it_leaves_a_line_blank():
    document = document_of(read(written(text("Customer: Ada Byron"))))
    document.graph.is_vector_pdf = True
    observation = look(document, "Who is the customer?", gate=False)
    with_words, without = (
        page_pixels(Source(written(each)), EXTRACTION, 1) for each in (text("Customer: Ada Byron"), "")
    )
    require_ink(observation.page, lines_to_check(observation), with_words, is_upright=True)
    with pytest.raises(errors.MissingFont):
        require_ink(observation.page, lines_to_check(observation), without, is_upright=True)
