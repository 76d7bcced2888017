"""Coverage that `qcuegraph eval` does not report: reworded receipts."""

import asyncio
import os
import random
from pathlib import Path
from statistics import fmean

from qcuegraph.evaluation.harness import open_harness
from qcuegraph.evaluation.measures import covers, union_area

OUT = Path(os.environ.get("BENCHMARK_CACHE", "qcuegraph-eval"))
# Model-written. They avoid the words that receipts print.
REWORDED = {
    "company": [
        "Which shop is this from?",
        "Who sold these goods?",
        "Where did I buy this?",
        "What's the merchant called?",
    ],
    "date": ["When did I make this purchase?", "On which day was this transaction?", "When was I there?"],
    "address": ["Where is the store located?", "Where can I find this shop?", "What's the seller's location?"],
    "total": ["How much did I spend?", "What did it cost altogether?", "How much was I charged?"],
}


def regions(observation):
    return observation.selection.regions


def window(observation):
    return [observation.selection.evidence.box]


def coverage_at_area(observations, cases, shown):
    """`shown` gives the boxes that the reader sees of an observation."""
    coverage = fmean(covers(shown(seen), case.example.places) for seen, case in zip(observations, cases, strict=True))
    area = fmean(union_area(shown(seen)) / seen.page.frame.area for seen in observations)
    return f"{coverage:.3f} at {area:.3f}"


async def reworded_receipts(harness, cases):
    choose = random.Random(0).choice
    asked = [(case, choose(REWORDED[case.example.types[-1]])) for case in cases]
    ours = [await harness.look(case, question, gate=False) for case, question in asked]
    paper = [await harness.look(case, question, gate=False, policy="paper") for case, question in asked]
    return (
        "coverage at area, sroie reworded, no gate",
        coverage_at_area(ours, cases, regions),
        f"paper top 2 {coverage_at_area(paper, cases, window)}",
    )


async def measure(data):
    async with open_harness(OUT) as harness:
        return [
            await reworded_receipts(
                harness, [case for case in await harness.cases(data / "sroie") if case.example.places]
            )
        ]


def run(data):
    return asyncio.run(measure(data))
