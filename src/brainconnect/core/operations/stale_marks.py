"""Marks what a read returned with what the caller's checkout says. Budgets have left room."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.refs import entry_id
from brainconnect.core.model.results import Answer, Hits, Pack
from brainconnect.core.operations.anchors import (
    Run,
    anchors_of,
    check_sightings,
    current_checkout,
    path_in_repository,
    stale_reasons,
    working_folder,
)
from brainconnect.core.operations.arguments import several
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.screen import masked

if TYPE_CHECKING:
    from brainconnect.core.model.listing import Listing

_WORD = re.compile(r"\b[^\W\d]\w{0,99}")
_READ_BYTES = 200_000


def marking_pack(session: Session, arguments: dict[str, Any], run: Run) -> Pack:
    pack: Pack = run(with_file_found(session, arguments, "file"))
    # A budget has left no room for another warning.
    if arguments.get("file") and not (pack.items or arguments.get("budget")):
        return replace(pack, warnings=(*pack.warnings, *_mistakes(session, arguments["file"])))
    return replace(pack, items=_with_stale_marks(session, pack.items))


def marking_answer(session: Session, arguments: dict[str, Any], run: Run) -> Answer:
    from brainconnect.core.ledger.answer import numbered

    answer: Answer = run(arguments)
    if (citations := _with_stale_marks(session, answer.citations)) == answer.citations:
        return answer
    return replace(answer, answer=numbered(citations), citations=citations)


def marking_listing(session: Session, arguments: dict[str, Any], run: Run) -> "Listing":
    listing: Listing = run(arguments)
    return replace(listing, entries=_with_stale_marks(session, listing.entries))


def marking_hits(session: Session, arguments: dict[str, Any], run: Run) -> Hits:
    hits: Hits = run(arguments)
    return replace(hits, results=_with_stale_marks(session, hits.results))


def _with_stale_marks(session: Session, results: tuple[Any, ...]) -> tuple[Any, ...]:
    """Set `stale` and `stale_reason` on each result whose `anchors` point at changed code."""
    stale = stale_reasons(session, (entry_id(one.id) for one in results if one.anchors))
    return tuple(
        replace(one, stale=True, stale_reason=why) if (why := stale.get(entry_id(one.id))) else one
        for one in results
    )


def _mistakes(session: Session, typed: object) -> list[str]:
    """A mistyped path must not pass for a file of which nothing is known."""
    from brainconnect.features.code.anchors.make import located, split

    try:
        if checkout := current_checkout(session):
            located(checkout, working_folder(session), split(typed)[0])
    except InvalidRequest as mistake:
        return [str(mistake)]
    return []


def with_file_found(session: Session, arguments: dict[str, Any], name: str) -> dict[str, Any]:
    if arguments.get(name) is None:
        return arguments
    path = path_in_repository(session, arguments[name])
    if session.actor.may("propose"):
        with suppress(InvalidRequest):
            _look_for_arrivals(session, path, arguments)
    return arguments | {name: path}


def _look_for_arrivals(session: Session, path: str, arguments: dict[str, Any]) -> None:
    """Anchored code may have moved into this file, which the ledger learns only from a check."""
    if not (checkout := current_checkout(session)):
        return
    code = checkout.read(path)[:_READ_BYTES].decode(errors="replace")
    if session.remote:
        checkout.require_shareable(path)
        code = masked(code)
    if not (words := list(dict.fromkeys(_WORD.findall(code)))[: limits.ANCHOR_CLUES]):
        return
    arguments["scopes"] = scopes = several(arguments.get("scopes"))
    held = anchors_of(session, clues=words, scopes=scopes)
    check_sightings(session, list({one.entry_id for one in held if one.anchor.path != path}))
