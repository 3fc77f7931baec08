"""The one read path. Search offers ids; this reads them again and alone decides what is shown."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from brainconnect.core.ledger.conflicts import find_open_contradictions
from brainconnect.core.model.entry import Citation, Contradiction, Entry, is_trusted
from brainconnect.core.model.findings import Safety
from brainconnect.core.model.selection import Selection
from brainconnect.core.safety.screen import Screen
from brainconnect.core.search.ranking import Ranked, without_scores
from brainconnect.core.store.transaction import Transaction

# A disputed entry that scores far below the best match would not have helped anyway.
_WORTH_A_WARNING = 0.4


class VisibleEntry(NamedTuple):
    """An entry that a reader may have, with its secrets masked."""

    entry: Entry
    citations: list[Citation]
    ranked: Ranked
    trusted: bool
    contradicted: bool
    safety: Safety | None


@dataclass
class FilteredEntries:
    shown: list[VisibleEntry] = field(default_factory=list)
    disputes: dict[int, Contradiction] = field(default_factory=dict)
    withheld: int = 0


def find_visible(
    tx: Transaction,
    rank: Callable[[int], list[Ranked]],
    selection: Selection,
    limit: int,
    *,
    with_disputed: bool = False,
) -> tuple[list[VisibleEntry], list[str]]:
    """Return the best entries that pass every rule, and warnings about those that did not."""
    wanted = limit
    while True:
        scored = rank(wanted)
        sifted = filter_visible(tx, scored, selection, limit, with_disputed=with_disputed)
        if len(sifted.shown) == limit or len(scored) < wanted:
            return sifted.shown, _list_warnings(tx, sifted, selection, with_disputed=with_disputed)
        wanted *= 4


def filter_visible(
    tx: Transaction, scored: list[Ranked], selection: Selection, limit: int, *, with_disputed: bool
) -> FilteredEntries:
    ids = [ranked.id for ranked in scored]
    entries = tx.admitted_entries(ids, selection)
    citations, disputes = tx.citations(ids), find_open_contradictions(tx, ids)
    sifted = FilteredEntries()
    for entry_id, ranked in zip(ids, scored, strict=True):
        entry = entries.get(entry_id)
        if len(sifted.shown) == limit:
            break
        if entry is None:
            continue
        contradicted = entry_id in disputes
        share_of_best = max(0.0, ranked.score / scored[0].score) if scored[0].score > 0 else 1.0
        if contradicted and (with_disputed or share_of_best >= _WORTH_A_WARNING):
            sifted.disputes |= {dispute.id: dispute for dispute in disputes[entry_id]}
        if contradicted and not with_disputed:
            continue
        screen = Screen("memory_recall")
        seen = [c for c in citations[entry_id] if c.reviewed or entry.status == "pending"]
        if entry.status == "pending" and selection.pending_author:
            seen = keep_authors_citations(entry, seen)
        entry, seen = screen.entry(entry, seen)
        if screen.withholds(entry):
            sifted.withheld += 1
            continue
        if not sifted.shown:
            # Better matches may have been held back, and their strength is not this one's.
            ranked = ranked._replace(strength=ranked.strength * share_of_best)
        trusted = is_trusted(entry, contradicted=contradicted)
        sifted.shown.append(VisibleEntry(entry, seen, ranked, trusted, contradicted, screen.report))
    return sifted


def keep_authors_citations(entry: Entry, citations: list[Citation]) -> list[Citation]:
    """Leave out those that came with other people's repeats, which are for reviewers alone."""
    own = [one for one in citations if one.reviewed or one.pointer == entry.source_ref]
    return own or citations[:1]


def _list_warnings(
    tx: Transaction, sifted: FilteredEntries, selection: Selection, *, with_disputed: bool
) -> list[str]:
    fate = "included as untrusted" if with_disputed else "left out"
    found = []
    for dispute in sifted.disputes.values():
        sides = tx.entry(dispute.claim_a), tx.entry(dispute.claim_b)
        in_view = [s.ref for s in sides if selection.covers(s.scope)]
        if len(in_view) == 2:
            found.append(
                f"{in_view[0]} and {in_view[1]} contradict each other and are {fate} until a "
                f"person resolves contradiction {dispute.id}."
            )
        else:
            found.append(f"{in_view[0]} is disputed, and is {fate} until a person resolves that.")
    if sifted.withheld:
        found.append(f"Withheld by the safety scan: {sifted.withheld}.")
    if masked := [s.entry.ref for s in sifted.shown if s.safety and s.safety.redacted]:
        found.append(f"Secrets are masked in {', '.join(masked)}.")
    return found


def read_visible(
    tx: Transaction, ids: Iterable[int], selection: Selection, *, with_disputed: bool = False
) -> list[VisibleEntry]:
    """All of them that a reader may have, each once and in the order given."""
    offered = without_scores(ids)
    return filter_visible(tx, offered, selection, len(offered), with_disputed=with_disputed).shown
