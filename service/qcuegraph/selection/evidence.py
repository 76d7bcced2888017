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
    "no_text",
    "unreadable_text",
    "no_anchor",
    "low_confidence",
    "global_question",
    "chart",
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
    pieces: list[int] = field(default_factory=list)  # those and their companions; none means the whole page

    @property
    def is_full(self) -> bool:
        return not self.pieces


def whole_page(page: Page, reason: Reason, scores: Floats, confidence: float | None) -> Evidence:
    return Evidence(reason, page.frame.box, scores, confidence)


def with_companions(page: Page, nodes: dict[int, Role]) -> list[int]:
    companions = page.companions
    return sorted({*nodes, *(piece for node in nodes for piece in companions.get(node, ()))})
