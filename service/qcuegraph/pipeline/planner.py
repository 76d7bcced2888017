"""The last step of an observation: plans the selection's view, and lets its cost change what is selected."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from qcuegraph.errors import StoreUnavailable
from qcuegraph.graph.layout import Layout
from qcuegraph.graph.page import Page
from qcuegraph.ingest.documents import Document
from qcuegraph.pipeline.budget import Planned, best_within_budget, is_constrained
from qcuegraph.pipeline.layouts import Layouts
from qcuegraph.pipeline.observation import PlannedObservation
from qcuegraph.pipeline.oversized import work_on
from qcuegraph.pipeline.weights import confidence
from qcuegraph.question.request import Request
from qcuegraph.ranking.request_ranking import RequestRanking
from qcuegraph.schemas import Options
from qcuegraph.selection import gate
from qcuegraph.selection.evidence import Evidence, Selection, TextEvidence
from qcuegraph.selection.gate import Ranking
from qcuegraph.views.compact import CompactPlan, plan_compact
from qcuegraph.views.plan import LEGIBLE, Plan, plan_view
from qcuegraph.views.profiles import Profile
from qcuegraph.views.rough_layout import rough_layout


def whole_page_view(request: Request, options: Options) -> Literal["compact", "full"]:
    """How a whole page is shown. By default it is compact, unless the question is about its look or its geometry."""
    is_compact = options.view == "compact" or (options.view == "auto" and not request.needs_original)
    return "compact" if is_compact else "full"


def _kept_rough_layout(page: Page) -> Layout:
    """The plans for all readers share one."""
    layout: Layout | None = page.derived.get(rough_layout)
    if layout is None:
        layout = page.derived[rough_layout] = rough_layout(page)
    return layout


@dataclass(frozen=True, slots=True)
class Planner:
    """Plans views of one document for one reader, under one request's options."""

    document: Document
    profile: Profile
    options: Options

    async def plan(
        self, request: Request, selection: Selection, ranking: Ranking, evidence: Evidence, layouts: Layouts
    ) -> PlannedObservation:
        """Plans the view. A budget may cut it down, and one that saves too little gives way to the page.

        `evidence` is what was found, whether or not the gate selected it.
        """
        selection, focused = await work_on(self.document.graph, self._plan_focus, request, selection)
        if selection.is_whole_page:
            observation = await self._plan_whole_page(request, selection, layouts)
            is_cut_by_budget = bool(self.options.max_image_tokens) and not observation.plan.legible
            if not gate.prefers_best_guess(request, selection, is_cut_by_budget) or evidence.is_whole_page:
                return observation
        graph, best_guess = self.document.graph, Selection(selection.pages, evidence, "token_budget")
        observation = focused or await work_on(graph, self.plan_as_it_is, request, best_guess)
        if isinstance(ranking, RequestRanking):
            return await work_on(graph, self._fit_to_budget, observation, ranking)
        return observation

    def plan_as_it_is(self, request: Request, selection: Selection) -> PlannedObservation:
        """The view of exactly this selection. A whole page keeps its own geometry."""
        return self._observation(request, selection, self._plan_of(selection.page, selection.evidence))

    def _plan_focus(self, request: Request, selection: Selection) -> tuple[Selection, PlannedObservation | None]:
        """The selection, which becomes the whole page if focus saves too little, and its focused view if it had one."""
        if selection.is_whole_page:
            return selection, None
        focused = self.plan_as_it_is(request, selection)
        if self.options.gate and self._is_default_view:
            selection = self._weighed_against_page(focused)
        return selection, focused

    def _plan_of(self, page: Page, evidence: Evidence) -> Plan:
        return plan_view(
            page,
            evidence,
            self.profile,
            packed=self.options.view == "packed" or self._is_default_view,
            budget=self.options.max_image_tokens,
            is_vector_pdf=self.document.graph.is_vector_pdf,
            max_scale=self._compact_plan(page).text_scale if self._compact_would_serve(page, evidence) else math.inf,
        )

    def _compact_would_serve(self, page: Page, evidence: Evidence) -> bool:
        """Whether the compact page shows these whole things legibly. Only focus enlarges a PDF's fine print."""
        if not isinstance(evidence, TextEvidence) or not evidence.is_whole:
            return False
        is_fine_print = page.letter_heights[evidence.groups[0].node] < LEGIBLE * self.profile.text_px
        return self._compact_plan(page).legible and not (is_fine_print and self.document.graph.is_vector_pdf)

    def _compact_plan(self, page: Page) -> CompactPlan:
        """Without a budget, and only a rough one where the graph has no layout. It is kept with the page."""
        key = CompactPlan, self.profile
        plan: CompactPlan | None = page.derived.get(key)
        if plan is None:
            plan = page.derived[key] = plan_compact(page.layout or _kept_rough_layout(page), self.profile)
        return plan

    @property
    def _is_default_view(self) -> bool:
        return self.options.view == "auto" and self.options.policy == "auto"

    def _observation(self, request: Request, selection: Selection, plan: Plan | CompactPlan) -> PlannedObservation:
        page_tokens = self.profile.tokens(selection.page.frame.width, selection.page.frame.height)
        return PlannedObservation(self.document, request, selection, plan, self.profile, page_tokens)

    async def _plan_whole_page(self, request: Request, selection: Selection, layouts: Layouts) -> PlannedObservation:
        if whole_page_view(request, self.options) == "full":
            return self.plan_as_it_is(request, selection)
        if selection.page.layout and not self.options.max_image_tokens:
            return self._observation(request, selection, self._compact_plan(selection.page))
        try:
            layout = await layouts.of(self.document, selection.pages.best.number)
        except StoreUnavailable:  # a PDF's page cannot be measured without its original, but can still be observed
            return self.plan_as_it_is(request, selection)
        return self._observation(request, selection, self._compact_plan_within_budget(selection.page, layout))

    def _compact_plan_within_budget(self, page: Page, layout: Layout) -> CompactPlan:
        """A page keeps only the latest, since an application has one budget, but callers may name any number."""
        wanted = layout, self.profile, self.options.max_image_tokens
        latest: tuple[object, CompactPlan] | None = page.derived.get(plan_compact)
        if latest is None or latest[0] != wanted:
            latest = page.derived[plan_compact] = wanted, plan_compact(*wanted)
        return latest[1]

    def _weighed_against_page(self, focused: PlannedObservation) -> Selection:
        selection, tokens = focused.selection, focused.plan.tokens
        if not isinstance(selection.evidence, TextEvidence) or not selection.evidence.is_whole:
            return gate.whole_page_if_no_saving(selection, tokens, focused.page_tokens)
        is_legible = self._compact_would_serve(selection.page, selection.evidence)
        return gate.whole_page_if_little_saving(
            selection, tokens, self._compact_plan(selection.page).tokens, is_legible
        )

    def _fit_to_budget(self, observation: PlannedObservation, ranking: RequestRanking) -> PlannedObservation:
        """Drops the least likely lines where the larger text is worth more than they are."""
        options, selection = self.options, observation.selection
        assert isinstance(observation.plan, Plan) and isinstance(selection.evidence, TextEvidence)
        if not is_constrained(observation.plan, options.max_image_tokens):
            return observation
        whole_things, plan_of = Planned(selection.evidence, observation.plan), partial(self._plan_of, selection.page)
        best = best_within_budget(
            ranking, whole_things, plan_of, self.profile, options.max_image_tokens, options.max_area
        )
        if best is whole_things:
            return observation
        selection = replace(selection, evidence=confidence().judged(ranking, best.evidence))
        selection = gate.marked_if_cut_by_budget(selection) if options.gate else selection
        return replace(observation, selection=selection, plan=best.plan)
