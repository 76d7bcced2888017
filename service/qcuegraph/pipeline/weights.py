"""Loads the weights that ship in the wheel, and a user's own scorer if there is one."""

from functools import cache
from pathlib import Path

import safetensors.numpy

from qcuegraph.errors import BadSetting
from qcuegraph.question.appearance import NeedClassifier
from qcuegraph.question.lexicon import Lexicon
from qcuegraph.question.parser import RequestParser
from qcuegraph.ranking.features import OtherFeatures
from qcuegraph.ranking.ranker import Ranker
from qcuegraph.ranking.user_scorer import UserScorer
from qcuegraph.selection.confidence import Confidence

SHIPPED_FOLDER = Path(__file__).parents[1]
# Within the package, or within the folder that `python -m training` writes to.
LEXICON_FILE, PARSER_FILE = "question/lexicon.safetensors", "question/parser.safetensors"
RANKER_FILE, CONFIDENCE_FILE = "ranking/ranker.safetensors", "selection/confidence.safetensors"
NEEDS_PATH = SHIPPED_FOLDER / "question/needs.safetensors"


@cache
def need_classifier() -> NeedClassifier:
    return NeedClassifier(safetensors.numpy.load_file(NEEDS_PATH))


def request_parser(folder: Path = SHIPPED_FOLDER) -> RequestParser:
    return _load_parser(folder)


@cache
def _load_parser(folder: Path) -> RequestParser:
    lexicon = Lexicon(safetensors.numpy.load_file(folder / LEXICON_FILE))
    return RequestParser(safetensors.numpy.load_file(folder / PARSER_FILE), lexicon, need_classifier())


@cache
def confidence(folder: Path = SHIPPED_FOLDER) -> Confidence:
    return Confidence(safetensors.numpy.load_file(folder / CONFIDENCE_FILE))


def load_ranker(scorer_path: Path | None = None, folder: Path = SHIPPED_FOLDER) -> Ranker:
    """Refuses weights that were fitted for other features, and names the command that fits them anew."""
    user_scorer = _load_user_scorer(scorer_path) if scorer_path else None
    lexicon = request_parser(folder).lexicon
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
