"""Adding concepts and edges. Each is an ordinary entry."""

import math
from typing import Any

from brainconnect.api.operation import operation
from brainconnect.api.proposing import Proposing, harness_name
from brainconnect.domain import limits, text
from brainconnect.domain.assertions import Linking, Typing, relation_name
from brainconnect.domain.entry import Entry
from brainconnect.domain.errors import InvalidRequest
from brainconnect.domain.refs import Ref
from brainconnect.domain.results import Captured
from brainconnect.domain.scope import Scope
from brainconnect.ledger import drafts, replacing, review, sources
from brainconnect.ledger.propose import cite
from brainconnect.ledger.recall import EVERYTHING, selection_for


class Asserting(Proposing):
    @operation("propose", "writes")
    def add_concept(
        self,
        name: str,
        type: str,
        *,
        description: str | None = None,
        scope: str | Scope | None = None,
        origin: str = "python",
        replaces: Ref | None = None,
        promote: bool = False,
    ) -> Captured:
        """Propose a concept, or one more type for a parsed one, named by its id or unique name.

        `promote`, for reviewers, makes it trusted at once.
        """
        old = self._entry_to_replace(replaces)
        placed = self._placement("fact", scope, None, None, old)
        about = text.clean(description or "", "description", limits.NOTE_BYTES)
        [name] = self._ends([_word(name, "name")], placed["scopes"][0])
        said = Typing(name, _word(type, "type"), about)
        data = {"entities": [{"name": said.name, "kind": said.type}]}
        return self._assert(said.text, placed | {"data": data}, origin, old, promote)

    @operation("propose", "writes")
    def add_edge(
        self,
        source: str,
        relation: str,
        target: str,
        *,
        weight: float = 1.0,
        scope: str | Scope | None = None,
        origin: str = "python",
        replaces: Ref | None = None,
        promote: bool = False,
    ) -> Captured:
        """Propose an edge. An end is a concept's id or unique name; a new name makes a concept.

        `promote`, for reviewers, makes it trusted at once.
        """
        if not (verb := relation_name(_word(relation, "relation"))):
            raise InvalidRequest("The relation is empty; give a word, such as DEPENDS_ON.")
        if not (isinstance(weight, int | float) and 0 <= weight < math.inf):
            raise InvalidRequest("The weight must be a number, 0 or more.")
        old = self._entry_to_replace(replaces)
        placed = self._placement("fact", scope, None, None, old)
        ends = [_word(source, "source"), _word(target, "target")]
        source, target = self._ends(ends, placed["scopes"][0])
        said = Linking(source, verb, target, abs(float(weight)))
        data = {"relations": [{"src": source, "rel": verb, "dst": target}]}
        return self._assert(said.text, placed | {"data": data}, origin, old, promote)

    def _ends(self, names: list[str], scope: str) -> list[str]:
        """Each name as the graph spells it. One that fits several concepts is refused."""
        from brainconnect.codegraph import atlas

        if not self._actor.may("read"):
            return names
        # A lens has no code of its own.
        scopes = (*self._scopes(None), scope) if scope.startswith("lens:") else (scope,)
        with self._ledger.store.read() as tx:
            known = atlas.load(tx, self._actor, selection_for(self._actor, scopes, EVERYTHING))

        def spelled(name: str) -> str:
            is_place = any(mark in name for mark in "./\\") and not known.named(name)
            found = known.called(name) if is_place else known.named(name)
            # The concept `Billing` is not the function `billing`.
            found = [one for one in found if is_place or name in (one.id, one.name) or not one.path]
            if not (concept := atlas.only(name, found)):
                return name
            return name if name == concept.name else concept.id

        return [spelled(name) for name in names]

    def _assert(
        self, words: str, fields: dict[str, Any], origin: str, old: Entry | None, promote: bool
    ) -> Captured:
        harness = harness_name(origin)
        by: dict[str, Any] = {"proposed_by": harness, "proposed_by_type": "agent"}
        if not promote:
            return self._propose_draft(drafts.draft(words, **fields, **by), harness, old=old)
        self._actor.require("review", "promote")
        by = {"proposed_by": self._actor.name, "proposed_by_type": "human"}
        draft, origin = drafts.draft(words, **fields, **by), f"session/{harness or 'unknown'}"
        with self._ledger.writing(self._actor) as journal:
            source_id = sources.record(journal, origin=origin, content=draft.fields["text"])
            entry = replacing.propose_own_words(journal, draft, old.id if old else None)
            if is_new := entry.status == "pending":
                cite(journal, entry, draft, source_id, "asserted")
                with journal.deciding(entry.id):
                    entry = review.promote(journal, entry)
            elif old and old.id != entry.id:
                with journal.deciding(entry.id):
                    review.supersede(journal, old, entry)
        return Captured(
            candidate_id=f"candidate_{entry.id}",
            source_id=source_id,
            status=entry.status,
            origin=origin,
            scope=entry.scope,
            message=f"{'Promoted' if is_new else 'Already known'} as {entry.ref} in {entry.scope}.",
            repeat=not is_new,
            safety=draft.safety,
        )


def _word(value: str, what: str) -> str:
    word = " ".join(text.required(value, what, limits.LABEL_BYTES).split())
    if "`" in word:
        raise InvalidRequest(f"The {what} holds a backtick; leave that out.")
    return word
