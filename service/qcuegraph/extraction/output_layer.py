"""The recogniser's last layer, which scores each of its 18,710 outputs at each position of a line.

Only the best output and its probability are needed, so only those leave the network, as (lines, positions) each.
"""

import re

import numpy as np

from qcuegraph.extraction.byte_layers import weight_limit
from qcuegraph.extraction.onnx_graph import CONTRIB, Graph
from qcuegraph.graph.boxes import Floats

# Five outputs in six are ideographs. Where another output has this score they have next to no probability, and they
# are not scored. Lower skips them at more positions, and may in the end miss one that looks like a letter.
CLEAR_SCORE = 19.0
_IDEOGRAPH = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]")


def characters_in(metadata: dict[str, str]) -> list[str]:
    """What each output stands for, from the model's metadata. The first is the blank between characters."""
    return ["", *metadata["character"].splitlines(), " "]


def best_outputs(graph: Graph) -> tuple[str, str]:
    """Adds to the recogniser of floats, and names the best outputs and their probabilities."""
    probabilities = graph.last("Softmax").output[0]
    best = graph.add("ArgMax", probabilities, axis=2, keepdims=0)
    return best, graph.add("ReduceMax", probabilities, axes=[2], keepdims=0)


def best_outputs_in_bytes(graph: Graph) -> tuple[str, str]:
    """As `best_outputs`, for one line, with 8-bit weights and far fewer ideographs scored."""
    add, product = graph.add, graph.last("MatMul")
    weights, bias = graph.weights[product.input[1]], graph.weights[graph.last("Add").input[1]]
    states = add("Squeeze", product.input[0], axes=[0])  # (positions, channels)

    common = np.flatnonzero([not _IDEOGRAPH.match(character) for character in characters_in(graph.metadata)])
    scores = _scores(graph, states, weights[:, common], bias[common])
    best_of_common, certainties = _best(graph, scores)
    is_unclear = add("Less", add("ReduceMax", scores, axes=[1], keepdims=0), np.float32(CLEAR_SCORE))
    unclear = add("Transpose", add("NonZero", is_unclear))  # (unclear positions, 1)
    best_of_all, their_certainties = _best(graph, _scores(graph, add("GatherND", states, unclear), weights, bias))

    best = add("ScatterND", add("Gather", common, best_of_common), unclear, best_of_all)
    return add("Transpose", best), add("Transpose", add("ScatterND", certainties, unclear, their_certainties))


def _scores(graph: Graph, states: str, weights: Floats, bias: Floats) -> str:
    steps = np.abs(weights).max(axis=0) / weight_limit()
    rounded = np.rint(weights / steps).astype(np.int8)
    return graph.add("DynamicQuantizeMatMul", states, rounded, steps, "", bias, domain=CONTRIB)


def _best(graph: Graph, scores: str) -> tuple[str, str]:
    """(positions, 1) each: the column of the highest score, and its probability."""
    return graph.add("ArgMax", scores, axis=1), graph.add("ReduceMax", graph.add("Softmax", scores), axes=[1])
