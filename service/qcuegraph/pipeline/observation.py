"""An observation as the service holds it, and as it is sent."""

from dataclasses import dataclass

import numpy as np
import orjson

from qcuegraph.graph import boxes
from qcuegraph.graph.boxes import Box, Floats
from qcuegraph.graph.page import Page
from qcuegraph.ingest.documents import Document
from qcuegraph.question.request import Request
from qcuegraph.schemas import Observation
from qcuegraph.selection.evidence import ObjectEvidence, Role, Selection, brought_by
from qcuegraph.views.compact import CompactPlan
from qcuegraph.views.plan import Plan
from qcuegraph.views.profiles import Profile

SCORE_DECIMALS = 4
AREA_DECIMALS = 6


@dataclass(frozen=True, slots=True)
class PlannedObservation:
    """What was selected for a request, and the plan of its view for one reader."""

    document: Document
    request: Request
    selection: Selection
    plan: Plan | CompactPlan
    profile: Profile
    page_tokens: int  # what the page would cost the reader as it is

    @property
    def page(self) -> Page:
        return self.selection.pages.page

    @property
    def page_number(self) -> int:
        return self.selection.pages.best.number

    @property
    def shown_boxes(self) -> list[Box]:
        """The parts of the page that the view shows."""
        return self.selection.regions if self.plan.kind == "packed" else [self.selection.evidence.box]

    def as_model(self) -> Observation:
        return Observation.model_validate_json(self.as_json())

    def as_json(self) -> bytes:
        """An `Observation`, written without pydantic, which would add much to the cost of /observe."""
        selection, plan, frame = self.selection, self.plan, self.page.frame
        evidence, confidence = selection.evidence, selection.confidence
        scores = np.rint(evidence.scores * 10**SCORE_DECIMALS) / 10**SCORE_DECIMALS
        fields = {
            "document": self.document.key.document,
            "page": self.page_number,
            "width": frame.width,
            "height": frame.height,
            "box": evidence.box,
            "area": round(boxes.area(evidence.box) / frame.area, AREA_DECIMALS),
            "regions": list(dict.fromkeys(selection.regions)),  # two fields' cuttings may have one box
            "strategy": selection.strategy,
            "reason": selection.reason,
            "branch": evidence.branch,
            "confidence": None if confidence is None else round(confidence, SCORE_DECIMALS),
            "nodes": _chosen_nodes(selection, scores),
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
            "pages": [
                {"page": number, "score": round(probability, SCORE_DECIMALS)}
                for number, probability in selection.pages.ranked
            ],
        }
        return orjson.dumps(fields, option=orjson.OPT_SERIALIZE_NUMPY)


def _chosen_nodes(selection: Selection, scores: Floats) -> list[dict[str, object]]:
    page, evidence = selection.page, selection.located or selection.evidence
    if isinstance(evidence, ObjectEvidence):
        found = evidence.detections
        return [_node(node, found[node].name, found[node].box, scores, "evidence", None) for node in evidence.chosen]
    via = brought_by(evidence.groups)
    return [
        _node(node, page.texts[node], page.box_of[node], scores, role, via.get(node))
        for node, role in evidence.roles.items()
    ]


def _node(node: int, text: str, box: Box, scores: Floats, role: Role, via: int | None) -> dict[str, object]:
    return {"id": node, "text": text, "box": box, "score": scores[node], "role": role, "via": via}
