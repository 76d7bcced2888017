"""Coverage that `qcuegraph eval` does not report: reworded receipts, and what the sidecar would rewrite."""

import asyncio
import os
import random
from contextlib import suppress
from pathlib import Path
from statistics import fmean

from qcuegraph.evaluation.harness import open_harness
from qcuegraph.evaluation.measures import covers, union_area
from qcuegraph.sidecar.conversation import Attachment, Conversation, Turn
from qcuegraph.sidecar.policy import LeaveAlone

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


async def sidecar_decisions(policy, name, cases):
    """Each question alone with its page, as one turn to Qwen2.5-VL."""
    rewritten = []
    for case in cases:
        turn = Turn("user", [case.example.question], [Attachment("image", part={}, base64="")])
        with suppress(LeaveAlone):
            lookup = policy.find_lookup(Conversation("Qwen/Qwen2.5-VL-7B-Instruct", [turn]))
            (observation,) = (await policy.choose_views(lookup, [case.document])).observations
            rewritten.append((case.example.places, observation))
    missed = [(places, seen) for places, seen in rewritten if not covers(regions(seen), places)]
    unreachable = sum(not covers(seen.page.box_of, places) for places, seen in missed)
    saved = 1 - sum(seen.plan.tokens for _, seen in rewritten) / sum(seen.page_tokens for _, seen in rewritten)
    return (
        f"sidecar on {name}",
        f"rewrites {len(rewritten)} of {len(cases)}, and saves {saved:.0%} of their tokens. {len(missed)} lose their "
        f"evidence, {unreachable} of which all the page's lines would not cover",
        "",
    )


async def measure(data):
    async with open_harness(OUT) as harness:
        sets = {
            name: [case for case in await harness.cases(data / name) if case.example.places]
            for name in ("docvqa", "sroie", "funsd")
        }
        policy = harness.service.sidecar_policy
        return [
            await reworded_receipts(harness, sets["sroie"]),
            *[await sidecar_decisions(policy, name, cases) for name, cases in sets.items()],
        ]


def run(data):
    return asyncio.run(measure(data))
