"""The part of an operation that needs the caller's checkout, or the code that was learned from it.

The core's operations reach it through `core.operations.checkout_wrappers`. A recall of an anchored
fact loads this module, so the code that checks and suggests is imported only where it is needed.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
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
from brainconnect.features.code.anchors.checkout import (
    Checkout,
    find_checkout,
    find_repository_root,
    get_working_folder,
)
from brainconnect.features.code.anchors.typed_paths import (
    find_path_from_root,
    make_typed_anchor,
    read_typed_path,
    split_typed_anchor,
)

# A sighting carries its code, so only a few are sent in one request.
_SIGHTINGS_PER_REPORT = 5
_WORD = re.compile(r"\b[^\W\d]\w{0,99}")
_MAX_BYTES_READ = 200_000


def make_anchors(session: Session, given: object) -> list[Anchor]:
    """Return anchors for typed paths, or for records. Secrets in them are masked."""
    items = as_list(given)
    # A server reads no files of its own for a client, so it takes only records.
    if session.actor.is_remote or all(isinstance(item, Anchor) for item in items):
        return screen_anchor_records(items)
    anchors.require_within_limit(len(items))
    checkout = find_checkout(session)
    if checkout is None:
        raise InvalidRequest("An anchor needs a git repository; run this inside the code's.")
    folder = get_working_folder(session)
    records = [
        item if isinstance(item, Anchor) else make_typed_anchor(checkout, folder, item)
        for item in items
    ]
    return screen_anchor_records(records)


def find_default_anchors(session: Session, text: str, scopes: Sequence[str]) -> list[Anchor]:
    """Return anchors for the code that a text names, if it is a fact of this checkout's scope."""
    from brainconnect.features.code.anchors.defaults import make_default_anchors

    try:
        checkout = find_checkout(session)
    except InvalidRequest:
        # A repository that git refuses to read is no reason to lose a capture.
        return []
    if checkout is None or checkout.repository not in scopes:
        return []
    return make_default_anchors(checkout.root, checkout.repository, text)


def tie_anchors(
    session: Session, journal: Journal, entry: Entry, given: Sequence[str | Anchor]
) -> Entry:
    """Tie an entry to code. A path that is not yet a record is looked up in the learned code."""
    from brainconnect.features.code.anchors.suggestions import LearnedIndex

    if not given:
        raise InvalidRequest("No code was named; give a PATH or PATH::SYMBOL.")
    anchors.require_within_limit(len(given))
    index = LearnedIndex(journal.tx, session.actor, _get_repository(session, entry.scope))
    records = [
        item if isinstance(item, Anchor) else anchors.screen_anchor_quickly(index.make_anchor(item))
        for item in given
    ]
    return anchor_review.anchor_entry(journal, entry, records)


def find_stale_reasons(session: Session, ids: Iterable[int]) -> dict[int, str]:
    """Return why each of these entries is stale in this checkout, for those that are."""
    states_by_entry: dict[int, list[tuple[str, AnchorState]]] = {}
    for anchored, sighting in check_sightings(session, list(ids)):
        states = states_by_entry.setdefault(anchored.entry_id, [])
        states.append((anchored.anchor.name, sighting.state))
    reasons = {}
    for entry_id, states in states_by_entry.items():
        if reason := describe_staleness(states):
            reasons[entry_id] = reason
    return reasons


def check_sightings(
    session: Session, ids: list[int], *, insist: bool = False
) -> list[tuple[Anchored, Sighting]]:
    """Check these entries' anchors against this checkout, and report what is new to the ledger.

    With `insist`, a change is reported even if it was before. That makes this checkout's report
    the newest, which is the one that review shows.
    """
    if not ids:
        return []
    try:
        checkout = find_checkout(session)
    except InvalidRequest:
        # A repository that git refuses to read is no reason to withhold the answer.
        return []
    if checkout is None:
        return []
    to_check = _fetch_anchors(session, checkout, ids)
    if not to_check:
        return []
    from brainconnect.features.code.anchors.checker import AnchorChecker

    checker = AnchorChecker(checkout)
    results = [
        (anchored, checker.check(anchored, ignore_last_report=insist)) for anchored in to_check
    ]
    news = [
        sighting for anchored, sighting in results if _should_report(anchored, sighting, insist)
    ]
    if session.actor.may("propose"):
        _send_reports(session, checkout, news)
    return results


def look_for_moved_code(session: Session, path: str, arguments: dict[str, Any]) -> None:
    """Check the anchors whose code may have moved into this file, so that the ledger learns of it.

    A caller who may only read cannot report a move, and finds the code here only after another has.
    """
    checkout = find_checkout(session)
    if checkout is None:
        return
    code = checkout.read(path)[:_MAX_BYTES_READ].decode(errors="replace")
    if session.remote:
        # The file's words are about to be sent to a server.
        checkout.require_shareable(path)
        code = mask_secrets(code)
    words = list(dict.fromkeys(_WORD.findall(code)))[: limits.ANCHOR_CLUES]
    if not words:
        return
    # The scopes may be an iterator, and the operation itself has yet to read them.
    scopes = as_list(arguments.get("scopes"))
    arguments["scopes"] = scopes
    matches = anchors_of(session, clues=words, scopes=scopes)
    ids = {anchored.entry_id for anchored in matches if anchored.anchor.path != path}
    check_sightings(session, list(ids))


def resolve_repository_path(session: Session, typed: object) -> str:
    """Return a typed path as it is from the repository's root. With no checkout, it is kept."""
    path, _ = split_typed_anchor(typed)
    root = find_repository_root(session)
    if root is None:
        return path
    return find_path_from_root(root, get_working_folder(session), path) or path


def describe_mistyped_path(session: Session, typed: object) -> list[str]:
    """Return a warning if a path names no file, so that it is not taken for one with no facts."""
    try:
        if checkout := find_checkout(session):
            path, _ = split_typed_anchor(typed)
            read_typed_path(checkout, get_working_folder(session), path)
    except InvalidRequest as error:
        return [str(error)]
    return []


def suggest_from_learned_code(
    session: Session, tx: Transaction, candidates: Sequence[Candidate]
) -> list[Candidate]:
    """Add suggested anchors from the code that `learn` stored, which is all that a server has."""
    from brainconnect.features.code.anchors.suggestions import LearnedIndex, suggest_anchors

    indexes: dict[str, LearnedIndex] = {}
    results = []
    for candidate in candidates:
        if _needs_anchor(candidate):
            repository = _get_repository(session, candidate.scope)
            if repository not in indexes:
                indexes[repository] = LearnedIndex(tx, session.actor, repository)
            suggestions = suggest_anchors(candidate.text, indexes[repository])
            candidate = replace(candidate, suggested_anchors=suggestions)
        results.append(candidate)
    return results


def suggest_from_checkout(session: Session, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Add suggested anchors from this checkout, and drop any earlier ones that it lacks."""
    from brainconnect.features.code.anchors.suggestions import CheckoutIndex, suggest_anchors

    index: CheckoutIndex | None = None
    results = []
    for candidate in candidates:
        with suppress(InvalidRequest):
            if _needs_anchor(candidate) and (
                checkout := find_checkout_for(session, candidate.scope)
            ):
                index = index or CheckoutIndex(checkout)
                # The learned code also knows names that are in too many files for us to parse.
                suggestions = [name for name in candidate.suggested_anchors if index.has_code(name)]
                suggestions += suggest_anchors(candidate.text, index)
                candidate = replace(candidate, suggested_anchors=tuple(dict.fromkeys(suggestions)))
        results.append(candidate)
    return results


def find_checkout_for(session: Session, scope: str) -> Checkout | None:
    """Return the caller's checkout, unless the scope is that of another repository."""
    checkout = find_checkout(session)
    if checkout and scope.startswith("repo:") and scope != checkout.repository:
        return None
    return checkout


def _get_repository(session: Session, scope: str) -> str:
    """Return the scope whose code an entry is about: its own if that is a repository's."""
    return scope if scope.startswith("repo:") else session.default_scope


def _fetch_anchors(session: Session, checkout: Checkout, ids: list[int]) -> list[Anchored]:
    """Return those of the entries' anchors that are in this checkout's repository."""
    fetched = []
    for start in range(0, len(ids), limits.RESULTS):
        fetched += anchors_of(session, ids[start : start + limits.RESULTS], checkout=checkout.id)
    repository_names = session.repositories.names_at(checkout.root)
    return [anchored for anchored in fetched if anchored.anchor.repository in repository_names]


def _should_report(anchored: Anchored, sighting: Sighting, insist: bool) -> bool:
    """Return whether a sighting differs from this checkout's last report, or is to be repeated."""
    if sighting.state == "unclear":
        return False
    if insist and sighting.state != "same":
        return True
    # A checkout that has never reported is taken to have found nothing changed.
    last = anchored.seen or Sighting(anchor_id=anchored.id, state="same")
    return sighting.state != last.state or _identify(sighting.found) != _identify(last.found)


def _identify(found: Anchor | None) -> tuple[str, str, str] | None:
    """Return what identifies the code that was found. A stored report lacks the code itself."""
    return (found.name, found.hash, found.file_hash) if found else None


def _send_reports(session: Session, checkout: Checkout, sightings: list[Sighting]) -> None:
    # The caller's token for a server may be readonly, and that must not fail their read.
    with suppress(BrainError):
        for start in range(0, len(sightings), _SIGHTINGS_PER_REPORT):
            batch = screen_sightings(sightings[start : start + _SIGHTINGS_PER_REPORT])
            if not report_sightings(session, batch, checkout=checkout.id):
                break


def _needs_anchor(candidate: Candidate) -> bool:
    """Return whether an entry is in use, and has no anchor whose code is still there."""
    is_in_use = candidate.status in ("pending", "promoted") and not candidate.quarantined
    return is_in_use and all(anchor.gone for anchor in candidate.anchors)
