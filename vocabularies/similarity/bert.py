"""A BERT model that is published as safetensors, turned into a small ONNX network.

Four fifths of a multilingual model are its table of tokens. That stays on disk, and a text reads only its own
rows. The layers are stored in 8 bits, which takes a quarter of the memory and two thirds of the time.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TYPES = {"F32": "<f4", "F16": "<f2"}
# Processors without VNNI add two products in 16 bits, which weights of the full 8 would overflow.
_LARGEST_WEIGHT = 63
_LARGEST_INPUT = 127
_RUNTIME = "com.microsoft"


class Weights:
    """A safetensors file: the length of a JSON header, the header, and the arrays that it lists."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            length = min(int.from_bytes(file.read(8), "little"), 1 << 24)
            self._header = json.loads(file.read(length))
            self._start = file.tell()

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        dtype, shape, start = self._place(name)
        return np.fromfile(self._path, dtype, np.prod(shape), offset=start).reshape(shape).astype(np.float32)

    def rows(self, name: str, ids: NDArray[np.int64]) -> NDArray[np.float32]:
        """`self[name][ids]`, without reading the rest. A mapped file would count as the process's memory."""
        dtype, (_, width), start = self._place(name)
        rows = np.empty((len(ids), width), dtype)
        with self._path.open("rb", buffering=0) as file:
            for id_, row in zip(ids.tolist(), rows, strict=True):
                file.seek(start + id_ * row.nbytes)
                file.readinto(row.data)
        return rows.astype(np.float32)

    def _place(self, name: str) -> tuple[str, list[int], int]:
        listed = self._header[name]
        return _TYPES[listed["dtype"]], listed["shape"], self._start + listed["data_offsets"][0]


def embedder(weights: Weights, texts: list[list[int]]) -> Callable[[NDArray[np.int64]], NDArray[np.float32]]:
    """Reads the rows of these texts' tokens. Gives what turns some of one length into the network's input."""
    ids = np.unique(np.concatenate(texts))
    words = weights.rows("embeddings.word_embeddings.weight", ids)
    places = weights.rows("embeddings.position_embeddings.weight", np.arange(max(map(len, texts))))
    places += weights.rows("embeddings.token_type_embeddings.weight", np.zeros(1, np.int64))
    return lambda block: words[ids.searchsorted(block)] + places[: block.shape[1]]


def network(weights: Weights, config: dict[str, Any]) -> bytes:
    """The layers in ONNX form, from `embedded` to a vector for each token."""
    if (config["model_type"], config["hidden_act"]) != ("bert", "gelu"):
        raise ValueError("only a BERT model can be read from safetensors; export others to onnx/model.onnx")
    graph = _Graph(weights, config["layer_norm_eps"])
    state = graph.normalised("embedded", "embeddings")
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        inputs = graph.quantised(state)
        parts = [graph.dense(inputs, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        seen = graph.add(
            "MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=config["num_attention_heads"]
        )
        state = graph.added_to(state, seen, f"{layer}.attention.output")
        wide = graph.add("Gelu", graph.dense(graph.quantised(state), f"{layer}.intermediate.dense"))
        state = graph.added_to(state, wide, f"{layer}.output")
    return graph.serialised(state, config["hidden_size"])


class _Graph:
    """Each method adds nodes, and gives the name of their result."""

    def __init__(self, weights: Weights, epsilon: float) -> None:
        import onnx

        self._onnx, self._weights, self._epsilon = onnx, weights, epsilon
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"result{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(operator, names, [result], **attributes))
        return result

    def _constant(self, array: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(self._onnx.numpy_helper.from_array(np.asarray(array), name))
        return name

    def quantised(self, state: str) -> tuple[str, str]:
        """In 8 bits, and their scale. Each token has its own, so a vector does not depend on its batch."""
        scale = self.add("ReduceMax", self.add("Abs", state), np.array([-1]))
        step = np.float32(1 / _LARGEST_INPUT)
        return self.add("QuantizeLinear", self.add("Div", state, scale), step, np.uint8(128)), scale

    def dense(self, inputs: tuple[str, str], name: str) -> str:
        (state, scale), matrix = inputs, self._weights[f"{name}.weight"].T
        steps = np.abs(matrix).max(axis=0).clip(1e-12) / _LARGEST_WEIGHT
        small, step = np.round(matrix / steps).astype(np.int8), np.float32(1 / _LARGEST_INPUT)
        product = self.add("MatMulIntegerToFloat", state, small, step, steps, np.uint8(128), domain=_RUNTIME)
        return self.add("Add", self.add("Mul", product, scale), self._weights[f"{name}.bias"])

    def added_to(self, state: str, change: str, name: str) -> str:
        return self.normalised(
            self.add("Add", self.dense(self.quantised(change), f"{name}.dense"), state), name
        )

    def normalised(self, state: str, name: str) -> str:
        gain, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self.add("LayerNormalization", state, gain, bias, epsilon=self._epsilon)

    def serialised(self, result: str, width: int) -> bytes:
        helper = self._onnx.helper
        first, last = (
            helper.make_tensor_value_info(name, self._onnx.TensorProto.FLOAT, ["texts", "tokens", width])
            for name in ("embedded", result)
        )
        graph = helper.make_graph(self._nodes, "bert", [first], [last], self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()
