"""A long PDF is ready once it is skimmed, and gives the same replies however many of its pages have been read."""

import asyncio
from functools import cache

import pytest
from pikepdf import Dictionary, Name

from qcuegraph.errors import DocumentNotFound, ExtractionFailed, MissingFont, StillProcessing
from qcuegraph.extraction.pages import skim_pages
from qcuegraph.extraction.source import Source
from qcuegraph.ingest import graph_maker, late_pages
from qcuegraph.pipeline.outlines import outline_of
from qcuegraph.schemas import Options
from qcuegraph.service import Service
from qcuegraph.settings import Settings
from qcuegraph.store.base import Key
from tests.support.pages import draw
from tests.support.pdfs import ETHIOPIC, EXTRACTION, box, font, joined, picture, text, written
from tests.support.servers import Server, eventually

PAGES = graph_maker.MIN_SKIMMED_PAGES
PROSE = ["Every crew went over its orders in the spring, and again before the autumn gales set in."] * 3
SHIFTED = {chr(code): chr(97 + (code - 97 + 3) % 26) for code in range(97, 123)}


def page(content="", edit=None):
    return written(content, edit, letterhead=PROSE)


def with_picture(words, width=300, height=60, y=400):
    def add(pdf, sheet):
        sheet.Resources.XObject.Picture = picture(pdf, draw([(words, 20, 30)], (600, 120)))

    return page(f"q {width} 0 0 {height} 72 {y} cm /Picture Do Q", add)


def in_wrong_font(content, letterhead):
    def add(pdf, sheet):
        sheet.Resources.Font.F = font(pdf, claims=SHIFTED)

    return written(content, add, letterhead=letterhead)


def row(y, *cells):
    return "".join(text(cell, x=72 + 150 * column, y=y) for column, cell in enumerate(cells))


def table(first_y, rows):
    return "".join(row(first_y - 18 * place, *cells) for place, cells in enumerate(rows))


def report_of(**special):
    return joined(*(special.get(f"page_{number}") or page() for number in range(1, PAGES + 1)))


@cache
def report():
    ships = [(f"Coaster {name}", f"{410 + place}", f"{90 + place}") for place, name in enumerate(["Ada", "Bo", "Cy"])]
    more = [(f"Trawler {name}", f"{610 + place}", f"{20 + place}") for place, name in enumerate(["Di", "Ed", "Flo"])]
    return report_of(
        page_3=page(text("Pilot fee: 999.00") + box(60, 490, 300, 30)),
        page_7=page(text("Berth rent: 1,250.00")),
        page_12=with_picture("Anchor depth: 17 fathoms"),
        page_13=with_picture("Ballast weight: 90 tonnes"),
        page_15=page(table(200, [("Vessel", "Tonnage", "Crew"), *ships])),
        page_16=written(table(720, more), letterhead=[]),
        page_21=page(text("The pilot boarded at dawn. His fee was 340.00 in all.")),
        page_26=in_wrong_font(text("lantern oil: 56 litres"), letterhead=[]),
        page_30=page(text("Her anchor was painted in the depth of winter.")),
        page_31=page(text("A lantern hung at the stern.")),
        page_32=page(text("Brannigan") + box(60, 490, 300, 30)),
    )


QUESTIONS = {
    "What is the berth rent?": 7,
    "What is the anchor depth?": 12,  # in a picture, and in passing on another page
    "What is the ballast weight?": 13,  # in another picture, in the same place
    "What is the tonnage of Trawler Flo?": 16,  # under the headers of the page before
    "What is the pilot fee?": 21,  # and blacked out on another page
    "How much lantern oil?": 26,  # in a font whose letters are wrong
}


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
async def service(anyio_backend):
    """Its workers are never taken to be idle, so only a request has pages read."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(late_pages, "IDLE_S", 3600)
        async with Service(Settings(workers=1)) as running:
            yield running


async def uploaded(service, tenant, data):
    status = await service.ingest.upload(tenant, Source(data))
    assert (status.status, status.pages) == ("ready", PAGES)
    return await service.ingest.document(Key(tenant, status.id))


async def observe(service, document, question):
    return (await service.observer.look(document, question, Options())).as_model()


def pages_read(document):
    return set(range(1, PAGES + 1)) - set(document.graph.unread(range(1, PAGES + 1)))


@pytest.mark.slow
@pytest.mark.anyio
class TestInOneProcess:
    async def test_a_question_has_only_its_own_page_read(self, service):
        document = await uploaded(service, "few", report())
        assert pages_read(document) == set()
        found = await observe(service, document, "What is the berth rent?")
        assert (found.page, found.nodes[0].text) == (7, "Berth rent: 1,250.00")
        assert pages_read(document) == {7}

    @pytest.mark.parametrize(("question", "number"), QUESTIONS.items())
    async def test_the_reply_is_the_same_before_the_pages_are_read_and_after(self, service, question, number):
        early, late = await uploaded(service, question, report()), await uploaded(service, "late", report())
        await service.late_pages.read(late, None)
        assert late.graph.is_whole and not pages_read(early)
        found = await observe(service, early, question)
        assert found.page == number
        assert found == await observe(service, late, question)

    async def test_a_page_that_is_measured_while_it_is_read_has_the_same_compact_page(self, service):
        early, late = await uploaded(service, "measured", report()), await uploaded(service, "late", report())
        await service.late_pages.read(late, None)
        options = Options(view="compact", page=15)
        views = [
            await service.renderer.render(await service.observer.look(document, "Who is the crew?", options))
            for document in (early, late)
        ]
        assert views[0].data == views[1].data

    async def test_the_ranking_does_not_give_away_a_blacked_out_name(self, service):
        document = await uploaded(service, "name", report())
        found = await observe(service, document, "What does page 2 say about Brannigan?")
        assert found.pages[0].page == 2
        assert 32 not in [each.page for each in found.pages]

    async def test_a_request_does_not_wait_for_ever_on_a_job_that_no_worker_takes(self, service, monkeypatch):
        document = await uploaded(service, "stalled", report())
        monkeypatch.setattr(service.jobs, "submit", lambda *_: asyncio.sleep(0))
        monkeypatch.setattr(late_pages, "MAX_STALL_S", 0.1)
        monkeypatch.setattr(late_pages, "RESUBMIT_S", 0.1)
        with pytest.raises(StillProcessing):
            await outline_of(document, None, service.late_pages)

    async def test_the_outline_has_no_hidden_heading(self, service):
        headings = text("Harbour Dues", size=20) + text("Secret Rebates", y=400, size=20, state="3 Tr")
        document = await uploaded(service, "outline", report_of(page_5=page(headings)))
        assert (await outline_of(document, None, service.late_pages)).pages[4].headings == ["Harbour Dues"]

    async def test_a_page_that_cannot_be_read_fails_only_what_needs_it(self, service):
        undrawable = written(text(ETHIOPIC * 4, font="Missing"), letterhead=[])
        document = await uploaded(service, "fault", report_of(page_7=page(text("Berth rent: 5.00")), page_9=undrawable))
        with pytest.raises(MissingFont):
            await outline_of(document, None, service.late_pages)
        with pytest.raises(MissingFont):
            await service.observer.look(document, "What is the total?", Options(page=9))
        status = await service.ingest.status(document.key)
        assert (status.status, status.error.code) == ("ready", "missing_font")
        assert (await observe(service, document, "What is the berth rent?")).page == 7

    async def test_a_crash_is_reported_and_the_next_request_tries_again(self, service, monkeypatch):
        async def crash(*_):
            raise ExtractionFailed("This file crashed its worker twice.")

        document = await uploaded(service, "crash", report_of())
        with monkeypatch.context() as patch, pytest.raises(ExtractionFailed):
            patch.setattr(service.graph_maker, "finish", crash)
            await outline_of(document, None, service.late_pages)
        assert len((await outline_of(document, None, service.late_pages)).pages) == PAGES

    async def test_a_deleted_document_is_not_brought_back_by_its_late_pages(self, service):
        document = await uploaded(service, "deleted", report())
        await service.documents.delete(document.key)
        for numbers in [7], None:
            with pytest.raises(DocumentNotFound):
                await asyncio.wait_for(service.late_pages.read(document, numbers), 10)


@pytest.mark.slow
def test_with_a_queue_a_worker_reads_the_rest_unasked_and_stores_it(redis_server):
    shared = {"redis_url": redis_server.url, "queue_url": redis_server.url}
    with Server(**shared) as api, Server("worker", **shared) as worker:
        document = api.upload(report())
        early = api.observe(document, "What is the berth rent?")
        (key,) = redis_server.client.keys(f"*:v1:{document}")

        def kinds_of_graph():
            return {name.split(b":")[0] for name in redis_server.client.hkeys(key) if b":" in name}

        eventually(lambda: kinds_of_graph() == {b"graph"})
        assert worker.metric("pages_ingested_total") == PAGES
        assert api.observe(document, "What is the berth rent?") == early
        assert api.http.get(f"/documents/{document}/pages/16").json()["tables"]
        assert api.http.get(f"/documents/{document}/pages/30/image").is_success


def add_note(pdf, sheet):
    sheet.Annots = [Dictionary(Subtype=Name.FreeText, Rect=[72, 300, 300, 330], Contents="Paid", DA="/Helv 12 Tf")]


@pytest.mark.slow
def test_pages_whose_embedded_text_says_too_little_are_read_at_once():
    outlines = "".join(f"{72 + 9 * n} 400 m " + f"{75 + 9 * n} 410 l {78 + 9 * n} 400 l " * 8 + "f " for n in range(20))
    data = report_of(
        page_2=with_picture("A scan", width=500, height=600, y=50),
        page_3=page(edit=add_note),
        page_4=in_wrong_font("", letterhead=PROSE),
        page_5=written(outlines, letterhead=[]),
        page_6=with_picture("A chart"),
        page_7=page(outlines),
        page_8=written("", letterhead=[]),
    )
    assert [n for n in range(1, 9) if skim_pages(Source(data), EXTRACTION, [n], 1) == [None]] == [2, 3, 4, 5]
