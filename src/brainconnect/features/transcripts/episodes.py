"""Stores turns as episodes, each only once.

The `turns` table remembers each turn by the hashes of its ids, which it calls marks. They outlive
the episode, so an erased turn is not read in again. Backups and `transfer` carry that table, but
exports and the git mirror do not.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple, TypeVar, get_args

from brainconnect.core.ledger import drafts, sources
from brainconnect.core.ledger.journal import (
    Journal,
    Ledger,
    mask_label,
    write_in_short_transactions,
)
from brainconnect.core.ledger.propose import SourceToCite, submit
from brainconnect.core.ledger.sources import GIVEN_PREFIX
from brainconnect.core.model import limits, text, times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.private_text import strip_private
from brainconnect.core.model.prose import SENTENCE_END, find_tags
from brainconnect.core.model.tags import ACTIVITY_TAG
from brainconnect.features.history.turn_format import Harness, Speaker, strip_speaker
from brainconnect.features.transcripts.durable_sentences import (
    DurableSentence,
    find_durable_sentences,
)
from brainconnect.features.transcripts.records import Turn

T = TypeVar("T")

_TRANSACTION_SECONDS = 0.1
_MAX_IDS = 4
# A reviewer is shown only the start of a source's line, so a longer one is split into sentences.
_QUOTED_CHARACTERS = 600


class NewEpisode(NamedTuple):
    """A new turn, screened and ready to store, with the sentences to propose from it."""

    turn: Turn
    marks: list[str]
    draft: drafts.Draft
    sentences: list[DurableSentence]


def prepare_episodes(
    ledger: Ledger, actor: Actor, turns: Sequence[Turn], scope: str
) -> tuple[list[NewEpisode], list[Turn]]:
    """Return an episode for each new turn, and the known turns that came with a new id too."""
    marks_by_turn = [hash_turn_ids(turn, actor) for turn in turns]
    with ledger.store.read() as tx:
        rows = tx.rows("known_turns", marks=[mark for marks in marks_by_turn for mark in marks])
    known = {mark for mark, _ in rows}
    episodes = []
    copies = []
    for turn, marks in zip(turns, marks_by_turn, strict=True):
        if known.isdisjoint(marks):
            episodes.append(_make_episode(turn, marks, scope))
        elif not known.issuperset(marks):
            copies.append(turn)
        known.update(marks)
    return episodes, copies


def store_episodes(
    ledger: Ledger, actor: Actor, episodes: list[NewEpisode], copies: list[Turn]
) -> list[NewEpisode]:
    """Store the episodes and the copies' new ids. Return the episodes that no other run had yet."""
    stored = []

    def store_if_new(journal: Journal, episode: NewEpisode) -> None:
        if not _link_if_known(journal, episode.marks) and _store_episode(journal, episode):
            stored.append(episode)

    write_each(ledger, actor, episodes, store_if_new)
    write_each(ledger, actor, (hash_turn_ids(turn, actor) for turn in copies), _link_if_known)
    return stored


def write_each(
    ledger: Ledger, actor: Actor, items: Iterable[T], write: Callable[[Journal, T], object]
) -> None:
    """Call `write` for each item, in short transactions, so that other writers get their turn."""
    begin = partial(ledger.writing, actor)
    for _saved in write_in_short_transactions(begin, items, write, seconds=_TRANSACTION_SECONDS):
        pass


def hash_turn_ids(turn: Turn, actor: Actor | None = None) -> list[str]:
    """Return a turn's marks. For an application's users, ids need be unique only per user."""
    if not isinstance(turn, Turn) or not 0 < len(turn.ids) <= _MAX_IDS:
        raise InvalidRequest(f"Give each turn as a Turn that has from 1 to {_MAX_IDS} ids.")
    ids = (text.require_text(turn_id, "turn's id", limits.LABEL_BYTES) for turn_id in turn.ids)
    return [make_mark(turn_id, max(1, turn.part), actor) for turn_id in ids]


def make_mark(turn_id: str, part: int, actor: Actor | None) -> str:
    """Return the mark for one id of a turn, and one of its parts, counted from 1."""
    owner = f"{actor.own_scope}\n" if actor and actor.is_one_user else ""
    return hashlib.sha256(f"{owner}{part} {turn_id}".encode()).hexdigest()[:32]


def _make_episode(turn: Turn, marks: list[str], scope: str) -> NewEpisode:
    speaker: Speaker = text.parse_choice(turn.speaker, "speaker", get_args(Speaker))
    harness = text.parse_choice(turn.harness, "harness", get_args(Harness))
    words = strip_private(text.require_text(turn.text, "turn's text", limits.ENTRY_BYTES))
    log = mask_label(turn.log, "log's name") or "log"
    data: dict[str, object] = {"speaker": speaker}
    if turn.part:
        data["part"] = turn.part
    draft = drafts.make_draft(
        # Search knows a speaker by this opening.
        f"{speaker.title()}: {words}",
        scopes=[scope],
        proposed_by=harness,
        proposed_by_type="tool",
        kind="episode",
        tags=[ACTIVITY_TAG] if speaker == "tool" else find_tags(words),
        data=data,
        # History and search find a turn by its time, so each must have one.
        at=turn.at or times.now(),
        external_id=marks[0],
        thread=f"{harness}:{turn.session}",
        pointer=f"{PurePosixPath(log).name}:{turn.line}",
    )
    sentences = []
    if not draft.quarantined and not turn.part and speaker != "tool":
        sentences = find_durable_sentences(strip_speaker(draft.fields["text"]), speaker, harness)
    return NewEpisode(replace(turn, log=log, harness=harness), marks, draft, sentences)


def _link_if_known(journal: Journal, marks: list[str]) -> bool:
    """If any mark is known, give all of them to its episode, and return True.

    A fork's turn names only the turn that it copies. So a fork of a fork is recognised through the
    one between, and repeats its turns if that one was never read.
    """
    known = journal.tx.rows("known_turns", marks=marks)
    if not known:
        return False
    _, entry_id = known[0]
    _remember_marks(journal, marks, entry_id)
    return True


def _store_episode(journal: Journal, episode: NewEpisode) -> bool:
    """Store an episode, and return whether it is new. An imported export may have brought it."""
    source = SourceToCite(partial(_record_source, journal, episode), "asserted")
    entry, is_new, source_ids, _ = submit(journal, episode.draft, [source])
    if is_new and episode.sentences:
        journal.tx.run(
            "remember_turn",
            mark=episode.marks[0],
            entry_id=entry.id,
            source_id=source_ids[0],
            owed=len(episode.sentences),
        )
    _remember_marks(journal, episode.marks, entry.id)
    return is_new


def _remember_marks(journal: Journal, marks: list[str], entry_id: int) -> None:
    for mark in marks:
        journal.tx.run("remember_turn", mark=mark, entry_id=entry_id, source_id=None, owed=0)


def _record_source(journal: Journal, episode: NewEpisode) -> int:
    """Record the log as a source, without its text; or this turn with it, if proposals quote it."""
    turn = episode.turn
    labels = {"origin": f"session/{turn.harness}", "title": PurePosixPath(turn.log).name}
    location = turn.log
    if journal.actor.is_remote:
        # Sources with one location are versions of one file, so a caller must not name ours.
        location = f"{GIVEN_PREFIX}{journal.actor.name}:{turn.log}"
    if not episode.sentences:
        digest = hashlib.sha256(episode.draft.fields["thread"].encode()).hexdigest()
        return sources.record_source(
            journal, **labels, content=None, digest=digest, location=location
        )
    content = "\n".join(
        SENTENCE_END.sub("\n", line) if len(line) > _QUOTED_CHARACTERS else line
        for line in episode.draft.fields["text"].split("\n")
    )
    return sources.record_source(
        journal, **labels, content=content, location=f"{location}:{turn.line}"
    )
