"""The PP-OCRv6 networks in the `rapidocr` wheel, rearranged as they load so that they run faster.

The *detector* finds where a page has text, and the *recogniser* reads one line. Each comes in two forms, which take and
give the same things: *in bytes* for a CPU (see `byte_layers.py`), and in floats for any other provider, such as a GPU.
`detector` and `recogniser` return an ONNX file's contents, for `open_session`. Weights whose ranges have not been
measured stay in floats on a CPU too.
"""

import hashlib
import logging
from importlib.metadata import distribution
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import onnx
import safetensors.numpy

from qcuegraph.extraction.byte_layers import MAX_BYTE, Range
from qcuegraph.extraction.byte_networks import PIXEL_STEP, detector_in_bytes, recogniser_in_bytes
from qcuegraph.extraction.onnx_graph import INPUT, OnnxGraph, load_onnx_graph
from qcuegraph.extraction.output_layer import best_outputs, best_outputs_in_bytes

log = logging.getLogger(__name__)

Network = Literal["det", "rec"]  # the detector and the recogniser, as the wheel names them

# A few layers of our own on the recogniser, which tell where it meets a letter that it cannot give.
UNREAD_HEAD_PATH = Path(__file__).with_name("unread_letters.safetensors")
UNREAD_HEAD_LAYERS = ("narrow", "neighbours", "out")


def as_input(pixels: np.ndarray) -> np.ndarray:
    """(h, w) or (h, w, 3) RGB as the (1, h, w, 4) bytes that both networks take. They ignore the last channel."""
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGBA if pixels.ndim == 2 else cv2.COLOR_RGB2RGBA)[None]


def weights_path(network: Network) -> str:
    """The stock network's ONNX file, which is found without importing `rapidocr`."""
    return str(distribution("rapidocr").locate_file(f"rapidocr/models/PP-OCRv6_{network}_small.onnx"))


def ranges_path(network: Network) -> Path:
    """Where `python -m training.ranges` stores what it measures."""
    return Path(__file__).with_name(f"ranges_{network}.safetensors")


def weights_stamp(network: Network) -> dict[str, str]:
    """Stored with the ranges, to tell which weights they were measured on."""
    with Path(weights_path(network)).open("rb") as file:
        return {"weights_sha256": hashlib.file_digest(file, "sha256").hexdigest()}


def float_network(network: Network) -> OnnxGraph:
    """The stock network, after a few nodes that turn bytes into its blue, green and red planes from -1 to 1."""
    model, before = load_onnx_graph(weights_path(network)), OnnxGraph()
    planes = before.add("Transpose", before.add("Cast", INPUT, to=onnx.TensorProto.FLOAT), perm=[0, 3, 1, 2])
    scaled = before.add("Mul", before.add("Gather", planes, np.array([2, 1, 0]), axis=1), np.float32(PIXEL_STEP))
    model.nodes[0].input[0] = before.add("Sub", scaled, np.float32(1))
    model.nodes[:0] = before.nodes
    model.weights |= before.weights
    return model


def detector(*, in_bytes: bool) -> bytes:
    """It gives the (1, h, w) probability that each pixel is text, out of 255."""
    graph = float_network("det")
    if in_bytes and _ranges_fit("det"):
        graph = detector_in_bytes(graph, _ranges("det"))
    else:
        levels = graph.add("Mul", graph.add("Squeeze", graph.nodes[-1].output[0], axes=[1]), np.float32(MAX_BYTE))
        graph.add("Cast", levels, to=onnx.TensorProto.UINT8)
    return graph.serialise(graph.nodes[-1].output)


def recogniser(*, in_bytes: bool) -> bytes:
    """It takes (lines, 48, w, 4) bytes, and gives three arrays of (lines, positions). In bytes, `lines` must be 1.

    They hold the likeliest output, its probability, and the log odds that a letter stands there which it cannot give.
    """
    graph, best, probabilities, values = _recogniser_with_states(in_bytes)
    head = safetensors.numpy.load_file(UNREAD_HEAD_PATH)
    for layer in UNREAD_HEAD_LAYERS:
        weights, bias = head[f"{layer}.w"], head[f"{layer}.b"]
        margin = weights.shape[-1] // 2  # of positions at each end, so that their number stays the same
        values = graph.add("Conv", values, weights, bias, pads=[0, margin, 0, margin])
        if layer != UNREAD_HEAD_LAYERS[-1]:
            values = graph.add("Relu", values)
    return graph.serialise([best, probabilities, graph.add("Flatten", values)])


def recogniser_for_fitting() -> bytes:
    """It gives the likeliest outputs, and the states that the layers for unread letters are fitted on."""
    graph, best, _, states = _recogniser_with_states(in_bytes=True)
    return graph.serialise([best, states])


def _recogniser_with_states(in_bytes: bool) -> tuple[OnnxGraph, str, str, str]:
    """The graph, and the names of its likeliest outputs, their probabilities, and its states.

    The states are (lines, channels, 1, positions). They join the backbone's output, which has the shapes that are seen
    at a position, and the input of the last layer, which has what is made of them in the context of the line.
    """
    graph, in_bytes = float_network("rec"), in_bytes and _ranges_fit("rec")
    if in_bytes:
        graph = recogniser_in_bytes(graph, _ranges("rec"))
    states = graph.add("Concat", graph.last("AveragePool").output[0], graph.last("Squeeze").input[0], axis=1)
    best, probabilities = best_outputs_in_bytes(graph) if in_bytes else best_outputs(graph)
    return graph, best, probabilities, states


def _ranges_fit(network: Network) -> bool:
    """With the ranges of other weights, a network in bytes clips its values, and may read nothing at all."""
    with safetensors.safe_open(ranges_path(network), "numpy") as stored:
        if stored.metadata() == weights_stamp(network):
            return True
    log.warning(
        "%s is not the file that the 8-bit ranges were measured on, so it runs in floats, which is slower. "
        "Install rapidocr 3.10.0, or measure them again with `python -m training.ranges` in a clone.",
        weights_path(network),
    )
    return False


def _ranges(network: Network) -> dict[str, Range]:
    stored = safetensors.numpy.load_file(ranges_path(network))
    return {name: Range(*rows.astype(np.float32)) for name, rows in stored.items()}
