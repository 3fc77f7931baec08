"""Stores turns as episodes, each once, in short transactions."""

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
from brainconnect.core.model import limits, text
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.transcripts.durable_sentences import (
    DurableSentence,
    find_durable_sentences,
)
from brainconnect.features.transcripts.prose import SENTENCE_END, find_tags
from brainconnect.features.transcripts.records import Harness, Speaker, Turn

T = TypeVar("T")

_TRANSACTION_SECONDS = 0.1
_MOST_IDS = 4
# A reviewer is shown only the start of a source's line.
_QUOTED_CHARACTERS = 600


class Episode(NamedTuple):
    turn: Turn
    marks: list[str]
    draft: drafts.Draft
    sentences: list[DurableSentence]


def unread(
    ledger: Ledger, actor: Actor, turns: Sequence[Turn], scope: str
) -> tuple[list[Episode], list[Turn]]:
    """Screen the turns that the ledger lacks. Also returns those that it has under another id."""
    marked = [(turn, marks_of(turn, actor)) for turn in turns]
    with ledger.store.read() as tx:
        rows = tx.rows("known_turns", marks=[mark for _, marks in marked for mark in marks])
    known, episodes, renamed = {mark for mark, _ in rows}, [], []
    for turn, marks in marked:
        if known.isdisjoint(marks):
            episodes.append(_episode(turn, marks, scope))
        elif not known.issuperset(marks):
            renamed.append(turn)
        known.update(marks)
    return episodes, renamed


def store(
    ledger: Ledger, actor: Actor, episodes: list[Episode], renamed: list[Turn]
) -> list[Episode]:
    """Returns those that were stored: another run may have been quicker."""
    stored = []

    def add(journal: Journal, episode: Episode) -> None:
        if not _is_known(journal, episode.marks) and _add(journal, episode):
            stored.append(episode)

    in_short_writes(ledger, actor, episodes, add)
    in_short_writes(ledger, actor, (marks_of(turn, actor) for turn in renamed), _is_known)
    return stored


def in_short_writes(
    ledger: Ledger, actor: Actor, work: Iterable[T], write: Callable[[Journal, T], object]
) -> None:
    """Call `write` for each piece of work, in short transactions."""
    begin = partial(ledger.writing, actor)
    for _saved in write_in_short_transactions(begin, work, write, seconds=_TRANSACTION_SECONDS):
        pass


def marks_of(turn: Turn, actor: Actor | None = None) -> list[str]:
    """Hash a turn's ids. Those of an application's users need be unique only for each user."""
    if not isinstance(turn, Turn) or not 0 < len(turn.ids) <= _MOST_IDS:
        raise InvalidRequest(f"Give each turn as a Turn that has from 1 to {_MOST_IDS} ids.")
    ids = (text.require_text(one, "turn's id", limits.LABEL_BYTES) for one in turn.ids)
    part = max(1, turn.part)
    owner = f"{actor.own_scope}\n" if actor and actor.is_one_user else ""
    return [hashlib.sha256(f"{owner}{part} {one}".encode()).hexdigest()[:32] for one in ids]


def words_of(episode_text: str) -> str:
    return episode_text.partition(": ")[2]


def _episode(turn: Turn, marks: list[str], scope: str) -> Episode:
    speaker: Speaker = text.parse_choice(turn.speaker, "speaker", get_args(Speaker))
    harness = text.parse_choice(turn.harness, "harness", get_args(Harness))
    said = text.require_text(turn.text, "turn's text", limits.ENTRY_BYTES)
    log = mask_label(turn.log, "log's name") or "log"
    draft = drafts.make_draft(
        # Search knows a speaker by this opening.
        f"{speaker.title()}: {said}",
        scopes=[scope],
        proposed_by=harness,
        proposed_by_type="tool",
        kind="episode",
        tags=find_tags(said),
        data={"speaker": speaker} | ({"part": turn.part} if turn.part else {}),
        at=turn.at,
        external_id=marks[0],
        thread=f"{harness}:{turn.session}",
        pointer=f"{PurePosixPath(log).name}:{turn.line}",
    )
    is_fit = not (draft.quarantined or turn.part)
    sentences = find_durable_sentences(words_of(draft.fields["text"]), speaker) if is_fit else []
    return Episode(replace(turn, log=log, harness=harness), marks, draft, sentences)


def _is_known(journal: Journal, marks: list[str]) -> bool:
    """If so, it is known by all of these from now on: a fork of a fork names only the first."""
    for _, entry_id in journal.tx.rows("known_turns", marks=marks):
        _remember(journal, marks, entry_id)
        return True
    return False


def _add(journal: Journal, episode: Episode) -> bool:
    # A ledger that came from an export has the episode, and not the memory of having read it.
    evidence = SourceToCite(lambda: _source(journal, episode), "asserted")
    entry, is_new, source_ids, _ = submit(journal, episode.draft, [evidence])
    if is_new and episode.sentences:
        owed = {"source_id": source_ids[0], "owed": len(episode.sentences)}
        journal.tx.run("remember_turn", mark=episode.marks[0], entry_id=entry.id, **owed)
    _remember(journal, episode.marks, entry.id)
    return is_new


def _remember(journal: Journal, marks: list[str], entry_id: int) -> None:
    for mark in marks:
        journal.tx.run("remember_turn", mark=mark, entry_id=entry_id, source_id=None, owed=0)


def _source(journal: Journal, episode: Episode) -> int:
    """The log, without its text; or, for proposals to quote, this one turn with it."""
    turn = episode.turn
    named = {"origin": f"session/{turn.harness}", "title": PurePosixPath(turn.log).name}
    # Sources of one location are versions of one file, so a remote caller must not name ours.
    location = (
        f"{GIVEN_PREFIX}{journal.actor.name}:{turn.log}" if journal.actor.is_remote else turn.log
    )
    if not episode.sentences:
        digest = hashlib.sha256(episode.draft.fields["thread"].encode()).hexdigest()
        return sources.record_source(
            journal, **named, content=None, digest=digest, location=location
        )
    content = "\n".join(
        SENTENCE_END.sub("\n", line) if len(line) > _QUOTED_CHARACTERS else line
        for line in episode.draft.fields["text"].split("\n")
    )
    return sources.record_source(
        journal, **named, content=content, location=f"{location}:{turn.line}"
    )
