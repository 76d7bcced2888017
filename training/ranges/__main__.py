"""`python -m training.ranges FOLDER...` measures the ranges on pictures drawn in the fonts under these folders.

A byte has only 256 values, so `extraction/byte_layers.py` must know how large each channel of each tensor gets. This
runs the float networks to find out, and overwrites the package's two files of ranges.
"""

import sys
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np
import safetensors.numpy

from qcuegraph.extraction.ocr_networks import Network, as_input, float_network, ranges_path, weights_stamp
from qcuegraph.extraction.onnx_graph import INPUT, convolutions_of
from qcuegraph.extraction.recognition import line_input
from qcuegraph.extraction.sessions import CPU, open_session
from training.letters.strips import font_families
from training.ranges.pictures import pages, strips

STRIPS, PAGES = 1500, 100
# The share of pictures on which no value of a channel passes its reach. Higher clips less, and rounds more coarsely.
WITHIN_REACH = 0.95
ALL_BUT_CHANNELS = (0, 2, 3)  # the axes of a (1, channels, height, width) tensor


def measure(network: Network, inputs: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
    """The (2, channels) reach and mean of each tensor that a convolution takes or gives, by its name."""
    graph = float_network(network)
    layers = convolutions_of(graph)
    names = sorted({name for layer in layers for name in (layer.source, layer.target, layer.skip_sum) if name})
    session = open_session(graph.serialise(names), CPU)
    peaks, means = defaultdict(list), defaultdict(list)  # by name, a row of (channels,) for each picture
    for picture in inputs:
        for name, tensor in zip(names, session.run(None, {INPUT: picture}), strict=True):
            peaks[name].append(np.abs(tensor).max(axis=ALL_BUT_CHANNELS))
            means[name].append(tensor.mean(axis=ALL_BUT_CHANNELS))
    return {
        name: np.array([np.quantile(peaks[name], WITHIN_REACH, axis=0), np.mean(means[name], axis=0)], np.float16)
        for name in names
    }


if __name__ == "__main__":
    fonts = font_families([Path(folder) for folder in sys.argv[1:]])
    lines = map(line_input, islice(strips(fonts, Random(0)), STRIPS))
    safetensors.numpy.save_file(measure("rec", lines), ranges_path("rec"), weights_stamp("rec"))
    whole_pages = map(as_input, islice(pages(fonts, Random(0)), PAGES))
    safetensors.numpy.save_file(measure("det", whole_pages), ranges_path("det"), weights_stamp("det"))
