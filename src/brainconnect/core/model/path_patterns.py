"""Matches a path from a repository's root against the glob patterns of a rule.

A pattern may come from anyone. So it is never turned into a regular expression, which could
backtrack, and its braces are never expanded. It costs at most its length times the path's.
"""

import re
from fnmatch import fnmatchcase

_TOKEN = re.compile(r"\*\*/|\*\*|\[[^\[\]/]{1,100}\]|.", re.DOTALL)


def matches_path(pattern: str, path: str) -> bool:
    """Return whether a glob pattern matches the whole of a path that has forward slashes.

    `**` crosses folders, while `*`, `?` and `[a-z]` do not. `{a,b}` matches either.
    """
    # A folder's name may look like a pattern, as `[id]` and `{{project}}` do.
    if pattern.endswith("/**") and path.startswith(pattern[:-2]):
        return True
    # The positions in the path at which the pattern so far can end.
    ends = {0}
    # For each open brace: where its alternatives start, and where the finished ones end.
    braces: list[tuple[set[int], set[int]]] = []
    for token in _TOKEN.findall(pattern):
        if token == "{":
            braces.append((ends, set()))
        elif token == "," and braces:
            starts, finished = braces[-1]
            finished |= ends
            ends = starts
        elif token == "}" and braces:
            ends = ends | braces.pop()[1]
        elif ends:
            ends = _advance(token, ends, path)
        elif not braces:
            return False
    return not braces and len(path) in ends


def _advance(token: str, starts: set[int], path: str) -> set[int]:
    """Return where a token can end in the path, if it begins at any of these positions."""
    if token == "**":
        return set(range(min(starts), len(path) + 1))
    if token == "**/":
        return starts | {at + 1 for at in range(min(starts), len(path)) if path[at] == "/"}
    if token == "*":
        ends = set(starts)
        for at in range(min(starts), len(path)):
            if at in ends and path[at] != "/":
                ends.add(at + 1)
        return ends
    ends = {at + len(token) for at in starts if path.startswith(token, at)}
    if token == "?" or len(token) > 1:
        inside = (at for at in starts if at < len(path) and path[at] != "/")
        ends |= {at + 1 for at in inside if fnmatchcase(path[at], token)}
    return ends
