"""How many of its sender's decisions an entry may keep."""

from dataclasses import fields, replace
from typing import Any

from brainconnect.core.ledger.propose import make_opening_details
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import FIELD_RULES, THREAD_PREFIX, Entry
from brainconnect.features.exchange.records import ExportedEntry
from brainconnect.features.exchange.replay import IdTranslator
from brainconnect.features.exchange.validation import IncomingEntry

# The fields that only a review sets, each with the value that it has before any review.
UNREVIEWED: dict[str, Any] = {
    field.name: field.default
    for field in fields(Entry)
    if FIELD_RULES[field.name].restore == "if_trusted"
}


def limit_trust(
    arrival: IncomingEntry, known: Entry | None, actor: Actor, number: IdTranslator, trusted: bool
) -> tuple[IncomingEntry, str | None]:
    """Returns the arrival as it may land, and why if that is less than was asked for."""
    dossier, entry = arrival.dossier, arrival.dossier.entry
    is_cleared = trusted and entry.overridden and (actor.at_console or (known and known.overridden))
    is_unsafe = (entry.quarantined or arrival.draft.quarantined) and not is_cleared
    # What a ledger has already was screened on its own way in.
    if is_unsafe and not (known and not known.withheld):
        dossier = replace(dossier, entry=replace(entry, quarantined=True))
        is_bare = not trusted or bool(entry.verified_seq or entry.overridden)
        is_news = (is_bare or entry.status == "pending") and (not known or entry.verified_seq)
        why = "It is quarantined, and stays pending." if is_news else None
    elif trusted and not known and _lacks_its_rival(dossier, number):
        is_bare, why = True, "It is pending: it was disputed by an entry that did not come with it."
    else:
        is_bare, why = not trusted, None
    if is_bare:
        dossier = _strip_to_proposal(
            dossier, entry.author if trusted else _untrusted_author(entry, actor), bool(known)
        )
    return arrival._replace(dossier=dossier), why


def _untrusted_author(entry: Entry, importer: Actor) -> str:
    """A lane's unreviewed notes are handed to their author's agents, so nobody here gets them."""
    is_in_lane = (entry.thread or "").startswith(THREAD_PREFIX)
    return f"imported:{entry.author.removeprefix('imported:')}" if is_in_lane else importer.name


def _lacks_its_rival(dossier: ExportedEntry, number: IdTranslator) -> bool:
    still_open = (one for one in dossier.contradictions if one.status == "open")
    return any(not (number(one.claim_a) and number(one.claim_b)) for one in still_open)


def _strip_to_proposal(dossier: ExportedEntry, author: str, is_known: bool) -> ExportedEntry:
    """Only the proposal."""
    entry = replace(dossier.entry, **UNREVIEWED, author=author)
    return replace(
        dossier,
        entry=entry,
        history=(replace(dossier.history[0], actor=author, details=make_opening_details(entry)),),
        contradictions=(),
        sources=() if is_known else tuple(replace(one, reviewed=False) for one in dossier.sources),
    )
