"""Reads and stores the entries that hold preferences.

An entry's text is the rule, followed by a `Why:` line if there is a reason.
"""

from brainconnect.core.ledger import replacements, review, versions
from brainconnect.core.ledger.drafts import Draft
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import own_words_source
from brainconnect.core.ledger.visibility import VisibleEntry
from brainconnect.core.model import limits, text_fields
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.repeats import is_repeat
from brainconnect.core.model.scope import is_in_scopes
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.tags import SEEDED_TAG
from brainconnect.core.model.text import require_text
from brainconnect.core.model.text_fields import WHY
from brainconnect.core.store.transaction import NO_LIMIT, Transaction
from brainconnect.features.preferences.records import Preference, PreferenceStatus


def format_rule(rule: str, reason: str | None) -> str:
    """Return the text of a preference's entry."""
    fields = {WHY: text_fields.clean_value(reason, "reason")}
    return text_fields.set_fields(require_text(rule, "rule", limits.ENTRY_BYTES), fields)


def parse_rule(text: str) -> tuple[str, str]:
    """Return the rule in an entry's text, and its reason, which may be empty."""
    rule, fields = text_fields.parse_fields(text, [WHY])
    return rule, fields[WHY]


def read_preference(
    tx: Transaction, visible: VisibleEntry, scopes: tuple[str, ...] | None
) -> Preference:
    """Return an entry as a preference. A rule that it replaced counts only if it is in `scopes`.

    The status is worked out from what people did, so that no proposal can give itself one.
    """
    entry = visible.entry
    rule, reason = parse_rule(entry.text)
    if entry.status == "pending":
        replaced = versions.find_replaced(tx, entry)
    else:
        replaced = tx.entries("predecessors", id=entry.id)
    replaced = [old for old in replaced if is_in_scopes(old.scope, scopes)]
    confirmation = versions.find_last_event(tx, entry, "confirmed")

    status: PreferenceStatus = "confirmed"
    if entry.status == "pending":
        status = "proposed"
    elif replaced and not confirmation:
        status = "corrected"
    elif SEEDED_TAG in entry.tags and not confirmation:
        status = "seeded"
    return Preference(
        id=entry.ref,
        rule=rule,
        reason=reason or None,
        status=status,
        trusted=visible.trusted,
        scope=entry.scope,
        at=confirmation.at if confirmation else (entry.reviewed_at or entry.recorded_at),
        tags=entry.tags,
        replaces=replaced[-1].ref if replaced else None,
        doubts=visible.doubts,
    )


def require_preference(entry: Entry) -> Entry:
    """Return the entry, or refuse one that is not a preference."""
    if not _is_preference(entry):
        raise InvalidRequest(
            f"{entry.ref} is not a preference; see `brainconnect preferences list`."
        )
    return entry


def find_same_rule(tx: Transaction, text: str, scope: str) -> Entry | None:
    """Return the current preference that has the rule in this text, whatever its reason."""
    selection = Selection(statuses=("promoted",), scopes=(scope,), kinds=("preference",))
    wanted_rule, _ = parse_rule(text)
    for entry in tx.entries("newest_entries", selection, limit=NO_LIMIT):
        rule, _ = parse_rule(entry.text)
        if versions.is_current(entry) and is_repeat(rule, wanted_rule):
            return entry
    return None


def find_reviewed_rule(tx: Transaction, text: str, scope: str) -> Entry | None:
    """Return an entry with this text that a person has decided on, a current one if possible."""
    reviewed = [
        entry
        for entry in versions.find_same_text(tx, text)
        if scope in (entry.scope, *entry.proposed_scopes) and entry.status != "pending"
    ]
    return max(reviewed, key=versions.is_current, default=None)


def store_rule(journal: Journal, draft: Draft, origin: str, old: Entry | None = None) -> Entry:
    """Store a reviewer's own rule as trusted, in place of `old` if there is one."""
    source = own_words_source(journal, draft, f"session/{origin or 'unknown'}")
    entry = replacements.submit_for_promotion(journal, draft, source, old.id if old else None)
    if old and entry.id == old.id:
        raise InvalidRequest(f"That is what {old.ref} already says; change something.")
    with journal.deciding(entry.id):
        # The ledger may have had these words already, as a plain fact.
        if entry.status == "promoted" and not _is_preference(entry):
            entry = review.retag(journal, entry, (*entry.tags, "preference"))
        if old:
            return review.supersede(journal, old, entry)
        return promote_or_confirm(journal, entry)


def promote_or_confirm(journal: Journal, entry: Entry) -> Entry:
    """Promote a pending rule. Confirm one that is promoted already, so that it is not seeded."""
    if entry.status == "pending":
        return review.promote(journal, entry)
    return remove_seeded_tag(journal, review.confirm(journal, entry))


def remove_seeded_tag(journal: Journal, entry: Entry) -> Entry:
    """Take the starter set's tag off an entry, if it has it."""
    if SEEDED_TAG not in entry.tags:
        return entry
    return review.retag(journal, entry, tuple(tag for tag in entry.tags if tag != SEEDED_TAG))


def _is_preference(entry: Entry) -> bool:
    return entry.kind == "preference" or "preference" in entry.tags
