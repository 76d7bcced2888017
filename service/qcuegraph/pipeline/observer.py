"""/observe: from a question to the evidence, and to the plan of its view."""

import time
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TypeVar, TypeVarTuple

from qcuegraph.graph import boxes
from qcuegraph.graph.continuation import start_of_first_table
from qcuegraph.graph.document import Graph, NotRead
from qcuegraph.ingest.documents import Document
from qcuegraph.ingest.late_pages import LatePages
from qcuegraph.metrics import Metrics
from qcuegraph.pipeline.detector import ObjectDetector
from qcuegraph.pipeline.layouts import Layouts
from qcuegraph.pipeline.observation import PlannedObservation
from qcuegraph.pipeline.oversized import work_on
from qcuegraph.pipeline.planner import Planner
from qcuegraph.pipeline.weights import confidence, request_parser
from qcuegraph.question import scene
from qcuegraph.question.request import Request
from qcuegraph.ranking.ranker import Ranker
from qcuegraph.ranking.request_ranking import RequestRanking, rank_request
from qcuegraph.retrieval.pages import RetrievedPages, retrieve
from qcuegraph.schemas import Options
from qcuegraph.selection import gate, paper, photos
from qcuegraph.selection.compose import choose_lines
from qcuegraph.selection.evidence import Evidence, TextEvidence
from qcuegraph.selection.focus import PRICE_OF_LINES, UNGATED_PRICE_OF_LINES, choose_whole_things
from qcuegraph.selection.gate import Ranking
from qcuegraph.selection.paper import AnchorRanking
from qcuegraph.selection.photos import ObjectRanking, SceneTextRanking
from qcuegraph.views.profiles import Profile, Profiles

KEPT_REQUESTS = 512  # an application asks the same questions of every document. A plain one takes a few kilobytes

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


class Observer:
    """Decides what the reader should look at."""

    def __init__(
        self,
        ranker: Ranker,
        profiles: Profiles,
        detector: ObjectDetector,
        layouts: Layouts,
        late_pages: LatePages,
        metrics: Metrics,
    ) -> None:
        self._layouts, self._late_pages, self._parser = layouts, late_pages, request_parser()
        self._request_of = lru_cache(KEPT_REQUESTS)(self._understand)
        self.ranker, self._profiles, self._detector = ranker, profiles, detector
        self._observations = cache(metrics.observations.labels)
        self._seconds = metrics.stages.labels("select")

    async def look(
        self, document: Document, question: str, options: Options, profile: Profile | None = None
    ) -> PlannedObservation:
        """Finds the evidence and plans its view. It may wait for the detector, a PDF's page or its layout.

        `profile` takes the place of the one that the options name.
        """
        start = time.perf_counter()
        planner = Planner(document, profile or self._profiles.named(options.reader_profile), options)

        request = self.understand(document, question)
        pages = await self._retrieve(document, request, options.page)
        ranking = await self._rank(document, pages, request, options)
        wants_page = options.view in ("compact", "full")
        evidence = await work_on(document.graph, _expand, ranking, options, wants_page)
        selection = gate.apply(request, pages, ranking, evidence, is_on=options.gate, wants_page=wants_page)
        observation = await planner.plan(request, selection, ranking, evidence, self._layouts)

        self._seconds.observe(time.perf_counter() - start)
        self._observations(observation.selection.strategy, observation.selection.reason).inc()
        return observation

    async def ask_graph(
        self, document: Document, function: Callable[[Graph, *Arguments], Result], *arguments: *Arguments
    ) -> Result:
        """Calls a function on a document's graph. If it needs pages that are missing, it is called again with them."""
        while True:
            try:
                return await work_on(document.graph, function, document.graph, *arguments)
            except NotRead as missing:
                await self._late_pages.read(document, missing.pages)

    def understand(self, document: Document, question: str) -> Request:
        return self._request_of(document.key.tenant, question)

    def _understand(self, tenant: str, question: str) -> Request:
        """The tenant is part of the cache's key, so that a reply's speed says nothing of what others have asked."""
        return self._parser.understand(question)

    async def _retrieve(self, document: Document, request: Request, chosen_page: int | None) -> RetrievedPages:
        """A page that must be read first is measured meanwhile, in case it is shown whole."""
        try:
            return await work_on(document.graph, retrieve, document.graph, request, chosen_page)
        except NotRead as missing:
            if missing.pages and len(missing.pages) == 1:  # more would leave no core idle
                self._layouts.measure_ahead(document, missing.pages[0])
            await self._late_pages.read(document, missing.pages)
        return await self.ask_graph(document, retrieve, request, chosen_page)

    async def _rank(self, document: Document, pages: RetrievedPages, request: Request, options: Options) -> Ranking:
        """Scores the things in a photograph, or else the page's lines."""
        page = pages.page
        is_photo = page.content == "photo" and options.branch == "auto"
        if is_photo and scene.is_about_writing(request):
            writing = await work_on(document.graph, paper.rank, page, request)
            if writing.anchor_count:
                return SceneTextRanking(writing)
        is_about_things = is_photo and self._detector.is_installed and not scene.is_about_paperwork(request)
        if is_about_things or options.branch == "visual":
            targets = gate.targets_to_detect(request, is_on=options.gate)
            detections = await self._detector.detect(document, pages.best.number, targets)
            top_k = options.k if options.policy == "paper" else None
            writing = await work_on(document.graph, paper.rank, page, request)
            keeps_places = options.policy == "paper" or scene.depends_on_places(request)
            return ObjectRanking(detections, writing, top_k, keeps_places)
        return await self.ask_graph(document, self._rank_lines, pages, request, options)

    def _rank_lines(self, graph: Graph, pages: RetrievedPages, request: Request, options: Options) -> Ranking:
        page = pages.page
        if options.policy == "paper":
            utility = self.ranker.rank(page, request.whole).probabilities if options.utility else None
            return paper.rank(page, request, utility)
        return rank_request(self.ranker, page, request, start_of_first_table(graph, pages.best.number))


def _expand(ranking: Ranking, options: Options, wants_page: bool) -> Evidence:
    """Takes the best of a ranking, with what gives it meaning."""
    match ranking:
        case RequestRanking():
            has_budget = bool(options.max_image_tokens)
            if not gate.needs_evidence(ranking, is_on=options.gate, wants_page=wants_page, has_budget=has_budget):
                return TextEvidence.of_whole_page(ranking.page, ranking.probabilities)
            evidence = choose_whole_things(ranking, PRICE_OF_LINES if options.gate else UNGATED_PRICE_OF_LINES)
            if options.max_area and boxes.area(evidence.box) > options.max_area * ranking.page.frame.area:
                evidence = choose_lines(ranking, options.max_area)
            return confidence().judged(ranking, evidence)
        case AnchorRanking():
            return paper.choose_regions(ranking, options.k, options.padding)
        case ObjectRanking():
            return photos.choose_objects(ranking)
        case SceneTextRanking():
            return photos.choose_scene_text(ranking)
