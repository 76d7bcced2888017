"""What a policy finds on a page, and the `Selection` that the gate makes of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np

from qcuegraph.graph.boxes import Box, Floats, pad
from qcuegraph.graph.page import Page
from qcuegraph.retrieval.pages import RetrievedPages
from qcuegraph.selection.cuttings import MAX_PIECES, Cutting, cut_out_alone, pieces_of

PADDING = 0.5  # text heights around a window

Role = Literal[
    "evidence",  # may hold the answer
    "anchor",  # matches the question
    "context",  # says what another line is
]
Reason = Literal[
    # Why part of the page is shown.
    "anchored",  # the question's words were found
    "inferred",  # found by kind, position or meaning alone
    "token_budget",  # the gate would show more, but max_image_tokens does not allow it
    "detected",  # found by the object detector
    "scene_text",  # text in a photograph, with what is around it
    # Why all of it is.
    "no_text",
    "unreadable_text",
    "no_anchor",
    "low_confidence",
    "global_question",
    "unrecognised_question",  # it seems to ask for nothing
    "chart",
    "photo",  # and the detector is not installed, or not used for this question
    "no_saving",  # a view would cost this reader more than half of the compact page, or hold too many lines
    "whole_document",
    "requested",  # view: "compact" or "full"
]


class Group(NamedTuple):
    """A line that was chosen, and the lines that it brings with it. The paper calls this a region."""

    node: int
    context: list[int]


class CarriedHead(NamedTuple):
    """The caption and the headers of a table that runs on from an earlier page."""

    page_number: int
    page: Page
    cuttings: list[Cutting]


class Detection(NamedTuple):
    """A box in which the detector sees a thing that the question names."""

    name: str
    box: Box
    score: float


@dataclass(frozen=True, slots=True)
class TextEvidence:
    """Lines of a page. With no lines chosen, it stands for the whole page."""

    branch: ClassVar = "text"

    box: Box  # one padded window around it
    scores: Floats  # one for every node of the page
    probability: float | None  # that it is complete, if this is the right page. The paper's policy gives none
    groups: Sequence[Group] = ()  # best first
    roles: dict[int, Role] = field(default_factory=dict)  # of every node in the groups, best first
    cuttings: Sequence[Cutting] = ()  # for a packed view. Empty where the lines must keep their places
    carried_head: CarriedHead | None = None
    is_whole: bool = False  # each chosen line has its whole thing, and not just the few lines that a tight cap allows

    @classmethod
    def of_whole_page(cls, page: Page, scores: Floats) -> Self:
        return cls(page.frame.box, scores, probability=1.0)

    @property
    def is_whole_page(self) -> bool:
        return not self.roles

    def as_whole_page(self, page: Page, probability: float | None) -> Self:
        """The whole page in place of the lines, with their scores."""
        return type(self)(page.frame.box, self.scores, probability)


@dataclass(frozen=True, slots=True)
class ObjectEvidence:
    """Things in a picture. With none chosen, it stands for the whole picture."""

    branch: ClassVar = "visual"

    box: Box  # one padded window around it
    detections: list[Detection]  # the best few for each thing that the question names
    probability: float | None  # as for TextEvidence
    chosen: Sequence[int] = ()  # places in `detections`
    crops: Sequence[Box] = ()  # for a packed view, the likeliest first. Empty where the window is shown

    @property
    def scores(self) -> Floats:
        """One for every detection."""
        return np.array([detection.score for detection in self.detections], np.float32)

    @property
    def is_whole_page(self) -> bool:
        return not self.chosen

    def as_whole_page(self, page: Page, probability: float | None) -> Self:
        """The whole picture in place of the things, with their detections."""
        return type(self)(page.frame.box, self.detections, probability)


Evidence = TextEvidence | ObjectEvidence


@dataclass(frozen=True, slots=True)
class Selection:
    """What the reader is to be shown, on which page, and why."""

    pages: RetrievedPages
    evidence: Evidence
    reason: Reason
    located: TextEvidence | None = None  # what was surely found, where the whole page is shown only for its cost
    # The number of an earlier page, where the whole page is shown and its table runs on from there.
    page_with_headers: int | None = None

    @property
    def page(self) -> Page:
        return self.pages.page

    @property
    def is_whole_page(self) -> bool:
        return self.evidence.is_whole_page

    @property
    def is_for_global_question(self) -> bool:
        """Whether the page is shown because the question is a count, a list, a comparison or the like."""
        return self.reason in ("global_question", "whole_document")

    @property
    def strategy(self) -> Literal["focus", "full"]:
        return "full" if self.evidence.is_whole_page else "focus"

    @property
    def regions(self) -> list[Box]:
        """The source pixels that a packed view shows. Where there is nothing to pack, that is the window."""
        if isinstance(self.evidence, TextEvidence) and (cuttings := self.evidence.cuttings):
            if self.page.frame.angle % 90:  # a tilted cutting's box on the page would claim more than it shows
                return [self.page.box_of[piece] for piece in sorted(pieces_of(cuttings))]
            return [self.page.frame.box_on_page(cutting.box) for cutting in cuttings]
        if isinstance(self.evidence, ObjectEvidence) and self.evidence.crops:
            return list(self.evidence.crops)
        return [self.evidence.box]

    @property
    def confidence(self) -> float | None:
        """The chance that the view is complete, the choice of page included. The paper's policy has none."""
        if self.evidence.probability is None:
            return None
        return self.evidence.probability * self.pages.best.probability


def brought_by(groups: Sequence[Group]) -> dict[int, int]:
    """For each node that is only context, the best chosen node that brought it."""
    chosen = {group.node for group in groups}
    return {node: group.node for group in reversed(groups) for node in group.context if node not in chosen}


def window_around(page: Page, box: Box) -> Box:
    margin = round(PADDING * page.text_height)
    return pad(box, margin, margin, page.frame.width, page.frame.height)


def each_alone(page: Page, pieces: Collection[int]) -> list[Cutting]:
    """A cutting for each piece. With too many to pack there are none, and the view is a window."""
    return [cut_out_alone(page, piece) for piece in pieces] if len(pieces) <= MAX_PIECES else []


def with_companions(page: Page, nodes: Collection[int]) -> list[int]:
    """The pieces to show for these nodes: themselves, the lines that they touch and the marks beside them."""
    return sorted(page.companions.of(nodes).union(nodes))
