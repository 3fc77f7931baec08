"""Facts about `layer.onnx`. `make judge` writes both files."""

DIGEST = "a96d8726711f"
# The least probability at which a pair is flagged.
THRESHOLD = 0.7
