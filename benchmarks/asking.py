"""How well and how fast `ask` finds concepts: python -m benchmarks.asking [--scale]"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import commands
from benchmarks.suite import print_table, timed
from brainconnect import Brain

ROOT = Path(__file__).parent.parent
QUESTIONS = ROOT / "benchmarks" / "suites" / "code-questions.jsonl"
ASKED_COMMIT = "3189b9b"
SCOPE = "project:asked"
FILES, FUNCTIONS = 2_000, 24


def ranking(brain: Brain) -> list[dict]:
    questions = [json.loads(line) for line in QUESTIONS.read_text("utf-8").splitlines()]
    rows = []
    for mode, label in (("hybrid", "with the model"), ("exact", "without it")):
        for held_out in (False, True):
            ranks = [_rank(brain, one, mode) for one in questions if one["held_out"] == held_out]
            hits = {f"hit@{k}": f"{sum(r <= k for r in ranks)} of {len(ranks)}" for k in (1, 5)}
            rows.append({"ask": label, "questions": "held out" if held_out else "tuning", **hits})
    return rows


def speed(brain: Brain, home: str) -> list[dict]:
    def seconds(call) -> str:
        return f"{timed(lambda _: call(), range(5))[1] / 1000:.2f}"

    def command(*words: str) -> None:
        commands.run(Path(home), *words, "--scope", SCOPE)

    question, total = "where is a failed request retried?", brain.graph_summary()
    calls = {
        "ask, in a running process": lambda: brain.ask(question),
        "neighbors, in a running process": lambda: brain.neighbors("module7.py"),
        "the command ask": lambda: command("ask", question),
        "the command ask --mode exact": lambda: command("ask", question, "--mode", "exact"),
    }
    heading = f"{total.concepts:,} concepts, {total.edges:,} edges"
    return [{heading: name, "median seconds": seconds(call)} for name, call in calls.items()]


def write_code(folder: Path) -> None:
    """Functions that each call two others, documented with the words of our own manual."""
    words = [word for word in (ROOT / "README.md").read_text("utf-8").split() if word.isalpha()]
    chance = random.Random(0)
    for file in range(FILES):
        names = [f"{chance.choice(words).lower()}_{file}_{n}" for n in range(FUNCTIONS)]
        functions = (
            f'def {name}():\n    """{" ".join(chance.sample(words, 9))}."""\n'
            f"    {names[n - 1]}()\n    {names[n - 2]}()\n"
            for n, name in enumerate(names)
        )
        imported = f"import module{chance.randrange(FILES)}\n"
        (folder / f"module{file}.py").write_text(imported + "".join(functions), "utf-8")


def unpack_release(folder: Path) -> None:
    """Write out the commit that the questions are about, so that moving our code changes none."""
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", ASKED_COMMIT])
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)


def _rank(brain: Brain, question: dict, mode: str) -> int:
    asked = brain.ask(question["question"], mode=mode)
    if asked.mode != mode or asked.warnings:
        sys.exit(f"{question['question']}: {asked.warnings}")
    places = [{one.concept.id, one.concept.path} for one in asked.matches]
    return next((n for n, one in enumerate(places, 1) if one & {*question["evidence"]}), 99)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", action="store_true", help="Time it on 50,000 concepts.")
    scale = parser.parse_args().scale
    with (
        tempfile.TemporaryDirectory() as home,
        tempfile.TemporaryDirectory() as code,
        Brain(home, db=Path(home, "ledger.db"), scope=SCOPE) as brain,
    ):
        brain.init()
        if scale:
            write_code(Path(code))
        else:
            unpack_release(Path(code))
        brain.learn(code, scope=SCOPE)
        brain.embed_concepts()
        print_table(speed(brain, home) if scale else ranking(brain))


if __name__ == "__main__":
    main()
