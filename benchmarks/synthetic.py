"""Large ledgers for timing. Entries go through the real import; only their vectors are made up."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.suite import Suite
from brainconnect import Brain
from brainconnect.domain.settings import EmbedSettings
from brainconnect.search import model_files, vectors
from brainconnect.search.encoder import Encoded, unit
from brainconnect.search.onnx_encoder import OnnxEncoder
from brainconnect.store.sqlite import SqliteStore

SUITE = Suite(Path(__file__).with_name("suites") / "developer")
_ROWS_PER_FILE = 100_000
_NAMES = 5_000


def texts(seed: int) -> Iterator[str]:
    """Halves of two real facts around a made-up name, so words are as common as in real text."""
    chance = random.Random(seed)
    facts = [memory["text"].split() for memory in SUITE.rows("memories")]
    while True:
        one, other = chance.sample(facts, 2)
        names = [f"svc{chance.randrange(_NAMES)}" for _ in range(2)]
        yield " ".join([names[0], *one[: len(one) // 2], names[1], *other[len(other) // 2 :]])


def build(home: Path, size: int, kind: str) -> None:
    home.mkdir(parents=True)
    config = home / "config.toml"
    config.write_text("[embed]\nenabled = false\n", encoding="utf-8")
    endless = texts(seed=0)
    with Brain(home, db=home / "ledger.db", scope="global") as brain:
        for start in range(0, size, _ROWS_PER_FILE):
            rows = home / f"rows-{start}.jsonl"
            batch = islice(endless, min(_ROWS_PER_FILE, size - start))
            rows.write_text(
                "".join(json.dumps({"text": t, "kind": kind}) + "\n" for t in batch), "utf-8"
            )
            brain.import_path(rows, promote=True)
            rows.unlink()
    store = SqliteStore(home / "ledger.db")
    vectors.embed_all(store, _WordBag(), lambda _: None)
    store.close()
    config.unlink()


class _WordBag:
    """Passes for the real model, and is a hundred times faster: each word has one fixed vector."""

    def __init__(self) -> None:
        model_files.download(EmbedSettings())
        self._real = OnnxEncoder(model_files.locate(EmbedSettings()))
        self.name, self.probe = self._real.name, self._real.probe
        self._known: dict[str, np.ndarray] = {}

    def encode(self, batch: Sequence[str], patience: float) -> list[Encoded]:
        split = [re.findall(r"\w+|[^\w\s]", text) for text in batch]
        if new := list({word for words in split for word in words} - self._known.keys()):
            encoded = self._real.encode(new, patience)
            self._known |= {word: one.windows[0] for word, one in zip(new, encoded, strict=True)}
        stacks = (np.array([self._known[word] for word in words]) for words in split)
        return [Encoded(unit(tokens.mean(axis=0, keepdims=True)), tokens) for tokens in stacks]
