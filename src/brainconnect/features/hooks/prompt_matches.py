"""Finds the few entries that bear on a person's prompt.

Nobody asked for them, so a doubtful match is left out.
"""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace
from functools import partial

from brainconnect.core.ledger import anchors
from brainconnect.core.ledger.visibility import VisibleEntry, find_visible, read_visible
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.pending_matches import find_pending_matches, select_proposals
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.search import terms
from brainconnect.core.search.searcher import SearchQuery
from brainconnect.core.search.strong_matches import (
    MANY_ENTRIES,
    MIN_SHARE_OF_BEST,
    make_strength_test,
)
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.hooks import earlier_remarks, own_words, waiting_notice
from brainconnect.features.hooks.records import CLOSING_TAG, OPENING_TAG, Reminder
from brainconnect.features.hooks.reminder_builder import ReminderBuilder
from brainconnect.features.hooks.rule_list import Known

_PROMPT_PREFACE = (
    "From BrainConnect, the user's memory: reviewed records that may bear on this prompt."
)
_PREFACE_WITH_WISHES = (
    "From BrainConnect, the user's memory: records that may bear on this prompt. A person reviewed "
    "each unless it is marked otherwise."
)
_MAX_PROMPT_FACTS = 3
# More are looked at than are given, since some may be in a file that the client has loaded.
_MAX_PROMPT_MATCHES = 8

_PASSAGE_CHARACTERS = 300
_PROMPT_END_CHARACTERS = 600
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
# A fact that was promoted a moment ago should match, but a backlog must not hold up the prompt.
_MAX_FACTS_TO_EMBED = 8


@dataclass
class _Matches:
    """What strongly matches a prompt, whether or not the agent has it already."""

    facts: dict[int, VisibleEntry] = field(default_factory=dict)
    wishes: dict[int, VisibleEntry] = field(default_factory=dict)
    proposal_ids: list[int] = field(default_factory=list)


def build_prompt_reminder(
    session: Session,
    prompt: str,
    selection: Selection,
    tokens: int,
    known: Known,
    conversation: str,
    named: Set[int],
) -> Reminder:
    """Return the facts and the caller's words that strongly match a prompt, unless known.

    The caller's other proposals that match are only named, unless they are `named` already.
    """
    store, actor = session.ledger.store, session.actor
    passages = [text for text in _split_passages(prompt) if len(terms.query_words(text)) > 1]
    if not passages:
        return Reminder(text="", ids=())
    own_proposals = replace(select_proposals(selection), pending_author=actor.name)
    with store.read() as tx:
        fact_count = len(tx.rows("some_entries", selection, limit=MANY_ENTRIES))
        own_ids = [row[0] for row in tx.rows("some_entries", own_proposals, limit=MANY_ENTRIES)]
        wishes = own_words.OwnWords(tx, actor, selection)
        # A long queue is left to the background process.
        unembedded_ids = _list_unembedded(
            tx, own_ids if len(own_ids) < MANY_ENTRIES else wishes.ids
        )
    # With nothing to give, the order of the queue is not worth loading the model for.
    queries = [SearchQuery(passage, "hybrid") for passage in passages]
    if fact_count or own_ids:
        prepare = session.ledger.searcher.prepare
        queries = [prepare(passages[0], "hybrid", embed_only=unembedded_ids)]
        queries += [prepare(passage, "hybrid", embed_only=()) for passage in passages[1:]]

    search = earlier_remarks.RemarkSearch(session, selection, conversation)
    with store.read() as tx:
        found = _find_matches(session, tx, queries, selection, fact_count, wishes)
        best = sorted(found.facts.values(), key=lambda match: -match.ranked.score)
        subjects = [*best[:_MAX_PROMPT_FACTS], *map(wishes.date, found.wishes.values())]
        likely = search.find_likely(tx, passages, [match.entry for match in subjects])
    remarks = search.keep_strong(likely, queries)

    with store.read() as tx:
        facts = known.drop_loaded(tx, actor, [match.ranked for match in best])[:_MAX_PROMPT_FACTS]
        wish_ids = [each for each in wishes.ids if each in found.wishes and each not in known.ids]
        others = [each for each in found.proposal_ids if each not in wishes.ids]
        waiting = _read_waiting(session, tx, others, own_proposals, known)
        waiting = waiting_notice.drop_quoted(waiting, [remark.entry for remark in remarks])
        waiting = [entry for entry in waiting if entry.id not in named]
        notice = waiting_notice.format_notice(waiting)
        remarks = [remark for remark in remarks if remark.entry.id not in known.ids]

        preface = _PREFACE_WITH_WISHES if wish_ids or remarks else _PROMPT_PREFACE
        headings = ["", own_words.HEADING, earlier_remarks.HEADING]
        builder = ReminderBuilder(tokens, preface, anchors.make_name_lookup(tx, actor), headings)
        for ranked in facts:
            if ranked.id not in known.ids:
                builder.add(found.facts[ranked.id], query=" ".join(passages))
        wishes.add_to(tx, builder, wish_ids[:_MAX_PROMPT_FACTS])
        for remark in remarks:
            # An older one must not stand without its correction.
            if not builder.add(remark, earlier_remarks.HEADING):
                break
    if not notice or len(notice) >= builder.free_bytes:
        return builder.build()
    reminder = builder.build(notice)
    text = reminder.text or f"{OPENING_TAG}\n{notice}\n{CLOSING_TAG}"
    return replace(reminder, text=text, named=tuple(entry.id for entry in waiting))


def _list_unembedded(tx: Transaction, own_ids: Sequence[int]) -> list[int]:
    """Return a few facts, and a few of these proposals, that have no vectors yet."""
    rows = tx.rows("unembedded_promoted", limit=_MAX_FACTS_TO_EMBED)
    rows += tx.rows("unembedded_among", ids=list(own_ids), limit=_MAX_FACTS_TO_EMBED)
    return [entry_id for entry_id, *_ in rows]


def _find_matches(
    session: Session,
    tx: Transaction,
    queries: list[SearchQuery],
    selection: Selection,
    fact_count: int,
    wishes: own_words.OwnWords,
) -> _Matches:
    searcher = session.ledger.searcher
    found = _Matches()
    for prepared in queries:
        query = searcher.check_query(tx, prepared)
        rank = partial(searcher.rank, tx, query, selection)
        matches = find_visible(tx, rank, selection, _MAX_PROMPT_MATCHES)[0] if fact_count else []
        found.facts |= _keep_strong(matches, query, fact_count)
        found.proposal_ids += find_pending_matches(session, tx, query, selection, matches, "prompt")
        if wishes.ids:
            # They are ranked apart, so that an unreviewed wish never hides a trusted fact.
            rank = partial(searcher.rank, tx, query, wishes.selection)
            matches, _ = find_visible(tx, rank, wishes.selection, _MAX_PROMPT_MATCHES)
            found.wishes |= _keep_strong(matches, query, min(len(wishes.ids), MANY_ENTRIES))
    return found


def _read_waiting(
    session: Session, tx: Transaction, ids: list[int], own_proposals: Selection, known: Known
) -> list[Entry]:
    """Return the best few of these proposals that the caller can read, and has not in a file.

    Those that were named before count too. Otherwise each repeat of a prompt would name more.
    """
    visible = {each.entry.id: each for each in read_visible(tx, ids, own_proposals)}
    ranking = known.drop_loaded(tx, session.actor, [each.ranked for each in visible.values()])
    return [visible[ranked.id].entry for ranked in ranking[: waiting_notice.MOST_NAMED]]


def _keep_strong(
    matches: list[VisibleEntry], query: SearchQuery, among: int
) -> dict[int, VisibleEntry]:
    """Return the strong matches by id. `among` is how many entries were searched."""
    if not matches:
        return {}
    is_strong = make_strength_test(query, among)
    # Known entries count here too. Otherwise each repeat of a prompt would add a worse match.
    best_score = max(match.ranked.score for match in matches)
    return {
        match.entry.id: match
        for match in matches
        if match.ranked.score >= MIN_SHARE_OF_BEST * best_score
        and is_strong(match.ranked, match.entry.text)
    }


def _split_passages(prompt: str) -> list[str]:
    """Split a prompt into runs of sentences, each of which is searched for on its own.

    The middle of a long prompt is dropped: the request is at one end, around what was pasted.
    """
    text = mask_secrets(prompt)
    if len(text) > 2 * _PROMPT_END_CHARACTERS:
        text = f"{text[:_PROMPT_END_CHARACTERS]}\n{text[-_PROMPT_END_CHARACTERS:]}"
    passages = [""]
    for sentence in _SENTENCE_END.split(text):
        if passages[-1] and len(passages[-1]) + len(sentence) > _PASSAGE_CHARACTERS:
            passages.append("")
        passages[-1] = f"{passages[-1]} {sentence}".strip()
    return passages
