"""How often the shortlist agrees with exact search: python -m benchmarks.agreement SUITE

All of a suite's memories go into one scope, with their real vectors.
"""

import argparse
import json
import statistics
import tempfile
from itertools import islice
from pathlib import Path

from benchmarks import synthetic
from benchmarks.suite import Suite, new_database, print_table, recall_at
from brainconnect import Brain
from brainconnect.core.search import shortlist


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--made-up", type=int, default=0, help="Add this many recombined facts.")
    parser.add_argument("--postgres", action="store_true", help="Measure HNSW on PostgreSQL too.")
    arguments = parser.parse_args()
    suite = Suite(arguments.suite)
    questions = suite.rows("questions")
    rows = [row | {"scope": "global"} for row in suite.rows("memories")]
    rows += [{"text": t, "kind": "episode"} for t in islice(synthetic.texts(0), arguments.made_up)]
    with tempfile.TemporaryDirectory() as scratch, new_database(arguments.postgres) as url:
        path = Path(scratch, "rows.jsonl")
        path.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
        with Brain(scratch, db=Path(scratch, "ledger.db"), scope="global") as brain:
            brain.import_path(path, promote=True)
            if url:
                brain.transfer(url)
        table = []
        for name, database in {"SQLite": Path(scratch, "ledger.db"), "PostgreSQL": url}.items():
            if database:
                with Brain(scratch, db=database, scope="global") as brain:
                    for mode in ("semantic", "hybrid"):
                        about = {"database": name, "entries": len(rows)}
                        table.append(about | _agreement(brain, questions, mode))
    print_table(table)


def _agreement(brain: Brain, questions: list[dict], mode: str) -> dict:
    def top_ten(exact_up_to: int) -> list[list[int]]:
        shortlist.EXACT_UP_TO = exact_up_to
        found = (brain.search(q["question"], mode=mode, limit=10) for q in questions)
        return [[hit.id for hit in hits.results] for hits in found]

    def evidence_found(answers: list[list[int]]) -> float:
        named = [[brain.claim(number).external_id for number in ids] for ids in answers]
        return recall_at(10, questions, named)

    approximate, exact = top_ten(0), top_ten(10**9)
    pairs = list(zip(approximate, exact, strict=True))
    return {
        "ranking": mode,
        "same top ten": statistics.mean(len(set(a) & set(b)) / len(b) for a, b in pairs),
        "same first": statistics.mean(float(a[0] == b[0]) for a, b in pairs),
        "recall@10": evidence_found(approximate),
        "exact recall@10": evidence_found(exact),
    }


if __name__ == "__main__":
    main()
