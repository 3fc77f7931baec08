"""What the records of one log have shown so far, and the messages that they give."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from brainconnect.features.history.turn_format import Harness, Speaker
from brainconnect.features.transcripts.json_lines import (
    LongText,
    Text,
    list_objects,
    read_chunks,
)

# The reasons to skip a record, as the report words them.
TOOL = "tool calls and output"
HARNESS = "text from the harness"
SUBAGENT = "subagents' records"
SUMMARY = "summaries of earlier turns"
THINKING = "reasoning"
BOOKKEEPING = "bookkeeping"
NO_TEXT = "messages without text"
UNKNOWN = "other records, which are no conversation"

_TEXT_BLOCKS = ("text", "input_text", "output_text")
MAX_ID_CHARACTERS = 200
# The most edited files and errors that are kept for one prompt.
_MOST_ACTIVITIES = 100


class Message(NamedTuple):
    """What one speaker said in one record, before the harness's additions are taken out."""

    ids: list[str]
    speaker: Speaker
    blocks: list[Text]
    at: str | None


@dataclass
class LoggedConversation:
    """What a log's records have shown so far. Bookmarks save these fields, under these names."""

    harness: Harness | None = None
    session: str = ""
    folder: str = ""
    is_subagent: bool = False
    # Codex gives messages no id, and a fork copies them with new times. So a message's id is a hash
    # chain of the messages up to it, which starts from the oldest ancestor of its thread.
    ancestor: str = ""
    chain: str = ""
    # The ids of the last prompt, and the fingerprints of the edits and errors since.
    prompt_ids: Sequence[str] = ()
    activities: Sequence[str] = ()
    # Where the lines with private text start, so that a later reader can find that text again.
    private_offsets: Sequence[int] = ()
    # Gemini CLI writes a reply again whenever its tool calls change.
    last_reply_id: str = ""
    # Whether Gemini CLI is copying the turns that it keeps after a summary, and the copies' ids.
    is_copying: bool = False
    copied_prompts: Sequence[str] = ()

    def make_message(self, ids: list[str], role: str, blocks: list[Text], at: str) -> list[Message]:
        """Return a message of the user or the assistant. The user's starts a new prompt."""
        if role == "user":
            self.prompt_ids, self.activities = ids, ()
        return [Message(ids, "user" if role == "user" else "assistant", blocks, at or None)]

    def make_activities(self, texts: list[str], at: str) -> list[Message]:
        """Return a message for each edit or error that is new since the last prompt.

        Its ids come from the prompt's, so that a fork's copy of it is recognised too.
        """
        messages = []
        for text in texts:
            mark = fingerprint([text])
            if mark not in self.activities and len(self.activities) < _MOST_ACTIVITIES:
                self.activities = [*self.activities, mark]
                ids = [hash_parts(each, mark) for each in self.prompt_ids or [self.session]]
                messages.append(Message(ids, "tool", [text], at or None))
        return messages


def extract_texts(content: object) -> list[Text]:
    """Return the text in a message's content, which is a string or a list of blocks."""
    values = [content]
    if isinstance(content, list):
        values = [
            block.get("text")
            for block in list_objects(content)
            if block.get("type") in _TEXT_BLOCKS
        ]
    return [value for value in values if isinstance(value, str | LongText) and value]


def fingerprint(blocks: Iterable[Text]) -> str:
    """Return a text's length and a very short hash.

    That is enough to tell two texts at one place apart, and too little to work out an erased one.
    """
    digest = hashlib.sha256()
    length = 0
    for block in blocks:
        for chunk in read_chunks(block):
            digest.update(chunk.encode(errors="replace"))
            length += len(chunk)
    return f"{length} {digest.hexdigest()[:6]}"


def hash_parts(*parts: str) -> str:
    """Return an id that is made of these parts."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
