"""How often the shortlist agrees with exact search: python -m benchmarks.agreement SUITE FOLDER...

A suite's memories go into one scope, among sentences from the folders, all with real vectors.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from benchmarks.sentences import read_sentences
from benchmarks.suite import Suite, new_database, print_table, recall_at
from brainconnect import Brain
from brainconnect.core.search import shortlist

# This many sentences are left out of the ledger, and asked as queries that have no one answer.
_HELD_OUT = 150


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("folders", type=Path, nargs="*", help="Source trees or git clones.")
    parser.add_argument("--entries", type=int, default=100_000, help="The most to store.")
    parser.add_argument("--postgres", action="store_true", help="Measure PostgreSQL too.")
    parser.add_argument("--keep", type=Path, help="Keep the built ledger here, and reuse it.")
    arguments = parser.parse_args()
    suite = Suite(arguments.suite)
    sentences = read_sentences(arguments.folders)
    queries = {
        "the suite's": suite.rows("questions"),
        "sentences": [{"question": text, "evidence": []} for text in sentences[:_HELD_OUT]],
    }
    rows = [row | {"scope": "global"} for row in suite.rows("memories")]
    # Episodes are searched like facts, and are quicker to import.
    rows += [{"text": text, "kind": "episode"} for text in sentences[_HELD_OUT:]]
    rows = rows[: arguments.entries]
    with tempfile.TemporaryDirectory() as scratch, new_database(arguments.postgres) as url:
        home = arguments.keep or Path(scratch, "home")
        file = home / "ledger.db"
        if not file.exists():
            _import(home, rows)
        with Brain(home, db=file, scope="global") as brain:
            brain.ledger.searcher.embed_all(lambda _: None)
            if url:
                brain.transfer(url)
        table = []
        for name, database in {"SQLite": file, "PostgreSQL": url}.items():
            if database:
                with Brain(home, db=database, scope="global") as brain:
                    table += [
                        {"database": name, "entries": len(rows), "queries": kind}
                        | _agreement(brain, questions, mode)
                        for kind, questions in queries.items()
                        for mode in ("semantic", "hybrid")
                        if questions
                    ]
    print_table(table)


def _import(home: Path, rows: list[dict]) -> None:
    """Store the rows without their vectors, so that an interrupted run can go on embedding."""
    home.mkdir(parents=True, exist_ok=True)
    config, path = home / "config.toml", home / "rows.jsonl"
    no_judge = "[judge]\nenabled = false\n"
    config.write_text(f"{no_judge}[embed]\nenabled = false\n", encoding="utf-8")
    path.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    with Brain(home, db=home / "ledger.db", scope="global") as brain:
        brain.import_path(path, promote=True)
    config.write_text(no_judge, encoding="utf-8")


def _agreement(brain: Brain, questions: list[dict], mode: str) -> dict:
    def top_ten(exact_up_to: int) -> list[list[int]]:
        shortlist.EXACT_UP_TO = exact_up_to
        found = (brain.search(q["question"], mode=mode, limit=10) for q in questions)
        return [[hit.id for hit in hits.results] for hits in found]

    def evidence_found(answers: list[list[int]]) -> float:
        named = [[brain.claim(number).external_id for number in ids] for ids in answers]
        return recall_at(10, questions, named)

    approximate, exact = top_ten(0), top_ten(10**9)
    pairs = [(a, b) for a, b in zip(approximate, exact, strict=True) if b]
    row = {
        "ranking": mode,
        "asked": len(pairs),
        "same top ten": statistics.mean(len(set(a) & set(b)) / len(b) for a, b in pairs),
        "same first": statistics.mean(float(a[:1] == b[:1]) for a, b in pairs),
    }
    if any(question["evidence"] for question in questions):
        row |= {"recall@10": evidence_found(approximate), "exact recall@10": evidence_found(exact)}
    return row


if __name__ == "__main__":
    main()
