"""`qcuegraph eval`: runs the rows on a question set, and writes what it found."""

import asyncio
import random
from pathlib import Path

from qcuegraph.errors import InvalidRequest
from qcuegraph.evaluation import report
from qcuegraph.evaluation.harness import open_harness, with_progress
from qcuegraph.evaluation.rows import Result, Rows, Setup
from qcuegraph.evaluation.summary import summarise


async def evaluate(folder: Path, out: Path, setup: Setup) -> str:
    """Returns the table. The JSON, the table and the plot are written to `out`, under the folder's name."""
    async with open_harness(out) as harness:
        cases = await harness.cases(folder)
        set_name = (await asyncio.to_thread(folder.resolve)).name
        is_charts = _says_chart(set_name) or all(_says_chart(" ".join(case.example.types)) for case in cases)
        rows = Rows(harness, cases, setup, is_charts).by_name
        if unknown := set(setup.rows or ()) - set(rows):
            raise InvalidRequest(f"--rows: there is no {', '.join(sorted(unknown))}. The rows are {', '.join(rows)}.")

        every_case = range(len(cases))
        subset = random.Random(0).sample(every_case, min(setup.subset_size, len(cases)))
        cases_for_reader = {"all": set(every_case), "subset": set(subset), "none": set()}
        results: dict[str, list[Result]] = {}
        for name in setup.rows or rows:
            row = rows[name]
            asked = cases_for_reader[row.reader_gets if setup.asks_reader and harness.has_reader else "none"]
            numbered = enumerate(with_progress(cases, f"{name:20}"))
            results[name] = [await row.run(case, number in asked) for number, case in numbered]
        facts = {
            "set": set_name,
            "measure": "relaxed accuracy" if is_charts else "ANLS",
            "profile": harness.service.profiles.default.name,
            "model": harness.service.settings.reader_model,
            "budget": setup.budget,
        }
    return report.write(facts | summarise(cases, results), out, set_name)


def _says_chart(text: str) -> bool:
    return "chart" in text.lower()
