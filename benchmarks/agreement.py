"""How often the sign-bit shortlist agrees with exact search: python -m benchmarks.agreement SUITE

All of a suite's memories go into one scope, with their real vectors.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from benchmarks.suite import Suite, print_table
from brainconnect import Brain
from brainconnect.search import shortlist


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument(
        "--ledger", type=Path, help="Use this home as it is, and only the questions."
    )
    arguments = parser.parse_args()
    suite = Suite(arguments.suite)
    questions = [row["question"] for row in suite.rows("questions")]
    with tempfile.TemporaryDirectory() as scratch:
        home = arguments.ledger or Path(scratch)
        with Brain(home, db=home / "ledger.db", scope="global") as brain:
            if not arguments.ledger:
                rows = [json.dumps(row | {"scope": "global"}) for row in suite.rows("memories")]
                (home / "rows.jsonl").write_text("\n".join(rows), encoding="utf-8")
                brain.import_path(home / "rows.jsonl", promote=True)
            size = brain.health().ledger["claims_promoted"]
            print_table(
                [
                    {"entries": size} | _agreement(brain, questions, mode)
                    for mode in ("semantic", "hybrid")
                ]
            )


def _agreement(brain: Brain, questions: list[str], mode: str) -> dict:
    def top_ten(exact_up_to: int) -> list[list[int]]:
        shortlist.EXACT_UP_TO = exact_up_to
        return [[hit.id for hit in brain.search(q, mode=mode, limit=10).results] for q in questions]

    pairs = list(zip(top_ten(0), top_ten(10**9), strict=True))
    return {
        "ranking": mode,
        "same top ten": statistics.mean(len(set(a) & set(b)) / len(b) for a, b in pairs),
        "same first": statistics.mean(float(a[0] == b[0]) for a, b in pairs),
    }


if __name__ == "__main__":
    main()
