"""Recall quality, import rate and warm latency on one suite, beside the baselines."""

import asyncio
import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest import mock

from mcp import Client, StdioServerParameters

from benchmarks import commands
from benchmarks.baselines import K, Mem0, PlainFusion
from benchmarks.suite import Suite, recall_at, timed
from brainconnect import Brain, Pack
from brainconnect.core.search.reembedding import Reembedding

_WARM_UP = 20
# How many conversations are looked at, and how many results are read to find that many.
_CONVERSATIONS = 5
_TURNS = 50

# Given a question and a limit, the ids of the best memories.
Search = Callable[[dict, int], list[str]]


# Questions are asked as at the moment when an import ends, so its background work must not start.
@mock.patch.object(Reembedding, "wake", lambda _: None)
def measure(
    suite: Suite,
    scratch: Path,
    *,
    with_mem0: bool,
    ranking_only: bool = False,
    model: str | None = None,
    postgres_url: str | None = None,
) -> tuple[list[dict], dict | None]:
    """A row for each system, and how well a weak match tells the unanswerable questions."""
    memories, questions = suite.rows("memories"), suite.rows("questions")
    file = suite.write_memories(scratch)
    kilobytes = sum(len(memory["text"].encode()) for memory in memories) / 1000

    def row(name: str, search: Callable[[dict], list[str]], **others) -> dict:
        timed(search, questions[:_WARM_UP])
        answers, median = timed(search, questions)
        return _quality(name, questions, answers) | {"median ms": median, **others}

    def our_row(name: str, search: Search, **others) -> dict:
        conversations = _find_conversations(search, memories, questions)
        return row(name, lambda question: search(question, K), **conversations, **others)

    def rate(add, *arguments, **options) -> dict:
        start = time.process_time()
        seconds = timed(lambda _: add(*arguments, **options), [0])[1] / 1000
        return {
            "imported a second": len(memories) / seconds,
            "kB a second": kilobytes / seconds,
            "kB a CPU second": kilobytes / (time.process_time() - start),
        }

    def ours(name: str, brain: Brain) -> dict:
        brain.init()
        imported = rate(brain.import_path, file, promote=True)
        return our_row(name, partial(_recall_ids, brain), **imported)

    database = scratch / "ledger.db"
    if model:
        (scratch / "config.toml").write_text(f"[embed]\nmodel = {json.dumps(model)}\n")
    with Brain(scratch, db=database, scope="global") as brain:
        rows = [ours("BrainConnect, Python", brain)]
        weakness = _weakness(questions, [_recall(brain, question, K) for question in questions])
        names = {claim.id: claim.external_id for claim in brain.claims(limit=None)}
        by_meaning = partial(_search_by_meaning, brain, names)
        rows.append(our_row("BrainConnect, vectors alone", by_meaning))
    with Brain(_make_home_without_model(scratch), db=database, scope="global") as brain:
        rows.append(our_row("BrainConnect, keywords alone", partial(_recall_ids, brain)))
    if postgres_url:
        with Brain(scratch, db=postgres_url, scope="global") as brain:
            rows.append(ours("BrainConnect, PostgreSQL", brain))
    if ranking_only:
        return rows, weakness

    answers, median = asyncio.run(_through_mcp(scratch, questions))
    rows.insert(0, _quality("BrainConnect, MCP", questions, answers) | {"median ms": median})
    plain = PlainFusion(scratch)
    imported = rate(plain.add, memories)
    rows += [
        row("BM25 + vectors, rank fusion", plain.search, **imported),
        row("Plain BM25", plain.by_keyword),
        row("Plain vectors", plain.by_vector),
    ]
    if with_mem0:
        mem0 = Mem0(scratch / "mem0")
        imported = rate(mem0.add, memories)
        rows.append(row("mem0", mem0.search, **imported))
        mem0.close()
    return rows, weakness


def _recall(brain: Brain, question: dict, limit: int) -> Pack:
    # A question that says "last week" means the week before it was asked.
    as_of = question.get("asked_at")
    return brain.recall(question["question"], scopes=question["scope"], limit=limit, as_of=as_of)


def _recall_ids(brain: Brain, question: dict, limit: int) -> list[str]:
    return [item.external_id for item in _recall(brain, question, limit).items]


def _search_by_meaning(brain: Brain, names: dict, question: dict, limit: int) -> list[str]:
    found = brain.search(
        question["question"], scopes=question["scope"], mode="semantic", limit=limit
    )
    return [names[f"claim_{hit.id}"] for hit in found.results]


def _make_home_without_model(scratch: Path) -> Path:
    home = scratch / "keywords"
    home.mkdir()
    (home / "config.toml").write_text("[embed]\nenabled = false\n")
    return home


def _quality(name: str, questions: list[dict], answers: list[list[str]]) -> dict:
    return {"system": name} | {f"recall@{k}": recall_at(k, questions, answers) for k in (K, 1)}


def _find_conversations(search: Search, memories: list[dict], questions: list[dict]) -> dict:
    """The share of questions with all their conversations among the first few, if any name some."""
    threads = {memory["id"]: memory.get("thread") for memory in memories}
    found = []
    for question in questions:
        if wanted := question.get("evidence_threads"):
            ranked = list(dict.fromkeys(threads[one] for one in search(question, _TURNS)))
            found.append(set(wanted) <= set(ranked[:_CONVERSATIONS]))
    return {f"all conversations in {_CONVERSATIONS}": sum(found) / len(found)} if found else {}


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
