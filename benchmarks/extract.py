"""/extract and /answer from an instant reader, and the outline, on small and large documents."""

import json
from functools import partial

from benchmarks.pdfs import texts_of, timed
from benchmarks.timing import Connection, files_of, median, ms, questions_of
from qcuegraph.client import Client
from qcuegraph.local import Local
from qcuegraph.settings import Settings
from tests.support.asking import list_of, object_of
from tests.support.pages import SAMPLE, pdf_of
from tests.support.reader import ScriptedReader, chat
from tests.support.servers import Server

REPEATS = 20
FIELDS = {"invoice_number": "EJ-20417", "balance_due": 963.6}
ROWS_A_PAGE = 10


def statement(page_count):
    """A PDF, its schema and its data."""
    items = [{"reference": f"TR-{7919 * n % 99991}", "amount": 100 + n * 1.25} for n in range(page_count * ROWS_A_PAGE)]
    pages = [[("Reference", 60, 40), ("Amount", 600, 40)] for _ in range(page_count)]
    for place, item in enumerate(items):
        page, row = divmod(place, ROWS_A_PAGE)
        pages[page] += [(item["reference"], 60, 90 + 50 * row), (f"{item['amount']:,.2f}", 600, 90 + 50 * row)]
    return pdf_of(pages), object_of(items=list_of(reference="string", amount="number")), {"items": items}


def first_and_later(reader, replies, call):
    """The first call, which measures and draws the pages, and the median of later ones."""
    reader.script[:] = [each if isinstance(each, str) else json.dumps(each) for each in replies] * (REPEATS + 1)
    taken = f"{ms(timed(call))}; {ms(median(lambda _: call(), range(REPEATS)))}"
    assert not reader.script, "the reader was called less often than its script expects"
    reader.received.clear()
    return taken


def extracting(reader, server):
    post, schema = Connection(server.url).post, object_of(invoice_number="string", balance_due="number")
    sample = server.upload(SAMPLE.read_bytes())
    extract = partial(post, "/extract", {"document": sample, "schema": schema})
    ours = first_and_later(reader, [FIELDS], extract)
    answer = partial(post, "/answer", {"document": sample, "question": "What is the balance due?"})
    yield "`/extract` on the sample: first; later", ours, f"`/answer` {first_and_later(reader, ['$963.60'], answer)}"
    misread = [FIELDS | {"balance_due": 968.6}, {"/balance_due": 963.6}]
    yield "the same, with a value read again", first_and_later(reader, misread, extract), ""
    with Client(server.url) as client, Local(Settings(reader_url=reader.url, reader_model="m")) as local:
        for name, interface in ("the client", client), ("`Local`", local):
            extract = partial(interface.extract, interface.upload(SAMPLE), schema)
            yield f"through {name}", first_and_later(reader, [FIELDS], extract), ""
    for page_count in 3, 30:
        pdf, schema, data = statement(page_count)
        extract = partial(post, "/extract", {"document": server.upload(pdf), "schema": schema})
        yield f"a list of {len(data['items'])} rows on {page_count} pages", first_and_later(reader, [data], extract), ""


def long_reports(reader, server, data):
    post, files = Connection(server.url).post, files_of(data / "longdoc")
    for name in "COSTCO_2021_10K.pdf", "mmdetection-readthedocs-io-en-v2.18.0.pdf":
        document, question = server.upload(files[name]), questions_of(data / "longdoc", [name])[0].question
        outline = partial(server.http.get, f"/documents/{document}/outline")
        peer = f"PDFium's bare text {ms(timed(texts_of, files[name]))}"
        yield f"the outline of {server.status(document)['pages']} pages", first_and_later(reader, [], outline), peer
        answer = partial(post, "/answer", {"document": document, "question": question})
        yield "`/answer`, asked for two more pages", first_and_later(reader, ["SHOW PAGES 9, 10", "7"], answer), ""


def sidecar_lookups(reader, server, data):
    """Beside the same PDF in a request that keeps every page."""
    post, pdf = Connection(server.url).post, (data / "filings" / "files" / "NETFLIX_2017_10K.pdf").read_bytes()
    for fields in {}, {"prompt_cache_key": "every page"}:
        request = chat(pdf, "How many full-time employees are there?", model="claude-sonnet-4-5", **fields)
        send = partial(
            post, "/v1/chat/completions", json.dumps(request).replace("image/png", "application/pdf").encode()
        )
        taken, headers = first_and_later(reader, [], send), send().headers
        tokens = f"{headers['X-QCueGraph-Tokens-After']} tokens of {headers['X-QCueGraph-Tokens-Before']}"
        yield f"the sidecar on a filing, `{headers['X-QCueGraph-Reason']}`", taken, tokens


def run(data):
    reader = ScriptedReader()
    with Server(reader_url=reader.url, reader_model="m", workers=2) as server:
        yield from extracting(reader, server)
        yield from long_reports(reader, server, data)
        yield from sidecar_lookups(reader, server, data)
    reader.close()
