"""The facts behind a skill: choosing them, and checking whether they still hold."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from brainconnect.core.ledger import access, versions, visibility
from brainconnect.core.ledger.conflicts import find_open_contradictions
from brainconnect.core.ledger.doubts import find_doubts
from brainconnect.core.ledger.importance import make_weight_ranker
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
from brainconnect.features.skills import markdown
from brainconnect.features.skills.records import MAX_FACTS, MISSING_FACT, Wording

# The share of the best match's score that another match needs.
_MIN_SHARE_OF_BEST_SCORE = 0.4


class FactRequest(NamedTuple):
    """Which facts the caller wants in a skill."""

    claims: Sequence[Ref]
    query: SearchQuery | None
    tags: tuple[str, ...]
    # The scope that the caller named, if any.
    named_scope: str | None
    # Where a query or a tag looks, besides global.
    search_scope: str
    # The most facts that a query brings.
    limit: int


class ChosenFacts(NamedTuple):
    """The facts for a skill, and the scope that they give it."""

    scope: str
    ids: list[int]


def choose_facts(
    tx: Transaction, searcher: Searcher, actor: Actor, request: FactRequest
) -> ChosenFacts:
    """Return the facts that are named and those that match. A scope alone matches all of its."""
    facts = {fact.id: fact for fact in require_trusted_facts(tx, actor, request.claims)}
    if request.query or request.tags or not facts:
        facts |= {fact.id: fact for fact in _find_matching_facts(tx, searcher, request)}
    return ChosenFacts(require_one_scope(list(facts.values()), request.named_scope), sorted(facts))


def require_trusted_facts(tx: Transaction, actor: Actor, refs: Sequence[Ref]) -> list[Entry]:
    """Return the entries with these refs, or refuse if any is not trusted now."""
    _require_within_limit(len(refs))
    entries = [access.get_entry(tx, actor, ref) for ref in refs]
    trusted = read_trusted(tx, (entry.id for entry in entries))
    for entry in entries:
        if entry.id not in trusted:
            raise StateConflict(
                f"{entry.ref} is {_explain_untrusted(tx, entry)}, and a skill rests on "
                "trusted facts only; leave it out, or review it first."
            )
    return list(trusted.values())


def require_one_scope(facts: Sequence[Entry], named_scope: str | None) -> str:
    """Return the scope of a skill with these facts, or refuse if they would give it several."""
    _require_within_limit(len(facts))
    scopes = sorted({named_scope or GLOBAL, *(fact.scope for fact in facts)} - {GLOBAL})
    if named_scope == GLOBAL and len(scopes) == 1:
        scopes = [GLOBAL, *scopes]
    if len(scopes) > 1:
        raise InvalidRequest(
            f"A skill belongs to one scope and may also quote global facts, but this one would "
            f"span {' and '.join(scopes)}; make one for each."
        )
    return scopes[0] if scopes else GLOBAL


def find_librarian_draft(tx: Transaction, actor: Actor, name: str, scope: str | None) -> Writeup:
    """Return the librarian's draft of a skill, or refuse if it is missing, ambiguous or stale."""
    drafts = [
        writeup
        for writeup in writeups.list_writeups(tx, actor)
        if writeup.kind == "skill" and writeup.name == name and scope in (None, writeup.scope)
    ]
    if not drafts:
        raise NotFound(
            f"The librarian has drafted no skill {quote_start(name)}; see `brainconnect writeups`."
        )
    if len(drafts) > 1:
        scopes = ", ".join(draft.scope for draft in drafts)
        raise InvalidRequest(f"There is a draft of that name in {scopes}; choose with --scope.")
    if drafts[0].stale:
        raise StateConflict(
            "A fact behind that draft is no longer trusted; run `brainconnect-librarian "
            "synthesize` for a new one."
        )
    return drafts[0]


def read_trusted(tx: Transaction, ids: Iterable[int]) -> dict[int, Entry]:
    """Return, by id, those of the entries that recall would give now, as it would give them."""
    current = Selection(statuses=("promoted",), valid_at=times.now())
    return {hit.entry.id: hit.entry for hit in read_visible(tx, sorted(ids), current)}


def read_doubts(
    tx: Transaction, actor: Actor, facts: Iterable[Entry]
) -> dict[int, tuple[str, ...]]:
    """Return, by id, the doubts about these facts that the actor may see."""
    return find_doubts(
        tx, list(facts), Selection(statuses=("promoted",), scopes=actor.visible_scopes)
    )


def find_drift(tx: Transaction, wording: Wording) -> dict[int, str]:
    """Return, by id, what has become of each fact that has changed since a wording was made."""
    trusted = read_trusted(tx, wording.basis)
    changes = {}
    for entry_id, scope in wording.basis.items():
        if entry_id == MISSING_FACT:
            changes[entry_id] = "missing"
        elif entry_id not in trusted:
            changes[entry_id] = _explain_untrusted(tx, tx.entry(entry_id))
        elif trusted[entry_id].scope != scope:
            changes[entry_id] = "rescoped"
    return changes


def read_former_text(tx: Transaction, entry_id: int) -> str | None:
    """Return the text of a fact that is no longer trusted, unless it may not be shown at all."""
    reviewed = Selection(statuses=("promoted", "superseded", "archived"))
    hits = read_visible(tx, [entry_id], reviewed, with_disputed=True)
    return hits[0].entry.text if hits else None


def find_successor(tx: Transaction, actor: Actor, entry_id: int) -> Entry | None:
    """Return the trusted fact that has taken this one's place, if the actor may see it."""
    live = entry_id != MISSING_FACT and versions.find_live_version(tx, tx.entry(entry_id))
    if not live or live.id == entry_id or not actor.sees(live.scope):
        return None
    return read_trusted(tx, [live.id]).get(live.id)


def find_required_scopes(tx: Transaction, scope: str, wordings: Sequence[Wording]) -> set[str]:
    """Return the scopes that a reader needs: the skill's own, and those that its facts are in now.

    A skill quotes its facts, so it must not show one to somebody who could not recall it.
    """
    facts = tx.entries_by_id({entry_id for wording in wordings for entry_id in wording.basis})
    return {scope, *(fact.scope for fact in facts.values() if fact.status != "erased")}


def find_failed_scan(
    tx: Transaction, wording: Wording, *, with_engines: bool = True
) -> Screen | None:
    """Scan a wording, and return the scan if it finds it unsafe.

    A fact for which a person overrode the scan is left out, so that the override holds here too.
    """
    body = wording.body
    for fact in tx.entries_by_id(wording.basis).values():
        if fact.overridden:
            body = markdown.replace_fact_item(body, mask_secrets(fact.text), "-") or body

    def scan(screen: Screen) -> None:
        screen.text(body)
        screen.field((wording.description, wording.allowed_tools))

    inspection = run_optional_engines(scan) if with_engines else None
    screen = Screen("memory_promotion", inspection=inspection)
    scan(screen)
    return screen if screen.is_unsafe else None


def _explain_untrusted(tx: Transaction, entry: Entry) -> str:
    """Return a word or two for why recall does not give an entry, such as "superseded"."""
    now = times.now()
    if entry.status != "promoted":
        return entry.status
    if entry.ended_by(now):
        return "superseded" if entry.superseded_by else "expired"
    if not entry.valid_at(now):
        return "not yet valid"
    return "disputed" if entry.id in find_open_contradictions(tx, [entry.id]) else "withheld"


def _find_matching_facts(tx: Transaction, searcher: Searcher, request: FactRequest) -> list[Entry]:
    scopes = [request.search_scope]
    if (request.query or request.tags) and request.search_scope != GLOBAL:
        scopes.append(GLOBAL)
    selection = Selection(
        statuses=("promoted",),
        scopes=tuple(scopes),
        kinds=STATEMENT_KINDS,
        tags=request.tags or None,
        valid_at=times.now(),
    )
    if request.query:
        rank = partial(searcher.rank, tx, searcher.check_query(tx, request.query), selection)
        hits = visibility.find_visible(tx, rank, selection, request.limit)[0]
        # Search always has a best few, however little they have to do with the query.
        if hits and not hits[0].ranked.weak:
            min_score = _MIN_SHARE_OF_BEST_SCORE * hits[0].ranked.score
            hits = [hit for hit in hits if hit.ranked.score >= min_score]
        else:
            hits = []
    else:
        # One more than the limit, so that too many are refused and not silently cut.
        ranker = make_weight_ranker(tx, selection)
        hits = visibility.find_visible(tx, ranker, selection, MAX_FACTS + 1)[0]
    if not hits:
        raise NotFound(
            f"No trusted fact in {' or '.join(scopes)} matches; try other words, tags or --scope, "
            "or see `brainconnect claims list`."
        )
    return [hit.entry for hit in hits]


def _require_within_limit(fact_count: int) -> None:
    if fact_count > MAX_FACTS:
        raise InvalidRequest(
            f"That is over the limit of {MAX_FACTS} facts for a skill; narrow it with --tag or "
            "--query."
        )
