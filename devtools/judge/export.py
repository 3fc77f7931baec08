"""Writes a network as an ONNX graph that holds the adapters, and none of the published weights."""

import hashlib
import io
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

import brainconnect.core.judge
from devtools.judge.network import WIDTH, Network, Published

_PACKAGE = Path(brainconnect.core.judge.__file__).parent
_FACTS = '''"""Facts about `layer.onnx`. `make judge` writes both files."""

DIGEST = "{digest}"
# The least probability at which a pair is flagged.
THRESHOLD = {threshold}
'''


def export(network: Network, threshold: float) -> None:
    """Replace the package's `layer.onnx` and `layer.py`."""
    traced = io.BytesIO()
    torch.onnx.export(
        network.eval(),
        (torch.zeros(1, 9, WIDTH),),
        traced,
        input_names=["words"],
        output_names=["logit"],
        dynamic_axes={"words": {1: "tokens"}},
        do_constant_folding=False,
        # So that two tensors with equal values are not merged.
        keep_initializers_as_inputs=True,
        dynamo=False,
        opset_version=17,
    )
    model = onnx.load_from_string(traced.getvalue())
    del model.graph.input[1:]
    _leave_out_published_weights(model.graph, network)
    _halve_trained_weights(model.graph, network)
    _shorten_names(model.graph)
    content = model.SerializeToString()
    (_PACKAGE / "layer.onnx").write_bytes(content)
    digest = hashlib.sha256(content).hexdigest()[:12]
    (_PACKAGE / "layer.py").write_text(_FACTS.format(digest=digest, threshold=threshold))


def _leave_out_published_weights(graph: onnx.GraphProto, network: Network) -> None:
    """Give each its name in the publisher's file, by which the judge supplies it at load."""
    names = {
        f"{path}.{kind}": f"{module.published_name}.{kind}"
        for path, module in network.named_modules()
        if isinstance(module, Published)
        for kind in ("weight", "bias")
    }
    for tensor in graph.initializer:
        if tensor.name in names:
            onnx.external_data_helper.set_external_data(tensor, "model.safetensors")
            tensor.ClearField("raw_data")
            tensor.name = names[tensor.name]
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]


def _halve_trained_weights(graph: onnx.GraphProto, network: Network) -> None:
    """Store them in 16 bits."""
    trained = dict(network.named_parameters())
    for tensor in graph.initializer:
        if (name := tensor.name) in trained:
            halved = numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(halved, f"{name}.16"))
            cast = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, cast)


def _shorten_names(graph: onnx.GraphProto) -> None:
    """Number the intermediate values, whose traced names are a third of the file."""
    outputs = [name for node in graph.node for name in node.output if name != "logit"]
    names = {name: f"v{number}" for number, name in enumerate(outputs)}
    for node in graph.node:
        node.ClearField("name")
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
