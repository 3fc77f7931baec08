"""Turns the entries of a document that was imported in small fragments into whole passages.

A ledger of release 0.1 has such fragments. What a person decided about them holds: trusted ones
make their passage trusted, and one that was rejected, reworded or moved is left out of it.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from brainconnect.core.ledger import anchors, review
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import propose
from brainconnect.core.model.anchors import PASSAGE_PREFIX
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.repeats import make_fingerprint
from brainconnect.core.model.tags import RULE_TAG
from brainconnect.core.search.terms import index_terms
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.importing.changes import hash_passage, is_live
from brainconnect.features.importing.documents import GONE
from brainconnect.features.importing.members import (
    FileVersion,
    add_member,
    follow_edits,
    has_other_support,
)
from brainconnect.features.importing.passage_writer import PassageWriter
from brainconnect.features.importing.plan import ImportStep, WordIndex, digest

_ITEM_NUMBER = re.compile(r"(?m)^ {0,12}\d{1,4}[.)] ")
_WORD = re.compile(r"\w+")
# A passage holds a fragment if it has this share of its words. Markup may be kept differently.
_LEAST_SHARE = 0.8


class Fragment(NamedTuple):
    """A piece of a document as an earlier import stored it."""

    identity: str
    original: Entry
    # With a person's edits.
    entry: Entry
    # Of the original, without the headings in front.
    words: list[str]
    source_id: int
    line: int
    # The last import no longer found it in the file.
    is_outdated: bool


def read_fragments(tx: Transaction, location: str, scope: str) -> list[Fragment]:
    """Return the fragments that a file has, which is none unless an earlier release imported it."""
    rows = [
        (identity, version, entry_id)
        for identity, version, entry_id in tx.rows("imported_from", location=location, scope=scope)
        if not identity.startswith(PASSAGE_PREFIX)
    ]
    entries = tx.entries_by_id(entry_id for *_, entry_id in rows)
    citations = tx.citations(list(entries))
    fragments = []
    for identity, version, entry_id in sorted(rows, key=lambda row: row[2]):
        original = entries[entry_id]
        entry = follow_edits(tx, original)
        if version == GONE and not is_live(entry):
            continue
        cited = next((each for each in citations[entry_id] if each.location == location), None)
        body = original.text.removeprefix(f"{cited.heading}: " if cited else "")
        fragments.append(
            Fragment(
                identity,
                original,
                entry,
                _split_words(body),
                source_id=cited.source_id if cited else 0,
                line=cited.line if cited else 0,
                is_outdated=version == GONE,
            )
        )
    return fragments


def find_text_that_was_read(tx: Transaction, fragments: Sequence[Fragment]) -> str | None:
    """Return the newest version of the file that the fragments cite, if the ledger has it."""
    source_id = max((fragment.source_id for fragment in fragments), default=0)
    text: str | None = tx.value("source_text", id=source_id)
    return text


@dataclass(frozen=True)
class FragmentMerger:
    """Replaces one document's fragments. What has changed since is then handled as any change."""

    version: FileVersion
    scope: str
    writer: PassageWriter

    def merge(
        self, journal: Journal, fragments: Sequence[Fragment], steps: Sequence[ImportStep]
    ) -> None:
        """Merge the fragments into `steps`, the passages of the text that they were cut from."""
        tx = journal.tx
        reported = {entry_id for entry_id, _ in tx.rows("entries_to_recheck")}
        mergeable = {
            fragment.identity
            for fragment in fragments
            if fragment.entry.id not in reported and self._is_untouched(journal, fragment)
        }
        groups = _group_by_passage(fragments, steps)
        for number, step in enumerate(steps):
            group = groups[number]
            merging = [fragment for fragment in group if fragment.identity in mergeable]
            trusted = [fragment for fragment in merging if fragment.entry.status == "promoted"]
            if trusted and not self.writer.should_promote(step):
                merging = trusted
            staying = [fragment for fragment in group if fragment not in merging]
            if not self._merge_group(journal, step, merging, staying):
                staying = group
            for fragment in staying:
                self._keep(journal, step, fragment)

        is_all_placed = bool(steps) and all(groups[number] for number in range(len(steps)))
        for fragment in groups[None]:
            if is_all_placed and fragment.identity in mergeable and not fragment.is_outdated:
                # It was a badge, a setting or the like, which is no passage at all.
                self._retire(journal, fragment.entry)
            elif is_live(fragment.entry):
                # No passage has this hash, so it counts as one that has left the file.
                lost_hash = PASSAGE_PREFIX + digest(fragment.identity)
                add_member(tx, self.version, self.scope, lost_hash, fragment.original)
        for fragment in fragments:
            row = {"location": self.version.location, "scope": self.scope}
            tx.run("forget_import", **row, anchor=fragment.identity)

    def _is_untouched(self, journal: Journal, fragment: Fragment) -> bool:
        """Return whether a person has done no more to a fragment than promote or retag it."""
        entry = fragment.entry
        is_pending = entry.status == "pending"
        is_as_imported = entry.id == fragment.original.id and entry.scope == self.scope
        is_unrated = is_pending or (entry.tier, entry.confidence) == ("warm", "high")
        return (
            is_live(entry)
            and is_as_imported
            and is_unrated
            and not (entry.quarantined or (is_pending and entry.replaces))
            and journal.actor.may_change(entry.scope)
            and not anchors.read_anchors(journal.tx, [entry.id])
        )

    def _merge_group(
        self, journal: Journal, step: ImportStep, merging: list[Fragment], staying: list[Fragment]
    ) -> bool:
        """Put one entry in the place of these fragments. Return False if that cannot be done."""
        text = _cut_out(step, staying, merging) if merging else None
        if text is None or [text] == [fragment.entry.text for fragment in merging]:
            return False
        if step.draft.quarantined:
            return False
        old = [fragment.entry for fragment in merging]
        tags = dict.fromkeys(
            [*step.draft.fields["tags"], *(tag for each in old for tag in each.tags)]
        )
        draft = replace(
            step.draft,
            fields={**step.draft.fields, "text": text, "tags": tuple(tags)},
            fingerprint=make_fingerprint(text),
            terms=index_terms(text),
        )
        entry, is_new = propose(
            journal, draft, besides=[each.id for each in old], retired=step.passage.retired
        )
        add_member(journal.tx, self.version, self.scope, hash_passage(step), entry)
        self.writer.cite(journal, step, entry)
        trusted = [
            each
            for each in old
            if each.status == "promoted"
            and not has_other_support(journal, each, self.version.location)
        ]
        if is_new and any(each.status == "promoted" for each in old):
            with journal.deciding(entry.id):
                review.promote(journal, entry, supersedes=trusted)
        for each in old:
            self._retire(journal, journal.tx.entry(each.id))
        self.writer.tally.merged += len(old)
        return True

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

    def _retire(self, journal: Journal, entry: Entry) -> None:
        if not is_live(entry) or has_other_support(journal, entry, self.version.location):
            return
        with journal.deciding(entry.id):
            if entry.status == "pending":
                review.archive(journal, entry)
            else:
                review.end_validity(journal, entry, at=None, successor=None)


def _group_by_passage(
    fragments: Sequence[Fragment], steps: Sequence[ImportStep]
) -> dict[int | None, list[Fragment]]:
    """Return the fragments by the number of the passage that holds them, or else under None."""
    words = {number: _split_words(step.draft.fields["text"]) for number, step in enumerate(steps)}
    vocabularies = {number: set(each) for number, each in words.items()}
    starts = [step.passage.line or 0 for step in steps]
    index = WordIndex(words)
    groups: dict[int | None, list[Fragment]] = defaultdict(list)
    for fragment in fragments:
        own_words = set(fragment.words)
        # Of the passages that hold it equally well, it is in the one that starts just above it.
        above = bisect_right(starts, fragment.line) - 1
        ranked = [
            (len(own_words & vocabularies[number]), number == above, number)
            for number in {*index.find_similar(fragment.words), above} - {-1}
        ]
        shared, _, best = max(ranked, default=(0, False, 0))
        is_held = shared and shared >= _LEAST_SHARE * len(own_words) and not fragment.is_outdated
        groups[best if is_held else None].append(fragment)
    return groups


def _cut_out(step: ImportStep, unwanted: list[Fragment], wanted: list[Fragment]) -> str | None:
    """Return a passage's text without the lines of some fragments, or None if it cannot be cut."""
    text: str = step.draft.fields["text"]
    heading = f"{step.draft.heading}: " if text.startswith(f"{step.draft.heading}: ") else ""
    lines = text.removeprefix(heading).split("\n")
    # A list's fragments all start with the same lead-in, which has to stay.
    shared = "|".join(_join_words(fragment.words) for fragment in wanted)
    for fragment in unwanted:
        own = _join_words(fragment.words)
        kept = [
            line
            for line in lines
            if not (words := _join_words(_split_words(line))).strip()
            or words not in own
            or words in shared
        ]
        if len(kept) == len(lines):
            return None
        lines = kept
    only_unwanted = {word for fragment in unwanted for word in fragment.words} - set(shared.split())
    if only_unwanted.intersection(_split_words("\n".join(lines))):
        return None
    return heading + "\n".join(lines).strip() if any(lines) else None


def _split_words(text: str) -> list[str]:
    """Return the words of a text, without the numbers of a list's items."""
    return _WORD.findall(_ITEM_NUMBER.sub("", text).casefold())


def _join_words(words: Sequence[str]) -> str:
    return f" {' '.join(words)} "
