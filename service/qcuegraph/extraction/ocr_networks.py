"""The PP-OCRv6 networks in the `rapidocr` wheel, rearranged as they load so that they run faster.

Each comes in bytes, for a CPU, and in floats, for any other provider. The two forms take and give the same things.
"""

from importlib.metadata import distribution
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import onnx
import safetensors.numpy

from qcuegraph.extraction.byte_layers import MAX_BYTE, Range
from qcuegraph.extraction.byte_networks import detector_in_bytes, recogniser_in_bytes
from qcuegraph.extraction.onnx_graph import Graph, load_graph
from qcuegraph.extraction.output_layer import best_outputs, best_outputs_in_bytes

Network = Literal["det", "rec"]  # the detector and the recogniser, as the wheel names them

# A few layers of our own on the recogniser, which tell where it meets a letter that it cannot give.
UNREAD_HEAD_PATH = Path(__file__).with_name("unread_letters.safetensors")
UNREAD_HEAD_LAYERS = ("narrow", "neighbours", "out")


def as_input(pixels: np.ndarray) -> np.ndarray:
    """(h, w) or (h, w, 3) RGB as the (1, h, w, 4) bytes that both networks take. They ignore the last channel."""
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGBA if pixels.ndim == 2 else cv2.COLOR_RGB2RGBA)[None]


def weights_path(network: Network) -> str:
    """The package itself is never imported."""
    return str(distribution("rapidocr").locate_file(f"rapidocr/models/PP-OCRv6_{network}_small.onnx"))


def ranges_path(network: Network) -> Path:
    """Where `python -m training.ranges` stores what it measures."""
    return Path(__file__).with_name(f"ranges_{network}.safetensors")


def float_network(network: Network) -> Graph:
    """The stock network, after a few nodes that turn bytes into its blue, green and red planes from -1 to 1."""
    model, before = load_graph(weights_path(network)), Graph()
    planes = before.add("Transpose", before.add("Cast", "x", to=onnx.TensorProto.FLOAT), perm=[0, 3, 1, 2])
    scaled = before.add("Mul", before.add("Gather", planes, np.array([2, 1, 0]), axis=1), np.float32(2 / MAX_BYTE))
    model.nodes[0].input[0] = before.add("Sub", scaled, np.float32(1))
    model.nodes[:0] = before.nodes
    model.weights |= before.weights
    return model


def detector(*, in_bytes: bool) -> bytes:
    """It gives the (1, h, w) probability that each pixel is text, out of 255."""
    graph = float_network("det")
    if in_bytes:
        graph = detector_in_bytes(graph, _ranges("det"))
    else:
        levels = graph.add("Mul", graph.add("Squeeze", graph.nodes[-1].output[0], axes=[1]), np.float32(MAX_BYTE))
        graph.add("Cast", levels, to=onnx.TensorProto.UINT8)
    return graph.serialise(graph.nodes[-1].output)


def recogniser(*, in_bytes: bool) -> bytes:
    """It gives three things for each position of each line, of which the form in bytes takes only one at a time.

    They are the likeliest output, its probability, and the log odds that a letter stands there which it cannot give.
    """
    graph, best, certainties, values = _recogniser_with_states(in_bytes)
    head = safetensors.numpy.load_file(UNREAD_HEAD_PATH)
    for layer in UNREAD_HEAD_LAYERS:
        reach = head[f"{layer}.w"].shape[-1] // 2
        values = graph.add("Conv", values, head[f"{layer}.w"], head[f"{layer}.b"], pads=[0, reach, 0, reach])
        if layer != UNREAD_HEAD_LAYERS[-1]:
            values = graph.add("Relu", values)
    return graph.serialise([best, certainties, graph.add("Flatten", values)])


def recogniser_for_fitting() -> bytes:
    """Its last output is (1, channels, 1, positions): what the layers for unread letters are fitted on."""
    graph, best, _, states = _recogniser_with_states(in_bytes=True)
    return graph.serialise([best, states])


def _recogniser_with_states(in_bytes: bool) -> tuple[Graph, str, str, str]:
    """The last name joins two states of each position: the shapes that are seen there, and what is made of them."""
    graph = float_network("rec")
    if in_bytes:
        graph = recogniser_in_bytes(graph, _ranges("rec"))
    states = graph.add("Concat", graph.last("AveragePool").output[0], graph.last("Squeeze").input[0], axis=1)
    best, certainties = best_outputs_in_bytes(graph) if in_bytes else best_outputs(graph)
    return graph, best, certainties, states


def _ranges(network: Network) -> dict[str, Range]:
    stored = safetensors.numpy.load_file(ranges_path(network))
    return {name: Range(*rows.astype(np.float32)) for name, rows in stored.items()}
