"""Fits a recalled pack into a budget of tokens."""

from dataclasses import replace

from brainconnect.core.ledger.doubts import mark_stale
from brainconnect.core.model.anchors import longest_stale_reason
from brainconnect.core.model.display import take_start
from brainconnect.core.model.limits import BYTES_PER_TOKEN
from brainconnect.core.model.results import Item, Pack
from brainconnect.core.model.serialization import dump_json

_SHORTEST_EXCERPT_BYTES = 120
# Left free so that a transport can add one short, empty field to the pack's JSON, as MCP does.
_RESERVED_BYTES = 15


def fit_pack(pack: Pack, tokens: int) -> Pack:
    """Cut a pack to a budget, leaving room for the stale marks that a checkout may add later.

    Only the reader's checkout knows what is stale. So each anchored item is measured with the
    longest mark that it could get, and that mark is then taken off again.
    """
    marked = tuple(_add_longest_stale_mark(item) for item in pack.items)
    fitted = _cut_to_budget(replace(pack, items=marked), tokens)
    unmarked = tuple(
        replace(item, stale=False, stale_reason=None, doubts=original.doubts)
        for item, original in zip(fitted.items, pack.items, strict=False)
    )
    return replace(fitted, items=unmarked)


def _add_longest_stale_mark(item: Item) -> Item:
    return mark_stale(item, longest_stale_reason(item.anchors)) if item.anchors else item


def _cut_to_budget(pack: Pack, tokens: int) -> Pack:
    """Keep the best items that fit, counting the whole answer as JSON, and say what was cut.

    An item too long for what is left is shortened, to at most half the budget if others follow.
    The best item is always there, even when a tiny budget cannot hold the answer's own fields.
    """
    allowed = max(tokens * BYTES_PER_TOKEN - _RESERVED_BYTES, BYTES_PER_TOKEN)
    if _json_bytes(pack) <= allowed or not pack.items:
        return pack
    room = allowed - _json_bytes(_with_cut_warning(pack, (), len(pack.items), tokens))
    kept: list[Item] = []
    for item in pack.items:
        # Each item takes one more byte, for its comma.
        if _json_bytes(item) + 1 > room:
            text_room = room - _json_bytes(replace(item, text="…", truncated=True)) - 1
            if item is not pack.items[-1]:
                text_room = min(text_room, allowed // 2)
            if text_room < _SHORTEST_EXCERPT_BYTES:
                if kept:
                    break
                text_room = min(_SHORTEST_EXCERPT_BYTES, allowed - len("…".encode()))
            item = _shorten_item(item, text_room)
        kept.append(item)
        room -= _json_bytes(item) + 1
    fitted = _with_cut_warning(pack, tuple(kept), sum(item.truncated for item in kept), tokens)
    if _json_bytes(fitted) > allowed:
        warning = f"Truncated to the best item, whose fields alone exceed the budget of {tokens}."
        return replace(fitted, warnings=(*pack.warnings, warning))
    return fitted


def _with_cut_warning(pack: Pack, kept: tuple[Item, ...], shortened: int, tokens: int) -> Pack:
    left_out = len(pack.items) - len(kept)
    warning = (
        f"Truncated to a budget of {tokens} tokens: {left_out} left out, {shortened} shortened."
    )
    return replace(pack, items=kept, warnings=(*pack.warnings, warning))


def _shorten_item(item: Item, size: int) -> Item:
    """Return the item with its text cut to `size` bytes of JSON, and marked if it was cut."""
    text = item.text.encode()[:size].decode(errors="ignore")
    # Quotes and line ends grow when they are written as JSON, a character to at most six bytes.
    while (excess := _json_bytes(text) - len('""') - size) > 0:
        text = text[: -max(1, excess // 6)]
    if text == item.text:
        return item
    return replace(item, text=take_start(item.text, len(text)) + "…", truncated=True)


def _json_bytes(value: object) -> int:
    return len(dump_json(value).encode())
