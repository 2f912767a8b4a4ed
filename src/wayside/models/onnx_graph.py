"""`Layers` as an ONNX graph, which is built from the weights in milliseconds, so that no exported copy can go stale."""

from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from wayside.core.arrays import Array
from wayside.models.architecture import Size, get_padding
from wayside.models.weight_files import Weights

BATCH_NORM_EPSILON = 1e-5  # torch's default.


class Node(NamedTuple):
    name: str
    size: Size  # Height and width.


class Graph:
    def __init__(self) -> None:
        graph = helper.make_graph([], "wayside", [], [])
        self._model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
        self._names = map(str, count())

    def add_input(self, name: str, size: Size, batch_size: int | None = 1) -> Node:
        self._model.graph.input.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, (batch_size, 3, *size)))
        return Node(name, size)

    def add_node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        """Return the name of the node's output. An array among `inputs` becomes a constant."""
        names = [value if isinstance(value, str) else self._add_constant(value) for value in inputs]
        self._model.graph.node.append(helper.make_node(operator, names, [output := next(self._names)], **attributes))
        return output

    def _add_constant(self, array: Array) -> str:
        self._model.graph.initializer.append(numpy_helper.from_array(array, name := next(self._names)))
        return name

    def create_session(self, outputs: Sequence[str], thread_count: int) -> onnxruntime.InferenceSession:
        self._model.graph.output.extend(map(helper.make_empty_tensor_value_info, outputs))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Video decoding needs the idle cores.
        return onnxruntime.InferenceSession(self._model.SerializeToString(), options, ["CPUExecutionProvider"])


class OnnxLayers:
    """Adds layers with `weights` to `graph`, in float32."""

    def __init__(self, graph: Graph, weights: Weights) -> None:
        self._graph, self._weights = graph, {name: value.astype(np.float32) for name, value in weights.items()}

    def _fold_batch_norm(self, name: str) -> tuple[Array, Array]:
        weight, bias, mean, variance = (
            self._weights[f"{name}.1.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain = weight / np.sqrt(variance + BATCH_NORM_EPSILON)
        return self._weights[f"{name}.0.weight"] * gain[:, None, None, None], bias - gain * mean

    def convolve(
        self, value: Node, name: str, channels: int | None, kernel: Size = (1, 1), stride: int = 1, relu: bool = True
    ) -> Node:
        (weight, bias), padding = self._fold_batch_norm(name), get_padding(kernel, stride)
        group_count = 1 if channels else len(bias)
        output = self._graph.add_node(
            "Conv", value.name, weight, bias, pads=padding * 2, strides=(stride, stride), group=group_count
        )
        height, width = ((np.array(value.size) + 2 * np.array(padding) - kernel) // stride + 1).tolist()
        return Node(self._graph.add_node("Relu", output) if relu else output, (height, width))

    def project(self, value: Node, name: str, channels: int) -> Node:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return Node(self._graph.add_node("Conv", value.name, weight, bias), value.size)

    def add(self, value: Node, other: Node) -> Node:
        return Node(self._graph.add_node("Add", value.name, other.name), value.size)

    def resize(self, value: Node, like: Node) -> Node:
        scales = np.array([1, 1, *np.divide(like.size, value.size)], np.float32)
        if (scales % 1 == 0).all():  # ONNX Runtime has a faster kernel for whole scales.
            return Node(self._graph.add_node("Resize", value.name, "", scales, mode="linear"), like.size)
        sizes = np.array(like.size)
        return Node(self._graph.add_node("Resize", value.name, "", "", sizes, mode="linear", axes=(2, 3)), like.size)
