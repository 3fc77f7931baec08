"""Recall quality, import rate and warm latency on one suite, beside the baselines."""

import asyncio
import statistics
import sys
import time
from pathlib import Path

from mcp import Client, StdioServerParameters

from benchmarks import commands
from benchmarks.baselines import K, Mem0, PlainFusion
from benchmarks.suite import Suite, recall_at, timed
from brainconnect import Brain, Pack

_WARM_UP = 20


def measure(
    suite: Suite, scratch: Path, *, with_mem0: bool, postgres_url: str | None = None
) -> tuple[list[dict], dict | None]:
    """A row for each system, and how well a weak match tells the unanswerable questions."""
    memories, questions = suite.rows("memories"), suite.rows("questions")

    def row(name: str, search, **others) -> dict:
        timed(search, questions[:_WARM_UP])
        answers, median = timed(search, questions)
        return _quality(name, questions, answers) | {"median ms": median, **others}

    def rate(add, *arguments, **options) -> dict:
        return {
            "imported a second": 1000
            * len(memories)
            / timed(lambda _: add(*arguments, **options), [0])[1]
        }

    def ours(name: str, database: Path | str) -> tuple[dict, list[Pack]]:
        with Brain(scratch, db=database, scope="global") as brain:
            brain.init()
            imported = rate(brain.import_path, suite.folder / "memories.jsonl", promote=True)

            def recall(question: dict) -> Pack:
                return brain.recall(question["question"], scopes=question["scope"], limit=K)

            found = row(name, lambda q: [item.external_id for item in recall(q).items], **imported)
            return found, [recall(question) for question in questions]

    in_python, packs = ours("BrainConnect, Python", scratch / "ledger.db")
    answers, median = asyncio.run(_through_mcp(scratch, questions))
    rows = [_quality("BrainConnect, MCP", questions, answers) | {"median ms": median}, in_python]
    if postgres_url:
        rows.append(ours("BrainConnect, PostgreSQL", postgres_url)[0])

    plain = PlainFusion(scratch)
    imported = rate(plain.add, memories)
    rows += [
        row("BM25 + vectors, rank fusion", plain.search, **imported),
        row("BM25 alone", plain.by_keyword),
        row("Vectors alone", plain.by_vector),
    ]
    if with_mem0:
        mem0 = Mem0(scratch / "mem0")
        imported = rate(mem0.add, memories)
        rows.append(row("mem0", mem0.search, **imported))
        mem0.close()
    return rows, _weakness(questions, packs)


def _quality(name: str, questions: list[dict], answers: list[list[str]]) -> dict:
    return {"system": name} | {f"recall@{k}": recall_at(k, questions, answers) for k in (K, 1)}


def connect(home: Path) -> Client:
    """The SDK's client of a new MCP server on a home's ledger."""
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "brainconnect", "mcp", "serve"],
        env=commands.environment(home),
    )
    return Client(server)


async def _through_mcp(home: Path, questions: list[dict]) -> tuple[list[list[str]], float]:
    """The whole round trip, as the SDK's client sees it over a pipe."""
    answers, times = [], []
    async with connect(home) as client:
        for question in questions[:_WARM_UP] + questions:
            arguments = {"query": question["question"], "scopes": [question["scope"]], "k": K}
            start = time.perf_counter()
            result = await client.call_tool("brain_recall", arguments)
            times.append(1000 * (time.perf_counter() - start))
            answers.append([item["external_id"] for item in result.structured_content["items"]])
    return answers[-len(questions) :], statistics.median(times[-len(questions) :])


def _weakness(questions: list[dict], packs: list[Pack]) -> dict | None:
    answerable = [
        pack for question, pack in zip(questions, packs, strict=True) if question["evidence"]
    ]
    others = [
        pack for question, pack in zip(questions, packs, strict=True) if not question["evidence"]
    ]
    if not others:
        return None

    def best(pack: Pack) -> float:
        return pack.strength or 0.0

    return {
        "unanswerable called weak": f"{sum(pack.weak for pack in others)} of {len(others)}",
        "answerable called weak": f"{sum(pack.weak for pack in answerable)} of {len(answerable)}",
        "AUC of strength": statistics.mean(
            (best(one) > best(other)) + (best(one) == best(other)) / 2
            for one in answerable
            for other in others
        )
        + 0.0,
    }
