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


def main() -> None:
    random.seed(0)
    torch.manual_seed(0)
    torch.set_num_threads(1)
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
    flags = scores >= threshold
    print_table([_describe(kind, flags, kinds == kind, is_conflict) for kind in np.unique(kinds)])
    export(network, threshold)


def _describe(
    kind: str, flags: np.ndarray, is_of_kind: np.ndarray, is_conflict: np.ndarray
) -> dict:
    groups = {"found": is_of_kind & is_conflict, "false alarms": is_of_kind & ~is_conflict}
    counts = {name: f"{flags[rows].sum()} of {rows.sum()}" for name, rows in groups.items()}
    return {"validation pairs": kind, **counts}


if __name__ == "__main__":
    main()
