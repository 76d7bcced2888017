"""Loads the weights that ship in the wheel, and a user's own scorer if there is one."""

from functools import cache
from pathlib import Path

import safetensors.numpy

from qcuegraph import question, ranking
from qcuegraph.errors import BadSetting
from qcuegraph.question.appearance import NeedClassifier
from qcuegraph.question.lexicon import Lexicon
from qcuegraph.ranking.features import OtherFeatures
from qcuegraph.ranking.ranker import Ranker
from qcuegraph.ranking.user_scorer import UserScorer

SHIPPED_FOLDER = Path(ranking.__file__).parent
LEXICON_FILE, RANKER_FILE = "lexicon.safetensors", "ranker.safetensors"
NEEDS_PATH = Path(question.__file__).with_name("needs.safetensors")


@cache
def need_classifier() -> NeedClassifier:
    return NeedClassifier(safetensors.numpy.load_file(NEEDS_PATH))


def load_ranker(scorer_path: Path | None = None, folder: Path = SHIPPED_FOLDER) -> Ranker:
    """Refuses weights that were fitted for other features, and names the command that fits them anew."""
    user_scorer = _load_user_scorer(scorer_path) if scorer_path else None
    lexicon = Lexicon(safetensors.numpy.load_file(folder / LEXICON_FILE))
    try:
        return Ranker(safetensors.numpy.load_file(folder / RANKER_FILE), lexicon, user_scorer)
    except OtherFeatures as difference:
        raise BadSetting(f"{RANKER_FILE} is out of date: {difference}. Refit it with `python -m training`.") from None


def _load_user_scorer(path: Path) -> UserScorer:
    try:
        return UserScorer(safetensors.numpy.load_file(path))
    except OtherFeatures as difference:
        fault = f"this scorer is out of date: {difference}"
    except (safetensors.SafetensorError, KeyError, ValueError):
        fault = "this is not a scorer"
    raise BadSetting(f"QCUEGRAPH_SCORER_PATH: {fault}. Make one with `qcuegraph train`.")
