"""Times an application's calls among few users and among many: python -m benchmarks.users SUITE

Each user is given the next few turns of the suite's `memories.jsonl` as one conversation.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from brainconnect import Brain

_SAMPLES = 10


def _median_ms(calls: Iterable[Callable[[], object]]) -> float:
    seconds = []
    for call in calls:
        started = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - started)
    return round(statistics.median(seconds) * 1_000, 3)


def measure(home: Path, texts: list[str], users: int, turns: int) -> dict[str, float]:
    """Fill a ledger in this home, and return the median milliseconds of each call."""
    roles, endless = cycle(("user", "assistant")), cycle(texts)
    with Brain(home, db=home / "ledger.db") as brain:
        views = [brain.for_user(str(number)) for number in range(users)]
        adding = []
        for view in views:
            chat = [{"role": next(roles), "content": text} for text in islice(endless, turns)]
            adding.append(_median_ms([partial(view.add_messages, chat)]))
        brain.reindex()
        sample = views[:: max(1, users // _SAMPLES)]
        recalls = [
            partial(view.recall, question, include_pending=True)
            for view in sample
            for question in ("What are their plans?", "Which hobbies do they have?")
        ]
        return {
            "megabytes": round((home / "ledger.db").stat().st_size / 1e6, 1),
            "for_user": _median_ms([partial(brain.for_user, "ada@example.com")] * 1_000),
            "add_messages": round(statistics.median(adding[-_SAMPLES:]), 3),
            "recall": _median_ms(recalls),
            "export_user": _median_ms(view.export_user for view in sample),
            "erase_user(scrub=False)": _median_ms(
                partial(view.erase_user, scrub=False) for view in sample[3:]
            ),
            "erase_user": _median_ms(view.erase_user for view in sample[:3]),
        }


def main() -> None:
    """Print one line of JSON for each number of users."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--users", type=int, nargs="+", default=[10, 2_000])
    parser.add_argument("--turns", type=int, default=6)
    parser.add_argument("--model", default="fast")
    options = parser.parse_args()
    os.environ["BRAINCONNECT_JUDGE"] = "off"
    lines = (options.suite / "memories.jsonl").read_text(encoding="utf-8").splitlines()
    texts = [json.loads(line)["text"] for line in lines]
    for users in options.users:
        with tempfile.TemporaryDirectory() as folder:
            settings = f'[embed]\nmodel = "{options.model}"\n'
            Path(folder, "config.toml").write_text(settings, encoding="utf-8")
            print(
                json.dumps({"users": users, **measure(Path(folder), texts, users, options.turns)})
            )


if __name__ == "__main__":
    main()
