"""An agent's way to change or drop an entry: by asking."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from brainconnect.api.operation import Many, operation, several
from brainconnect.api.proposing import Proposing, harness_name
from brainconnect.domain.entry import Entry
from brainconnect.domain.kinds import KINDS
from brainconnect.domain.listing import Retracted
from brainconnect.domain.refs import Ref, entry_id
from brainconnect.domain.results import Captured
from brainconnect.ledger import drafts, reach, replacing, retracting, versions


class Revising(Proposing):
    @operation("propose", "writes")
    def retract(self, ref: Ref, *, reason: str | None = None, origin: str = "python") -> Retracted:
        """Take back your own proposal, or ask a reviewer to archive a promoted entry.

        The proposal is no longer read back to you, and `promote` by filter leaves it. The promoted
        entry stays as it is until a person decides.
        """
        with self._ledger.writing(self._actor, by=harness_name(origin), note=reason) as journal:
            entry = reach.entry(journal.tx, self._actor, ref)
            retracting.retract(journal, entry, journal.note)
        is_asked = entry.status == "promoted"
        return Retracted(
            id=entry.ref,
            awaits_review=is_asked,
            message=f"Proposed archiving {entry.ref}; it stays as it is until a person decides."
            if is_asked
            else f"Took back {entry.ref}, which was never trusted; it will not be recalled.",
        )

    @operation("propose", "writes")
    def revise(
        self,
        ref: Ref,
        text: str,
        *,
        tags: Many[str] | None = None,
        source_ref: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        origin: str = "python",
    ) -> Captured:
        """Propose the next version of a promoted entry, or of your own proposal, which it retracts.

        It keeps the kind, scope and key, and whatever else is not given.
        """
        by = harness_name(origin)
        with self._ledger.writing(self._actor) as journal:
            old = reach.entry(journal.tx, self._actor, ref)
            if old.status == "pending":
                retracting.require_own_proposal(journal, old)
                replaced = next(iter(versions.replaced_by(journal.tx, old)), None)
            else:
                replaced = old if _is_keyed_record(old) else None
                replaced = replaced or replacing.replaceable(journal.tx, self._actor, ref)
        draft = drafts.draft(
            text,
            scopes=[old.scope],
            kind=old.kind,
            key=old.key,
            thread=old.thread,
            tags=old.tags if tags is None else several(tags),
            data=old.data if metadata is None else metadata,
            source_ref=source_ref or old.source_ref,
            valid_until=old.valid_until,
            proposed_by=by,
            proposed_by_type="agent",
        )
        if all(draft.fields[name] == getattr(old, name) for name in ("text", "tags", "source_ref")):
            return self._unchanged(old)
        receipt = self._propose_draft(draft, by, old=replaced, besides=old.id)
        if old.status != "pending" or receipt.quarantined or receipt.status == "rejected":
            return receipt
        with self._ledger.writing(self._actor, by=by) as journal:
            if (old := journal.tx.entry(old.id)).status == "pending":
                note = f"revised as candidate_{entry_id(receipt.candidate_id)}"
                retracting.retract(journal, old, note)
        return replace(receipt, message=f"{receipt.message} It takes the place of {old.ref}.")

    def _unchanged(self, entry: Entry) -> Captured:
        with self._ledger.store.read() as tx:
            first = tx.citations([entry.id])[entry.id][0]
        return Captured(
            candidate_id=f"candidate_{entry.id}",
            source_id=first.source_id,
            status=entry.status,
            origin=first.origin,
            scope=entry.scope,
            message=f"{entry.ref} says that already, so nothing changed.",
            repeat=True,
        )


def _is_keyed_record(entry: Entry) -> bool:
    """A session's summary has versions if it has a key, though nothing contradicts it."""
    return bool(entry.key) and not KINDS[entry.kind].statement and versions.is_current(entry)
