"""`qcuegraph eval`: runs the rows on a question set, and writes what it found."""

import asyncio
import random
from pathlib import Path

from qcuegraph.errors import InvalidRequest
from qcuegraph.evaluation import report
from qcuegraph.evaluation.bench import open_bench, progress
from qcuegraph.evaluation.rows import Result, Rows, Setup
from qcuegraph.evaluation.summary import summarise


async def evaluate(folder: Path, out: Path, setup: Setup) -> str:
    """Returns the table. The JSON, the table and the plot are written to `out`, under the folder's name."""
    async with open_bench(out) as bench:
        cases = await bench.cases(folder)
        name = (await asyncio.to_thread(folder.resolve)).name
        is_charts = "chart" in name.lower() or all("chart" in " ".join(case.example.types).lower() for case in cases)
        rows = Rows(bench, cases, setup, is_charts).by_name
        if unknown := set(setup.rows or ()) - set(rows):
            raise InvalidRequest(f"--rows: there is no {', '.join(sorted(unknown))}. The rows are {', '.join(rows)}.")
        subset = random.Random(0).sample(range(len(cases)), min(setup.subset, len(cases)))
        reading = {"all": range(len(cases)), "subset": subset, "none": ()}
        results: dict[str, list[Result]] = {}
        for row in setup.rows or rows:
            read = set(reading[rows[row].reads]) if setup.reader and bench.has_reader else set()
            results[row] = [
                await rows[row].run(case, at in read) for at, case in enumerate(progress(cases, f"{row:20}"))
            ]
        facts = {
            "set": name,
            "measure": "relaxed accuracy" if is_charts else "ANLS",
            "profile": bench.service.observer.profiles.default.name,
            "model": bench.service.settings.reader_model,
            "budget": setup.budget,
        }
    return report.write(facts | summarise(cases, results), out, name)
