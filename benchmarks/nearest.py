"""Whether a capture's reply shows the fact that it outdates: python -m benchmarks.nearest SUITE...

All of a suite's old notes are promoted in one scope, and then each new note that outdates one is
captured: first with no model loaded, and then with it.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from benchmarks.suite import Suite, print_table
from brainconnect import Brain
from brainconnect.core.model.serialization import dump_json, to_json
from brainconnect.core.model.short_form import shorten_reply


def measure(suite: Suite, scratch: Path, *, with_model: bool) -> dict:
    pairs = suite.rows("pairs")
    with Brain(scratch, db=scratch / "nearest.db", scope="global") as brain:
        refs = {
            old: brain.promote(brain.capture(old).candidate_id, keep_both=True)[0].id
            for old in dict.fromkeys(pair["old"] for pair in pairs)
        }
        if with_model:
            brain.ledger.searcher.embed_all(lambda _: None)
        changes = [pair for pair in pairs if pair["label"] == "conflict"]
        receipts = [brain.capture(pair["new"]) for pair in changes]
    found = sum(
        refs[pair["old"]] in {fact.id for fact in receipt.shown_facts}
        for pair, receipt in zip(changes, receipts, strict=True)
    )
    sizes = [len(dump_json(shorten_reply(to_json(receipt)))) for receipt in receipts]
    return {
        "pairs": suite.folder.name,
        "by": "meaning" if with_model else "words",
        "outdated fact shown": f"{found / len(changes):.1%} ({found} of {len(changes)})",
        "median reply, characters": round(statistics.median(sizes)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", type=Path, help="Folders that have a pairs.jsonl.")
    rows = []
    for suite in map(Suite, parser.parse_args().suites):
        for with_model in (False, True):
            with tempfile.TemporaryDirectory() as scratch:
                rows.append(measure(suite, Path(scratch), with_model=with_model))
    print_table(rows)


if __name__ == "__main__":
    main()
