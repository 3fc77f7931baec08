"""The facts behind a skill: whether they still hold, and who may see them."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from brainconnect.core.ledger import access, visibility
from brainconnect.core.ledger.conflicts import find_open_contradictions
from brainconnect.core.ledger.recall import make_weight_ranker
from brainconnect.core.ledger.visibility import read_visible
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import STATEMENT_KINDS, Entry
from brainconnect.core.model.errors import InvalidRequest, NotFound, StateConflict
from brainconnect.core.model.refs import Ref
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.text import quote_start
from brainconnect.core.safety.screen import Screen, mask_secrets, run_optional_engines
from brainconnect.core.search.searcher import Searcher, SearchQuery
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.librarian import writeups
from brainconnect.features.librarian.records import Writeup
from brainconnect.features.skills.markdown import with_item_replaced
from brainconnect.features.skills.records import MISSING_FACT, MOST_FACTS, Wording

# The share of the best match's score that another match needs.
_CLOSE = 0.4


def trusted(tx: Transaction, ids: Iterable[int]) -> dict[int, Entry]:
    """Those that recall would give now, as it would give them."""
    now = Selection(statuses=("promoted",), valid_at=times.now())
    return {one.entry.id: one.entry for one in read_visible(tx, sorted(ids), now)}


def why_not_trusted(tx: Transaction, entry: Entry) -> str:
    now = times.now()
    if entry.status != "promoted":
        return entry.status
    if entry.ended_by(now):
        return "superseded" if entry.superseded_by else "expired"
    if not entry.valid_at(now):
        return "not yet valid"
    return "disputed" if entry.id in find_open_contradictions(tx, [entry.id]) else "withheld"


def changes(tx: Transaction, wording: Wording) -> dict[int, str]:
    """What has become of each fact that is not as it was when the wording was made."""
    holding, found = trusted(tx, wording.basis), {}
    for entry_id, scope in wording.basis.items():
        if entry_id == MISSING_FACT:
            found[entry_id] = "missing"
        elif entry_id not in holding:
            found[entry_id] = why_not_trusted(tx, tx.entry(entry_id))
        elif holding[entry_id].scope != scope:
            found[entry_id] = "rescoped"
    return found


def scopes_behind(tx: Transaction, scope: str, wordings: Sequence[Wording]) -> set[str]:
    """A skill quotes its facts, so reading it takes the scopes that they are in now."""
    facts = tx.entries_by_id({entry_id for one in wordings for entry_id in one.basis})
    return {scope, *(fact.scope for fact in facts.values() if fact.status != "erased")}


def unsafe(tx: Transaction, wording: Wording, *, with_engines: bool = True) -> Screen | None:
    """The scan that stops a wording, if it does. A person's override of a fact holds here too."""
    body = wording.body
    for fact in tx.entries_by_id(wording.basis).values():
        if fact.overridden and (without := with_item_replaced(body, mask_secrets(fact.text), "-")):
            body = without

    def through(screen: Screen) -> Screen:
        screen.text(body)
        screen.field((wording.description, wording.allowed_tools))
        return screen

    inspection = run_optional_engines(through) if with_engines else None
    screen = through(Screen("memory_promotion", inspection=inspection))
    return screen if screen.is_unsafe else None


class Wanted(NamedTuple):
    claims: Sequence[Ref]
    query: SearchQuery | None
    tags: tuple[str, ...]
    # As the caller named it, if they did.
    scope: str | None
    # Where a query or a tag looks, besides global.
    searched: str
    limit: int


class Chosen(NamedTuple):
    scope: str
    ids: list[int]


def choose(tx: Transaction, searcher: Searcher, actor: Actor, wanted: Wanted) -> Chosen:
    """Those named, and those that match. A scope alone stands for all of its facts."""
    facts = {fact.id: fact for fact in by_ref(tx, actor, wanted.claims)}
    if wanted.query or wanted.tags or not facts:
        facts |= {fact.id: fact for fact in _matching(tx, searcher, wanted)}
    return Chosen(scope_for(list(facts.values()), wanted.scope), sorted(facts))


def by_ref(tx: Transaction, actor: Actor, refs: Sequence[Ref]) -> list[Entry]:
    _require_few(len(refs))
    entries = [access.get_entry(tx, actor, ref) for ref in refs]
    holding = trusted(tx, (entry.id for entry in entries))
    for entry in entries:
        if entry.id not in holding:
            raise StateConflict(
                f"{entry.ref} is {why_not_trusted(tx, entry)}, and a skill rests on "
                "trusted facts only; leave it out, or review it first."
            )
    return list(holding.values())


def scope_for(facts: Sequence[Entry], named: str | None) -> str:
    _require_few(len(facts))
    scopes = sorted({named or GLOBAL, *(fact.scope for fact in facts)} - {GLOBAL})
    if len(scopes) > 1 or (named == GLOBAL and scopes):
        raise InvalidRequest(
            f"A skill belongs to one scope and may also quote global facts, but this one would "
            f"span {' and '.join(scopes if len(scopes) > 1 else [GLOBAL, *scopes])}; "
            "make one for each."
        )
    return scopes[0] if scopes else GLOBAL


def librarians_draft(tx: Transaction, actor: Actor, name: str, scope: str | None) -> Writeup:
    found = [
        one
        for one in writeups.list_writeups(tx, actor)
        if (one.kind, one.name) == ("skill", name) and scope in (None, one.scope)
    ]
    if not found:
        raise NotFound(
            f"The librarian has drafted no skill {quote_start(name)}; see `brainconnect writeups`."
        )
    if len(found) > 1:
        scopes = ", ".join(one.scope for one in found)
        raise InvalidRequest(f"There is a draft of that name in {scopes}; choose with --scope.")
    if found[0].stale:
        raise StateConflict(
            "A fact behind that draft is no longer trusted; run `brainconnect-librarian "
            "synthesize` for a new one."
        )
    return found[0]


def _matching(tx: Transaction, searcher: Searcher, wanted: Wanted) -> list[Entry]:
    is_narrowed = wanted.query or wanted.tags
    scopes = tuple(dict.fromkeys([wanted.searched, *([GLOBAL] if is_narrowed else [])]))
    selection = Selection(
        statuses=("promoted",),
        scopes=scopes,
        kinds=STATEMENT_KINDS,
        tags=wanted.tags or None,
        valid_at=times.now(),
    )
    if wanted.query:
        rank = partial(searcher.rank, tx, searcher.check_query(tx, wanted.query), selection)
        found = visibility.find_visible(tx, rank, selection, wanted.limit)[0]
        # Search always has a best few, however little they have to do with the query.
        found = [
            one
            for one in found
            if not found[0].ranked.weak and one.ranked.score >= _CLOSE * found[0].ranked.score
        ]
    else:
        found = visibility.find_visible(
            tx, make_weight_ranker(tx, selection), selection, MOST_FACTS + 1
        )[0]
    if not found:
        raise NotFound(
            f"No trusted fact in {' or '.join(scopes)} matches; try other words, tags or --scope, "
            "or see `brainconnect claims list`."
        )
    return [one.entry for one in found]


def _require_few(count: int) -> None:
    if count > MOST_FACTS:
        raise InvalidRequest(
            f"That is over the limit of {MOST_FACTS} facts for a skill; narrow it with --tag or "
            "--query."
        )
