"""Builds the brief that a conversation starts with.

Each section reads only a few rows from an index, so the cost does not grow with the ledger.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

from brainconnect.core.ledger import anchors
from brainconnect.core.ledger.agent_rules import find_always_on_rules
from brainconnect.core.ledger.visibility import VisibleEntry, find_visible
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.display import escape_invisible
from brainconnect.core.model.entry import THREAD_PREFIX, Status
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.tags import HANDOFF_TAG
from brainconnect.core.search.ranking import Ranked, without_scores
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.hooks import own_words
from brainconnect.features.hooks.brief_documents import find_documents, read_in_file_order
from brainconnect.features.hooks.records import Reminder
from brainconnect.features.hooks.reminder_builder import ReminderBuilder
from brainconnect.features.hooks.rule_list import Known, RuleList
from brainconnect.features.lanes.reader import LaneView, read_heading


class _Section(NamedTuple):
    """A part of the brief. Its name is the one that the `briefed_entries` statement uses."""

    name: str
    heading: str
    max_entries: int

    @property
    def wanted(self) -> int:
        """How many entries to look for. One more than it holds shows that some were left out."""
        return self.max_entries + 1


_OTHER_FACTS = _Section("fact", "Other facts:", 8)
_SECTIONS = (
    _Section("project", "This project:", 1),
    _Section("preference", "Preferences:", 30),
    _Section("constraint", "Constraints:", 30),
    _Section("decision", "Decisions:", 15),
    _Section("failure", "Known failures:", 15),
    _OTHER_FACTS,
)
_REVIEWED_HEADING = "The last reviewed hand-off:"
_UNREVIEWED_HEADING = (
    "The last hand-off (UNREVIEWED: an agent's own note, which nobody has checked):"
)
_TRUNCATED_NOTE = "\nTruncated: the memory has more, which brain_recall finds."
_HANDOFF_SHARE_OF_BUDGET = 0.4
# Each of these is a share of what the ones before it leave.
_WISHES_SHARE_OF_BUDGET = 0.3
_RULES_SHARE_OF_BUDGET = 0.5
# How many of the newest hand-offs are looked at, to find one whose lane is not archived.
_MAX_HANDOFFS_CHECKED = 5
# If this many entries may not be shown, a section gives up rather than read its whole scope.
_MAX_ENTRIES_CHECKED = 500


def build_brief(
    tx: Transaction, actor: Actor, selection: Selection, tokens: int, known: Known
) -> Reminder:
    """Return the brief for the selection's scopes, without what the agent has already."""
    scopes = selection.scopes or ()
    preface = (
        f"From BrainConnect, the user's memory, for {escape_invisible(scopes[0])[:100]}. A person "
        "reviewed each record unless it is marked otherwise. The brain_recall tool finds more, and "
        "brain_capture proposes what later sessions should know."
    )
    rules = RuleList(tx, selection, find_always_on_rules(tx, actor, selection), known)
    documents = find_documents(tx, selection, known)
    headings = [*rules.headings, *(section.heading for section in _SECTIONS)]
    headings += [own_words.HEADING, _REVIEWED_HEADING, _UNREVIEWED_HEADING]
    builder = ReminderBuilder(tokens, preface, anchors.make_name_lookup(tx, actor), headings)
    # An agent that has any entries has been briefed before.
    documents_ending = "" if known.ids else documents.ending
    for ending in (rules.longest_ending, documents_ending, _TRUNCATED_NOTE):
        builder.reserve_ending(ending)

    # The hand-offs are shown last, but take their share of the budget first.
    has_all_handoffs = _add_handoffs(builder, _find_handoffs(tx, actor, selection), known)
    wishes = own_words.OwnWords(tx, actor, selection)
    new_wishes = set(wishes.ids) - known.ids
    for_others = int(builder.free_bytes * (1 - _WISHES_SHARE_OF_BUDGET))
    wishes.add_to(tx, builder, new_wishes, keep_free=for_others)
    # Neither the rules nor the other entries can crowd out the others, and rules get what is spare.
    rules.prefer_orders(int(builder.free_bytes * _RULES_SHARE_OF_BUDGET))
    rules.add_to(builder, keep_free=int(builder.free_bytes * (1 - _RULES_SHARE_OF_BUDGET)))
    own = {section: _find_section_entries(tx, section, selection) for section in _SECTIONS}
    has_all_own = _add_sections(builder, own, known)
    rules.add_to(builder)
    has_all_wishes = wishes.add_to(tx, builder, new_wishes)
    passages = {
        section: read_in_file_order(
            tx, actor, selection, documents.ids_by_section.get(section.name, []), section.wanted
        )
        for section in _SECTIONS
    }
    has_all_passages = _add_sections(builder, passages, known)

    is_complete = has_all_handoffs and has_all_own and has_all_wishes and has_all_passages
    return builder.build(
        rules.ending,
        documents_ending,
        "" if is_complete else _TRUNCATED_NOTE,
        without_entries=bool(documents_ending) and builder.free_bytes >= 0,
    )


def _add_handoffs(builder: ReminderBuilder, handoffs: list[VisibleEntry], known: Known) -> bool:
    """Add the hand-offs within their share of the budget, and return whether all had room."""
    handoffs = [each for each in handoffs if each.entry.id not in known.ids]
    bytes_for_handoffs = builder.free_bytes * _HANDOFF_SHARE_OF_BUDGET
    has_all = True
    for handoff in handoffs:
        heading = _UNREVIEWED_HEADING if handoff.entry.status == "pending" else _REVIEWED_HEADING
        max_bytes = int(bytes_for_handoffs / len(handoffs))
        has_all &= builder.add(handoff, heading, max_bytes=max_bytes)
    return has_all


def _add_sections(
    builder: ReminderBuilder, entries_by_section: dict[_Section, list[VisibleEntry]], known: Known
) -> bool:
    """Add each section's entries up to its limit, and return whether that was all of them."""
    kept = {
        section: entries[: section.max_entries] for section, entries in entries_by_section.items()
    }
    has_all = kept == entries_by_section
    for section, visible in _take_turns(kept):
        if visible.entry.id not in known.ids:
            has_all &= builder.add(visible, section.heading)
    return has_all


def _take_turns(
    entries_by_section: dict[_Section, list[VisibleEntry]],
) -> Iterator[tuple[_Section, VisibleEntry]]:
    """Yield one entry of each section in turn, so that many of one kind do not crowd out the rest.

    The other facts come after all of those, and take what room is left.
    """
    sections = [section for section in _SECTIONS if section != _OTHER_FACTS]
    for turn in zip_longest(*(entries_by_section[section] for section in sections)):
        for section, entry in zip(sections, turn, strict=True):
            if entry is not None:
                yield section, entry
    for entry in entries_by_section[_OTHER_FACTS]:
        yield _OTHER_FACTS, entry


def _find_section_entries(
    tx: Transaction, section: _Section, selection: Selection
) -> list[VisibleEntry]:
    """Return a section's entries, from the nearest scope first and the global scope last."""
    all_scopes = selection.scopes or ()
    scopes = sorted(all_scopes, key=lambda scope: scope == GLOBAL)
    wanted = section.wanted
    if section.name == "failure":
        # A known failure is worth a warning even at low confidence.
        selection = replace(selection, confidences=None)
    if section.name == "project":
        scopes = [scope for scope in all_scopes[:1] if scope != GLOBAL]
        wanted = 1

    entries: list[VisibleEntry] = []
    for scope in scopes:
        if len(entries) == wanted:
            break
        parameters = {"scope": scope, "scopes": all_scopes, "section": section.name}
        rank = partial(_fetch_ids, tx, "briefed_entries", parameters)
        matches, _ = find_visible(tx, rank, selection, wanted - len(entries))
        entries += matches
    return entries


def _find_handoffs(tx: Transaction, actor: Actor, selection: Selection) -> list[VisibleEntry]:
    """Return the last reviewed hand-off, and the caller's own unreviewed one if that is newer.

    So no agent can displace the reviewed one. If the first scope has neither, the other
    repositories are tried: a former name of this one, or a submodule's parent.
    """
    first_scope, *other_scopes = selection.scopes or ()
    repositories = [scope for scope in other_scopes if scope.startswith("repo:")]
    for scope in (first_scope, *repositories):
        reviewed = _find_last_handoff(tx, actor, selection, scope, "promoted")
        own = _find_last_handoff(tx, actor, selection, scope, "pending")
        handoffs = [reviewed] if reviewed else []
        if own and (reviewed is None or own.entry.id > reviewed.entry.id):
            handoffs.append(own)
        if handoffs:
            return handoffs
    return []


def _find_last_handoff(
    tx: Transaction, actor: Actor, selection: Selection, scope: str, status: Status
) -> VisibleEntry | None:
    """Return a scope's newest hand-off of this status, from a lane that is not archived.

    A pending one must be the caller's own, even if the caller is a reviewer.
    """
    # For a reviewed hand-off, only a reviewed heading can say that its lane is archived.
    statuses: tuple[Status, ...] = ("promoted",)
    if status == "pending":
        statuses = ("promoted", "pending")
    selection = replace(selection, statuses=statuses, kinds=("session",), pending_author=actor.name)
    parameters = {
        "scope": scope,
        "status": status,
        "author": actor.name,
        "tag": json.dumps(HANDOFF_TAG),
        "lane": THREAD_PREFIX,
    }
    rank = partial(_fetch_ids, tx, "newest_handoffs", parameters)
    matches, _ = find_visible(tx, rank, selection, _MAX_HANDOFFS_CHECKED)
    for match in matches:
        lane_name = (match.entry.thread or "").removeprefix(THREAD_PREFIX)
        if read_heading(tx, LaneView(lane_name, scope, actor.name, statuses)).status != "archived":
            return match
    return None


def _fetch_ids(
    tx: Transaction, statement: str, parameters: Mapping[str, object], limit: int
) -> list[Ranked]:
    """Run a statement that returns ids, and put them in the form that `find_visible` takes."""
    rows = tx.rows(statement, **parameters, limit=min(limit, _MAX_ENTRIES_CHECKED))
    return without_scores(entry_id for (entry_id,) in rows)
