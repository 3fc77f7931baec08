"""Squares each repository that a scan read with what the ledger has from earlier scans."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from brainconnect.core.ledger import conflicts, drafts, review, sources, versions
from brainconnect.core.ledger.drafts import Draft
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import SourceToCite, submit
from brainconnect.core.model import limits, text
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import BrainError
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.features.projects.records import SCANNER, Outcome, Repository, Scanned


def build_draft(found: Repository) -> Draft:
    """The text has the shape that an imported Brain index gives its projects."""
    name = text.parse_label(
        text.require_text(found.name, "project's name", limits.LABEL_BYTES), "name"
    )
    summary, path, status, category = (
        text.parse_label(getattr(found, what), what)
        for what in ("summary", "path", "status", "category")
    )
    lines = [f"{name}: {summary}" if summary else f"{name}", f"Path: {path}"]
    return drafts.make_draft(
        "\n".join([*lines, f"Status: {status}"] if status else lines),
        scopes=[found.scope],
        proposed_by=SCANNER,
        proposed_by_type="tool",
        kind="project",
        key=name,
        tags=[category] if category else [],
        # What was read, which stays as it is when a person edits or retags the entry.
        data={"path": found.path, "read": [summary, category, status]},
        pointer=found.read_from or None,
    )


def build_scanned(found: Repository, outcome: Outcome, *notes: str) -> Scanned:
    return Scanned(
        name=mask_secrets(found.name),
        path=mask_secrets(found.path),
        scope=mask_secrets(found.scope),
        outcome=outcome,
        notes=tuple(map(mask_secrets, notes)),
    )


class ProjectIndexer:
    def __init__(self, journal: Journal, keys: Sequence[str], *, promote: bool) -> None:
        self._journal = journal
        self._promote = promote
        self._ids: dict[tuple[str, str | None], list[int]] = {}
        for entry in journal.tx.entries("scanned_projects", keys=keys, origin=SCANNER):
            if journal.actor.sees(entry.scope):
                # By the scope that it was proposed in too, since a person may have moved it.
                for scope in {entry.scope, *entry.proposed_scopes}:
                    self._ids.setdefault((scope, entry.key), []).append(entry.id)

    def take(self, found: Repository, new: Draft) -> Scanned:
        journal = self._journal
        ids = self._ids.setdefault((new.fields["scope"], new.fields["key"]), [])
        earlier = [entry for _, entry in sorted(journal.tx.entries_by_id(ids).items())]
        entry, outcome = self._settle(found, new, earlier)
        notes = []
        if entry.status == "pending" and entry.id not in ids and outcome == "unchanged":
            notes.append(f"Someone has proposed the same words as {entry.ref}; review that.")
        elif entry.status == "pending":
            ids.append(entry.id)
            if entry.withheld:
                notes.append(f"{entry.ref} is quarantined by the safety scan, and stays pending.")
            elif self._promote:
                notes += self._promoted(entry)
        if outcome in ("rejected", "archived"):
            notes.append(f"It stays {outcome}; `brainconnect undo {entry.id}` takes that back.")
        if outcome in ("added", "changed") and new.safety and new.safety.redacted:
            notes.append("A secret in it was masked.")
        was_pending, entry = entry.status == "pending", journal.tx.entry(entry.id)
        summary = "" if new.quarantined else new.fields["data"]["read"][0] or ""
        return replace(
            build_scanned(found, outcome, *notes),
            id=entry.ref,
            pending=entry.status == "pending",
            promoted=was_pending and entry.status == "promoted",
            summary=summary,
        )

    def _settle(self, found: Repository, new: Draft, earlier: list[Entry]) -> tuple[Entry, Outcome]:
        journal = self._journal
        waiting = [one for one in earlier if one.status == "pending"]
        current = next(filter(versions.is_current, reversed(earlier)), None)
        live = [*waiting, *filter(None, [current])]
        same = next((one for one in reversed(live) if self._says(one, new)), None)
        if earlier and not live:
            # Turning down the project itself outlasts any change to its README.
            if (last := earlier[-1]).status == "rejected":
                return last, "rejected"
            if last.status == "archived" and self._says(last, new):
                return last, "archived"
            # A person promoted a correction, which came from no scan.
            if self._says(last, new) and (
                corrected := versions.find_live_version(journal.tx, last)
            ):
                return corrected, "unchanged"
        for outdated in (one for one in waiting if one is not same):
            with journal.deciding(outdated.id):
                review.archive(journal, outdated)
        if same:
            return same, "unchanged"
        for one in earlier:
            is_refused = one.status == "rejected" and not versions.find_edit_successor_id(
                journal.tx, one
            )
            if is_refused and self._says(one, new):
                return one, "rejected"
        if live:
            new = _keeping_choices(new, live[0])
        old_id = current.id if current else None

        def record_source() -> int:
            title = mask_secrets(
                f"{found.name}/{found.read_from}" if found.read_from else found.name
            )
            return sources.record_source(
                journal, origin=SCANNER, content=new.fields["text"], title=title
            )

        evidence = [SourceToCite(record_source, "quoted")]
        entry, is_new, _, _ = submit(journal, new, evidence, replaces=old_id, besides=[old_id])
        if not is_new:
            return entry, "rejected" if entry.status == "rejected" else "unchanged"
        return entry, "changed" if earlier else "added"

    def _says(self, entry: Entry, new: Draft) -> bool:
        """A colleague's clone is somewhere else, and that is no change."""
        data = new.fields["data"]
        is_in_place = (
            entry.data.get("path") == data["path"] or entry.author != self._journal.actor.name
        )
        return bool(entry.data.get("read") == data["read"] and is_in_place)

    def _promoted(self, entry: Entry) -> list[str]:
        journal = self._journal
        outcome = review.try_promote(journal, entry, scope=entry.scope)
        if isinstance(outcome, BrainError):
            return [f"Left pending: {outcome}"]
        if conflicts.find_open_contradictions(journal.tx, [entry.id]):
            return ["It contradicts another entry; see `brainconnect contradiction list`."]
        return []


def _keeping_choices(new: Draft, old: Entry) -> Draft:
    """A new version stays in the scope, and keeps the tags, that a person gave the old one."""
    kept: dict[str, Any] = {}
    category = (old.data.get("read") or [None, None])[1]
    if old.tags != ((category,) if category else ()):
        kept["tags"] = old.tags
    if old.scope != new.fields["scope"]:
        kept["scope"] = old.scope
    return replace(new, fields={**new.fields, **kept})
