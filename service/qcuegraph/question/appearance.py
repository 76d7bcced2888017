"""Recognises requests that only the caller's own image can answer, from their wording.

A compact page keeps the ink, its colour and its order. It does not keep positions, distances or pixels, so a request
for a bounding box, a click or a verdict on the margins would get a wrong answer from it, with no sign of trouble.
A miss therefore costs an answer and a false alarm only costs tokens, and doubtful wording counts as a need.
"""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Literal, get_args

import numpy as np

from qcuegraph.graph.boxes import Floats, Ints
from qcuegraph.question.character_runs import runs_of, sentences_of

# Where a text has several needs, the earliest of these is reported: a screen agent also speaks of coordinates.
Need = Literal["screen_control", "coordinates", "page_look"]
NEEDS: tuple[Need, ...] = get_args(Need)

MIN_LOG_ODDS = -0.5  # of a need, from which the original is kept. Lower misses fewer requests, and compacts fewer
# Of many sentences, some will look like a need by chance, so each must be that many times as likely. That stops at
# this count, or a long enough prompt would hide any request.
MAX_COUNTED_SENTENCES = 20
EXTRA_RUNS = 100  # added to a sentence's count of runs, so that a lone word is not weighed as a whole sentence is

# A long text is read a block at a time, which bounds memory. Blocks overlap so that no sentence is lost at a cut.
BLOCK_CHARS = 65_536
OVERLAP_CHARS = 512

# Tags and technical terms count however long the prompt around them is. The terms are written as `sentences_of` would.
_GROUNDING_TAG = re.compile(r"<\|?(?:grounding|ref|det|box|quad|point|points|loc|OD|object_ref|REGION)[|>_ \d]|box_2d")
_TERMS: dict[Need, str] = {
    "screen_control": "gui agent|computer use agent|browser agent",
    "coordinates": r"b ?box|bounding ?box|pixel coord|xyxy|xywh|[xy] ?min\b|x0 y0|x1 y1|point 2d|坐 标|座 標|좌 표"
    r"|hocr\b|doc ?tag|to docling|qwen ?vl html",
    "page_look": "tampered|tampering|forgery|photoshopped",
}
_TERM = re.compile(" (?:" + "|".join(f"(?P<{need}>{terms})" for need, terms in _TERMS.items()) + ")")


class NeedClassifier:
    """A linear classifier over each sentence's runs of characters. `python -m training.needs` fits it.

    Its weights are whole numbers, so that every machine adds them up alike, and replicas never disagree.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._weights = arrays["weights"]  # (buckets, NEEDS), in 8 bits
        self._unit, self._bias = arrays["unit"], arrays["bias"]  # what a weight of 1 stands for, and (NEEDS,)

    def need_of(self, text: str) -> Need | None:
        """Why a question, a user's message or a system prompt needs the original image, or None if it does not.

        "Give the bounding box of the stamp" gives "coordinates". "What was the gross margin?" gives None.
        """
        for start in range(0, len(text), BLOCK_CHARS):
            if need := self._need_of_block(text[max(0, start - OVERLAP_CHARS) : start + BLOCK_CHARS]):
                return need
        return None

    def log_odds(self, sentences: list[str]) -> Floats:
        """(sentences, NEEDS): each need against none."""
        runs = runs_of(sentences)
        weights = self._weights.take(runs.buckets, axis=0)
        sums = np.add.reduceat(weights, runs.counts.cumsum() - runs.counts, dtype=np.int32)
        return np.asarray(sums * self._unit * sentence_scales(runs.counts)[:, None] + self._bias)

    def _need_of_block(self, text: str) -> Need | None:
        sentences = sentences_of(text)
        if not sentences:
            return None
        least = MIN_LOG_ODDS + math.log(min(len(sentences), MAX_COUNTED_SENTENCES))
        by_sentence: list[list[float]] = self.log_odds(sentences).tolist()
        needs = [NEEDS[log_odds.index(max(log_odds))] for log_odds in by_sentence if max(log_odds) > least]
        terms = {term.lastgroup for term in _TERM.finditer(" ".join(["", *sentences]))}
        needs += [need for need in NEEDS if need in terms]
        if _GROUNDING_TAG.search(text):
            needs.append("coordinates")
        return foremost(needs)


def sentence_scales(run_counts: Ints) -> Floats:
    """What the sum of each sentence's weights is multiplied by, so that a long one is not sure for its length alone."""
    return np.asarray(1 / np.sqrt(run_counts + EXTRA_RUNS))


def foremost(needs: Iterable[Need | None]) -> Need | None:
    return min(filter(None, needs), key=NEEDS.index, default=None)
