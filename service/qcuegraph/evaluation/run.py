"""`qcuegraph eval`: runs the rows on a question set, and writes what it found."""

import asyncio
import random
from collections.abc import Collection
from pathlib import Path

from qcuegraph.errors import InvalidRequest
from qcuegraph.evaluation import extractions, report
from qcuegraph.evaluation.batch import Batch, NoReply
from qcuegraph.evaluation.dataset import QUESTIONS_FILE, Example, load_by_document
from qcuegraph.evaluation.harness import Case, Harness, announce_calls, open_harness, with_progress
from qcuegraph.evaluation.rows import DEFAULT_ROWS, SHRUNKEN_RIVALS, Result, Row, Rows, Setup
from qcuegraph.evaluation.summary import Json, summarise


async def evaluate(folder: Path, out: Path, setup: Setup) -> str:
    """Returns the table. The JSON, the table and the plot are written to `out`, under the folder's name."""
    if setup.export and (setup.export / "files").exists():
        raise InvalidRequest(
            f"--export: {setup.export} is a question set, whose questions would be lost. Name another."
        )
    async with open_harness(out) as harness:
        if setup.export or setup.replies:
            harness.batch = Batch(setup.export, setup.replies, harness.service.settings.reader_instruction)
        asks_reader = setup.asks_reader and bool(harness.has_reader or harness.batch)
        set_name = (await asyncio.to_thread(folder.resolve)).name
        if (folder / extractions.EXTRACTIONS_FILE).exists() and not (folder / QUESTIONS_FILE).exists():
            _check_rows(setup, extractions.ROWS)
            rows = (setup.rows or list(extractions.ROWS)) if asks_reader else []
            table = await extractions.evaluate(harness, folder, out / set_name, rows, setup.full_page_px)
        else:
            summary = await _ask_questions(harness, folder, set_name, setup, asks_reader)
            table = report.write(summary, out, set_name, is_brief=not (setup.rows or setup.has_controls))
    return f"{table}\n{harness.batch.finish()}" if harness.batch else table


def _check_rows(setup: Setup, rows: Collection[str]) -> None:
    if unknown := set(setup.rows or ()) - set(rows):
        raise InvalidRequest(f"--rows: there is no {', '.join(sorted(unknown))}. The rows are {', '.join(rows)}.")


async def _ask_questions(harness: Harness, folder: Path, set_name: str, setup: Setup, asks_reader: bool) -> Json:
    examples = load_by_document(folder)
    is_charts = _says_chart(set_name) or all(_says_chart(" ".join(example.types)) for example in examples)
    every_row = Rows(harness, examples, setup, is_charts).by_name
    _check_rows(setup, every_row)
    named = setup.rows or list(every_row if setup.has_controls else DEFAULT_ROWS)
    rows = {name: every_row[name] for row in named for name in (row, SHRUNKEN_RIVALS.get(row, row))}

    every_case = range(len(examples))
    subset = random.Random(0).sample(every_case, min(setup.subset_size, len(examples)))
    cases_for_reader = {"all": set(every_case), "subset": set(subset), "none": set()}
    asked = {name: cases_for_reader[row.reader_gets if asks_reader else "none"] for name, row in rows.items()}
    if asks_reader and not harness.batch:
        announce_calls(_most_calls(examples, rows, asked), f"{len(examples)} questions in {len(rows)} rows")

    cases = await harness.cases(folder, examples)
    results: dict[str, list[Result]] = {}
    for name, row in rows.items():
        if harness.batch:
            harness.batch.row = name
        numbered = enumerate(with_progress(cases, f"{name:20}"))
        results[name] = [await _run(row, case, number in asked[name]) for number, case in numbered]
    facts = {
        "set": set_name,
        "measure": "relaxed accuracy" if is_charts else "ANLS",
        "profile": harness.service.profiles.default.name,
        "model": harness.service.settings.reader_model,
        "budget": setup.budget,
    }
    return facts | summarise(cases, results)


def _most_calls(examples: list[Example], rows: dict[str, Row], asked: dict[str, set[int]]) -> int:
    """`asked` has the questions that each row puts to the reader. One without answers needs the page's reply too."""
    in_rows = sum(row.max_calls * len(asked[name]) for name, row in rows.items())
    without_answers = {number for number in set().union(*asked.values()) if not examples[number].answers}
    return in_rows + (0 if "full_page" in rows else len(without_answers))


async def _run(row: Row, case: Case, ask: bool) -> Result:
    try:
        return await row.run(case, ask)
    except NoReply:
        return await row.run(case, False)


def _says_chart(text: str) -> bool:
    return "chart" in text.lower()
