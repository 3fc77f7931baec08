"""Fits a recalled pack into a budget of tokens, and cuts its long entries for a model."""

from collections.abc import Callable
from dataclasses import replace

from brainconnect.core.ledger.doubts import mark_stale
from brainconnect.core.model.anchors import longest_stale_reason
from brainconnect.core.model.limits import BYTES_PER_TOKEN
from brainconnect.core.model.results import Item, Pack
from brainconnect.core.model.serialization import dump_json
from brainconnect.core.model.short_form import shorten_item, shorten_pack
from brainconnect.core.search.excerpts import pick_excerpt

_SHORTEST_EXCERPT_BYTES = 120
# A passage of a document is mostly shorter than this, and is best read whole.
_LONG_TEXT_CHARACTERS = 1_000
# An excerpt can miss an answer that is in other words, and the best item most likely has one.
_LONG_BEST_TEXT_CHARACTERS = 2_000
_EXCERPT_CHARACTERS = 700
_HOW_TO_GET_THE_WHOLE = "Recall an item's id for its whole text."


def cut_long_items(pack: Pack) -> Pack:
    """Cut each long entry to the part that answers the pack's query, and say how to get it all."""
    items: list[Item] = []
    for item in pack.items:
        longest = _LONG_TEXT_CHARACTERS if items else _LONG_BEST_TEXT_CHARACTERS
        is_long = len(item.text) > longest
        items.append(_cut_item(item, pack.query, _EXCERPT_CHARACTERS, len) if is_long else item)
    if not any(item.truncated for item in items):
        return pack
    return replace(pack, items=tuple(items), warnings=(*pack.warnings, _HOW_TO_GET_THE_WHOLE))


def fit_pack(pack: Pack, tokens: int, *, for_model: bool = False) -> Pack:
    """Cut a pack to a budget, leaving room for the stale marks that a checkout may add later.

    Only the reader's checkout knows what is stale. So each anchored item is measured with the
    longest mark that it could get, and that mark is then taken off again. With `for_model`, the
    budget measures the pack's short form.
    """
    marked = tuple(_add_longest_stale_mark(item) for item in pack.items)
    measure = _measure_short_form if for_model else _measure_full_form
    fitted = _cut_to_budget(replace(pack, items=marked), tokens, measure)
    unmarked = tuple(
        replace(item, stale=False, stale_reason=None, doubts=original.doubts)
        for item, original in zip(fitted.items, pack.items, strict=False)
    )
    return replace(fitted, items=unmarked)


def _add_longest_stale_mark(item: Item) -> Item:
    return mark_stale(item, longest_stale_reason(item.anchors)) if item.anchors else item


def _cut_to_budget(pack: Pack, tokens: int, measure: Callable[[Pack | Item], int]) -> Pack:
    """Keep the best items that fit, counting the whole answer as JSON, and say what was cut.

    An item too long for what is left is shortened, to at most half the budget if others follow.
    The best item is always there, even when a tiny budget cannot hold the answer's own fields.
    """
    allowed = tokens * BYTES_PER_TOKEN
    if measure(pack) <= allowed or not pack.items:
        return pack
    room = allowed - measure(_with_cut_warning(pack, (), len(pack.items), tokens))
    kept: list[Item] = []
    for item in pack.items:
        # Each item takes one more byte, for its comma.
        if measure(item) + 1 > room:
            text_room = room - measure(replace(item, text="…", truncated=True)) - 1
            if item is not pack.items[-1]:
                text_room = min(text_room, allowed // 2)
            if text_room < _SHORTEST_EXCERPT_BYTES:
                if kept:
                    break
                text_room = min(_SHORTEST_EXCERPT_BYTES, allowed)
            item = _cut_item(item, pack.query, text_room, _measure_text)
        kept.append(item)
        room -= measure(item) + 1
    fitted = _with_cut_warning(pack, tuple(kept), sum(item.truncated for item in kept), tokens)
    if measure(fitted) > allowed:
        warning = f"Truncated to the best item, whose fields alone exceed the budget of {tokens}."
        return replace(fitted, warnings=(*pack.warnings, warning))
    return fitted


def _with_cut_warning(pack: Pack, kept: tuple[Item, ...], shortened: int, tokens: int) -> Pack:
    left_out = len(pack.items) - len(kept)
    warning = (
        f"Truncated to a budget of {tokens} tokens: {left_out} left out, {shortened} shortened."
    )
    if shortened:
        warning += f" {_HOW_TO_GET_THE_WHOLE}"
    return replace(pack, items=kept, warnings=(*pack.warnings, warning))


def _cut_item(item: Item, query: str, size: int, measure: Callable[[str], int]) -> Item:
    """Return the item with the part of its text that answers, and marked if it was cut."""
    text = pick_excerpt(item.text, query, size, measure)
    return item if text == item.text else replace(item, text=text, truncated=True)


def _measure_text(text: str) -> int:
    """Return a text's bytes in JSON, where quotes and line ends grow."""
    return _measure_full_form(text) - len('""')


def _measure_full_form(value: object) -> int:
    return len(dump_json(value).encode())


def _measure_short_form(value: Pack | Item) -> int:
    return _measure_full_form(
        shorten_pack(value) if isinstance(value, Pack) else shorten_item(value)
    )
