"""What checkouts report of anchored code. A report asks for a re-check, and changes no trust."""

import difflib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from brainconnect.core.ledger import anchors
from brainconnect.core.model import limits
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.anchors import (
    Anchor,
    AnchorDetail,
    Anchored,
    AnchorState,
    Sighting,
    describe_staleness,
)
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction

_CHECKOUTS_EACH = 10
_DIFF_LINES = 400
_NOTHING = Anchor(repository="", path="", hash="", file_hash="")


class CheckoutReport(NamedTuple):
    reporter: str
    checkout: str
    turn: int
    state: AnchorState
    found: Anchor


def read_reports(
    tx: Transaction, held: Iterable[Anchored], *, with_code: bool = False
) -> dict[int, list[CheckoutReport]]:
    """By anchor, the oldest first."""
    repository = {one.id: one.anchor.repository for one in held}
    found: dict[int, list[CheckoutReport]] = defaultdict(list)
    rows = tx.rows("sightings_of", ids=list(repository), with_code=int(with_code))
    for number, reporter, checkout, turn, state, *columns in rows:
        there = anchors.anchor_from_row([repository[number], *columns])
        found[number].append(CheckoutReport(reporter, checkout, turn, state, there))
    return found


def read_latest_changes(
    tx: Transaction, held: Sequence[Anchored], *, with_code: bool = False
) -> dict[int, CheckoutReport]:
    """By anchor, the newest change: the one that a reviewer is shown, and confirms."""
    listed = read_reports(tx, held, with_code=with_code) if held else {}
    return {number: one for number, ones in listed.items() for one in ones if one.state != "same"}


def add_own_sightings(
    tx: Transaction, actor: Actor, checkout: str, held: Sequence[Anchored]
) -> list[Anchored]:
    own = {
        number: Sighting(
            anchor_id=number, state=one.state, found=one.found if one.found.path else None
        )
        for number, ones in read_reports(tx, held).items()
        for one in ones
        if (one.reporter, one.checkout) == (actor.name, checkout)
    }
    return [replace(one, seen=own.get(one.id)) for one in held]


def record_sighting(
    tx: Transaction, actor: Actor, checkout: str, held: Anchored, sighting: Sighting
) -> None:
    """A checkout speaks only for itself: it replaces or withdraws its own last report."""
    found, listed = sighting.found, read_reports(tx, [held])[held.id]
    if found and sighting.state == "same" and found.file_hash == held.anchor.file_hash:
        tx.run("fill_in_anchor", id=held.id, **vars(found))
    own = [one.checkout for one in listed if one.reporter == actor.name]
    others = [one for one in own if one != checkout]
    key = {"anchor_id": held.id, "reporter": actor.name}
    for outdated in (checkout, *others[: 1 - _CHECKOUTS_EACH]):
        tx.run("delete_sighting", **key, checkout=outdated)
    if found or sighting.state == "gone":
        there = vars(found or _NOTHING) | ({} if sighting.state == "changed" else {"code": ""})
        turn = listed[-1].turn + 1 if listed else 1
        tx.run("put_sighting", **key, checkout=checkout, turn=turn, state=sighting.state, **there)


def describe_anchors(
    tx: Transaction, actor: Actor, entry_id: int, *, with_diffs: bool
) -> tuple[AnchorDetail, ...]:
    held = anchors.read_anchors(tx, [entry_id], actor, with_code=with_diffs)[entry_id]
    changed = read_latest_changes(tx, held, with_code=with_diffs)
    return tuple(_detail(one.anchor, changed.get(one.id), with_diffs) for one in held)


def _detail(anchor: Anchor, change: CheckoutReport | None, with_diff: bool) -> AnchorDetail:
    plain = AnchorDetail(name=anchor.name, repository=anchor.repository, commit=anchor.commit)
    if change is None:
        return plain
    return replace(
        plain,
        stale_reason=describe_staleness([(anchor.name, change.state)]),
        reported_by=change.reporter,
        diff=_diff(anchor, change.found) if with_diff else None,
        gone=change.state == "gone",
    )


def _diff(old: Anchor, new: Anchor) -> str:
    before, after = (mask_secrets(one.code).splitlines() for one in (old, new))
    was = f"{old.name} (as anchored)"
    # Uncommitted work has the commit that it started from, which would tell nothing.
    commit = f", at {new.commit[:7]}" if new.commit not in ("", old.commit) else ""
    now = f"{new.name} (as reported{commit})" if new.path else "(gone)"
    every = difflib.unified_diff(before, after, was, now, lineterm="")
    lines = list(islice(every, _DIFF_LINES))
    if next(every, None) is not None:
        lines.append(f"… The diff is cut at {_DIFF_LINES} lines; see the rest in the checkout.")
    elif max(len(old.code), len(new.code)) >= limits.ANCHOR_CHARACTERS:
        lines.append(f"… Only the first {limits.ANCHOR_CHARACTERS:,} characters are compared.")
    return "\n".join(lines) or "The change is in a masked secret."
