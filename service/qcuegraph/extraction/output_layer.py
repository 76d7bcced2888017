"""The recogniser's last layer, which scores each of its 18,710 outputs at each position of a line.

An output is a character, or the blank between two. A position is a slice of the line, 8 px wide. Only the best output
and its probability are needed, so only those leave the network, as (lines, positions) each.
"""

import re

import numpy as np

from qcuegraph.extraction.byte_layers import weight_limit
from qcuegraph.extraction.onnx_graph import ONNXRUNTIME_DOMAIN, OnnxGraph
from qcuegraph.graph.boxes import Floats

# Five outputs in six are ideographs. Where another output has this score, before the softmax, they have next to no
# probability, and are not scored. Lower skips them at more positions, and may miss one that looks like a letter.
CLEAR_SCORE = 19.0
_IDEOGRAPH = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]")


def characters_in(metadata: dict[str, str]) -> list[str]:
    """What each output stands for, from the model's metadata. The first is the blank between characters."""
    return ["", *metadata["character"].splitlines(), " "]


def best_outputs(graph: OnnxGraph) -> tuple[str, str]:
    """Adds nodes to the float recogniser, and names two tensors: the best outputs, and their probabilities."""
    probabilities = graph.last("Softmax").output[0]
    best = graph.add("ArgMax", probabilities, axis=2, keepdims=0)
    return best, graph.add("ReduceMax", probabilities, axes=[2], keepdims=0)


def best_outputs_in_bytes(graph: OnnxGraph) -> tuple[str, str]:
    """As `best_outputs`, for one line, with 8-bit weights. Ideographs are scored only where nothing else is clear."""
    add, product = graph.add, graph.last("MatMul")  # the stock layer is `states @ weights + bias`
    weights, bias = graph.weights[product.input[1]], graph.weights[graph.last("Add").input[1]]
    states = add("Squeeze", product.input[0], axes=[0])  # (positions, channels)

    common = np.flatnonzero([not _IDEOGRAPH.match(character) for character in characters_in(graph.metadata)])
    scores = _scores(graph, states, weights[:, common], bias[common])
    best_of_common, probabilities = _best(graph, scores)

    is_unclear = add("Less", add("ReduceMax", scores, axes=[1], keepdims=0), np.float32(CLEAR_SCORE))
    unclear = add("Transpose", add("NonZero", is_unclear))  # (unclear positions, 1)
    unclear_states = add("GatherND", states, unclear)  # states[unclear]
    best_of_all, probabilities_of_all = _best(graph, _scores(graph, unclear_states, weights, bias))

    # best = common[best_of_common], and then best[unclear] = best_of_all. The probabilities are replaced likewise.
    best = add("ScatterND", add("Gather", common, best_of_common), unclear, best_of_all)
    return add("Transpose", best), add("Transpose", add("ScatterND", probabilities, unclear, probabilities_of_all))


def _scores(graph: OnnxGraph, states: str, weights: Floats, bias: Floats) -> str:
    """(positions, outputs), from (channels, outputs) weights. The operator turns the states into bytes as it runs."""
    steps = np.abs(weights).max(axis=0) / weight_limit()
    rounded = np.rint(weights / steps).astype(np.int8)
    no_zero = ""  # an input that is left out
    return graph.add("DynamicQuantizeMatMul", states, rounded, steps, no_zero, bias, domain=ONNXRUNTIME_DOMAIN)


def _best(graph: OnnxGraph, scores: str) -> tuple[str, str]:
    """(positions, 1) each: the column of the highest score, and its probability."""
    return graph.add("ArgMax", scores, axis=1), graph.add("ReduceMax", graph.add("Softmax", scores), axes=[1])
