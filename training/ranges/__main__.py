"""`python -m training.ranges FOLDER...` measures the ranges on pictures drawn in the fonts under these folders."""

import sys
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np
import safetensors.numpy

from qcuegraph.extraction.ocr_networks import Network, as_input, float_network, ranges_path
from qcuegraph.extraction.onnx_graph import convolutions_of
from qcuegraph.extraction.recognition import line_input
from qcuegraph.extraction.sessions import CPU, open_session
from training.letters.strips import font_families
from training.ranges.pictures import pages, strips

STRIPS, PAGES = 1500, 100
# The share of pictures on which no value of a channel passes its reach. Higher clips less, and rounds more coarsely.
WITHIN_REACH = 0.95


def measure(network: Network, inputs: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
    """The (2, channels) reach and mean of each tensor that a convolution takes or gives, by its name."""
    graph = float_network(network)
    named = {name for each in convolutions_of(graph) for name in (each.source, each.target, each.residual)}
    names = sorted(named.intersection(node.output[0] for node in graph.nodes))
    session = open_session(graph.serialise(names), CPU)
    seen = [
        [(np.abs(tensor).max(axis=(0, 2, 3)), tensor.mean(axis=(0, 2, 3))) for tensor in session.run(None, {"x": x})]
        for x in inputs
    ]
    ranges = {}
    for name, by_picture in zip(names, zip(*seen, strict=True), strict=True):
        peaks, means = np.swapaxes(by_picture, 0, 1)
        ranges[name] = np.array([np.quantile(peaks, WITHIN_REACH, axis=0), means.mean(axis=0)], np.float16)
    return ranges


if __name__ == "__main__":
    fonts = font_families([Path(folder) for folder in sys.argv[1:]])
    lines = map(line_input, islice(strips(fonts, Random(0)), STRIPS))
    safetensors.numpy.save_file(measure("rec", lines), ranges_path("rec"))
    whole_pages = map(as_input, islice(pages(fonts, Random(0)), PAGES))
    safetensors.numpy.save_file(measure("det", whole_pages), ranges_path("det"))
