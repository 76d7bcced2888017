"""All that drawing a view needs apart from pixels, so that a thread or a worker process can do it."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Self

from qcuegraph.extraction.pages import open_page
from qcuegraph.extraction.source import ExtractionSettings, Source
from qcuegraph.graph.boxes import Frame
from qcuegraph.graph.page import Page
from qcuegraph.pipeline.blank_views import lines_to_check, require_ink
from qcuegraph.pipeline.observation import PlannedObservation
from qcuegraph.views import draw
from qcuegraph.views.compact import CompactPlan
from qcuegraph.views.draw import View
from qcuegraph.views.draw_compact import render_compact
from qcuegraph.views.plan import Plan
from qcuegraph.views.tiled import PageImage


@dataclass(frozen=True)
class ViewJob:
    page_number: int
    page: Page
    plan: Plan | CompactPlan
    zoom: int
    inked_lines: Sequence[int]  # the nodes that must not be blank

    @classmethod
    def of(cls, observation: PlannedObservation) -> Self:
        plan = observation.plan
        zoom = plan.zoom if isinstance(plan, Plan) and observation.document.graph.is_vector_pdf else 1
        return cls(observation.page_number, observation.page, plan, zoom, lines_to_check(observation))

    @property
    def frames(self) -> dict[int, Frame]:
        """Of the pages that are drawn, by number: the view's own, then that of a carried head."""
        frames = {self.page_number: self.page.frame}
        if isinstance(self.plan, Plan) and (head := self.plan.carried_head):
            frames[head.page_number] = head.page.frame
        return frames

    def for_worker(self) -> Self:
        """Without what rankers have worked out about its pages, which need not be pickled."""
        plan = self.plan
        if isinstance(plan, Plan) and (head := plan.carried_head):
            plan = replace(plan, carried_head=head._replace(page=replace(head.page, derived={})))
        return replace(self, page=replace(self.page, derived={}), plan=plan)

    def draw(self, images: Sequence[PageImage]) -> View:
        """There is an image for each of `frames`. They stand upright, unless the view is compact."""
        image, *earlier = images
        require_ink(self.page, self.inked_lines, image, is_upright=isinstance(self.plan, Plan))
        if isinstance(self.plan, Plan):
            return draw.render(image, self.page, self.plan, *earlier)
        return render_compact(draw.stand_upright(image, self.page.frame.turned_only), self.plan)

    def draw_from_original(self, source: Source, extraction: ExtractionSettings) -> View:
        with ExitStack() as files:
            pages = (open_page(source, extraction, number, self.zoom, may_be_sparse=True) for number in self.frames)
            images = list(map(files.enter_context, pages))
            if isinstance(self.plan, Plan):
                images = list(map(draw.stand_upright, images, self.frames.values()))
            return self.draw(images)


def preview_from_original(source: Source, extraction: ExtractionSettings, page_number: int) -> View:
    with open_page(source, extraction, page_number) as image:
        return draw.preview(image)
