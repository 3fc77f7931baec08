"""The anchors of entries: storing them, and reading them for those who may."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from brainconnect.core.ledger.drafts import parse_storable_scope
from brainconnect.core.model import limits
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.anchors import Anchor, Anchored
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.safety.screen import Screen, run_optional_engines
from brainconnect.core.store.transaction import Row, Transaction

_HEX = re.compile(r"[0-9a-f]{0,64}")
_HASH = re.compile(r"(?:\d{1,4}:[0-9a-f]{1,64})?")
_CLUE = re.compile(r"\S{0,200}")
# Half a secret matches no rule, so more is masked than is kept.
_MASKED_BEYOND = 10_000


def screen_anchors(anchors: Sequence[Anchor]) -> list[Anchor]:
    """Fit to store, whoever made them. It runs the optional engines, so hold no lock."""
    if not anchors:
        return []
    inspection = run_optional_engines(lambda screen: screen_anchors_with(screen, anchors))
    return list(screen_anchors_with(Screen("memory_candidate", inspection=inspection), anchors))


def screen_anchors_with(screen: Screen, anchors: Sequence[Anchor]) -> tuple[Anchor, ...]:
    """Only masks the code: no agent is given it, so an order in it quarantines nothing."""
    return tuple(_screened(one, screen) for one in anchors)


def screen_anchor_quickly(anchor: Anchor) -> Anchor:
    """Like `screened`, by the baseline alone, which is quick enough to run under the lock."""
    return _screened(anchor, Screen("memory_candidate"))


def _screened(anchor: Anchor, screen: Screen) -> Anchor:
    is_sound = (
        is_inner_path(anchor.path)
        and len(anchor.name) <= limits.LABEL_BYTES
        and (anchor.symbol + anchor.clue).isprintable()
        and _CLUE.fullmatch(anchor.clue)
        and _HASH.fullmatch(anchor.hash)
        and _HEX.fullmatch(anchor.commit)
        and _HEX.fullmatch(anchor.file_hash)
    )
    if not is_sound:
        raise InvalidRequest("An anchor has a bad path, name or hash; make it in a checkout.")
    # Agents are given the name, but never the code.
    names = Screen("memory_candidate")
    if names.field(anchor.name) != anchor.name or names.is_unsafe:
        raise InvalidRequest("An anchor's name reads as a secret or an order; choose another.")
    code = anchor.code[: limits.ANCHOR_CHARACTERS + _MASKED_BEYOND]
    code = screen.text(code.replace("\0", " ").encode(errors="replace").decode())
    return replace(
        anchor,
        repository=parse_storable_scope(anchor.repository),
        code=code[: limits.ANCHOR_CHARACTERS],
        clue=anchor.clue if anchor.clue in code or anchor.clue in anchor.symbol else "",
    )


def is_inner_path(path: str) -> bool:
    """Whether, on any system, it stays under the folder that it is joined to and out of `.git`."""
    parts = {part.rstrip(". ").casefold() for part in path.split("/")}
    is_odd = "\\" in path or "::" in path or path[1:2] == ":" or not path.isprintable()
    return not is_odd and parts.isdisjoint(("", ".git"))


def read_anchors(
    tx: Transaction, ids: Iterable[int], actor: Actor | None = None, *, with_code: bool = False
) -> dict[int, list[Anchored]]:
    """The anchors of entries that the caller has been allowed to read.

    Everyone reads `global`, so there an actor is given only those of its own repositories.
    """
    found: dict[int, list[Anchored]] = defaultdict(list)
    for number, entry_id, scope, earlier, *columns in tx.rows(
        "anchors_of", ids=list(ids), with_code=int(with_code)
    ):
        anchor = anchor_from_row(columns)
        if actor is None or scope != GLOBAL or actor.sees(anchor.repository):
            hashes = tuple(json.loads(earlier))
            found[entry_id].append(
                Anchored(id=number, entry_id=entry_id, anchor=anchor, earlier=hashes)
            )
    return found


def read_anchor_names(
    tx: Transaction, ids: Iterable[int], actor: Actor
) -> dict[int, tuple[str, ...]]:
    return {
        entry_id: tuple(one.anchor.name for one in held)
        for entry_id, held in read_anchors(tx, ids, actor).items()
    }


def make_name_lookup(tx: Transaction, actor: Actor) -> Callable[[int], Sequence[str]]:
    return lambda entry_id: read_anchor_names(tx, [entry_id], actor).get(entry_id, ())


def anchor_from_row(columns: Row | list[str]) -> Anchor:
    return Anchor(**dict(zip(Anchor.__annotations__, columns, strict=True)))


def add_anchors(tx: Transaction, entry: Entry, anchors: Sequence[Anchor], *, seq: int = 0) -> None:
    """Each takes the place of any that the entry has on the same code. `seq` is for `undo`."""
    held = {_place(one.anchor): one.id for one in read_anchors(tx, [entry.id])[entry.id]}
    new = {_place(anchor): anchor for anchor in anchors}
    require_within_limit(len(held.keys() | new))
    for place, anchor in new.items():
        if place in held:
            tx.run("end_anchor", id=held[place], seq=seq)
        insert_anchor(tx, entry.id, anchor, seq=seq)


def insert_anchor(
    tx: Transaction, entry_id: int, anchor: Anchor, *, seq: int, earlier: Sequence[str] = ()
) -> int:
    number: int = tx.value("next_anchor_id")
    values = {"id": number, "entry_id": entry_id, "seq": seq, "earlier": json.dumps(earlier)}
    tx.run("add_anchor", **values, **vars(anchor))
    return number


def inherit_anchors(tx: Transaction, original: Entry, successor: Entry) -> None:
    """New words are no confirmation, so a change that waits for a re-check still does."""
    for one in read_anchors(tx, [original.id], with_code=True)[original.id]:
        number = insert_anchor(tx, successor.id, one.anchor, seq=0)
        tx.run("copy_sightings", id=number, original_id=one.id)


def replace_anchors(tx: Transaction, entry: Entry, anchors: Sequence[Anchor]) -> None:
    """Make an entry's anchors those that another ledger has for it."""
    wanted = {replace(anchor, code=""): anchor for anchor in anchors}
    for one in read_anchors(tx, [entry.id])[entry.id]:
        if not wanted.pop(one.anchor, None):
            tx.run("end_anchor", id=one.id, seq=0)
    add_anchors(tx, entry, list(wanted.values()))


def require_within_limit(number: int) -> None:
    if number > limits.ANCHORS:
        raise InvalidRequest(f"An entry takes at most {limits.ANCHORS} anchors; give fewer.")


def _place(anchor: Anchor) -> tuple[str, str]:
    return anchor.repository, anchor.name
