"""Finds what the person said in passing, in other conversations, on the subject of a prompt.

The keyword index offers a few turns, and the model compares only their sentences that state
something and share words with the subject. So an ordinary prompt costs one query.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from brainconnect.core.ledger.versions import find_same_text
from brainconnect.core.ledger.visibility import VisibleEntry, read_visible
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.session import Session
from brainconnect.core.search.searcher import SearchQuery
from brainconnect.core.search.terms import list_content_words, query_words
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.history.turn_format import is_conversation, strip_speaker

HEADING = "The user said in passing, in another conversation (UNREVIEWED; the newer holds):"

_TYPED = "User: "
_TURNS_READ = 12
_MOST_COMPARED = 4
_MOST_GIVEN = 2
_LEAST_SHARED_WORDS = 2
# Of the words of a remark or of its subject, whichever has fewer.
_LEAST_SHARE_OF_WORDS = 0.4
_LEAST_SHARE_WITHOUT_MODEL = 0.6
_LEAST_COSINE_WITH_PROMPT = 0.45
_LEAST_COSINE_WITH_FACT = 0.5


class Remark(NamedTuple):
    """A sentence that shares words with a subject: a prompt, or a fact that matches the prompt."""

    # Its turn, with the sentence in place of the text.
    turn: VisibleEntry
    subject: str
    share_of_words: float
    least_cosine: float


def select_turns(session: Session, trusted: Selection) -> Selection:
    """Select the caller's own turns in a selection's scopes. Even an admin gets nobody else's."""
    return Selection(
        statuses=("pending", "archived"),
        scopes=trusted.scopes,
        kinds=("episode",),
        authors=(session.actor.name, *session.actor.aliases),
    )


class RemarkSearch:
    """Searches the caller's conversations, other than the present one."""

    def __init__(self, session: Session, trusted: Selection, conversation: str) -> None:
        self._session = session
        self._turns = select_turns(session, trusted)
        self._conversation = conversation

    def find_likely(
        self, tx: Transaction, passages: Sequence[str], facts: Sequence[Entry]
    ) -> list[Remark]:
        """Return the remarks that share words with a prompt, or with the facts that match it.

        Only those that are newer than the facts count, since a fact may have corrected the others.
        """
        if not tx.value("any_entry", self._turns):
            return []
        newest = max(map(_get_time, facts), default=None)
        likely: list[Remark] = []
        for fact in facts:
            since = _get_time(fact)
            likely += self._find(tx, fact.text, since, 1, _LEAST_COSINE_WITH_FACT)
        for passage in passages:
            likely += self._find(
                tx, passage, newest, _LEAST_SHARED_WORDS, _LEAST_COSINE_WITH_PROMPT
            )
        return sorted(likely, key=lambda remark: -remark.share_of_words)[:_MOST_COMPARED]

    def keep_strong(
        self, likely: Sequence[Remark], prepared: Sequence[SearchQuery]
    ) -> list[VisibleEntry]:
        """Return those that are close in meaning, newest first. Call it outside a transaction."""
        searcher = self._session.ledger.searcher
        at_hand = {query.text: query for query in prepared if query.meaning}

        @cache
        def embed(text: str) -> SearchQuery:
            return at_hand.get(text) or searcher.prepare(text, "hybrid", embed_only=())

        strong: dict[int, VisibleEntry] = {}
        for remark in likely:
            said, subject = embed(remark.turn.entry.text).meaning, embed(remark.subject).meaning
            if said and subject:
                cosine = float(said[1].windows[0] @ subject[1].windows[0])
                is_strong = searcher.calibration.scale_cosine(cosine) >= remark.least_cosine
            else:
                is_strong = remark.share_of_words >= _LEAST_SHARE_WITHOUT_MODEL
            if is_strong:
                strong.setdefault(remark.turn.entry.id, remark.turn)
        newest_first = sorted(strong.values(), key=lambda turn: _get_time(turn.entry), reverse=True)
        return newest_first[:_MOST_GIVEN]

    def _find(
        self, tx: Transaction, subject: str, since: str | None, least_shared: int, cosine: float
    ) -> Iterator[Remark]:
        words = list_content_words(subject)
        if len(words) < least_shared:
            return
        typed = replace(self._turns, holding=(_TYPED,), dated_from=since)
        index = self._session.ledger.store.index
        matches = index.matches(tx, query_words(subject), typed, _TURNS_READ, every=False)
        for turn in read_visible(tx, [entry_id for entry_id, _ in matches], typed):
            if not self._is_typed_elsewhere(turn):
                continue
            text = strip_speaker(turn.entry.text)
            if len(words & list_content_words(text)) < least_shared:
                continue
            from brainconnect.features.wishes.remarks import find_remarks  # Slow: its patterns.

            for sentence in find_remarks(text):
                said = list_content_words(sentence)
                shared = len(words & said)
                share = shared / max(1, min(len(words), len(said)))
                is_close = shared >= least_shared and share >= _LEAST_SHARE_OF_WORDS
                if is_close and said - words and not self._is_decided(tx, sentence):
                    entry = replace(turn.entry, text=sentence)
                    yield Remark(turn._replace(entry=entry), subject, share, cosine)

    def _is_typed_elsewhere(self, turn: VisibleEntry) -> bool:
        thread = turn.entry.thread or ""
        return (
            turn.entry.text.startswith(_TYPED)
            and is_conversation(thread)
            and thread.partition(":")[2] != self._conversation
            # A turn that came in an imported file is not the caller's own.
            and any(cited.origin.startswith("session/") for cited in turn.citations)
        )

    def _is_decided(self, tx: Transaction, sentence: str) -> bool:
        """Return whether a sentence was proposed and reviewed, so that the review holds."""
        from brainconnect.features.wishes.asking import to_statement  # Slow: its patterns.

        same = find_same_text(tx, to_statement(sentence))
        return any(entry.status != "pending" and self._turns.covers(entry.scope) for entry in same)


def _get_time(entry: Entry) -> str:
    return entry.occurred_at or entry.recorded_at
