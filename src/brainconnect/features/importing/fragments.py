"""Turns the entries of a document that was imported in small fragments into whole passages.

A ledger of release 0.1 has such fragments. What a person decided about them holds: trusted ones
make their passage trusted, and one that was rejected, reworded or moved is left out of it.

Their rows in `imported` stay, so that the next import can merge them again after an `undo`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from brainconnect.core.ledger import anchors, conflicts, review
from brainconnect.core.ledger.drafts import Draft
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import propose
from brainconnect.core.model.anchors import PASSAGE_PREFIX
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.repeats import make_fingerprint
from brainconnect.core.model.tags import RULE_TAG
from brainconnect.core.search.terms import index_terms
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.importing.changes import hash_passage, is_live
from brainconnect.features.importing.documents import GONE, MERGED
from brainconnect.features.importing.fragment_matching import Fragment, match_passages
from brainconnect.features.importing.members import (
    FileVersion,
    add_member,
    follow_edits,
    has_other_support,
)
from brainconnect.features.importing.passage_writer import PassageWriter
from brainconnect.features.importing.plan import ImportStep, digest


def read_fragments(tx: Transaction, location: str, scope: str) -> list[Fragment]:
    """Return the fragments of a file, or none if there is nothing left to do about them."""
    all_rows = sorted(tx.rows("imported_from", location=location, scope=scope))
    rows = [row for row in all_rows if not row[0].startswith(PASSAGE_PREFIX)]
    member_ids = {row[2] for row in all_rows if row[0].startswith(PASSAGE_PREFIX)}
    entries = tx.entries_by_id(entry_id for *_, entry_id in rows)
    for identity, _, entry_id in list(rows):
        # A change that still waits took over the row of the trusted text that it is to replace.
        if entries[entry_id].status == "pending" and (old_id := entries[entry_id].replaces):
            entries[old_id] = tx.entry(old_id)
            rows.append((f"{identity}.replaced", GONE, old_id))
    citations = tx.citations(list(entries))
    fragments = []
    for identity, version, entry_id in rows:
        cited = next((each for each in citations[entry_id] if each.location == location), None)
        fragments.append(
            Fragment(
                identity,
                version,
                entries[entry_id],
                follow_edits(tx, entries[entry_id]),
                heading=(cited.heading or "") if cited else "",
                source_id=cited.source_id if cited else 0,
                line=cited.line if cited else 0,
            )
        )
    is_due = any(
        each.version not in (GONE, MERGED)
        or (each.original.id not in member_ids and is_live(each.original))
        for each in fragments
    )
    return fragments if is_due else []


def find_source_that_was_read(fragments: Sequence[Fragment]) -> int:
    """Return the id of the version of the file that release 0.1 last imported."""
    present = [each for each in fragments if each.version != GONE]
    # One that was kept at an earlier merge cites what has been imported since.
    cited = [each.source_id for each in present if is_live(each.original)]
    if any(each.version == MERGED for each in present):
        return min(cited, default=0)
    return max((each.source_id for each in present), default=0)


@dataclass(frozen=True)
class FragmentMerger:
    """Replaces one document's fragments. What has changed since is then handled as any change."""

    # These two are of the text that the fragments were cut from.
    version: FileVersion
    writer: PassageWriter
    scope: str

    def merge(
        self, journal: Journal, fragments: Sequence[Fragment], steps: Sequence[ImportStep]
    ) -> None:
        """Put `steps`, the passages of that text, in the place of its fragments."""
        present = [each for each in fragments if each.version != GONE]
        for each in present:
            row = {"location": self.version.location, "scope": self.scope, "anchor": each.identity}
            journal.tx.run("remember_import", **row, version=MERGED, entry_id=each.original.id)
        untouched = self._select_untouched(journal, present)
        trusted = {each for each in untouched if each.entry.status == "promoted"}

        passages = match_passages(steps, present)
        merges: list[tuple[ImportStep, str, list[Fragment]]] = []
        staying: set[Fragment] = set()
        for passage in passages:
            step = passage.step
            # Pending text joins trusted text only if this import promotes it anyway.
            is_trusted = not trusted.isdisjoint(passage.fragments)
            wanted = trusted if is_trusted and not self.writer.should_promote(step) else untouched
            merging = [each for each in passage.fragments if each in wanted]
            text = passage.keep_only(wanted)
            if text and not step.draft.quarantined and not _is_whole(step, text, merging):
                merges.append((step, text, merging))
            else:
                merging = []
            for each in passage.fragments:
                if each not in merging:
                    staying.add(each)
                    self._keep(journal, step, each)
        for step, text, merging in merges:
            if not self._add_passage(journal, step, text, merging, staying):
                staying.update(merging)
                for each in merging:
                    self._keep(journal, step, each)

        placed = {each for passage in passages for each in passage.fragments}
        is_all_placed = bool(passages) and all(passage.fragments for passage in passages)
        for each in fragments:
            if each in staying:
                continue
            # One that no passage has was a badge, a setting or the like.
            if each in placed or (is_all_placed and each in untouched):
                self._retire(journal, each)
            elif is_live(each.entry):
                # No passage has this hash, so it counts as one that has left the file.
                lost_hash = PASSAGE_PREFIX + digest(each.identity)
                add_member(journal.tx, self.version, self.scope, lost_hash, each.original)
        self._dismiss_contradictions(journal, present)

    def _select_untouched(self, journal: Journal, fragments: list[Fragment]) -> set[Fragment]:
        """Return the fragments to which no more has happened than a promotion or new tags."""
        tx = journal.tx
        ids = {each.entry.id for each in fragments}
        touched = {entry_id for entry_id, _ in tx.rows("entries_to_recheck")}
        # A longer text might not be found to contradict, which would settle that with no person.
        for contradiction in tx.contradictions("contradictions_of", ids=list(ids)):
            sides = {contradiction.claim_a, contradiction.claim_b}
            if contradiction.status != "resolved" and not sides <= ids:
                touched |= sides
        for entry_id, anchored in anchors.read_anchors(tx, ids).items():
            if any(not each.anchor.hash.startswith(PASSAGE_PREFIX) for each in anchored):
                touched.add(entry_id)
        return {
            each
            for each in fragments
            if each.entry.id == each.original.id
            and each.entry.id not in touched
            and each.entry.scope == self.scope
            and journal.actor.may_change(self.scope)
            and _is_as_imported(each.entry)
        }

    def _add_passage(
        self,
        journal: Journal,
        step: ImportStep,
        text: str,
        merging: list[Fragment],
        staying: set[Fragment],
    ) -> bool:
        """Store a passage for these fragments, trusted if they are. Return whether that worked."""
        old = [each.entry for each in merging]
        draft = _make_draft(step, text, old)
        entry, _ = propose(
            journal, draft, besides=[each.id for each in old], retired=step.passage.retired
        )
        add_member(journal.tx, self.version, self.scope, hash_passage(step), entry)
        self.writer.cite(journal, step, entry)
        if entry.status != "pending":
            return entry.status != "rejected"
        if all(each.status == "pending" for each in old):
            conflicts.record_challenges(journal, entry)
            return True
        leaving = (
            self._read_if_retirable(journal, each) for each in merging if each not in staying
        )
        replaced = [each for each in leaving if each and each.status == "promoted"]
        promote = partial(review.promote, journal, entry, supersedes=replaced)
        outcome = review.try_decision(journal, entry.id, promote, hold_on=review.ENTRY_REFUSALS)
        return isinstance(outcome, Entry)

    def _keep(self, journal: Journal, step: ImportStep, fragment: Fragment) -> None:
        """Let a fragment stand for its passage as it is. One of a general rule becomes a rule."""
        add_member(journal.tx, self.version, self.scope, hash_passage(step), fragment.original)
        entry = journal.tx.entry(fragment.entry.id)
        fields = step.draft.fields
        is_general_rule = RULE_TAG in fields["tags"] and not fields["data"].get("paths")
        may_retag = is_live(entry) and journal.actor.may_change(entry.scope)
        if is_general_rule and may_retag and RULE_TAG not in entry.tags:
            with journal.deciding(entry.id):
                review.retag(journal, entry, (*entry.tags, RULE_TAG))

    def _retire(self, journal: Journal, fragment: Fragment) -> None:
        """Take a fragment out of use, or else leave it to whatever also supports it."""
        self.writer.tally.merged += 1
        entry = self._read_if_retirable(journal, fragment)
        if entry:
            with journal.deciding(entry.id):
                if entry.status == "pending":
                    review.archive(journal, entry)
                else:
                    review.end_validity(journal, entry, at=None, successor=None)
        elif is_live(journal.tx.entry(fragment.entry.id)):
            row = {"location": self.version.location, "scope": self.scope}
            journal.tx.run("forget_import", **row, anchor=fragment.identity)

    def _read_if_retirable(self, journal: Journal, fragment: Fragment) -> Entry | None:
        entry = journal.tx.entry(fragment.entry.id)
        if is_live(entry) and not has_other_support(journal, entry, self.version.location):
            return entry
        return None

    def _dismiss_contradictions(self, journal: Journal, fragments: list[Fragment]) -> None:
        """Close those between two fragments that were kept, since a document has none."""
        ids = {each.original.id for each in fragments if journal.actor.may_change(each.entry.scope)}
        for each in journal.tx.contradictions("contradictions_of", ids=list(ids)):
            if each.status == "open" and {each.claim_a, each.claim_b} <= ids:
                with journal.deciding(each.claim_b):
                    review.resolve(journal, each, keep=None, keep_both=True)


def _is_as_imported(entry: Entry) -> bool:
    if entry.quarantined or entry.overridden:
        return False
    if entry.status == "pending":
        return not entry.replaces
    has_no_end = entry.status == "promoted" and not entry.valid_until
    return has_no_end and (entry.tier, entry.confidence) == ("warm", "high")


def _is_whole(step: ImportStep, text: str, fragments: list[Fragment]) -> bool:
    """Return whether a single fragment already is all that its passage would be."""
    fields = step.draft.fields
    return [(text, fields["kind"], fields["data"].get("paths"))] == [
        (each.entry.text, each.entry.kind, None) for each in fragments
    ]


def _make_draft(step: ImportStep, text: str, old: list[Entry]) -> Draft:
    """Return a passage's draft with this text, and with its fragments' tags and age."""
    fields = step.draft.fields
    tags = [tag for each in old for tag in each.tags]
    tags += [tag for tag in fields["tags"] if tag == RULE_TAG]
    # Superseding would otherwise date it today, though it says nothing new.
    starts = [each.valid_from or each.recorded_at for each in old if each.status == "promoted"]
    changed = {
        "text": text,
        "tags": tuple(dict.fromkeys(tags)),
        "valid_from": fields["valid_from"] or max(starts, default=None),
    }
    return replace(
        step.draft,
        fields={**fields, **changed},
        fingerprint=make_fingerprint(text),
        terms=index_terms(text),
    )
