"""Results to figures: means with intervals, paired differences, calibration, and why questions were missed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any

import numpy as np

from qcuegraph.evaluation.bench import Case
from qcuegraph.evaluation.metrics import ANLS_FLOOR, covers, estimate, holds_answer
from qcuegraph.evaluation.rows import Result
from qcuegraph.selection import paper

Json = dict[str, Any]
PAIRS = (
    ("auto_in_budget", "paper_top2_gated"),
    ("auto_in_budget", "shrunken_page"),
    ("auto", "full_page"),
    ("auto", "shrunken_to_auto"),
    ("auto_escalating", "auto"),
    ("auto_escalating", "full_page"),
)
GAPS = {"query_gap": "shuffled_question", "location_gap": "anti_region"}
CONFIDENCE_BINS = (0, 0.5, 0.8, 0.9, 0.95, 0.99, 1.01)


def summarise(cases: list[Case], results: dict[str, list[Result]]) -> Json:
    def mean(values: Sequence[float | None]) -> Json | None:
        known = [(value, case.example.file) for value, case in zip(values, cases, strict=True) if value is not None]
        found = estimate([float(value) for value, _ in known], [file for _, file in known])
        return asdict(found) if found else None

    def difference(first: str, second: str) -> list[float | None]:
        pairs = zip(results[first], results[second], strict=True)
        return [None if a.score is None or b.score is None else a.score - b.score for a, b in pairs]

    placed = any(case.example.places for case in cases)
    rows = {}
    for name, row in results.items():
        read = any(result.score is not None for result in row)
        rows[name] = {
            "coverage": mean([result.covered for result in row]),
            "area": mean(
                [
                    each.area if case.example.places or not placed else None
                    for each, case in zip(row, cases, strict=True)
                ]
            ),
            "tokens": mean([result.tokens if result.score is not None or not read else None for result in row]),
            "score": mean([result.score for result in row]),
            "escalated": sum(result.escalated for result in row),
        }
    looks = [result.look for result in next(iter(results.values()))]
    summary: Json = {
        "questions": len(cases),
        "rows": rows,
        "differences": {
            f"{a} - {b}": found for a, b in PAIRS if {a, b} <= set(results) and (found := mean(difference(a, b)))
        },
        "anchor_rate": mean([bool(paper.score(look.page, look.question).any()) for look in looks]),
        "right_page": mean(
            [
                look.number in case.example.pages if case.example.pages else None
                for look, case in zip(looks, cases, strict=True)
            ]
        ),
    }
    for gap, control in GAPS.items():
        if {"paper_top1", control, "full_page"} <= set(results) and (found := mean(difference("paper_top1", control))):
            pairs = zip(results["full_page"], results["paper_top1"], strict=True)
            full = fmean(page.score or 0 for page, top in pairs if top.score is not None)
            summary[gap] = found["mean"] / full if full else None
    if auto := results.get("auto"):
        summary["reasons"] = Counter(result.look.evidence.reason for result in auto)
        summary["misses"] = Counter(filter(None, map(mechanism, cases, auto)))
    if ungated := results.get("auto_ungated"):
        summary["calibration"] = _calibration(ungated)
    summary["details"] = [
        _details(case, {name: row[at] for name, row in results.items()}) for at, case in enumerate(cases)
    ]
    return summary


def mechanism(case: Case, result: Result) -> str | None:
    """Which of the paper's four kinds a miss is. Without a reader, a miss is evidence that was not covered."""
    if (result.covered is not False) if result.score is None else result.score >= ANLS_FLOOR:
        return None
    look, example = result.look, case.example
    if example.pages and look.number not in example.pages:
        return "ranking"
    if result.covered or look.evidence.is_full:
        return "reading" if look.plan.legible else "wrong_view"
    if example.places:
        return (
            "ranking" if look.evidence.branch == "visual" or covers(look.page.box_of, example.places) else "extraction"
        )
    if holds_answer([look.page.texts[node] for node in look.evidence.pieces if node < len(look.page)], example.answers):
        return "reading"
    return "ranking" if holds_answer(look.page.texts, example.answers) else "wrong_view"


def _calibration(row: list[Result]) -> list[Json]:
    pairs = np.array([(each.look.confidence, each.covered) for each in row if each.covered is not None]).reshape(-1, 2)
    bins = np.digitize(pairs[:, 0], CONFIDENCE_BINS)
    groups = [pairs[bins == at] for at in np.unique(bins)]
    return [
        {"questions": len(group), "confidence": group[:, 0].mean(), "coverage": group[:, 1].mean()} for group in groups
    ]


def _details(case: Case, results: dict[str, Result]) -> Json:
    def facts(result: Result) -> Json:
        kept = {name: getattr(result, name) for name in ("covered", "area", "tokens", "reply", "score")}
        return kept | {"reason": result.look.evidence.reason, "miss": mechanism(case, result)}

    return case.example.model_dump(include={"id", "file", "question", "answers"}) | {
        name: facts(result) for name, result in results.items()
    }
