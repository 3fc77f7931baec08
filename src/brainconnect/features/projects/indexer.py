"""Compares each scanned repository with what earlier scans stored, and proposes what changed."""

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


def build_draft(repository: Repository) -> Draft:
    """Return the `project` entry for a repository, in the layout that imported projects have."""
    name = text.parse_label(
        text.require_text(repository.name, "project's name", limits.LABEL_BYTES), "name"
    )
    summary = text.parse_label(repository.summary, "summary")
    path = text.parse_label(repository.path, "path")
    status = text.parse_label(repository.status, "status")
    category = text.parse_label(repository.category, "category")
    lines = [f"{name}: {summary}" if summary else f"{name}", f"Path: {path}"]
    if status:
        lines.append(f"Status: {status}")
    return drafts.make_draft(
        "\n".join(lines),
        scopes=[repository.scope],
        proposed_by=SCANNER,
        proposed_by_type="tool",
        kind="project",
        key=name,
        tags=[category] if category else [],
        # What was read, which stays as it is when a person edits or retags the entry.
        data={"path": repository.path, "read": [summary, category, status]},
        pointer=repository.read_from or None,
    )


def build_scanned(repository: Repository, outcome: Outcome, *notes: str) -> Scanned:
    """Return the record of what a scan did about a repository, with its secrets masked."""
    return Scanned(
        name=mask_secrets(repository.name),
        path=mask_secrets(repository.path),
        scope=mask_secrets(repository.scope),
        outcome=outcome,
        notes=tuple(map(mask_secrets, notes)),
    )


class ProjectIndexer:
    """Stores scanned repositories in one transaction. `keys` are the names of them all."""

    def __init__(self, journal: Journal, keys: Sequence[str], *, promote: bool) -> None:
        self._journal = journal
        self._promote = promote
        self._ids_by_project: dict[tuple[str, str | None], list[int]] = {}
        for entry in journal.tx.entries("scanned_projects", keys=keys, origin=SCANNER):
            if journal.actor.sees(entry.scope):
                # By the scope that it was proposed in too, since a person may have moved it.
                for scope in {entry.scope, *entry.proposed_scopes}:
                    self._ids_by_project.setdefault((scope, entry.key), []).append(entry.id)

    def index(self, repository: Repository, draft: Draft) -> Scanned:
        """Propose a draft if it is new, promote it if asked to, and return what was done."""
        journal = self._journal
        ids = self._ids_by_project.setdefault((draft.fields["scope"], draft.fields["key"]), [])
        earlier = [entry for _, entry in sorted(journal.tx.entries_by_id(ids).items())]
        entry, outcome = self._reconcile(repository, draft, earlier)
        notes = []
        if entry.status == "pending" and entry.id not in ids and outcome == "unchanged":
            notes.append(f"Someone has proposed the same words as {entry.ref}; review that.")
        elif entry.status == "pending":
            ids.append(entry.id)
            if entry.withheld:
                notes.append(f"{entry.ref} is quarantined by the safety scan, and stays pending.")
            elif self._promote:
                notes += self._try_promote(entry)
        if outcome in ("rejected", "archived"):
            notes.append(f"It stays {outcome}; `brainconnect undo {entry.id}` takes that back.")
        if outcome in ("added", "changed") and draft.safety and draft.safety.redacted:
            notes.append("A secret in it was masked.")
        was_pending = entry.status == "pending"
        entry = journal.tx.entry(entry.id)
        summary, _, _ = draft.fields["data"]["read"]
        return replace(
            build_scanned(repository, outcome, *notes),
            id=entry.ref,
            pending=entry.status == "pending",
            promoted=was_pending and entry.status == "promoted",
            summary=summary if summary and not draft.quarantined else "",
        )

    def _reconcile(
        self, repository: Repository, draft: Draft, earlier: list[Entry]
    ) -> tuple[Entry, Outcome]:
        """Return the entry that stands for a draft, proposing it unless an earlier one does.

        Earlier proposals that it makes out of date are archived.
        """
        journal = self._journal
        pending = [entry for entry in earlier if entry.status == "pending"]
        current = next(filter(versions.is_current, reversed(earlier)), None)
        live = [*pending, current] if current else pending
        if earlier and not live and (decided := self._find_standing_decision(earlier[-1], draft)):
            return decided
        same = next((entry for entry in reversed(live) if self._is_unchanged(entry, draft)), None)
        for entry in pending:
            if entry is not same:
                with journal.deciding(entry.id):
                    review.archive(journal, entry)
        if same:
            return same, "unchanged"
        for entry in earlier:
            if self._is_unchanged(entry, draft) and self._was_turned_down(entry):
                return entry, "rejected"
        if live:
            draft = _keep_scope_and_tags(draft, live[0])
        entry, is_new = self._propose(repository, draft, current.id if current else None)
        if not is_new:
            return entry, "rejected" if entry.status == "rejected" else "unchanged"
        return entry, "changed" if earlier else "added"

    def _find_standing_decision(self, last: Entry, draft: Draft) -> tuple[Entry, Outcome] | None:
        """Return what a person made of a project's last scanned entry, if that still applies."""
        # Turning down the project itself outlasts any change to its README.
        if last.status == "rejected":
            return last, "rejected"
        if not self._is_unchanged(last, draft):
            return None
        if last.status == "archived":
            return last, "archived"
        # A person may have promoted a correction, which came from no scan.
        corrected = versions.find_live_version(self._journal.tx, last)
        return (corrected, "unchanged") if corrected else None

    def _was_turned_down(self, entry: Entry) -> bool:
        """Return whether an entry was rejected, and not merely replaced by an edit of it."""
        if entry.status != "rejected":
            return False
        return not versions.find_edit_successor_id(self._journal.tx, entry)

    def _propose(
        self, repository: Repository, draft: Draft, replaced_id: int | None
    ) -> tuple[Entry, bool]:
        """Submit a draft, and return its entry and whether that is new."""
        title = repository.name
        if repository.read_from:
            title += f"/{repository.read_from}"

        def record_source() -> int:
            content = draft.fields["text"]
            return sources.record_source(
                self._journal, origin=SCANNER, content=content, title=mask_secrets(title)
            )

        evidence = [SourceToCite(record_source, "quoted")]
        entry, is_new, _, _ = submit(
            self._journal, draft, evidence, replaces=replaced_id, besides=[replaced_id]
        )
        return entry, is_new

    def _is_unchanged(self, entry: Entry, draft: Draft) -> bool:
        """Return whether the scan that made an entry read the same as the one that made a draft.

        A colleague's clone has another path, and that is no change.
        """
        data = draft.fields["data"]
        is_in_place = (
            entry.data.get("path") == data["path"] or entry.author != self._journal.actor.name
        )
        return bool(entry.data.get("read") == data["read"] and is_in_place)

    def _try_promote(self, entry: Entry) -> list[str]:
        """Promote an entry if that is allowed, and return any notes for the report."""
        journal = self._journal
        outcome = review.try_promote(journal, entry, scope=entry.scope)
        if isinstance(outcome, BrainError):
            return [f"Left pending: {outcome}"]
        if conflicts.find_open_contradictions(journal.tx, [entry.id]):
            return ["It contradicts another entry; see `brainconnect contradiction list`."]
        return []


def _keep_scope_and_tags(draft: Draft, old: Entry) -> Draft:
    """Return a draft with the scope and tags that a person gave the entry that it follows."""
    kept: dict[str, Any] = {}
    read = old.data.get("read")
    category = read[1] if read else None
    scanned_tags = (category,) if category else ()
    if old.tags != scanned_tags:
        kept["tags"] = old.tags
    if old.scope != draft.fields["scope"]:
        kept["scope"] = old.scope
    return replace(draft, fields={**draft.fields, **kept})
