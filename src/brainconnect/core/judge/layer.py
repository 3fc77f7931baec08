"""Facts about `layer.onnx`. `make judge` writes both files."""

DIGEST = "0b251706129f"
# The least probability at which a pair is flagged.
THRESHOLD = 0.8
