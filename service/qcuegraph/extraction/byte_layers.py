"""Builds a network's layers out of onnxruntime's 8-bit operators, which a CPU runs three or four times as fast.

This is quantisation: each float of a tensor is held as a byte, and stands for `(byte - zero) * step`. With a zero of
128 and a step of 0.05, the byte 148 stands for 1.0, and values past ±6.4 are clipped. ONNX calls the two numbers the
zero point and the scale. A *level* is a difference of one between bytes.

Each channel has its own step, chosen from how far it reached on drawn pages (see `training/ranges`). The operators take
only one step for a whole tensor. So they are mostly told that it is 1, and the real steps are multiplied into the
weights of the layers before and after.

Whole numbers add up alike in any order, and no step depends on the input, so the results do not depend on the number of
threads.
"""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from qcuegraph.extraction.onnx_graph import INPUT, ONNXRUNTIME_DOMAIN, Convolution, NodeInput, OnnxGraph
from qcuegraph.extraction.sessions import CPU, open_session
from qcuegraph.graph.boxes import Floats

MAX_BYTE, MIDDLE_BYTE = 255, 128
MAX_INT8, MAX_INT7 = 127, 63
MAX_BIAS = 2**28  # in whole numbers, which leaves a 32-bit sum room for the products
HEADROOM = 1.1  # times a channel's measured reach. More clips fewer values, and rounds all of them more coarsely
MIN_REACH_SHARE = 0.05  # of the mean reach of a tensor's channels, so that an idle channel still has a step
MIN_WEIGHT_STEP = 1e-7  # in levels of the output. It keeps the step of a dead channel far from the subnormal floats

# The activation GELU has no 8-bit operator. It is x times a gate that rises from 0 to 1, and a sigmoid that is
# stretched a little past both ends is nearly that gate. These numbers bring it within 0.002 of GELU, as a root mean
# square over the values that the networks have.
GELU_SLOPE = 1.54  # by which x is multiplied before the sigmoid
GELU_STRETCH_LEVELS = 7  # at each end
GELU_MIN_INPUT = -2.2  # lower inputs are taken as this
GELU_MIN_OUTPUT = -0.175


class Range(NamedTuple):
    """What was measured of one tensor of the float network."""

    reach: Floats  # (channels,) the size, of either sign, that it stays within on nearly all pictures
    mean: Floats  # (channels,)


@dataclass(frozen=True)
class ByteTensor:
    """Describes a tensor of (1, height, width, channels) bytes that the graph will compute."""

    name: str
    steps: Floats  # (channels,)
    zero: int
    mean: Floats  # (channels,) of the values that it stands for


class ByteLayers:
    """Each method adds a layer's nodes to `graph`, and describes their output. Nothing is run here."""

    def __init__(self, ranges: dict[str, Range]) -> None:
        """`ranges` are by the names that the tensors have in the float network."""
        self.graph, self.ranges = OnnxGraph(), ranges

    def steps_for(self, name: str, levels: int = MAX_INT8) -> Floats:
        """The (channels,) steps at which a tensor's reach, with headroom, lies so many levels from its zero."""
        reach = self.ranges[name].reach * HEADROOM
        return np.asarray(np.maximum(reach, MIN_REACH_SHARE * reach.mean()) / levels)

    def convolve(
        self, x: ByteTensor, layer: Convolution, steps: Floats | None = None, zero: int = MIDDLE_BYTE
    ) -> ByteTensor:
        """`steps` and `zero` are those of the output. The input is padded, so only a stride makes it smaller."""
        steps = self.steps_for(layer.target) if steps is None else steps
        weights, weight_steps, bias = _in_whole_numbers(layer, x, steps)
        outputs, _, height, width = weights.shape
        name = self._add(
            "QLinearConv",
            *_operand(x.name, 1, x.zero),
            *_weights_operand(weights, weight_steps / steps),
            *_result(1, zero),
            bias,
            channels_last=1,
            group=outputs if layer.is_depthwise else 1,
            strides=layer.strides,
            pads=[(height - 1) // 2, (width - 1) // 2, height // 2, width // 2],
        )
        return ByteTensor(name, steps, zero, self.ranges[layer.target].mean)

    def convolve_with_relu(self, x: ByteTensor, layer: Convolution) -> ByteTensor:
        """A ReLU turns negative values into 0. Where the byte 0 stands for 0, clipping does that at no cost."""
        return self.convolve(x, layer, self.steps_for(layer.target, MAX_BYTE), zero=0)

    def convolve_with_gelu(self, x: ByteTensor, layer: Convolution, gelu_output: str) -> ByteTensor:
        """`gelu_output` is a name in `ranges`. All channels share a step, since the sigmoid is one table of bytes."""
        reach, mean = self.ranges[gelu_output]
        top = float(reach.max()) * HEADROOM
        step_in, step_out = (top - GELU_MIN_INPUT) / MAX_BYTE, (top - GELU_MIN_OUTPUT) / MAX_BYTE
        zero_in, zero_out = round(-GELU_MIN_INPUT / step_in), math.ceil(-GELU_MIN_OUTPUT / step_out)
        convolved = self.convolve(x, layer, np.full_like(mean, step_in), zero_in).name
        # The gate is written with one step and zero, and read with another. That is what stretches it.
        gate = self._add(
            "QLinearSigmoid",
            *_operand(convolved, GELU_SLOPE * step_in, zero_in),
            *_result(1 / (MAX_BYTE + GELU_STRETCH_LEVELS), 0),
        )
        name = self._add(
            "QLinearMul",
            *_operand(convolved, step_in, zero_in),
            *_operand(gate, 1 / (MAX_BYTE - GELU_STRETCH_LEVELS), GELU_STRETCH_LEVELS),
            *_result(step_out, zero_out),
        )
        return ByteTensor(name, np.full_like(mean, step_out), zero_out, mean)

    def gate_channels(
        self, x: ByteTensor, squeeze: Convolution, expand: Convolution, steps: Floats, *, slope: float, floor: float = 0
    ) -> ByteTensor:
        """Multiplies each channel by `floor` plus its gate, from 0 to 1. The literature says "squeeze and excitation".

        The gates come from the channels' means, through `squeeze`, `expand` and a hard sigmoid with this slope. That is
        little work, so it is done in floats. `steps` are those of the output.
        """
        add = self.graph.add
        # The pool rounds each mean to a byte. So it is given each row as a picture, and the rows' mean is a float.
        rows = _operand(add("Transpose", x.name, perm=[1, 0, 2, 3]), 1, x.zero)
        row_means = self._add("QLinearGlobalAveragePool", *rows, *_result(1, x.zero), channels_last=1)
        means = add("ReduceMean", add("DequantizeLinear", *_operand(row_means, 1, x.zero)), axes=[0, 1], keepdims=0)

        hidden = add("Relu", add("Gemm", means, (squeeze.weights[:, :, 0, 0] * x.steps).T, squeeze.bias))
        gates = add("HardSigmoid", add("Gemm", hidden, expand.weights[:, :, 0, 0].T, expand.bias), alpha=slope)

        # The factors also convert from the input's steps to the output's.
        factors = add("Mul", add("Add", gates, np.float32(floor)), x.steps / steps)
        gate_reach, gate_mean = self.ranges[expand.target]
        factor_step = float(((floor + np.minimum(gate_reach * HEADROOM, 1)) * x.steps / steps).max()) / MAX_BYTE
        factor_bytes = add("QuantizeLinear", factors, *_result(factor_step, 0))
        operands = *_operand(x.name, 1, x.zero), *_operand(factor_bytes, factor_step, 0)
        name = self._add("QLinearMul", *operands, *_result(1, x.zero))
        return ByteTensor(name, steps, x.zero, x.mean * (floor + gate_mean))

    def plus(self, x: ByteTensor, y: ByteTensor) -> ByteTensor:
        """The sum, with the steps of `y`. `x.steps / y.steps` must be the same for every channel."""
        operands = *_operand(x.name, x.steps[0] / y.steps[0], x.zero), *_operand(y.name, 1, y.zero)
        return replace(y, name=self._add("QLinearAdd", *operands, *_result(1, y.zero)), mean=x.mean + y.mean)

    def max_of_four(self, x: ByteTensor, mean: Floats) -> ByteTensor:
        """Each pixel becomes the highest in the square of four whose top left it is. `mean` is that of the output."""
        return replace(x, name=self._add("NhwcMaxPool", x.name, kernel_shape=[2, 2], pads=[0, 0, 1, 1]), mean=mean)

    def joined(self, *parts: ByteTensor) -> ByteTensor:
        """One tensor with the channels of all the parts. They must have the same zero."""
        name = self.graph.add("Concat", *(part.name for part in parts), axis=3)
        steps, mean = np.concatenate([part.steps for part in parts]), np.concatenate([part.mean for part in parts])
        return ByteTensor(name, steps, parts[0].zero, mean)

    def enlarged(self, x: ByteTensor, factor: int) -> ByteTensor:
        """Each pixel as a square of pixels. The operator `Resize` does the same, but copies a byte at a time."""
        if factor == 1:
            return x
        add = self.graph.add
        repeated = add("Expand", add("Unsqueeze", x.name, axes=[2, 4]), np.array([1, 1, factor, 1, factor, 1]))
        shape = add("Mul", add("Shape", x.name), np.array([1, factor, factor, 1]))
        return replace(x, name=add("Reshape", repeated, shape))

    def sigmoid(self, x: ByteTensor) -> str:
        """Names a tensor of probabilities out of 255. All channels of `x` must have the same step."""
        return self._add("QLinearSigmoid", *_operand(x.name, x.steps[0], x.zero), *_result(1 / MAX_BYTE, 0))

    def as_floats(self, x: ByteTensor, output: str) -> None:
        """Computes the tensor named `output` as the float network has it: (1, channels, height, width) floats."""
        values = self.graph.add("Mul", self.graph.add("DequantizeLinear", *_operand(x.name, 1, x.zero)), x.steps)
        self.graph.add("Transpose", values, perm=[0, 3, 1, 2], output=output)

    def _add(self, operator: str, *inputs: NodeInput, **attributes: Any) -> str:
        """Adds one of onnxruntime's own operators. Unlike ONNX's, they can take the channels last."""
        return self.graph.add(operator, *inputs, domain=ONNXRUNTIME_DOMAIN, **attributes)


def _in_whole_numbers(layer: Convolution, x: ByteTensor, output_steps: Floats) -> tuple[Floats, Floats, np.ndarray]:
    """A layer's rounded weights for the levels of `x`, their (outputs,) steps, and its (outputs,) bias in those."""
    by_input = (-1, 1, 1, 1) if layer.is_depthwise else (1, -1, 1, 1)  # lines input channels up with their weights
    weights = layer.weights * x.steps.reshape(by_input)
    least_steps = np.maximum(np.abs(layer.bias) / MAX_BIAS, MIN_WEIGHT_STEP * output_steps)
    weight_steps = np.maximum(np.abs(weights).max(axis=(1, 2, 3)) / weight_limit(), least_steps)
    exact = weights / weight_steps.reshape(-1, 1, 1, 1)
    rounded = np.rint(exact)
    # Rounding the weights shifts each output by a constant, on average, and the bias takes that back.
    shift = ((rounded - exact) * (x.mean / x.steps).reshape(by_input)).sum(axis=(1, 2, 3))
    return rounded, weight_steps, np.rint(layer.bias / weight_steps - shift).astype(np.int32)


def _operand(name: str, step: float, zero: int) -> tuple[str, np.float32, np.uint8]:
    """The three inputs by which an 8-bit operator takes a tensor."""
    return name, np.float32(step), np.uint8(zero)


def _weights_operand(weights: Floats, steps: Floats | float) -> tuple[np.ndarray, np.ndarray, np.int8]:
    """The three by which it takes whole weights. They have a sign, so their zero is 0."""
    return weights.astype(np.int8), np.asarray(steps, np.float32), np.int8(0)


def _result(step: float, zero: int) -> tuple[np.float32, np.uint8]:
    """The two that tell it how to write its output."""
    return np.float32(step), np.uint8(zero)


@cache
def weight_limit() -> int:
    """The largest whole weight that this CPU multiplies correctly: 127, or else 63.

    An x86 CPU without the VNNI instructions adds pairs of products in 16 bits, which 2 * 255 * 127 does not fit. To
    find out, this runs a convolution that averages bytes of 255 with weights of 127, and so should give 255.
    """
    channels, graph = 64, OnnxGraph()
    output = graph.add(
        "QLinearConv",
        *_operand(INPUT, 1, 0),
        *_weights_operand(np.full((channels, channels, 1, 1), MAX_INT8), 1),
        *_result(MAX_INT8 * channels, 0),
        domain=ONNXRUNTIME_DOMAIN,
        channels_last=1,
    )
    session = open_session(graph.serialise([output]), CPU)
    (means,) = session.run(None, {INPUT: np.full((1, 1, channels, channels), MAX_BYTE, np.uint8)})
    return MAX_INT8 if (means == MAX_BYTE).all() else MAX_INT7
