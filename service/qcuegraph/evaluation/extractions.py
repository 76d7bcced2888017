"""Measures /extract on a set of schemas with their right data, beside one call with the pages as they are."""

import io
import random
import string
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import orjson
from PIL import Image
from pydantic import BaseModel, Field

from qcuegraph.errors import ReaderFailed
from qcuegraph.evaluation.batch import NoReply
from qcuegraph.evaluation.dataset import load_rows
from qcuegraph.evaluation.harness import Harness, announce_calls, with_progress
from qcuegraph.ingest.documents import Document
from qcuegraph.pipeline.checker import Checker
from qcuegraph.pipeline.extractor import Extractor
from qcuegraph.reader import filling
from qcuegraph.reader.prompt import Prompt
from qcuegraph.reader.schema import Schema
from qcuegraph.schemas import ExtractOptions
from qcuegraph.values.value import Content, Value
from qcuegraph.values.wording import letters_of

EXTRACTIONS_FILE = "extractions.jsonl"
ROWS = {"full_page": 1, "extract_one_call": 2, "extract": 6}  # each with the most calls that it makes for a schema


class _Example(BaseModel):
    file: str
    json_schema: dict[str, Any] = Field(alias="schema")
    data: Any
    derived: list[str] = []  # the pointers of values that are not printed


@dataclass(frozen=True)
class _Case:
    example: _Example
    document: Document
    schema: Schema

    @property
    def right_values(self) -> list[Value]:
        return self.schema.values_in(self.example.data)


async def evaluate(harness: Harness, folder: Path, out: Path, rows: Sequence[str], full_px: int) -> str:
    """Returns the table, and writes it and the values that each row got wrong to two files that `out` names."""
    examples = [example for _, example in load_rows(folder / EXTRACTIONS_FILE, _Example)]
    if rows and not harness.batch:
        announce_calls(len(examples) * sum(ROWS[row] for row in rows), f"{len(examples)} schemas in {len(rows)} rows")
    documents = await harness.documents(folder, [example.file for example in examples])
    cases = [_Case(example, documents[example.file], Schema(example.json_schema)) for example in examples]
    lines = [
        f"{len(cases)} schemas, tokens under {harness.service.profiles.default.name}",
        "",
        "| Row | Asked | Image tokens | Calls | Values right | Right and verified | Wrong and verified |",
        "| --- | --- | --- | --- | --- | --- | --- |",
    ]
    details: dict[str, list[_Outcome]] = {}
    for row in rows:
        if harness.batch:
            harness.batch.row = row
        details[row] = outcomes = []
        for case in with_progress(cases, f"{row:20}"):
            with suppress(NoReply):
                outcomes.append(await _run(harness, case, row, full_px))
        lines.append(_table_row(row, outcomes))
    table = "\n".join([*lines, "", *await _measure_checker(harness, cases), ""])
    out.with_name(f"{out.name}.json").write_bytes(orjson.dumps(details, option=orjson.OPT_INDENT_2))
    out.with_name(f"{out.name}.md").write_text(table, encoding="utf-8")
    return f"{table}\nWrote {out}.json and .md"


@dataclass(frozen=True)
class _Outcome:
    file: str
    image_tokens: int
    calls: int
    right: list[str]  # pointers
    wrong: dict[str, list[Content]]  # by pointer, what was given and what is right
    verified: list[str]


async def _run(harness: Harness, case: _Case, row: str, full_px: int) -> _Outcome:
    service, data, verified = harness.service, None, []
    prompts: list[Prompt] = []
    ask = partial(harness.ask_and_keep, prompts)
    with suppress(ReaderFailed, filling.UnfitReply):  # every value is then wrong, and the calls still count
        if row == "full_page":
            numbers = range(1, len(case.document.graph) + 1)
            views = [await harness.baseline_page(case.document, number, full_px) for number in numbers]
            text = filling.request_to_fill(case.schema, None)
            reply = await ask(Prompt(views, text, filling.ONLY_JSON, case.schema.response_format))
            data = filling.data_in(reply.text, case.schema)
        else:
            extractor = Extractor(service.observer, service.renderer, ask, service.metrics, service.configured_profile)
            found = await extractor.extract(case.document, case.schema, ExtractOptions(escalate=row == "extract"))
            data, verified = found.data, [pointer for pointer, field in found.fields.items() if field.verified]
    sizes = (Image.open(io.BytesIO(view.data)).size for prompt in prompts for view in prompt.views)
    tokens = sum(service.profiles.default.tokens(*size) for size in sizes)
    given = {value.pointer: value.content for value in case.schema.values_in(data)} if data else {}
    expected = {value.pointer: value.content for value in case.right_values}
    right = [pointer for pointer in expected if data and is_same(given.get(pointer), expected[pointer])]
    invented = [pointer for pointer, content in given.items() if pointer not in expected and content is not None]
    wrong = {each: [given.get(each), expected.get(each)] for each in [*expected, *invented] if each not in right}
    return _Outcome(case.example.file, tokens, len(prompts), right, wrong, verified)


def is_same(given: Content, right: Content) -> bool:
    """Texts may differ in case, spaces and punctuation."""
    return (
        letters_of(given) == letters_of(right) if isinstance(given, str) and isinstance(right, str) else given == right
    )


def _table_row(row: str, outcomes: Sequence[_Outcome]) -> str:
    if not outcomes:
        return f"| {row} | 0 | – | – | – | – | – |"
    right, wrong = sum(len(each.right) for each in outcomes), sum(len(each.wrong) for each in outcomes)
    cells = [
        row,
        len(outcomes),
        round(sum(each.image_tokens for each in outcomes) / len(outcomes)),
        f"{sum(each.calls for each in outcomes) / len(outcomes):.2f}",
        f"{right} of {right + wrong}",
        sum(pointer in each.right for each in outcomes for pointer in each.verified),
        sum(pointer in each.wrong for each in outcomes for pointer in each.verified),
    ]
    return f"| {' | '.join(map(str, cells))} |"


async def _measure_checker(harness: Harness, cases: Sequence[_Case]) -> list[str]:
    """How often the checker verifies a right value, and not the same with one character altered. Needs no reader."""
    count = verified = caught = 0
    for case in with_progress(cases, "Altering values"):
        graph, values = case.document.graph, case.right_values
        pages = {number: graph.page(number) for number in range(1, len(graph) + 1)}
        checker, chance = Checker(harness.service.observer, case.document, pages), random.Random(case.example.file)
        placed = (await checker.place(values)).places
        for value in values:
            if value.pointer not in case.example.derived and (altered := with_one_character_altered(value, chance)):
                others = [altered if other is value else other for other in values]
                count += 1
                verified += value.path in placed
                caught += value.path not in (await checker.place(others)).places
    return [
        f"- right values that are verified: {verified} of {count}",
        f"- values with one character altered that are not: {caught} of {count}",
    ]


def with_one_character_altered(value: Value, chance: random.Random) -> Value | None:
    """A digit becomes another digit, or a letter another letter. None for a value that has neither."""
    content = value.content
    text = "" if content is None or isinstance(content, bool) else str(content)
    places = [place for place, character in enumerate(text) if character.isalnum()]
    if not isinstance(content, str):
        text = text.removesuffix(".0")
        places = [place for place in places if text[place : place + 1].isdigit()]
    if not places:
        return None
    place = chance.choice(places)
    alphabet = string.digits if text[place].isdigit() else string.ascii_lowercase
    text = text[:place] + chance.choice(alphabet.replace(text[place].lower(), "")) + text[place + 1 :]
    return Value(value.path, text if isinstance(content, str) else float(text), value.description, value.is_choice)
