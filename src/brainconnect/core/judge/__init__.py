"""A small local model that says whether a new note outdates an old one.

It is a published model for natural language inference, under adapters that ship in `layer.onnx`.
`make judge` rebuilds those. It is sometimes wrong, so a verdict may advise and never decide.

Importing this package is cheap: the numeric libraries load with the model.
"""

from brainconnect.core.judge.judge import VERSION, Judge, Verdict

__all__ = ["VERSION", "Judge", "Verdict"]
