"""Stores and reads what checkouts report about anchored code.

A report, or "sighting", says what one checkout has where an anchor points. One that shows a change
queues the entry for a re-check. It never changes what is trusted.
"""

import difflib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from brainconnect.core.ledger import anchors
from brainconnect.core.ledger.sources import GIVEN_PREFIX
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
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction

_MOST_CHECKOUTS_PER_REPORTER = 10
_MOST_DIFF_LINES = 400
# Stored in a report whose code is gone.
_NO_CODE = Anchor(repository="", path="", hash="", file_hash="")


class CheckoutReport(NamedTuple):
    """The latest report of one checkout about one anchor."""

    reporter: str
    checkout: str
    # Orders the reports about one anchor: the newest has the highest.
    turn: int
    state: AnchorState
    # What the checkout has now. Its path is empty if the code is gone.
    found: Anchor


def read_reports(
    tx: Transaction, stored_anchors: Iterable[Anchored], *, with_code: bool = False
) -> dict[int, list[CheckoutReport]]:
    """Return the reports about these anchors, by anchor id and oldest first."""
    repositories = {stored.id: stored.anchor.repository for stored in stored_anchors}
    reports: dict[int, list[CheckoutReport]] = defaultdict(list)
    rows = tx.rows("sightings_of", ids=list(repositories), with_code=int(with_code))
    for anchor_id, reporter, checkout, turn, state, *columns in rows:
        reported = anchors.anchor_from_row([repositories[anchor_id], *columns])
        reports[anchor_id].append(CheckoutReport(reporter, checkout, turn, state, reported))
    return reports


def read_latest_changes(
    tx: Transaction, stored_anchors: Sequence[Anchored], *, with_code: bool = False
) -> dict[int, CheckoutReport]:
    """Return the newest report of a change for each anchor that has one, by anchor id.

    That is the change that a reviewer is shown, and confirms.
    """
    if not stored_anchors:
        return {}
    latest = {}
    for anchor_id, reports in read_reports(tx, stored_anchors, with_code=with_code).items():
        for report in reports:
            if report.state in ("changed", "gone"):
                latest[anchor_id] = report
    return latest


def add_own_sightings(
    tx: Transaction, actor: Actor, checkout: str, stored_anchors: Sequence[Anchored]
) -> list[Anchored]:
    """Return the anchors with `seen` set to what this caller's checkout last reported."""
    sightings = {}
    for anchor_id, reports in read_reports(tx, stored_anchors).items():
        for report in reports:
            if report.reporter == actor.name and report.checkout == checkout:
                sightings[anchor_id] = Sighting(
                    anchor_id=anchor_id,
                    state=report.state,
                    found=report.found if report.found.path else None,
                )
    return [replace(stored, seen=sightings.get(stored.id)) for stored in stored_anchors]


def record_sighting(
    tx: Transaction, actor: Actor, checkout: str, stored: Anchored, sighting: Sighting
) -> None:
    """Replace or withdraw one checkout's report about an anchor.

    It never touches another reporter's. Each reporter keeps those of its latest few checkouts.
    """
    found = sighting.found
    reports = read_reports(tx, [stored])[stored.id]
    if found and sighting.state == "same" and found.file_hash == stored.anchor.file_hash:
        # An anchor that was made from learned code has no hash until a checkout has seen it.
        tx.run("fill_in_anchor", id=stored.id, **vars(found))

    other_checkouts = [
        report.checkout
        for report in reports
        if report.reporter == actor.name and report.checkout != checkout
    ]
    others_kept = _MOST_CHECKOUTS_PER_REPORTER - 1
    key = {"anchor_id": stored.id, "reporter": actor.name}
    for outdated in (checkout, *other_checkouts[:-others_kept]):
        tx.run("delete_sighting", **key, checkout=outdated)

    if found or sighting.state == "gone":
        columns = dict(vars(found or _NO_CODE))
        if sighting.state != "changed":
            # The code is stored only for a diff.
            columns["code"] = ""
        turn = reports[-1].turn + 1 if reports else 1
        tx.run("put_sighting", **key, checkout=checkout, turn=turn, state=sighting.state, **columns)


def describe_anchors(
    tx: Transaction, actor: Actor, entry_id: int, *, with_diffs: bool
) -> tuple[AnchorDetail, ...]:
    """Return an entry's anchors as a reviewer sees them, each with its newest reported change."""
    stored_anchors = anchors.read_anchors(tx, [entry_id], actor, with_code=with_diffs)[entry_id]
    changes = read_latest_changes(tx, stored_anchors, with_code=with_diffs)
    return tuple(
        _describe_anchor(tx, stored, changes.get(stored.id), with_diffs)
        for stored in stored_anchors
    )


def _describe_anchor(
    tx: Transaction, stored: Anchored, change: CheckoutReport | None, with_diff: bool
) -> AnchorDetail:
    anchor = stored.anchor
    detail = AnchorDetail(
        name=anchor.name,
        repository=anchor.repository,
        commit=anchor.commit,
        is_passage=anchor.is_passage,
        is_default=anchor.is_default,
    )
    if change is None:
        return detail
    if _is_in_given_file(tx, stored):
        return replace(detail, has_new_version=True, reported_by=change.reporter)
    return replace(
        detail,
        stale_reason=describe_staleness([(anchor.name, change.state)]),
        reported_by=change.reporter,
        diff=_make_diff(anchor, change.found) if with_diff and not anchor.is_passage else None,
        gone=change.state == "gone" and not anchor.is_passage,
    )


def _is_in_given_file(tx: Transaction, stored: Anchored) -> bool:
    """Return whether an anchor is to a file that was handed over, and is in no repository."""
    anchor = stored.anchor
    if not anchor.is_passage or anchor.repository != GLOBAL:
        return False
    locations = (each.location for each in tx.citations([stored.entry_id])[stored.entry_id])
    return any(each.startswith(GIVEN_PREFIX) and each.endswith(anchor.path) for each in locations)


def _list_lost_words(old: Anchor, new: Anchor) -> str:
    """Return what stands for a default anchor's diff, since it stores no code."""
    if not new.path:
        return f"-{old.name}"
    lost = [word for word in mask_secrets(old.code).split() if word not in new.code.split()]
    heading = f"The fact has these words, and {new.name} no longer does:"
    return "\n".join([heading, *(f"-{word}" for word in lost)])


def _make_diff(old: Anchor, new: Anchor) -> str:
    """Return a unified diff from the anchored code to the reported code, with secrets masked."""
    if old.is_default:
        return _list_lost_words(old, new)
    before, after = (mask_secrets(anchor.code).splitlines() for anchor in (old, new))
    old_title = f"{old.name} (as anchored)"
    # Uncommitted work reports the commit that it started from, which would be misleading.
    commit = f", at {new.commit[:7]}" if new.commit not in ("", old.commit) else ""
    new_title = f"{new.name} (as reported{commit})" if new.path else "(gone)"
    diff = difflib.unified_diff(before, after, old_title, new_title, lineterm="")
    lines = list(islice(diff, _MOST_DIFF_LINES))
    if next(diff, None) is not None:
        lines.append(
            f"… The diff is cut at {_MOST_DIFF_LINES} lines; see the rest in the checkout."
        )
    elif max(len(old.code), len(new.code)) >= limits.ANCHOR_CHARACTERS:
        lines.append(f"… Only the first {limits.ANCHOR_CHARACTERS:,} characters are compared.")
    return "\n".join(lines) or "The change is in a masked secret."
