"""The one way into the ledger. Whatever is proposed is stored as pending.

Call `submit` with a screened draft. It is made of `propose`, `cite` and
`conflicts.record_challenges`, which a caller uses directly only when it has other work to do
between those steps.
"""

import os
from collections.abc import Callable, Collection, Container, Sequence
from typing import Any, Literal, NamedTuple

from brainconnect.core.ledger import access, conflicts, feedback, sources, verdicts
from brainconnect.core.ledger.drafts import Draft
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.entry import KINDS, STATEMENT_KINDS, Entry
from brainconnect.core.model.errors import RateLimited
from brainconnect.core.model.event import hash_entry_text
from brainconnect.core.model.repeats import is_repeat
from brainconnect.core.model.scope import GLOBAL, is_app_user_scope

# If several entries have the same text, a repeat joins the one whose status comes first here.
_STATUS_PREFERENCE = ("promoted", "superseded", "pending", "rejected", "erased")
# How long to wait when the queue is full. It takes a person to shorten it.
_QUEUE_FULL_SECONDS = 600


class SourceToCite(NamedTuple):
    """A source for a proposal to cite."""

    # A source's id, or a function that records the source and returns its id. The function is
    # called only when the source is needed, so that a repeat leaves no unused source behind.
    source: int | Callable[[], int]
    type: Literal["asserted", "quoted", "extracted", "derived"]
    # Where in the source, if that differs from the draft's own pointer.
    pointer: str | None = None


class Submitted(NamedTuple):
    """What `submit` did with a draft."""

    # The new entry, or the earlier one that the draft repeats.
    entry: Entry
    is_new: bool
    # The id of each source in the evidence, unless it was a repeat that cites nothing.
    source_ids: list[int]
    # The promoted entries that are closest to a new one, each with how it compares.
    nearby: list[conflicts.NearbyEntry]


def submit(
    journal: Journal,
    draft: Draft,
    evidence: Sequence[SourceToCite],
    *,
    cite_repeats: Literal["never", "unless_rejected", "always"] = "never",
    replaces: int | None = None,
    must_replace: bool = False,
    besides: Collection[int | None] = (),
    own_copy: bool = False,
    most_pending: int = 0,
) -> Submitted:
    """Store a draft as a pending entry, cite its evidence, and mark the facts that it challenges.

    If it repeats an earlier entry, `cite_repeats` says whether that entry gets the evidence.
    With `must_replace`, a pending entry is no repeat unless it `replaces` the same one.
    `most_pending` limits how many of the author's proposals may wait for review; 0 is no limit.
    `besides` and `own_copy` are as for `propose`.
    """
    entry, is_new = propose(journal, draft, replaces=replaces, besides=besides, own_copy=own_copy)
    if must_replace and entry.status == "pending" and entry.replaces != replaces:
        entry, is_new = propose(
            journal, draft, replaces=replaces, besides=[*besides, entry.id], own_copy=own_copy
        )
    if is_new and most_pending and KINDS[entry.kind].statement:
        require_room_in_queue(journal, most_pending)

    cites_repeat = cite_repeats == "always" or (
        cite_repeats == "unless_rejected" and entry.status != "rejected"
    )
    source_ids = []
    if is_new or cites_repeat:
        source_ids = [cite(journal, entry, draft, source) for source in evidence]

    nearby = conflicts.record_challenges(journal, entry) if is_new else []
    return Submitted(entry, is_new, source_ids, nearby)


def propose(
    journal: Journal,
    draft: Draft,
    *,
    replaces: int | None = None,
    besides: Container[int | None] = (),
    own_copy: bool = False,
    retired: bool = False,
    despite_rejection: bool = False,
) -> tuple[Entry, bool]:
    """Store a draft, or find the entry that it repeats. Return the entry and whether it is new.

    - `replaces` is the entry that promoting the draft will supersede.
    - `besides` names entries that the draft is meant to differ from, however slightly.
    - With `own_copy`, it joins no proposal that its author could not read back.
    - `retired` means that its source says that it no longer holds.
    - `despite_rejection` is for a reviewer's own words, which overrule an earlier rejection.
    """
    tx = journal.tx
    for scope in draft.fields["proposed_scopes"]:
        access.require_own_scope(journal.actor, journal.actor.require_scope(scope))
    entry = Entry(
        **draft.fields,
        id=tx.value("next_entry_id"),
        recorded_at=journal.now,
        author=journal.actor.name,
        quarantined=draft.quarantined,
        replaces=replaces,
        retired=retired,
    )
    # Proposing is never part of a decision, so an undo leaves the entry and its history.
    with journal.deciding(None):
        earlier = _find_repeated_entry(journal, entry, draft.fingerprint, besides, own_copy)
        if earlier and not (despite_rejection and earlier.status == "rejected"):
            journal.append("repeated", _credit_proposer(entry), entry_id=earlier.id)
            return earlier, False
        salt = os.urandom(12).hex()
        tx.add_entry(entry, fingerprint=draft.fingerprint, salt=salt)
        journal.ledger.store.index.put_terms(tx, [(entry.id, draft.terms)])
        journal.ledger.searcher.update_clues(tx, None, entry)
        journal.ledger.searcher.queue_for_embedding(tx, entry)
        verdicts.queue_if_changed(tx, None, entry)
        details = make_opening_details(entry, "quarantined")
        # The history holds only a salted digest of the text, so that the text can be erased.
        details["digest"] = hash_entry_text(salt, entry.text)
        journal.append("proposed", details, entry_id=entry.id)
    return entry, True


def make_opening_details(entry: Entry, *extra_fields: str) -> dict[str, Any]:
    """Return the details of an entry's first event: those fields of its state that are set."""
    names = ("status", "scope", "confidence", "valid_from", "valid_until", *extra_fields)
    after = {name: getattr(entry, name) for name in names if getattr(entry, name)}
    return {"after": after, **_credit_proposer(entry)}


def _credit_proposer(entry: Entry) -> dict[str, str]:
    """Return an event's detail that names the proposer, unless that must be erasable."""
    return {} if is_app_user_scope(entry.scope) else {"proposed_by": entry.proposed_by}


def cite(
    journal: Journal, entry: Entry, draft: Draft, evidence: SourceToCite, *, reviewed: bool = False
) -> int:
    """Link an entry to a source, with the draft's heading and pointer. Return the source's id."""
    source_id = evidence.source() if callable(evidence.source) else evidence.source
    # Otherwise a repeat could attach an injected pointer to a clean entry.
    if draft.quarantined and not entry.quarantined:
        return source_id
    journal.tx.run(
        "add_citation",
        entry_id=entry.id,
        source_id=source_id,
        evidence_type=evidence.type,
        reviewed=int(reviewed),
        heading=draft.heading,
        pointer=evidence.pointer or draft.pointer,
    )
    return source_id


def own_words_source(journal: Journal, draft: Draft, origin: str) -> SourceToCite:
    """Return the source to cite for a draft that was simply stated, and so is its own source."""
    text = draft.fields["text"]
    return SourceToCite(lambda: sources.record_own_words(journal, origin, text), "asserted")


def require_room_in_queue(journal: Journal, most: int) -> None:
    """Raise RateLimited if the author now has over `most` proposals, which rolls this one back."""
    name = journal.actor.name
    if journal.tx.value("count_pending_by", author=name, kinds=STATEMENT_KINDS) > most:
        raise RateLimited(
            f"{name} is at the limit of {most:,} proposals waiting for review, so this one was "
            "not stored; send it again when a person has reviewed some.",
            _QUEUE_FULL_SECONDS,
        )


def _find_repeated_entry(
    journal: Journal, new: Entry, fingerprint: str, besides: Container[int | None], own_copy: bool
) -> Entry | None:
    """Return the earlier entry that a new one repeats, if any.

    An episode or a session can happen twice, so it is a repeat only if its external id matches.
    """
    is_statement = KINDS[new.kind].statement
    if not is_statement and new.external_id is None:
        return None
    same_text = journal.tx.entries(
        "entries_by_fingerprint",
        fingerprint=fingerprint,
        kinds=STATEMENT_KINDS if is_statement else (new.kind,),
        external_id=None if is_statement else new.external_id,
    )
    if journal.actor.is_app_user:
        same_text = [old for old in same_text if old.scope == new.scope]
    repeats = [
        old for old in same_text if old.id not in besides and _is_repeat_of(new, old, journal.now)
    ]
    if own_copy:
        repeats = [
            old
            for old in repeats
            if old.status != "pending"
            or (old.author == new.author and not feedback.find_retraction(journal.tx, old))
        ]
    return min(repeats, key=lambda old: _STATUS_PREFERENCE.index(old.status), default=None)


def _is_repeat_of(new: Entry, old: Entry, now: str) -> bool:
    """Return whether a new entry says the same as an old one, in the same scope and period."""
    # The old one was proposed for this scope, and a reviewer made it global.
    was_widened = old.scope == GLOBAL and new.scope in old.proposed_scopes
    if not is_repeat(new.text, old.text):
        return False
    if new.key not in (None, old.key) or not (old.scope == new.scope or was_widened):
        return False
    if not KINDS[new.kind].statement and old.thread != new.thread:
        return False
    if new.retired or old.retired:
        return new.retired and old.retired and old.status != "archived"
    # What was superseded or archived may have become true again, so that is a new proposal.
    if old.status not in ("pending", "promoted", "rejected"):
        return False
    # A clean proposal must not join an earlier one that is in quarantine for its tags or pointer.
    if old.withheld and not new.quarantined:
        return False
    if new.valid_from is None and new.valid_until is None:
        return old.valid_at(now)
    return (new.valid_from, new.valid_until) == (old.valid_from, old.valid_until)
