"""The two systems that BrainConnect is run beside. Both get the same encoder as it has."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import apsw
import numpy as np

from brainconnect.core.config.settings import EmbedSettings
from brainconnect.core.search import model_files, terms
from brainconnect.core.search.arrays import to_unit_length
from brainconnect.core.search.onnx_encoder import OnnxEncoder

K = 10


class Embedder:
    """One vector for each text, with the interface that mem0 expects."""

    def __init__(self) -> None:
        model_files.download(EmbedSettings())
        self._encoder = OnnxEncoder(model_files.locate(EmbedSettings()))

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        return self.embed_batch([text])[0]

    def embed_batch(self, texts: list[str], memory_action: str | None = None) -> list[list[float]]:
        return [
            to_unit_length(one.windows.mean(axis=0)).tolist()
            for one in self._encoder.encode(texts, 0)
        ]


class PlainFusion:
    """FTS5's BM25 and cosine similarity, joined by reciprocal rank fusion."""

    def __init__(self, folder: Path) -> None:
        self._embedder = Embedder()
        self._db = apsw.Connection(str(folder / "plain.db"))

    def add(self, memories: list[dict]) -> None:
        self._ids = [memory["id"] for memory in memories]
        self._scopes = np.array([memory["scope"] for memory in memories])
        self._vectors = np.float32(self._embedder.embed_batch([m["text"] for m in memories]))
        with self._db:
            self._db.execute(
                "CREATE VIRTUAL TABLE t USING fts5 (text, scope UNINDEXED, tokenize=porter)"
            )
            rows = [(n, memory["text"], memory["scope"]) for n, memory in enumerate(memories)]
            self._db.executemany("INSERT INTO t (rowid, text, scope) VALUES (?, ?, ?)", rows)

    def search(self, question: dict) -> list[str]:
        fused: dict[int, float] = {}
        for ranking in (self._keyword_rows(question), self._vector_rows(question)):
            for rank, row in enumerate(ranking, start=1):
                fused[row] = fused.get(row, 0) + 1 / (60 + rank)
        return [self._ids[row] for row in sorted(fused, key=fused.get, reverse=True)[:K]]

    def by_keyword(self, question: dict) -> list[str]:
        return [self._ids[row] for row in self._keyword_rows(question)[:K]]

    def by_vector(self, question: dict) -> list[str]:
        return [self._ids[row] for row in self._vector_rows(question)[:K]]

    def _keyword_rows(self, question: dict) -> list[int]:
        words = "".join(c if c.isalnum() else " " for c in question["question"].lower()).split()
        match = " OR ".join(f'"{word}"' for word in words if word not in terms.STOP_WORDS) or '""'
        sql = (
            "SELECT rowid FROM t WHERE t MATCH ? AND scope IN (?, 'global') ORDER BY rank LIMIT 100"
        )
        return [row for (row,) in self._db.execute(sql, (match, question["scope"]))]

    def _vector_rows(self, question: dict) -> list[int]:
        rows = np.flatnonzero(np.isin(self._scopes, [question["scope"], "global"]))
        cosines = self._vectors[rows] @ np.float32(self._embedder.embed(question["question"]))
        return rows[np.argsort(-cosines)[:100]].tolist()


class Mem0:
    """`mem0ai` at its best, with spaCy and BM25, and with its embedded Qdrant store on disk.

    It has no language model, and its telemetry is off.
    """

    def __init__(self, folder: Path) -> None:
        has_model = find_spec("en_core_web_sm") is not None
        self.name = "mem0, spaCy and BM25" if has_model else "mem0 WITHOUT spaCy"
        if not has_model:
            print(
                "**mem0 is not at its best**: spaCy's English model is missing, so it is quicker "
                "and finds less. Speed, in docs/benchmarks.md, says how to add the model.\n"
            )
            # Otherwise mem0 would download the model, and install it here.
            sys.modules["spacy"] = None
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder))
        from fastembed import SparseTextEmbedding
        from mem0 import Memory

        # mem0 insists on building both clients. With infer=False and our embedder it calls neither.
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        store = {"path": str(folder / "qdrant"), "embedding_model_dims": 384, "on_disk": True}
        self._memory = Memory.from_config(
            {
                "llm": unused,
                "embedder": unused,
                "vector_store": {"provider": "qdrant", "config": store},
                "history_db_path": str(folder / "history.db"),
            }
        )
        self._memory.embedding_model = Embedder()
        # The same encoder as mem0's own, less the one file that it would download: its stop words.
        # mem0 has taken spaCy's out of the text by then.
        self._memory.vector_store._bm25_encoder = SparseTextEmbedding(
            "Qdrant/bm25", cache_dir=str(folder), specific_model_path=str(folder), stopwords=set()
        )

    def add(self, memories: list[dict]) -> None:
        for memory in memories:
            metadata = {"external_id": memory["id"]}
            self._memory.add(
                memory["text"], user_id=memory["scope"], metadata=metadata, infer=False
            )
        self._has_global = any(memory["scope"] == "global" for memory in memories)

    def search(self, question: dict) -> list[str]:
        scopes = {question["scope"], "global"} if self._has_global else {question["scope"]}
        found = [
            result
            for scope in scopes
            for result in self._memory.search(
                question["question"], filters={"user_id": scope}, top_k=K, threshold=0.0
            )["results"]
        ]
        found.sort(key=lambda result: -result["score"])
        return [result["metadata"]["external_id"] for result in found[:K]]

    def close(self) -> None:
        self._memory.vector_store.client.close()
