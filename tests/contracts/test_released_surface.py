"""Everything that a release offered still exists, and can still be called in the same way.

Each `surface-VERSION.json` beside this file is what `python -m devtools.surface` printed for that
release. Never edit one. Additions need no change here.
"""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from devtools import surface

RELEASES = sorted(Path(__file__).parent.glob("surface-*.json"))
# Deliberate breaks, each as `find_breaks` words it. CHANGELOG.md must explain every one.
EXPLAINED_BREAKS: list[str] = [
    "method Brain.recall: lost limit=8",
    "settings [embed]: lost model='Xenova/all-MiniLM-L6-v2'",
]


def test_nothing_that_was_released_is_gone_or_incompatible():
    described = subprocess.run(
        [sys.executable, surface.__file__], capture_output=True, encoding="utf-8"
    )
    assert described.returncode == 0, described.stderr
    current = json.loads(described.stdout)

    breaks = set()
    for release in RELEASES:
        breaks.update(surface.find_breaks(json.loads(release.read_text("utf-8")), current))

    assert RELEASES
    assert sorted(breaks) == sorted(EXPLAINED_BREAKS)


@pytest.mark.parametrize(
    ("current", "breaks"),
    [
        ({"recall": ["limit=8", "query", "requires query", "tags"], "search": []}, []),
        ({"recall": ["limit=8", "query"]}, []),
        ({}, ["recall: gone"]),
        ({"recall": ["limit=5", "query"]}, ["recall: lost limit=8"]),
        ({"recall": ["limit=8", "query", "requires tags"]}, ["recall: now requires tags"]),
    ],
    ids=["added", "made optional", "removed", "default changed", "made required"],
)
def test_only_a_change_that_affects_existing_callers_is_a_break(current, breaks):
    released = {"recall": ["limit=8", "query", "requires query"]}
    assert surface.find_breaks(released, current) == breaks
