"""Trains the layer, sets its threshold and writes it into the package: python -m devtools.judge"""

import random

import numpy as np
import torch

from benchmarks.suite import print_table
from brainconnect.core.config.settings import EmbedSettings, JudgeSettings
from brainconnect.core.judge import files
from brainconnect.core.judge.checkpoint import Checkpoint
from devtools.judge import examples, training
from devtools.judge.export import export
from devtools.judge.network import Network

# The share of the validation pairs that both hold, of all kinds, that may be flagged.
_FALSE_ALARMS = 0.08
# These are reported too, for choosing the probability from which a pair is worth a pointer.
_OTHER_THRESHOLDS = (0.02, 0.03, 0.05, 0.08, 0.12, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)


def main() -> None:
    random.seed(0)
    torch.manual_seed(0)
    torch.set_num_threads(2)
    files.download(JudgeSettings(), EmbedSettings())
    folder = files.locate(JudgeSettings())
    if folder is None:
        raise SystemExit(files.explain_missing(JudgeSettings(), EmbedSettings()))
    checkpoint = Checkpoint(folder)
    network = Network(checkpoint)
    learned, kept_back = (training.prepare(network, checkpoint, part) for part in examples.load())
    is_conflict = np.array([one.example.is_conflict for one in kept_back])
    kinds = np.array([one.example.kind for one in kept_back])
    network = training.train(network, learned)
    scores = np.array(training.score(network, kept_back))
    threshold = round(float(np.quantile(scores[~is_conflict], 1 - _FALSE_ALARMS)), 2)
    limits = sorted({threshold, *_OTHER_THRESHOLDS})
    print_table([{"from": at, **_describe(scores >= at, kinds, is_conflict)} for at in limits])
    export(network, threshold)


def _describe(flags: np.ndarray, kinds: np.ndarray, is_conflict: np.ndarray) -> dict[str, str]:
    """Return the share of conflicts found, and of false alarms, for each kind of pair."""
    groups = {
        f"{kind}: {name}": (kinds == kind) & (is_conflict == label)
        for kind in np.unique(kinds)
        for name, label in (("found", True), ("false alarms", False))
    }
    return {name: f"{flags[rows].mean():.1%}" for name, rows in groups.items() if rows.any()}


if __name__ == "__main__":
    main()
