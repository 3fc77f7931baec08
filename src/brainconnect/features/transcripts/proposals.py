"""Proposes the durable sentences of stored turns, unless the ledger has them already.

Each turn's row counts the proposals that it still owes, so neither a crash nor a full review queue
loses any: the next run makes them.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from brainconnect.core.ledger import access, drafts, feedback
from brainconnect.core.ledger.compare import compare, lexicon
from brainconnect.core.ledger.journal import Journal, Ledger
from brainconnect.core.ledger.propose import SourceToCite, submit
from brainconnect.core.ledger.versions import find_same_text
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import STATEMENT_KINDS, Entry
from brainconnect.core.model.scope import GLOBAL, is_in_scopes
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.credentials import MASK
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.curation.agreement import collect_words, is_same_statement
from brainconnect.features.history.turn_format import strip_speaker
from brainconnect.features.transcripts.durable_sentences import find_durable_sentences
from brainconnect.features.transcripts.episodes import (
    NewEpisode,
    prepare_episodes,
    store_episodes,
    write_each,
)
from brainconnect.features.transcripts.fixed_bugs import find_fixed_bugs
from brainconnect.features.transcripts.records import Statement, Turn, TurnsAdded

# How many similar entries a sentence is compared with, for each status.
_NEIGHBOURS = 8
# An assistant rewords what it recalls. Its sentence is an echo of an entry if the two have this
# share of the shorter one's words in common.
_ECHO_SHARE = 0.6
_TURNS_AT_ONCE = 200


class _OwingTurn(NamedTuple):
    """A stored turn, with the drafts of the `owed` proposals that it has yet to make."""

    mark: str
    episode_id: int
    source_id: int
    owed: int
    drafts: list[drafts.Draft]


def store_turns(session: Session, turns: list[Turn], scope: str, *, dry_run: bool) -> TurnsAdded:
    """Store the turns that are new as episodes, and propose their durable sentences."""
    episodes, copies = prepare_episodes(session.ledger, session.actor, turns, scope)
    proposer = SentenceProposer(
        session.ledger, session.actor, session.most_pending, find_fixed_bugs(episodes)
    )
    if dry_run:
        proposer.preview(episodes)
    else:
        episodes = store_episodes(session.ledger, session.actor, episodes, copies)
        proposer.propose_owed()
    return TurnsAdded(
        episodes=len(episodes),
        already_read=len(turns) - len(episodes),
        masked=sum(MASK in episode.draft.fields["text"] for episode in episodes),
        quarantined=sum(episode.draft.quarantined for episode in episodes),
        proposals=tuple(proposer.proposals),
        repeats=proposer.repeats,
        deferred=proposer.deferred,
    )


@dataclass
class SentenceProposer:
    """Makes one caller's proposals, and counts the sentences that were repeats or must wait."""

    ledger: Ledger
    actor: Actor
    # A server's cap on this caller's pending proposals; 0 for none.
    max_pending: int
    # Sentences that were true only until the conversation fixed what they describe.
    fixed_bugs: Collection[str] = ()
    proposals: list[Statement] = field(default_factory=list)
    repeats: int = 0
    deferred: int = 0

    def propose_owed(self) -> None:
        """Make the proposals that the caller's turns owe, from this run or an earlier one."""
        with self.ledger.store.read() as tx:
            scopes = access.scope_parameters(self.actor.visible_scopes)
            rows = tx.rows("turns_that_owe", author=self.actor.name, **scopes)
        for start in range(0, len(rows), _TURNS_AT_ONCE):
            page = rows[start : start + _TURNS_AT_ONCE]
            with self.ledger.store.read() as tx:
                if self._is_queue_full(tx):
                    self.deferred += sum(owed for *_, owed in rows[start:])
                    return
                episodes = tx.entries_by_id(entry_id for _, entry_id, *_ in page)
            turns = []
            for mark, entry_id, source_id, owed in page:
                # Sentences are proposed in order, so those that are still owed are the last.
                owed_drafts = self._draft_sentences(episodes[entry_id])[-owed:]
                turns.append(_OwingTurn(mark, entry_id, source_id, owed, owed_drafts))
            write_each(self.ledger, self.actor, turns, self._propose_for_turn)

    def preview(self, episodes: list[NewEpisode]) -> None:
        """Count what `propose_owed` would do if these episodes were stored. Nothing is written."""
        for episode in episodes:
            if not episode.sentences:
                continue
            episode_entry = self._as_unsaved_entry(episode.draft)
            for draft in self._draft_sentences(episode_entry):
                if draft.fields["text"] in self.fixed_bugs:
                    continue
                with self.ledger.store.read() as tx:
                    if self._is_known(tx, draft, episode_entry):
                        self.repeats += 1
                    elif self._is_queue_full(tx, unsaved=len(self.proposals)):
                        self.deferred += 1
                    else:
                        self.proposals.append(_to_statement(self._as_unsaved_entry(draft), None))

    def _propose_for_turn(self, journal: Journal, turn: _OwingTurn) -> None:
        tx = journal.tx
        episode = tx.entry(turn.episode_id)
        if episode.status not in ("pending", "promoted"):
            return
        # This changes no row if another run has dealt with the turn meanwhile.
        if not tx.run("settle_turn", mark=turn.mark, owed=turn.owed, left=0):
            return
        for done, draft in enumerate(turn.drafts):
            if draft.fields["text"] in self.fixed_bugs:
                continue
            if self._is_known(tx, draft, episode):
                self.repeats += 1
                continue
            if self._is_queue_full(tx):
                left = len(turn.drafts) - done
                self.deferred += left
                tx.run("settle_turn", mark=turn.mark, owed=0, left=left)
                return
            submitted = submit(journal, draft, [SourceToCite(turn.source_id, "extracted")])
            if submitted.is_new:
                self.proposals.append(_to_statement(submitted.entry, submitted.entry.ref))
            else:
                self.repeats += 1

    def _is_queue_full(self, tx: Transaction, unsaved: int = 0) -> bool:
        if not self.max_pending:
            return False
        pending: int = tx.value("count_pending_by", author=self.actor.name, kinds=STATEMENT_KINDS)
        return pending + unsaved >= self.max_pending

    def _is_known(self, tx: Transaction, draft: drafts.Draft, episode: Entry) -> bool:
        """Return whether the ledger has a sentence already.

        Such a repeat is not even cited as evidence, since its speaker may just have recalled it.
        """
        new = self._as_unsaved_entry(draft)
        is_assistant = episode.data.get("speaker") == "assistant"
        # An assistant may have recalled it from any project, and from before it was superseded.
        scopes = (
            self.actor.visible_scopes if is_assistant else (new.scope, GLOBAL, self.actor.own_scope)
        )
        for old in find_same_text(tx, new.text):
            if episode.proposed_by == "application" and feedback.find_retraction(tx, old):
                continue
            # A person who says it again after it ended may mean that it is true again.
            is_relevant = is_assistant or old.status in ("pending", "promoted", "rejected")
            if is_relevant and is_in_scopes(old.scope, scopes) and self._may_compare(old, new):
                return True
        says_the_same = _is_echo if is_assistant else is_same_statement
        for status in ("promoted", "pending"):
            selection = Selection(statuses=(status,), scopes=scopes, kinds=STATEMENT_KINDS)
            similar = self.ledger.searcher.find_similar_wording(tx, new, selection, _NEIGHBOURS)
            for old in tx.admitted_entries(similar, selection).values():
                if self._may_compare(old, new) and says_the_same(old.text, new.text):
                    return True
        return False

    def _may_compare(self, old: Entry, new: Entry) -> bool:
        """Return whether an entry can make a sentence count as a repeat.

        Another caller's unreviewed entry cannot. It would block this caller's proposal, and the
        count of repeats would reveal that it exists.
        """
        if old.status == "rejected" and old.scope == new.scope:
            return True
        return bool(old.verified_seq) or old.author == self.actor.name

    def _draft_sentences(self, episode: Entry) -> list[drafts.Draft]:
        speaker = episode.data.get("speaker", "user")
        return [
            drafts.make_draft(
                sentence.text,
                scopes=[self.actor.own_scope if sentence.is_personal else episode.scope],
                proposed_by=episode.proposed_by,
                proposed_by_type="tool",
                kind=sentence.kind,
                tags=sentence.tags,
                data={"speaker": speaker},
                at=episode.occurred_at,
                source_ref=episode.ref,
            )
            for sentence in find_durable_sentences(
                strip_speaker(episode.text), speaker, episode.proposed_by
            )
        ]

    def _as_unsaved_entry(self, draft: drafts.Draft) -> Entry:
        return Entry(**draft.fields, id=0, recorded_at="", author=self.actor.name)


def _is_echo(old: str, new: str) -> bool:
    """Return whether an assistant's sentence looks like a rewording of an entry."""
    old_words = collect_words(old).difference(lexicon.GLUE)
    new_words = collect_words(new).difference(lexicon.GLUE)
    needed = max(2, _ECHO_SHARE * min(len(old_words), len(new_words)))
    shares_words = len(old_words & new_words) >= needed
    # One name is enough for a decision: "We chose Kafka" may be all that is left of a fact.
    shares_name = new.startswith("We ") and bool(_proper_nouns(old) & _proper_nouns(new))
    return (shares_words or shares_name) and not compare(old, new).is_rival


def _proper_nouns(text: str) -> set[str]:
    return set(re.findall(r"(?<= )[A-Z]\w*[a-z]\w*", text))


def _to_statement(entry: Entry, ref: str | None) -> Statement:
    return Statement(id=ref, text=entry.text, kind=entry.kind, scope=entry.scope)
