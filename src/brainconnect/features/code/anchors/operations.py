"""Tying an entry to code, and untying it."""

from typing import Any

from brainconnect.core.ledger import access, anchor_review, details
from brainconnect.core.model import limits, text
from brainconnect.core.model.anchors import Anchor
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.model.results import Decided
from brainconnect.core.operations.arguments import Many, as_list
from brainconnect.core.operations.operation import CallNext, operation
from brainconnect.core.operations.queue import claim
from brainconnect.core.operations.session import Session
from brainconnect.features.code.anchors.client import (
    checkout_for,
    find_stale_reasons,
    make_anchors,
    resolve_repository_path,
    tie_anchors,
)


def _anchoring(session: Session, arguments: dict[str, Any], run: CallNext) -> Any:
    given = as_list(arguments["anchors"])
    is_here = checkout_for(session, claim(session, arguments["ref"]).scope)
    return run(arguments | {"anchors": make_anchors(session, given) if is_here else given})


def _unanchoring(session: Session, arguments: dict[str, Any], run: CallNext) -> Any:
    from brainconnect.features.code.anchors.typed_paths import split

    held = [one.name for one in claim(session, arguments["ref"]).anchors]

    def meant(typed: object) -> str:
        path, symbol = resolve_repository_path(session, typed), split(typed)[1]
        name = f"{path}::{symbol}" if symbol else path
        ending = [one for one in held if one.startswith(f"{path}::") and one.endswith(f".{symbol}")]
        fitting = [one for one in (typed, name) if one in held] or ending * (len(ending) == 1)
        return str(fitting[0]) if fitting else name

    return run(arguments | {"anchors": [meant(one) for one in as_list(arguments.get("anchors"))]})


@operation("review", "writes", _anchoring)
def anchor(
    session: Session, ref: Ref, anchors: Many[str | Anchor], *, reviewer: str | None = None
) -> Decided:
    """Tie an entry to code, each a PATH or PATH::SYMBOL, as it is now.

    Away from a checkout of the entry's repository, it is the code that `learn` last read.
    """
    given = as_list(anchors)
    records = iter(make_anchors(session, [one for one in given if isinstance(one, Anchor)]))
    given = [next(records) if isinstance(one, Anchor) else one for one in given]
    with session.ledger.writing(session.actor, by=reviewer) as journal:
        entry = access.get_entry(journal.tx, session.actor, ref)
        with journal.deciding(entry.id):
            tie_anchors(session, journal, entry, given)
        return details.describe_decided(journal.tx, session.actor, [entry.id])[0]


@operation("review", "writes", _unanchoring)
def unanchor(
    session: Session, ref: Ref, anchors: Many[str] | None = None, *, reviewer: str | None = None
) -> Decided:
    """Untie an entry from these anchors, or from all of them."""
    names = [text.require_text(one, "anchor", limits.LABEL_BYTES) for one in as_list(anchors)]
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
