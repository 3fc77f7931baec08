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
# The front matter that the ledger writes. Any other key is a person's, and stays with the file.
LEDGER_KEYS = frozenset(
    """type tags scope status id uid timestamp generated verified valid_from valid_until
    stale_after ledger_doubts""".split()
)


EDITABLE_FIELDS = ("kind", "scope", "tags", "valid_from", "valid_until")


@record
class FactFile:
    """What a fact's file says. `extra` is the front matter that is not the ledger's."""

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
    def from_entry(cls, entry: Entry) -> "FactFile":
        """Return what an entry's file would say if nobody had edited it."""
        return cls(**{name: getattr(entry, name) for name in ("text", *EDITABLE_FIELDS)})


def find_uid(content: bytes) -> str | None:
    """Return the uid in a file's front matter, even if the file is broken in other ways."""
    try:
        decoded = decode_text(content).text
    except NotText:
        # The uid is plain ASCII, and may still tie the file to its entry.
        decoded = content.decode("ascii", "replace")
    front = decoded.replace("\r", "\n").lstrip().split("\n---", 1)[0]
    match = _UID.search(front)
    return match[1] if match else None


def parse_fact_file(content: bytes, *, known_text: str = "") -> FactFile:
    """Parse a fact's file, or raise InvalidRequest with advice on how to mend it.

    `known_text` is the fact's text so far, which may itself contain git's conflict marks.
    """
    decoded = decode_text(content, "The file")
    markdown = text.clean_text(decoded.text, "file", LARGEST_BYTES) + "\n"
    if len(_CONFLICT_MARK.findall(markdown)) > len(_CONFLICT_MARK.findall(known_text)):
        raise InvalidRequest("The file has the marks of a git conflict; finish the merge in it.")
    match = yaml_text.FRONT_MATTER.match(markdown)
    if not match and _OPENS_FRONT_MATTER.match(markdown):
        raise InvalidRequest("The front matter must stand between two lines of ---; add the other.")
    front = _parse_front_matter(match["yaml"], typed=False) if match else {}
    body, links = _split_off_links(markdown[match.end() :] if match else markdown)
    if not body.strip():
        raise InvalidRequest(
            "The file has no text; write the fact, or delete the file to archive it."
        )

    type_name = _read_word(front, "type") or ""
    kind = type_name.lower() if type_name.lower() in KINDS else None
    extra = {}
    if match and set(front) - LEDGER_KEYS:
        # A person's own values are written back, so their numbers and dates keep their types.
        typed = _parse_front_matter(match["yaml"], typed=True)
        extra = {name: value for name, value in typed.items() if name not in LEDGER_KEYS}
    if type_name and not kind:
        extra["type"] = type_name
    scope = _read_word(front, "scope")
    tags = front.get("tags") or []
    if not isinstance(tags, str | list):
        raise InvalidRequest('The tags must be a list; write them as ["one", "two"].')
    # Our files repeat `valid_until` as OKF's `stale_after`. Other bundles have only the latter.
    end_key = "valid_until" if front.keys() & {"valid_until", "uid"} else "stale_after"
    return FactFile(
        text=text.require_text(body, "text", limits.ENTRY_BYTES),
        kind=kind,
        scope=parse_scope(scope) if scope else None,
        tags=clean_tags(tags.split(",") if isinstance(tags, str) else tags),
        valid_from=times.parse(_read_word(front, "valid_from"), "valid_from"),
        valid_until=times.parse(times.restore_end(_read_word(front, end_key)), end_key),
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
    front = {}
    for key, value in loaded.items():
        name = str(key)
        front[name.lower() if name.lower() in LEDGER_KEYS else name] = value
    return front


def _read_word(front: dict[str, Any], name: str) -> str | None:
    word = text.parse_label(front.get(name), name)
    return None if word in ("null", "~") else word


def _split_off_links(body: str) -> tuple[str, str]:
    """Return a body's text and its generated links. Text below the links is part of the fact."""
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
    """Reduce YAML values to JSON's types, piece by piece, since aliases can expand for ever."""
    encoder = json.JSONEncoder(default=_as_text, allow_nan=False, skipkeys=True)
    encoded = ""
    try:
        for piece in encoder.iterencode(extra):
            encoded += piece
            if len(encoded) > limits.ENTRY_BYTES:
                raise ValueError
    except (ValueError, RecursionError):
        raise InvalidRequest("The front matter is too large or too tangled; simplify it.") from None
    plain: dict[str, Any] = json.loads(encoded)
    return plain


def _as_text(value: Any) -> str:
    return str(value.isoformat() if hasattr(value, "isoformat") else value)
