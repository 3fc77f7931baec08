"""Keeps the libraries that fetch and run models from reporting to their makers."""

import os


def switch_off() -> None:
    """Call it before importing ONNX Runtime or the hub's client, which read these only then."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
