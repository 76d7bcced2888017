"""Builds the two PP-OCRv6 networks again out of 8-bit layers, for a CPU. Read `byte_layers.py` first.

    detector:    stem ─► 13 blocks ─► pyramid ─► head ─► map of where text is
    recogniser:  stem ─► 13 blocks ─► a few layers that stay in floats

The stem and the blocks are the *backbone*. The wiring is written out here, and only the weights come from the float
network: each function takes its layers from one iterator of convolutions, in the order in which that network runs them.
A layer named `widen` or `narrow` gives more or fewer channels than it takes.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from qcuegraph.extraction.byte_layers import MAX_BYTE, MAX_INT8, MIDDLE_BYTE, ByteLayers, ByteTensor, Range
from qcuegraph.extraction.onnx_graph import INPUT, Convolution, OnnxGraph, convolutions_of

BLOCKS = 13
PYRAMID_BLOCKS = (12, 9, 4, 1)  # whose outputs the detector combines. Each has twice the resolution of the one before
BACKBONE_GATE_SLOPE, PYRAMID_GATE_SLOPE = 1 / 6, 1 / 5  # of the float networks' hard sigmoids
MAP_CELL_PX = 4  # each position of the detector's head gives a square of its map with this side

# onnxruntime's fast convolutions take channels in fours, and give them in eights.
INPUT_CHANNELS = 4  # red, green, blue and one that is ignored
OUTPUT_CHANNELS_MULTIPLE = 8

PIXEL_STEP = 2 / MAX_BYTE  # the float networks take pixels from -1 for black to 1 for white
MEAN_PIXEL = 0.7  # on that scale: a page is mostly paper
MAX_LOG_ODDS = 6.3  # past it, a probability out of 255 is 0 or 255
SKIP_WEIGHT = 0.7  # higher rounds a skip connection's sum more coarsely, and lower the tensor that skips


def recogniser_in_bytes(floats: OnnxGraph, ranges: dict[str, Range]) -> OnnxGraph:
    """The backbone is in bytes. The float network's own nodes follow, from the pool that comes after its backbone."""
    layers, pool = ByteLayers(ranges), floats.last("AveragePool")
    blocks = _backbone(layers, iter(convolutions_of(floats)))
    layers.as_floats(blocks[-1], output=pool.input[0])
    layers.graph.nodes += floats.nodes[floats.nodes.index(pool) :]
    layers.graph.weights |= floats.weights
    layers.graph.metadata = floats.metadata
    return layers.graph


def detector_in_bytes(floats: OnnxGraph, ranges: dict[str, Range]) -> OnnxGraph:
    """Its last node gives the map, (1, height, width) probabilities out of 255."""
    layers, convolutions = ByteLayers(ranges), iter(convolutions_of(floats))
    blocks = _backbone(layers, convolutions)
    entries = [list(islice(convolutions, 3)) for _ in PYRAMID_BLOCKS]  # a 1×1 layer, and the two of a gate
    exits = [list(islice(convolutions, 4)) for _ in PYRAMID_BLOCKS]  # a depthwise layer, and then the same
    head, *doublings = convolutions

    # The pyramid goes from the coarsest tier to the finest, and adds to each the sum of those before it. The sums share
    # their steps, so that they can be added.
    sum_steps = np.max([layers.steps_for(depthwise.source) for depthwise, *_ in exits], axis=0)
    head_steps = np.split(layers.steps_for(head.source), len(PYRAMID_BLOCKS))
    total, tiers = None, []
    for tier, block in enumerate(PYRAMID_BLOCKS):
        (entry, *entry_gate), (depthwise, narrow, *exit_gate) = entries[tier], exits[tier]
        x = _plus_gated(layers, layers.convolve(blocks[block], entry), entry_gate, sum_steps)
        total = x if total is None else layers.plus(x, layers.enlarged(total, 2))
        x = layers.convolve(layers.convolve(total, depthwise), narrow)
        x = _plus_gated(layers, x, exit_gate, head_steps[tier])
        tiers.append(layers.enlarged(x, 2 ** (len(PYRAMID_BLOCKS) - 1 - tier)))  # to the size of the finest
    _add_map(layers, layers.convolve_with_relu(layers.joined(*tiers), head), *doublings)
    return layers.graph


def _backbone(layers: ByteLayers, convolutions: Iterator[Convolution]) -> list[ByteTensor]:
    """Each block's output."""
    outputs = [_stem(layers, convolutions)]
    for _ in range(BLOCKS):
        outputs.append(_block(layers, outputs[-1], convolutions))
    return outputs[1:]


def _stem(layers: ByteLayers, convolutions: Iterator[Convolution]) -> ByteTensor:
    """From the pixels to a quarter of their height and width. Halfway, a pool and two layers run side by side."""
    first, narrow, widen, halve, last = islice(convolutions, 5)
    ones = np.ones(INPUT_CHANNELS, np.float32)
    pixels = ByteTensor(INPUT, PIXEL_STEP * ones, MIDDLE_BYTE, MEAN_PIXEL * ones)
    # The float network's 0 is the byte 127.5, and a zero must be whole, so the bias makes up the half level.
    bias = first.bias + first.weights.sum(axis=(1, 2, 3)) * PIXEL_STEP / 2
    rgb_weights = first.weights[:, ::-1]  # it takes blue, green and red
    x = layers.convolve_with_relu(pixels, replace(first, weights=_padded(rgb_weights, INPUT_CHANNELS, 1), bias=bias))

    # The detector has 12 channels between these two layers, and 16 run faster.
    narrow = replace(narrow, weights=_padded(narrow.weights), bias=_padded(narrow.bias))
    widen = replace(widen, weights=_padded(widen.weights, axis=1))
    layers.ranges[narrow.target] = Range(*map(_padded, layers.ranges[narrow.target]))
    detail = layers.convolve_with_relu(layers.convolve_with_relu(x, narrow), widen)
    pooled = layers.max_of_four(x, layers.ranges[halve.source].mean[: len(x.steps)])
    return layers.convolve_with_relu(layers.convolve_with_relu(layers.joined(pooled, detail), halve), last)


def _padded(array: np.ndarray, multiple: int = OUTPUT_CHANNELS_MULTIPLE, axis: int = 0) -> np.ndarray:
    """With zeros at the end of an axis, up to a multiple."""
    return np.pad(array, [(0, -size % multiple if each == axis else 0) for each, size in enumerate(array.shape)])


def _block(layers: ByteLayers, x: ByteTensor, convolutions: Iterator[Convolution]) -> ByteTensor:
    """A depthwise layer, in some blocks a gate, and then `widen`, a GELU and `narrow`.

    Most blocks have a skip connection, which adds the input of `widen` to the output of `narrow`. The others have no
    gate.
    """
    depthwise, following = islice(convolutions, 2)
    has_gate = len(following.weights) < len(depthwise.weights)  # a gate's first layer narrows
    gate = (following, next(convolutions)) if has_gate else None
    widen = next(convolutions) if has_gate else following
    narrow = next(convolutions)
    if not narrow.skip_sum:
        return layers.convolve(layers.convolve_with_gelu(layers.convolve(x, depthwise), widen, narrow.source), narrow)

    skipping_steps, sum_steps = _steps_for_skip(layers, widen, narrow)
    if gate:
        x = layers.gate_channels(layers.convolve(x, depthwise), *gate, skipping_steps, slope=BACKBONE_GATE_SLOPE)
    else:
        x = layers.convolve(x, depthwise, skipping_steps)
    x = replace(x, mean=layers.ranges[widen.source].mean)  # as measured, where a gate gives only an estimate
    return layers.plus(x, layers.convolve(layers.convolve_with_gelu(x, widen, narrow.source), narrow, sum_steps))


def _steps_for_skip(layers: ByteLayers, widen: Convolution, narrow: Convolution) -> tuple[np.ndarray, np.ndarray]:
    """The (channels,) steps of the tensor that skips these layers, and those of their output and of the sum.

    `plus` needs the two in the same proportion in every channel, so some are made coarser than their ranges ask.
    """
    wanted_in = layers.steps_for(widen.source)
    wanted_out = np.maximum(layers.steps_for(narrow.target), layers.steps_for(narrow.skip_sum))
    steps_out = np.maximum(wanted_out, wanted_in * (SKIP_WEIGHT * float(np.median(wanted_out / wanted_in))))
    return steps_out * (wanted_in / steps_out).max(), steps_out


def _plus_gated(layers: ByteLayers, x: ByteTensor, gate: list[Convolution], steps: np.ndarray) -> ByteTensor:
    """x + x * gate, which is how the pyramid uses its gates."""
    squeeze, expand = gate
    return layers.gate_channels(x, squeeze, expand, steps, slope=PYRAMID_GATE_SLOPE, floor=1)


def _add_map(layers: ByteLayers, x: ByteTensor, first: Convolution, second: Convolution) -> None:
    """Two transposed convolutions, each of which makes 2×2 pixels of one, and then a sigmoid.

    There is no fast 8-bit operator for them. So the new pixels are kept as channels, which makes both plain 1×1
    convolutions, and each position's 16 channels are laid out as its 4×4 cell at the end.
    """
    inputs, channels, _, _ = first.weights.shape
    weights = first.weights.transpose(2, 3, 1, 0).reshape(-1, inputs, 1, 1)  # all channels of each quarter in turn
    layers.ranges[first.target] = Range(*(np.tile(each, 4) for each in layers.ranges[first.target]))
    x = layers.convolve_with_relu(x, Convolution(weights, np.tile(first.bias, 4), first.source, first.target))

    # An output is pixel (i, j) of the cell's quarter (y, x), and an input is channel c of quarter (Y, X). The identity
    # matrices make the weight 0 unless the two quarters are the same.
    identity, ones = np.eye(2, dtype=np.float32), np.ones(MAP_CELL_PX**2, np.float32)
    weights = np.einsum("yY,xX,cij->yixjYXc", identity, identity, second.weights[:, 0]).reshape(-1, 4 * channels, 1, 1)
    last = Convolution(weights, second.bias * ones, second.source, second.target)
    probabilities = layers.sigmoid(layers.convolve(x, last, ones * (MAX_LOG_ODDS / MAX_INT8)))

    add = layers.graph.add
    cells = add("Reshape", probabilities, np.array([0, 0, 0, MAP_CELL_PX, MAP_CELL_PX]))  # a 0 keeps that axis's size
    in_rows = add("Transpose", cells, perm=[0, 1, 3, 2, 4])  # (1, cells down, 4, cells across, 4)
    map_shape = add("Slice", add("Shape", INPUT), np.array([0]), np.array([3]))  # the input's, less its channels
    add("Reshape", in_rows, map_shape)
