"""How long a recall's MCP reply is, and whether it answers: python -m benchmarks.replies [SUITE]"""

import argparse
import asyncio
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from mcp.types import CallToolResult

from benchmarks import documents, retrieval
from benchmarks.suite import Suite, default_suites, print_table
from brainconnect import Brain

# The most that a recall gives when it is asked for no number.
_ALL = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", type=Path, help="Default: those in benchmarks/suites.")
    parser.add_argument("--keywords-only", action="store_true", help="Use no embedding model.")
    arguments = parser.parse_args()
    rows = []
    for suite in [*map(Suite, arguments.suites)] or default_suites():
        if suite.rows("questions"):
            with tempfile.TemporaryDirectory() as scratch:
                rows.append(measure(suite, Path(scratch), with_model=not arguments.keywords_only))
    print_table(rows)


def measure(suite: Suite, scratch: Path, *, with_model: bool = True) -> dict:
    """Ask each question as an agent does, and again for eight whole entries."""
    asked, short, whole = [], [], []
    for name, files, questions in _list_ledgers(suite, scratch):
        home = scratch / "replies" / name
        home.mkdir(parents=True)
        (home / "config.toml").write_text(f"[embed]\nenabled = {str(with_model).lower()}\n")
        with Brain(home, db=home / "ledger.db", scope="global") as brain:
            brain.import_path(files, promote=True)
        by_default, unabridged = asyncio.run(_ask(home, questions))
        asked += questions
        short += by_default
        whole += unabridged
    return {
        "replies": suite.folder.name,
        "median characters": _median_length(short),
        "with evidence": _share_answered(asked, short),
        "characters of eight whole entries": _median_length(whole),
        "with evidence among those": _share_answered(asked, whole),
    }


def _list_ledgers(suite: Suite, scratch: Path) -> Iterator[tuple[str, list[Path], list[dict]]]:
    """Yield a name, the files to import and the questions, for each ledger that a suite needs."""
    if suite.has_documents:
        yield from documents.list_projects(suite, scratch)
    else:
        yield "memories", [suite.write_memories(scratch)], suite.rows("questions")


async def _ask(home: Path, questions: list[dict]) -> tuple[list, list]:
    async with retrieval.connect(home) as client:

        async def recall(question: dict, **options: int) -> CallToolResult:
            where = {"query": question["question"], "scopes": [question.get("scope", "global")]}
            return await client.call_tool("brain_recall", where | options)

        short = [await recall(question) for question in questions]
        whole = [await recall(question, k=_ALL, budget=1_000_000) for question in questions]
    return short, whole


def _median_length(replies: list[CallToolResult]) -> int:
    return round(statistics.median(len(reply.content[0].text) for reply in replies))


def _share_answered(questions: list[dict], replies: list[CallToolResult]) -> str:
    """The share of the answerable questions whose reply has the answer, or an entry with it."""
    answered = []
    for question, reply in zip(questions, replies, strict=True):
        items = reply.structured_content["items"]
        if "answer" in question:
            answered.append(any(documents.holds(one["text"], question["answer"]) for one in items))
        elif question["evidence"]:
            answered.append(any(one["external_id"] in question["evidence"] for one in items))
    return documents.format_share(answered)


if __name__ == "__main__":
    main()
