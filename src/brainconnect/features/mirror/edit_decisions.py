"""Turns a person's change to one file into their decision. Applying it twice changes nothing."""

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
_KEPT_SECRET = " A secret in it was masked, but git may still hold it: replace that secret."


@dataclass(frozen=True, kw_only=True)
class FileEdit:
    # The entry that the file stood for when the person began, and the file as it then was.
    entry_id: int | None
    old: FactFile | None
    new: FactFile | None
    # It was moved into curated/ from another folder.
    is_brought_in: bool = False


class EditResult(NamedTuple):
    # None where there was nothing to decide.
    outcome: EditOutcome | None
    # The entry that the file now stands for.
    entry: Entry | None
    message: str = ""


class EditApplier:
    def __init__(self, journal: Journal, edit: FileEdit, *, scope: str, may_decide: bool) -> None:
        """`scope` is for a new file that names none."""
        self._journal, self._tx, self._edit = journal, journal.tx, edit
        self._scope, self._may_decide = scope, may_decide

    def apply(self) -> EditResult:
        edit = self._edit
        seen = self._tx.entry(edit.entry_id) if edit.entry_id else None
        if seen and seen.status == "erased":
            told = (
                f"{seen.ref} was erased, so its file is removed; write a new file to say it anew."
            )
            return EditResult("ignored" if edit.new else None, None, told)
        was = edit.old.status if edit.old else None
        if edit.new is None or (seen and edit.new.status == "deprecated" != was):
            return self._remove(seen) if seen else EditResult(None, None)
        if seen is None:
            return self._write(edit.new, None, _stated_fields(edit.new), None)
        return self._revise(seen, edit.old or FactFile.of(seen), edit.new)

    def _remove(self, seen: Entry) -> EditResult:
        journal = self._journal
        if seen.status != "promoted":
            live = versions.find_live_version(self._tx, seen)
            if live is None or live.status != "promoted":
                return EditResult(None, None)
            told = (
                f"Deleted here, but the ledger had replaced {seen.ref} by {live.ref}, which stays."
            )
            return EditResult("conflict", live, f"{told} Delete its file too if it should go.")
        if self._may_decide:
            with journal.deciding(seen.id):
                return EditResult(
                    "archived", review.archive(journal, seen), f"{seen.ref} is archived."
                )
        if (seen.id, seen.scope) not in self._tx.rows("entries_reported"):
            note = "Its file was deleted from the git mirror."
            feedback.record_feedback(journal, "stale", entry=seen, actor_type="human", note=note)
        return EditResult("pending", seen, f"{seen.ref} stays trusted, and waits in `review`.")

    def _revise(self, seen: Entry, old: FactFile, new: FactFile) -> EditResult:
        live = (
            seen
            if seen.status in ("pending", "promoted")
            else versions.find_live_version(self._tx, seen)
        )
        if self._edit.is_brought_in and live is not seen:
            timeless = {"valid_from": None, "valid_until": None}
            return self._write(FactFile(text=new.text), seen, timeless, None)
        base = live or seen
        changes = {
            name: value
            for name, value in _stated_fields(new).items()
            if value not in (getattr(old, name), getattr(base, name))
        }
        wording = base.text if new.text == old.text else new.text
        if wording == base.text and (live is None or set(changes) <= {"tags", "scope"}):
            return self._adjust(base, changes) if live else EditResult(None, None)
        end = changes.get("valid_until")
        if live and live.status == "promoted" and end and end <= self._journal.now:
            return self._end(live, end, is_all=wording == base.text and len(changes) == 1)
        # A person who edits their own edit has seen the live words, whatever the file's uid says.
        has_seen_live = live is seen or bool(live and live.text == old.text)
        is_behind = not has_seen_live and new.text != old.text
        result = self._write(FactFile(text=wording), base, changes, None if is_behind else live)
        return self._report_both_sides(seen, live, result) if is_behind else result

    def _end(self, entry: Entry, at: str, *, is_all: bool) -> EditResult:
        """What is over already cannot be a successor."""
        if not is_all:
            raise InvalidRequest(
                "Its valid_until has passed, and more is changed; make one change at a time."
            )
        if not self._may_decide:
            return self._adjust(entry, {"valid_until": at})
        with self._journal.deciding(entry.id):
            ended = review.end_validity(self._journal, entry, at=at, successor=None)
        return EditResult("superseded", ended, f"{entry.ref} ended on {at[:10]}, and is history.")

    def _adjust(self, entry: Entry, changes: dict[str, Any]) -> EditResult:
        """The words stand, so no successor is needed."""
        journal, is_brought_in = self._journal, self._edit.is_brought_in
        contradictions = self._open(entry) if is_brought_in else []
        is_vouched = is_brought_in and entry.status == "pending"
        if not (changes or contradictions or is_vouched):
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
            if is_vouched:
                entry = review.promote(journal, entry, scope=entry.scope)
                return EditResult("added", entry, f"{entry.ref} is promoted.")
            for contradiction in contradictions:
                review.resolve(journal, contradiction, keep=entry.id, keep_both=False)
        if contradictions:
            return EditResult(
                "settled", entry, f"{entry.ref} is kept, which settles its contradiction."
            )
        return EditResult("changed", entry, f"{entry.ref} has its new {' and '.join(changes)}.")

    def _write(
        self, new: FactFile, like: Entry | None, changes: dict[str, Any], replaced: Entry | None
    ) -> EditResult:
        journal = self._journal
        draft = self._draft(new, like, dict(changes))
        seen = self._tx.entry(self._edit.entry_id) if self._edit.entry_id else None
        earlier = replaced or seen
        is_final = self._may_decide and new.status not in ("draft", "deprecated")
        entry, is_new = propose(
            journal,
            draft,
            replaces=earlier.id if earlier and earlier.verified_seq else None,
            besides=[replaced.id] if replaced else [],
            despite_rejection=is_final,
        )
        if entry.status == "rejected":
            return EditResult("ignored", None, f"It repeats {entry.ref}, which was rejected.")
        if is_new and like:
            values = {"original_id": like.id, "with_unreviewed": 0}
            self._tx.run("inherit_citations", entry_id=entry.id, **values)
            anchors.inherit_anchors(self._tx, like, entry)
        evidence = own_words_source(journal, draft, _ORIGIN)
        cite(journal, entry, draft, evidence, reviewed=is_final and not is_new)
        secret = _KEPT_SECRET if draft.safety and draft.safety.redacted else ""
        if is_final and not entry.withheld:
            try:
                result = self._decide(entry, replaced)
                return result._replace(message=result.message + secret)
            except SafetyRefused as refusal:
                return EditResult("pending", entry, f"{refusal}{secret}")
        if entry.status == "promoted":
            return EditResult("ignored", entry, f"{entry.ref} says that already.{secret}")
        conflicts.record_challenges(journal, entry)
        fate = "is quarantined by the safety scan" if entry.withheld else "waits in `review`"
        stays = f", and {replaced.ref} stays as it was" if replaced else ""
        return EditResult("pending", entry, f"{entry.ref} {fate}{stays}.{secret}")

    def _draft(self, new: FactFile, like: Entry | None, changes: dict[str, Any]) -> drafts.Draft:
        by, now = self._journal.by, self._journal.now
        changes["scopes"] = [changes.pop("scope", like.scope if like else self._scope)]
        if like:
            return drafts.make_reworded_draft(like, new.text, by=by, now=now, **changes)
        return drafts.make_draft(new.text, proposed_by=by, proposed_by_type="human", **changes)

    def _decide(self, entry: Entry, replaced: Entry | None) -> EditResult:
        journal, was_trusted = self._journal, entry.status == "promoted"
        older = [replaced] if replaced and replaced.status == "promoted" else []
        rivals = {one.other(old.id) for old in older for one in self._open(old)} - {entry.id}
        with journal.deciding((replaced or entry).id):
            if entry.status == "pending":
                confidence = older[0].confidence if older else "high"
                entry = review.promote(
                    journal, entry, scope=entry.scope, confidence=confidence, supersedes=older
                )
            elif older:
                entry = review.supersede(journal, older[0], entry)
            if replaced:
                journal.append("edited", {"successor": entry.id}, entry_id=replaced.id)
                if not older:
                    review.reject(journal, replaced, note=f"reworded as {entry.ref}")
                self._carry_verdicts(replaced, entry, rivals)
        still_open = "".join(
            f" It contradicts claim_{one.other(entry.id)}: see contradictions/."
            for one in self._open(entry)
        )
        if older:
            settles = ", which settles its contradiction" if rivals else ""
            return EditResult(
                "superseded", entry, f"{entry.ref} supersedes {older[0].ref}{settles}.{still_open}"
            )
        if was_trusted:
            return EditResult("ignored", entry, f"{entry.ref} says that already.")
        return EditResult("added", entry, f"{entry.ref} is promoted.{still_open}")

    def _carry_verdicts(self, old: Entry, new: Entry, rivals: set[int]) -> None:
        """The new words beat the rivals that they still exclude, and keep the old ones' peace."""
        journal = self._journal
        known = self._tx.contradictions("contradictions_of", ids=[old.id])
        at_peace = {one.other(old.id) for one in known if one.status == "false_positive"}
        for contradiction in self._open(new):
            if contradiction.other(new.id) in rivals:
                review.resolve(journal, contradiction, keep=new.id, keep_both=False)
            elif contradiction.other(new.id) in at_peace:
                review.resolve(journal, contradiction, keep=None, keep_both=True)
        versions_of_it = (
            {one.id for one in versions.find_other_versions(self._tx, old)} if rivals else set()
        )
        for rival in self._tx.entries_by_id(rivals & versions_of_it).values():
            if versions.is_current(rival):
                review.supersede(journal, rival, new)

    def _report_both_sides(self, seen: Entry, live: Entry | None, result: EditResult) -> EditResult:
        """Two people's decisions, neither of whom saw the other's: only a third can choose."""
        ours, journal = result.entry, self._journal
        if ours is None or result.outcome not in ("added", "pending"):
            return result
        opening = "Edited on both sides: the ledger had"
        if live is None or not state.can_contradict(live, ours):
            fate = f"replaced {seen.ref} by {live.ref}" if live else f"{seen.ref} as {seen.status}"
            return EditResult("conflict", ours, f"{opening} {fate}. {result.message}")
        if not any(one.other(ours.id) == live.id for one in self._open(ours)):
            with journal.deciding(seen.id):
                state.add_contradiction(journal, live, ours, "open")
        return EditResult(
            "conflict",
            ours,
            f"{opening} replaced {seen.ref} by {live.ref}, and this edit is {ours.ref}. Both are "
            "kept, and neither is trusted until a person chooses: see contradictions/.",
        )

    def _open(self, entry: Entry) -> list[Contradiction]:
        return conflicts.find_open_contradictions(self._tx, [entry.id]).get(entry.id, [])


def _stated_fields(file: FactFile) -> dict[str, Any]:
    """A missing type or scope changes nothing; missing tags or dates were taken away."""
    values = {name: getattr(file, name) for name in EDITABLE_FIELDS}
    return {name: v for name, v in values.items() if v or name not in ("kind", "scope")}
