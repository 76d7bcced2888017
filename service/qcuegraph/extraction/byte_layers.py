"""Builds a network's layers out of onnxruntime's 8-bit operators, which a CPU runs three or four times as fast.

A tensor is held as (1, height, width, channels) bytes. Each channel has a *step*, the value of one level, which comes
from how far that channel was seen to reach on drawn pages (see `training/ranges`). Steps are folded into the weights on
both sides, so the operators themselves mostly have a scale of one. Whole numbers add up alike in any order, and no step
depends on the input, so the results do not depend on the number of threads.
"""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from qcuegraph.extraction.onnx_graph import CONTRIB, Convolution, Graph
from qcuegraph.extraction.sessions import CPU, open_session
from qcuegraph.graph.boxes import Floats

MAX_BYTE, MIDDLE_BYTE = 255, 128
MAX_INT8, MAX_INT7 = 127, 63
MAX_BIAS = 2**28  # in whole numbers, which leaves a 32-bit sum room for the products
HEADROOM = 1.1  # times a channel's measured reach. More clips fewer values, and rounds all of them more coarsely
MIN_REACH_SHARE = 0.05  # of the mean reach of a tensor's channels, so that an idle channel still has a step
MIN_WEIGHT_STEP = 1e-7  # in levels of the output. It keeps the scale of a dead channel far from the subnormal floats

# GELU has no 8-bit operator. It is x times a gate, and a sigmoid that is stretched past 0 and 1 is nearly that gate.
# These numbers bring it within 0.002 of GELU, as a root mean square over the values that the networks have.
GELU_SLOPE = 1.54
GELU_STRETCH_LEVELS = 7  # at each end
GELU_FLOOR = -2.2  # lower inputs are taken as this
GELU_MIN = -0.175  # the least that it gives

_ONE = np.float32(1)


class Range(NamedTuple):
    """What was measured of a tensor, for each channel."""

    reach: Floats  # the size, of either sign, that it stays within on nearly all pictures
    mean: Floats


@dataclass(frozen=True)
class ByteTensor:
    """It stands for (bytes - zero) * steps."""

    name: str
    steps: Floats  # (channels,)
    zero: int
    mean: Floats  # (channels,) of the values that it stands for


class ByteLayers:
    """Adds layers to a graph. `ranges` are by the names that the tensors have in the model of floats."""

    def __init__(self, graph: Graph, ranges: dict[str, Range]) -> None:
        self.graph, self.ranges = graph, ranges

    def steps_for(self, name: str, levels: int = MAX_INT8) -> Floats:
        """The steps at which a tensor's range takes up so many levels."""
        reach = self.ranges[name].reach * HEADROOM
        return np.asarray(np.maximum(reach, MIN_REACH_SHARE * reach.mean()) / levels)

    def convolve(
        self, x: ByteTensor, layer: Convolution, steps: Floats | None = None, zero: int = MIDDLE_BYTE
    ) -> ByteTensor:
        """Padded, so that only a stride makes the result smaller."""
        steps = self.steps_for(layer.target) if steps is None else steps
        outputs, _, height, width = layer.weights.shape
        by_input = (-1, 1, 1, 1) if layer.is_depthwise else (1, -1, 1, 1)
        weights = layer.weights * x.steps.reshape(by_input)
        least = np.maximum(np.abs(layer.bias) / MAX_BIAS, MIN_WEIGHT_STEP * steps)
        weight_steps = np.maximum(np.abs(weights).max(axis=(1, 2, 3)) / weight_limit(), least)
        exact = weights / weight_steps.reshape(-1, 1, 1, 1)
        rounded = np.rint(exact)
        # Rounding the weights shifts each output by a constant, on average, and the bias takes that back.
        shift = ((rounded - exact) * (x.mean / x.steps).reshape(by_input)).sum(axis=(1, 2, 3))
        name = self._add(
            "QLinearConv",
            *_operand(x.name, 1, x.zero),
            *(rounded.astype(np.int8), (weight_steps / steps).astype(np.float32), np.int8(0)),
            *(_ONE, np.uint8(zero)),
            np.rint(layer.bias / weight_steps - shift).astype(np.int32),
            channels_last=1,
            group=outputs if layer.is_depthwise else 1,
            strides=layer.strides,
            pads=[(height - 1) // 2, (width - 1) // 2, height // 2, width // 2],
        )
        return ByteTensor(name, steps, zero, self.ranges[layer.target].mean)

    def convolve_with_relu(self, x: ByteTensor, layer: Convolution) -> ByteTensor:
        """No byte is below zero, which is all that a ReLU does."""
        return self.convolve(x, layer, self.steps_for(layer.target, MAX_BYTE), zero=0)

    def convolve_with_gelu(self, x: ByteTensor, layer: Convolution, result: str) -> ByteTensor:
        """`result` names the GELU's output. All channels share a step, since they share the sigmoid's table."""
        reach, mean = self.ranges[result]
        top = float(reach.max()) * HEADROOM
        step_in, step_out = (top - GELU_FLOOR) / MAX_BYTE, (top - GELU_MIN) / MAX_BYTE
        zero_in, zero_out = round(-GELU_FLOOR / step_in), math.ceil(-GELU_MIN / step_out)
        before = self.convolve(x, layer, np.full_like(mean, step_in), zero_in).name
        gate = self._add(
            "QLinearSigmoid",
            *_operand(before, GELU_SLOPE * step_in, zero_in),
            *(np.float32(1 / (MAX_BYTE + GELU_STRETCH_LEVELS)), np.uint8(0)),
        )
        name = self._add(
            "QLinearMul",
            *_operand(before, step_in, zero_in),
            *_operand(gate, 1 / (MAX_BYTE - GELU_STRETCH_LEVELS), GELU_STRETCH_LEVELS),
            *(np.float32(step_out), np.uint8(zero_out)),
        )
        return ByteTensor(name, np.full_like(mean, step_out), zero_out, mean)

    def excite(
        self, x: ByteTensor, squeeze: Convolution, expand: Convolution, steps: Floats, *, slope: float, floor: float = 0
    ) -> ByteTensor:
        """Squeeze and excitation: each channel times `floor` plus a gate, which comes from the means of them all."""
        add = self.graph.add
        # Each row's mean is rounded to a byte, but not the mean of the rows.
        rows = _operand(add("Transpose", x.name, perm=[1, 0, 2, 3]), 1, x.zero)
        row_means = self._add("QLinearGlobalAveragePool", *rows, _ONE, np.uint8(x.zero), channels_last=1)
        means = add("ReduceMean", add("DequantizeLinear", *_operand(row_means, 1, x.zero)), axes=[0, 1], keepdims=0)
        hidden = add("Relu", add("Gemm", means, (squeeze.weights[:, :, 0, 0] * x.steps).T, squeeze.bias))
        gates = add("HardSigmoid", add("Gemm", hidden, expand.weights[:, :, 0, 0].T, expand.bias), alpha=slope)
        factors = add("Mul", add("Add", gates, np.float32(floor)), x.steps / steps)
        reach, mean = self.ranges[expand.target]
        factor_step = float(((floor + np.minimum(reach * HEADROOM, 1)) * x.steps / steps).max()) / MAX_BYTE
        factor_bytes = add("QuantizeLinear", *_operand(factors, factor_step, 0))
        operands = *_operand(x.name, 1, x.zero), *_operand(factor_bytes, factor_step, 0)
        name = self._add("QLinearMul", *operands, _ONE, np.uint8(x.zero))
        return ByteTensor(name, steps, x.zero, x.mean * (floor + mean))

    def plus(self, x: ByteTensor, y: ByteTensor) -> ByteTensor:
        """With the steps of `y`. Those of `x` must be one multiple of them, the same for every channel."""
        operands = *_operand(x.name, x.steps[0] / y.steps[0], x.zero), *_operand(y.name, 1, y.zero)
        return replace(y, name=self._add("QLinearAdd", *operands, _ONE, np.uint8(y.zero)), mean=x.mean + y.mean)

    def max_of_four(self, x: ByteTensor, mean: Floats) -> ByteTensor:
        """Of each pixel and those to its right and below."""
        return replace(x, name=self._add("NhwcMaxPool", x.name, kernel_shape=[2, 2], pads=[0, 0, 1, 1]), mean=mean)

    def joined(self, *parts: ByteTensor) -> ByteTensor:
        """The channels of them all. They must have the same zero."""
        name = self.graph.add("Concat", *(part.name for part in parts), axis=3)
        steps, mean = np.concatenate([part.steps for part in parts]), np.concatenate([part.mean for part in parts])
        return ByteTensor(name, steps, parts[0].zero, mean)

    def enlarged(self, x: ByteTensor, factor: int) -> ByteTensor:
        """Each pixel as a square of pixels. `Resize` does the same, but copies a byte at a time."""
        if factor == 1:
            return x
        add = self.graph.add
        repeated = add("Expand", add("Unsqueeze", x.name, axes=[2, 4]), np.array([1, 1, factor, 1, factor, 1]))
        shape = add("Mul", add("Shape", x.name), np.array([1, factor, factor, 1]))
        return replace(x, name=add("Reshape", repeated, shape))

    def sigmoid(self, x: ByteTensor) -> str:
        """Out of 255. All channels must have the same step."""
        return self._add("QLinearSigmoid", *_operand(x.name, x.steps[0], x.zero), _ONE / MAX_BYTE, np.uint8(0))

    def as_floats(self, x: ByteTensor, output: str) -> str:
        """(1, channels, height, width), as the model of floats has it."""
        values = self.graph.add("Mul", self.graph.add("DequantizeLinear", *_operand(x.name, 1, x.zero)), x.steps)
        return self.graph.add("Transpose", values, perm=[0, 3, 1, 2], output=output)

    def _add(self, operator: str, *inputs: str | np.ndarray | np.generic, **attributes: Any) -> str:
        return self.graph.add(operator, *inputs, domain=CONTRIB, **attributes)


def _operand(name: str, step: float, zero: int) -> tuple[str, np.float32, np.uint8]:
    """A tensor as the 8-bit operators take it."""
    return name, np.float32(step), np.uint8(zero)


@cache
def weight_limit() -> int:
    """127, or 63 on a CPU whose 8-bit products overflow as they are summed, as x86 does without VNNI."""
    size, graph = 64, Graph()
    weights = np.full((size, size, 1, 1), MAX_INT8, np.int8), _ONE, np.int8(0)
    mean_input = np.float32(MAX_INT8 * size), np.uint8(0)
    output = graph.add("QLinearConv", *_operand("x", 1, 0), *weights, *mean_input, domain=CONTRIB, channels_last=1)
    session = open_session(graph.serialise([output]), CPU)
    (means,) = session.run(None, {"x": np.full((1, 1, size, size), MAX_BYTE, np.uint8)})
    return MAX_INT8 if (means == MAX_BYTE).all() else MAX_INT7
