"""The rows of an evaluation: what each shows the reader, and what comes of it."""

import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Literal

from PIL import Image

from qcuegraph.evaluation import controls
from qcuegraph.evaluation.bench import Bench, Case, showing
from qcuegraph.evaluation.metrics import anls, covers, relaxed_accuracy, union_area
from qcuegraph.pipeline.answerer import Answerer
from qcuegraph.pipeline.look import Look
from qcuegraph.schemas import Options
from qcuegraph.selection.evidence import Evidence
from qcuegraph.views.draw import encode

WINDOW_AREA = 0.19  # the paper's top-2 crop takes this much
ORACLE_REGIONS, UTILITY_REGIONS = 12, 3
MAX_PROBE_CHARACTERS = 6000


@dataclass(frozen=True)
class Setup:
    rows: list[str] | None = None
    reader: bool = True
    budget: int = 64
    subset: int = 60
    full_px: int = 1536


@dataclass(frozen=True)
class Result:
    look: Look
    covered: bool | None  # None for a question without places
    area: float
    tokens: int
    reply: str | None = None
    score: float | None = None
    escalated: bool = False


@dataclass(frozen=True)
class Row:
    """`reads` says which questions the reader gets."""

    reads: Literal["all", "subset", "none"]
    run: Callable[[Case, bool], Awaitable[Result]]


class Rows:
    def __init__(self, bench: Bench, cases: list[Case], setup: Setup, is_charts: bool) -> None:
        self._bench, self._cases, self._setup = bench, cases, setup
        self._measure = relaxed_accuracy if is_charts else anls
        budget = setup.budget
        top = {"policy": "paper", "gate": False, "max_image_tokens": budget}
        self.by_name = {
            "full_page": Row("all", self._full_page),
            "shrunken_page": Row("all", self._policy(view="full", max_image_tokens=budget)),
            "paper_top2_gated": Row("all", self._policy(policy="paper", max_image_tokens=budget)),
            "auto_in_budget": Row("all", self._policy(max_image_tokens=budget)),
            "auto": Row("all", self._policy()),
            "auto_ungated": Row("none", self._policy(gate=False)),
            "auto_window": Row("none", self._policy(gate=False, max_area=WINDOW_AREA, view="window")),
            "auto_escalating": Row("all", self._escalating),
            "shrunken_to_auto": Row("subset", self._shrunken_to_auto),
            "paper_top1": Row("subset", self._policy(k=1, **top)),
            "paper_top2": Row("subset", self._policy(k=2, **top)),
            "paper_top4": Row("subset", self._policy(k=4, **top)),
            "paper_top2_utility": Row("none", self._policy(k=2, utility=True, **top)),
            "question_only": Row("subset", self._control(controls.question_only)),
            "graph_only": Row("subset", self._control(controls.graph_only)),
            "shuffled_question": Row("subset", self._shuffled),
            "anti_region": Row("subset", self._control(controls.anti_region)),
            "centre_crop": Row("subset", self._control(controls.centre)),
            "localisation_oracle": Row("subset", self._localisation_oracle),
            "utility_oracle": Row("subset", self._utility_oracle),
            "structure_only": Row("subset", self._structure_only),
        }

    def _policy(self, **options: object) -> Callable[[Case, bool], Awaitable[Result]]:
        async def run(case: Case, read: bool) -> Result:
            return await self._result(case, await self._bench.look(case, None, **options), read)

        return run

    def _control(self, choose: Callable[[Look], Evidence]) -> Callable[[Case, bool], Awaitable[Result]]:
        async def run(case: Case, read: bool) -> Result:
            top = await self._top(case)
            return await self._result(case, showing(top, choose(top), "window", self._setup.budget), read)

        return run

    async def _top(self, case: Case, question: str | None = None) -> Look:
        return await self._bench.look(
            case, question, policy="paper", gate=False, k=1, max_image_tokens=self._setup.budget
        )

    async def _full_page(self, case: Case, read: bool) -> Result:
        look = await self._bench.look(case, view="full", branch="text")
        frame = look.page.frame
        scale = min(1, self._setup.full_px / max(frame.width, frame.height))
        size = max(1, round(frame.width * scale)), max(1, round(frame.height * scale))
        result = replace(await self._result(case, look, False), tokens=look.profile.tokens(*size))
        if not read:
            return result
        page = await self._bench.service.renderer.pixels(case.document, look.number)
        reply = (
            await self._bench.ask(
                [encode(page.resize(size, Image.Resampling.LANCZOS), exact=True)], case.example.question
            )
        ).text
        return replace(result, reply=reply, score=self._measure(reply, case.example.answers or [reply]))

    async def _shrunken_to_auto(self, case: Case, read: bool) -> Result:
        tokens = (await self._bench.look(case)).plan.tokens
        return await self._policy(view="full", max_image_tokens=tokens)(case, read)

    async def _escalating(self, case: Case, read: bool) -> Result:
        result = await self._policy()(case, False)
        if not read:
            return result
        service = self._bench.service
        answerer = Answerer(service.observer, service.renderer, self._bench.ask, service.metrics)
        answer = await answerer.answer(case.document, case.example.question, Options())
        return await self._scored(
            case, replace(result, tokens=answer.usage.image_tokens, escalated=answer.escalated), answer.answer or ""
        )

    async def _shuffled(self, case: Case, read: bool) -> Result:
        """The view for another document's question."""
        others = [other for other in self._cases if other.document is not case.document] or self._cases
        other = random.Random(case.example.question + case.example.file).choice(others)
        return await self._result(case, await self._top(case, other.example.question), read)

    async def _regions(self, case: Case, count: int) -> list[Look]:
        top = await self._top(case)
        return [showing(top, each, "window", self._setup.budget) for each in controls.candidates(top, count)]

    async def _localisation_oracle(self, case: Case, read: bool) -> Result:
        """The best of the paper's regions that holds the answer."""
        looks = await self._regions(case, ORACLE_REGIONS)
        holding = (look for look in looks if covers([look.evidence.box], case.example.places))
        return await self._result(case, next(holding, looks[0]), read)

    async def _utility_oracle(self, case: Case, read: bool) -> Result:
        """Whichever gets the best answer: that region, or one of the paper's first few."""
        best = await self._localisation_oracle(case, read)
        for look in await self._regions(case, UTILITY_REGIONS):
            if best.score is not None and best.score < 1:
                best = max(best, await self._result(case, look, read), key=lambda result: result.score or 0)
        return best

    async def _structure_only(self, case: Case, read: bool) -> Result:
        look = await self._bench.look(case, view="full", branch="text")
        result = Result(look, None, 0.0, 0)
        if not read:
            return result
        prompt = f"The lines of a page, each after its position:\n{controls.as_text(look)[:MAX_PROBE_CHARACTERS]}\n\n"
        return await self._scored(case, result, (await self._bench.ask([], prompt + case.example.question)).text)

    async def _result(self, case: Case, look: Look, read: bool) -> Result:
        example = case.example
        shown = look.regions if look.plan.kind == "packed" else [look.evidence.box]
        on_page = not example.pages or look.number in example.pages
        covered = on_page and covers(shown, example.places) if example.places else None
        result = Result(look, covered, union_area(shown) / look.page.frame.area, look.plan.tokens)
        return await self._scored(case, result, await self._bench.read(look, example.question)) if read else result

    async def _scored(self, case: Case, result: Result, reply: str) -> Result:
        answers = case.example.answers or [(await self._full_page(case, True)).reply or ""]
        return replace(result, reply=reply, score=self._measure(reply, answers))
