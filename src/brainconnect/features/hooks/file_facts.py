"""The facts about a file that an agent is about to edit."""

from collections.abc import Container

from brainconnect.core.ledger import anchor_search, anchors, visibility
from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.selection import Selection
from brainconnect.features.hooks.records import Reminder
from brainconnect.features.hooks.reminder_builder import Sheet

_PREFACE = "From BrainConnect, the user's memory: reviewed records about this file."
_MOST = 12


def remind_of_file(
    ledger: Ledger,
    actor: Actor,
    path: str,
    repository: str,
    selection: Selection,
    tokens: int,
    besides: Container[int],
) -> Reminder:
    with ledger.store.read() as tx:
        about = anchor_search.rank_entries_about_file(
            tx, ledger.store.index, actor, selection, path, repository
        )
        new = [one for one in about if one.id not in besides]
        sheet = Sheet(tokens, _PREFACE, anchors.make_name_lookup(tx, actor))
        for one in visibility.find_visible(tx, lambda limit: new[:limit], selection, _MOST)[0]:
            sheet.add("", one.entry, one.entry.text)
    return sheet.done()
