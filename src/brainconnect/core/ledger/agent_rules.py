"""Finds the rules of instruction files that apply always, or to one path, in reading order.

This only offers ids, as search does. `visibility` decides which of them are shown.
"""

import json
import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from brainconnect.core.ledger.passage_places import Place, read_places
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.path_patterns import matches_path
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.selection import Selection
from brainconnect.core.store.transaction import Transaction

_WILDCARD = re.compile(r"[*?{]")
_NOWHERE = Place("", 0)


class Rule(NamedTuple):
    """An entry that has `RULE_TAG`, and where it is written."""

    id: int
    # Usually one. A rule that was captured, and not imported, has none.
    places: list[Place]

    @property
    def place(self) -> Place:
        """The place by which it is ordered and named: the one nearest to the root."""
        return min(self.places, key=lambda place: _order_file(place.file), default=_NOWHERE)


class PathRules(NamedTuple):
    """The rules with patterns, divided by whether they are for one path."""

    matching: list[Rule]
    other_ids: set[int]


class _Condition(NamedTuple):
    """What a rule's `data` says of it."""

    patterns: tuple[str, ...]
    included_by: str


class _Found(NamedTuple):
    scope: str
    condition: _Condition


def find_always_on_rules(tx: Transaction, actor: Actor, selection: Selection) -> list[Rule]:
    """Return the rules that have no patterns, from the nearest scope and the root's files first."""
    found = _read_rules(tx, selection)
    ids = [rule_id for rule_id, rule in found.items() if not rule.condition.patterns]
    rules = _put_in_file_order(tx, actor, ids, found)
    scopes = sorted(selection.scopes or (), key=lambda scope: scope == GLOBAL)
    return sorted(rules, key=lambda rule: scopes.index(found[rule.id].scope))


def find_path_rules(
    tx: Transaction, actor: Actor, selection: Selection, path: str, repositories: Sequence[str]
) -> PathRules:
    """Return the rules for a path from the root of one of these repositories.

    Those of the nearest folder come first, since a budget may not hold them all.
    """
    found = {
        rule_id: rule
        for rule_id, rule in _read_rules(tx, selection).items()
        if rule.condition.patterns
    }
    conditions = {rule.condition for rule in found.values()}
    depths = {condition: _match_depth(condition.patterns, path) for condition in conditions}
    ids = [rule_id for rule_id, rule in found.items() if depths[rule.condition] >= 0]
    matching = [
        rule
        for rule in _put_in_file_order(tx, actor, ids, found)
        # A global rule's patterns still start at the root of its own repository.
        if found[rule.id].scope != GLOBAL or rule.place.repository in ("", *repositories)
    ]
    matching.sort(key=lambda rule: -depths[found[rule.id].condition])
    return PathRules(matching, found.keys() - {rule.id for rule in matching})


def _read_rules(tx: Transaction, selection: Selection) -> dict[int, _Found]:
    # All the passages of a file have the same data.
    parse = cache(_parse_condition)
    rows = tx.rows("agent_rules", selection)
    return {rule_id: _Found(scope, parse(data)) for rule_id, scope, data in rows}


def _parse_condition(data: str) -> _Condition:
    """Read an entry's data, which a caller of `capture` may have given any shape."""
    fields = json.loads(data)
    paths = fields.get("paths") or []
    patterns = map(str, paths if isinstance(paths, list) else [paths])
    return _Condition(tuple(patterns), str(fields.get("included_by") or ""))


def _match_depth(patterns: Sequence[str], path: str) -> int:
    """Return how many folders the closest matching pattern spells out, or -1 if none matches."""
    matching = (pattern for pattern in patterns if matches_path(pattern, path))
    return max((_WILDCARD.split(pattern, 1)[0].count("/") for pattern in matching), default=-1)


def _put_in_file_order(
    tx: Transaction, actor: Actor, ids: list[int], found: dict[int, _Found]
) -> list[Rule]:
    """Order rules by file and line. A file that another pulls in follows that one.

    Ids would not do: a passage that was changed in the middle of its file has the newest.
    """

    def order(rule: Rule) -> tuple[tuple[int, str], bool, Place, int]:
        included_by = found[rule.id].condition.included_by
        place = rule.place
        return _order_file(included_by or place.file), bool(included_by), place, rule.id

    places = read_places(tx, actor, ids)
    return sorted((Rule(rule_id, places[rule_id]) for rule_id in ids), key=order)


def _order_file(file: str) -> tuple[int, str]:
    return file.count("/"), file
