"""What an agent waits for: python -m benchmarks.speed SUITE

It times a recall through MCP beside mem0's, hooks and commands with and without a running
`mcp serve`, and that server's start. Rivals take turns, so that a busy moment slows them alike.
"""

import argparse
import asyncio
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks import commands, synthetic
from benchmarks.baselines import K, Mem0
from benchmarks.retrieval import connect
from benchmarks.suite import Suite, print_table, recall_at
from brainconnect import Brain
from brainconnect.mcp.openings import CAPABILITIES_KEY, VERSION_KEY

_PROGRAM = str(Path(sys.executable).with_name("brainconnect"))
_WARM_UP = 20
# Each system answers this many in a row, as switching at every question would empty the caches.
_TURN = 10
_ENVELOPE = {"_meta": {VERSION_KEY: "2026-07-28", CAPABILITIES_KEY: {}}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--questions", type=int, default=200, help="Taken evenly from the suite.")
    parser.add_argument("--runs", type=int, default=21, help="Of each whole process.")
    parser.add_argument("--keep", type=Path, help="Keep the ledgers in this folder, for reuse.")
    parser.add_argument("--without-mem0", action="store_true")
    arguments = parser.parse_args()
    suite = Suite(arguments.suite)
    questions = suite.rows("questions")
    questions = questions[:: max(1, len(questions) // arguments.questions)][: arguments.questions]
    with tempfile.TemporaryDirectory() as scratch:
        homes = (arguments.keep or Path(scratch)).absolute()
        if arguments.runs:
            # The prompt hook gives only facts, and a suite may hold nothing but conversations.
            prompts = [row for row in synthetic.SUITE.rows("prompts") if row["evidence"]]
            home = _load(synthetic.SUITE, homes)
            print_table(_time_processes(home, Path(scratch), prompts[: arguments.runs]))
        home = _load(suite, homes)
        mem0 = None if arguments.without_mem0 else Mem0(Path(scratch, "mem0"))
        if mem0:
            mem0.add(suite.rows("memories"))
        print_table(asyncio.run(_time_recalls(home, mem0, questions)))
        if mem0:
            mem0.close()


def _load(suite: Suite, homes: Path) -> Path:
    """Return a home whose ledger holds the suite."""
    home = homes / suite.folder.name
    if not home.exists():
        with Brain(home, db=home / "ledger.db", scope="global") as brain:
            brain.init()
            brain.import_path(suite.folder / "memories.jsonl", promote=True)
    return home


async def _time_recalls(home: Path, mem0: Mem0 | None, questions: list[dict]) -> list[dict]:
    """The whole round trip as the SDK's client sees it, against a call of mem0 in this process."""
    answers, seconds = defaultdict(list), defaultdict(list)
    async with connect(home) as client:

        async def ours(question: dict) -> list[str]:
            arguments = {"query": question["question"], "scopes": [question["scope"]], "k": K}
            result = await client.call_tool("brain_recall", arguments)
            return [item["external_id"] for item in result.structured_content["items"]]

        async def theirs(question: dict) -> list[str]:
            return mem0.search(question)

        systems = {"BrainConnect, MCP": ours} | ({mem0.name: theirs} if mem0 else {})
        asked = questions[:_WARM_UP] + questions
        for first in range(0, len(asked), _TURN):
            for name, search in systems.items():
                for question in asked[first : first + _TURN]:
                    started = time.perf_counter()
                    answers[name].append(await search(question))
                    seconds[name].append(time.perf_counter() - started)
    count = len(questions)
    medians = {name: statistics.median(times[-count:]) for name, times in seconds.items()}
    return [
        {
            "system": name,
            f"recall@{K}": recall_at(K, questions, answers[name][-count:]),
            "median ms": 1000 * median,
            "times ours": f"{median / medians['BrainConnect, MCP']:.1f}",
        }
        for name, median in medians.items()
    ]


def _time_processes(home: Path, scratch: Path, prompts: list[dict]) -> list[dict]:
    """Each prompt is asked in a repository, with no server and then beside a new one."""
    environment = commands.environment(home)
    # An installed package has its bytecode.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    options = {"cwd": scratch / "repository", "env": environment}
    subprocess.run(["git", "init", "-q", options["cwd"]], check=True)
    seconds = defaultdict(list)

    def run(name: str, words: list[str], given: str = "") -> bytes:
        started = time.perf_counter()
        done = subprocess.run(
            words, input=given.encode(), capture_output=True, check=True, **options
        )
        seconds[name].append(time.perf_counter() - started)
        return done.stdout

    def ask(row: dict, state: str) -> list[bytes]:
        payload = {"prompt": row["prompt"], "session_id": str(time.time_ns())}
        hook = [_PROGRAM, "hook", "user-prompt-submit"]
        return [
            run(f"the prompt hook, {state}", hook, json.dumps(payload)),
            run(f"recall, {state}", [_PROGRAM, "recall", row["prompt"]]),
        ]

    for row in prompts:
        scope = ["git", "config", "brainconnect.scope", row["scope"]]
        subprocess.run(scope, check=True, **options)
        run("python -c pass", [sys.executable, "-c", "pass"])
        alone = ask(row, "alone")
        started = time.perf_counter()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([_PROGRAM, "mcp", "serve"], **pipes, **options) as server:
            _request(server, "server/discover")
            _request(server, "tools/list")
            seconds["mcp serve, until its tools are listed"].append(time.perf_counter() - started)
            _request(server, "tools/call", name="brain_recall", arguments={"query": "hello"})
            seconds["mcp serve, until its first recall"].append(time.perf_counter() - started)
            assert ask(row, "beside mcp serve") == alone, row
    return [
        {"process": name, "median ms": 1000 * statistics.median(times)}
        for name, times in seconds.items()
    ]


def _request(server: subprocess.Popen, method: str, **params: object) -> None:
    request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params | _ENVELOPE}
    server.stdin.write(json.dumps(request).encode() + b"\n")
    server.stdin.flush()
    assert "result" in json.loads(server.stdout.readline())


if __name__ == "__main__":
    main()
