"""A small network that scores each line, passing one message along the graph.

It uses only what numpy and PyTorch share, so that fitting runs these very functions. They work in place where they
can, since on a page of thousands of lines each new array pushes another out of the processor's cache.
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


def join(weights: Weights, lines: Array, question: Array, match_features: Array) -> Array:
    """(m, width): each line's state, from the two embeddings above and its (m, MATCH_FEATURES).

    The question's embedding has one row, or one for each line.
    """
    width = lines.shape[1]
    scale, shift = question[:, :width], question[:, width:]
    states = lines * scale
    states += shift
    states += match_features @ weights["match"]
    return _relu_in_place(states)


def score_lines(weights: Weights, states: Array, messages: Array) -> Array:
    """A logit for each of m lines. `messages` is (m, MESSAGE_PATHS, width): the states of the lines that it hears."""
    with_neighbours = messages.reshape(len(states), -1) @ weights["neighbours"]
    with_neighbours += weights["bias"]
    return _relu_in_place(with_neighbours) @ weights["out"] + states @ weights["skip"]


def _relu_in_place(values: Array) -> Array:
    values *= values > 0
    return values
