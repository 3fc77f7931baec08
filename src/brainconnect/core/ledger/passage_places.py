"""Finds the file and the line that a document's passage came from."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from brainconnect.core.ledger import anchors
from brainconnect.core.ledger.sources import GIVEN_PREFIX
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.anchors import Anchor
from brainconnect.core.model.entry import Citation
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.store.transaction import Transaction

_IN_A_REPOSITORY = re.compile(rf"{GIVEN_PREFIX}(?P<repository>repo:[^:]+):(?P<path>.+)")


class Place(NamedTuple):
    """Where a passage is, as of its file's last import."""

    # From the repository's root. Outside a repository it is absolute, and `repository` is empty.
    file: str
    # 0 if it is not known.
    line: int
    repository: str = ""
    # The headings above it, which its text starts with.
    heading: str = ""


def read_places(tx: Transaction, actor: Actor, ids: Iterable[int]) -> dict[int, list[Place]]:
    """Return each entry's places: none if no file has it, and several if files share its text."""
    ids = list(ids)
    anchors_by_id = anchors.read_anchors(tx, ids, actor)
    places = {}
    for entry_id, citations in tx.citations(ids).items():
        # Anyone can add a citation by repeating a text. The newest reviewed one has the line.
        imports = [one for one in reversed(citations) if one.reviewed and one.origin == "import"]
        found = [
            _place_anchor(stored.anchor, imports)
            for stored in anchors_by_id[entry_id]
            if stored.anchor.is_passage and stored.anchor.repository != GLOBAL
        ]
        places[entry_id] = found or list(map(place_citation, imports))
    return places


def _place_anchor(anchor: Anchor, citations: list[Citation]) -> Place:
    of_file = [citation for citation in citations if citation.location.endswith(f":{anchor.path}")]
    cited = next(map(place_citation, of_file or citations), Place("", 0))
    return cited._replace(file=anchor.path, repository=anchor.repository)


def place_citation(citation: Citation) -> Place:
    """Return the place of a citation, whose pointer reads `name:line`."""
    number = (citation.pointer or "").rpartition(":")[2]
    line = int(number) if number.isdecimal() and len(number) < 10 else 0
    place = Place(citation.location, line, heading=citation.heading or "")
    if located := _IN_A_REPOSITORY.fullmatch(citation.location):
        return place._replace(file=located["path"], repository=located["repository"])
    return place
