"""Works out which trusted changes to a file have yet to reach a checkout.

Such a checkout lacks the new passages and still has the old ones. Neither is a change of its own,
so neither is proposed, even if it has edited the file meanwhile.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from brainconnect.features.importing.changes import is_live
from brainconnect.features.importing.members import Member


class Lag(NamedTuple):
    """How a checkout is behind. With nothing in either set, it is not."""

    # The ids of the passages that were trusted after the version which it started from.
    unseen: frozenset[int] = frozenset()
    # The hashes of that version's passages which have been retired since.
    outdated: frozenset[str] = frozenset()


def measure_lag(members: Sequence[Member], passage_hashes: set[str]) -> Lag:
    """Return the lag of a file with these passages, from the trusted version that is most like it.

    A file with no passages has yet to arrive as a whole.
    """
    histories = [
        (member, [*member.anchored.earlier, member.anchored.anchor.file_hash])
        for member in members
        if member.anchored and member.entry.verified_seq
    ]
    if not (histories and passage_hashes):
        return Lag(unseen=frozenset(member.entry.id for member, _ in histories))

    contents: dict[str, set[str]] = defaultdict(set)
    for member, versions in histories:
        for version in versions:
            contents[version].add(member.passage_hash)
    # Of two that are as close, the later one wins.
    base = min(reversed(contents), key=lambda version: len(contents[version] ^ passage_hashes))
    reached = {base}
    for _, versions in histories:
        if base in versions:
            reached.update(versions[: versions.index(base)])

    live = {member.passage_hash for member in members if is_live(member.entry)}
    return Lag(
        unseen=frozenset(
            member.entry.id for member, versions in histories if reached.isdisjoint(versions)
        ),
        outdated=frozenset(contents[base] - live),
    )
