"""Finds the few facts that bear on a person's prompt, or on a file that is about to be edited.

Nobody asked for them, so a doubtful match is left out.
"""

import re
from functools import partial

from brainconnect.core.ledger import anchor_search, anchors
from brainconnect.core.ledger.visibility import VisibleEntry, find_visible
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.pending_matches import note_pending_matches, select_proposals
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.search import terms
from brainconnect.core.search.searcher import SearchQuery
from brainconnect.core.search.strong_matches import (
    MANY_ENTRIES,
    MIN_SHARE_OF_BEST,
    make_strength_test,
)
from brainconnect.features.hooks import own_words
from brainconnect.features.hooks.records import Reminder
from brainconnect.features.hooks.reminder_builder import ReminderBuilder, to_safe_line
from brainconnect.features.hooks.rule_list import Known, RuleList

_FILE_PREFACE = "From BrainConnect, the user's memory: reviewed records about {}."
_MAX_PATH_CHARACTERS = 200
_PASSAGES_HEADING = "Passages that name it:"
_PROMPT_PREFACE = (
    "From BrainConnect, the user's memory: reviewed records that may bear on this prompt."
)
_PREFACE_WITH_WISHES = (
    "From BrainConnect, the user's memory: records that may bear on this prompt. A person reviewed "
    "each unless it is marked otherwise."
)
_MAX_FILE_FACTS = 12
_MAX_FILE_PASSAGES = 2
_MAX_PROMPT_FACTS = 3
# More are looked at than are given, since some may be in a file that the client has loaded.
_MAX_PROMPT_MATCHES = 8

_PASSAGE_CHARACTERS = 300
_PROMPT_END_CHARACTERS = 600
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
# A fact that was promoted a moment ago should match, but a backlog must not hold up the prompt.
_MAX_FACTS_TO_EMBED = 8


def build_file_reminder(
    session: Session, path: str, selection: Selection, tokens: int, known: Known
) -> Reminder:
    """Return a file's rules, and the facts that are anchored to it or name it, unless known."""
    store = session.ledger.store
    actor = session.actor
    repository = session.default_scope
    with store.read() as tx:
        about = anchor_search.find_entries_about_file(
            tx, store.index, actor, selection, path, repository
        )
        rules = RuleList(tx, selection, about.rules, known)
        preface = _FILE_PREFACE.format(to_safe_line(path)[-_MAX_PATH_CHARACTERS:])
        headings = ["", *rules.headings, _PASSAGES_HEADING]
        builder = ReminderBuilder(tokens, preface, anchors.make_name_lookup(tx, actor), headings)
        builder.reserve_ending(rules.longest_ending)

        facts = [ranked for ranked in about.facts if ranked.id not in known.ids]
        for match in find_visible(tx, lambda most: facts[:most], selection, _MAX_FILE_FACTS)[0]:
            builder.add(match)
        rules.add_to(builder)
        # Known passages count here too. Otherwise each edit would add some that matter less.
        passages = known.drop_loaded(tx, actor, about.passages)
        matches, _ = find_visible(tx, lambda most: passages[:most], selection, _MAX_FILE_PASSAGES)
        for match in matches:
            if match.entry.id not in known.ids:
                builder.add(match, _PASSAGES_HEADING)
    return builder.build(rules.ending)


def build_prompt_reminder(
    session: Session, prompt: str, selection: Selection, tokens: int, known: Known
) -> Reminder:
    """Return the facts and the caller's wishes that strongly match a prompt, unless known."""
    store = session.ledger.store
    searcher = session.ledger.searcher
    passages = [text for text in _split_passages(prompt) if len(terms.query_words(text)) > 1]
    with store.read() as tx:
        if not passages:
            return Reminder(text="", ids=())
        fact_count = len(tx.rows("some_entries", selection, limit=MANY_ENTRIES))
        if not fact_count and not tx.value("any_entry", select_proposals(selection)):
            return Reminder(text="", ids=())
        wishes = own_words.OwnWords(tx, session.actor, selection)
        # Usually the brief has given them all.
        new_wishes = [wish_id for wish_id in wishes.ids if wish_id not in known.ids]
        rows = tx.rows("unembedded_promoted", limit=_MAX_FACTS_TO_EMBED)
        rows += tx.rows("unembedded_among", ids=new_wishes, limit=_MAX_FACTS_TO_EMBED)
        unembedded_ids = [entry_id for entry_id, *_ in rows]

    if fact_count or new_wishes:
        queries = [searcher.prepare(passages[0], "hybrid", embed_only=unembedded_ids)]
        queries += [searcher.prepare(passage, "hybrid", embed_only=()) for passage in passages[1:]]
    else:
        # There is nothing to give, and the order of the queue is not worth loading the model for.
        queries = [SearchQuery(passage, "hybrid") for passage in passages]

    strong: dict[int, VisibleEntry] = {}
    wished: dict[int, VisibleEntry] = {}
    with store.read() as tx:
        for prepared in queries:
            query = searcher.check_query(tx, prepared)
            rank = partial(searcher.rank, tx, query, selection)
            matches, _ = find_visible(tx, rank, selection, _MAX_PROMPT_MATCHES)
            strong |= _keep_strong(matches, query, fact_count)
            note_pending_matches(session, tx, query, selection, matches, "prompt")
            if new_wishes:
                # They are ranked apart, so that an unreviewed wish never hides a trusted fact.
                rank = partial(searcher.rank, tx, query, wishes.selection)
                matches, _ = find_visible(tx, rank, wishes.selection, _MAX_PROMPT_MATCHES)
                wished |= _keep_strong(matches, query, min(len(wishes.ids), MANY_ENTRIES))
        wished_ids = [wish_id for wish_id in new_wishes if wish_id in wished][:_MAX_PROMPT_FACTS]

        ranking = known.drop_loaded(tx, session.actor, [match.ranked for match in strong.values()])
        best_first = sorted(ranking, key=lambda ranked: -ranked.score)
        anchor_names = anchors.make_name_lookup(tx, session.actor)
        preface = _PREFACE_WITH_WISHES if wished_ids else _PROMPT_PREFACE
        builder = ReminderBuilder(tokens, preface, anchor_names, ["", own_words.HEADING])
        for ranked in best_first[:_MAX_PROMPT_FACTS]:
            if ranked.id not in known.ids:
                builder.add(strong[ranked.id], query=" ".join(passages))
        wishes.add_to(tx, builder, wished_ids)
    return builder.build()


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
