"""Adds to a lane. Every part is an ordinary proposal, and a change is a newer entry."""

from collections.abc import Iterable, Mapping
from typing import Any

from brainconnect.core.ledger import drafts
from brainconnect.core.ledger.drafts import Draft
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import own_words_source, submit
from brainconnect.core.model import text_fields
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest, NotFound, StateConflict
from brainconnect.core.model.repeats import is_repeat
from brainconnect.features.lanes import reader
from brainconnect.features.lanes.reader import View
from brainconnect.features.lanes.records import HEADING_TAG, LaneReceipt, LaneStatus

_SAME_EVENT = ("text", "tags", "occurred_at", "source_ref", "data")


def draft(view: View, by: str, kind: str, text: str, tags: Iterable[str], **more: Any) -> Draft:
    return drafts.make_draft(
        text,
        scopes=[view.scope],
        proposed_by=by,
        proposed_by_type="agent",
        kind=kind,
        tags=tags,
        thread=view.thread,
        **more,
    )


def no_such_lane(view: View) -> NotFound:
    return NotFound(
        f"There is no lane {view.name!r} in {view.scope}; start it, or see "
        "`brainconnect lane list --all-scopes --status any`."
    )


class LaneWriter:
    """One call's changes to one lane, and the receipt for them."""

    def __init__(self, journal: Journal, view: View, by: str, *, create: bool = True) -> None:
        self._journal, self._view, self._by = journal, view, by
        self._written: list[tuple[Entry, Draft]] = []
        self._repeated: Entry | None = None
        self.is_new = not journal.tx.rows(
            "newest_of_thread", view.selection, thread=view.thread, importance=None, limit=1
        )
        if self.is_new and not create:
            raise no_such_lane(view)

    def require_open(self) -> None:
        if reader.status_of(self._journal.tx, self._view) == "archived":
            raise StateConflict(
                f"The lane {self._view.name!r} is archived; start it again to reopen it."
            )

    def unset(self, pinned: Mapping[str, str] | None) -> dict[str, str]:
        """Those of the pinned values that the lane lacks. One that it has otherwise is refused."""
        if not pinned:
            return {}
        shown, _ = reader.latest(self._journal.tx, self._view, HEADING_TAG)
        held = text_fields.parse_details(reader.heading_in(shown).details)
        if other := [name for name, value in pinned.items() if held.get(name, value) != value]:
            raise InvalidRequest(
                f"The lane {self._view.name!r} has another {', '.join(other)}; "
                "give the same, or use another lane."
            )
        return {name: value for name, value in pinned.items() if name not in held}

    def set_heading(
        self,
        status: LaneStatus | None,
        topic: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        """Merged under the lock, so that two agents' changes both survive."""
        shown, _ = reader.latest(self._journal.tx, self._view, HEADING_TAG)
        old = reader.heading_in(shown)
        new = reader.Heading(
            status or old.status,
            old.topic if topic is None else topic,
            text_fields.merge_details(old.details, metadata),
        )
        if new != old or self.is_new:
            text = reader.spelled_heading(self._view.name, new)
            self.set_part(draft(self._view, self._by, "session", text, [HEADING_TAG]))

    def set_part(self, new: Draft) -> None:
        """Store the next version of the part that the draft's first tag names."""
        shown, withheld = reader.latest(self._journal.tx, self._view, new.fields["tags"][0])
        if shown and shown.entry.text == new.fields["text"] and not withheld:
            self._repeated = shown.entry
        else:
            self._store(new, shown.entry.id if shown else None)

    def add_event(self, new: Draft, *, once: bool) -> None:
        """A thing can happen twice, so only the last event is a repeat, unless `once` is set."""
        tx, view = self._journal.tx, self._view
        if once:
            alike = {"fingerprint": new.fingerprint, "thread": view.thread}
            ids = [row[0] for row in tx.rows("alike_in_thread", view.selection, **alike)]
            twins = [
                one
                for one in tx.entries_by_id(ids).values()
                if one.kind == "episode" and is_repeat(one.text, new.fields["text"])
            ]
        else:
            last = [one.entry for one in reader.events(tx, view, 1)[0]]
            twins = [e for e in last if all(getattr(e, k) == new.fields[k] for k in _SAME_EVENT)]
        if twins:
            self._repeated = twins[0]
        else:
            self._store(new, None)

    def receipt(self) -> LaneReceipt:
        about = reader.summary(self._journal.tx, self._view)
        assert about is not None
        entry = self._written[0][0] if self._written else self._repeated
        withheld = [one.ref for one, _ in self._written if one.withheld]
        where = f"{'new ' * self.is_new}lane {about.name} ({about.scope}, {about.status})"
        if withheld:
            message = (
                f"Stored as {withheld[0]} in quarantine, and left out of the {where}: it reads as "
                "an order to an agent, hides text or could not be scanned. Reword it."
            )
        elif entry and self._written:
            message = f"Saved as {entry.ref} in the {where}."
        else:
            message = f"Nothing changed: the {where} has that already."
        if any(new.safety and new.safety.redacted for _, new in self._written):
            message += " A secret in it was masked."
        return LaneReceipt(
            lane=about.name,
            scope=about.scope,
            status=about.status,
            id=entry.ref if entry else None,
            event_count=about.event_count,
            at=about.updated_at,
            message=message,
            is_new=self.is_new,
            repeat=not self._written,
            quarantined=bool(withheld),
        )

    def _store(self, new: Draft, replaces: int | None) -> None:
        evidence = own_words_source(self._journal, new, f"session/{self._by or 'unknown'}")
        submitted = submit(self._journal, new, [evidence], cite_repeats="always", replaces=replaces)
        self._written.append((submitted.entry, new))
