"""The few facts that a prompt calls for. Nobody asked, so a doubtful match is left out."""

import math
import re
from collections.abc import Container
from functools import partial

from brainconnect.core.ledger import anchors, visibility
from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.selection import Selection
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.search import terms
from brainconnect.core.search.searcher import SearchQuery
from brainconnect.features.hooks.records import Reminder
from brainconnect.features.hooks.reminder_builder import Sheet

_PREFACE = "From BrainConnect, the user's memory: reviewed records that may bear on this prompt."
# Chosen on the prompts of the `developer` suite that are not held out.
_STRONG_SCORE, _STRONG_SHARE_OF_WORDS = 0.38, 0.5
# Among a few facts, a chance match is rarer, and a true one scores less: every word seems rare.
_STRONG_AMONG_FEW, _MANY = 0.28, 64
_SHARE_OF_BEST = 0.85
_MOST = 3
_PIECE_CHARACTERS, _END_CHARACTERS = 300, 600
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
# A fact that was promoted a moment ago should match, but a backlog must not hold up the prompt.
_EMBEDDED_FIRST = 8


def remind(
    ledger: Ledger,
    actor: Actor,
    prompt: str,
    selection: Selection,
    tokens: int,
    besides: Container[int],
) -> Reminder:
    searcher = ledger.searcher
    pieces = [piece for piece in _pieces(prompt) if len(terms.query_words(piece)) > 1]
    with ledger.store.read() as tx:
        if not (among := pieces and len(tx.rows("some_entries", selection, limit=_MANY))):
            return Reminder(text="", ids=())
        fresh = [row[0] for row in tx.rows("unembedded_promoted", limit=_EMBEDDED_FIRST)]
    queries = [searcher.prepare(pieces[0], "hybrid", embed_only=fresh)]
    queries += (searcher.prepare(piece, "hybrid", embed_only=()) for piece in pieces[1:])
    strong: dict[int, visibility.VisibleEntry] = {}
    with ledger.store.read() as tx:
        for query in (searcher.check_query(tx, one) for one in queries):
            rank = partial(searcher.rank, tx, query, selection)
            shown, _ = visibility.find_visible(tx, rank, selection, _MOST)
            # What was given before still sets the bar, or each repeat would dig up a worse match.
            bar = max([_bar(query, among), *(_SHARE_OF_BEST * one.ranked.score for one in shown)])
            strong |= {one.entry.id: one for one in shown if one.ranked.score >= bar}
        best = sorted(strong.values(), key=lambda one: -one.ranked.score)[:_MOST]
        sheet = Sheet(tokens, _PREFACE, anchors.make_name_lookup(tx, actor))
        for entry in (one.entry for one in best if one.entry.id not in besides):
            sheet.add("", entry, entry.text)
    return sheet.done()


def _bar(query: SearchQuery, among: int) -> float:
    """By keyword alone, a score is the share of the words that match; two must."""
    if query.meaning:
        return _STRONG_AMONG_FEW + (_STRONG_SCORE - _STRONG_AMONG_FEW) * math.log(among, _MANY)
    return max(_STRONG_SHARE_OF_WORDS, 1.9 / len(terms.query_words(query.text)))


def _pieces(prompt: str) -> list[str]:
    """Runs of sentences. In a long prompt the request is at one end, around what was pasted."""
    shown = mask_secrets(prompt)
    if len(shown) > 2 * _END_CHARACTERS:
        shown = f"{shown[:_END_CHARACTERS]}\n{shown[-_END_CHARACTERS:]}"
    pieces = [""]
    for sentence in _SENTENCE_END.split(shown):
        if pieces[-1] and len(pieces[-1]) + len(sentence) > _PIECE_CHARACTERS:
            pieces.append("")
        pieces[-1] = f"{pieces[-1]} {sentence}".strip()
    return pieces
