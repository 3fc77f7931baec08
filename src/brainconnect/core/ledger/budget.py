"""Fits an answer into a number of tokens."""

from dataclasses import replace

from brainconnect.core.model.anchors import longest_stale_reason
from brainconnect.core.model.display import take_start
from brainconnect.core.model.limits import BYTES_PER_TOKEN
from brainconnect.core.model.results import Item, Pack
from brainconnect.core.model.serialization import dump_json

_SHORTEST_EXCERPT = 120
# Left free for the empty field that MCP adds to a pack, which its older clients read.
_SPARE = len(',"syntheses":[]')


def fit_pack(pack: Pack, tokens: int) -> Pack:
    """Cut a pack to size, leaving room for the stale marks that the reader's checkout may add."""
    marked = (
        replace(one, stale=True, stale_reason=longest_stale_reason(one.anchors))
        if one.anchors
        else one
        for one in pack.items
    )
    fitted = _fit(replace(pack, items=tuple(marked)), tokens)
    unmarked = (replace(one, stale=False, stale_reason=None) for one in fitted.items)
    return replace(fitted, items=tuple(unmarked))


def _fit(pack: Pack, tokens: int) -> Pack:
    """Keep the best items that fit, counting the whole answer as JSON, and say what was cut.

    An item too long for what is left is shortened, to at most half the budget if others follow.
    The best item is always there, even when a tiny budget cannot hold the answer's own fields.
    """
    allowed = max(tokens * BYTES_PER_TOKEN - _SPARE, BYTES_PER_TOKEN)
    if _size(pack) <= allowed or not pack.items:
        return pack
    room = allowed - _size(_with_warning(pack, (), len(pack.items), tokens))
    kept: list[Item] = []
    for item in pack.items:
        if _size(item) + 1 > room:
            for_text = room - _size(replace(item, text="…", truncated=True)) - 1
            if item is not pack.items[-1]:
                for_text = min(for_text, allowed // 2)
            if for_text < _SHORTEST_EXCERPT:
                if kept:
                    break
                for_text = min(_SHORTEST_EXCERPT, allowed - len("…".encode()))
            item = _shortened(item, for_text)
        kept.append(item)
        room -= _size(item) + 1
    fitted = _with_warning(pack, tuple(kept), sum(item.truncated for item in kept), tokens)
    if _size(fitted) > allowed:
        warning = f"Truncated to the best item, whose fields alone exceed the budget of {tokens}."
        return replace(fitted, warnings=(*pack.warnings, warning))
    return fitted


def _with_warning(pack: Pack, kept: tuple[Item, ...], shortened: int, tokens: int) -> Pack:
    left_out = len(pack.items) - len(kept)
    warning = (
        f"Truncated to a budget of {tokens} tokens: {left_out} left out, {shortened} shortened."
    )
    return replace(pack, items=kept, warnings=(*pack.warnings, warning))


def _shortened(item: Item, size: int) -> Item:
    text = item.text.encode()[:size].decode(errors="ignore")
    # Quotes and line ends grow when they are written as JSON.
    while (excess := _size(text) - len('""') - size) > 0:
        text = text[: -max(1, excess // 6)]
    if text == item.text:
        return item
    return replace(item, text=take_start(item.text, len(text)) + "…", truncated=True)


def _size(value: object) -> int:
    return len(dump_json(value).encode())
