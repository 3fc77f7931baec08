"""How an item is held in an entry.

The entry's data has the item exactly, and its text has the value in lines, for search and for
people. Its key and tags are digests, since those fields are normalised and an item's names are not.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from brainconnect.core.ledger import drafts
from brainconnect.core.ledger.visibility import VisibleEntry
from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest, SafetyRefused
from brainconnect.features.items.records import StoredItem

KIND = "episode"
UNSEARCHED_TAG = "item-unsearched"
_MOST_LABELS = 20


def check_names(names: Sequence[object]) -> tuple[str, ...]:
    """Return a namespace's labels, or a key, exactly as given. Refuse what cannot be stored."""
    if len(names) > _MOST_LABELS:
        raise InvalidRequest(f"A namespace has at most {_MOST_LABELS} labels; give fewer.")
    for name in names:
        text.clean_text(name, "item's key or label", limits.LABEL_BYTES)
    return tuple(map(str, names))


def make_entry_key(namespace: Sequence[str], key: str) -> str:
    """Return the key that all the versions of an item have."""
    return "item-" + text.sha256(json.dumps([*namespace, key]))[:32]


def make_prefix_tag(prefix: Sequence[str]) -> str:
    """Return the tag of every item whose namespace starts with these labels."""
    return "item-" + text.sha256(json.dumps(prefix))[:16] if prefix else "item"


def make_item_draft(
    namespace: Sequence[str], key: str, value: Mapping[str, Any], scope: str, *, searchable: bool
) -> drafts.Draft:
    """Check an item and mask its secrets. Refuse one that could not be read back."""
    path = [*namespace, key]
    tags = [make_prefix_tag(namespace[:depth]) for depth in range(len(namespace) + 1)]
    value = _to_plain_json(value)
    draft = drafts.make_draft(
        _write_text(value),
        scopes=[scope],
        kind=KIND,
        key=make_entry_key(namespace, key),
        tags=tags if searchable else [*tags, UNSEARCHED_TAG],
        data={"item": path, "value": value},
        proposed_by="application",
        proposed_by_type="agent",
    )
    if draft.quarantined:
        raise SafetyRefused(
            "The safety scan would withhold this item, as it does an instruction to a model, so it "
            "was not stored and any earlier value stays; reword it.",
            draft.safety,
        )
    if draft.fields["data"]["item"] != path:
        raise InvalidRequest("The item's key or namespace holds a secret; use a plain name.")
    return draft


def read_item(visible: VisibleEntry) -> StoredItem | None:
    """Return the item in an entry, or None if the entry only looks like one."""
    entry = visible.entry
    match entry.data:
        case {"item": [*namespace, str(key)], "value": dict(value)}:
            if entry.key != make_entry_key(namespace, key):
                return None
        case _:
            return None
    return StoredItem(
        id=entry.ref,
        namespace=tuple(namespace),
        key=key,
        value=value,
        # A person vouches for the text. If that was edited, nobody has vouched for the value.
        trusted=visible.trusted and entry.text == _write_text(value),
        created_at=str(entry.data.get("created", entry.recorded_at)),
        updated_at=entry.recorded_at,
        score=round(visible.ranked.score, 4) if visible.ranked.parts else None,
    )


def _to_plain_json(value: Mapping[str, Any]) -> dict[str, Any]:
    try:
        as_json = json.dumps({**value}, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        raise InvalidRequest(
            "An item's value must be a JSON object: a dict of text, finite numbers, booleans, "
            "None, lists and dicts. Convert anything else."
        ) from None
    text.clean_text(as_json, "item's value", limits.ENTRY_BYTES)
    return dict(json.loads(as_json))


def _write_text(value: Mapping[str, Any]) -> str:
    lines = "\n".join(f"{name}: {', '.join(_list_leaves(each))}" for name, each in value.items())
    return text.clean_text(lines.replace("\0", " "), "item's value", limits.ENTRY_BYTES) or "{}"


def _list_leaves(value: Any) -> Iterator[str]:
    """Yield each text as it is, since JSON's escapes would hide words from search and the scan."""
    if value and isinstance(value, dict):
        yield from (f"{name}: {', '.join(_list_leaves(each))}" for name, each in value.items())
    elif value and isinstance(value, list):
        for each in value:
            yield from _list_leaves(each)
    else:
        yield value if isinstance(value, str) else json.dumps(value)
