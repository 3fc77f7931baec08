"""The operations that tie an entry to code, untie it, and check its anchors."""

from typing import Any

from brainconnect.core.ledger import access, anchor_review, details
from brainconnect.core.model import limits, text
from brainconnect.core.model.anchors import Anchor, make_code_id
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.model.results import Decided
from brainconnect.core.operations.arguments import Many, as_list
from brainconnect.core.operations.operation import Arguments, CallNext, operation
from brainconnect.core.operations.queue import claim
from brainconnect.core.operations.session import Session
from brainconnect.features.code.anchors.client import (
    find_checkout_for,
    find_stale_reasons,
    make_anchors,
    resolve_repository_path,
    tie_anchors,
)
from brainconnect.features.code.anchors.typed_paths import split_typed_anchor


def _make_anchors_here(session: Session, arguments: Arguments, call_next: CallNext) -> Any:
    """Turn typed paths into records, if the caller has a checkout of the entry's repository."""
    given = as_list(arguments["anchors"])
    entry_scope = claim(session, arguments["ref"]).scope
    if find_checkout_for(session, entry_scope):
        given = make_anchors(session, given)
    return call_next(arguments | {"anchors": given})


def _resolve_anchor_names(session: Session, arguments: Arguments, call_next: CallNext) -> Any:
    """Turn typed paths into the names that the entry's anchors have."""
    existing = [detail.name for detail in claim(session, arguments["ref"]).anchors]
    names = [_match_name(session, typed, existing) for typed in as_list(arguments.get("anchors"))]
    return call_next(arguments | {"anchors": names})


def _match_name(session: Session, typed: object, existing: list[str]) -> str:
    """Return the existing name that is meant: the one typed, or the only one that ends in it."""
    path = resolve_repository_path(session, typed)
    _, symbol = split_typed_anchor(typed)
    if typed in existing:
        return str(typed)
    full_name = make_code_id(path, symbol)
    if full_name in existing:
        return full_name
    matches = [
        name for name in existing if name.startswith(f"{path}::") and name.endswith(f".{symbol}")
    ]
    return matches[0] if len(matches) == 1 else full_name


@operation("review", "writes", at_client=_make_anchors_here)
def anchor(
    session: Session, ref: Ref, anchors: Many[str | Anchor], *, reviewer: str | None = None
) -> Decided:
    """Tie an entry to code, each a PATH or PATH::SYMBOL, as it is now.

    Away from a checkout of the entry's repository, it is the code that `learn` last read.
    """
    given = as_list(anchors)
    # A record may come from anyone, so each is scanned, and then put back in its place.
    scanned = iter(make_anchors(session, [item for item in given if isinstance(item, Anchor)]))
    given = [next(scanned) if isinstance(item, Anchor) else item for item in given]
    with session.ledger.writing(session.actor, by=reviewer) as journal:
        entry = access.get_entry(journal.tx, session.actor, ref)
        with journal.deciding(entry.id):
            tie_anchors(session, journal, entry, given)
        return details.describe_decided(journal.tx, session.actor, [entry.id])[0]


@operation("review", "writes", at_client=_resolve_anchor_names)
def unanchor(
    session: Session, ref: Ref, anchors: Many[str] | None = None, *, reviewer: str | None = None
) -> Decided:
    """Untie an entry from these anchors, or from all of them."""
    names = [text.require_text(name, "anchor", limits.LABEL_BYTES) for name in as_list(anchors)]
    with session.ledger.writing(session.actor, by=reviewer) as journal:
        entry = access.get_entry(journal.tx, session.actor, ref)
        with journal.deciding(entry.id):
            anchor_review.unanchor_entry(journal, entry, names)
        return details.describe_decided(journal.tx, session.actor, [entry.id])[0]


@operation("read", "local")
def check_anchors(session: Session, refs: Many[Ref]) -> dict[int, str]:
    """Judge entries' anchors against this checkout: the reason for each id that is stale.

    A change joins the re-check queue if you may propose. Other repositories' are not judged.
    """
    return find_stale_reasons(session, map(parse_entry_id, as_list(refs)))
