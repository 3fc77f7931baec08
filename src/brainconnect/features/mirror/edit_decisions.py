"""Turns a person's change to one file into a review decision. A repeat changes nothing."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from brainconnect.core.ledger import anchors, conflicts, drafts, feedback, review, state, versions
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import cite, own_words_source, propose
from brainconnect.core.model.entry import Contradiction, Entry
from brainconnect.core.model.errors import InvalidRequest, SafetyRefused
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.features.mirror.fact_file import EDITABLE_FIELDS, FactFile
from brainconnect.features.mirror.records import EditOutcome

_ORIGIN = "mirror"
_SECRET_WARNING = " A secret in it was masked, but git may still hold it: replace that secret."


@dataclass(frozen=True, kw_only=True)
class FileEdit:
    """A person's change to one fact's file. `new` is None if they deleted it."""

    # The entry that the file stood for when the person began, and the file as it then was.
    entry_id: int | None
    old: FactFile | None
    new: FactFile | None
    # Moving a file there from another folder promotes its fact.
    moved_into_curated: bool = False


class EditResult(NamedTuple):
    """What came of an edit."""

    # None where there was nothing to decide.
    outcome: EditOutcome | None
    # The entry that the file now stands for.
    entry: Entry | None
    message: str = ""


class EditApplier:
    """Applies one edit to the ledger.

    Below, `original` is the entry that the file stood for when the person began, and `live` is the
    version of it that the ledger has now.
    """

    def __init__(self, journal: Journal, edit: FileEdit, *, scope: str, may_decide: bool) -> None:
        """`scope` is for a new file that names none. Without `may_decide`, edits await review."""
        self._journal = journal
        self._tx = journal.tx
        self._edit = edit
        self._scope = scope
        self._may_decide = may_decide

    def apply(self) -> EditResult:
        """Archive, add or revise the file's fact."""
        edit = self._edit
        original = self._tx.entry(edit.entry_id) if edit.entry_id else None
        if original and original.status == "erased":
            message = (
                f"{original.ref} was erased, so its file is removed; write a new file to say it "
                "anew."
            )
            return EditResult("ignored" if edit.new else None, None, message)
        if edit.new is None:
            return self._apply_deletion(original) if original else EditResult(None, None)
        if original is None:
            return self._propose_text(
                edit.new, _stated_fields(edit.new), based_on=None, replaced=None
            )
        was_deprecated = edit.old is not None and edit.old.status == "deprecated"
        if edit.new.status == "deprecated" and not was_deprecated:
            return self._apply_deletion(original)
        return self._apply_revision(original, edit.old or FactFile.from_entry(original), edit.new)

    def _apply_deletion(self, original: Entry) -> EditResult:
        """Archive a fact whose file was deleted or marked deprecated, or ask a reviewer to."""
        journal = self._journal
        if original.status != "promoted":
            live = versions.find_live_version(self._tx, original)
            if live is None or live.status != "promoted":
                return EditResult(None, None)
            message = (
                f"Deleted here, but the ledger had replaced {original.ref} by {live.ref}, which "
                "stays. Delete its file too if it should go."
            )
            return EditResult("conflict", live, message)
        if self._may_decide:
            with journal.deciding(original.id):
                return EditResult(
                    "archived", review.archive(journal, original), f"{original.ref} is archived."
                )
        if (original.id, original.scope) not in self._tx.rows("entries_reported"):
            note = "Its file was deleted from the git mirror."
            feedback.record_feedback(
                journal, "stale", entry=original, actor_type="human", note=note
            )
        return EditResult(
            "pending", original, f"{original.ref} stays trusted, and waits in `review`."
        )

    def _apply_revision(self, original: Entry, old: FactFile, new: FactFile) -> EditResult:
        """Apply what differs between two versions of an entry's file."""
        live: Entry | None = original
        if original.status not in ("pending", "promoted"):
            live = versions.find_live_version(self._tx, original)
        if self._edit.moved_into_curated and live is not original:
            # A fact that is brought back from history starts again without its old dates.
            no_dates = {"valid_from": None, "valid_until": None}
            return self._propose_text(
                FactFile(text=new.text), no_dates, based_on=original, replaced=None
            )

        base = live or original
        changes = {
            name: value
            for name, value in _stated_fields(new).items()
            if value not in (getattr(old, name), getattr(base, name))
        }
        text = base.text if new.text == old.text else new.text
        has_same_text = text == base.text
        if has_same_text and live is None:
            return EditResult(None, None)
        if has_same_text and set(changes) <= {"tags", "scope"}:
            return self._change_in_place(base, changes)
        end = changes.get("valid_until")
        if live and live.status == "promoted" and end and end <= self._journal.now:
            return self._end_validity(live, end, is_only_change=has_same_text and len(changes) == 1)

        # A person who edits their own edit has seen the live text, whatever the file's uid says.
        has_seen_live = live is original or (live is not None and live.text == old.text)
        is_concurrent = not has_seen_live and new.text != old.text
        replaced = None if is_concurrent else live
        result = self._propose_text(FactFile(text=text), changes, based_on=base, replaced=replaced)
        return self._report_concurrent_edit(original, live, result) if is_concurrent else result

    def _end_validity(self, entry: Entry, at: str, *, is_only_change: bool) -> EditResult:
        """End a fact at a time in the past. A successor would be over already, so none is made."""
        if not is_only_change:
            raise InvalidRequest(
                "Its valid_until has passed, and more is changed; make one change at a time."
            )
        if not self._may_decide:
            return self._change_in_place(entry, {"valid_until": at})
        with self._journal.deciding(entry.id):
            ended = review.end_validity(self._journal, entry, at=at, successor=None)
        return EditResult("superseded", ended, f"{entry.ref} ended on {at[:10]}, and is history.")

    def _change_in_place(self, entry: Entry, changes: dict[str, Any]) -> EditResult:
        """Change tags, scope or status. The text stays, so no new version is needed."""
        journal, moved_into_curated = self._journal, self._edit.moved_into_curated
        contradictions = self._open_contradictions(entry) if moved_into_curated else []
        should_promote = moved_into_curated and entry.status == "pending"
        if not (changes or contradictions or should_promote):
            return EditResult(None, entry)
        if not self._may_decide:
            if entry.status == "pending":
                return EditResult("pending", entry, f"{entry.ref} still waits in `review`.")
            asked = ", ".join(f"{name}: {value}" for name, value in changes.items()) or "keep it"
            note = mask_secrets(f"Asked for in the git mirror: {asked}.")
            feedback.record_feedback(journal, "stale", entry=entry, actor_type="human", note=note)
            return EditResult("pending", entry, f"{entry.ref} is unchanged, and waits in `review`.")
        with journal.deciding(entry.id):
            if "tags" in changes:
                entry = review.retag(journal, entry, drafts.mask_tags(changes["tags"]))
            if "scope" in changes:
                entry = review.rescope(
                    journal, entry, drafts.parse_storable_scope(changes["scope"])
                )
            if should_promote:
                entry = review.promote(journal, entry, scope=entry.scope)
                return EditResult("added", entry, f"{entry.ref} is promoted.")
            for contradiction in contradictions:
                review.resolve(journal, contradiction, keep=entry.id, keep_both=False)
        if contradictions:
            return EditResult(
                "settled", entry, f"{entry.ref} is kept, which settles its contradiction."
            )
        return EditResult("changed", entry, f"{entry.ref} has its new {' and '.join(changes)}.")

    def _propose_text(
        self,
        new: FactFile,
        changes: dict[str, Any],
        *,
        based_on: Entry | None,
        replaced: Entry | None,
    ) -> EditResult:
        """Propose a file's text, and promote it if the person may decide.

        The proposal inherits fields, citations and anchors from `based_on`, apart from `changes`.
        Once promoted, it takes the place of `replaced`.
        """
        journal = self._journal
        draft = self._make_draft(new, based_on, dict(changes))
        original = self._tx.entry(self._edit.entry_id) if self._edit.entry_id else None
        earlier = replaced or original
        should_promote = self._may_decide and new.status not in ("draft", "deprecated")
        entry, is_new = propose(
            journal,
            draft,
            replaces=earlier.id if earlier and earlier.verified_seq else None,
            besides=[replaced.id] if replaced else [],
            despite_rejection=should_promote,
        )
        if entry.status == "rejected":
            return EditResult("ignored", None, f"It repeats {entry.ref}, which was rejected.")
        if is_new and based_on:
            values = {"original_id": based_on.id, "with_unreviewed": 0}
            self._tx.run("inherit_citations", entry_id=entry.id, **values)
            anchors.inherit_anchors(self._tx, based_on, entry)
        source = own_words_source(journal, draft, _ORIGIN)
        cite(journal, entry, draft, source, reviewed=should_promote and not is_new)
        secret_warning = _SECRET_WARNING if draft.safety and draft.safety.redacted else ""
        if should_promote and not entry.withheld:
            try:
                result = self._promote(entry, replaced)
                return result._replace(message=result.message + secret_warning)
            except SafetyRefused as refusal:
                return EditResult("pending", entry, f"{refusal}{secret_warning}")
        if entry.status == "promoted":
            return EditResult("ignored", entry, f"{entry.ref} says that already.{secret_warning}")
        conflicts.record_challenges(journal, entry)
        fate = "is quarantined by the safety scan" if entry.withheld else "waits in `review`"
        stays = f", and {replaced.ref} stays as it was" if replaced else ""
        return EditResult("pending", entry, f"{entry.ref} {fate}{stays}.{secret_warning}")

    def _make_draft(
        self, new: FactFile, based_on: Entry | None, changes: dict[str, Any]
    ) -> drafts.Draft:
        by, now = self._journal.by, self._journal.now
        default_scope = based_on.scope if based_on else self._scope
        changes["scopes"] = [changes.pop("scope", default_scope)]
        if based_on:
            return drafts.make_reworded_draft(based_on, new.text, by=by, now=now, **changes)
        return drafts.make_draft(new.text, proposed_by=by, proposed_by_type="human", **changes)

    def _promote(self, entry: Entry, replaced: Entry | None) -> EditResult:
        """Promote the person's text, superseding or rejecting the entry that it replaces."""
        journal = self._journal
        was_promoted = entry.status == "promoted"
        superseded = replaced if replaced and replaced.status == "promoted" else None
        rivals = set()
        if superseded:
            rivals = self._find_rivals(superseded) - {entry.id}
        with journal.deciding((replaced or entry).id):
            if entry.status == "pending":
                entry = review.promote(
                    journal,
                    entry,
                    scope=entry.scope,
                    confidence=superseded.confidence if superseded else "high",
                    supersedes=[superseded] if superseded else [],
                )
            elif superseded:
                entry = review.supersede(journal, superseded, entry)
            if replaced:
                journal.append("edited", {"successor": entry.id}, entry_id=replaced.id)
                if not superseded:
                    review.reject(journal, replaced, note=f"reworded as {entry.ref}")
                self._inherit_resolutions(replaced, entry, rivals)

        still_open = "".join(
            f" It contradicts claim_{contradiction.other(entry.id)}: see contradictions/."
            for contradiction in self._open_contradictions(entry)
        )
        if superseded:
            settles = ", which settles its contradiction" if rivals else ""
            message = f"{entry.ref} supersedes {superseded.ref}{settles}.{still_open}"
            return EditResult("superseded", entry, message)
        if was_promoted:
            return EditResult("ignored", entry, f"{entry.ref} says that already.")
        return EditResult("added", entry, f"{entry.ref} is promoted.{still_open}")

    def _inherit_resolutions(self, old: Entry, new: Entry, rivals: set[int]) -> None:
        """Resolve the new text's contradictions in the light of the old text's.

        Correcting a disputed fact chooses it, so it wins over the old text's `rivals`. What a
        person found compatible with the old text is compatible with the new.
        """
        journal = self._journal
        compatible = {
            contradiction.other(old.id)
            for contradiction in self._tx.contradictions("contradictions_of", ids=[old.id])
            if contradiction.status == "false_positive"
        }
        for contradiction in self._open_contradictions(new):
            if contradiction.other(new.id) in rivals:
                review.resolve(journal, contradiction, keep=new.id, keep_both=False)
            elif contradiction.other(new.id) in compatible:
                review.resolve(journal, contradiction, keep=None, keep_both=True)
        if not rivals:
            return
        version_ids = {version.id for version in versions.find_other_versions(self._tx, old)}
        for rival in self._tx.entries_by_id(rivals & version_ids).values():
            if versions.is_current(rival):
                review.supersede(journal, rival, new)

    def _find_rivals(self, entry: Entry) -> set[int]:
        """Return the ids of the entries that are in an open contradiction with this one."""
        return {contradiction.other(entry.id) for contradiction in self._open_contradictions(entry)}

    def _report_concurrent_edit(
        self, original: Entry, live: Entry | None, result: EditResult
    ) -> EditResult:
        """Report an edit of a fact that the ledger changed meanwhile.

        Neither person saw the other's decision, so if both still hold, a contradiction is opened.
        """
        edited, journal = result.entry, self._journal
        if edited is None or result.outcome not in ("added", "pending"):
            return result
        opening = "Edited on both sides: the ledger had"
        if live is None or not state.can_contradict(live, edited):
            fate = (
                f"replaced {original.ref} by {live.ref}"
                if live
                else f"{original.ref} as {original.status}"
            )
            return EditResult("conflict", edited, f"{opening} {fate}. {result.message}")
        if live.id not in self._find_rivals(edited):
            with journal.deciding(original.id):
                state.add_contradiction(journal, live, edited, "open")
        return EditResult(
            "conflict",
            edited,
            f"{opening} replaced {original.ref} by {live.ref}, and this edit is {edited.ref}. "
            "Both are kept, and neither is trusted until a person chooses: see contradictions/.",
        )

    def _open_contradictions(self, entry: Entry) -> list[Contradiction]:
        return conflicts.find_open_contradictions(self._tx, [entry.id]).get(entry.id, [])


def _stated_fields(file: FactFile) -> dict[str, Any]:
    """Return the fields that a file sets.

    A missing type or scope changes nothing, but missing tags or dates were removed on purpose.
    """
    values = {name: getattr(file, name) for name in EDITABLE_FIELDS}
    return {name: value for name, value in values.items() if value or name not in ("kind", "scope")}
