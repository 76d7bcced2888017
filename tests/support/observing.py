"""The pipeline in this process, on pages given as lines. It runs no OCR and starts nothing."""

import asyncio
from functools import cache

from qcuegraph.graph.codec import encode_page
from qcuegraph.graph.document import Graph
from qcuegraph.graph.document_codec import encode_graph
from qcuegraph.ingest.documents import Document
from qcuegraph.pipeline.weights import request_parser
from qcuegraph.schemas import Options
from qcuegraph.service import Service
from qcuegraph.settings import Settings
from qcuegraph.store.base import Key
from tests.support.pages import graph_of


@cache
def service(**settings):
    return Service(Settings(**settings))


def understand(question):
    return request_parser().understand(question)


def document_of(*pages):
    """Each page is a graph, or a list of (text, x, y) lines."""
    encoded = [encode_page(graph_of(page) if isinstance(page, list) else page) for page in pages]
    return Document(Key("test", "id"), b"record", Graph("id", encode_graph("id", encoded, False)))


def look(page_or_document, question, **options):
    """The observation as the pipeline holds it."""
    document = page_or_document if isinstance(page_or_document, Document) else document_of(page_or_document)
    return asyncio.run(service().observer.look(document, question, Options(**options)))


def observe(page_or_document, question, **options):
    """The observation as /observe returns it."""
    return look(page_or_document, question, **options).as_model()


def texts(observation):
    return [node.text for node in observation.nodes]
