"""Promotes every note of a suite without a look, and checks what an agent is then given.

Run it as `python -m benchmarks.rivals [PAIRS.jsonl]`. All the notes share one scope, so each is
among the others, as in a real ledger.
"""

import json
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from brainconnect import Brain, Item
from brainconnect.core.ledger.judging import judge_waiting
from brainconnect.core.model.rivals import OUTDATED_BY, SEE_NEWER, drop_quote
from brainconnect.core.operations.judge_process import make_judge

_NOTES = Path(__file__).with_name("suites") / "agent-notes" / "pairs.jsonl"
_DATES = {"old": "2025-01-10", "new": "2025-03-10"}


def measure(pairs: list[dict[str, str]], home: Path) -> dict[str, Any]:
    """Return the figures for a ledger of these pairs' notes."""
    with Brain(home, db=home / "ledger.db", scope="global") as brain:
        refs: dict[str, str] = {}
        for side, date in _DATES.items():
            for text in dict.fromkeys(pair[side] for pair in pairs if pair[side] not in refs):
                receipt = brain.capture(text, at=date)
                if receipt.status == "pending" and not receipt.quarantined:
                    brain.promote(receipt.candidate_id)
                refs[text] = receipt.candidate_id.replace("candidate", "claim")
        seconds = run_judge(brain)
        given = {ref: item for ref in refs.values() for item in brain.recall(ref).items}
        questions = brain.rivals(limit=len(refs) ** 2).pairs

    outdating = {(refs[p["old"]], refs[p["new"]]) for p in pairs if p["label"] == "conflict"}
    outdated = {old for old, _ in outdating}
    true_refs = set(refs.values()) - outdated
    true_items = [item for ref, item in given.items() if ref in true_refs]
    shown = [(given[old], new) for old, new in outdating if old in given]
    asked = [(pair.older.id, pair.newer.id) for pair in questions]
    return {
        "notes": len(refs),
        "outdated notes given": len(shown),
        "  with the successor as `may be outdated by`": _count_naming(shown, OUTDATED_BY),
        "  with the successor as `see also`": _count_naming(shown, SEE_NEWER),
        "  with no sign of the successor": len(shown)
        - _count_naming(shown, OUTDATED_BY, SEE_NEWER),
        "true notes": len(true_refs),
        "  that left recall": len(true_refs) - len(true_items),
        "  marked `may be outdated by`": sum(_has(item, OUTDATED_BY) for item in true_items),
        "  marked `see also`": sum(_has(item, SEE_NEWER) for item in true_items),
        "  their words": sum(len(item.text.split()) for item in true_items),
        "  their marks' words": sum(len(" ".join(item.doubts).split()) for item in true_items),
        "questions in the queue": len(asked),
        "  about a labelled pair of an outdated note": len(outdating.intersection(asked)),
        "seconds of judging for each note": round(seconds / len(refs), 3),
    }


def run_judge(brain: Brain) -> float:
    """Empty the judge's queue in this process, and return how long that took."""
    settings = brain.settings
    judge = make_judge(replace(settings, judge=replace(settings.judge, enabled=True)))
    judge.download()
    judge.load()
    brain.reindex()
    started = time.perf_counter()
    for _ in judge_waiting(brain.ledger, judge):
        pass
    return time.perf_counter() - started


def _has(item: Item, opening: str) -> bool:
    return any(doubt.startswith(opening) for doubt in item.doubts)


def _count_naming(shown: list[tuple[Item, str]], *openings: str) -> int:
    """Count the items with a doubt that starts in one of these ways, and names the successor."""
    return sum(
        any(
            drop_quote(doubt).startswith(f"{each}{new} ")
            for doubt in old.doubts
            for each in openings
        )
        for old, new in shown
    )


def main() -> None:
    """Print the figures for the agents' notes, or for the file that is named."""
    path = Path(sys.argv[1]) if len(sys.argv) > 1 else _NOTES
    pairs = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        for name, figure in measure(pairs, Path(folder)).items():
            print(f"{name:<50}{figure:>8}")


if __name__ == "__main__":
    main()
