"""The part of a call that needs the caller's checkout or its parsed code.

The core's operations reach it through `core.operations.checkout_wrappers`, which loads it only for
entries that have anchors.
"""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from brainconnect.core.ledger import anchor_review, anchors
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model import limits
from brainconnect.core.model.anchors import (
    Anchor,
    Anchored,
    AnchorState,
    Sighting,
    describe_staleness,
)
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import BrainError, InvalidRequest
from brainconnect.core.model.results import Candidate
from brainconnect.core.operations import workspace
from brainconnect.core.operations.anchors import (
    anchors_of,
    report_sightings,
    screen_anchor_records,
    screen_sightings,
)
from brainconnect.core.operations.arguments import as_list
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.anchors.checkout import Checkout
from brainconnect.features.code.anchors.typed_paths import inner_path, located, make, split

_SIGHTINGS_A_CALL = 5
_WORD = re.compile(r"\b[^\W\d]\w{0,99}")
_READ_BYTES = 200_000


def current_checkout(session: Session) -> Checkout | None:
    root = None if session.actor.is_remote else workspace.repository_root(working_folder(session))
    if root is None:
        return None
    return Checkout(root, session.repositories.scopes_at(root)[0])


def working_folder(session: Session) -> Path:
    project = session.actor.via == "mcp" and os.environ.get("CLAUDE_PROJECT_DIR")
    return Path(session.working_folder or project or ".")


def find_stale_reasons(session: Session, ids: Iterable[int]) -> dict[int, str]:
    found: dict[int, list[tuple[str, AnchorState]]] = {}
    for held, sighting in check_sightings(session, list(ids)):
        found.setdefault(held.entry_id, []).append((held.anchor.name, sighting.state))
    return {number: why for number, one in found.items() if (why := describe_staleness(one))}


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
    from brainconnect.features.code.anchors.checker import Checker

    checker = Checker(checkout)
    found = [(one, checker.check(one, anew=insist)) for one in held]
    news = [new for one, new in found if _is_news(one, new, insist)]
    if session.actor.may("propose"):
        # A server's token may be readonly.
        with suppress(BrainError):
            for first in range(0, len(news), _SIGHTINGS_A_CALL):
                batch = screen_sightings(news[first : first + _SIGHTINGS_A_CALL])
                if not report_sightings(session, batch, checkout=checkout.id):
                    break
    return found


def make_anchors(session: Session, given: object) -> list[Anchor]:
    """Anchors from paths as typed. Their secrets are masked before they go anywhere."""
    listed = as_list(given)
    if session.actor.is_remote or all(isinstance(one, Anchor) for one in listed):
        return screen_anchor_records(listed)
    anchors.require_within_limit(len(listed))
    if (checkout := current_checkout(session)) is None:
        raise InvalidRequest("An anchor needs a git repository; run this inside the code's.")
    return anchors.screen_anchors(
        [
            one if isinstance(one, Anchor) else make(checkout, working_folder(session), one)
            for one in listed
        ]
    )


def resolve_repository_path(session: Session, typed: object) -> str:
    """With no checkout, a path is taken to start at the repository's root."""
    path, _ = split(typed)
    root = None if session.actor.is_remote else workspace.repository_root(working_folder(session))
    if root and (inner := inner_path(root, working_folder(session), path)):
        return inner
    return path


def _is_news(held: Anchored, now: Sighting, insist: bool) -> bool:
    def gist(one: Sighting | None) -> object:
        found = one and one.found and (one.found.name, one.found.hash, one.found.file_hash)
        return (one.state if one else "same"), found

    if now.state == "unclear":
        return False
    return gist(now) != gist(held.seen) or (insist and now.state != "same")


def describe_mistyped_path(session: Session, typed: object) -> list[str]:
    """A mistyped path must not pass for a file of which nothing is known."""
    try:
        if checkout := current_checkout(session):
            located(checkout, working_folder(session), split(typed)[0])
    except InvalidRequest as mistake:
        return [str(mistake)]
    return []


def look_for_moved_code(session: Session, path: str, arguments: dict[str, Any]) -> None:
    """Anchored code may have moved into this file, which the ledger learns only from a check."""
    if not (checkout := current_checkout(session)):
        return
    code = checkout.read(path)[:_READ_BYTES].decode(errors="replace")
    if session.remote:
        checkout.require_shareable(path)
        code = mask_secrets(code)
    if not (words := list(dict.fromkeys(_WORD.findall(code)))[: limits.ANCHOR_CLUES]):
        return
    arguments["scopes"] = scopes = as_list(arguments.get("scopes"))
    held = anchors_of(session, clues=words, scopes=scopes)
    check_sightings(session, list({one.entry_id for one in held if one.anchor.path != path}))


def tie_anchors(
    session: Session, journal: Journal, entry: Entry, given: Sequence[str | Anchor]
) -> Entry:
    from brainconnect.features.code.anchors.suggestions import Learned

    if not given:
        raise InvalidRequest("No code was named; give a PATH or PATH::SYMBOL.")
    anchors.require_within_limit(len(given))
    learned = Learned(journal.tx, session.actor, _repository_of(session, entry.scope))
    made = [
        one if isinstance(one, Anchor) else anchors.screen_anchor_quickly(learned.anchor(one))
        for one in given
    ]
    return anchor_review.anchor_entry(journal, entry, made)


def suggest_from_learned_code(
    session: Session, tx: Transaction, shown: Sequence[Candidate]
) -> list[Candidate]:
    """From the learned maps, which is all that a server has."""
    from brainconnect.features.code.anchors.suggestions import Learned, suggest

    scopes = {one.scope: _repository_of(session, one.scope) for one in shown}
    learned = {scope: Learned(tx, session.actor, scope) for scope in scopes.values()}
    return [
        replace(one, suggested_anchors=suggest(one.text, learned[scopes[one.scope]]))
        if _wants_an_anchor(one)
        else one
        for one in shown
    ]


def suggest_from_checkout(session: Session, shown: Sequence[Candidate]) -> list[Candidate]:
    from brainconnect.features.code.anchors.suggestions import CheckoutNames, suggest

    here: CheckoutNames | None = None
    suggested = list(shown)
    for place, one in enumerate(shown):
        with suppress(InvalidRequest):
            if _wants_an_anchor(one) and (checkout := checkout_for(session, one.scope)):
                here = here or CheckoutNames(checkout)
                # The map knows a name that too many files use for all of them to be parsed.
                mapped = filter(here.has, one.suggested_anchors)
                found = dict.fromkeys((*mapped, *suggest(one.text, here)))
                suggested[place] = replace(one, suggested_anchors=tuple(found))
    return suggested


def checkout_for(session: Session, scope: str) -> Checkout | None:
    checkout = current_checkout(session)
    is_elsewhere = checkout and scope.startswith("repo:") and scope != checkout.repository
    return None if is_elsewhere else checkout


def _repository_of(session: Session, scope: str) -> str:
    return scope if scope.startswith("repo:") else session.default_scope


def _wants_an_anchor(shown: Candidate) -> bool:
    is_live = shown.status in ("pending", "promoted") and not shown.quarantined
    return is_live and all(one.gone for one in shown.anchors)
