"""How an item is held in an entry.

The entry's data has the item exactly, and its text has the value in lines, for search and for
people. Its key and tags are digests, since those fields are normalised and an item's names are not.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from brainconnect.core.ledger import drafts
from brainconnect.core.ledger.visibility import VisibleEntry
from brainconnect.core.model import limits, text
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest, SafetyRefused
from brainconnect.core.safety.screen import Screen
from brainconnect.features.items.records import StoredItem

KIND = "episode"
UNSEARCHED_TAG = "item-unsearched"
WITHHELD = "[Withheld by the safety scan.]"
_MOST_LABELS = 20


class ItemDrafts(NamedTuple):
    """What a put stores."""

    item: drafts.Draft
    # The whole value in quarantine, if the item has a text withheld. It is no item itself.
    quarantined: drafts.Draft | None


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


def make_item_drafts(
    namespace: Sequence[str], key: str, value: Mapping[str, Any], scope: str, *, searchable: bool
) -> ItemDrafts:
    """Check an item, mask its secrets, and withhold each text that reads as an order to a model.

    The rest is kept, since a value often holds a user's whole profile, and goes into a prompt.
    """
    path = [*namespace, key]
    tags = [make_prefix_tag(namespace[:depth]) for depth in range(len(namespace) + 1)]
    make_draft = partial(
        drafts.make_draft,
        scopes=[scope],
        kind=KIND,
        proposed_by="application",
        proposed_by_type="agent",
    )

    def make_version(value: Mapping[str, Any]) -> drafts.Draft:
        return make_draft(
            _write_text(value),
            key=make_entry_key(namespace, key),
            tags=tags if searchable else [*tags, UNSEARCHED_TAG],
            data={"item": path, "value": value},
        )

    value = _to_plain_json(value)
    draft = whole = make_version(value)
    # An order may span several texts, or be found only by an optional engine.
    for is_withheld in (_is_unsafe, bool):
        if draft.quarantined:
            draft = make_version(_withhold(value, is_withheld))
    if draft.quarantined:
        raise SafetyRefused(
            "The safety scan would withhold this item even without its texts, so it was not stored "
            "and any earlier value stays; check its key, its namespace and its fields' names.",
            draft.safety,
        )
    if draft.fields["data"]["item"] != path:
        raise InvalidRequest("The item's key or namespace holds a secret; use a plain name.")
    if draft is whole:
        return ItemDrafts(draft, None)
    # With an id, a second put of the same value is a repeat.
    own_id = text.sha256(json.dumps(whole.fields["data"]))[:32]
    fields = {**whole.fields, "key": None, "tags": (), "external_id": own_id}
    return ItemDrafts(draft, replace(whole, fields=fields))


def is_unchanged(current: Entry, draft: drafts.Draft) -> bool:
    """Return whether a draft has an item's current value, and is as searchable."""

    def describe(data: Mapping[str, Any], tags: Sequence[str]) -> tuple[str, bool]:
        # As JSON, since 1 == True.
        return json.dumps(data.get("value"), sort_keys=True), UNSEARCHED_TAG in tags

    new = draft.fields
    return describe(current.data, current.tags) == describe(new["data"], new["tags"])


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


def _is_unsafe(words: str) -> bool:
    screen = Screen("memory_candidate")
    screen.text(words)
    return screen.is_unsafe


def _withhold(value: Any, is_withheld: Callable[[str], bool]) -> Any:
    """Return a value with a notice in place of each text that is withheld."""
    if isinstance(value, dict):
        return {
            _withhold(name, _is_unsafe): _withhold(each, is_withheld)
            for name, each in value.items()
        }
    if isinstance(value, list):
        return [_withhold(each, is_withheld) for each in value]
    return WITHHELD if isinstance(value, str) and is_withheld(value) else value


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
