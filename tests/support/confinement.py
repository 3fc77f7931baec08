"""Two teams' scopes, and a check that nothing of one shows to the other."""

import re

from brainconnect.core.model.serialization import dump_json

OURS, THEIRS, LENS = "repo:ours", "repo:zanzibar", "lens:ours"


def assert_nothing_of(hidden, seen, given_by="the reply"):
    """Fail if a reply has the other team's words, or names one of the `hidden` entries."""
    text = seen if isinstance(seen, str) else dump_json(seen)
    assert not re.search('(?i)zanzibar|4711 |4711\\."', text), f"{given_by} leaks: {text}"
    named = re.findall(r'(?:claim_|candidate_|"(?:superseded_by|claim_[ab])":)(\d+)', text)
    assert not set(map(int, named)) & set(hidden), f"{given_by} names a hidden entry: {text}"
