"""Lets the author of a waiting proposal add the fact that it replaces, by proposing it again.

Promoting it then retires that fact. So only its author can add one, and only while nobody else has
touched it: advice on a proposal, or another agent's repeat, must not come to back a replacement.
"""

from collections.abc import Container

from brainconnect.core.ledger import feedback, state, versions
from brainconnect.core.ledger.drafts import Draft
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.scope import GLOBAL


def add_replacement(
    journal: Journal, draft: Draft, old: Entry, besides: Container[int]
) -> Entry | None:
    """Make the caller's waiting proposal of a draft replace `old`, and return it.

    Return None if there is none, or the draft must be an entry of its own. `besides` names entries
    that the draft is meant to differ from.
    """
    for waiting in _find_waiting(journal, draft, besides):
        if _has_same_fields(waiting, draft) and _is_untouched(journal, waiting):
            tags = tuple(dict.fromkeys((*waiting.tags, *draft.fields["tags"])))
            return state.amend_proposal(journal, waiting, replaces=old, tags=tags)
    return None


def retract_earlier(journal: Journal, draft: Draft, new: Entry, besides: Container[int]) -> None:
    """Take back the caller's proposals of the same text, whose place a replacement has taken."""
    for waiting in _find_waiting(journal, draft, besides):
        if new.scope in (waiting.scope, GLOBAL, journal.actor.own_scope):
            feedback.retract_for_successor(journal, waiting, new)


def _find_waiting(journal: Journal, draft: Draft, besides: Container[int]) -> list[Entry]:
    """Return the caller's pending entries that have a draft's text, and replace nothing."""
    if draft.quarantined:
        return []
    return [
        entry
        for entry in versions.find_same_text(journal.tx, draft.fields["text"])
        if entry.status == "pending"
        and entry.author == journal.actor.name
        and entry.id not in besides
        and not (entry.replaces or entry.withheld or entry.retired)
    ]


def _has_same_fields(entry: Entry, draft: Draft) -> bool:
    fields = draft.fields
    return (
        entry.proposed_scopes == (entry.scope,) == (fields["scope"],)
        and fields["kind"] in ("fact", entry.kind)
        and all(
            fields[name] == getattr(entry, name) for name in ("key", "valid_from", "valid_until")
        )
    )


def _is_untouched(journal: Journal, entry: Entry) -> bool:
    return all(
        event.actor == entry.author and event.action in ("proposed", "repeated")
        for event in journal.tx.events("events_of_entries", ids=[entry.id])
    )
