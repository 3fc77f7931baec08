"""Splits a proposal that holds several facts into one proposal for each.

The note is rejected, so that it is remembered if it comes again. Its history names the parts, and
each part's history names it.
"""

from collections.abc import Sequence

from brainconnect.core.ledger import anchors, conflicts, drafts, needs, review
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import propose
from brainconnect.core.ledger.review_checks import require_status
from brainconnect.core.model import limits
from brainconnect.core.model.entry import KINDS, Entry
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.note_parts import suggest_parts
from brainconnect.core.search.terms import list_content_words
from brainconnect.core.store.transaction import Transaction

PART_ACTION = "split_off"


def suggest_parts_of(tx: Transaction, note: Entry, shown_text: str) -> tuple[str, ...]:
    """Return the parts to offer on a card, or none if its entry is one fact or cannot be split."""
    if note.status != "pending":
        return ()
    parts = suggest_parts(shown_text)
    return tuple(parts) if 1 < len(parts) <= limits.PARTS and not _find_obstacle(tx, note) else ()


def split_note(journal: Journal, note: Entry, texts: Sequence[str] | None) -> list[Entry]:
    """Propose each text in place of a note, and return the parts. With None, they are suggested.

    A part that the ledger has already is returned as the entry that it repeats.
    """
    require_status(note, outcome="split", allowed=("pending",))
    if obstacle := _find_obstacle(journal.tx, note):
        raise InvalidRequest(f"{note.ref} cannot be split: {obstacle}.")
    texts = list(dict.fromkeys(suggest_parts(note.text) if texts is None else texts))
    if len(texts) < 2:
        raise InvalidRequest(
            f"That leaves {note.ref} in one piece; `edit` it, or give two or more parts, as in "
            f'`brainconnect split {note.id} "ONE" "OTHER"`.'
        )
    if len(texts) > limits.PARTS:
        raise InvalidRequest(
            f"A note splits into at most {limits.PARTS} parts, and this has {len(texts):,}; "
            "give fewer, or save it as a file and `import` that."
        )
    heir = _find_heir(journal.tx, note, texts)
    parts = [
        _propose_part(journal, note, text, replaces=note.replaces if text == heir else None)
        for text in texts
    ]
    parts = list({part.id: part for part in parts}.values())
    journal.append("split", {"parts": [part.id for part in parts]}, entry_id=note.id)
    review.reject(journal, note, note=f"split into {', '.join(part.ref for part in parts)}")
    return parts


def _propose_part(journal: Journal, note: Entry, text: str, *, replaces: int | None) -> Entry:
    """Store one part with the note's fields, sources, anchors and needs."""
    tx = journal.tx
    # An external id names one entry.
    draft = drafts.make_reworded_draft(note, text, by=journal.by, now=journal.now, external_id=None)
    part, is_new = propose(
        journal, draft, replaces=replaces, besides=[note.id], retired=note.retired
    )
    if is_new:
        tx.run("inherit_citations", entry_id=part.id, original_id=note.id, with_unreviewed=1)
        anchors.inherit_anchors(tx, note, part)
        needs.inherit_needs(tx, note, part)
        journal.append(PART_ACTION, {"original": note.id}, entry_id=part.id)
        conflicts.record_challenges(journal, part)
    return part


def _find_heir(tx: Transaction, note: Entry, texts: Sequence[str]) -> str | None:
    """Return the part that replaces what the note would have: the one most like the old fact."""
    if note.replaces is None:
        return None
    old_words = list_content_words(tx.entry(note.replaces).text)
    return max(texts, key=lambda text: len(old_words & list_content_words(text)))


def _find_obstacle(tx: Transaction, note: Entry) -> str | None:
    """Return why a proposal cannot be split and what to do instead, or None if it can."""
    if note.withheld:
        # Each part alone might pass the scan that the whole has failed.
        return "it is quarantined; `edit` the unsafe text out first"
    if note.key or not KINDS[note.kind].statement:
        return f"it is one record of the kind {note.kind}; `edit` it, and `capture` the rest"
    if anchors.find_passage_ids(tx, [note.id]):
        return "it is a passage that follows its file; split it there"
    return None
