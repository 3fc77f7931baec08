"""The ledger's side of judging anchors: a client asks for them, and reports what it sees."""

import posixpath
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from brainconnect.core.ledger import access, anchor_changes, anchor_search, anchors
from brainconnect.core.ledger.recall import SEARCH_PROFILE, make_selection
from brainconnect.core.model import limits, text
from brainconnect.core.model.anchors import Anchor, Anchored, Sighting
from brainconnect.core.model.errors import Busy, InvalidRequest, NotFound
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, scopes_to_read
from brainconnect.core.store.transaction import Transaction

# A recall that finds the ledger busy leaves its report to the next one.
_LOCK_WAIT_SECONDS = 0.2
# Entries whose anchors may have moved into one file.
_MOST_MOVED = 100
_LARGEST_ID = 2**31 - 1


@operation("read", "reads")
def anchors_of(
    session: Session,
    refs: Many[Ref] | None = None,
    *,
    clues: Many[str] | None = None,
    scopes: Scopes = None,
    checkout: str = "",
) -> list[Anchored]:
    """What a client needs to judge anchors: those of these entries, or with these `clues`."""
    ids = [parse_entry_id(ref) for ref in as_list(refs)]
    words = as_list(clues)
    require_count(len(ids) or 1, "number of entries")
    require_count(len(words) or 1, "number of clues", limits.ANCHOR_CLUES)
    with session.ledger.store.read() as tx:
        if words:
            selection = make_selection(
                session.actor, scopes_to_read(session, scopes), SEARCH_PROFILE
            )
            rows = tx.rows(
                "entries_with_clues",
                selection,
                clues=[text.clean_text(word, "clue", limits.LABEL_BYTES) for word in words],
                repositories=anchor_search.list_searched_repositories(
                    session.actor, selection, session.default_scope
                ),
                limit=_MOST_MOVED,
            )
            ids += (row[0] for row in rows)
        anchored = _read_code_anchors(session, tx, ids)
        return anchor_changes.add_own_sightings(tx, session.actor, checkout, anchored)


@operation("propose", "upkeep")
def report_sightings(session: Session, sightings: Many[Sighting], *, checkout: str) -> bool:
    """Say what a checkout has where anchors point, as recall does. False if that must wait."""
    reported: list[Sighting] = as_list(sightings)
    require_count(len(reported), "number of sightings", limits.ANCHORS)
    for sighting in reported:
        is_complete = sighting.state != "changed" or sighting.found
        if sighting.state not in ("same", "changed", "gone") or not is_complete:
            raise InvalidRequest("A sighting is same, gone, or changed with the code found.")
    checkout = text.require_text(checkout, "checkout", 64)
    reported = screen_sightings(reported)
    anchor_ids = [require_count(each.anchor_id, "anchor's id", _LARGEST_ID) for each in reported]
    try:
        with session.ledger.store.write(wait=_LOCK_WAIT_SECONDS) as tx:
            entry_ids = [row[0] for row in tx.rows("entries_of_anchors", ids=anchor_ids)]
            by_id = {anchor.id: anchor for anchor in _read_code_anchors(session, tx, entry_ids)}
            for sighting in reported:
                if anchor := by_id.get(sighting.anchor_id):
                    anchor_changes.record_sighting(tx, session.actor, checkout, anchor, sighting)
    except Busy:
        return False
    return True


def _read_code_anchors(session: Session, tx: Transaction, ids: list[int]) -> list[Anchored]:
    visible = read_visible_anchors(session, tx, ids)
    return [stored for stored in visible if not stored.anchor.is_passage]


def read_visible_anchors(session: Session, tx: Transaction, ids: list[int]) -> list[Anchored]:
    """Return the anchors of those entries that the caller may read."""
    visible = []
    for entry_id, anchored in anchors.read_anchors(tx, ids, session.actor).items():
        with suppress(NotFound):
            entry = access.get_entry(tx, session.actor, entry_id)
            if not entry.withheld or session.actor.may("review"):
                visible += anchored
    return visible


def screen_anchor_records(given: list[Any]) -> list[Anchor]:
    """Return anchors that a client has made, with their secrets masked. A path is refused."""
    anchors.require_within_limit(len(given))
    if not all(isinstance(anchor, Anchor) for anchor in given):
        raise InvalidRequest(
            "A server has no checkout to anchor to, so nothing was stored; leave the anchor "
            "out, or use the brainconnect command or its stdio MCP server in the repository."
        )
    _refuse_passages(given)
    return anchors.screen_anchors(given) if given else []


def screen_capture_anchors(given: list[Any]) -> list[Anchor]:
    """Return a capture's anchors. Default ones are screened later, where none can refuse it."""
    anchors.require_within_limit(len(given))
    if all(isinstance(anchor, Anchor) and anchor.is_default for anchor in given):
        return given
    return screen_anchor_records(given)


def _refuse_passages(given: Iterable[Anchor]) -> None:
    if any(anchor.is_passage for anchor in given):
        raise InvalidRequest("Only `import` ties an entry to a passage; give a file or a symbol.")


def normalise_path(path: str) -> str:
    """Return the file of a PATH or PATH::SYMBOL with forward slashes, as the ledger has it."""
    file = text.require_text(path, "file", limits.LABEL_BYTES).partition("::")[0]
    return posixpath.normpath(file.replace("\\", "/"))


def screen_sightings(sightings: list[Sighting]) -> list[Sighting]:
    """Return the sightings with the secrets in their code masked."""
    with_code = [sighting.found for sighting in sightings if sighting.found]
    _refuse_passages(with_code)
    screened = iter(anchors.screen_anchors(with_code))
    return [
        replace(sighting, found=next(screened)) if sighting.found else sighting
        for sighting in sightings
    ]
