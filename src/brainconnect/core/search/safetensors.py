"""Reads the weights of a published model in place."""

import json
from pathlib import Path

import numpy as np

from brainconnect.core.search.arrays import Floats


def map_safetensors(path: Path) -> dict[str, Floats]:
    """Return a safetensors file's 32-bit tensors by name, as views of the mapped file."""
    content = np.asarray(np.memmap(path, mode="r"))
    body = 8 + int.from_bytes(content[:8].tobytes(), "little")
    tensors = {}
    for name, tensor in json.loads(content[8:body].tobytes()).items():
        if tensor.get("dtype") == "F32":
            start, end = tensor["data_offsets"]
            values = content[body + start : body + end].view(np.float32)
            tensors[name] = values.reshape(tensor["shape"])
    return tensors
