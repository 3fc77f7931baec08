"""Preferences. A status is read from what people did, so no proposal can give itself one."""

from brainconnect.core.ledger import drafts, replacements, review, versions
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import own_words_source
from brainconnect.core.ledger.visibility import VisibleEntry
from brainconnect.core.model import text_fields
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.repeats import is_repeat
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.tags import SEEDED_TAG
from brainconnect.core.model.text_fields import WHY
from brainconnect.core.store.transaction import NO_LIMIT, Transaction
from brainconnect.features.preferences.records import Preference, PreferenceStatus


def described(tx: Transaction, shown: VisibleEntry, within: tuple[str, ...] | None) -> Preference:
    entry = shown.entry
    rule, fields = text_fields.parse_fields(entry.text, [WHY])
    is_pending = entry.status == "pending"
    earlier = (
        versions.find_replaced(tx, entry) if is_pending else tx.entries("predecessors", id=entry.id)
    )
    earlier = [one for one in earlier if within is None or one.scope in within]
    confirmation = versions.find_last_event(tx, entry, "confirmed")
    status: PreferenceStatus = "confirmed"
    if is_pending:
        status = "proposed"
    elif earlier and not confirmation:
        status = "corrected"
    elif SEEDED_TAG in entry.tags and not confirmation:
        status = "seeded"
    return Preference(
        id=entry.ref,
        rule=rule,
        reason=fields[WHY] or None,
        status=status,
        trusted=shown.trusted,
        scope=entry.scope,
        at=confirmation.at if confirmation else entry.reviewed_at or entry.recorded_at,
        tags=entry.tags,
        replaces=earlier[-1].ref if earlier else None,
    )


def require_preference(entry: Entry) -> Entry:
    if "preference" not in (entry.kind, *entry.tags):
        raise InvalidRequest(
            f"{entry.ref} is not a preference; see `brainconnect preferences list`."
        )
    return entry


def same_rule(tx: Transaction, text: str, scope: str) -> Entry | None:
    """The current preference that has this rule, whatever its reason."""
    selection = Selection(statuses=("promoted",), scopes=(scope,), kinds=("preference",))
    wanted = text_fields.parse_fields(text, [WHY])[0]
    for entry in tx.entries("newest_entries", selection, limit=NO_LIMIT):
        if versions.is_current(entry) and is_repeat(
            text_fields.parse_fields(entry.text, [WHY])[0], wanted
        ):
            return entry
    return None


def unseeded(tags: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(tag for tag in tags if tag != SEEDED_TAG)


def state(journal: Journal, draft: drafts.Draft, origin: str, old: Entry | None = None) -> Entry:
    """Store a reviewer's own rule as trusted, in place of `old` if there is one."""
    evidence = own_words_source(journal, draft, origin)
    entry = replacements.submit_for_promotion(journal, draft, evidence, old.id if old else None)
    if old and entry.id == old.id:
        raise InvalidRequest(f"That is what {old.ref} already says; change something.")
    with journal.deciding(entry.id):
        if entry.status == "promoted" and "preference" not in (entry.kind, *entry.tags):
            entry = review.retag(journal, entry, (*entry.tags, "preference"))
        return review.supersede(journal, old, entry) if old else confirm(journal, entry)


def confirm(journal: Journal, entry: Entry) -> Entry:
    if entry.status == "pending":
        return review.promote(journal, entry)
    entry = review.confirm(journal, entry)
    if SEEDED_TAG in entry.tags:
        return review.retag(journal, entry, unseeded(entry.tags))
    return entry


def taken(tx: Transaction, text: str, scope: str) -> Entry | None:
    """The entry of a starter rule that a person has decided on, whatever became of it."""
    decided = [
        one
        for one in versions.find_same_text(tx, text)
        if scope in (one.scope, *one.proposed_scopes) and one.status != "pending"
    ]
    return max(decided, key=versions.is_current, default=None)
