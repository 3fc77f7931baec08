"""Writes to lanes. Every part is an ordinary proposal, and a change is a newer entry."""

from collections.abc import Iterable, Mapping
from typing import Any

from brainconnect.core.ledger.drafts import Draft, make_draft
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import own_words_source, submit
from brainconnect.core.model import limits, text_fields
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.model.private_text import strip_private
from brainconnect.core.model.repeats import is_repeat
from brainconnect.core.model.text import require_text
from brainconnect.features.lanes import entry_format, reader
from brainconnect.features.lanes.entry_format import Heading
from brainconnect.features.lanes.reader import LaneView
from brainconnect.features.lanes.records import HEADING_TAG, LaneReceipt, LaneStatus, LaneSummary

# An event repeats the last one if all of these are equal.
_EVENT_FIELDS = ("text", "tags", "occurred_at", "source_ref", "data")


def make_lane_draft(
    view: LaneView, origin: str, kind: str, text: str, tags: Iterable[str], **other_fields: Any
) -> Draft:
    """Check and scan a new entry for a lane. Nothing is stored until a `LaneWriter` takes it."""
    return make_draft(
        strip_private(require_text(text, "text", limits.ENTRY_BYTES)),
        scopes=[view.scope],
        proposed_by=origin,
        proposed_by_type="agent",
        kind=kind,
        tags=tags,
        thread=view.thread,
        **other_fields,
    )


class LaneWriter:
    """Makes one operation's changes to one lane, and remembers them for the receipt.

    It lives inside a write transaction, so nobody else can change the lane between its reads and
    its writes. A lane that does not exist is started, unless `create` is false.
    """

    def __init__(
        self, journal: Journal, view: LaneView, origin: str, *, create: bool = True
    ) -> None:
        self._journal = journal
        self._tx = journal.tx
        self._view = view
        self._origin = origin
        self._stored: list[Entry] = []
        # The entry that made a write needless, since it already says the same.
        self._repeated: Entry | None = None
        self._masked_a_secret = False

        newest = self._tx.rows(
            "newest_in_lane", view.selection, thread=view.thread, importance=None, limit=1
        )
        self.is_new = not newest
        if self.is_new and not create:
            raise reader.make_not_found_error(view)

    def require_open(self) -> None:
        """Refuse to go on if the lane is archived."""
        if reader.read_heading(self._tx, self._view).status == "archived":
            raise StateConflict(
                f"The lane {self._view.name!r} is archived; start it again to reopen it."
            )

    def check_pinned(self, pinned: Mapping[str, str] | None) -> dict[str, str]:
        """Refuse pinned metadata that differs from the lane's, and return what is not yet set."""
        if not pinned:
            return {}
        metadata = text_fields.parse_details(reader.read_heading(self._tx, self._view).details)
        differing = [key for key in pinned if key in metadata and metadata[key] != pinned[key]]
        if differing:
            raise InvalidRequest(
                f"The lane {self._view.name!r} has another {', '.join(differing)}; "
                "give the same, or use another lane."
            )
        return {key: value for key, value in pinned.items() if key not in metadata}

    def update_heading(
        self,
        *,
        status: LaneStatus | None = None,
        topic: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        """Change what is given and keep the rest, so that two agents' changes both survive."""
        old = reader.read_heading(self._tx, self._view)
        new = Heading(
            status=status or old.status,
            topic=old.topic if topic is None else topic,
            details=text_fields.merge_details(old.details, metadata),
        )
        if new != old or self.is_new:
            text = entry_format.format_heading(self._view.name, new)
            draft = make_lane_draft(self._view, self._origin, "session", text, [HEADING_TAG])
            self.replace_part(HEADING_TAG, draft)

    def replace_part(self, tag: str, draft: Draft) -> None:
        """Store the next version of the heading, scratchpad or wrap-up, unless it is unchanged."""
        current, warnings = reader.read_part(self._tx, self._view, tag)
        if current is None:
            self._store(draft)
        # A warning means that a newer version is withheld, so this text is not the newest.
        elif current.entry.text == draft.fields["text"] and not warnings:
            self._repeated = current.entry
        else:
            self._store(draft, replaces=current.entry.id)

    def add_event(self, draft: Draft, *, once: bool) -> None:
        """Store an event, unless it is a repeat.

        The same thing can happen twice, so only the last event is compared. With `once`, the text
        of every earlier event is.
        """
        earlier = self._find_event_with_text(draft) if once else self._match_last_event(draft)
        if earlier:
            self._repeated = earlier
        else:
            self._store(draft)

    def make_receipt(self) -> LaneReceipt:
        """Report what has been written. The receipt's id is that of the first entry stored."""
        summary = reader.read_summary(self._tx, self._view)
        assert summary is not None
        entry = self._stored[0] if self._stored else self._repeated
        return LaneReceipt(
            lane=summary.name,
            scope=summary.scope,
            status=summary.status,
            id=entry.ref if entry else None,
            event_count=summary.event_count,
            at=summary.updated_at,
            message=self._describe_outcome(summary),
            is_new=self.is_new,
            repeat=not self._stored,
            quarantined=any(stored.withheld for stored in self._stored),
        )

    def _store(self, draft: Draft, replaces: int | None = None) -> None:
        source = own_words_source(self._journal, draft, f"session/{self._origin or 'unknown'}")
        submitted = submit(self._journal, draft, [source], cite_repeats="always", replaces=replaces)
        self._stored.append(submitted.entry)
        if draft.safety and draft.safety.redacted:
            self._masked_a_secret = True

    def _find_event_with_text(self, draft: Draft) -> Entry | None:
        """Return an earlier event whose text says the same as the draft's."""
        rows = self._tx.rows(
            "same_text_in_lane",
            self._view.selection,
            fingerprint=draft.fingerprint,
            thread=self._view.thread,
        )
        for entry in self._tx.entries_by_id([entry_id for (entry_id,) in rows]).values():
            if entry.kind == "episode" and is_repeat(entry.text, draft.fields["text"]):
                return entry
        return None

    def _match_last_event(self, draft: Draft) -> Entry | None:
        """Return the last event, if the draft is the same event sent again."""
        events, _ = reader.read_events(self._tx, self._view, limit=1)
        if not events:
            return None
        last = events[0].entry
        if all(getattr(last, field) == draft.fields[field] for field in _EVENT_FIELDS):
            return last
        return None

    def _describe_outcome(self, summary: LaneSummary) -> str:
        """Return the receipt's message."""
        lane = f"lane {summary.name} ({summary.scope}, {summary.status})"
        if self.is_new:
            lane = f"new {lane}"
        withheld = [entry for entry in self._stored if entry.withheld]
        if withheld:
            message = (
                f"Stored as {withheld[0].ref} in quarantine, and left out of the {lane}: it reads "
                "as an order to an agent, hides text or could not be scanned. Reword it."
            )
        elif self._stored:
            message = f"Saved as {self._stored[0].ref} in the {lane}."
        else:
            message = f"Nothing changed: the {lane} has that already."
        if self._masked_a_secret:
            message += " A secret in it was masked."
        return message
