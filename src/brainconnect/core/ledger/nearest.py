"""Finds the trusted facts that a new proposal may outdate, so that its proposer can be asked.

The proposer is usually a large model that knows the context, and so is the best judge at hand.
"""

from dataclasses import replace

from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.ledger.relatedness import COMPARED_CHARACTERS, is_related
from brainconnect.core.ledger.visibility import read_visible
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import KINDS, STATEMENT_KINDS, Entry
from brainconnect.core.model.results import Captured, NearFact
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.selection import Selection

_MOST_FACTS = 3
# More are looked up than are shown, since some may be disputed or withheld.
_LOOKED_UP = 8
_EXCERPT_CHARACTERS = 300
_QUESTION = (
    "Does it make one of these facts outdated? If so, capture the same text again, with that "
    "fact's id in `replaces`."
)


def ask_proposer(ledger: Ledger, actor: Actor, proposal: Entry, receipt: Captured) -> Captured:
    """Return a receipt with the facts nearest to its proposal, and the question about them.

    Call it after the write, and outside a transaction, since it may embed the text.
    """
    is_open = proposal.status == "pending" and not (proposal.replaces or proposal.key)
    if not (is_open and KINDS[proposal.kind].statement and actor.may("read")) or proposal.withheld:
        return receipt
    selection = Selection(
        statuses=("promoted",),
        scopes=tuple(dict.fromkeys((proposal.scope, GLOBAL, actor.own_scope))),
        kinds=STATEMENT_KINDS,
        valid_at=times.now(),
    )
    text = proposal.text[:COMPARED_CHARACTERS]
    with ledger.store.read() as tx:
        by_words = ledger.searcher.find_similar_wording(tx, proposal, selection, _LOOKED_UP)
    cosines = ledger.searcher.find_nearest_if_loaded(text, selection, _LOOKED_UP, by_words)
    if cosines is None:
        cosines = dict.fromkeys(by_words, 0.0)
    if not cosines:
        return receipt

    # The receipt has the text of these already.
    told = {fact.id for fact in (*receipt.conflicts, *receipt.duplicates)}
    with ledger.store.read() as tx:
        visible = read_visible(tx, cosines, selection)
    facts = [
        fact
        for fact in visible
        if fact.entry.ref not in told
        and is_related(text, fact.entry.text, fact.citations, cosines[fact.entry.id])
    ]
    nearest = tuple(
        NearFact(
            id=fact.entry.ref,
            text=_shorten(fact.entry.text, text),
            date=fact.entry.date,
            doubts=fact.doubts,
        )
        for fact in facts[: max(0, _MOST_FACTS - len(told))]
    )
    return replace(receipt, nearest=nearest, question=_QUESTION if nearest or told else None)


def _shorten(text: str, proposed: str) -> str:
    if len(text) <= _EXCERPT_CHARACTERS:
        return text
    from brainconnect.core.search.excerpts import pick_excerpt  # Seldom needed.

    return pick_excerpt(text, proposed, _EXCERPT_CHARACTERS)
