"""PDFs: ingest speed and how it scales, and finding the right page beside BM25."""

import io
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import bm25s
import pypdfium2
import Stemmer

from benchmarks.timing import files_of, ms, questions_of, resident_mb
from tests.support.servers import Server

PLAIN_LOOKUP = "What was the total revenue?"


def texts_of(pdf):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf)]


def first_pages(pdf, count):
    part, out = pypdfium2.PdfDocument.new(), io.BytesIO()
    part.import_pages(pypdfium2.PdfDocument(pdf), list(range(count)))
    part.save(out)
    return out.getvalue()


def timed(call, *arguments):
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def bm25_first(pdf):
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False, "return_ids": False}
    index = bm25s.BM25()
    index.index(bm25s.tokenize(texts_of(pdf), **options), show_progress=False)
    return lambda question: index.retrieve(bm25s.tokenize([question], **options), k=1, show_progress=False)[0][0, 0] + 1


def read_whole(server, pdf):
    """The outline waits for every page."""
    assert server.http.get(f"/documents/{server.upload(pdf)}/outline").is_success


def first_observations(data):
    """From the start of a filing's upload to its first observation, on a service that has seen another PDF."""
    files = files_of(data / "filings")
    own_questions = {each.file: each.question for each in reversed(questions_of(data / "filings", files))}
    long = {name: pdf for name, pdf in files.items() if len(pypdfium2.PdfDocument(pdf)) >= 100}
    for kind, questions in ("a plain lookup", dict.fromkeys(long, PLAIN_LOOKUP)), ("its own question", own_questions):
        with Server(workers=2) as server:
            server.observe(server.upload(next(iter(files_of(data / "invoices").values()))))
            ready, ours, bare = [], [], []
            for name, pdf in long.items():
                bare.append(min(timed(texts_of, pdf) for _ in range(2)))
                start = time.perf_counter()
                document = server.upload(pdf)
                ready.append(time.perf_counter() - start)
                server.observe(document, questions[name])
                ours.append(time.perf_counter() - start)
                server.http.delete(f"/documents/{document}")
        ratios = sorted(a / b for a, b in zip(ours, bare, strict=True))
        yield (
            f"upload to first observation, median of {len(long)} filings, {kind}",
            f"{ms(median(ours))}, ready at {ms(median(ready))}; {median(ratios):.1f}×: "
            + " ".join(f"{ratio:.1f}" for ratio in ratios),
            f"PDFium's bare text {ms(median(bare))}",
        )


def run(data):
    yield from first_observations(data)
    files = files_of(data / "longdoc")
    manual = files["mmdetection-readthedocs-io-en-v2.18.0.pdf"]
    for count in 46, 460:
        part = first_pages(manual, count)
        with Server(workers=2) as server:
            server.upload(first_pages(manual, 2))
            idle, seconds = resident_mb(server), timed(read_whole, server, part)
            ours = f"{ms(seconds)}, {count / seconds:.0f} pages/s, {resident_mb(server):.0f} MB from {idle:.0f}"
        yield (
            f"read all {count} pages of a born-digital manual",
            ours,
            f"PDFium's bare text {count / timed(texts_of, part):.0f} pages/s",
        )
    with Server(workers=2) as server:
        formats = [path for path in sorted((data / "formats").glob("*/*")) if path.is_file()]
        with ThreadPoolExecutor(4) as pool:
            replies = pool.map(lambda path: server.http.post("/documents", content=path.read_bytes()), formats)
        refused = [
            f"{path.name}: {reply.json()['code']}"
            for path, reply in zip(formats, replies, strict=True)
            if not reply.is_success
        ]
        yield f"files refused, of the {len(formats)} in formats", "; ".join(refused), ""
    with Server(workers=2) as server:
        seconds = timed(lambda: [read_whole(server, pdf) for pdf in files.values()])
        yield (
            "ingest all of longdoc, with its pictures and scans",
            f"{server.metric('pages_ingested_total') / seconds:.0f} pages/s",
            "",
        )
        examples, peers = questions_of(data / "longdoc", files), {name: bm25_first(pdf) for name, pdf in files.items()}
        ranked = [
            [page["page"] for page in server.observe(server.upload(files[each.file]), each.question)["pages"]]
            for each in examples
        ]
    first, three = (
        sum(bool(set(pages[:count]) & set(each.pages)) for pages, each in zip(ranked, examples, strict=True))
        / len(examples)
        for count in (1, 3)
    )
    theirs = sum(peers[each.file](each.question) in each.pages for each in examples) / len(examples)
    yield (
        f"right page first, {len(examples)} longdoc questions",
        f"{first:.3f}; in the first three, {three:.3f}",
        f"stemmed BM25 {theirs:.3f}",
    )
