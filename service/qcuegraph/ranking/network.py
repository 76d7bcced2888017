"""A small network that scores each line, passing one message along the graph.

It uses only what numpy and PyTorch share, so that fitting runs these very functions.
"""

from collections.abc import Mapping
from typing import Any

Array = Any  # of numpy, or of PyTorch
Weights = Mapping[str, Array]


def embed_lines(weights: Weights, line_features: Array) -> Array:
    """(m, LINE_FEATURES) to (m, width). It does not depend on the question, so it is done once a page."""
    return line_features @ weights["line"]


def embed_question(weights: Weights, question_features: Array) -> Array:
    """(questions, QUESTION_FEATURES) to (questions, 2 * width): a scale and a shift for the lines' embeddings."""
    return question_features @ weights["question"] + weights["question_bias"]


def score_lines(weights: Weights, lines: Array, question: Array, match_features: Array, senders: Array) -> Array:
    """A logit for each of m lines.

    `lines` and `question` are the embeddings above, the question's with one row or m. `match_features` is
    (m, MATCH_FEATURES). `senders` holds, for each line, the ids of the lines that it hears from.
    """
    width = lines.shape[1]
    scale, shift = question[:, :width], question[:, width:]
    alone = _relu(lines * scale + shift + match_features @ weights["match"])
    with_neighbours = _relu(alone[senders].reshape(len(alone), -1) @ weights["neighbours"] + weights["bias"])
    return with_neighbours @ weights["out"] + alone @ weights["skip"]


def _relu(values: Array) -> Array:
    return values * (values > 0)
