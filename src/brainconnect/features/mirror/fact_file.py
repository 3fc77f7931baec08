"""Reads one fact's Markdown file, as a person may have left it."""

import json
import re
from collections.abc import Mapping
from dataclasses import field
from typing import Any

from brainconnect.core.ledger.drafts import clean_tags
from brainconnect.core.model import limits, text, times
from brainconnect.core.model.entry import KINDS, Entry
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import parse_scope
from brainconnect.core.model.serialization import record
from brainconnect.core.system import yaml_text
from brainconnect.core.system.files import NotText, decode_text
from brainconnect.features.exchange.records import LINKS_END, LINKS_START

LARGEST_BYTES = 1_000_000

_OPENS_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n\s*[\w-]+:|\A\s*type:.*\n(?:.*\n)*?uid:")
_CONFLICT_MARK = re.compile(r"(?m)^(?:<{7}|>{7}) ")
_UID = re.compile(r"""(?m)^uid:[ \t]*["']?([0-9a-f]{1,32})\b""")
# The ledger's to say. Any other key is the person's, and stays with the file.
LEDGER_KEYS = frozenset(
    """type tags scope status id uid timestamp generated verified valid_from valid_until
    stale_after""".split()
)


@record
class FactFile:
    text: str
    # None where the file does not say.
    kind: str | None = None
    scope: str | None = None
    tags: tuple[str, ...] = ()
    valid_from: str | None = None
    valid_until: str | None = None
    status: str = "stable"
    links: str = ""
    extra: Mapping[str, Any] = field(default_factory=dict)
    # What to tell the person about the file's encoding, if it is not UTF-8.
    note: str | None = None

    @classmethod
    def of(cls, entry: Entry) -> "FactFile":
        return cls(**{name: getattr(entry, name) for name in ("text", *EDITABLE_FIELDS)})


EDITABLE_FIELDS = ("kind", "scope", "tags", "valid_from", "valid_until")


def find_uid(content: bytes) -> str | None:
    """Works on a file that is broken in other ways."""
    try:
        whole = decode_text(content).text
    except NotText:
        # The uid is plain ASCII, and may still tie the file to its entry.
        whole = content.decode("ascii", "replace")
    front = whole.replace("\r", "\n").lstrip().split("\n---", 1)[0]
    found = _UID.search(front)
    return found[1] if found else None


def parse_fact_file(content: bytes, *, known_text: str = "") -> FactFile:
    """`known_text` is the fact's text so far, which may itself speak of conflict marks."""
    decoded = decode_text(content, "The file")
    whole = text.clean_text(decoded.text, "file", LARGEST_BYTES) + "\n"
    if len(_CONFLICT_MARK.findall(whole)) > len(_CONFLICT_MARK.findall(known_text)):
        raise InvalidRequest("The file has the marks of a git conflict; finish the merge in it.")
    match = yaml_text.FRONT_MATTER.match(whole)
    if not match and _OPENS_FRONT_MATTER.match(whole):
        raise InvalidRequest("The front matter must stand between two lines of ---; add the other.")
    front = _parse_front_matter(match["yaml"], typed=False) if match else {}
    body, links = _split_off_links(whole[match.end() :] if match else whole)
    if not body.strip():
        raise InvalidRequest(
            "The file has no text; write the fact, or delete the file to archive it."
        )
    named = _read_word(front, "type") or ""
    typed = (
        _parse_front_matter(match["yaml"], typed=True) if match and set(front) - LEDGER_KEYS else {}
    )
    extra = {name: value for name, value in typed.items() if name not in LEDGER_KEYS}
    extra |= {"type": named} if named and named.lower() not in KINDS else {}
    scope, tags = _read_word(front, "scope"), front.get("tags") or []
    if not isinstance(tags, str | list):
        raise InvalidRequest('The tags must be a list; write them as ["one", "two"].')
    # Our own files repeat the end under OKF's name, which is the only one in another's bundle.
    end = "valid_until" if front.keys() & {"valid_until", "uid"} else "stale_after"
    return FactFile(
        text=text.require_text(body, "text", limits.ENTRY_BYTES),
        kind=named.lower() if named.lower() in KINDS else None,
        scope=scope and parse_scope(scope),
        tags=clean_tags(tags.split(",") if isinstance(tags, str) else tags),
        valid_from=times.parse(_read_word(front, "valid_from"), "valid_from"),
        valid_until=times.parse(times.restore_end(_read_word(front, end)), end),
        status=(_read_word(front, "status") or "stable").lower(),
        links=links,
        extra=_to_plain_json(extra),
        note=decoded.note,
    )


def _parse_front_matter(source: str, *, typed: bool) -> dict[str, Any]:
    try:
        loaded = yaml_text.load_values(source, typed=typed) or {}
    except yaml_text.NotYaml as error:
        line = source.count("\n", 0, error.at) + 2
        where = "" if error.at is None else f" (see line {line})"
        raise InvalidRequest(
            f"The front matter is not valid YAML{where}; put its values in quotes."
        ) from None
    if not isinstance(loaded, dict):
        raise InvalidRequest("The front matter is not a list of `name: value` lines; correct it.")
    return {
        str(n).lower() if str(n).lower() in LEDGER_KEYS else str(n): v for n, v in loaded.items()
    }


def _read_word(front: dict[str, Any], name: str) -> str | None:
    word = text.parse_label(front.get(name), name)
    return None if word in ("null", "~") else word


def _split_off_links(body: str) -> tuple[str, str]:
    """What a person adds below the links is part of the fact."""
    start, end = body.rfind(LINKS_START), body.rfind(LINKS_END)
    if start == end == -1:
        return body, ""
    if not 0 <= start < end:
        raise InvalidRequest(
            f"One of {LINKS_START} and {LINKS_END} is missing; put it back, or remove the other "
            "with the links."
        )
    parts = body[:start].rstrip(), body[end + len(LINKS_END) :].strip()
    return "\n\n".join(filter(None, parts)), body[start:end]


def _to_plain_json(extra: dict[str, Any]) -> dict[str, Any]:
    """Written out piece by piece, since YAML's aliases can unfold without end."""
    encoder = json.JSONEncoder(default=_as_text, allow_nan=False, skipkeys=True)
    spelled = ""
    try:
        for piece in encoder.iterencode(extra):
            if len(spelled := spelled + piece) > limits.ENTRY_BYTES:
                raise ValueError
    except (ValueError, RecursionError):
        raise InvalidRequest("The front matter is too large or too tangled; simplify it.") from None
    plain: dict[str, Any] = json.loads(spelled)
    return plain


def _as_text(value: Any) -> str:
    return str(value.isoformat() if hasattr(value, "isoformat") else value)
