"""The fitted scorer that ships in the wheel, and a user's own refinement of it."""

from pathlib import Path

import safetensors.numpy

from qcuegraph.errors import BadSetting
from qcuegraph.selection.lexicon import Lexicon
from qcuegraph.selection.ranker import Ranker
from qcuegraph.selection.refinement import Refinement

FOLDER = Path(__file__).parent
LEXICON, RANKER = "lexicon.safetensors", "ranker.safetensors"


def load_ranker(scorer_path: Path | None = None) -> Ranker:
    try:
        refinement = Refinement(safetensors.numpy.load_file(scorer_path)) if scorer_path else None
    except (safetensors.SafetensorError, KeyError, ValueError):
        raise BadSetting(
            "QCUEGRAPH_SCORER_PATH: this is not a scorer for this version. Make one with `qcuegraph train`."
        ) from None
    lexicon = Lexicon(safetensors.numpy.load_file(FOLDER / LEXICON))
    return Ranker(safetensors.numpy.load_file(FOLDER / RANKER), lexicon, refinement)
