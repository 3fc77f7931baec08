"""The brief that a conversation starts with. Its cost does not grow with the ledger."""

import json
from collections.abc import Container, Iterator
from dataclasses import replace
from functools import partial
from itertools import zip_longest

from brainconnect.core.ledger import anchors, visibility
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.display import escape_invisible
from brainconnect.core.model.entry import THREAD_PREFIX, Entry, Status
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.tags import HANDOFF_TAG
from brainconnect.core.search.ranking import Ranked, without_scores
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.hooks.records import Reminder
from brainconnect.features.hooks.reminder_builder import Sheet
from brainconnect.features.lanes import reader

# Each section of the index, with its heading and the most entries that it gets.
_SECTIONS = {
    "project": ("This project:", 1),
    "preference": ("Preferences:", 30),
    "constraint": ("Constraints:", 30),
    "decision": ("Decisions:", 15),
    "failure": ("Known failures:", 15),
    "fact": ("Other facts:", 8),
}
_REVIEWED = "The last reviewed hand-off:"
_UNREVIEWED = "The last hand-off (UNREVIEWED: an agent's own note, which nobody has checked):"
_MORE = "\nTruncated: the memory has more, which brain_recall finds."
_HANDOFF_SHARE, _HANDOFFS = 0.4, 5
_REVIEWED_ONLY: tuple[Status, ...] = ("promoted",)
_WITH_OWN: tuple[Status, ...] = ("promoted", "pending")
# Past this many that may not be shown, a section gives up rather than read its whole scope.
_MOST_LOOKED_AT = 500


def brief(
    tx: Transaction, actor: Actor, selection: Selection, tokens: int, besides: Container[int]
) -> Reminder:
    scopes = selection.scopes or ()
    preface = (
        f"From BrainConnect, the user's memory, for {escape_invisible(scopes[0])[:100]}. A person "
        "reviewed each record unless it is marked otherwise. The brain_recall tool finds more, and "
        "brain_capture proposes what later sessions should know."
    )
    headings = [heading for heading, _ in _SECTIONS.values()]
    sheet = Sheet(
        tokens, preface, anchors.make_name_lookup(tx, actor), [*headings, _REVIEWED, _UNREVIEWED]
    )
    sheet.room -= len(_MORE) + 1
    is_whole = True
    # A repository's former name, or a submodule's parent, has it if the first scope has none.
    places = [scopes[0], *(one for one in scopes[1:] if one.startswith("repo:"))]
    latest = next(filter(None, (_last_handoffs(tx, actor, selection, one) for one in places)), [])
    handoffs = [one for one in latest if one.id not in besides]
    most = int(sheet.room * _HANDOFF_SHARE / (len(handoffs) or 1))
    for entry in handoffs:
        heading = _UNREVIEWED if entry.status == "pending" else _REVIEWED
        is_whole &= sheet.add(heading, entry, f"[{entry.recorded_at[:10]}] {entry.text}", most)
    sections = {name: list(_section(tx, name, selection)) for name in _SECTIONS}
    is_whole &= all(len(found) <= _SECTIONS[name][1] for name, found in sections.items())
    columns = [[(name, e) for e in found[: _SECTIONS[name][1]]] for name, found in sections.items()]
    # In turns, so that many of one kind do not crowd out the rest. Plain facts take what is left.
    in_turns = [cell for row in zip_longest(*columns[:-1]) for cell in row if cell]
    for name, entry in (*in_turns, *columns[-1]):
        if entry.id not in besides:
            is_whole &= sheet.add(_SECTIONS[name][0], entry, entry.text)
    return sheet.done("" if is_whole else _MORE)


def _section(tx: Transaction, name: str, selection: Selection) -> Iterator[Entry]:
    """The nearest scope first, and one entry more than fits if there is one."""
    scopes, wanted = selection.scopes or (), _SECTIONS[name][1] + 1
    if name == "failure":
        selection = replace(selection, confidences=None)
    if name == "project":
        scopes, wanted = tuple(one for one in scopes[:1] if one != GLOBAL), 1
    for scope in sorted(scopes, key=GLOBAL.__eq__):
        rank = partial(_ranked, tx, "briefed_entries", {"scope": scope, "section": name})
        shown = visibility.find_visible(tx, rank, selection, wanted)[0] if wanted else []
        wanted -= len(shown)
        yield from (one.entry for one in shown)


def _last_handoffs(tx: Transaction, actor: Actor, selection: Selection, scope: str) -> list[Entry]:
    """The reviewed one, which no agent can displace, and the caller's own if that is newer.

    Even a reviewer's agent is not handed what somebody else left unreviewed.
    """
    found: list[Entry] = []
    tag = json.dumps(HANDOFF_TAG)
    where = {"scope": scope, "author": actor.name, "tag": tag, "lane": THREAD_PREFIX}
    for statuses in _REVIEWED_ONLY, _WITH_OWN:
        seen = replace(selection, statuses=statuses, kinds=("session",), pending_author=actor.name)
        rank = partial(_ranked, tx, "newest_handoffs", where | {"status": statuses[-1]})
        for entry in (one.entry for one in visibility.find_visible(tx, rank, seen, _HANDOFFS)[0]):
            name = (entry.thread or "").removeprefix(THREAD_PREFIX)
            if (
                reader.read_heading(tx, reader.LaneView(name, scope, actor.name, statuses)).status
                != "archived"
            ):
                found += [entry] if not found or entry.id > found[0].id else []
                break
    return found


def _ranked(tx: Transaction, statement: str, values: dict[str, str], limit: int) -> list[Ranked]:
    rows = tx.rows(statement, **values, limit=min(limit, _MOST_LOOKED_AT))
    return without_scores(entry_id for (entry_id,) in rows)
