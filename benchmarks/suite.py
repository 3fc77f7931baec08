"""A suite folder, and the measures taken on it."""

import gzip
import json
import re
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from devtools import postgres

PARTS = ("all", "tuning", "held-out")
_SPEAKER = re.compile(r"\A\w+: ")


@dataclass(frozen=True)
class Suite:
    folder: Path
    # Every third question is held out, and the others are for tuning.
    part: str = "all"
    # If given, only the questions of this category are asked.
    category: str | None = None
    # Whether the turns of a conversation keep their "user: " or "Name: ".
    with_speakers: bool = True

    def rows(self, name: str) -> list[dict]:
        """The lines of one of its files, which may be gzipped, as far as they are to be used."""
        rows = self._read(name)
        if name == "questions":
            return [row for number, row in enumerate(rows, 1) if self._is_asked(number, row)]
        if name == "memories" and (questions := self.rows("questions")):
            scopes = {"global", *(question["scope"] for question in questions)}
            return [self._prepare(row) for row in rows if row["scope"] in scopes]
        return rows

    def write_memories(self, folder: Path) -> Path:
        """Write the memories that its questions can see to a file for `import`, and return that."""
        path = folder / "memories.jsonl"
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in self.rows("memories"))
        path.write_text("".join(lines), encoding="utf-8")
        return path

    def _read(self, name: str) -> list[dict]:
        for suffix, open_file in ((".jsonl", open), (".jsonl.gz", gzip.open)):
            if (path := self.folder / f"{name}{suffix}").exists():
                with open_file(path, "rt", encoding="utf-8") as lines:
                    return [json.loads(line) for line in lines if line.strip()]
        return []

    def _is_asked(self, number: int, question: dict) -> bool:
        part = "tuning" if number % 3 else "held-out"
        return self.part in ("all", part) and self.category in (None, question.get("category"))

    def _prepare(self, memory: dict) -> dict:
        if self.with_speakers or "thread" not in memory:
            return memory
        return memory | {"text": _SPEAKER.sub("", memory["text"])}

    @property
    def has_documents(self) -> bool:
        """Whether its questions are about Markdown files, and not about rows of memories."""
        return any("answer" in row and "file" in row for row in self.rows("questions"))

    @property
    def has_questions_or_pairs(self) -> bool:
        return bool(self.rows("questions") or self.rows("pairs"))


def default_suites() -> list[Suite]:
    """The sentence suites beside these belong to `benchmarks.transcripts`."""
    suites = map(Suite, sorted(Path(__file__).with_name("suites").glob("*/")))
    return [suite for suite in suites if suite.has_questions_or_pairs]


def recall_at(k: int, questions: Sequence[dict], answers: Sequence[Sequence[str]]) -> float:
    """The share of a question's evidence among the first k results, over answerable questions."""
    return statistics.mean(
        len(set(question["evidence"]) & set(answer[:k])) / len(set(question["evidence"]))
        for question, answer in zip(questions, answers, strict=True)
        if question["evidence"]
    )


def timed(work: Callable, inputs: Iterable) -> tuple[list, float]:
    """Each input's result, and the median milliseconds that one took."""
    results, times = [], []
    for one in inputs:
        start = time.perf_counter()
        results.append(work(one))
        times.append(1000 * (time.perf_counter() - start))
    return results, statistics.median(times)


def print_table(rows: Sequence[dict]) -> None:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    print("| " + " | ".join(columns) + " |\n|" + "---|" * len(columns))
    for row in rows:
        print("| " + " | ".join(_cell(row.get(name, "")) for name in columns) + " |")
    print(flush=True)


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:.3f}" if value <= 1 else f"{value:.1f}" if value < 100 else f"{value:,.0f}"


@contextmanager
def new_database(is_wanted: bool) -> Iterator[str | None]:
    """The URL of an empty PostgreSQL database, which goes when the block ends."""
    if not is_wanted:
        yield None
    elif not postgres.is_installed():
        raise SystemExit(f"This {postgres.HOW_TO_GET_IT}.")
    else:
        with postgres.Cluster() as cluster:
            yield cluster.new_database()
