"""Evidence in a photograph: a detector's boxes for the things that a question names, or writing in the scene."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from qcuegraph.graph import boxes
from qcuegraph.graph.boxes import Box, Floats, Frame
from qcuegraph.graph.objects import Objects
from qcuegraph.selection import paper
from qcuegraph.selection.evidence import Detection, ObjectEvidence, TextEvidence
from qcuegraph.selection.paper import AnchorRanking

MAX_DETECTIONS = 20  # that are reported for one target
CONSIDERED_BOXES = 40  # of the detector's best, before those of one object are merged
SAME_OBJECT_IOU = 0.4
REPEAT_WEIGHT = 0.3  # of the score of a further box of one object, as from another tile
PLAUSIBLE = 0.5  # of the best score, from which another detection may be the one meant
# Of the best score, from which a detection is shown where things need not keep their places. In a large picture the
# best box is often a look-alike, and a further crop costs little. Lower misses the thing less often, and shows more.
WORTH_A_CROP = 0.25
MAX_CROPS_SHARE = 0.6  # of their window's area. Crops that fill more of it save too little to give up their places

CONTEXT = 0.25  # padding, as a share of an object's shorter side
MIN_CONTEXT = 0.04  # and at least this share of the image's
SCENE_TEXT_CONTEXT = 4  # text heights around writing: enough for the sign, shirt or bottle that bears it

# Rough figures, not measured ones.
SCENE_TEXT_PROBABILITY = 0.8
SHARE_POWER = 0.5  # the probability of objects is this power of their share of all detections' scores


@dataclass(frozen=True, slots=True)
class ObjectRanking:
    """What the detector found for a question."""

    by_target: list[list[Detection]]  # for each thing that the question names, best first
    writing: AnchorRanking  # what seems to name a thing may be a word that is written in the picture
    top_k: int | None = None  # of each target's boxes, that the paper's policy takes. `auto` goes by their scores
    keeps_places: bool = True  # whether the question needs things where they stand, in one window


@dataclass(frozen=True, slots=True)
class SceneTextRanking:
    """Writing in a photograph that matches a question about writing."""

    writing: AnchorRanking


def detect(objects: Objects, name: str, phrase_embedding: Floats) -> list[Detection]:
    """The best distinct boxes for one thing, best first."""
    logits = objects.embeddings @ phrase_embedding + objects.biases
    best = np.argsort(-logits)[:CONSIDERED_BOXES]
    scores = 1 / (1 + np.exp(-logits[best]))
    votes: dict[Box, float] = {}
    for box, score in zip(boxes.as_boxes(objects.boxes[best]), scores.tolist(), strict=True):
        same_object = next((other for other in votes if boxes.iou(box, other) >= SAME_OBJECT_IOU), None)
        if same_object:
            votes[same_object] += REPEAT_WEIGHT * score
        else:
            votes[box] = score
    ranked = sorted(votes, key=votes.__getitem__, reverse=True)
    return [Detection(name, box, min(1, votes[box])) for box in ranked[:MAX_DETECTIONS]]


def plausible(detections: list[Detection], share_of_best: float = PLAUSIBLE) -> list[Detection]:
    """Those of one target's detections that could be the thing meant."""
    return [detection for detection in detections if detection.score >= share_of_best * detections[0].score]


def choose_objects(ranking: ObjectRanking) -> ObjectEvidence:
    """The boxes that are taken for every target: one window around them and, where that wastes much, a crop of each."""
    frame, k = ranking.writing.page.frame, ranking.top_k
    share_of_best = PLAUSIBLE if ranking.keeps_places else WORTH_A_CROP
    detections = [detection for of_target in ranking.by_target for detection in of_target]
    chosen: list[Detection] = []
    share_of_scores = 1.0
    for of_target in ranking.by_target:
        taken = of_target[:k] if k else plausible(of_target, share_of_best)
        chosen += taken
        share_of_scores *= _total_score(taken) / _total_score(of_target)
    probability = None if k else share_of_scores**SHARE_POWER
    if not chosen:
        return ObjectEvidence(frame.box, detections, probability)

    shown = [detection.box for detection in chosen]
    if ranking.writing.anchor_count and ranking.writing.page.content != "unreadable":
        shown.append(paper.choose_regions(ranking.writing).box)
    crops = _joined_where_overlapping([_with_context(box, frame) for box in shown])
    window = boxes.union(crops)
    if ranking.keeps_places or sum(map(boxes.area, crops)) > MAX_CROPS_SHARE * boxes.area(window):
        crops = []
    return ObjectEvidence(window, detections, probability, [detections.index(each) for each in chosen], crops)


def choose_scene_text(ranking: SceneTextRanking) -> TextEvidence:
    """The matching lines with what bears them. They keep their places, so there are no pieces to pack."""
    page, lines = ranking.writing.page, paper.choose_regions(ranking.writing)
    margin = SCENE_TEXT_CONTEXT * max(page.letter_heights[node] for node in lines.roles)
    window = boxes.pad(lines.box, margin, margin, page.frame.width, page.frame.height)
    return replace(lines, box=window, probability=SCENE_TEXT_PROBABILITY, cuttings=())


def _with_context(box: Box, frame: Frame) -> Box:
    x0, y0, x1, y1 = box
    margin = round(max(CONTEXT * min(x1 - x0, y1 - y0), MIN_CONTEXT * frame.area**0.5))
    return boxes.pad(box, margin, margin, frame.width, frame.height)


def _joined_where_overlapping(crops: list[Box]) -> list[Box]:
    """So that nothing is shown twice. A joined crop takes the earlier one's place in the order."""
    joined = list(crops)
    for first, second in combinations(range(len(crops)), 2):
        if boxes.gap(crops[first], crops[second]) < 0:
            joined[first] = boxes.union([crops[first], joined.pop(second)])
            return _joined_where_overlapping(joined)
    return joined


def _total_score(detections: list[Detection]) -> float:
    return sum(detection.score for detection in detections)
