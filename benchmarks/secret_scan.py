"""Measure the safety scan: `python -m benchmarks.secret_scan FILE.jsonl`.

Each line is `{"text": …, "secret": the value}`, or has `"secret": null` for harmless text.
"""

import argparse
import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from brainconnect.core.safety import baseline
from brainconnect.core.safety.screen import Screen

# A shorter piece of a secret gives nothing away.
SHORTEST_LEAK = 4


class Case(NamedTuple):
    text: str
    secret: str | None


def is_masked(case: Case, shown: str) -> bool:
    """Whether no run of four characters of the secret is left in any place where it stood."""
    secret = case.secret or ""
    starts = [at for at in range(len(case.text)) if case.text.startswith(secret, at)]
    if not starts:
        raise SystemExit(f"The secret is not in its text: {case.text[:60]!r}")
    size = min(SHORTEST_LEAK, len(secret))
    return not any(
        shown[at : at + size] == case.text[at : at + size]
        for start in starts
        for at in range(start, start + len(secret) - size + 1)
    )


def find_failures(cases: Sequence[Case]) -> tuple[list[str], list[str]]:
    """Return, as shown, the texts whose secret leaked and the harmless ones that were touched."""
    leaked, touched = [], []
    for case in cases:
        screen = Screen("memory_candidate")
        shown = screen.text(case.text)
        if case.secret is None:
            if shown != case.text or screen.is_unsafe:
                touched.append(shown)
        elif not is_masked(case, shown):
            leaked.append(shown)
    return leaked, touched


def format_share(count: int, total: int) -> str:
    return f"{count / total:.1%} ({count} of {total})" if total else "none given"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--failures", action="store_true", help="print each text that failed")
    options = parser.parse_args()
    lines = options.file.read_text(encoding="utf-8").split("\n")
    rows = [json.loads(line) for line in lines if line.strip()]
    cases = [Case(row["text"], row.get("secret")) for row in rows]
    leaked, touched = find_failures(cases)
    secrets = sum(case.secret is not None for case in cases)
    print("secrets masked:", format_share(secrets - len(leaked), secrets))
    print("harmless texts touched:", format_share(len(touched), len(cases) - secrets))
    # The patterns are compiled by now. This call goes past the cache of results.
    started = time.process_time()
    for case in cases:
        baseline.scan_text(case.text)
    print(f"time for a text: {(time.process_time() - started) / max(1, len(cases)) * 1e6:.0f} µs")
    if options.failures:
        for label, texts in (("leaked", leaked), ("touched", touched)):
            for text in texts:
                print(f"{label}: {text!r}")


if __name__ == "__main__":
    main()
