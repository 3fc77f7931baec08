"""What anyone may read."""

from dataclasses import replace

from brainconnect.api.operation import Many, Scopes, Session, count, operation, several
from brainconnect.domain import limits, text, times
from brainconnect.domain.kinds import KINDS
from brainconnect.domain.profiles import DEFAULT_PROFILE, PROFILES
from brainconnect.domain.results import Hits, Pack
from brainconnect.ledger import budget as budgets
from brainconnect.ledger import recall as reading
from brainconnect.ledger import visible
from brainconnect.ledger.upkeep import keyword_only
from brainconnect.safety.screen import masked
from brainconnect.search.finder import Mode, Query
from brainconnect.store.transaction import Transaction

_MODES: tuple[Mode, ...] = ("hybrid", "semantic", "exact")
# Other processes may add this many between the catch-up and the read.
_JUST_WRITTEN = 20


class Reading(Session):
    _fallback_told: str | None = None

    @operation("read")
    def recall(
        self,
        query: str,
        *,
        scopes: Scopes = None,
        profile: str | None = None,
        kinds: Many[str] | None = None,
        limit: int = 8,
        as_of: times.When | None = None,
        budget: int | None = None,
        include_pending: bool = False,
        include_superseded: bool = False,
        trusted_only: bool = True,
    ) -> Pack:
        """Find the trusted entries that best answer a question, with their sources."""
        query, limit = _query(query), count(limit, "limit")
        budget = None if budget is None else count(budget, "budget", None)
        profile = text.choice(profile or DEFAULT_PROFILE, "profile", PROFILES)
        selection = reading.selection_for(
            self._actor,
            self._scopes(scopes),
            PROFILES[profile],
            kinds=tuple(text.choice(kind, "kind", KINDS) for kind in several(kinds)) or None,
            as_of=times.parse(as_of, "as-of date"),
            include_pending=include_pending,
            include_superseded=include_superseded,
        )
        finder = self._ledger.finder
        prepared = finder.prepare(query, "hybrid")
        with self._ledger.store.read() as tx:
            prepared = finder.checked(tx, prepared)
            shown, warnings = visible.find(
                tx, finder, prepared, selection, limit, with_disputed=not trusted_only
            )
            items = reading.items(tx, shown, selection)
            warnings += reading.warnings_about(items) + self._search_warnings(tx, prepared)
        pack = Pack(
            backend=self._ledger.store.index.name,
            profile=profile,
            query=query,
            retrieval_mode="hybrid" if prepared.meaning else "fts",
            items=items,
            warnings=tuple(warnings),
            note=reading.NOTE,
        )
        return pack if budget is None else budgets.fit(pack, budget)

    @operation("read")
    def search(
        self,
        terms: str,
        *,
        scopes: Scopes = None,
        mode: Mode = "exact",
        promoted_only: bool = True,
        limit: int = 20,
    ) -> Hits:
        """Find entries that have every term, or with another `mode`, that mean the same.

        Without `promoted_only`, pending, disputed, expired and superseded entries are found too.
        """
        terms, limit = _query(terms), count(limit, "limit")
        selection = reading.selection_for(
            self._actor,
            self._scopes(scopes),
            reading.EVERYTHING,
            include_pending=not promoted_only,
            include_superseded=not promoted_only,
        )
        if not promoted_only:
            selection = replace(selection, valid_at=None)
        finder = self._ledger.finder
        prepared = finder.prepare(terms, text.choice(mode, "mode", _MODES))
        with self._ledger.store.read() as tx:
            prepared = finder.checked(tx, prepared)
            shown, warnings = visible.find(
                tx, finder, prepared, selection, limit, with_disputed=not promoted_only
            )
        return Hits(
            query=terms,
            mode="hybrid" if prepared.meaning else "fts",
            promoted_only=promoted_only,
            count=len(shown),
            results=tuple(reading.hit(one) for one in shown),
            fallback=prepared.fallback and keyword_only(prepared.fallback),
            warnings=tuple(warnings),
        )

    def _search_warnings(self, tx: Transaction, query: Query) -> list[str]:
        # `retrieval_mode` says it every time; the sentence would only cost an agent tokens.
        is_news, self._fallback_told = query.fallback != self._fallback_told, query.fallback
        if query.fallback:
            return [keyword_only(query.fallback)] if is_news else []
        if tx.value("count_unembedded") > _JUST_WRITTEN:
            return [
                "Many entries match by keyword only so far; `brainconnect reindex` embeds them."
            ]
        return []


def echo(query: str) -> str:
    """A refused query, fit to be sent back beside the refusal."""
    return masked(query[: limits.QUERY_BYTES])


def _query(query: str) -> str:
    # It is echoed in the answer, and may be sent to an embedding endpoint.
    return masked(text.required(query, "query", limits.QUERY_BYTES))
