"""Large ledgers for timing. Entries go through the real import, and their vectors are made up."""

import json
import random
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import apsw
import numpy as np

from benchmarks.suite import Suite
from brainconnect import Brain
from brainconnect.core.config.settings import EmbedSettings
from brainconnect.core.ledger import conflicts
from brainconnect.core.search import model_files, vectors
from brainconnect.core.search.arrays import to_unit_length
from brainconnect.core.search.encoder import Encoded
from brainconnect.core.search.onnx_encoder import OnnxEncoder
from brainconnect.core.search.terms import index_terms
from brainconnect.core.store.sqlite import SqliteStore

SUITE = Suite(Path(__file__).with_name("suites") / "developer")
_NAMES = 5_000


def texts(seed: int) -> Iterator[str]:
    """Halves of two real facts around a made-up name, so words are as common as in real text."""
    chance = random.Random(seed)
    facts = [memory["text"].split() for memory in SUITE.rows("memories")]
    while True:
        one, other = chance.sample(facts, 2)
        names = [f"svc{chance.randrange(_NAMES)}" for _ in range(2)]
        yield " ".join([names[0], *one[: len(one) // 2], names[1], *other[len(other) // 2 :]])


def build(home: Path, size: int) -> None:
    """Make a ledger of trusted facts, in which nothing waits for a background process.

    The facts are not compared with each other. Each has hundreds of near twins, so that would take
    most of the time.
    """
    home.mkdir(parents=True)
    config, rows = home / "config.toml", home / "rows.jsonl"
    config.write_text("[embed]\nenabled = false\n[judge]\nenabled = false\n", encoding="utf-8")
    lines = (json.dumps({"text": text}) + "\n" for text in islice(texts(seed=0), size))
    rows.write_text("".join(lines), encoding="utf-8")
    with (
        Brain(home, db=home / "ledger.db", scope="global") as brain,
        patch.object(conflicts, "find_nearby", lambda *_: []),
    ):
        brain.import_path(rows, promote=True)
    rows.unlink()
    store = SqliteStore(home / "ledger.db")
    with store.write() as tx:
        tx.query("DELETE FROM unjudged", {})
    vectors.embed_all(store, _WordBag(), lambda _: None, openings_first=False)
    store.close()
    config.unlink()


def multiply(original: Path, home: Path, times: int) -> None:
    """A ledger of several copies of another's entries and search indexes, without their history."""
    shutil.copytree(original, home)
    with closing(apsw.Connection(str(home / "ledger.db"))) as db, db:
        last = db.execute("SELECT max(id) FROM entries").get
        last_vector = db.execute("SELECT max(id) FROM vectors").get
        columns = ", ".join(
            row[1] for row in db.execute("PRAGMA table_info(entries)").fetchall()[1:]
        )
        terms = [
            (i, " ".join(index_terms(text)))
            for i, text in db.execute("SELECT id, text FROM entries")
        ]
        for copy in range(1, times):
            shift, vector_shift = copy * last, copy * last_vector
            db.execute(
                f"""INSERT INTO entries SELECT id + {shift}, {columns}
                    FROM entries WHERE id <= {last};
                INSERT INTO token_signs
                    SELECT entry_id + {shift}, signs FROM token_signs WHERE entry_id <= {last};
                INSERT INTO vectors SELECT id + {vector_shift}, entry_id + {shift}, vector
                    FROM vectors WHERE id <= {last_vector};
                INSERT INTO sketches SELECT id + {vector_shift}, entry_id + {shift}, bits
                    FROM sketches WHERE id <= {last_vector}"""
            )
            rows = ((entry_id + shift, text) for entry_id, text in terms)
            db.executemany("INSERT INTO entry_terms (rowid, terms) VALUES (?, ?)", rows)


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
        return [
            Encoded(to_unit_length(tokens.mean(axis=0, keepdims=True)), tokens) for tokens in stacks
        ]
