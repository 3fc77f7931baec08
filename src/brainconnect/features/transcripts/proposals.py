"""Proposes the durable sentences of stored turns, unless the ledger has them already.

A turn records how many it owes, so neither a crash nor a full queue loses any.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from brainconnect.core.ledger import access, drafts
from brainconnect.core.ledger.compare import compare, lexicon
from brainconnect.core.ledger.journal import Journal, Ledger
from brainconnect.core.ledger.propose import SourceToCite, submit
from brainconnect.core.ledger.versions import find_same_text
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import STATEMENT_KINDS, Entry
from brainconnect.core.model.scope import GLOBAL, is_in_scopes
from brainconnect.core.model.selection import Selection
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.curation.agreement import collect_words, is_same_statement
from brainconnect.features.transcripts.durable_sentences import (
    DurableSentence,
    find_durable_sentences,
)
from brainconnect.features.transcripts.episodes import Episode, in_short_writes, words_of
from brainconnect.features.transcripts.records import Statement

_NEIGHBOURS = 8
# Of the shorter text's words. An assistant rewords what it recalls.
_ECHO_SHARE = 0.6
_TURNS_AT_ONCE = 200


class _Debt(NamedTuple):
    mark: str
    episode_id: int
    source_id: int
    owed: int
    drafts: list[drafts.Draft]


@dataclass
class Proposer:
    ledger: Ledger
    actor: Actor
    # A server's cap on this caller's pending proposals; 0 for none.
    most_pending: int
    proposals: list[Statement] = field(default_factory=list)
    repeats: int = 0
    deferred: int = 0

    def settle(self) -> None:
        with self.ledger.store.read() as tx:
            within = access.scope_parameters(self.actor.visible_scopes)
            rows = tx.rows("turns_that_owe", author=self.actor.name, **within)
        for start in range(0, len(rows), _TURNS_AT_ONCE):
            page = rows[start : start + _TURNS_AT_ONCE]
            with self.ledger.store.read() as tx:
                if self._is_full(tx):
                    self.deferred += sum(owed for *_, owed in rows[start:])
                    return
                episodes = tx.entries_by_id(entry_id for _, entry_id, *_ in page)
            debts = [
                _Debt(mark, entry_id, source_id, owed, self._drafts(episodes[entry_id])[-owed:])
                for mark, entry_id, source_id, owed in page
            ]
            in_short_writes(self.ledger, self.actor, debts, self._pay)

    def foresee(self, episodes: list[Episode]) -> None:
        """What `settle` would do if these were stored."""
        for episode in episodes:
            said = self._as_entry(episode.draft)
            for draft in self._drafts(said) if episode.sentences else ():
                with self.ledger.store.read() as tx:
                    if self._is_known(tx, draft, said):
                        self.repeats += 1
                    elif self._is_full(tx, len(self.proposals)):
                        self.deferred += 1
                    else:
                        self.proposals.append(_statement(self._as_entry(draft), None))

    def _pay(self, journal: Journal, debt: _Debt) -> None:
        tx = journal.tx
        episode = tx.entry(debt.episode_id)
        is_live = episode.status in ("pending", "promoted")
        if not (is_live and tx.run("settle_turn", mark=debt.mark, owed=debt.owed, left=0)):
            return
        for done, draft in enumerate(debt.drafts):
            if self._is_known(tx, draft, episode):
                self.repeats += 1
                continue
            if self._is_full(tx):
                self.deferred += len(debt.drafts) - done
                tx.run("settle_turn", mark=debt.mark, owed=0, left=len(debt.drafts) - done)
                return
            entry, is_new, _, _ = submit(
                journal, draft, [SourceToCite(debt.source_id, "extracted")]
            )
            if is_new:
                self.proposals.append(_statement(entry, entry.ref))
            else:
                self.repeats += 1

    def _is_full(self, tx: Transaction, besides: int = 0) -> bool:
        if not self.most_pending:
            return False
        waiting: int = tx.value("count_pending_by", author=self.actor.name, kinds=STATEMENT_KINDS)
        return waiting + besides >= self.most_pending

    def _is_known(self, tx: Transaction, draft: drafts.Draft, episode: Entry) -> bool:
        """A repeat is no evidence either: whoever said it may just have recalled it."""
        new, is_echo = self._as_entry(draft), episode.data.get("speaker") == "assistant"
        # An assistant may have recalled it from any project, and from before it was superseded.
        scopes = self.actor.visible_scopes if is_echo else (new.scope, GLOBAL, self.actor.own_scope)
        for old in find_same_text(tx, new.text):
            # A person who says it again after it ended may mean that it is true again.
            holds = is_echo or old.status in ("pending", "promoted", "rejected")
            if holds and is_in_scopes(old.scope, scopes) and self._could_know(old, new):
                return True
        for status in ("promoted", "pending"):
            selection = Selection(statuses=(status,), scopes=scopes, kinds=STATEMENT_KINDS)
            near = self.ledger.searcher.find_similar_wording(tx, new, selection, _NEIGHBOURS)
            for old in tx.admitted_entries(near, selection).values():
                says_it = _echoes if is_echo else is_same_statement
                if self._could_know(old, new) and says_it(old.text, new.text):
                    return True
        return False

    def _could_know(self, old: Entry, new: Entry) -> bool:
        """Another caller's unreviewed words must neither silence this one's nor show through."""
        if old.status == "rejected" and old.scope == new.scope:
            return True
        return bool(old.verified_seq) or old.author == self.actor.name

    def _drafts(self, episode: Entry) -> list[drafts.Draft]:
        return _drafts(episode, self.actor.own_scope)

    def _as_entry(self, draft: drafts.Draft) -> Entry:
        return Entry(**draft.fields, id=0, recorded_at="", author=self.actor.name)


def _drafts(episode: Entry, personal_scope: str) -> list[drafts.Draft]:
    def drafted(sentence: DurableSentence) -> drafts.Draft:
        return drafts.make_draft(
            sentence.text,
            scopes=[personal_scope if sentence.is_personal else episode.scope],
            proposed_by=episode.proposed_by,
            proposed_by_type="tool",
            kind=sentence.kind,
            tags=sentence.tags,
            data={"speaker": speaker},
            at=episode.occurred_at,
            source_ref=episode.ref,
        )

    speaker = episode.data.get("speaker", "user")
    return [drafted(one) for one in find_durable_sentences(words_of(episode.text), speaker)]


def _echoes(old: str, new: str) -> bool:
    one, other = (collect_words(text).difference(lexicon.GLUE) for text in (old, new))
    is_close = len(one & other) >= max(2, _ECHO_SHARE * min(len(one), len(other)))
    # One name is enough for a decision: "We chose Kafka" may be all that is left of a fact.
    is_close |= new.startswith("We ") and not _names(old).isdisjoint(_names(new))
    return is_close and compare(old, new).verdict != "conflict"


def _names(text: str) -> set[str]:
    return set(re.findall(r"(?<= )[A-Z]\w*[a-z]\w*", text))


def _statement(entry: Entry, ref: str | None) -> Statement:
    return Statement(id=ref, text=entry.text, kind=entry.kind, scope=entry.scope)
