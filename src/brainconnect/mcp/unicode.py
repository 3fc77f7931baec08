"""Lets a call that is not valid Unicode get as far as a refusal that names the cause.

The SDK answers such a message with a bare "Parse error", which a model cannot act on. So each
invalid character is replaced by a marker before the SDK parses it, and no tool takes the marker.
"""

import io
import json
import os
import re
from pathlib import Path

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import quote_start
from brainconnect.mcp.caller import Json

# A noncharacter: Unicode keeps these for a program's own use.
_MARKER = "\ufdd0"
# An escaped backslash and a whole pair are matched too, so that they are stepped over.
_SURROGATES = re.compile(
    r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}"
    r"|(?P<lone>\\ud[89a-f][0-9a-f]{2}|[\ud800-\udfff])",
    re.IGNORECASE,
)


def mark_invalid(message: bytes) -> str:
    """Decode a JSON message, with the marker for each lone surrogate or byte that is not UTF-8."""
    decoded = message.decode(errors="surrogateescape")
    return _SURROGATES.sub(lambda match: _MARKER if match["lone"] else match[0], decoded)


def refuse_marked(arguments: Json) -> None:
    """Refuse a call if `mark_invalid` replaced anything in its arguments."""
    for name, value in arguments.items():
        if _MARKER in json.dumps([name, value], ensure_ascii=False):
            raise InvalidRequest(
                f"The argument {quote_start(name)} is not valid Unicode: it holds a lone "
                "surrogate, such as half an emoji, or bytes that are not UTF-8. "
                "Send whole characters."
            )


class MarkedInput(io.TextIOWrapper):
    """Takes over standard input, and gives its lines through `mark_invalid`."""

    def __init__(self) -> None:
        self._bytes = os.fdopen(os.dup(0), "rb")
        super().__init__(self._bytes, encoding="utf-8")
        # A child process, such as git, must not read the client's messages.
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), 0)

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        """Return the next message, with its invalid characters marked."""
        return mark_invalid(self._bytes.readline(size))
