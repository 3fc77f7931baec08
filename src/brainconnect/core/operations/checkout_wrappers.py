"""Where the core's operations meet the caller's checkout: stale marks, and making anchors.

Most of these are `at_client` wrappers. This is the one module of the core that imports features.
It does so inside each function, once there is an anchor or a file to look at, so that a plain
capture or recall loads no code that reads a checkout.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from brainconnect.core.ledger.answer import format_excerpts
from brainconnect.core.ledger.doubts import mark_stale
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.anchors import Anchor, Anchored, Sighting
from brainconnect.core.model.default_anchors import DEFAULT_ANCHOR_KINDS, may_name_code
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.results import Answer, Candidate, ClaimDetail, Pack
from brainconnect.core.operations.arguments import as_list
from brainconnect.core.operations.operation import Arguments, CallNext
from brainconnect.core.operations.session import Session, parse_given_scopes
from brainconnect.core.store.transaction import Transaction

if TYPE_CHECKING:
    from brainconnect.core.model.inbox import Card


def make_capture_anchors(session: Session, arguments: Arguments, call_next: CallNext) -> Any:
    """Make a capture's anchors as records, which a server can take too.

    They are for the paths in `anchors`, or if there are none, for the code that the text names.
    """
    typed = as_list(arguments.pop("anchors", None))
    is_automatic = arguments.pop("auto_anchor", True)
    if not typed and not (is_automatic and _may_be_about_code(arguments)):
        return call_next(arguments)
    from brainconnect.features.code.anchors import client

    if typed:
        return call_next(arguments | {"anchors": client.make_anchors(session, typed)})
    # The scopes may be an iterator, and the operation itself has yet to read them.
    arguments["scopes"] = as_list(arguments.get("scopes"))
    scopes = parse_given_scopes(session, arguments["scopes"]) or (session.default_scope,)
    found = client.find_default_anchors(session, arguments["text"], scopes)
    return call_next(arguments | {"anchors": found})


def _may_be_about_code(arguments: Arguments) -> bool:
    text, kind = arguments["text"], str(arguments.get("kind", "fact")).strip().lower()
    return kind in DEFAULT_ANCHOR_KINDS and isinstance(text, str) and may_name_code(text)


def mark_stale_items(session: Session, arguments: Arguments, call_next: CallNext) -> Pack:
    """Mark a pack's items whose code has changed. `budget.fit` has reserved room for the marks."""
    pack: Pack = call_next(resolve_file_argument(session, arguments, "file"))
    # A budget has left no room for another warning.
    if arguments.get("file") and not pack.items and not arguments.get("budget"):
        from brainconnect.features.code.anchors import client

        mistakes = client.describe_mistyped_path(session, arguments["file"])
        return replace(pack, warnings=(*pack.warnings, *mistakes))
    return replace(pack, items=_add_stale_marks(session, pack.items))


def mark_stale_citations(session: Session, arguments: Arguments, call_next: CallNext) -> Answer:
    """Mark an answer's excerpts whose code has changed, in its text too."""
    answer: Answer = call_next(arguments)
    citations = _add_stale_marks(session, answer.citations)
    if citations == answer.citations:
        return answer
    return replace(answer, answer=format_excerpts(citations), citations=citations)


def mark_stale_in(field: str) -> Callable[[Session, Arguments, CallNext], Any]:
    """Return a wrapper that marks the stale entries in this field of an operation's result."""

    def mark(session: Session, arguments: Arguments, call_next: CallNext) -> Any:
        result = call_next(arguments)
        return replace(result, **{field: _add_stale_marks(session, getattr(result, field))})

    return mark


def _add_stale_marks(session: Session, results: tuple[Any, ...]) -> tuple[Any, ...]:
    """Mark each result whose code or file has changed. One with no `anchors` field may too."""
    anchored = (result for result in results if getattr(result, "anchors", True))
    reasons = find_stale_reasons(session, (parse_entry_id(result.id) for result in anchored))
    return tuple(mark_stale(result, reasons.get(parse_entry_id(result.id))) for result in results)


def find_stale_reasons(session: Session, anchored_ids: Iterable[int]) -> dict[int, str]:
    """Return why each of these entries is stale in this checkout, for those that are."""
    if not (ids := list(anchored_ids)):
        return {}
    from brainconnect.features.documents.client import check_passages

    reasons, with_code = check_passages(session, ids)
    if not with_code:
        return reasons
    from brainconnect.features.code.anchors import client

    return client.find_stale_reasons(session, with_code) | reasons


def notice_changed_documents(session: Session, arguments: Arguments, call_next: CallNext) -> Any:
    """Have this checkout's changes to imported files wait for review, before that is listed."""
    from brainconnect.features.documents.client import check_all_documents

    check_all_documents(session)
    return call_next(arguments)


def resolve_file_argument(session: Session, arguments: Arguments, name: str) -> Arguments:
    """Make the named argument a path from the repository's root, and notice code moved there.

    A readonly caller cannot report a move, so it finds such code only after another caller has.
    """
    if arguments.get(name) is None:
        return arguments
    from brainconnect.features.code.anchors import client

    path = client.resolve_repository_path(session, arguments[name])
    if session.actor.may("propose"):
        with suppress(InvalidRequest):
            client.look_for_moved_code(session, path, arguments)
    return arguments | {name: path}


def check_claim_anchors(session: Session, arguments: Arguments, call_next: CallNext) -> ClaimDetail:
    """Show an entry with the code that this checkout has now, which is what `confirm` takes."""
    shown: ClaimDetail = call_next(arguments)
    if shown.anchors and _report_current_code(session, [parse_entry_id(shown.id)]):
        shown = call_next(arguments)
    return shown


def check_candidate_anchors(
    session: Session, arguments: Arguments, call_next: CallNext
) -> Candidate:
    """Show a candidate with this checkout's code, and suggest anchors for it."""
    from brainconnect.features.code.anchors import client

    shown: Candidate = call_next(arguments)
    if shown.anchors and _report_current_code(session, [shown.id]):
        shown = call_next(arguments)
    return client.suggest_from_checkout(session, [shown])[0]


def check_card_anchors(session: Session, arguments: Arguments, call_next: CallNext) -> list["Card"]:
    """Show cards with this checkout's code, and suggest anchors for them."""
    from brainconnect.features.code.anchors import client

    arguments["refs"] = as_list(arguments["refs"])
    cards: list[Card] = call_next(arguments)
    if _report_current_code(session, [card.entry.id for card in cards if card.entry.anchors]):
        cards = call_next(arguments)
    entries = client.suggest_from_checkout(session, [card.entry for card in cards])
    return [replace(card, entry=entry) for card, entry in zip(cards, entries, strict=True)]


def require_changes_seen(session: Session, arguments: Arguments, call_next: CallNext) -> Any:
    """Refuse to confirm code that has changed again since it was reported: nobody has seen it."""
    arguments["refs"] = refs = as_list(arguments["refs"])
    for held, now in _report_current_code(session, [parse_entry_id(ref) for ref in refs]):
        name = held.anchor.name
        if now.state == "unclear":
            raise StateConflict(
                f"{name} cannot be read or parsed; mend its file, or `unanchor` it."
            )
        if held.seen and "same" not in (held.seen.state, now.state) and _differ(held.seen, now):
            raise StateConflict(
                f"{name} has changed again since it was reported; see the new diff with "
                f"`brainconnect claims show {held.entry_id}`, then confirm."
            )
    return call_next(arguments)


def _report_current_code(session: Session, ids: list[int]) -> list[tuple[Anchored, Sighting]]:
    """Check the entries' anchors, and make this checkout's changes those that review shows."""
    from brainconnect.features.code.anchors import client

    return client.check_sightings(session, ids, insist=True)


def _differ(before: Sighting, now: Sighting) -> bool:
    return (before.found and before.found.hash) != (now.found and now.found.hash)


def add_anchor_suggestions(
    session: Session, tx: Transaction, shown: Sequence[Candidate]
) -> list[Candidate]:
    """Suggest anchors from the code that `learn` stored, which is all that a server has."""
    if not tx.value("any_code_map"):
        return list(shown)
    from brainconnect.features.code.anchors import client

    return client.suggest_from_learned_code(session, tx, shown)


def anchor_entry(
    session: Session, journal: Journal, entry: Entry, anchors: Sequence[str | Anchor]
) -> Entry:
    """Tie an entry to code, as a reviewer's decision on its card."""
    from brainconnect.features.code.anchors import client

    return client.tie_anchors(session, journal, entry, anchors)
