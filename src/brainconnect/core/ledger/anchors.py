"""Screens, stores and reads anchors, which tie an entry to a file or a symbol."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from brainconnect.core.ledger.drafts import parse_storable_scope
from brainconnect.core.model import limits
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.anchors import Anchor, Anchored
from brainconnect.core.model.default_anchors import DEFAULT_ANCHOR_KINDS, fit_to_text
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.safety.screen import Screen, run_optional_engines
from brainconnect.core.store.transaction import Row, Transaction

_HEX = re.compile(r"[0-9a-f]{0,64}")
_HASH = re.compile(r"(?:(?:\d{1,4}|passage):[0-9a-f]{1,64})?")
_CLUE = re.compile(r"\S{0,200}")
# Half a secret matches no rule, so the code is scanned well past the point where it is cut.
_EXTRA_SCANNED_CHARACTERS = 10_000


def screen_anchors(anchors: Sequence[Anchor]) -> list[Anchor]:
    """Check anchors from any caller, and return them with the secrets in their code masked.

    It runs the optional engines, which can be slow, so call it before taking a lock.
    """
    if not anchors:
        return []
    inspection = run_optional_engines(lambda screen: screen_anchors_with(screen, anchors))
    return list(screen_anchors_with(Screen("memory_candidate", inspection=inspection), anchors))


def screen_anchors_with(screen: Screen, anchors: Sequence[Anchor]) -> tuple[Anchor, ...]:
    """Check anchors, and mask the secrets in their code with the caller's screen.

    The code is only masked. No agent is given it, so an instruction in it quarantines nothing.
    """
    return tuple(_screen_anchor(anchor, screen) for anchor in anchors)


def screen_anchor_quickly(anchor: Anchor) -> Anchor:
    """Check and mask one anchor with the built-in rules alone, which is safe under the lock."""
    return _screen_anchor(anchor, Screen("memory_candidate"))


def screen_default_anchors(given: Sequence[Anchor], entry: Entry) -> list[Anchor]:
    """Return those of a capture's default anchors that suit its entry. A bad one is left out.

    They come to hold only words of the entry's text, which has been scanned already.
    """
    if entry.kind not in DEFAULT_ANCHOR_KINDS:
        return []
    screened = []
    for anchor in given:
        if anchor.repository == entry.scope and (fitted := fit_to_text(anchor, entry.text)):
            with suppress(InvalidRequest):
                screened.append(screen_anchor_quickly(fitted))
    return screened


def is_inner_path(path: str) -> bool:
    """Return whether a path stays inside its folder and out of `.git`, on any operating system."""
    # Windows ignores dots and spaces at the end of a name. This also makes "." and ".." empty.
    parts = {part.rstrip(". ").casefold() for part in path.split("/")}
    has_unsafe_characters = (
        "\\" in path or "::" in path or path[1:2] == ":" or not path.isprintable()
    )
    return not has_unsafe_characters and parts.isdisjoint(("", ".git"))


def read_anchors(
    tx: Transaction, ids: Iterable[int], actor: Actor | None = None, *, with_code: bool = False
) -> dict[int, list[Anchored]]:
    """Return the anchors of these entries by entry id. Any other id gives an empty list.

    The caller must already have checked that the entries may be read. Everyone reads `global`, so
    there an `actor` is given only the anchors in repositories that it may see.
    """
    by_entry: dict[int, list[Anchored]] = defaultdict(list)
    rows = tx.rows("anchors_of", ids=list(ids), with_code=int(with_code))
    for anchor_id, entry_id, scope, earlier, *columns in rows:
        anchor = anchor_from_row(columns)
        if actor is None or scope != GLOBAL or actor.sees(anchor.repository):
            hashes = tuple(json.loads(earlier))
            by_entry[entry_id].append(
                Anchored(id=anchor_id, entry_id=entry_id, anchor=anchor, earlier=hashes)
            )
    return by_entry


def read_anchor_names(
    tx: Transaction, ids: Iterable[int], actor: Actor
) -> dict[int, tuple[str, ...]]:
    """Return the names of the visible anchors of these entries, by entry id."""
    return {
        entry_id: tuple(dict.fromkeys(stored.anchor.name for stored in stored_anchors))
        for entry_id, stored_anchors in read_anchors(tx, ids, actor).items()
    }


def find_passage_ids(tx: Transaction, ids: Iterable[int]) -> set[int]:
    """Return those of these entries that are passages of an imported document."""
    return {
        entry_id
        for entry_id, stored_anchors in read_anchors(tx, ids).items()
        if any(stored.anchor.is_passage for stored in stored_anchors)
    }


def find_passage_anchors(tx: Transaction, ids: Iterable[int], file: Anchor) -> dict[int, Anchored]:
    """Return, by entry id, the anchors that tie these entries to one file as its passages."""
    return {
        entry_id: stored
        for entry_id, stored_anchors in read_anchors(tx, ids).items()
        for stored in stored_anchors
        if stored.anchor.is_passage
        and (stored.anchor.repository, stored.anchor.path) == (file.repository, file.path)
    }


def make_name_lookup(tx: Transaction, actor: Actor) -> Callable[[int], Sequence[str]]:
    """Return a function from an entry's id to the names of its visible anchors."""
    return lambda entry_id: read_anchor_names(tx, [entry_id], actor).get(entry_id, ())


def anchor_from_row(columns: Row | list[str]) -> Anchor:
    """Build an anchor from columns that are in the order of its fields."""
    return Anchor(**dict(zip(Anchor.__annotations__, columns, strict=True)))


def add_anchors(tx: Transaction, entry: Entry, anchors: Sequence[Anchor], *, seq: int = 0) -> None:
    """Add anchors to an entry. Each replaces any that the entry has on the same code.

    `seq` is the event that adds them, by which `undo` finds them again. It is 0 if there is none.
    """
    existing_ids = {
        _code_key(stored.anchor): stored.id for stored in read_anchors(tx, [entry.id])[entry.id]
    }
    new = {_code_key(anchor): anchor for anchor in anchors}
    require_within_limit(len(existing_ids.keys() | new))
    for key, anchor in new.items():
        if key in existing_ids:
            tx.run("end_anchor", id=existing_ids[key], seq=seq)
        insert_anchor(tx, entry.id, anchor, seq=seq)


def insert_anchor(
    tx: Transaction, entry_id: int, anchor: Anchor, *, seq: int, earlier: Sequence[str] = ()
) -> int:
    """Store one anchor and return its id. `earlier` has the hashes that it had before."""
    anchor_id: int = tx.value("next_anchor_id")
    values = {"id": anchor_id, "entry_id": entry_id, "seq": seq, "earlier": json.dumps(earlier)}
    tx.run("add_anchor", **values, **vars(anchor))
    return anchor_id


def inherit_anchors(tx: Transaction, original: Entry, successor: Entry) -> None:
    """Copy an entry's anchors, and the reports about them, to its edited version.

    An edit is no confirmation, so a change that was waiting for a re-check still is. A default
    anchor keeps only what the new text says too, and if that is less, it is checked afresh.
    """
    for stored in read_anchors(tx, [original.id], with_code=True)[original.id]:
        old = stored.anchor
        new = fit_to_text(old, successor.text) if old.is_default else old
        if new is None:
            continue
        anchor_id = insert_anchor(tx, successor.id, new, seq=0)
        if new.hash == old.hash:
            tx.run("copy_sightings", id=anchor_id, original_id=stored.id)


def replace_anchors(tx: Transaction, entry: Entry, anchors: Sequence[Anchor]) -> None:
    """Make an entry's anchors match these from another ledger, keeping any that are the same."""
    missing = {replace(anchor, code=""): anchor for anchor in anchors}
    for stored in read_anchors(tx, [entry.id])[entry.id]:
        if not missing.pop(stored.anchor, None):
            tx.run("end_anchor", id=stored.id, seq=0)
    add_anchors(tx, entry, list(missing.values()))


def require_within_limit(count: int) -> None:
    """Raise InvalidRequest if one entry may not have this many anchors."""
    if count > limits.ANCHORS:
        raise InvalidRequest(f"An entry takes at most {limits.ANCHORS} anchors; give fewer.")


def _screen_anchor(anchor: Anchor, screen: Screen) -> Anchor:
    is_well_formed = (
        is_inner_path(anchor.path)
        and len(anchor.name) <= limits.LABEL_BYTES
        and (anchor.symbol + anchor.clue).isprintable()
        and _CLUE.fullmatch(anchor.clue)
        and _HASH.fullmatch(anchor.hash)
        and _HEX.fullmatch(anchor.commit)
        and _HEX.fullmatch(anchor.file_hash)
    )
    if not is_well_formed:
        raise InvalidRequest("An anchor has a bad path, name or hash; make it in a checkout.")
    # Agents are given the name, so it must be clean. They are never given the code.
    name_screen = Screen("memory_candidate")
    if name_screen.field(anchor.name) != anchor.name or name_screen.is_unsafe:
        raise InvalidRequest("An anchor's name reads as a secret or an order; choose another.")
    code = anchor.code[: limits.ANCHOR_CHARACTERS + _EXTRA_SCANNED_CHARACTERS]
    code = screen.text(code.replace("\0", " ").encode(errors="replace").decode())
    # A clue that is no longer in the masked code may be part of a secret.
    return replace(
        anchor,
        repository=parse_storable_scope(anchor.repository),
        code=code[: limits.ANCHOR_CHARACTERS],
        clue=anchor.clue if anchor.clue in code or anchor.clue in anchor.symbol else "",
    )


def _code_key(anchor: Anchor) -> tuple[str, str, bool]:
    return anchor.repository, anchor.name, anchor.is_passage
