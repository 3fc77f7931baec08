"""The part of a call that needs the caller's files. It runs in the client, never in a server."""

import os
import posixpath
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brainconnect.core.ledger import access, anchors
from brainconnect.core.model import limits, text
from brainconnect.core.model.anchors import Anchor, Anchored, Sighting, State, stale_reason
from brainconnect.core.model.errors import BrainError, Busy, InvalidRequest, NotFound
from brainconnect.core.model.refs import Ref, entry_id
from brainconnect.core.operations import workspace
from brainconnect.core.operations.arguments import Many, Scopes, count, several
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, scopes_to_read
from brainconnect.core.store.transaction import Transaction

if TYPE_CHECKING:
    from brainconnect.features.code.anchors.files import Checkout

# A recall that finds the ledger busy leaves its report to the next one.
_LOCK_WAIT_SECONDS = 0.2
_SIGHTINGS_A_CALL = 5
_MOST_MOVED = 100


@operation("read", "local")
def check_anchors(session: Session, refs: Many[Ref]) -> dict[int, str]:
    """Judge entries' anchors against this checkout: the reason for each id that is stale.

    A change joins the re-check queue if you may propose. Other repositories' are not judged.
    """
    return stale_reasons(session, map(entry_id, several(refs)))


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
    from brainconnect.core.ledger import anchor_changes, anchor_search
    from brainconnect.core.ledger.recall import EVERYTHING, selection_for

    ids, words = [entry_id(ref) for ref in several(refs)], several(clues)
    count(len(ids) or 1, "number of entries")
    count(len(words) or 1, "number of clues", limits.ANCHOR_CLUES)
    with session.ledger.store.read() as tx:
        if words:
            selection = selection_for(session.actor, scopes_to_read(session, scopes), EVERYTHING)
            rows = tx.rows(
                "entries_with_clues",
                selection,
                clues=[text.clean(word, "clue", limits.LABEL_BYTES) for word in words],
                repositories=anchor_search.repositories(
                    session.actor, selection, session.default_scope
                ),
                limit=_MOST_MOVED,
            )
            ids += (row[0] for row in rows)
        held = _readable_anchors(session, tx, ids)
        return anchor_changes.with_own_sightings(tx, session.actor, checkout, held)


@operation("propose", "upkeep")
def report_sightings(session: Session, sightings: Many[Sighting], *, checkout: str) -> bool:
    """Say what a checkout has where anchors point, as recall does. False if that must wait."""
    from brainconnect.core.ledger import anchor_changes

    given: list[Sighting] = several(sightings)
    count(len(given), "number of sightings", limits.ANCHORS)
    if any(one.state == "unclear" or (one.state == "changed" and not one.found) for one in given):
        raise InvalidRequest("A sighting is same, gone, or changed with the code found.")
    checkout = text.required(checkout, "checkout", 64)
    given = _screened(given)
    with suppress(Busy), session.ledger.store.write(wait=_LOCK_WAIT_SECONDS) as tx:
        rows = tx.rows("entries_of_anchors", ids=[_number(one.anchor_id) for one in given])
        held = {one.id: one for one in _readable_anchors(session, tx, [row[0] for row in rows])}
        for one in given:
            if one.anchor_id in held:
                anchor_changes.record(tx, session.actor, checkout, held[one.anchor_id], one)
        return True
    return False


def _readable_anchors(session: Session, tx: Transaction, ids: list[int]) -> list[Anchored]:
    readable = []
    for number, held in anchors.of(tx, ids, session.actor).items():
        with suppress(NotFound):
            if not access.entry(tx, session.actor, number).withheld or session.actor.may("review"):
                readable += held
    return readable


def current_checkout(session: Session) -> "Checkout | None":
    from brainconnect.features.code.anchors.files import Checkout

    root = None if session.actor.is_remote else workspace.repository_root(working_folder(session))
    if root is None:
        return None
    return Checkout(root, session.repositories.scopes_at(root)[0])


def working_folder(session: Session) -> Path:
    project = session.actor.via == "mcp" and os.environ.get("CLAUDE_PROJECT_DIR")
    return Path(session.working_folder or project or ".")


def stale_reasons(session: Session, ids: Iterable[int]) -> dict[int, str]:
    found: dict[int, list[tuple[str, State]]] = {}
    for held, sighting in check_sightings(session, list(ids)):
        found.setdefault(held.entry_id, []).append((held.anchor.name, sighting.state))
    return {number: why for number, one in found.items() if (why := stale_reason(one))}


def check_sightings(
    session: Session, ids: list[int], *, insist: bool = False
) -> list[tuple[Anchored, Sighting]]:
    """Check and report. `insist` makes this checkout's changes those that review shows."""
    checkout = None
    # A repository that git refuses to read is no reason to withhold the answer.
    with suppress(InvalidRequest):
        checkout = current_checkout(session) if ids else None
    if checkout is None:
        return []
    held = []
    for first in range(0, len(ids), limits.RESULTS):
        held += anchors_of(session, ids[first : first + limits.RESULTS], checkout=checkout.id)
    names = session.repositories.names_at(checkout.root)
    held = [one for one in held if one.anchor.repository in names]
    if not held:
        return []
    from brainconnect.features.code.anchors.check import Checker

    checker = Checker(checkout)
    found = [(one, checker.check(one, anew=insist)) for one in held]
    news = [new for one, new in found if _is_news(one, new, insist)]
    if session.actor.may("propose"):
        # A server's token may be readonly.
        with suppress(BrainError):
            for first in range(0, len(news), _SIGHTINGS_A_CALL):
                batch = _screened(news[first : first + _SIGHTINGS_A_CALL])
                if not report_sightings(session, batch, checkout=checkout.id):
                    break
    return found


def make_anchors(session: Session, given: object) -> list[Anchor]:
    """Anchors from paths as typed. Their secrets are masked before they go anywhere."""
    from brainconnect.features.code.anchors.make import make

    listed = several(given)
    anchors.require_few(len(listed))
    if all(isinstance(one, Anchor) for one in listed):
        return anchors.screened(listed)
    if session.actor.is_remote:
        raise InvalidRequest(
            "A server has no checkout to anchor to, so nothing was stored; leave the anchor "
            "out, or use the brainconnect command or its stdio MCP server in the repository."
        )
    if (checkout := current_checkout(session)) is None:
        raise InvalidRequest("An anchor needs a git repository; run this inside the code's.")
    return anchors.screened(
        [
            one if isinstance(one, Anchor) else make(checkout, working_folder(session), one)
            for one in listed
        ]
    )


def path_in_repository(session: Session, typed: object) -> str:
    """With no checkout, a path is taken to start at the repository's root."""
    from brainconnect.features.code.anchors.make import inner_path, split

    path, _ = split(typed)
    root = None if session.actor.is_remote else workspace.repository_root(working_folder(session))
    if root and (inner := inner_path(root, working_folder(session), path)):
        return inner
    return path


Run = Callable[[dict[str, Any]], Any]


def making_anchors(session: Session, arguments: dict[str, Any], run: Run) -> Any:
    given = several(arguments.pop("anchors", None))
    return run(arguments | {"anchors": make_anchors(session, given)} if given else arguments)


def plain_path(path: str) -> str:
    """A path from the repository's root, as it reaches a ledger with or without a client."""
    given = text.required(path, "file", limits.LABEL_BYTES).partition("::")[0]
    return posixpath.normpath(given.replace("\\", "/"))


def _screened(sightings: list[Sighting]) -> list[Sighting]:
    found = iter(anchors.screened([one.found for one in sightings if one.found]))
    return [replace(one, found=one.found and next(found)) for one in sightings]


def _number(value: int) -> int:
    return count(value, "anchor's id", 2**31 - 1)


def _is_news(held: Anchored, now: Sighting, insist: bool) -> bool:
    def gist(one: Sighting | None) -> object:
        found = one and one.found and (one.found.name, one.found.hash, one.found.file_hash)
        return (one.state if one else "same"), found

    if now.state == "unclear":
        return False
    return gist(now) != gist(held.seen) or (insist and now.state != "same")
