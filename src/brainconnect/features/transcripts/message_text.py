"""Takes private text, and what the harness and hooks added, out of a message, and cuts the rest."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from brainconnect.core.model import limits
from brainconnect.core.model.private_text import PRIVATE_MARK
from brainconnect.core.model.text import normalize_unicode
from brainconnect.core.safety import baseline
from brainconnect.core.safety.credentials import MASK
from brainconnect.features.history.turn_format import Speaker
from brainconnect.features.hooks.records import OPENING_TAG
from brainconnect.features.transcripts.json_lines import Text, read_chunks
from brainconnect.features.transcripts.private_words import PrivateWords

# More is a pasted file, and not speech. Scanning and indexing it would hold up every later turn.
TURN_BYTES = 10 * limits.ENTRY_BYTES
# The longest text that is not cut. This leaves room in the entry for the speaker's name.
_UNCUT_BYTES = limits.ENTRY_BYTES - 100
# The longest secret, a private key included, and the furthest that its value is from its name.
_SECRET_CHARACTERS = 8_000
_SECRET_NAME_DISTANCE = 500
# This leaves room in a part for masks, which take three bytes for each character.
_PART_BYTES = _UNCUT_BYTES - 2 * _SECRET_CHARACTERS
# How much of each chunk waits for the next. It is longer than any text that a hook adds.
_MARGIN = 50_000
# The tags that harnesses and our hooks put around the text that they add to a message.
_WRAPPERS = "|".join(
    [
        OPENING_TAG.strip("<>"),
        *"""system-reminder command-name command-message command-args command-contents
        local-command-stdout local-command-stderr local-command-caveat bash-input bash-stdout
        bash-stderr session-start-hook user-prompt-submit-hook ide_opened_file ide_selection
        ide_diagnostics task-notification teammate-message persisted-output tick
        environment_context user_instructions user_shell_command turn_aborted skill
        subagent_notification hook_prompt oai-mem-citation recommended_plugins plugins_instructions
        apps_instructions skills_instructions hook_context""".split(),
    ]
)
_OPENING_TAG = re.compile(rf"<({_WRAPPERS})(?: [^<>\n]{{0,200}})?>")
# The start of a message that the harness sent in the user's name.
_NOTICE = re.compile(
    r"\s*(?:\[Request interrupted by user|# AGENTS\.md instructions|<permissions instructions>"
    r"|Caveat: The messages below were generated|This session is being continued from a previous"
    r"|Another language model started to solve this problem|\w+ hook feedback:)"
)
# What an editor puts before the user's own request.
_EDITOR_CONTEXT = re.compile(
    r"(?s)\s*# (?:Context from my IDE|Files mentioned by the user).*?## My request for Codex:"
)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def extract_parts(
    blocks: Iterable[Text], speaker: Speaker, private: PrivateWords
) -> list[str] | None:
    """Return what was said, in parts that each fit an entry, or None if it is far too long.

    Private text is left out, and a part may be empty.
    """
    pieces = []
    size = 0
    for block in blocks:
        separator = ["\n\n"] if size else []
        for piece in chain(separator, _strip_wrappers(_strip_preamble(block, speaker))):
            piece = _UNSTORABLE.sub("\ufffd", piece)
            size += len(piece.encode())
            if size > TURN_BYTES:
                return None
            pieces.append(piece)
    parts = []
    rest = normalize_unicode("NFC", "".join(pieces))
    rest = private.hide(rest, is_typed=speaker == "user")
    if rest.strip() == PRIVATE_MARK:
        return []
    while len(rest.encode()) > _UNCUT_BYTES:
        part, rest = _cut_off_part(rest)
        parts.append(part)
    return [*parts, rest.strip()]


def _strip_preamble(block: Text, speaker: Speaker) -> Iterator[tuple[str, bool]]:
    """Yield a block's chunks, each with whether it is the last, without an editor's context.

    A notice from the harness yields nothing.
    """
    for number, (chunk, is_last) in enumerate(_flag_last(read_chunks(block))):
        if number == 0 and speaker == "user":
            if _NOTICE.match(chunk):
                return
            if context := _EDITOR_CONTEXT.match(chunk):
                chunk = chunk[context.end() :]
        yield chunk, is_last


def _strip_wrappers(chunks: Iterator[tuple[str, bool]]) -> Iterator[str]:
    """Yield the text outside the wrapper tags, which may open and close in different chunks."""
    carried = ""
    # The closing tag that is awaited, while inside a wrapper.
    closing_tag = ""
    for chunk, is_last in chunks:
        text = carried + chunk
        position = 0
        # The closing tags that the rest of this text lacks, so that each is searched for once.
        absent: set[str] = set()
        # A tag near the end may be closed, or even completed, by the next chunk.
        stop = len(text) if is_last else max(0, len(text) - _MARGIN)
        while position < stop:
            if closing_tag:
                end = text.find(closing_tag, position)
                if end < 0:
                    position = stop
                else:
                    position = end + len(closing_tag)
                    closing_tag = ""
                continue
            tag = _OPENING_TAG.search(text, position)
            if tag is None or tag.start() >= stop:
                yield text[position:stop]
                position = stop
                continue
            yield text[position : tag.start()]
            position = tag.end()
            closing_tag = f"</{tag[1]}>"
            # A tag in the middle of a line that is never closed is only being talked about.
            starts_line = tag.start() == 0 or text[tag.start() - 1] == "\n"
            if not starts_line and (closing_tag in absent or text.find(closing_tag, position) < 0):
                absent.add(closing_tag)
                closing_tag = ""
                yield tag[0]
        carried = text[position:]


def _flag_last(chunks: Iterator[str]) -> Iterator[tuple[str, bool]]:
    current = next(chunks, "")
    for following in chunks:
        yield current, False
        current = following
    yield current, True


def _cut_off_part(text: str) -> tuple[str, str]:
    """Return the first part of a long text, and the rest."""
    cut = _choose_cut(text)
    # Each part is scanned when it is stored, but half a secret, or a value without its name,
    # matches no rule. So the secrets near the cut are masked now.
    window_start = max(0, cut - _SECRET_CHARACTERS)
    for finding in baseline.scan_text(text[window_start : cut + _SECRET_CHARACTERS]):
        if finding.kind == "secret" and finding.span:
            start, end = (window_start + offset for offset in finding.span)
            if start <= cut + _SECRET_NAME_DISTANCE and end >= cut - _SECRET_NAME_DISTANCE:
                text = text[:start] + MASK * (end - start) + text[end:]
    return text[:cut].strip(), text[cut:]


def _choose_cut(text: str) -> int:
    """Return where a part ends: at a paragraph, a line or a word, if its second half has one."""
    fitting = text[:_PART_BYTES].encode()[:_PART_BYTES].decode(errors="ignore")
    for separator in ("\n\n", "\n", " "):
        position = fitting.rfind(separator, len(fitting) // 2)
        if position >= 0:
            return position + 1
    return len(fitting)
