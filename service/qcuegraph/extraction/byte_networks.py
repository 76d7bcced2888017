"""The convolutions of the two PP-OCRv6 networks, laid out again in bytes for a CPU.

Both start with the same backbone: a stem and thirteen blocks. Each function here takes its layers from the model's
convolutions, in the order in which the model runs them.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from qcuegraph.extraction.byte_layers import MAX_BYTE, MAX_INT8, MIDDLE_BYTE, ByteLayers, ByteTensor, Range
from qcuegraph.extraction.onnx_graph import Convolution, Graph, convolutions_of

BLOCKS = 13
PYRAMID_BLOCKS = (12, 9, 4, 1)  # whose outputs the detector combines. Each has twice the resolution of the one before
BACKBONE_GATE_SLOPE, PYRAMID_GATE_SLOPE = 1 / 6, 1 / 5  # of the models' hard sigmoids
MAP_CELL_PX = 4  # each position of the detector's last layers gives a square of its map with this side

INPUT_CHANNELS = 4  # red, green, blue and one that is ignored, since the fast convolutions take channels in fours
USUAL_INPUT = 0.7  # from -1 for black to 1 for white: a page is mostly paper
VECTOR_CHANNELS = 8  # they also give channels in eights
MAX_LOG_ODDS = 6.3  # past it, a probability out of 255 is 0 or 255
SKIP_WEIGHT = 0.7  # how far a block's input, against its output, sets the steps of their sum


def recogniser_in_bytes(model: Graph, ranges: dict[str, Range]) -> Graph:
    """The backbone is in bytes. The few layers after it stay as they are."""
    layers, pool = ByteLayers(Graph(), ranges), model.last("AveragePool")
    layers.as_floats(_backbone(layers, iter(convolutions_of(model)))[-1], output=pool.input[0])
    layers.graph.nodes += model.nodes[model.nodes.index(pool) :]
    layers.graph.weights |= model.weights
    layers.graph.metadata = model.metadata
    return layers.graph


def detector_in_bytes(model: Graph, ranges: dict[str, Range]) -> Graph:
    """Its last node gives the map, (1, height, width) out of 255."""
    layers, convolutions = ByteLayers(Graph(), ranges), iter(convolutions_of(model))
    blocks = _backbone(layers, convolutions)
    lateral = [list(islice(convolutions, 3)) for _ in PYRAMID_BLOCKS]
    smoothing = [list(islice(convolutions, 4)) for _ in PYRAMID_BLOCKS]
    head, *doublings = convolutions

    sum_steps = np.max([layers.steps_for(depthwise.source) for depthwise, *_ in smoothing], axis=0)
    head_steps = np.split(layers.steps_for(head.source), len(PYRAMID_BLOCKS))
    above, levels = None, []
    for level, block in enumerate(PYRAMID_BLOCKS):
        (widen, *gate), (depthwise, narrow, *last_gate) = lateral[level], smoothing[level]
        x = _with_excited(layers, layers.convolve(blocks[block], widen), gate, sum_steps)
        above = x if above is None else layers.plus(x, layers.enlarged(above, 2))
        x = layers.convolve(layers.convolve(above, depthwise), narrow)
        x = _with_excited(layers, x, last_gate, head_steps[level])
        levels.append(layers.enlarged(x, 2 ** (len(PYRAMID_BLOCKS) - 1 - level)))
    _map(layers, layers.convolve_with_relu(layers.joined(*levels), head), *doublings)
    return layers.graph


def _backbone(layers: ByteLayers, convolutions: Iterator[Convolution]) -> list[ByteTensor]:
    """Each block's output."""
    outputs = [_stem(layers, convolutions)]
    for _ in range(BLOCKS):
        outputs.append(_block(layers, outputs[-1], convolutions))
    return outputs[1:]


def _stem(layers: ByteLayers, convolutions: Iterator[Convolution]) -> ByteTensor:
    first, narrow, widen, halve, last = islice(convolutions, 5)
    # The model takes blue, green and red from -1 to 1, so its zero lies half a level below the middle byte.
    step, everywhere = 2 / MAX_BYTE, np.ones(INPUT_CHANNELS, np.float32)
    pixels = ByteTensor("x", step * everywhere, MIDDLE_BYTE, USUAL_INPUT * everywhere)
    bias = first.bias + first.weights.sum(axis=(1, 2, 3)) * step / 2
    first = replace(first, weights=_padded(first.weights[:, ::-1], INPUT_CHANNELS, axis=1), bias=bias)
    x = layers.convolve_with_relu(pixels, first)

    narrow = replace(narrow, weights=_padded(narrow.weights), bias=_padded(narrow.bias))
    widen = replace(widen, weights=_padded(widen.weights, axis=1))
    layers.ranges[narrow.target] = Range(*map(_padded, layers.ranges[narrow.target]))
    detail = layers.convolve_with_relu(layers.convolve_with_relu(x, narrow), widen)
    pooled = layers.max_of_four(x, layers.ranges[halve.source].mean[: len(x.steps)])
    return layers.convolve_with_relu(layers.convolve_with_relu(layers.joined(pooled, detail), halve), last)


def _padded(array: np.ndarray, multiple: int = VECTOR_CHANNELS, axis: int = 0) -> np.ndarray:
    """With further channels of zeros."""
    return np.pad(array, [(0, -size % multiple if each == axis else 0) for each, size in enumerate(array.shape)])


def _block(layers: ByteLayers, x: ByteTensor, convolutions: Iterator[Convolution]) -> ByteTensor:
    """A depthwise layer, at times a gate, and two layers with a GELU between them, which a skip connection may pass."""
    depthwise, widen = islice(convolutions, 2)
    gate = None
    if len(widen.weights) < len(depthwise.weights):
        gate, widen = (widen, next(convolutions)), next(convolutions)
    narrow = next(convolutions)
    if not narrow.residual:
        return layers.convolve(layers.convolve_with_gelu(layers.convolve(x, depthwise), widen, narrow.source), narrow)

    # The two sides of the sum need steps in one proportion, though each would have chosen its own.
    wanted_in = layers.steps_for(widen.source)
    wanted_out = np.maximum(layers.steps_for(narrow.target), layers.steps_for(narrow.residual))
    steps_out = np.maximum(wanted_out, wanted_in * (SKIP_WEIGHT * float(np.median(wanted_out / wanted_in))))
    steps_in = steps_out * (wanted_in / steps_out).max()
    if gate:
        x = layers.excite(layers.convolve(x, depthwise), *gate, steps_in, slope=BACKBONE_GATE_SLOPE)
    else:
        x = layers.convolve(x, depthwise, steps_in)
    x = replace(x, mean=layers.ranges[widen.source].mean)
    return layers.plus(x, layers.convolve(layers.convolve_with_gelu(x, widen, narrow.source), narrow, steps_out))


def _with_excited(layers: ByteLayers, x: ByteTensor, gate: list[Convolution], steps: np.ndarray) -> ByteTensor:
    """The pyramid adds a gated tensor to the tensor itself."""
    squeeze, expand = gate
    return layers.excite(x, squeeze, expand, steps, slope=PYRAMID_GATE_SLOPE, floor=1)


def _map(layers: ByteLayers, x: ByteTensor, first: Convolution, second: Convolution) -> None:
    """The two transposed convolutions, each of which makes four pixels of one.

    Those pixels are kept as channels until the end, so that both are plain convolutions.
    """
    inputs, channels, _, _ = first.weights.shape
    weights = first.weights.transpose(2, 3, 1, 0).reshape(-1, inputs, 1, 1)
    layers.ranges[first.target] = Range(*(np.tile(each, 4) for each in layers.ranges[first.target]))
    x = layers.convolve_with_relu(x, Convolution(weights, np.tile(first.bias, 4), first.source, first.target))

    # Pixel (i, j) of quarter (y, x) of a cell takes only the channels c of that quarter, (Y, X).
    same, cell = np.eye(2, dtype=np.float32), np.ones(MAP_CELL_PX**2, np.float32)
    weights = np.einsum("yY,xX,cij->yixjYXc", same, same, second.weights[:, 0]).reshape(-1, 4 * channels, 1, 1)
    last = Convolution(weights, second.bias * cell, second.source, second.target)
    cells = layers.sigmoid(layers.convolve(x, last, cell * (MAX_LOG_ODDS / MAX_INT8)))

    add = layers.graph.add
    rows = add("Transpose", add("Reshape", cells, np.array([0, 0, 0, MAP_CELL_PX, MAP_CELL_PX])), perm=[0, 1, 3, 2, 4])
    add("Reshape", rows, add("Slice", add("Shape", "x"), np.array([0]), np.array([3])))
