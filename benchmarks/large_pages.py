"""Pages of up to the most lines that one may have, in every shape: building, asking and memory, in this process."""

import gc
import time
import tracemalloc

from benchmarks.timing import ms
from qcuegraph.graph.codec import encode_page
from qcuegraph.graph.document import Graph
from qcuegraph.graph.document_codec import encode_graph
from qcuegraph.graph.page import build_page
from qcuegraph.ingest.documents import Document
from qcuegraph.schemas import MAX_LINES
from qcuegraph.store.base import Key
from tests.support.large_pages import QUESTIONS, SHAPES
from tests.support.observing import look
from tests.support.pages import NOTE

OPTIONS = [{}, {"gate": False}, {"policy": "paper"}, {"view": "window"}, {"max_image_tokens": 64}]


def cpu(call, *arguments):
    """The call's result, and its seconds of CPU."""
    start = time.process_time()
    return call(*arguments), time.process_time() - start


def opened(data):
    return Document(Key("test", "id"), b"record", Graph("id", data))


def ask(document, question, options):
    return look(document, question, **options).as_json()


def slowest_question(document):
    return max(cpu(ask, document, question, options)[1] for question in QUESTIONS for options in OPTIONS)


def bytes_held(data):
    tracemalloc.start()
    document = opened(data)
    slowest_question(document)
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held


def run(_):
    look(NOTE, QUESTIONS[0])  # loads the weights
    for shape in SHAPES:
        name = f"{MAX_LINES:,} lines, {shape.__name__.replace('_', ' ')}"
        _, tenth = cpu(build_page, shape(MAX_LINES // 10))
        page, whole = cpu(build_page, shape(MAX_LINES))
        yield f"build a graph: {name}", f"{ms(whole)}, {whole / tenth:.1f}×", f"a tenth of the lines {ms(tenth)}"

        stored = encode_graph("id", [encode_page(page)], is_vector_pdf=False)
        del page
        document, opening = cpu(opened, stored)
        _, first = cpu(ask, document, QUESTIONS[0], {})
        yield (
            f"observe, the slowest later question: {name}",
            ms(slowest_question(document)),
            f"opening {ms(opening)}, the first question {ms(first)}",
        )
        counted = document.graph.memory_bytes
        del document
        yield f"memory in use: {name}", f"{bytes_held(stored) / 1e6:.0f} MB", f"counted as {counted / 1e6:.0f} MB"
