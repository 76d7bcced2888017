"""A question and its options to a look: which page, which branch, which policy, which view."""

import time
from dataclasses import replace
from functools import cache

import numpy as np

from qcuegraph.graph.document import Graph
from qcuegraph.graph.page import Page
from qcuegraph.pipeline.documents import Document
from qcuegraph.pipeline.look import Look
from qcuegraph.pipeline.metrics import Metrics
from qcuegraph.pipeline.sight import Sight
from qcuegraph.schemas import Options
from qcuegraph.selection import auto, paper, visual
from qcuegraph.selection.evidence import Evidence, Reason, whole_page
from qcuegraph.selection.pages import rank_pages
from qcuegraph.selection.question import Question, parse
from qcuegraph.selection.ranker import Ranker
from qcuegraph.selection.scope import named_page, needs_every_page
from qcuegraph.views.plan import Plan, ViewKind, plan_view
from qcuegraph.views.profiles import Profiles

RANKED_PAGES = 10
ROOMY = 0.8  # a legible view within this share of its budget is not held back by it
# The gate's doubts. A page too small to read cannot settle them, so within a tight budget the best guess is shown.
_DOUBTS = ("low_confidence", "no_anchor")


class Observer:
    def __init__(self, ranker: Ranker, profiles: Profiles, sight: Sight, metrics: Metrics) -> None:
        self.ranker, self.profiles = ranker, profiles
        self._sight, self._counter = sight, cache(metrics.observations.labels)
        self._timing = metrics.stages.labels("select")

    async def look(self, document: Document, text: str, options: Options) -> Look:
        """Suspends only for the visual branch."""
        start = time.perf_counter()
        question, graph = parse(text), document.graph
        pages = _locate(graph, question, options)
        number = pages[0][0]
        page, profile = graph.page(number), self.profiles.named(options.reader_profile)
        budget, vectors = options.max_image_tokens, graph.vectors

        def plan(evidence: Evidence) -> Plan:
            return plan_view(page, evidence, _kind(evidence, options), profile, budget, vectors)

        def clarity(evidence: Evidence) -> float:
            planned, best = plan(evidence), page.letter_heights[next(iter(evidence.roles))]
            if planned.legible and planned.tokens <= ROOMY * (budget or 0):
                return 1
            return planned.scale * best / min(profile.page_text_px, best)

        def select(gated: bool) -> Evidence:
            return auto.select(
                page, question, self.ranker, gated=gated, max_area=options.max_area, clarity=clarity if budget else None
            )

        def give_up(reason: Reason) -> Evidence:
            return replace(
                whole_page(page, reason, evidence.scores, evidence.confidence and 1.0), branch=evidence.branch
            )

        is_scene = page.content == "photo" and options.branch == "auto"
        if is_scene and (written := visual.scene_text(page, question)):
            evidence = written
        elif options.branch == "visual" or (
            is_scene and self._sight.installed and not visual.is_about_paperwork(question)
        ):
            evidence = await self._in_picture(document, number, page, question, options)
        elif options.policy == "paper":
            evidence = self._paper(page, question, options)
        else:
            evidence = select(options.gate)
        if options.view == "full":
            evidence = give_up("requested")
        elif options.gate and len(pages) > 1 and needs_every_page(question) and not named_page(question, len(graph)):
            evidence = replace(give_up("whole_document"), confidence=evidence.confidence and 0.0)
        planned = plan(evidence)
        if options.policy == "auto" and options.gate:
            is_free = options.view == "auto" and not budget and not evidence.is_full
            if budget and not planned.legible and evidence.reason in _DOUBTS and evidence.branch == "text":
                planned = plan(evidence := replace(select(False), reason="token_budget"))
            elif is_free and planned.tokens >= profile.tokens(page.frame.width, page.frame.height):
                planned = plan(evidence := give_up("no_saving"))
        self._timing.observe(time.perf_counter() - start)
        self._counter("full" if evidence.is_full else "focus", evidence.reason).inc()
        return Look(document, question, pages, page, evidence, planned, profile)

    def _paper(self, page: Page, question: Question, options: Options) -> Evidence:
        utility = self.ranker.rank(page, question).chances if options.utility and len(page) else None
        return paper.select(page, question, k=options.k, padding=options.padding, gated=options.gate, utility=utility)

    async def _in_picture(
        self, document: Document, number: int, page: Page, question: Question, options: Options
    ) -> Evidence:
        self._sight.require()
        targets = visual.targets(question, options.gate)
        detections = await self._sight.detect(document, number, targets) if targets else []
        return visual.select(page, question, detections, options.gate, options.k if options.policy == "paper" else None)


def _locate(graph: Graph, question: Question, options: Options) -> list[tuple[int, float]]:
    if options.page or len(graph) == 1:
        return [(options.page or 1, 1.0)]
    chances = rank_pages(graph, question)
    return [(at + 1, chances.item(at)) for at in np.argsort(-chances, kind="stable")[:RANKED_PAGES].tolist()]


def _kind(evidence: Evidence, options: Options) -> ViewKind:
    if evidence.is_full:
        return "full"
    if not evidence.pieces:  # the things in a picture keep their places
        return "window"
    if options.view in ("window", "packed"):
        return options.view
    return "window" if options.policy == "paper" else "packed"
