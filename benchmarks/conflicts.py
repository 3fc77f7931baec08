"""Conflict detection on a suite's pairs, with all the old facts promoted in one scope."""

from pathlib import Path

from benchmarks.suite import Suite
from brainconnect import Brain


def measure(suite: Suite, scratch: Path) -> dict:
    pairs = suite.rows("pairs")
    with Brain(scratch, db=scratch / "pairs.db", scope="global") as brain:
        olds = [brain.promote(brain.capture(pair["old"]).candidate_id)[0].id for pair in pairs]
        among_olds = len(brain.contradictions())
        cards = [brain.candidate(brain.capture(pair["new"]).candidate_id) for pair in pairs]

    def share(labels: set[str], test) -> str:
        results = [
            test(old, card)
            for pair, old, card in zip(pairs, olds, cards, strict=True)
            if pair["label"] in labels
        ]
        return f"{sum(results) / len(results):.1%} ({sum(results)} of {len(results)})"

    def among(old: str, *lists) -> bool:
        return any(neighbour.id == old for neighbours in lists for neighbour in neighbours)

    return {
        "pairs": suite.folder.name,
        "conflicts found": share({"conflict"}, lambda old, card: among(old, card.conflicts)),
        # An alarm against any stored fact counts, not only against the pair's own.
        "false alarms": share({"compatible", "duplicate"}, lambda _, card: bool(card.conflicts)),
        "false alarms among the old facts": among_olds,
        "conflicting fact shown to the reviewer": share(
            {"conflict"},
            lambda old, card: among(old, card.conflicts, card.duplicates, card.related),
        ),
        "duplicates found": share(
            {"duplicate"},
            lambda old, card: among(old, card.duplicates) or card.promoted_claim == old,
        ),
    }
