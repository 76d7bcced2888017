"""Results to figures: means with intervals, paired differences, reliability, and why questions were missed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any, Literal

import numpy as np

from qcuegraph.evaluation.harness import Case
from qcuegraph.evaluation.measures import ANLS_FLOOR, covers, estimate, holds_answer
from qcuegraph.evaluation.rows import Result
from qcuegraph.selection import paper
from qcuegraph.selection.evidence import ObjectEvidence, TextEvidence

Json = dict[str, Any]
Miss = Literal[
    "ranking",  # the answer was read, but not shown
    "extraction",  # it was not read
    "reading",  # it was shown, and the reader answered wrongly
    "wrong_view",  # it is not printed anywhere, or was shown too small
]

COMPARED_ROWS = (
    ("auto_in_budget", "paper_top2_gated"),
    ("auto_in_budget", "shrunken_page"),
    ("compact_in_budget", "shrunken_page"),
    ("compact", "full_page"),
    ("compact", "shrunken_to_compact"),
    ("sidecar", "full_page"),
    ("sidecar", "shrunken_to_sidecar"),
    ("auto", "full_page"),
    ("auto", "shrunken_to_auto"),
    ("auto_in_budget", "self_zoom"),
    ("auto_escalating_in_budget", "auto_in_budget"),
    ("auto_escalating", "auto"),
    ("auto_escalating", "full_page"),
)
GAP_CONTROLS = {"query_gap": "shuffled_question", "location_gap": "anti_region"}  # the paper's Δq and Δloc
RELIABILITY_ROWS = ("auto", "auto_ungated")
CONFIDENCE_BANDS = (0, 0.5, 0.7, 0.8, 0.9, 0.95, 1)  # the last holds the whole pages


def summarise(cases: list[Case], results: dict[str, list[Result]]) -> Json:
    """`results` has, for each row that was run, a result for each case."""
    observations = [result.observation for result in next(iter(results.values()))]
    has_anchor = [bool(paper.rank(seen.page, seen.request).anchor_count) for seen in observations]
    is_right_page = [
        _has_evidence_page(case, [seen.page_number]) for seen, case in zip(observations, cases, strict=True)
    ]
    is_among_five = [
        _has_evidence_page(case, [page.number for page in seen.selection.pages.ranked[:5]])
        for seen, case in zip(observations, cases, strict=True)
    ]
    summary: Json = {
        "questions": len(cases),
        "has_long_files": any(len(case.document.graph) > 1 for case in cases),
        "answers_sought": sum(bool(case.example.answers and not case.example.places) for case in cases),
        "answers_found": sum(bool(case.places and not case.example.places) for case in cases),
        "rows": {name: _summarise_row(cases, row) for name, row in results.items()},
        "differences": {
            f"{first} - {second}": difference
            for first, second in COMPARED_ROWS
            if (difference := _paired_difference(cases, results, first, second))
        },
        "anchor_rate": _mean(cases, has_anchor),
        "right_page": _mean(cases, is_right_page),
        "right_page_among_five": _mean(cases, is_among_five),
        **_gaps(cases, results),
    }
    if auto := results.get("auto"):
        summary["reasons"] = Counter(result.observation.selection.reason for result in auto)
        summary["misses"] = Counter(filter(None, map(kind_of_miss, cases, auto)))
    if answered := results.get("auto_escalating"):
        summary |= _pages_of_answers(cases, answered)
    summary["reliability"] = {name: _reliability(cases, results[name]) for name in RELIABILITY_ROWS if name in results}
    summary["details"] = [
        _details(case, {name: row[number] for name, row in results.items()}) for number, case in enumerate(cases)
    ]
    return summary


def kind_of_miss(case: Case, result: Result) -> Miss | None:
    """Which of the paper's four kinds a miss is. Without a reader, a miss is evidence that was not covered."""
    is_miss = result.covered is False if result.score is None else result.score < ANLS_FLOOR
    if not is_miss:
        return None
    observation, example = result.observation, case.example
    page, evidence = observation.page, observation.selection.evidence
    if example.pages and observation.page_number not in example.pages:
        return "ranking"
    if result.covered or evidence.is_whole_page:
        return "reading" if observation.plan.legible else "wrong_view"
    if example.places:
        was_extracted = isinstance(evidence, ObjectEvidence) or covers(page.box_of, example.places)
        return "ranking" if was_extracted else "extraction"
    nodes = sorted(evidence.roles) if isinstance(evidence, TextEvidence) else []
    if holds_answer([page.texts[node] for node in nodes], example.answers):
        return "reading"
    return "ranking" if holds_answer(page.texts, example.answers) else "wrong_view"


def _has_evidence_page(case: Case, numbers: Sequence[int]) -> bool | None:
    return not set(numbers).isdisjoint(case.example.pages) if case.example.pages else None


def _pages_of_answers(cases: list[Case], row: list[Result]) -> Json:
    """Whether /answer's last call had an evidence page, and the cost of all its calls over that of every page."""
    answered = [(case, result) for case, result in zip(cases, row, strict=True) if result.reply is not None]
    if not any(case.example.pages for case, _ in answered):
        return {}
    spent = sum(result.tokens + result.text_tokens for _, result in answered)
    graphs, profile = [case.document.graph for case, _ in answered], row[0].observation.profile
    frames = {graph: [graph.page(number).frame for number in range(1, len(graph) + 1)] for graph in set(graphs)}
    whole = sum(profile.tokens(frame.width, frame.height) for graph in graphs for frame in frames[graph])
    were_shown = [_has_evidence_page(case, result.pages_shown) for case, result in answered]
    return {
        "evidence_page_shown": _mean([case for case, _ in answered], were_shown),
        "share_of_document": spent / whole,
    }


def _mean(cases: list[Case], values: Iterable[float | None]) -> Json | None:
    """The mean with its interval, over the cases that have a value."""
    known = [(value, case.example.file) for value, case in zip(values, cases, strict=True) if value is not None]
    found = estimate([float(value) for value, _ in known], [file for _, file in known])
    return asdict(found) if found else None


def _summarise_row(cases: list[Case], row: list[Result]) -> Json:
    """Area is taken over the same questions as coverage, and tokens over the same as the score, where there are any."""
    has_places = any(case.places for case in cases)
    has_scores = any(result.score is not None for result in row)
    pairs = zip(cases, row, strict=True)
    areas = [result.area if case.places or not has_places else None for case, result in pairs]
    tokens = [result.tokens if result.score is not None or not has_scores else None for result in row]
    outcomes = [
        (case.example.is_absent, not result.observation.selection.is_whole_page)
        for case, result in zip(cases, row, strict=True)
    ]
    return {
        "coverage": _mean(cases, (result.covered for result in row)),
        "area": _mean(cases, areas),
        "focused": _mean(cases, (None if absent else focused for absent, focused in outcomes)),
        "absent_gets_page": _mean(cases, (not focused if absent else None for absent, focused in outcomes)),
        "tokens": _mean(cases, tokens),
        "score": _mean(cases, (result.score for result in row)),
        "right": _mean(cases, (result.is_right for result in row)),
        "right_in_any_notation": _mean(cases, (result.means_answer for result in row)),
        "escalated": sum(result.escalated for result in row),
    }


def _paired_difference(cases: list[Case], results: dict[str, list[Result]], first: str, second: str) -> Json | None:
    if first not in results or second not in results:
        return None
    pairs = zip(results[first], results[second], strict=True)
    return _mean(cases, (None if a.score is None or b.score is None else a.score - b.score for a, b in pairs))


def _gaps(cases: list[Case], results: dict[str, list[Result]]) -> dict[str, float | None]:
    """What the paper's top region scores more than a control, as a share of the full page's score."""
    gaps = {}
    for gap, control in GAP_CONTROLS.items():
        difference = _paired_difference(cases, results, "paper_top1", control)
        if difference and "full_page" in results:
            pairs = zip(results["full_page"], results["paper_top1"], strict=True)
            full_page_score = fmean(page.score or 0 for page, top in pairs if top.score is not None)
            gaps[gap] = difference["mean"] / full_page_score if full_page_score else None
    return gaps


def _reliability(cases: list[Case], row: list[Result]) -> list[Json]:
    """For each band of confidence, how often the view was complete. Where the page does not say, only all of it is.

    An answer that was found in the lines does not say what else a view must hold, so it takes no part.
    """
    labelled = [
        (
            result.observation.selection.confidence,
            result.observation.selection.is_whole_page if case.example.is_absent else result.covered,
        )
        for case, result in zip(cases, row, strict=True)
        if case.example.is_absent or (case.example.places and result.covered is not None)
    ]
    confidences, complete = np.array(labelled, float).reshape(-1, 2).T
    bands = np.digitize(confidences, CONFIDENCE_BANDS)
    return [
        {"questions": int(within.sum()), "confidence": confidences[within].mean(), "complete": complete[within].mean()}
        for within in (bands == band for band in np.unique(bands))
    ]


def _details(case: Case, results: dict[str, Result]) -> Json:
    details = case.example.model_dump(include={"id", "file", "question", "answers"})
    details["is_absent"] = case.example.is_absent
    for name, result in results.items():
        details[name] = {
            "covered": result.covered,
            "area": result.area,
            "tokens": result.tokens,
            "reply": result.reply,
            "pages_shown": result.pages_shown,
            "score": result.score,
            "right": result.is_right,
            "right_in_any_notation": result.means_answer,
            "reason": result.observation.selection.reason,
            "miss": kind_of_miss(case, result),
        }
    return details
