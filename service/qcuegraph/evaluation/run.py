"""`qcuegraph eval`: runs the rows on a question set, and writes what it found."""

import asyncio
import random
from pathlib import Path

from qcuegraph.errors import InvalidRequest
from qcuegraph.evaluation import report
from qcuegraph.evaluation.batch import Batch, NoReply
from qcuegraph.evaluation.harness import Case, open_harness, with_progress
from qcuegraph.evaluation.rows import SHRUNKEN_RIVALS, Result, Row, Rows, Setup
from qcuegraph.evaluation.summary import summarise


async def evaluate(folder: Path, out: Path, setup: Setup) -> str:
    """Returns the table. The JSON, the table and the plot are written to `out`, under the folder's name."""
    if setup.export and (setup.export / "files").exists():
        raise InvalidRequest(
            f"--export: {setup.export} is a question set, whose questions would be lost. Name another."
        )
    async with open_harness(out) as harness:
        cases = await harness.cases(folder)
        set_name = (await asyncio.to_thread(folder.resolve)).name
        is_charts = _says_chart(set_name) or all(_says_chart(" ".join(case.example.types)) for case in cases)
        if setup.export or setup.replies:
            harness.batch = Batch(setup.export, setup.replies, harness.service.settings.reader_instruction)
        asks_reader = setup.asks_reader and (harness.has_reader or harness.batch)
        rows = Rows(harness, cases, setup, is_charts).by_name
        if unknown := set(setup.rows or ()) - set(rows):
            raise InvalidRequest(f"--rows: there is no {', '.join(sorted(unknown))}. The rows are {', '.join(rows)}.")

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
    batch_note = f"\n{harness.batch.finish()}" if harness.batch else ""
    return report.write(facts | summarise(cases, results), out, set_name) + batch_note


async def _run(row: Row, case: Case, ask: bool) -> Result:
    try:
        return await row.run(case, ask)
    except NoReply:
        return await row.run(case, False)


def _says_chart(text: str) -> bool:
    return "chart" in text.lower()
