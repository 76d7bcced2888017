"""What a policy returns."""

from dataclasses import dataclass, field
from typing import Literal

from qcuegraph.graph.boxes import Box, Floats
from qcuegraph.graph.page import Page

Role = Literal["anchor", "evidence", "context"]
Reason = Literal[
    "anchored",  # the question's words were found
    "inferred",  # found by type, position or meaning alone
    "token_budget",  # the gate would show more, but max_image_tokens does not allow it
    "detected",  # found by the object detector
    "scene_text",  # text in a photograph, with what is around it
    "no_text",
    "unreadable_text",
    "no_anchor",
    "low_confidence",
    "global_question",
    "unrecognised_question",  # not a lookup in any language that the gate knows
    "chart",
    "photo",  # and there is no detector
    "no_saving",  # a view would cost this reader as much as the page
    "whole_document",
    "requested",  # view: "full"
]


@dataclass(frozen=True, slots=True)
class Evidence:
    reason: Reason
    box: Box  # the padded union
    scores: Floats  # (n,) one for every node
    confidence: float | None
    roles: dict[int, Role] = field(default_factory=dict)  # the chosen nodes, best first
    pieces: list[int] = field(default_factory=list)  # those and their companions; none in a picture
    via: dict[int, int] = field(default_factory=dict)  # for a node of context, the node that brought it
    # The visual branch's nodes are detections, not lines.
    branch: Literal["text", "visual"] = "text"
    found: list[Box] = field(default_factory=list)
    names: list[str] = field(default_factory=list)

    @property
    def is_full(self) -> bool:
        return not self.roles


def whole_page(page: Page, reason: Reason, scores: Floats, confidence: float | None) -> Evidence:
    return Evidence(reason, page.frame.box, scores, confidence)


def unfit_for_lines(page: Page) -> Reason | None:
    """Why a page's lines do not speak for it, if they do not."""
    reasons: dict[str, Reason] = {"unreadable": "unreadable_text", "photo": "photo", "chart": "chart"}
    return reasons.get(page.content, None if len(page) else "no_text")


def with_companions(page: Page, nodes: dict[int, Role]) -> list[int]:
    companions = page.companions
    return sorted({*nodes, *(piece for node in nodes for piece in companions.get(node, ()))})
