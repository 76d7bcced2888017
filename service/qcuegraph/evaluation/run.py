"""`qcuegraph eval`: runs the rows on a question set, and writes what it found."""

import asyncio
import random
from collections.abc import Collection
from pathlib import Path

from qcuegraph.errors import InvalidRequest
from qcuegraph.evaluation import extractions, report
from qcuegraph.evaluation.batch import QUESTIONS_FILE, Batch, NoReply
from qcuegraph.evaluation.harness import Case, Harness, open_harness, with_progress
from qcuegraph.evaluation.rows import SHRUNKEN_RIVALS, Result, Row, Rows, Setup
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
            rows = (setup.rows or extractions.ROWS) if asks_reader else []
            table = await extractions.evaluate(harness, folder, out / set_name, rows, setup.full_page_px)
        else:
            table = report.write(await _ask_questions(harness, folder, set_name, setup, asks_reader), out, set_name)
    return f"{table}\n{harness.batch.finish()}" if harness.batch else table


def _check_rows(setup: Setup, rows: Collection[str]) -> None:
    if unknown := set(setup.rows or ()) - set(rows):
        raise InvalidRequest(f"--rows: there is no {', '.join(sorted(unknown))}. The rows are {', '.join(rows)}.")


async def _ask_questions(harness: Harness, folder: Path, set_name: str, setup: Setup, asks_reader: bool) -> Json:
    cases = await harness.cases(folder)
    is_charts = _says_chart(set_name) or all(_says_chart(" ".join(case.example.types)) for case in cases)
    rows = Rows(harness, cases, setup, is_charts).by_name
    _check_rows(setup, rows)

    named = setup.rows or list(rows)
    chosen = dict.fromkeys(name for row in named for name in (row, SHRUNKEN_RIVALS.get(row, row)))
    every_case = range(len(cases))
    subset = random.Random(0).sample(every_case, min(setup.subset_size, len(cases)))
    cases_for_reader = {"all": set(every_case), "subset": set(subset), "none": set()}
    results: dict[str, list[Result]] = {}
    for name in chosen:
        row = rows[name]
        asked = cases_for_reader[row.reader_gets if asks_reader else "none"]
        if harness.batch:
            harness.batch.row = name
        numbered = enumerate(with_progress(cases, f"{name:20}"))
        results[name] = [await _run(row, case, number in asked) for number, case in numbered]
    facts = {
        "set": set_name,
        "measure": "relaxed accuracy" if is_charts else "ANLS",
        "profile": harness.service.profiles.default.name,
        "model": harness.service.settings.reader_model,
        "budget": setup.budget,
    }
    return facts | summarise(cases, results)


async def _run(row: Row, case: Case, ask: bool) -> Result:
    try:
        return await row.run(case, ask)
    except NoReply:
        return await row.run(case, False)


def _says_chart(text: str) -> bool:
    return "chart" in text.lower()
