"""Facts about `layer.onnx`. `make judge` writes both files."""

DIGEST = "27b5dea5a745"
# The least probability at which a pair is flagged.
THRESHOLD = 0.5
