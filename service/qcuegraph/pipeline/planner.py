"""The last step of an observation: plans the selection's view, and lets its cost change what is selected."""

from dataclasses import dataclass, replace
from typing import Literal

from qcuegraph.ingest.documents import Document
from qcuegraph.pipeline.layouts import Layouts
from qcuegraph.pipeline.observation import PlannedObservation
from qcuegraph.pipeline.weights import need_classifier
from qcuegraph.question.request import Request
from qcuegraph.ranking.ranker import LineRanking
from qcuegraph.schemas import Options
from qcuegraph.selection import gate
from qcuegraph.selection.compose import choose_lines, compose
from qcuegraph.selection.evidence import Selection, TextEvidence
from qcuegraph.selection.gate import Ranking
from qcuegraph.views.compact import CompactPlan, plan_compact
from qcuegraph.views.plan import Plan, plan_view
from qcuegraph.views.profiles import Profile

# Under a budget, fewer lines can be shown larger. Views of this many groups are tried, in place of all.
GROUP_COUNTS_TO_TRY = (9, 5, 3, 2, 1)
CLARITY_POWER = 0.8  # a reader's accuracy goes about as this power of the text's size
MAX_UNCONSTRAINED_SHARE = 0.8  # a legible view that costs less of its budget than this was not shrunk to fit it


def whole_page_view(question: str, options: Options) -> Literal["compact", "full"]:
    """How a whole page is shown. By default it is compact, unless the question is about its look or its geometry."""
    is_compact = options.view == "compact" or (options.view == "auto" and not need_classifier().need_of(question))
    return "compact" if is_compact else "full"


@dataclass(frozen=True, slots=True)
class Planner:
    """Plans views of one document for one reader, under one request's options."""

    document: Document
    profile: Profile
    options: Options

    async def plan(
        self, request: Request, selection: Selection, ranking: Ranking, layouts: Layouts
    ) -> PlannedObservation:
        """Plans the view. A budget may cut the selection down, and a view that saves nothing gives way to the page."""
        options = self.options
        lines_to_fit = ranking if options.max_image_tokens and isinstance(ranking, LineRanking) else None
        if selection.is_whole_page:
            observation = await self._plan_whole_page(request, selection, layouts)
            if lines_to_fit and gate.prefers_best_guess(selection, observation.plan.legible):
                return self._plan_best_guess(request, selection, lines_to_fit)
            return observation

        observation = self.plan_as_it_is(request, selection)
        if lines_to_fit:
            trimmed = self._fit_to_budget(observation, lines_to_fit)
            if not options.gate:
                return trimmed
            return replace(trimmed, selection=gate.marked_if_cut_by_budget(trimmed.selection))
        if options.gate and self._is_default_view and not options.max_image_tokens:
            weighed = gate.whole_page_if_no_saving(selection, observation.plan.tokens, observation.page_tokens)
            if weighed is not selection:
                return await self._plan_whole_page(request, weighed, layouts)
        return observation

    def plan_as_it_is(self, request: Request, selection: Selection) -> PlannedObservation:
        """The view of exactly this selection. A whole page keeps its own geometry."""
        options = self.options
        plan = plan_view(
            selection.page,
            selection.evidence,
            self.profile,
            packed=options.view == "packed" or self._is_default_view,
            budget=options.max_image_tokens,
            is_vector_pdf=self.document.graph.is_vector_pdf,
        )
        return self._observation(request, selection, plan)

    @property
    def _is_default_view(self) -> bool:
        return self.options.view == "auto" and self.options.policy == "auto"

    def _observation(self, request: Request, selection: Selection, plan: Plan | CompactPlan) -> PlannedObservation:
        page_tokens = self.profile.tokens(selection.page.frame.width, selection.page.frame.height)
        return PlannedObservation(self.document, request, selection, plan, self.profile, page_tokens)

    async def _plan_whole_page(self, request: Request, selection: Selection, layouts: Layouts) -> PlannedObservation:
        if whole_page_view(request.text, self.options) == "full":
            return self.plan_as_it_is(request, selection)
        layout = await layouts.of(self.document, selection.pages.best.number)
        return self._observation(request, selection, plan_compact(layout, self.profile, self.options.max_image_tokens))

    def _plan_best_guess(self, request: Request, selection: Selection, ranking: LineRanking) -> PlannedObservation:
        lines = choose_lines(ranking, gate.probability_to_show(is_on=False), self.options.max_area)
        guess = Selection(selection.pages, lines, "token_budget")
        return self._fit_to_budget(self.plan_as_it_is(request, guess), ranking)

    def _fit_to_budget(self, observation: PlannedObservation, ranking: LineRanking) -> PlannedObservation:
        """Drops the least likely lines where the larger text is worth more than they are."""
        selection = observation.selection
        assert isinstance(selection.evidence, TextEvidence)
        groups = selection.evidence.groups
        best_line = groups[0].node
        best, best_worth = observation, self._worth(observation, best_line)
        for count in GROUP_COUNTS_TO_TRY:
            if count >= len(groups):
                continue
            fewer = compose(ranking, groups[:count], self.options.max_area)
            if (fewer.probability or 0) <= best_worth:  # even at full size it could not win
                break
            candidate = self.plan_as_it_is(observation.request, replace(selection, evidence=fewer))
            worth = self._worth(candidate, best_line)
            if worth > best_worth:
                best, best_worth = candidate, worth
        return best

    def _worth(self, observation: PlannedObservation, best_line: int) -> float:
        """About the chance of a right answer: that the view holds it, times that the reader can read it."""
        plan, probability = observation.plan, observation.selection.evidence.probability or 0
        assert isinstance(plan, Plan)
        if plan.legible and plan.tokens <= MAX_UNCONSTRAINED_SHARE * (self.options.max_image_tokens or 0):
            return probability
        height = observation.page.letter_heights[best_line]
        clarity = plan.scale * height / min(self.profile.page_text_px, height)
        return probability * float(min(1, clarity) ** CLARITY_POWER)
