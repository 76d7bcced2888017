"""Loads an ONNX model in a form that can be edited, and writes it out again.

ONNX holds a network as a list of nodes. Each applies an operator, such as "Conv", to tensors that it knows by name. A
tensor is the network's input, an array of weights, or the output of an earlier node. None of this has to do with a
document's graph or its nodes.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from qcuegraph.graph.boxes import Floats

INPUT = "x"  # the name of a network's input
NodeInput = str | np.ndarray | np.generic  # a tensor's name, or weights

ONNXRUNTIME_DOMAIN = "com.microsoft"  # marks the operators that onnxruntime has beside the standard ones
# The versions of the operators. 11 is that of the PP-OCR files, and in later ones some operators take other arguments.
OPSETS = [helper.make_opsetid("", 11), helper.make_opsetid(ONNXRUNTIME_DOMAIN, 1)]
IR_VERSION = 8  # of the file format. The newest, which `onnx` would write, may be too new for onnxruntime

# Training leaves the weights of an unused channel next to zero. Products of a few such are subnormal floats, those
# under 1e-38, which Intel's CPUs work on many times slower. A weight below this changes no output, and is set to zero.
MIN_WEIGHT = 1e-9


@dataclass(frozen=True)
class Convolution:
    """One of a model's convolutions, with the bias that is added after it."""

    weights: Floats  # (outputs, inputs, height, width), with the first two swapped in a transposed convolution
    bias: Floats  # (outputs,)
    source: str  # the model's name for the tensor that it takes
    target: str  # and for the one that it gives, after the bias and any ReLU or hard sigmoid
    strides: tuple[int, ...] = (1, 1)
    is_depthwise: bool = False  # it filters each channel apart, so its weights are (channels, 1, height, width)
    skip_sum: str = ""  # if an earlier tensor is added to the target, by a skip connection, the name of that sum


class OnnxGraph:
    """A network's nodes in the order in which they run, and its weights by name."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: dict[str, np.ndarray] = {}
        self.metadata: dict[str, str] = {}

    def add(self, operator: str, *inputs: NodeInput, output: str = "", **attributes: Any) -> str:
        """Appends a node, and gives its output's name. So `add("Relu", add("Add", x, bias))` adds two."""
        output = output or f"{operator}:{len(self.nodes)}"
        names = [each if isinstance(each, str) else f"{output}:{place}" for place, each in enumerate(inputs)]
        self.weights |= {
            name: np.asarray(each) for name, each in zip(names, inputs, strict=True) if not isinstance(each, str)
        }
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def last(self, operator: str) -> onnx.NodeProto:
        """The last node that applies this operator."""
        return next(node for node in reversed(self.nodes) if node.op_type == operator)

    def serialise(self, outputs: Iterable[str]) -> bytes:
        """An ONNX file that takes bytes as INPUT, with only the nodes and the weights that these outputs need."""
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        needed, nodes = {result.name for result in results}, []
        for node in reversed(self.nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
                nodes.append(node)
        source = helper.make_tensor_value_info(INPUT, onnx.TensorProto.UINT8, None)
        tensors = [numpy_helper.from_array(array, name) for name, array in self.weights.items() if name in needed]
        graph = helper.make_graph(nodes[::-1], "ocr", [source], results, tensors)
        model = helper.make_model(graph, opset_imports=OPSETS, ir_version=IR_VERSION)
        helper.set_model_props(model, self.metadata)
        serialised: bytes = model.SerializeToString()
        return serialised


def load_onnx_graph(path: str) -> OnnxGraph:
    """The model without its identity nodes, which only rename a tensor, and without weights below MIN_WEIGHT."""
    model, graph = onnx.load(path), OnnxGraph()
    graph.metadata = {entry.key: entry.value for entry in model.metadata_props}
    for tensor in model.graph.initializer:
        array = numpy_helper.to_array(tensor)
        graph.weights[tensor.name] = np.where(np.abs(array) < MIN_WEIGHT, np.zeros((), array.dtype), array)
    aliases: dict[str, str] = {}
    for node in model.graph.node:
        node.input[:] = [aliases.get(name, name) for name in node.input]
        if node.op_type == "Identity":
            aliases[node.output[0]] = node.input[0]
        else:
            graph.nodes.append(node)
    return graph


def convolutions_of(graph: OnnxGraph) -> list[Convolution]:
    """In the order in which they run. In PP-OCR's files, a bias and an activation are nodes of their own."""
    first_user: dict[str, onnx.NodeProto] = {}  # of each tensor
    for node in graph.nodes:
        for name in node.input:
            first_user.setdefault(name, node)
    found = []
    for node in graph.nodes:
        if node.op_type not in ("Conv", "ConvTranspose"):
            continue
        weights, target = graph.weights[node.input[1]], node.output[0]
        bias = np.zeros(len(weights), np.float32)
        if (after := first_user[target]).op_type == "Add" and after.input[1] in graph.weights:
            bias, target = graph.weights[after.input[1]].ravel(), after.output[0]
        if (after := first_user[target]).op_type in ("Relu", "HardSigmoid"):
            target = after.output[0]
        skip_sum = after.output[0] if (after := first_user[target]).op_type == "Add" else ""
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        strides, is_depthwise = tuple(attributes["strides"]), attributes["group"] > 1
        found.append(Convolution(weights, bias, node.input[0], target, strides, is_depthwise, skip_sum))
    return found
