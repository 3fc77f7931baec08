"""The ledger's side of judging anchors: a client asks for them, and reports what it sees."""

import posixpath
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    pass

# A recall that finds the ledger busy leaves its report to the next one.
_LOCK_WAIT_SECONDS = 0.2
_MOST_MOVED = 100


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
    ids, words = [parse_entry_id(ref) for ref in as_list(refs)], as_list(clues)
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
        held = _readable_anchors(session, tx, ids)
        return anchor_changes.add_own_sightings(tx, session.actor, checkout, held)


@operation("propose", "upkeep")
def report_sightings(session: Session, sightings: Many[Sighting], *, checkout: str) -> bool:
    """Say what a checkout has where anchors point, as recall does. False if that must wait."""
    given: list[Sighting] = as_list(sightings)
    require_count(len(given), "number of sightings", limits.ANCHORS)
    if any(one.state == "unclear" or (one.state == "changed" and not one.found) for one in given):
        raise InvalidRequest("A sighting is same, gone, or changed with the code found.")
    checkout = text.require_text(checkout, "checkout", 64)
    given = screen_sightings(given)
    with suppress(Busy), session.ledger.store.write(wait=_LOCK_WAIT_SECONDS) as tx:
        rows = tx.rows("entries_of_anchors", ids=[_number(one.anchor_id) for one in given])
        held = {one.id: one for one in _readable_anchors(session, tx, [row[0] for row in rows])}
        for one in given:
            if one.anchor_id in held:
                anchor_changes.record_sighting(
                    tx, session.actor, checkout, held[one.anchor_id], one
                )
        return True
    return False


def _readable_anchors(session: Session, tx: Transaction, ids: list[int]) -> list[Anchored]:
    readable = []
    for number, held in anchors.read_anchors(tx, ids, session.actor).items():
        with suppress(NotFound):
            if not access.get_entry(tx, session.actor, number).withheld or session.actor.may(
                "review"
            ):
                readable += held
    return readable


def screen_anchor_records(given: list[Any]) -> list[Anchor]:
    """Return anchors that a client has made, with their secrets masked. A path is refused."""
    anchors.require_within_limit(len(given))
    if not all(isinstance(one, Anchor) for one in given):
        raise InvalidRequest(
            "A server has no checkout to anchor to, so nothing was stored; leave the anchor "
            "out, or use the brainconnect command or its stdio MCP server in the repository."
        )
    return anchors.screen_anchors(given) if given else []


def normalise_path(path: str) -> str:
    """A path from the repository's root, as it reaches a ledger with or without a client."""
    given = text.require_text(path, "file", limits.LABEL_BYTES).partition("::")[0]
    return posixpath.normpath(given.replace("\\", "/"))


def screen_sightings(sightings: list[Sighting]) -> list[Sighting]:
    found = iter(anchors.screen_anchors([one.found for one in sightings if one.found]))
    return [replace(one, found=one.found and next(found)) for one in sightings]


def _number(value: int) -> int:
    return require_count(value, "anchor's id", 2**31 - 1)
