"""Finding what a prompt asks to be remembered: python -m benchmarks.wishes"""

import json
from pathlib import Path

from benchmarks.suite import print_table
from brainconnect.features.wishes.detection import find_wishes

PROMPTS = Path(__file__).parent / "suites" / "wishes.jsonl"


def main() -> None:
    print_table([scored(held_out=False), scored(held_out=True)])


def scored(*, held_out: bool) -> dict:
    rows = [json.loads(line) for line in PROMPTS.read_text("utf-8").splitlines()]
    rows = [row for row in rows if row.get("held_out", False) == held_out]
    proposed = [row for row in rows if find_wishes(row["prompt"])]
    right, wanted = (sum(row["wish"] for row in some) for some in (proposed, rows))
    return {
        "half": "held-out" if held_out else "tuning",
        "prompts": len(rows),
        "precision": f"{right / len(proposed):.2f} ({right}/{len(proposed)})",
        "recall": f"{right / wanted:.2f} ({right}/{wanted})",
    }


if __name__ == "__main__":
    main()
