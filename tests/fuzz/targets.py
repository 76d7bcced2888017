"""Each target gives one of the project's parsers an input made from `random`, and raises if it misbehaves.

A parser may refuse its input with the project's own error. Whatever it accepts must work in the steps after it.
"""

import asyncio
import atexit
import json
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from unittest.mock import patch

from qcuegraph import json_size
from qcuegraph.errors import InvalidRequest, QCueGraphError, ReaderFailed, TooLarge
from qcuegraph.evaluation.dataset import load_examples
from qcuegraph.extraction.pages import read_pages
from qcuegraph.extraction.source import Source
from qcuegraph.extraction.supplied_lines import check_lines
from qcuegraph.graph import codec
from qcuegraph.graph.document import Graph
from qcuegraph.graph.document_codec import encode_graph
from qcuegraph.ingest.documents import Document
from qcuegraph.json_pointer import follow
from qcuegraph.pipeline.answerer import MAX_CALLS, Answerer
from qcuegraph.pipeline.extractor import Extractor
from qcuegraph.reader.schema import Schema
from qcuegraph.schemas import ExtractOptions, Options
from qcuegraph.sidecar import body
from qcuegraph.sidecar.dialects import DIALECTS
from qcuegraph.sidecar.replies import RelayedReply
from qcuegraph.sidecar.rewriter import Incoming
from qcuegraph.sidecar.trial.agreement import compare, says_nothing
from qcuegraph.sidecar.trial.trials import Recording
from qcuegraph.store.base import Key
from tests.fuzz.mutations import ODD_VALUES, mutated_bytes, mutated_json, mutated_value
from tests.sidecar.bodies import ASKED, ASKS_FOR_BOX, EVERY_DIALECT, MARK
from tests.sidecar.in_process import Sidecar, shared_service
from tests.sidecar.test_replies import STREAMED, WHOLE, stream_of
from tests.support.asking import Script, chapters, drawn_document, list_of, object_of
from tests.support.pages import NOTE, TABLE, box_of, draw, graph_of, pdf_of, saved

PAGE, PDF = saved(draw()), pdf_of([NOTE])
LINES = [{"text": text, "box": list(box_of(text, x, y)), "page": 1} for text, x, y in NOTE]
EXAMPLE = {"id": "1", "file": "a.png", "question": ASKED, "answers": ["7"], "pages": [1], "places": [[[1, 2, 30, 40]]]}
QUERIES = [{}, {"gate": False}, {"policy": "paper"}, {"gate": False, "view": "window"}, {"max_image_tokens": 16}]

SCHEMA = object_of(
    balance_due={"type": ["number", "null"], "minimum": 0},
    delivery={"$ref": "#/$defs/day"},
    customer={"oneOf": [{"type": "string", "pattern": "^[A-Z]"}, object_of(name="string")]},
    kind={"allOf": [{"enum": ["note", "bill"]}]},
    items=list_of(name="string", count="integer"),
) | {"$defs": {"day": {"type": "string", "format": "date", "description": "When it came."}}}
DATA = {"balance_due": 742.7, "delivery": "2026-03-14", "customer": "Acme", "items": [{"name": "Rope", "count": 3}]}
WISHES = ["SHOW PAGES 2, 5-7", "SHOW PAGE", "SHOW TEXT balance due", "SHOW REGION 10, 0.5, 60, 99 OF PAGE 7"]


def dialects(random):
    """A request is rewritten into JSON, or goes out as it came, and never for a fault of the service's own."""
    dialect = random.choice(EVERY_DIALECT)
    turns = [
        dialect.user(dialect.image(PAGE) | MARK, dialect.pdf(PDF), dialect.text(ASKED)),
        dialect.tool_call(),
        dialect.tool_result(dialect.image(PAGE)),
        dialect.assistant(),
        dialect.user(dialect.text(ASKS_FOR_BOX)),
    ]
    fields = random.choice([{}, {"system": "Be brief."}, dialect.tool("lookup"), dialect.schema("total", "date")])
    request = random.choice([dialect.looking_up(data=PAGE), dialect.request(*turns[: random.randint(1, 5)], **fields)])
    data = mutated_json(request, random)
    outcome = _loop().run_until_complete(
        _sidecar().rewriter.rewrite(Incoming("t", DIALECTS[dialect.name], data, "rewrite", None))
    )
    assert outcome.reason != "internal_error"
    assert json.loads(outcome.body) if outcome.action == "rewritten" else outcome.body == data


def large_bodies(random):
    """With its base64 set aside and put back, and counted a few bytes at a time, a body means what it did."""
    letters = ["A" * 40, "QUJD" * 60, "n", "u0041", "/", "\\", '"', "é", "🙏", "\n", ",[{"]
    texts = ["".join(random.choices(letters, k=random.randrange(12))) for _ in range(4)]
    value = {texts[0]: mutated_value([texts[1], {"a": texts[2:]}], random)}
    data = json.dumps(value, ensure_ascii=random.random() < 0.5).encode(errors="backslashreplace")
    with patch.multiple(body, MAX_PLAIN_BYTES=0, BLOCK_BYTES=random.randint(24, 90), KEPT_BYTES=6):
        if b"000000" not in data:  # real blocks are longer than any number that is parsed
            assert repr(json.loads(body.ParsedBody(data).written())) == repr(json.loads(data))
    with patch.object(json_size, "PART_BYTES", random.randint(1, 20)):
        count = _count_values(json.loads(data))
        assert json_size.has_more_values(data, count - 1)
        assert not json_size.has_more_values(data, count)


def lines(random):
    """Lines are refused, or give a page on which any view can be planned and drawn."""
    given = [dict(line) for line in LINES]
    for _ in range(random.randrange(6)):
        x, y = random.uniform(-10, 900), random.uniform(-10, 620)
        box = [x, y, *(start + random.choice([0.01, 1, 1.5, 30, 600]) for start in (x, y))]
        box = [min(edge, limit) for edge, limit in zip(box, [917, 632] * 2, strict=True)]
        given.append(
            {"text": random.choice([ASKED, *filter(lambda odd: isinstance(odd, str), ODD_VALUES)]), "box": box}
        )
    data = mutated_json(given, random) if random.random() < 0.5 else json.dumps(given).encode()
    source, service = Source(PAGE, data or b" "), shared_service()
    try:
        check_lines(source.lines, page_count=1)
        graph = Graph("id", encode_graph("id", read_pages(source, service.extraction, [1], 1), is_vector_pdf=False))
    except (InvalidRequest, TooLarge):
        return

    async def show(options):
        document = Document(Key("t", source.document_id()), b"", graph, source)
        observation = await service.observer.look(document, ASKED, Options(**options))
        json.loads(observation.as_json())
        assert (await service.renderer.render(observation)).data

    asyncio.run(show(random.choice(QUERIES)))


def graph_bytes(random):
    """Damage is found, also where the checksum happens to fit."""
    stored = _stored_graph()
    damaged = (
        mutated_bytes(stored[:600], random) + stored[600:] if random.random() < 0.5 else mutated_bytes(stored, random)
    )
    if random.random() < 0.5:
        damaged = codec._header(damaged[8:]) + damaged[8:]
    with suppress(codec.CorruptGraph):
        graph = Graph("id", damaged)
        assert [graph.page(number).texts for number in (1, 2)] == [graph_of(page).texts for page in (NOTE, TABLE)]


def question_sets(random):
    """A set is refused with a message, or has rows that the measures can use."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "files").mkdir()
        (folder / "files" / "a.png").touch()
        (folder / "questions.jsonl").write_bytes(mutated_json(EXAMPLE, random))
        with suppress(QCueGraphError):
            for example in load_examples(folder):
                boxes = [box for place in example.places for box in place]
                assert all(-1e8 < x0 <= x1 < 1e8 and -1e8 < y0 <= y1 < 1e8 for x0, y0, x1, y1 in boxes)
                assert all(example.places)


def schemas_and_replies(random):
    """A schema or its reply is refused, or gives data that fits it, in which each pointer leads to a value."""
    given = mutated_value(SCHEMA, random) if random.random() < 0.5 else SCHEMA
    replies = [mutated_json(each, random).decode(errors="replace") for each in (DATA, DATA, {"/balance_due": 742.1})]
    script = Script(random.choice([replies, [DATA, replies[2]], [replies[0], replies[2]]]))
    service = shared_service()
    extractor = Extractor(service.observer, service.renderer, script.ask, service.metrics, service.configured_profile)
    try:
        schema = Schema(given if isinstance(given, dict) else {})
        found = _loop().run_until_complete(extractor.extract(drawn_document(NOTE), schema, ExtractOptions()))
    except (InvalidRequest, ReaderFailed):
        return
    data = json.loads(found.model_dump_json())["data"]
    assert not schema.faults_in(data)
    for pointer, field in found.fields.items():
        assert not isinstance(follow(pointer, data), dict | list)
        assert field.verified == bool(field.citations)


def requests_to_see_more(random):
    """Whatever the reader asks for, its calls are bounded, and each shows something."""
    numbers = ["0", "1", "7", "12", "13", "99.9", "100", "-1", "99999"]
    wishes = [random.choice(WISHES).replace(random.choice("0257"), random.choice(numbers)) for _ in range(MAX_CALLS)]
    script = Script([random.choice([each, mutated_bytes(each.encode(), random).decode("latin-1")]) for each in wishes])
    service, document = shared_service(), drawn_document(*chapters(12, page_7=NOTE))
    answerer = Answerer(service.observer, service.renderer, script.ask, service.metrics, service.configured_profile)
    question, cap = random.choice([ASKED, "Who is the captain?"]), random.choice([None, 16, 300])
    answer = _loop().run_until_complete(answerer.answer(document, question, Options(max_image_tokens=cap)))
    assert answer.usage.calls == len(script.prompts) <= MAX_CALLS
    assert all(prompt.views for prompt in script.prompts)
    assert not cap or answer.usage.image_tokens <= cap * answer.usage.calls


def relayed_replies(random):
    """A reply is unreadable, or can be compared, and then agrees with itself."""
    name = random.choice(list(WHOLE))
    events = mutated_value(STREAMED[name], random)
    bodies = [mutated_json(WHOLE[name], random), stream_of(events if isinstance(events, list) else [events])]
    if reply := Recording(200, bytearray(random.choice(bodies))).parsed(DIALECTS[name]):
        assert compare(reply, reply).result == "same"
        assert says_nothing(reply) or compare(reply, RelayedReply("Another reply.")).result == "different"


TARGETS = [
    dialects,
    large_bodies,
    lines,
    graph_bytes,
    question_sets,
    schemas_and_replies,
    requests_to_see_more,
    relayed_replies,
]


@cache
def _loop():
    """One for every input, since the sidecar's semaphores belong to the first that waits on them."""
    loop = asyncio.new_event_loop()
    atexit.register(loop.close)
    return loop


@cache
def _sidecar():
    return Sidecar()


@cache
def _stored_graph():
    return encode_graph("id", [codec.encode_page(graph_of(page)) for page in (NOTE, TABLE)], is_vector_pdf=False)


def _count_values(value):
    """As `json_size` counts them: an empty list or object counts as one."""
    inside = list(value.values()) if isinstance(value, dict) else value
    return max(1, len(inside)) + sum(map(_count_values, inside)) if isinstance(inside, list) else 0
