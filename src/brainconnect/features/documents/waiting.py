"""Gathers the passages that wait for review into versions of their documents."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from brainconnect.core.ledger import access, anchor_changes, anchors, needs
from brainconnect.core.ledger.anchor_changes import CheckoutReport
from brainconnect.core.ledger.inbox import select_pending
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.anchors import Anchor, Anchored
from brainconnect.core.model.entry import Citation, Entry
from brainconnect.core.model.errors import NotFound
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.serialization import dump_json
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.anchors.checkout import hash_bytes, stand_in_checkout
from brainconnect.features.documents.followed import locate_passage
from brainconnect.features.documents.records import WaitingDocument

_LARGEST_ID = 2**31 - 1


@dataclass
class WaitingVersion:
    """One version of a file in one scope, with the entries that deciding on it concerns."""

    location: str
    scope: str
    # Has the file's path, and this version's hash and commit.
    file: Anchor
    # Any of its passages' anchors, by which the version is found again.
    anchor_id: int
    # Each in the file's order.
    passages: list[Entry] = field(default_factory=list)
    held: list[Entry] = field(default_factory=list)
    removed: list[Entry] = field(default_factory=list)
    # By the id of each of those entries: where the file has it, if that is known.
    citations: dict[int, Citation | None] = field(default_factory=dict)
    reporters: set[str] = field(default_factory=set)

    @property
    def id(self) -> str:
        """Its public id."""
        return f"{self.anchor_id}-{_digest(self.location, self.scope, self.file.file_hash)}"

    @property
    def seal(self) -> str:
        """A hash of the entries on its card."""
        groups = (self.passages, self.held, self.removed)
        return _digest(self.id, [[(each.id, each.tags) for each in group] for group in groups])

    @property
    def name(self) -> str:
        """Its path in its repository, or else the name under which it was imported."""
        if self.file.repository != GLOBAL:
            return self.file.path
        titles = (
            citation.title for citation in self.citations.values() if citation and citation.title
        )
        return mask_secrets(next(titles, self.file.path))


def list_waiting_versions(tx: Transaction, actor: Actor) -> list[WaitingVersion]:
    """Return every version that waits, by scope and name."""
    rows = tx.rows("pending_passages", select_pending(actor))
    rows += tx.rows("lost_passages", **access.scope_parameters(actor.visible_scopes))
    waiting = _gather(tx, actor, (entry_id for (entry_id,) in rows))
    return sorted(waiting, key=lambda version: (version.scope, version.name, version.anchor_id))


def get_waiting_version(tx: Transaction, actor: Actor, document_id: str) -> WaitingVersion:
    """Return the version with this id, or raise NotFound if it no longer waits."""
    number = str(document_id).partition("-")[0][:12]
    anchor_id = min(int(number), _LARGEST_ID) if number.isdecimal() else 0
    rows = tx.rows("waiting_beside_anchor", select_pending(actor), id=anchor_id)
    rows += tx.rows(
        "trusted_beside_anchor", id=anchor_id, **access.scope_parameters(actor.visible_scopes)
    )
    for version in _gather(tx, actor, (entry_id for (entry_id,) in rows)):
        if version.id == document_id:
            return version
    raise NotFound("That document has changed or been decided since; look at the queue again.")


def describe_waiting(
    tx: Transaction, actor: Actor, versions: Sequence[WaitingVersion]
) -> list[WaitingDocument]:
    """Return the public record of each waiting version."""
    ids = [entry.id for version in versions for entry in (*version.passages, *version.held)]
    need_by_id = needs.read_needs(tx, actor, ids)
    return [_describe(tx, actor, version, need_by_id) for version in versions]


def _describe(
    tx: Transaction, actor: Actor, version: WaitingVersion, need_by_id: Mapping[int, needs.Need]
) -> WaitingDocument:
    visible = access.scope_parameters(actor.visible_scopes)
    has_trusted = tx.value("any_trusted_passage", location=version.location, **visible)
    return WaitingDocument(
        id=version.id,
        name=version.name,
        scope=version.scope,
        is_change=bool(version.removed or has_trusted),
        passages=tuple(entry.id for entry in version.passages),
        removed=tuple(entry.id for entry in version.removed),
        held=tuple(entry.id for entry in version.held),
        seal=version.seal,
        need=_describe_need(version, need_by_id),
        read_only=not actor.may_change(version.scope),
    )


def _describe_need(version: WaitingVersion, need_by_id: Mapping[int, needs.Need]) -> str | None:
    """Say why a version is needed: it takes trusted text back, or its passages are needed."""
    if version.removed:
        return "changes trusted text"
    ids = (entry.id for entry in (*version.passages, *version.held))
    return (
        needs.combine_needs([need_by_id[each] for each in ids if each in need_by_id]).reason or None
    )


def _gather(tx: Transaction, actor: Actor, ids: Iterable[int]) -> list[WaitingVersion]:
    """Put each of these passages on the versions that bring it, or that have lost it."""
    entries = tx.entries_by_id(ids)
    passages = [
        stored
        for stored_anchors in anchors.read_anchors(tx, entries, actor).values()
        for stored in stored_anchors
        if stored.anchor.is_passage
    ]
    reports = anchor_changes.read_reports(tx, passages)
    citations = tx.citations(list(entries))
    challenging = {row[0] for row in tx.rows("challenging_proposals", ids=list(entries))}
    still_in_a_file = {
        stored.entry_id
        for stored in passages
        if all(report.state != "gone" for report in reports[stored.id])
    }

    versions: dict[tuple[str, str, str], WaitingVersion] = {}
    for stored in sorted(passages, key=lambda stored: stored.id):
        entry = entries[stored.entry_id]
        for location, report in _list_versions(
            stored, entry, reports[stored.id], citations[entry.id]
        ):
            # A file that was renamed and imported again has lost nothing.
            if report.state == "gone" and entry.id in still_in_a_file:
                continue
            key = (location, entry.scope, report.found.file_hash)
            version = versions.setdefault(
                key, WaitingVersion(location, entry.scope, report.found, stored.id)
            )
            _add_entry(
                version,
                entry,
                citations[entry.id],
                is_held=entry.withheld or entry.id in challenging,
            )
            version.reporters.add(report.reporter)
    for version in versions.values():
        _put_in_order(version)
    return [version for version in versions.values() if version.passages or version.removed]


def _list_versions(
    stored: Anchored, entry: Entry, reports: list[CheckoutReport], citations: list[Citation]
) -> Iterator[tuple[str, CheckoutReport]]:
    """Yield the location and a report of each version on whose card a passage belongs."""
    wanted = ("same",) if entry.status == "pending" else ("changed", "gone")
    for location in locate_passage(stored.anchor, citations):
        of_file = reports
        if stored.anchor.repository == GLOBAL:
            checkout = stand_in_checkout(location)
            of_file = [report for report in reports if report.checkout == checkout][-1:]
        if not of_file and entry.status == "pending":
            # It was restored from an export, which has no reports.
            of_file = [CheckoutReport(entry.author, "", 0, "same", stored.anchor)]
        yield from ((location, report) for report in of_file if report.state in wanted)


def _add_entry(
    version: WaitingVersion, entry: Entry, citations: list[Citation], *, is_held: bool
) -> None:
    if entry.id in version.citations:
        return
    of_file = (each for each in reversed(citations) if each.location in (version.location, ""))
    version.citations[entry.id] = max(of_file, key=lambda each: bool(each.location), default=None)
    if entry.status != "pending":
        version.removed.append(entry)
    elif is_held:
        version.held.append(entry)
    else:
        version.passages.append(entry)


def _put_in_order(version: WaitingVersion) -> None:
    def place(entry: Entry) -> tuple[int, int]:
        citation = version.citations.get(entry.id)
        return citation.line if citation else 0, entry.id

    # A passage whose new wording has a card of its own stays until that is decided.
    awaited = {entry.replaces for entry in version.held}
    version.removed = [entry for entry in version.removed if entry.id not in awaited]
    for group in (version.passages, version.held, version.removed):
        group.sort(key=place)


def _digest(*values: object) -> str:
    return hash_bytes(dump_json(values).encode())[:16]
