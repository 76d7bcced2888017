"""Coverage that `qcuegraph eval` does not report: reworded receipts, and what the sidecar would rewrite."""

import asyncio
import os
import random
from pathlib import Path

from qcuegraph.evaluation.bench import open_bench
from qcuegraph.evaluation.metrics import covers, union_area
from qcuegraph.selection.prompt import find_question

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


def covered(looks, cases, shown):
    pairs = [(shown(look), look, case) for look, case in zip(looks, cases, strict=True)]
    coverage = sum(covers(boxes, case.example.places) for boxes, _, case in pairs) / len(pairs)
    area = sum(union_area(boxes) / look.page.frame.area for boxes, look, _ in pairs) / len(pairs)
    return f"{coverage:.3f} at {area:.3f}"


async def measure(data):
    rows, choose = [], random.Random(0).choice
    async with open_bench(OUT) as bench:
        cases = [case for case in await bench.cases(data / "sroie") if case.example.places]
        asked = [(case, choose(REWORDED[case.example.types[-1]])) for case in cases]
        ours, paper = [
            [await bench.look(*each, gate=False, policy=policy) for each in asked] for policy in ("auto", "paper")
        ]
        rows.append(
            (
                "coverage at area, sroie reworded, no gate",
                covered(ours, cases, lambda look: look.regions),
                f"paper top 2 {covered(paper, cases, lambda look: [look.evidence.box])}",
            )
        )
        for name in "docvqa", "sroie", "funsd":
            cases = [case for case in await bench.cases(data / name) if case.example.places]
            looks = [
                (case, await bench.look(case, branch="text"))
                for case in cases
                if find_question([case.example.question], [])
            ]
            sure = [(case, look) for case, look in looks if bench.service.rewriter.is_sure(look)]
            missed = [(case, look) for case, look in sure if not covers(look.regions, case.example.places)]
            loose = sum(not covers(look.page.box_of, case.example.places) for case, look in missed)
            lost = f"{len(missed)} ({loose} that all the page's lines would not cover)"
            saved = 1 - sum(look.plan.tokens for _, look in sure) / sum(look.page_tokens for _, look in sure)
            rows.append(
                (
                    f"sidecar on {name}",
                    f"rewrites {len(sure)} of {len(cases)}, {lost} lose their evidence, {saved:.0%} of "
                    "their tokens saved",
                    "",
                )
            )
    return rows


def run(data):
    return asyncio.run(measure(data))
