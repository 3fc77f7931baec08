"""Writes the ONNX graphs of the named embedding models: python -m devtools.encoder_graphs

A graph holds no weights. `CheckpointModel` supplies them by name when it loads one.
"""

from pathlib import Path

import onnx
from onnx import TensorProto, helper

_FOLDER = Path(__file__).parent.parent / "src/brainconnect/core/search/graphs"
_LAYERS, _HEADS = 12, 12
# ONNX Runtime's own operators, each of which does the work of many standard ones.
_FUSED = "com.microsoft"


class _Graph:
    """A stack of transformer layers, from the sum of the embeddings to each token's state."""

    def __init__(self, width: int, epsilon: float, *, has_distance_bias: bool) -> None:
        self._width, self._epsilon = width, epsilon
        self._nodes, self._weights = [], []
        self._inputs = [_floats("embeddings", [1, "tokens", width])]
        # The attention operator takes this after two inputs that are not used here.
        self._distance_bias = ["", "", "distance_bias"] if has_distance_bias else []
        if has_distance_bias:
            self._inputs.append(_floats("distance_bias", [1, _HEADS, "tokens", "tokens"]))

    def build(self) -> onnx.ModelProto:
        inputs = ["embeddings", *self._norm_weights("embeddings")]
        states = self._add("LayerNormalization", inputs, "", epsilon=self._epsilon)
        for layer in range(_LAYERS):
            states = self._layer(layer, states)
        output = _floats(states, [1, "tokens", self._width])
        graph = helper.make_graph(self._nodes, "encoder", self._inputs, [output], self._weights)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8)

    def _layer(self, layer: int, states: str) -> str:
        width = self._width
        projected = [
            self._linear(f"{layer}.{part}", states, width, width)
            for part in ("query", "key", "value")
        ]
        inputs = [*projected, *self._distance_bias]
        attended = self._add("MultiHeadAttention", inputs, num_heads=_HEADS)
        mixed = self._linear(f"{layer}.mix", attended, width, width)
        states = self._add_and_norm(f"{layer}.mix_norm", mixed, states)
        widened = self._add("Gelu", [self._linear(f"{layer}.widen", states, width, 4 * width)])
        narrowed = self._linear_by_token(f"{layer}.narrow", widened, 4 * width, width)
        return self._add_and_norm(f"{layer}.narrow_norm", narrowed, states)

    def _linear(self, name: str, values: str, inputs: int, outputs: int) -> str:
        matrix, bias = self._matrix(name, inputs, outputs), self._weight(f"{name}.bias", [outputs])
        return self._add("DynamicQuantizeMatMul", [values, *matrix, "", bias])

    def _linear_by_token(self, name: str, values: str, inputs: int, outputs: int) -> str:
        """Like `_linear`, but scale each token's values before they are rounded to bytes.

        A few tokens have very large values here, which would drown those of the rest.
        """
        matrix, bias = self._matrix(name, inputs, outputs), self._weight(f"{name}.bias", [outputs])
        peaks = self._add("ReduceMax", [values], "", axes=[2])
        peaks = self._add("Max", [peaks, self._add("Constant", [], "", value_float=1.0)], "")
        scaled = self._add("Div", [values, peaks], "")
        product = self._add("DynamicQuantizeMatMul", [scaled, *matrix])
        return self._add("Add", [self._add("Mul", [product, peaks], ""), bias], "")

    def _matrix(self, name: str, inputs: int, outputs: int) -> list[str]:
        weight = self._weight(f"{name}.weight", [inputs, outputs], TensorProto.INT8)
        return [weight, self._weight(f"{name}.scale", [outputs])]

    def _add_and_norm(self, name: str, values: str, residual: str) -> str:
        inputs = [values, residual, *self._norm_weights(name)]
        return self._add("SkipLayerNormalization", inputs, epsilon=self._epsilon)

    def _norm_weights(self, name: str) -> list[str]:
        return [self._weight(f"{name}.{kind}", [self._width]) for kind in ("weight", "bias")]

    def _weight(self, name: str, shape: list[int], kind: int = TensorProto.FLOAT) -> str:
        tensor = TensorProto(
            name=name, dims=shape, data_type=kind, data_location=TensorProto.EXTERNAL
        )
        tensor.external_data.add(key="location", value="supplied")
        self._weights.append(tensor)
        return name

    def _add(self, operator: str, inputs: list[str], domain: str = _FUSED, **attributes) -> str:
        output = f"v{len(self._nodes)}"
        node = helper.make_node(operator, inputs, [output], domain=domain, **attributes)
        self._nodes.append(node)
        return output


def _floats(name: str, shape: list[int | str]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def main() -> None:
    graphs = {
        "minilm": _Graph(384, 1e-12, has_distance_bias=False),
        "mpnet": _Graph(768, 1e-5, has_distance_bias=True),
    }
    for name, graph in graphs.items():
        (_FOLDER / f"{name}.onnx").write_bytes(graph.build().SerializeToString())


if __name__ == "__main__":
    main()
