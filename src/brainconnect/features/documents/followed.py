"""Says which files some entries were read from, and which version of each a checkout last had."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from brainconnect.core.ledger import access, anchor_changes, anchors, sources
from brainconnect.core.ledger.anchor_changes import CheckoutReport
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.anchors import Anchor, Anchored
from brainconnect.core.model.entry import Citation
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.anchors.checkout import stand_in_checkout
from brainconnect.features.documents.records import FollowedDocument, PassageState


def describe_followed(
    tx: Transaction, actor: Actor, checkout: str, passages: Sequence[Anchored]
) -> list[FollowedDocument]:
    """Group passages' anchors by their file, each with its state in this checkout."""
    reports = anchor_changes.read_reports(tx, passages)
    citations = tx.citations(
        [stored.entry_id for stored in passages if stored.anchor.repository == GLOBAL]
    )
    by_location: dict[str, list[Anchored]] = defaultdict(list)
    for stored in passages:
        for location in locate_passage(stored.anchor, citations.get(stored.entry_id, [])):
            by_location[location].append(stored)
    return [
        _describe_loose_file(actor, location, members, reports)
        if members[0].anchor.repository == GLOBAL
        else _describe_checked_out_file(tx, actor, checkout, location, members, reports)
        for location, members in by_location.items()
    ]


def locate_passage(anchor: Anchor, citations: Sequence[Citation]) -> Iterator[str]:
    """Yield the location of a passage's file. Outside a repository, its citations tell that."""
    if anchor.repository != GLOBAL:
        yield sources.locate_given_file(anchor.repository, anchor.path)
        return
    imported = (citation.location for citation in citations if citation.origin == "import")
    yield from dict.fromkeys(location for location in imported if location.endswith(anchor.path))


def _describe_checked_out_file(
    tx: Transaction,
    actor: Actor,
    checkout: str,
    location: str,
    members: list[Anchored],
    reports: dict[int, list[CheckoutReport]],
) -> FollowedDocument:
    def find_own(among: list[CheckoutReport]) -> CheckoutReport | None:
        own = (actor.name, checkout)
        return next((each for each in among if (each.reporter, each.checkout) == own), None)

    file = members[0].anchor
    trusted = _find_newest_trusted(tx, actor, file)
    seen = find_own(anchor_changes.read_reports(tx, [trusted])[trusted.id]) if trusted else None
    includer = tx.entry(trusted.entry_id).data.get("included_by") if trusted else None
    return FollowedDocument(
        location=location,
        repository=file.repository,
        path=file.path,
        passages=tuple(_describe_state(each, find_own(reports[each.id])) for each in members),
        trusted_hash=trusted.anchor.file_hash if trusted else "",
        trusted_commit=trusted.anchor.commit if trusted else "",
        had_trusted=bool(trusted and seen and seen.found.file_hash == trusted.anchor.file_hash),
        included_by=includer if isinstance(includer, str) else "",
    )


def _describe_loose_file(
    actor: Actor, location: str, members: list[Anchored], reports: dict[int, list[CheckoutReport]]
) -> FollowedDocument:
    """Describe a file that is in no repository. There is one of it, so the last report holds."""
    checkout = stand_in_checkout(location)
    of_file = {
        stored.id: [report for report in reports[stored.id] if report.checkout == checkout]
        for stored in members
    }
    # Reports are never exported, so no ledger from elsewhere can name a file here to be read.
    is_own = any(report.reporter == actor.name for each in of_file.values() for report in each)
    is_on_disk = is_own and not (actor.is_remote or location.startswith(sources.GIVEN_PREFIX))
    return FollowedDocument(
        location=location if is_on_disk else sources.hide_location(location),
        repository=GLOBAL,
        path=members[0].anchor.path,
        passages=tuple(
            _describe_state(stored, next(reversed(of_file[stored.id]), None)) for stored in members
        ),
        is_on_disk=is_on_disk,
    )


def _describe_state(stored: Anchored, report: CheckoutReport | None) -> PassageState:
    if report is None:
        return PassageState(
            entry_id=stored.entry_id, file_hash=stored.anchor.file_hash, state="same"
        )
    return PassageState(
        entry_id=stored.entry_id, file_hash=report.found.file_hash, state=report.state
    )


def _find_newest_trusted(tx: Transaction, actor: Actor, file: Anchor) -> Anchored | None:
    visible = access.scope_parameters(actor.visible_scopes)
    entry_id = tx.value(
        "newest_trusted_passage", path=file.path, repository=file.repository, **visible
    )
    return anchors.find_passage_anchors(tx, [entry_id], file)[entry_id] if entry_id else None
