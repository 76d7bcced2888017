"""The PP-OCRv6 networks in the `rapidocr` wheel, rearranged as they load so that a CPU runs them faster."""

from collections import defaultdict
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import onnx
import safetensors.numpy
from onnx import helper, numpy_helper

from qcuegraph.extraction.sessions import CPU, open_session
from qcuegraph.graph.boxes import Floats

MIN_CHANNELS = 96  # in narrower layers, converting the input costs more than 8-bit arithmetic saves
MAX_CHANNEL_RATIO = 2  # of a layer's two widths. Past it are the squeeze layers and the neck: small and sensitive
MIN_OUTPUT_LAYER_WIDTH = 1000  # only the output layer is wider, with a column for each character
MAX_INT8, MAX_INT7 = 127, 63
VECTOR_CHANNELS = 16  # onnxruntime's fast convolutions need whole vectors of input channels
_CONTRIB = "com.microsoft"

# A few layers of our own on the recogniser, which tell where it meets a letter that it cannot give.
UNREAD_HEAD_PATH = Path(__file__).with_name("unread_letters.safetensors")
UNREAD_HEAD_LAYERS = ("narrow", "neighbours", "out")


def as_input(pixels: np.ndarray) -> Floats:
    """(h, w) or (h, w, 3) bytes as the (1, 3, h, w) BGR tensor, from -1 to 1, that both networks take."""
    planes = pixels[None] if pixels.ndim == 2 else pixels.transpose(2, 0, 1)[::-1]
    tensor = np.empty((1, 3, *pixels.shape[:2]), np.float32)
    np.multiply(planes, np.float32(2 / 255), out=tensor[0])
    tensor -= 1
    return tensor


def weights_path(network: str) -> str:
    """`network` is "det" or "rec". The package itself is never imported."""
    return str(distribution("rapidocr").locate_file(f"rapidocr/models/PP-OCRv6_{network}_small.onnx"))


class _Network:
    """An ONNX graph without its identity nodes, indexed for editing."""

    def __init__(self, path: str) -> None:
        self.model = onnx.load(path)
        graph = self.model.graph
        self.weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        self.nodes: list[onnx.NodeProto] = []
        self.users: dict[str, list[onnx.NodeProto]] = defaultdict(list)
        aliases: dict[str, str] = {}
        for node in graph.node:
            node.input[:] = [aliases.get(name, name) for name in node.input]
            if node.op_type == "Identity" and node.output[0] != graph.output[0].name:
                aliases[node.output[0]] = node.input[0]
                continue
            self.nodes.append(node)
            for name in node.input:
                self.users[name].append(node)

    def after(self, node: onnx.NodeProto) -> onnx.NodeProto:
        """The first node that takes this one's output."""
        return self.users[node.output[0]][0]

    def serialise(self, nodes: list[onnx.NodeProto]) -> bytes:
        """A model of these nodes, with the weights that they use."""
        used = {name for node in nodes for name in node.input}
        tensors = [numpy_helper.from_array(array, name) for name, array in self.weights.items() if name in used]
        graph = helper.make_graph(nodes, "ocr", self.model.graph.input, self.model.graph.output, tensors)
        opsets = [*self.model.opset_import, helper.make_opsetid(_CONTRIB, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=self.model.ir_version)
        model.metadata_props.extend(self.model.metadata_props)
        serialised: bytes = model.SerializeToString()
        return serialised

    def serialise_with_last_output(self, nodes: list[onnx.NodeProto]) -> bytes:
        """As `serialise`, and what the last node gives is a further output of the model."""
        self.model.graph.output.append(helper.make_tensor_value_info(nodes[-1].output[0], onnx.TensorProto.FLOAT, None))
        return self.serialise(nodes)


def recogniser(*, is_quantised: bool) -> bytes:
    """Its second output is (1, 1, 1, positions): the log odds that a letter stands there which it cannot give."""
    network, nodes = _recogniser_with_states(is_quantised)
    network.weights |= safetensors.numpy.load_file(UNREAD_HEAD_PATH)
    for layer in UNREAD_HEAD_LAYERS:
        reach = network.weights[f"{layer}.w"].shape[-1] // 2
        inputs = [nodes[-1].output[0], f"{layer}.w", f"{layer}.b"]
        nodes.append(helper.make_node("Conv", inputs, [layer], pads=[0, reach, 0, reach]))
        if layer != UNREAD_HEAD_LAYERS[-1]:
            nodes.append(helper.make_node("Relu", [layer], [f"{layer}.relu"]))
    return network.serialise_with_last_output(nodes)


def recogniser_for_fitting() -> bytes:
    """Its second output is (1, channels, 1, positions): what the layers for unread letters are fitted on."""
    network, nodes = _recogniser_with_states(is_quantised=True)
    return network.serialise_with_last_output(nodes)


def _recogniser_with_states(is_quantised: bool) -> tuple[_Network, list[onnx.NodeProto]]:
    """The last node joins two states of each position: the shapes that are seen there, and what is made of them."""
    network = _Network(weights_path("rec"))
    shapes = [node for node in network.nodes if node.op_type == "AveragePool"][-1].output[0]
    in_context = [node for node in network.nodes if node.op_type == "Squeeze"][-1].input[0]
    nodes = _quantised(network) if is_quantised else network.nodes
    return network, [*nodes, helper.make_node("Concat", [shapes, in_context], ["states"], axis=1)]


def _quantised(network: _Network) -> list[onnx.NodeProto]:
    """The wide 1x1 convolutions and the output layer, three quarters of the work, as 8-bit matrix products."""
    nodes: list[onnx.NodeProto] = []
    absorbed = set()
    limit = _weight_limit()
    for node in network.nodes:
        if _worth_quantising(network, node):
            nodes += _as_quantised_product(network, node, limit)
            absorbed.add(network.after(node).output[0])
        elif node.output[0] not in absorbed:
            nodes.append(node)
    return nodes


def aligned_detector() -> bytes:
    """The same numbers, with the stem's narrowest layer padded by channels of zeros."""
    network = _Network(weights_path("det"))
    first, second = [node for node in network.nodes if node.op_type == "Conv"][1:3]
    spare = -len(network.weights[first.input[1]]) % VECTOR_CHANNELS
    for name, axis in (first.input[1], 0), (network.after(first).input[1], 1), (second.input[1], 1):
        network.weights[name] = np.pad(
            network.weights[name], [(0, spare if other == axis else 0) for other in range(4)]
        )
    return network.serialise(network.nodes)


def _weight_limit() -> int:
    """127, or 63 on a CPU whose 8-bit products overflow as they are summed, as x86 does without VNNI."""
    size = 64
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [size, size]) for name in "xy")
    weights = numpy_helper.from_array(np.full((size, size), MAX_INT8, np.int8), "w")
    scale = numpy_helper.from_array(np.ones(size, np.float32), "s")
    node = helper.make_node("DynamicQuantizeMatMul", ["x", "w", "s"], ["y"], domain=_CONTRIB)
    opsets = [helper.make_opsetid("", 11), helper.make_opsetid(_CONTRIB, 1)]
    graph = helper.make_graph([node], "probe", [x], [y], [weights, scale])
    session = open_session(helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString(), CPU)
    sums = session.run(None, {"x": np.ones((size, size), np.float32)})[0]
    return MAX_INT8 if np.allclose(sums, MAX_INT8 * size) else MAX_INT7


def _worth_quantising(network: _Network, node: onnx.NodeProto) -> bool:
    if node.op_type not in ("Conv", "MatMul") or node.input[1] not in network.weights:
        return False
    shape = network.weights[node.input[1]].shape
    if node.op_type == "MatMul":
        return bool(shape[1] > MIN_OUTPUT_LAYER_WIDTH)
    narrow, wide = sorted(shape[:2])
    return bool(shape[2:] == (1, 1) and narrow >= MIN_CHANNELS and wide <= MAX_CHANNEL_RATIO * narrow)


def _as_quantised_product(network: _Network, node: onnx.NodeProto, limit: int) -> list[onnx.NodeProto]:
    """Stands in for `node` and the bias added after it. Neighbouring transposes cancel when the session opens."""
    bias, name = network.after(node), node.output[0]
    weights = network.weights[node.input[1]]
    matrix = weights[:, :, 0, 0].T if node.op_type == "Conv" else weights
    scale = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / limit
    network.weights[f"{name}.w"] = np.rint(matrix / scale).astype(np.int8)
    network.weights[f"{name}.s"] = scale.astype(np.float32)
    network.weights[f"{name}.b"] = network.weights[bias.input[1]].ravel()

    def product(source: str, target: str) -> onnx.NodeProto:
        inputs = [source, f"{name}.w", f"{name}.s", "", f"{name}.b"]
        return helper.make_node("DynamicQuantizeMatMul", inputs, [target], domain=_CONTRIB)

    if node.op_type == "MatMul":
        return [product(node.input[0], bias.output[0])]
    return [
        helper.make_node("Transpose", [node.input[0]], [f"{name}.in"], perm=[0, 2, 3, 1]),
        product(f"{name}.in", f"{name}.out"),
        helper.make_node("Transpose", [f"{name}.out"], [bias.output[0]], perm=[0, 3, 1, 2]),
    ]
