"""Describes a page of facts, and the values that its filters can take."""

import json
from collections import Counter
from collections.abc import Mapping

from brainconnect.core.ledger import access, entry_lists, recall, visibility
from brainconnect.core.model import limits, times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.rivals import is_doubted
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.browsing.matching import Matches, select_browsable
from brainconnect.features.browsing.records import BrowsedFact, FactFilter, FilterChoices

_SHOWN_CHARACTERS = 600


def describe_facts(tx: Transaction, actor: Actor, ids: list[int]) -> tuple[BrowsedFact, ...]:
    """Return those of these entries that the caller may have, as rows, in the order given."""
    shown = visibility.read_visible(tx, ids, select_browsable(actor), with_disputed=True)
    shown = [visible for visible in shown if access.can_access(actor, visible.entry)]
    successors = tx.entries_by_id(filter(None, (visible.entry.superseded_by for visible in shown)))
    facts = []
    for visible, listed in zip(shown, entry_lists.describe_listed(tx, shown), strict=True):
        entry = visible.entry
        successor = successors.get(entry.superseded_by or 0)
        is_cut = len(entry.text) > _SHOWN_CHARACTERS
        doubts = visible.doubts if entry.status == "promoted" else ()
        fact = BrowsedFact(
            id=entry.ref,
            text=entry.text[:_SHOWN_CHARACTERS] + "…" if is_cut else entry.text,
            kind=entry.kind,
            scope=entry.scope,
            status=entry.status,
            trusted=visible.trusted,
            tags=entry.tags,
            author=entry.author,
            sources=tuple(dict.fromkeys(each.title or each.origin for each in visible.citations)),
            at=listed.at,
            validity=recall.describe_validity(entry, times.now()),
            times_recalled=listed.times_recalled,
            may_change=_may_change(actor, entry),
            superseded_by=successor.ref if successor and actor.sees(successor.scope) else None,
            doubts=doubts,
            doubted=is_doubted(doubts),
        )
        facts.append(fact)
    return tuple(facts)


def list_choices(tx: Transaction, actor: Actor, scope: str | None) -> FilterChoices:
    """Return the caller's scopes, and the other filters' values in one of them or in all."""
    matches = Matches(tx, actor, FactFilter(scope=scope))
    kinds, authors, tags = Counter[str](), Counter[str](), Counter[str]()
    for kind, author, stored_tags, count in matches.rows("browsed_labels"):
        kinds[kind] += count
        authors[author] += count
        tags.update(dict.fromkeys(json.loads(stored_tags), count))
    return FilterChoices(
        scopes=_keep_commonest(dict(Matches(tx, actor, FactFilter()).rows("browsed_scopes"))),
        kinds=_keep_commonest(kinds),
        tags=_keep_commonest(tags),
        sources=_keep_commonest(dict(matches.rows("browsed_sources"))),
        authors=_keep_commonest(authors),
    )


def _keep_commonest(counts: Mapping[str, int]) -> dict[str, int]:
    """Return the commonest values in alphabetical order, without any that holds a secret."""
    names = sorted(dict(Counter(counts).most_common(limits.RESULTS)), key=str.casefold)
    return {name: counts[name] for name in names if mask_secrets(name) == name}


def _may_change(actor: Actor, entry: Entry) -> bool:
    """Return whether the entry can be selected for a change. A proposal is decided on its card."""
    if entry.status == "pending" or not actor.may("review"):
        return False
    return not entry.verified_seq or actor.may_change(entry.scope)
