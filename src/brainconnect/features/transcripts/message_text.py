"""Takes what the harness and our hooks added out of a message, and cuts the rest to size."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from brainconnect.core.model import limits
from brainconnect.core.model.text import normalize_unicode
from brainconnect.core.safety import baseline
from brainconnect.core.safety.credentials import MASK
from brainconnect.features.hooks.records import OPENING_TAG
from brainconnect.features.transcripts.json_lines import Text, read_chunks
from brainconnect.features.transcripts.records import Speaker

# More is a pasted file, and not speech. Scanning and indexing it would hold up every later turn.
TURN_BYTES = 10 * limits.ENTRY_BYTES
# Leaves room for the speaker's name.
_WHOLE_BYTES = limits.ENTRY_BYTES - 100
# The most characters of a secret, a private key included, and from its name to its value.
_SECRET, _NAME = 8_000, 500
# Leaves room for masks, which take three bytes each.
_PART_BYTES = _WHOLE_BYTES - 2 * _SECRET
# Longer than any text that a hook adds.
_MARGIN = 50_000
_WRAPPERS = "|".join(
    [
        OPENING_TAG.strip("<>"),
        *"""system-reminder command-name command-message command-args command-contents
        local-command-stdout local-command-stderr local-command-caveat bash-input bash-stdout
        bash-stderr session-start-hook user-prompt-submit-hook ide_opened_file ide_selection
        ide_diagnostics task-notification teammate-message persisted-output tick
        environment_context user_instructions user_shell_command turn_aborted skill
        subagent_notification hook_prompt oai-mem-citation""".split(),
    ]
)
_OPENS = re.compile(rf"<({_WRAPPERS})(?: [^<>\n]{{0,200}})?>")
_NOTICE = re.compile(
    r"\s*(?:\[Request interrupted by user|# AGENTS\.md instructions|<permissions instructions>"
    r"|Caveat: The messages below were generated|This session is being continued from a previous"
    r"|Another language model started to solve this problem|\w+ hook feedback:)"
)
_EDITOR_CONTEXT = re.compile(
    r"(?s)\s*# (?:Context from my IDE|Files mentioned by the user).*?## My request for Codex:"
)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def parts(blocks: Iterable[Text], speaker: Speaker) -> list[str] | None:
    """What was said, in parts that each fit an entry and may be empty. None if it is too long."""
    said, size = list[str](), 0
    for block in blocks:
        for chunk in chain(["\n\n"] if size else [], _spoken(block, speaker)):
            said.append(_UNSTORABLE.sub("\ufffd", chunk))
            size += len(said[-1].encode())
            if size > TURN_BYTES:
                return None
    found, rest = [], normalize_unicode("NFC", "".join(said))
    while len(rest.encode()) > _WHOLE_BYTES:
        part, rest = _cut(rest)
        found.append(part)
    return [*found, rest.strip()]


def _spoken(block: Text, speaker: Speaker) -> Iterator[str]:
    rest, closing = "", ""
    for number, (chunk, is_last) in enumerate(_with_last(read_chunks(block))):
        if number == 0 and speaker == "user":
            if _NOTICE.match(chunk):
                return
            if context := _EDITOR_CONTEXT.match(chunk):
                chunk = chunk[context.end() :]
        text, at, unclosed = rest + chunk, 0, set[str]()
        # A tag near the end may be closed, or even completed, by the next chunk.
        stop = len(text) if is_last else max(0, len(text) - _MARGIN)
        while at < stop:
            if closing:
                end = text.find(closing, at)
                at, closing = (stop, closing) if end < 0 else (end + len(closing), "")
            elif (tag := _OPENS.search(text, at)) and tag.start() < stop:
                yield text[at : tag.start()]
                at, closing = tag.end(), f"</{tag[1]}>"
                # One that is never closed and opens no line is only being talked about.
                opens_line = text[max(0, tag.start() - 1) : tag.start()] in ("", "\n")
                if not opens_line and (closing in unclosed or text.find(closing, at) < 0):
                    unclosed.add(closing)
                    closing = ""
                    yield tag[0]
            else:
                yield text[at:stop]
                at = stop
        rest = text[at:]


def _with_last(pieces: Iterator[str]) -> Iterator[tuple[str, bool]]:
    current = next(pieces, "")
    for following in pieces:
        yield current, False
        current = following
    yield current, True


def _cut(text: str) -> tuple[str, str]:
    fits = text[:_PART_BYTES].encode()[:_PART_BYTES].decode(errors="ignore")
    breaks = (fits.rfind(gap, len(fits) // 2) + 1 for gap in ("\n\n", "\n", " "))
    cut = next(filter(None, breaks), len(fits))
    # Each part is scanned when it is stored, but half a secret, or a value without its name,
    # matches no rule. So what is near the cut is masked now.
    start = max(0, cut - _SECRET)
    for found in baseline.scan_text(text[start : cut + _SECRET]):
        if found.kind == "secret" and found.span:
            first, last = (start + edge for edge in found.span)
            if first <= cut + _NAME and last >= cut - _NAME:
                text = text[:first] + MASK * (last - first) + text[last:]
    return text[:cut].strip(), text[cut:]
