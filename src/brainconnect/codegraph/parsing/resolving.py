"""The edges between files' symbols."""

from collections.abc import Sequence

from brainconnect.domain.outline import Outline, Resolved


def resolve(outlines: Sequence[Outline]) -> dict[str, list[Resolved]]:
    """DEPENDS_ON, CALLS and IMPLEMENTS, by the path of the file in which each was found."""
    return {}
