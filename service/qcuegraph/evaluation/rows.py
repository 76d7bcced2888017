"""The rows of an evaluation: what each shows the reader, and what comes of it."""

import math
import random
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from qcuegraph.evaluation import controls
from qcuegraph.evaluation.dataset import Example
from qcuegraph.evaluation.harness import Case, Harness, with_selection
from qcuegraph.evaluation.measures import anls, means_answer, relaxed_accuracy, states_answer, union_area
from qcuegraph.evaluation.sidecar import through_sidecar
from qcuegraph.evaluation.zooming import readers_own_crop
from qcuegraph.pipeline.answerer import MAX_CALLS, Answerer
from qcuegraph.pipeline.observation import PlannedObservation
from qcuegraph.reader.citations import is_refusal
from qcuegraph.reader.prompt import Prompt
from qcuegraph.schemas import Options
from qcuegraph.selection.evidence import Selection
from qcuegraph.sidecar.files import text_tokens

WINDOW_AREA = 0.19  # the paper's top-2 crop takes this much
LOCALISATION_ORACLE_REGIONS = 12
UTILITY_ORACLE_REGIONS = 3  # each may be a call to the reader
MAX_PROBE_CHARACTERS = 6000  # of a page's text, for the row without pixels

# The rows that are run unless others are asked for, with what each shows the reader.
DEFAULT_ROWS = {
    "full_page": "the page as it is",
    "shrunken_to_compact": "the page, shrunk to the compact page's tokens",
    "compact": "the compact page",
    "auto": "the default view, which is focused where the service is sure, and else compact",
}

# A row for a compact page is never run without the page shrunk to the same tokens.
SHRUNKEN_RIVALS = {
    "compact": "shrunken_to_compact",
    "compact_in_budget": "shrunken_page",
    "sidecar": "shrunken_to_sidecar",
}


@dataclass(frozen=True)
class Setup:
    """The options of `qcuegraph eval`."""

    rows: list[str] | None = None  # by default, DEFAULT_ROWS
    has_controls: bool = False  # every row is run
    asks_reader: bool = True
    budget: int = 64  # image tokens of the rows of equal cost
    subset_size: int = 60  # questions that the reader gets in the control rows
    full_page_px: int = 1536  # the long side of the baseline
    export: Path | None = None
    replies: Path | None = None


@dataclass(frozen=True)
class Result:
    """One question in one row."""

    observation: PlannedObservation
    covered: bool | None  # None where it is not known where the answer stands
    area: float
    tokens: int
    reply: str | None = None  # None where the reader was not asked
    score: float | None = None
    is_right: bool | None = None  # letter for letter
    means_answer: bool | None = None  # in any notation
    escalated: bool = False
    pages_shown: Sequence[int] = ()  # in the last call of /answer, in the rows that run it
    text_tokens: int = 0  # an estimate, of all of its calls


Run = Callable[[Case, bool], Awaitable[Result]]  # takes a case, and whether to ask the reader


@dataclass(frozen=True)
class Row:
    """One way of showing a page."""

    reader_gets: Literal["all", "subset", "none"]  # of the questions
    run: Run
    max_calls: int = 1  # for one question


class Rows:
    """Every row, in `by_name`, for one question set."""

    def __init__(self, harness: Harness, examples: list[Example], setup: Setup, is_charts: bool) -> None:
        self._harness, self._examples, self._setup = harness, examples, setup
        self._measure = relaxed_accuracy if is_charts else anls
        budget = setup.budget
        paper = partial(self._observed, policy="paper", view="window", max_image_tokens=budget)
        ungated_paper, compact = partial(paper, gate=False), partial(self._observed, view="compact")
        self.by_name = {
            "full_page": Row("all", self._full_page),
            "shrunken_page": Row("all", partial(self._observed, view="full", max_image_tokens=budget)),
            "compact_in_budget": Row("all", partial(self._observed, view="compact", max_image_tokens=budget)),
            "compact": Row("all", compact),
            "shrunken_to_compact": Row("all", partial(self._shrunken_to, compact)),
            "sidecar": Row("all", self._sidecar),
            "shrunken_to_sidecar": Row("all", partial(self._shrunken_to, self._sidecar)),
            "paper_top2_gated": Row("all", paper),
            "auto_in_budget": Row("all", partial(self._observed, max_image_tokens=budget)),
            "auto": Row("all", self._observed),
            "auto_ungated": Row("none", partial(self._observed, gate=False)),
            "auto_window": Row("none", partial(self._observed, gate=False, max_area=WINDOW_AREA, view="window")),
            "auto_escalating": Row("all", self._escalating, MAX_CALLS),
            "auto_escalating_in_budget": Row("subset", partial(self._escalating, max_image_tokens=budget), MAX_CALLS),
            "self_zoom": Row("subset", self._self_zoom, max_calls=2),
            "either_zoom_oracle": Row("subset", self._either_zoom, max_calls=3),
            "shrunken_to_auto": Row("subset", partial(self._shrunken_to, self._observed)),
            "paper_top1": Row("subset", partial(ungated_paper, k=1)),
            "paper_top2": Row("subset", partial(ungated_paper, k=2)),
            "paper_top4": Row("subset", partial(ungated_paper, k=4)),
            "paper_top2_utility": Row("none", partial(ungated_paper, k=2, utility=True)),
            "question_only": Row("subset", partial(self._control, controls.question_only)),
            "graph_only": Row("subset", partial(self._control, controls.graph_only)),
            "shuffled_question": Row("subset", self._shuffled),
            "anti_region": Row("subset", partial(self._control, controls.anti_region)),
            "centre_crop": Row("subset", partial(self._control, controls.centre)),
            "localisation_oracle": Row("subset", self._localisation_oracle),
            "utility_oracle": Row("subset", self._utility_oracle, 1 + UTILITY_ORACLE_REGIONS),
            "structure_only": Row("subset", self._structure_only),
        }

    async def _observed(self, case: Case, ask: bool, **options: object) -> Result:
        """The product's own view, under these options."""
        return await self._result(case, await self._harness.look(case, None, **options), ask)

    async def _control(self, select: Callable[[PlannedObservation], Selection], case: Case, ask: bool) -> Result:
        top = await self._paper_top1(case)
        return await self._result(case, with_selection(top, select(top), "window", self._setup.budget), ask)

    async def _paper_top1(self, case: Case, question: str | None = None) -> PlannedObservation:
        budget = self._setup.budget
        options = {"policy": "paper", "view": "window", "gate": False, "k": 1, "max_image_tokens": budget}
        return await self._harness.look(case, question, **options)

    async def _whole_page(self, case: Case) -> PlannedObservation:
        """All of the page that the service chooses for the question."""
        return await self._harness.look(case, view="full", branch="text")

    async def _full_page(self, case: Case, ask: bool) -> Result:
        """The baseline: the page at a fixed size, with nothing of the product's choosing but the page."""
        observation = await self._whole_page(case)
        size = self._harness.baseline_size(observation.page, self._setup.full_page_px)
        result = replace(await self._result(case, observation, ask=False), tokens=observation.profile.tokens(*size))
        if not ask:
            return result
        view = await self._harness.baseline_page(case.document, observation.page_number, self._setup.full_page_px)
        reply = (await self._harness.ask(Prompt([view], case.example.question))).text
        return self._judged(case, result, reply, case.example.answers or [reply])

    async def _shrunken_to(self, rival: Run, case: Case, ask: bool) -> Result:
        """The page as large as another row's tokens allow."""
        tokens = (await rival(case, False)).tokens
        observation = await self._whole_page(case)
        # With no text size that is large enough, the page is drawn as large as these tokens allow.
        profile = replace(observation.profile, page_text_px=math.inf)
        shrunken = with_selection(replace(observation, profile=profile), observation.selection, "full", tokens)
        return await self._result(case, shrunken, ask)

    async def _sidecar(self, case: Case, ask: bool) -> Result:
        """What the sidecar sends on, when it is given the question with its page as an image."""
        observation = await self._whole_page(case)
        view, tokens, is_focused = await through_sidecar(self._harness.service, observation, case.example.question)
        if is_focused:  # by the same steps, so its coverage is that of the default view
            observation = await self._harness.look(case, page=observation.page_number)
        result = replace(await self._result(case, observation, ask=False), tokens=tokens)
        if not ask:
            return result
        return await self._scored(case, result, (await self._harness.ask(Prompt([view], case.example.question))).text)

    async def _escalating(self, case: Case, ask: bool, max_image_tokens: int | None = None) -> Result:
        """As /answer does it: our view first, and then what the reader asks for."""
        result = await self._observed(case, ask=False, max_image_tokens=max_image_tokens)
        if not ask:
            return result
        prompts: list[Prompt] = []
        service, ask_and_keep = self._harness.service, partial(self._harness.ask_and_keep, prompts)
        answerer = Answerer(
            service.observer, service.renderer, ask_and_keep, service.metrics, service.configured_profile
        )
        answer = await answerer.answer(case.document, case.example.question, Options(max_image_tokens=max_image_tokens))
        of_text = sum(text_tokens(prompt.text) for prompt in prompts)
        result = replace(result, tokens=answer.usage.image_tokens, text_tokens=of_text)
        result = replace(result, escalated=answer.escalated, pages_shown=answer.pages_shown)
        return await self._scored(case, result, answer.answer or "")

    async def _self_zoom(self, case: Case, ask: bool) -> Result:
        """Both of its calls count. Without a reader there is no crop, and it is the shrunken page."""
        budget = self._setup.budget
        page = await self._harness.look(case, view="full", branch="text", max_image_tokens=budget)
        if not ask:
            return replace(await self._result(case, page, ask=False), covered=None)
        result = await self._result(case, await readers_own_crop(self._harness, case, page, budget), ask)
        return replace(result, tokens=page.plan.tokens + result.tokens)

    async def _either_zoom(self, case: Case, ask: bool) -> Result:
        """The paper's router that is right if either crop is: the reader's own, or ours."""
        ours = await self._observed(case, ask, max_image_tokens=self._setup.budget)
        own = await self._self_zoom(case, ask)
        return replace(max(ours, own, key=lambda result: result.score or 0), tokens=ours.tokens + own.tokens)

    async def _shuffled(self, case: Case, ask: bool) -> Result:
        """The view for another document's question."""
        others = [other for other in self._examples if other.file != case.example.file] or self._examples
        other = random.Random(case.example.question + case.example.file).choice(others)
        return await self._result(case, await self._paper_top1(case, other.question), ask)

    async def _single_regions(self, case: Case, count: int) -> list[PlannedObservation]:
        top = await self._paper_top1(case)
        return [with_selection(top, one, "window", self._setup.budget) for one in controls.single_regions(top, count)]

    async def _localisation_oracle(self, case: Case, ask: bool) -> Result:
        """The best of the paper's regions that holds the answer."""
        regions = await self._single_regions(case, LOCALISATION_ORACLE_REGIONS)
        holding = (region for region in regions if _is_covered(case, region))
        return await self._result(case, next(holding, regions[0]), ask)

    async def _utility_oracle(self, case: Case, ask: bool) -> Result:
        """Whichever gets the best answer: that region, or one of the paper's first few."""
        best = await self._localisation_oracle(case, ask)
        for region in await self._single_regions(case, UTILITY_ORACLE_REGIONS):
            if best.score is not None and best.score < 1:
                best = max(best, await self._result(case, region, ask), key=lambda result: result.score or 0)
        return best

    async def _structure_only(self, case: Case, ask: bool) -> Result:
        """The page's text and layout, without pixels."""
        observation = await self._whole_page(case)
        result = Result(observation, covered=None, area=0.0, tokens=0)
        if not ask:
            return result
        lines = controls.as_text(observation.page)[:MAX_PROBE_CHARACTERS]
        prompt = f"The lines of a page, each after its position:\n{lines}\n\n{case.example.question}"
        return await self._scored(case, result, (await self._harness.ask(Prompt([], prompt))).text)

    async def _result(self, case: Case, observation: PlannedObservation, ask: bool) -> Result:
        area = union_area(observation.shown_boxes) / observation.page.frame.area
        result = Result(observation, _is_covered(case, observation), area, observation.plan.tokens)
        if not ask:
            return result
        return await self._scored(case, result, await self._harness.answer_from(observation, case.example.question))

    async def _scored(self, case: Case, result: Result, reply: str) -> Result:
        """A question without answers is scored against the reply to the full page."""
        answers = case.example.answers
        if not answers and not case.example.is_absent:
            answers = [(await self._full_page(case, ask=True)).reply or ""]
        return self._judged(case, result, reply, answers)

    def _judged(self, case: Case, result: Result, reply: str, answers: list[str]) -> Result:
        if case.example.is_absent:
            says_so = is_refusal(reply)
            return replace(result, reply=reply, score=float(says_so), is_right=says_so, means_answer=says_so)
        result = replace(result, reply=reply, score=self._measure(reply, answers))
        return replace(result, is_right=states_answer(reply, answers), means_answer=means_answer(reply, answers))


def _is_covered(case: Case, observation: PlannedObservation) -> bool | None:
    return case.places.are_within(observation.page_number, observation.shown_boxes) if case.places else None
