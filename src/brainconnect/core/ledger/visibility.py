"""The one read path. Search offers ids; this reads them again and alone decides what is shown.

So a fault in an index can hide an entry, but can never show one.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from brainconnect.core.ledger.conflicts import find_open_contradictions
from brainconnect.core.ledger.doubts import find_doubts
from brainconnect.core.model.entry import Citation, Contradiction, Entry, is_trusted
from brainconnect.core.model.findings import Safety
from brainconnect.core.model.selection import Selection
from brainconnect.core.safety.screen import Screen
from brainconnect.core.search.ranking import Ranked, without_scores
from brainconnect.core.store.transaction import Transaction

# A disputed entry that scores far below the best match would not have helped anyway.
_LEAST_SHARE_FOR_WARNING = 0.4
# Given the results so far and the next one, says whether to stop before that one.
StopRule = Callable[[Sequence[Ranked], Ranked], bool]


class VisibleEntry(NamedTuple):
    """An entry that a reader may have, with its secrets masked."""

    entry: Entry
    citations: list[Citation]
    ranked: Ranked
    trusted: bool
    contradicted: bool
    safety: Safety | None
    # Reasons to doubt it that do not make it untrusted. Whoever gives the entry must give these.
    doubts: tuple[str, ...] = ()


@dataclass
class FilteredEntries:
    """What `filter_visible` lets through, and what its reader should be warned about."""

    shown: list[VisibleEntry] = field(default_factory=list)
    # The open contradictions to warn about, by id.
    disputes: dict[int, Contradiction] = field(default_factory=dict)
    # How many entries the safety scan held back.
    withheld: int = 0
    # Whether a `StopRule` ended the list.
    has_stopped: bool = False


def find_visible(
    tx: Transaction,
    rank: Callable[[int], list[Ranked]],
    selection: Selection,
    limit: int,
    *,
    with_disputed: bool = False,
    stops: StopRule | None = None,
) -> tuple[list[VisibleEntry], list[str]]:
    """Return the best entries that pass every rule, and warnings about those that did not.

    `rank(n)` offers the best n. It is asked for more until `limit` have passed or it has no more.
    `stops` can end the list sooner. It compares with entries that passed, not with hidden ones.
    """
    wanted = limit
    while True:
        scored = rank(wanted)
        filtered = filter_visible(
            tx, scored, selection, limit, with_disputed=with_disputed, stops=stops
        )
        if len(filtered.shown) == limit or filtered.has_stopped or len(scored) < wanted:
            return filtered.shown, _list_warnings(
                tx, filtered, selection, with_disputed=with_disputed
            )
        wanted *= 4


def filter_visible(
    tx: Transaction,
    scored: list[Ranked],
    selection: Selection,
    limit: int,
    *,
    with_disputed: bool,
    stops: StopRule | None = None,
) -> FilteredEntries:
    """Return the first `limit` of the offered entries that a reader may have, with secrets masked.

    An entry must match the selection and pass the safety scan. One in an open contradiction is
    left out, or with `with_disputed` is included as untrusted.
    """
    ids = [ranked.id for ranked in scored]
    entries = tx.admitted_entries(ids, selection)
    citations = tx.citations(ids)
    disputes = find_open_contradictions(tx, ids)
    best_score = scored[0].score if scored else 0.0
    filtered = FilteredEntries()
    for ranked in scored:
        if len(filtered.shown) == limit:
            break
        if stops and stops([visible.ranked for visible in filtered.shown], ranked):
            filtered.has_stopped = True
            break
        entry = entries.get(ranked.id)
        if entry is None:
            continue

        contradicted = entry.id in disputes
        share_of_best = max(0.0, ranked.score / best_score) if best_score > 0 else 1.0
        if contradicted and (with_disputed or share_of_best >= _LEAST_SHARE_FOR_WARNING):
            filtered.disputes |= {dispute.id: dispute for dispute in disputes[entry.id]}
        if contradicted and not with_disputed:
            continue

        screen = Screen("memory_recall")
        entry, cited = screen.entry(entry, _choose_citations(entry, citations[entry.id], selection))
        if screen.withholds(entry):
            filtered.withheld += 1
            continue

        if not filtered.shown:
            # `strength` says how well the best match answers the query. If that one was held
            # back, scale it down to the first entry that is shown.
            ranked = ranked._replace(strength=ranked.strength * share_of_best)
        trusted = is_trusted(entry, contradicted=contradicted)
        filtered.shown.append(
            VisibleEntry(entry, cited, ranked, trusted, contradicted, screen.report)
        )

    doubts = find_doubts(tx, [visible.entry for visible in filtered.shown], selection)
    filtered.shown = [
        visible._replace(doubts=doubts[visible.entry.id]) if visible.entry.id in doubts else visible
        for visible in filtered.shown
    ]
    return filtered


def read_visible(
    tx: Transaction, ids: Iterable[int], selection: Selection, *, with_disputed: bool = False
) -> list[VisibleEntry]:
    """Return those of these entries that a reader may have, each once and in the order given."""
    offered = without_scores(ids)
    return filter_visible(tx, offered, selection, len(offered), with_disputed=with_disputed).shown


def keep_authors_citations(entry: Entry, citations: list[Citation]) -> list[Citation]:
    """Drop the citations that came with other people's repeats, which are for reviewers alone."""
    own = [
        citation
        for citation in citations
        if citation.reviewed or citation.pointer == entry.source_ref
    ]
    return own or citations[:1]


def _choose_citations(
    entry: Entry, citations: list[Citation], selection: Selection
) -> list[Citation]:
    """Return the citations that a reader may have. Those of a decided entry must be reviewed."""
    if entry.status != "pending":
        return [citation for citation in citations if citation.reviewed]
    if selection.pending_author:
        return keep_authors_citations(entry, citations)
    return citations


def _list_warnings(
    tx: Transaction, filtered: FilteredEntries, selection: Selection, *, with_disputed: bool
) -> list[str]:
    """Say what was disputed, withheld or masked, naming no entry outside the selection's scopes."""
    effect = "included as untrusted" if with_disputed else "left out"
    warnings = []
    for dispute in filtered.disputes.values():
        sides = tx.entry(dispute.claim_a), tx.entry(dispute.claim_b)
        refs = [side.ref for side in sides if selection.covers(side.scope)]
        if len(refs) == 2:
            warnings.append(
                f"{refs[0]} and {refs[1]} contradict each other and are {effect} until a "
                f"person resolves contradiction {dispute.id}."
            )
        else:
            warnings.append(f"{refs[0]} is disputed, and is {effect} until a person resolves that.")
    if filtered.withheld:
        warnings.append(f"Withheld by the safety scan: {filtered.withheld}.")
    masked_refs = [
        visible.entry.ref
        for visible in filtered.shown
        if visible.safety and visible.safety.redacted
    ]
    if masked_refs:
        warnings.append(f"Secrets are masked in {', '.join(masked_refs)}.")
    return warnings
