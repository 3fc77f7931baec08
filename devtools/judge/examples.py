"""The pairs that the judge learns from, and those that are kept back to set its threshold."""

import json
import random
from pathlib import Path
from typing import NamedTuple

import numpy as np

from brainconnect.core.config.settings import EmbedSettings
from brainconnect.core.search import model_files
from brainconnect.core.search.onnx_encoder import OnnxEncoder

_NOTES = Path(__file__).with_name("pairs")
_SUITES = Path(__file__).parents[2] / "benchmarks" / "suites"
_VALIDATION_SHARE = 0.14
_NEIGHBOURS_PER_PAIR = 0.2
# Two notes that are nearer than this may well disagree, though they were not written as a pair.
_NEAREST_COSINE = 0.7


class Example(NamedTuple):
    old: str
    new: str
    is_conflict: bool
    # "notes", "tidy" or "neighbours".
    kind: str


def load() -> tuple[list[Example], list[Example]]:
    """Return the training and validation examples. No old note is in both."""
    model_files.download(EmbedSettings())
    encoder = OnnxEncoder(model_files.locate(EmbedSettings()))
    paths = dict.fromkeys(sorted(_NOTES.glob("*.jsonl")), "notes")
    paths |= dict.fromkeys(sorted(_SUITES.glob("pairs-tuning-*/pairs.jsonl")), "tidy")
    training, validation = [], []
    for path, kind in paths.items():
        rows = map(json.loads, path.read_text("utf-8").splitlines())
        pairs = [Example(row["old"], row["new"], row["label"] == "conflict", kind) for row in rows]
        olds = list(dict.fromkeys(pair.old for pair in pairs))
        kept_back = set(random.sample(olds, round(_VALIDATION_SHARE * len(olds))))
        for examples, is_kept_back in ((training, False), (validation, True)):
            part = [pair for pair in pairs if (pair.old in kept_back) == is_kept_back]
            examples += part + _pair_neighbours(part, encoder)
    validation_olds = {example.old for example in validation}
    return [example for example in training if example.old not in validation_olds], validation


def _pair_neighbours(pairs: list[Example], encoder: OnnxEncoder) -> list[Example]:
    """Pair some notes with the nearest old note of another pair, as compatible.

    In use, most of the judged pairs are like these: near by meaning, and only loosely related.
    """

    def embed(texts: list[str]) -> np.ndarray:
        return np.stack([encoder.encode([text], 0)[0].windows[0] for text in texts])

    olds = list(dict.fromkeys(pair.old for pair in pairs))
    chosen = random.sample(pairs, round(_NEIGHBOURS_PER_PAIR * len(pairs)))
    notes = [random.choice((pair.old, pair.new)) for pair in chosen]
    neighbours = []
    for pair, note, cosines in zip(chosen, notes, embed(notes) @ embed(olds).T, strict=True):
        cosines[olds.index(pair.old)] = -1
        cosines[cosines > _NEAREST_COSINE] = -1
        neighbours.append(Example(olds[cosines.argmax()], note, False, "neighbours"))
    return neighbours
