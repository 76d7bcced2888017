"""The visual branch: nodes are a detector's boxes, scored against the things that a question names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qcuegraph.graph import boxes
from qcuegraph.graph.boxes import Box, Floats
from qcuegraph.graph.objects import Objects
from qcuegraph.graph.page import Page
from qcuegraph.selection import paper
from qcuegraph.selection.cues import Cue
from qcuegraph.selection.evidence import Evidence, Reason, Role
from qcuegraph.selection.patterns import any_of
from qcuegraph.selection.question import STOP_WORDS, Question

MAX_TARGETS = 3
CANDIDATES = 5  # detections of a target that are reported
SAME_OBJECT_IOU = 0.4
SECONDING = 0.3  # weight of a further sighting of one object, as from another tile
MIN_SCORE = 0.05  # a best detection below this is a guess
RIVAL = 0.5  # of the best score, from which another detection may be the one meant
MAX_RIVALS = 3
CONTEXT, MIN_CONTEXT = 0.25, 0.04  # padding, as a share of the objects' size, and at least of the image's
SCENE_CONTEXT = 4  # text heights around scene text: enough for the sign, shirt or bottle that bears it

_WHOLE_SCENE = any_of(r"""
    how many|number of|count|all|every\w*|each|any\w*|most|least|(?:larg|bigg|small|tall|clos|near|farth)est
    describe|caption|summar\w+|scene|happening|going on|weather|season|time of day|mood|taken|background|setting
    (?:kind|type) of (?:room|place)|why|nor?t?|without|(?:can|do|should) (?:i|we|you)|used (?:for|to|in)
    ^(?:is|are) there\b
""")
_RELATIONS = r"left|right|above|below|under\w*|over|beneath|behind|front|beside|next|near|closer?|far|farther|between"
_RELATION = any_of(_RELATIONS)
_BREAK = any_of(
    _RELATIONS,
    r"""
    than|and|or
    is|are|was|were|does|do|has|have|of|to|in|on|at|by|with|from|that|which|who|what|where|how|wearing|holding|carrying
    (?<=.)[,?.;:]
""",
)
_NOT_THINGS = STOP_WORDS | frozenset(
    "color colour material shape size kind type side hand top bottom middle center centre picture photo photograph "
    "made doing located position positioned say read relative visible look like only big small tall brand "
    "name one".split()
)
_PAPERWORK = sum(
    1 << Cue[name]
    for name in "DATE YEAR DUE TOTAL TAX MONEY PERCENT TITLE SUBJECT PAGE_NUMBER FAX ADDRESS ORGANISATION".split()
)
_WRITING = re.compile(r"\b(?:says?|written|read|text|words?|printed|name|number|price|brand)\b")


@dataclass(frozen=True, slots=True)
class Detection:
    name: str
    box: Box
    score: float


def is_about_paperwork(question: Question) -> bool:
    """A date or a title is not a thing that a detector could find, even on a page that is mostly picture."""
    return bool(question.cues & _PAPERWORK)


def targets(question: Question, gated: bool) -> list[str]:
    """The things to look for, the subject first. None where the question is about the whole scene."""
    text = re.split(r"(?<=\?) ", question.folded)[0]
    if gated and _WHOLE_SCENE.search(text):
        return []
    phrases = []
    for part in _BREAK.split(text.replace("'s ", " , ")):
        kept = [word for word in part.split() if word not in _NOT_THINGS and word.removesuffix("s") not in _NOT_THINGS]
        if any(map(str.isalpha, kept)):
            phrases.append(" ".join(kept[:6]))
    return list(dict.fromkeys(phrases))[:MAX_TARGETS]


def detect(objects: Objects, name: str, phrase: Floats) -> list[Detection]:
    """The best distinct boxes for one thing, best first."""
    logits = objects.embeddings @ phrase + objects.biases
    best = np.argsort(-logits)[: 8 * CANDIDATES]
    votes: dict[Box, float] = {}
    for box, score in zip(boxes.as_boxes(objects.boxes[best]), (1 / (1 + np.exp(-logits[best]))).tolist(), strict=True):
        same = next((other for other in votes if boxes.iou(box, other) >= SAME_OBJECT_IOU), None)
        votes[same or box] = votes[same] + SECONDING * score if same else score
    return [Detection(name, box, min(1, votes[box])) for box in sorted(votes, key=lambda box: -votes[box])[:CANDIDATES]]


def select(
    page: Page, question: Question, by_target: Sequence[Sequence[Detection]], gated: bool, k: int | None
) -> Evidence:
    """One window around every target: `k` boxes of each under the `paper` policy, or else all that are plausible."""
    every = [detection for found in by_target for detection in found]
    scores = np.array([detection.score for detection in every], np.float32)
    found_boxes, names = [detection.box for detection in every], [detection.name for detection in every]

    def evidence(reason: Reason, box: Box, confidence: float, roles: dict[int, Role]) -> Evidence:
        return Evidence(
            reason, box, scores, None if k else confidence, roles, branch="visual", found=found_boxes, names=names
        )

    if not by_target:
        return evidence("global_question", page.frame.box, 1.0, {})
    chosen: list[Detection] = []
    confidence = 1.0
    for found in by_target:
        taken = found[:k] if k else [each for each in found if each.score >= RIVAL * found[0].score]
        if gated and (found[0].score < MIN_SCORE or (not k and len(taken) > MAX_RIVALS)):
            return evidence("low_confidence", page.frame.box, 1.0, {})
        chosen += taken
        confidence *= sum(each.score for each in taken) / sum(each.score for each in found)
    # What seemed to be a thing may be a word that is written in the picture.
    written = paper.select(page, question)
    united = boxes.union([*(detection.box for detection in chosen), *([] if written.is_full else [written.box])])
    size = max(min(each.box[2] - each.box[0], each.box[3] - each.box[1]) for each in chosen)
    margin = round(max(CONTEXT * size, MIN_CONTEXT * page.frame.area**0.5))
    window = boxes.pad(united, margin, margin, page.frame.width, page.frame.height)
    return evidence("detected", window, confidence**0.5, {every.index(detection): "evidence" for detection in chosen})


def scene_text(page: Page, question: Question) -> Evidence | None:
    """Where a question about writing names words that stand in a photograph: those lines, and what bears them."""
    text = question.folded
    if not _WRITING.search(text) or _WHOLE_SCENE.search(text) or _RELATION.search(text) or not len(page):
        return None
    lines = paper.select(page, question)
    if lines.is_full:
        return None
    margin = SCENE_CONTEXT * max(page.letter_heights[node] for node in lines.roles)
    window = boxes.pad(lines.box, margin, margin, page.frame.width, page.frame.height)
    return Evidence("scene_text", window, lines.scores, 0.8, lines.roles, via=lines.via)
