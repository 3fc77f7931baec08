"""A suite folder, and the measures taken on it."""

import json
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from devtools import postgres


@dataclass(frozen=True)
class Suite:
    folder: Path

    def rows(self, name: str) -> list[dict]:
        path = self.folder / f"{name}.jsonl"
        if not path.exists():
            return []
        with path.open(encoding="utf-8") as lines:
            return [json.loads(line) for line in lines if line.strip()]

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
