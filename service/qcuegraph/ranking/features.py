"""The name of everything that the ranker sees, and its place in the arrays.

There are three arrays. *Line features* depend on the page alone, *match features* on a line and the question
together, and *question features* are the same for all lines. Fitted weights store these names, and are refused if
they differ. So when a feature's meaning changes, change its name too.
"""

from collections.abc import Iterable, Mapping
from typing import get_args

import numpy as np

from qcuegraph.graph.kinds import Kind
from qcuegraph.graph.structure import BlockKind
from qcuegraph.graph.traits import TRAIT_NAMES
from qcuegraph.question.cues import Cue
from qcuegraph.question.lexicon import DIMENSIONS, KINDS_OF_NAME
from qcuegraph.ranking.neighbourhoods import NEIGHBOURHOODS


class FeatureList:
    """The features of one array, in order."""

    def __init__(self) -> None:
        self.names: list[str] = []

    def __len__(self) -> int:
        return len(self.names)

    def add(self, name: str) -> int:
        """Adds a feature, and returns its place."""
        self.names.append(name)
        return len(self) - 1

    def add_each(self, title: str, members: Iterable[str]) -> slice:
        """Adds a feature for each member, and returns their places."""
        start = len(self)
        self.names += [f"{title}: {member}" for member in members]
        return slice(start, len(self))


class OtherFeatures(ValueError):
    """Weights were fitted for features other than these."""


PARTS = [*get_args(BlockKind), "first column", "other column", "start of a block"]
_AXES = list(map(str, range(DIMENSIONS)))

LINE_FEATURES = FeatureList()
TRAITS = LINE_FEATURES.add_each("trait", TRAIT_NAMES)
KINDS = LINE_FEATURES.add_each("kind", Kind.__members__)
KINDS_AROUND = LINE_FEATURES.add_each("kind in its context", Kind.__members__)
LIKE_A_NAME = LINE_FEATURES.add_each("has a word like the name of", KINDS_OF_NAME)
PART_OF = LINE_FEATURES.add_each("is part of", PARTS)
LINE_MEANING = LINE_FEATURES.add_each("multilingual meaning", _AXES)
LABEL_MEANING = LINE_FEATURES.add_each("multilingual meaning of its labels", _AXES)
HAS_UNKNOWN_WORD = LINE_FEATURES.add("has a word that the lexicon lacks")
IS_NO_LINE = LINE_FEATURES.add("stands for none of the lines")

NEIGHBOURHOODS_WITH_KEYS = ["itself", "row before", "lines above", "column headers", "cell or block"]

LABELS = ["row label or block's first line", "second label", "last header", "section or heading"]
_WORDING = [
    "share of the line's words that match",
    "matches in the question's order",
    "both shares, over the best line's",
]

MATCH_FEATURES = FeatureList()
SAID = MATCH_FEATURES.add_each("share of the question said in", NEIGHBOURHOODS)
MEANT = MATCH_FEATURES.add_each("share of the question said or meant in", NEIGHBOURHOODS)
SAID_OVER_BEST = MATCH_FEATURES.add_each("share said, over the best line's, in", NEIGHBOURHOODS)
WORDING = MATCH_FEATURES.add_each("wording", _WORDING)
SHARE_OF_LINE_MATCHED, MATCHES_IN_ORDER, BEST_WORDED = range(WORDING.start, WORDING.stop)
WORDING_OF_LABELS = MATCH_FEATURES.add_each(
    "wording", [f"{what}, of its {label}" for what in _WORDING for label in LABELS]
)
ENDS_MATCH = MATCH_FEATURES.add_each("matches with its word", ["first", "last"])
WHOLE_LINE_MATCHES = MATCH_FEATURES.add("all of the line's words match")
LIKENESS = MATCH_FEATURES.add_each("likeness in meaning to the question, of", ["itself", "its labels"])
IS_EXPECTED_VALUE = MATCH_FEATURES.add("is of the kind asked for")
NEAR_FIRST_VALUE = MATCH_FEATURES.add("nearness to the first line of that kind")
NEAR_LAST_VALUE = MATCH_FEATURES.add("nearness to the last line of that kind")
KEY_NEARBY = MATCH_FEATURES.add_each("a key of the kind asked for is in", NEIGHBOURHOODS_WITH_KEYS)

QUESTION_FEATURES = FeatureList()
CUES = QUESTION_FEATURES.add_each("cue", Cue.__members__)
SHARE_FOUND = QUESTION_FEATURES.add("share of its terms that are on the page")
TERMS_FOUND = QUESTION_FEATURES.add("number of its terms that are on the page")
TOTAL_WEIGHT = QUESTION_FEATURES.add("weight of its terms")
MEANING = QUESTION_FEATURES.add_each("multilingual meaning of its terms", _AXES)
MISSING = QUESTION_FEATURES.add_each("surprise that the page", ["does not say terms", "does not mean terms"])
HAS_QUOTATION = QUESTION_FEATURES.add("quotes something")
BEST_LINE_SHARE = QUESTION_FEATURES.add("most of it that one line says")

FEATURE_NAMES = [*LINE_FEATURES.names, *MATCH_FEATURES.names, *QUESTION_FEATURES.names]
NAMES_KEY = "feature_names"  # of the array that holds them in a file of weights


def stored_names() -> dict[str, np.ndarray]:
    """What to save beside newly fitted weights: the names as UTF-8, a line each."""
    return {NAMES_KEY: np.frombuffer("\n".join(FEATURE_NAMES).encode(), np.uint8)}


def check_names(weights: Mapping[str, np.ndarray]) -> None:
    """Raises OtherFeatures, with the first difference, unless the weights were saved with today's `stored_names`."""
    if NAMES_KEY not in weights:
        raise OtherFeatures("it does not name its features")
    names = weights[NAMES_KEY].tobytes().decode().split("\n")
    for theirs, ours in zip(names, FEATURE_NAMES, strict=False):
        if theirs != ours:
            raise OtherFeatures(f"it has the feature {theirs!r} where this version has {ours!r}")
    if len(names) != len(FEATURE_NAMES):
        raise OtherFeatures(f"it has {len(names)} features, and this version has {len(FEATURE_NAMES)}")
