"""An observation as the service holds it, and as it is sent."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from qcuegraph.graph import boxes
from qcuegraph.graph.page import Page
from qcuegraph.pipeline.documents import Document
from qcuegraph.selection.evidence import Evidence
from qcuegraph.selection.question import Question
from qcuegraph.views.plan import Plan
from qcuegraph.views.profiles import Profile


@dataclass(frozen=True, slots=True)
class Look:
    document: Document
    question: Question
    pages: list[tuple[int, float]]  # this page's number and chance, then the runners-up's
    page: Page
    evidence: Evidence
    plan: Plan
    profile: Profile

    @property
    def number(self) -> int:
        return self.pages[0][0]

    @property
    def page_tokens(self) -> int:
        return self.profile.tokens(self.page.frame.width, self.page.frame.height)

    @property
    def regions(self) -> list[boxes.Box]:
        return [self.page.box_of[piece] for piece in self.evidence.pieces] or [self.evidence.box]

    def as_json(self) -> dict[str, Any]:
        """An `Observation`, built without pydantic, which would double the cost of /observe."""
        page, evidence, plan = self.page, self.evidence, self.plan
        texts, box_of = (evidence.names, evidence.found) if evidence.branch == "visual" else (page.texts, page.box_of)
        scores = np.round(evidence.scores.astype(np.float64), 4).tolist()
        confidence = evidence.confidence and round(evidence.confidence * self.pages[0][1], 4)
        return {
            "document": self.document.key.document,
            "page": self.number,
            "width": page.frame.width,
            "height": page.frame.height,
            "box": evidence.box,
            "area": round(boxes.area(evidence.box) / page.frame.area, 6),
            "regions": self.regions,
            "strategy": "full" if evidence.is_full else "focus",
            "reason": evidence.reason,
            "branch": evidence.branch,
            "confidence": confidence,
            "nodes": [
                {
                    "id": at,
                    "text": texts[at],
                    "box": box_of[at],
                    "score": scores[at],
                    "role": role,
                    "via": evidence.via.get(at),
                }
                for at, role in evidence.roles.items()
            ],
            "scores": scores,
            "view": {
                "kind": plan.kind,
                "width": plan.size[0],
                "height": plan.size[1],
                "profile": self.profile.name,
                "tokens": plan.tokens,
                "page_tokens": self.page_tokens,
                "legible": plan.legible,
            },
            "pages": [{"page": number, "score": round(chance, 4)} for number, chance in self.pages],
        }
