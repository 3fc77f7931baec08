"""Reading conversation logs: python -m benchmarks.transcripts [sentences | sizes] [--mb 200]"""

import argparse
import json
import random
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from benchmarks import commands
from benchmarks.suite import print_table
from brainconnect.features.transcripts.durable_sentences import find_durable_sentences
from brainconnect.features.transcripts.message_text import TURN_BYTES

SUITES = Path(__file__).parent / "suites"
_WORDS = """the parser cache request handler returns value config module test build queue worker
retry index column migration token route schema client server branch error field reads writes
before after with from into when because""".split()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["sentences", "sizes"])
    parser.add_argument("--mb", type=int, default=200)
    parser.add_argument("--ledger", type=Path, help="Start from a copy of this ledger.db.")
    parser.add_argument("--shape", action="append", choices=SHAPES, help="Default: all.")
    arguments = parser.parse_args()
    if arguments.part != "sizes":
        print_table([scored(half) for half in ("tuning", "held-out")])
    if arguments.part != "sentences":
        shapes, size = arguments.shape or SHAPES, arguments.mb * 1_000_000
        print_table([row for shape in shapes for row in _timed(shape, size, arguments.ledger)])


def scored(half: str) -> dict:
    lines = (SUITES / f"sentences-{half}" / "sentences.jsonl").read_text("utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    proposed = [row for row in rows if find_durable_sentences(row["text"], row["speaker"])]
    right, wanted = (sum(row["durable"] for row in some) for some in (proposed, rows))
    return {
        "half": half,
        "sentences": len(rows),
        "precision": f"{right / len(proposed):.2f} ({right}/{len(proposed)})",
        "recall": f"{right / wanted:.2f} ({right}/{wanted})",
    }


def _timed(shape: str, size: int, ledger: Path | None) -> Iterator[dict]:
    """Whole commands, without embedding, which takes as long as for any import."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        (scratch / "home").mkdir()
        (scratch / "home" / "config.toml").write_text("[embed]\nenabled = false\n")
        if ledger:
            shutil.copy(ledger, scratch / "home" / "ledger.db")
            commands.run(scratch / "home", "health")
        with (scratch / "log.jsonl").open("w", encoding="utf-8") as log:
            SHAPES[shape](log, size, random.Random(0))
        status = int(shape == "typed-line" and size >= TURN_BYTES)
        for run in ("first", "again"):
            words = ("ingest-sessions", "log.jsonl", "--scope", "repo:bench")
            report, seconds, megabytes = commands.run(scratch / "home", *words, statuses=(status,))
            yield {
                "log": shape,
                "MB": round((scratch / "log.jsonl").stat().st_size / 1e6),
                "run": run,
                "seconds": f"{seconds:.1f}",
                "peak MB": megabytes,
                "episodes": report["episodes"],
                "proposals": len(report["proposals"]),
            }


def _conversation(log: TextIO, size: int, chance: random.Random) -> None:
    """A prompt, three tool results and an answer, over and over."""
    outputs = [_prose(chance, 2_000) for _ in range(20)]
    while log.tell() < size:
        rule = f"We deploy service{chance.randrange(10**6)} on Tuesdays. "
        log.write(_record("user", (rule if chance.random() < 0.05 else "") + _prose(chance, 30)))
        for output in chance.sample(outputs, 3):
            log.write(_record("user", [{"type": "tool_result", "content": output}]))
        log.write(_record("assistant", [{"type": "text", "text": _prose(chance, 150)}]))


def _tool_line(log: TextIO, size: int, chance: random.Random) -> None:
    _one_line(log, size, chance, [{"type": "tool_result", "content": "@"}])


def _typed_line(log: TextIO, size: int, chance: random.Random) -> None:
    _one_line(log, size, chance, "@")


def _long_turns(log: TextIO, size: int, chance: random.Random) -> None:
    """The most speech that a log can hold, which is the slowest. So it is a tenth of the size."""
    while log.tell() < size // 10:
        log.write(_record("user", _prose(chance, 140_000)))


def _one_line(log: TextIO, size: int, chance: random.Random, content: object) -> None:
    opening, closing = _record("user", content).split("@")
    log.write(opening)
    while log.tell() < size:
        log.write(json.dumps(_prose(chance, 10_000))[1:-1])
    log.write(closing + _record("user", "We release on Tuesdays."))


def _prose(chance: random.Random, words: int) -> str:
    return "".join(" ".join(chance.choices(_WORDS, k=10)) + ".\n" for _ in range(words // 10))


def _record(speaker: str, content: object) -> str:
    record = {"type": speaker, "uuid": str(uuid.uuid4()), "sessionId": "bench"}
    message = {"role": speaker, "content": content}
    return json.dumps(record | {"timestamp": "2025-06-01T12:00:00Z", "message": message}) + "\n"


SHAPES = {
    "conversation": _conversation,
    "tool-line": _tool_line,
    "typed-line": _typed_line,
    "long-turns": _long_turns,
}

if __name__ == "__main__":
    main()
