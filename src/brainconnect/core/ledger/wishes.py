"""Marks and finds wishes: the entries whose text a person typed to be remembered.

The mark is a citation that quotes a typed prompt. A tag or a field would not do, since a proposer
chooses those. A capture can cite a source too, but never as a quotation.
"""

from collections.abc import Sequence
from dataclasses import replace

from brainconnect.core.ledger import needs, sources
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import STATEMENT_KINDS, Entry
from brainconnect.core.model.selection import Selection
from brainconnect.core.store.transaction import Transaction

TYPED_ORIGIN = "prompt/typed"
# That of the source with a wish's exact words, if its entry has only the statement.
WORDS_ORIGIN = "prompt/words"
_MOST_WISHES = 500
# How long after a wish an agent may still be working on the prompt that held it.
_FRESH_MICROSECONDS = 3_600 * 1_000_000


def mark_as_typed(journal: Journal, entry: Entry) -> None:
    """Record that the caller has just typed an entry's text. The rest of the prompt is not kept."""
    source_id = sources.add_source(
        journal, digest=None, origin=TYPED_ORIGIN, location="", title=None, content=None
    )
    journal.tx.run(
        "add_citation",
        entry_id=entry.id,
        source_id=source_id,
        evidence_type="quoted",
        reviewed=0,
        heading=None,
        pointer=None,
    )
    needs.record_need(journal, entry, "said")


def select_own_pending(actor: Actor, selection: Selection) -> Selection:
    """Turn a selection of trusted entries into one of the caller's proposals in the same scopes."""
    return replace(selection, statuses=("pending",), pending_author=actor.name)


def find_wishes(
    tx: Transaction, actor: Actor, selection: Selection, *, since: str = ""
) -> dict[int, str]:
    """Return when the caller last typed each of the selected entries, by id, the latest first."""
    parameters = {
        "origin": TYPED_ORIGIN,
        "author": actor.name,
        "since": since,
        "limit": _MOST_WISHES,
    }
    return dict(tx.rows("typed_entries", selection, **parameters))


def find_reworded_wish(
    tx: Transaction, actor: Actor, text: str, scopes: Sequence[str]
) -> Entry | None:
    """Return the wish of the last hour that a text only puts in other words, if there is one.

    One that has been decided counts too, or the person would be asked about it again.
    """
    selection = Selection(
        statuses=("pending", "promoted", "rejected"),
        scopes=(*scopes, actor.own_scope),
        kinds=STATEMENT_KINDS,
        pending_author=actor.name,
    )
    since = times.from_microseconds(times.to_microseconds(times.now()) - _FRESH_MICROSECONDS)
    fresh = find_wishes(tx, actor, selection, since=since)
    if not fresh:
        return None
    from brainconnect.core.ledger.compare.rewording import rate_rewording  # Seldom needed.

    wishes = tx.entries_by_id(fresh).values()
    best = max(wishes, key=lambda wish: rate_rewording(wish.text, text))
    return best if rate_rewording(best.text, text) else None
