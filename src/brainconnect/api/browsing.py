"""Views of many entries at once, made for a page that must stay quick on a large ledger."""

from dataclasses import replace

from brainconnect.api.anchoring import showing_cards
from brainconnect.api.inspecting import Inspecting
from brainconnect.api.operation import Many, Scopes, count, operation, several
from brainconnect.domain import limits, text
from brainconnect.domain.errors import InvalidRequest
from brainconnect.domain.graph import Graph
from brainconnect.domain.inbox import Card, Inbox
from brainconnect.domain.overview import Overview
from brainconnect.domain.refs import Ref, entry_id
from brainconnect.domain.results import ClaimDetail
from brainconnect.domain.selection import Selection
from brainconnect.ledger import details, inbox, overview, reach, versions
from brainconnect.ledger.graph import Explorer

_LISTED_VERSIONS = 100


class Browsing(Inspecting):
    @operation("review", "reads")
    def inbox(self) -> Inbox:
        """The ids of all that waits: proposals by scope and source, contradictions, re-checks."""
        with self._ledger.store.read() as tx:
            return inbox.outline(tx, self._actor)

    @operation("review", "reads", showing_cards)
    def cards(self, refs: Many[Ref]) -> list[Card]:
        """Show entries with their evidence and pending twins, each with the seal for `decide`."""
        ids = [entry_id(ref) for ref in several(refs)]
        count(len(ids), "number of entries", limits.CARDS)
        self._get_ready_to_compare(ids)
        with self._ledger.store.read() as tx:
            entries = [reach.entry(tx, self._actor, one) for one in ids]
            cards = inbox.cards(tx, self._ledger.finder, self._actor, entries)
            shown = self._with_suggestions(tx, [card.entry for card in cards])
        return [replace(card, entry=entry) for card, entry in zip(cards, shown, strict=True)]

    @operation("review", "reads")
    def versions(self, ref: Ref) -> list[ClaimDetail]:
        """List an entry and its other versions, oldest first: the hundred nearest at most."""
        with self._ledger.store.read() as tx:
            entry = reach.entry(tx, self._actor, ref)
            seen = [one for one in versions.family(tx, entry) if self._actor.sees(one.scope)]
            nearest = sorted([entry, *seen], key=lambda one: abs(one.id - entry.id))
            return [
                details.claim(tx, self._actor, one, with_history=False)
                for one in sorted(nearest[:_LISTED_VERSIONS], key=lambda one: one.id)
            ]

    @operation("review", "reads")
    def overview(self, *, days: int = 90) -> Overview:
        """The queue's age, trusted entries on each day, their use, and each agent's record."""
        days = count(days, "number of days")
        self._logbook.flush()
        with self._ledger.store.read() as tx:
            return overview.overview(tx, self._actor, days)

    @operation("read", "reads")
    def scopes(self) -> dict[str, int]:
        """Count the promoted entries in each scope that you may see. One with only code has 0."""
        from brainconnect.codegraph import maps

        promoted = Selection(statuses=("promoted",), scopes=self._actor.visible_scopes)
        with self._ledger.store.read() as tx:
            learned = {where.scope: 0 for where in maps.readable(tx, self._actor, None)}
            return dict(sorted((learned | dict(tx.rows("count_by_scope", promoted))).items()))

    @operation("read", "reads")
    def graph(
        self,
        ref: Ref | None = None,
        *,
        entity: str | None = None,
        scopes: Scopes = None,
        limit: int = 40,
        preview: bool = False,
        client: str = "python",
    ) -> Graph:
        """The entries, names and concepts around an entry or a name; or else around the newest.

        It has promoted and superseded entries: in exactly the given scopes, or in all of yours.
        `preview`, for reviewers, keeps the call out of the recall log.
        """
        from brainconnect.codegraph.joining import Joiner

        if ref is not None and entity is not None:
            raise InvalidRequest("Name an entry or an entity, but not both.")
        log = self._recall_log(client, preview=preview)
        selection = Selection(
            statuses=("promoted", "superseded"),
            scopes=self._named_scopes(scopes) or self._actor.visible_scopes,
        )
        limit = count(limit, "limit", limits.GRAPH_ENTRIES)
        with self._ledger.store.read() as tx:
            explorer = Explorer(tx, self._ledger.finder, selection, limit)
            joiner = Joiner(tx, self._ledger.finder, self._actor, selection, limit)
            if ref is not None:
                graph = joiner.joined(explorer.around_entry(entry_id(ref)))
            elif entity is not None:
                graph = joiner.around(explorer, text.required(entity, "entity", limits.LABEL_BYTES))
            else:
                graph = joiner.with_overview(explorer.newest())
        told = [*(e.claim for e in graph.edges), *(r for one in graph.concepts for r in one.claims)]
        log({*(item.id for item in graph.entries), *filter(None, told)})
        return graph
