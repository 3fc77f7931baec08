"""What an agent may write."""

import re
from collections.abc import Mapping
from typing import Any

from brainconnect.api.operation import Many, Scopes, Session, operation, several
from brainconnect.domain import refs, times
from brainconnect.domain.actor import ACTOR_TYPES
from brainconnect.domain.entry import FEEDBACK, Entry
from brainconnect.domain.errors import RateLimited
from brainconnect.domain.kinds import KINDS, STATEMENT_KINDS
from brainconnect.domain.results import Captured, FeedbackReceipt
from brainconnect.domain.text import choice
from brainconnect.ledger import conflicts, drafts, queue, reach, sources
from brainconnect.ledger import feedback as feedback_rules
from brainconnect.ledger.journal import Journal, masked_label
from brainconnect.ledger.propose import cite, propose

# It takes a person to shorten the queue.
_QUEUE_FULL_SECONDS = 600


class Proposing(Session):
    @operation("propose", "writes")
    def capture(
        self,
        text: str,
        *,
        scopes: Scopes = None,
        tags: Many[str] | None = None,
        kind: str = "fact",
        valid_from: times.When | None = None,
        valid_until: times.When | None = None,
        origin: str = "python",
        source: refs.Ref | None = None,
        source_ref: str | None = None,
        task_id: str | None = None,
        proposed_by: str | None = None,
        proposed_by_type: str = "agent",
        key: str | None = None,
        external_id: str | None = None,
        thread: str | None = None,
        at: times.When | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Captured:
        """Propose an entry. It is on disk when this returns, and untrusted until promoted."""
        harness = re.sub(r"[^a-z0-9_-]", "", (masked_label(origin, "origin") or "").lower())[:40]
        origin = f"session/{harness or 'unknown'}"
        draft = drafts.draft(
            text,
            scopes=self._named_scopes(scopes) or [self._actor.require_scope(self.default_scope)],
            proposed_by=proposed_by or harness,
            proposed_by_type=proposed_by_type,
            kind=kind,
            tags=several(tags),
            data=metadata,
            valid_from=valid_from,
            valid_until=valid_until,
            at=at,
            key=key,
            external_id=external_id,
            thread=thread,
            source_ref=source_ref,
            task_id=task_id,
        )
        with self._ledger.writing(self._actor) as journal:
            if source is None:
                source_id = sources.record(journal, origin=origin, content=draft.fields["text"])
            else:
                source_id = reach.source(journal.tx, self._actor, source)
            entry, is_new = propose(journal, draft)
            if is_new and self._most_pending and KINDS[entry.kind].statement:
                _refuse_flood(journal, self._most_pending)
            cite(journal, entry, draft, source_id, "asserted")
            near = conflicts.note_challenges(journal, entry) if is_new else []
            challenged, reworded = (
                queue.told_to_proposer(journal.tx, entry, near, verdict)
                if self._actor.may("read")
                else ()
                for verdict in ("conflict", "duplicate")
            )
        told = [refs.entry_id(one.id) for one in (*challenged, *reworded)]
        self._logbook.gave(told, self._actor.name, harness)
        message = _receipt(entry, is_new, draft)
        message += "".join(f" It challenges {one.id} ({one.reason})." for one in challenged)
        message += "".join(f" It seems to repeat {one.id}." for one in reworded)
        return Captured(
            candidate_id=f"candidate_{entry.id}",
            source_id=source_id,
            status=entry.status,
            origin=origin,
            scope=entry.scope,
            message=message,
            conflicts=challenged,
            duplicates=reworded,
            repeat=not is_new,
            quarantined=entry.withheld,
            safety=draft.safety,
        )

    @operation("propose", "writes")
    def feedback(
        self,
        ref: refs.Ref,
        feedback: str,
        *,
        note: str | None = None,
        actor: str | None = None,
        actor_type: str = "agent",
        task_id: str | None = None,
    ) -> FeedbackReceipt:
        """Report on an entry or a `source_N`. `stale` and `wrong` queue an entry for review."""
        verdict = choice(feedback, "feedback", FEEDBACK)
        about_source = str(ref).strip().lower().startswith("source_")
        with self._ledger.writing(self._actor, by=actor, note=note) as journal:
            source_id = reach.source(journal.tx, self._actor, ref) if about_source else None
            entry = None if about_source else reach.entry(journal.tx, self._actor, ref)
            feedback_rules.record(
                journal,
                verdict,
                entry=entry,
                source_id=source_id,
                actor_type=choice(actor_type, "actor type", ACTOR_TYPES),
                task_id=masked_label(task_id, "task id"),
                note=journal.note,
            )
        target = entry.ref if entry else f"source_{source_id}"
        message = f"Recorded {verdict} for {target}."
        if entry and entry.status == "promoted" and verdict in feedback_rules.COMPLAINTS:
            message += " It stays as it is until a person re-checks it."
        return FeedbackReceipt(recorded=True, feedback=verdict, target=target, message=message)


def _refuse_flood(journal: Journal, most: int) -> None:
    name = journal.actor.name
    if journal.tx.value("count_pending_by", author=name, kinds=STATEMENT_KINDS) > most:
        raise RateLimited(
            f"{name} is at the limit of {most:,} proposals waiting for review, so this one was "
            "not stored; send it again when a person has reviewed some.",
            _QUEUE_FULL_SECONDS,
        )


def _receipt(entry: Entry, is_new: bool, draft: drafts.Draft) -> str:
    if not is_new:
        adds = draft.fields["kind"] not in ("fact", entry.kind) or set(draft.fields["tags"]) - set(
            entry.tags
        )
        return {
            "pending": f"Already proposed as {entry.ref}, which is waiting for review.",
            "promoted": f"Already known as {entry.ref}; nothing new to review.",
            "rejected": f"A person rejected this as {entry.ref}, so it was not proposed again.",
        }[entry.status] + (" Its tags and kind stay as they were." if adds else "")
    if entry.quarantined and draft.safety and draft.safety.kinds[0] == "scanner_error":
        return f"Stored as {entry.ref} in quarantine. {draft.safety.findings[0].message}."
    if entry.quarantined:
        return (
            f"Stored as {entry.ref} in quarantine: it reads as an order to an agent, or hides text."
        )
    secret = " A secret in it was masked." if draft.safety and draft.safety.redacted else ""
    return (
        f"Proposed as {entry.ref} in {entry.scope}; not trusted until a person promotes it.{secret}"
    )
