"""An observation as the service holds it, and as it is sent."""

from dataclasses import dataclass

import numpy as np
import orjson

from qcuegraph.graph import boxes
from qcuegraph.graph.page import Page
from qcuegraph.pipeline.documents import Document
from qcuegraph.schemas import Observation
from qcuegraph.selection.evidence import Evidence
from qcuegraph.selection.question import Question
from qcuegraph.views.plan import Plan
from qcuegraph.views.profiles import Profile

_STEPS = 10_000  # scores are sent to four places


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

    @property
    def confidence(self) -> float | None:
        return self.evidence.confidence and round(self.evidence.confidence * self.pages[0][1], 4)

    def observation(self) -> Observation:
        return Observation.model_validate_json(self.as_json())

    def as_json(self) -> bytes:
        """An `Observation`, written without pydantic, which would add much to the cost of /observe."""
        page, evidence, plan = self.page, self.evidence, self.plan
        texts, box_of = (evidence.names, evidence.found) if evidence.branch == "visual" else (page.texts, page.box_of)
        scores = np.rint(evidence.scores * _STEPS) / _STEPS
        fields = {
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
            "confidence": self.confidence,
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
        return orjson.dumps(fields, option=orjson.OPT_SERIALIZE_NUMPY)
