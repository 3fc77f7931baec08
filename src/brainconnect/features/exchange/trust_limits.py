"""Decides whether an incoming entry keeps its status and history, or starts again as a proposal."""

from dataclasses import fields, replace
from typing import Any

from brainconnect.core.ledger.propose import make_opening_details
from brainconnect.core.ledger.wishes import TYPED_ORIGIN
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import FIELD_RULES, THREAD_PREFIX, Entry
from brainconnect.features.exchange.records import ExportedCitation, ExportedEntry
from brainconnect.features.exchange.replay import IdTranslator
from brainconnect.features.exchange.validation import IncomingEntry

# The fields that only a review sets, each with the value that it has before any review.
UNREVIEWED: dict[str, Any] = {
    field.name: field.default
    for field in fields(Entry)
    if FIELD_RULES[field.name].restore == "if_trusted"
}


def limit_trust(
    incoming: IncomingEntry,
    known: Entry | None,
    actor: Actor,
    translate_id: IdTranslator,
    trusted: bool,
) -> tuple[IncomingEntry, str | None]:
    """Return the entry as it may be stored, and a note if that is less than the caller expects.

    `known` is this ledger's version of the entry, if it has one.
    """
    exported = incoming.exported
    entry = exported.entry
    may_override = actor.at_console or (known is not None and known.overridden)
    keeps_override = trusted and entry.overridden and may_override
    is_unsafe = (entry.quarantined or incoming.draft.quarantined) and not keeps_override
    # What this ledger has already was screened on its own way in.
    is_cleared_here = known is not None and not known.withheld

    becomes_proposal = not trusted
    note = None
    if is_unsafe and not is_cleared_here:
        exported = replace(exported, entry=replace(entry, quarantined=True))
        if entry.verified_seq or entry.overridden:
            becomes_proposal = True
        ends_pending = becomes_proposal or entry.status == "pending"
        if ends_pending and (not known or entry.verified_seq):
            note = "It is quarantined, and stays pending."
    elif trusted and not known and _lacks_its_rival(exported, translate_id):
        becomes_proposal = True
        note = "It is pending: it was disputed by an entry that did not come with it."

    if becomes_proposal:
        author = entry.author if trusted else _untrusted_author(entry, actor)
        exported = _strip_to_proposal(exported, author, is_known=known is not None)
    if not trusted:
        exported = replace(exported, sources=tuple(map(_unmark_wish, exported.sources)))
    return incoming._replace(exported=exported), note


def _unmark_wish(citation: ExportedCitation) -> ExportedCitation:
    """Keep what someone else typed from coming back as the importer's own words."""
    is_mark = citation.origin == TYPED_ORIGIN
    return replace(citation, evidence_type="derived") if is_mark else citation


def _untrusted_author(entry: Entry, importer: Actor) -> str:
    """Return the author to record for an entry from an untrusted sender.

    It is normally the importer. But a lane's unreviewed notes are shown to their author's agents,
    so those get an author who is nobody here.
    """
    is_in_lane = (entry.thread or "").startswith(THREAD_PREFIX)
    return f"imported:{entry.author.removeprefix('imported:')}" if is_in_lane else importer.name


def _lacks_its_rival(exported: ExportedEntry, translate_id: IdTranslator) -> bool:
    """Return whether the entry is in an open contradiction with one that is not here."""
    return any(
        not (translate_id(contradiction.claim_a) and translate_id(contradiction.claim_b))
        for contradiction in exported.contradictions
        if contradiction.status == "open"
    )


def _strip_to_proposal(exported: ExportedEntry, author: str, *, is_known: bool) -> ExportedEntry:
    """Remove every trace of review from an entry, leaving only its proposal."""
    entry = replace(exported.entry, **UNREVIEWED, author=author)
    proposal = replace(exported.history[0], actor=author, details=make_opening_details(entry))
    sources = () if is_known else exported.sources
    return replace(
        exported,
        entry=entry,
        history=(proposal,),
        contradictions=(),
        sources=tuple(replace(citation, reviewed=False) for citation in sources),
    )
