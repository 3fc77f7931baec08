"""Finds the entries about a file: those anchored to it, those that name it, and its rules."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from brainconnect.core.ledger.agent_rules import Rule, find_path_rules
from brainconnect.core.ledger.anchors import find_passage_ids
from brainconnect.core.ledger.passage_places import Place, read_places
from brainconnect.core.model import limits
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.selection import Selection
from brainconnect.core.search import terms
from brainconnect.core.search.ranking import Ranked
from brainconnect.core.store.index import SearchIndex
from brainconnect.core.store.transaction import Transaction

_MOST_LOOSE_MATCHES = 2_000
_NOT_IN_A_PATH = re.compile(r"[^\w.@/-]")


class AboutFile(NamedTuple):
    """The entries about a file, in three groups that are each in order. None is in two."""

    # Those that are anchored to it, and then the other facts that name it.
    facts: list[Ranked]
    rules: list[Rule]
    # The passages of documents that name it.
    passages: list[Ranked]

    @property
    def ranking(self) -> list[Ranked]:
        """All of them, the most relevant first."""
        rules = [Ranked(rule.id, {"rule": 0.5}) for rule in self.rules]
        return [*self.facts, *rules, *self.passages]


def find_anchored_ids(
    tx: Transaction,
    actor: Actor,
    selection: Selection,
    paths: Sequence[str],
    repository: str = GLOBAL,
) -> list[int]:
    """Return the ids of the selected entries that are anchored at these paths, newest first.

    `repository` is the caller's. An anchor in another one counts if the selection names that
    repository. If the caller is in none, so does every anchor of an entry that is not global.
    """
    rows = tx.rows(
        "entries_anchored_at",
        selection,
        paths=list(paths),
        repositories=list_searched_repositories(actor, selection, repository),
        repository=repository,
    )
    return [entry_id for (entry_id,) in rows]


def list_searched_repositories(actor: Actor, selection: Selection, repository: str) -> list[str]:
    """Return the caller's repository and the selection's scopes, as far as they are visible."""
    return [scope for scope in (repository, *(selection.scopes or ())) if actor.sees(scope)]


def find_entries_about_file(
    tx: Transaction,
    index: SearchIndex,
    actor: Actor,
    selection: Selection,
    path: str,
    repository: str,
) -> AboutFile:
    """Find the entries about a file.

    A rule for other paths is never one, even if it names the file. Nor is the file's own passage.
    """
    repositories = list_searched_repositories(actor, selection, repository)
    rules, other_rule_ids = find_path_rules(tx, actor, selection, path, repositories)
    rule_ids = other_rule_ids | {rule.id for rule in rules}
    anchored_ids = find_anchored_ids(tx, actor, selection, [path], repository)
    facts = [Ranked(each, {"anchored": 1.0}) for each in anchored_ids if each not in rule_ids]

    ids = _find_possible_mentions(tx, index, path) - rule_ids - set(anchored_ids)
    shares = _measure_mentions(tx, selection, ids, path)
    passage_ids = find_passage_ids(tx, shares)
    places = read_places(tx, actor, passage_ids)
    passages = []
    for entry_id in sorted(shares, key=lambda each: (-shares[each], -each)):
        if entry_id not in passage_ids:
            facts.append(Ranked(entry_id, {"named": 0.5 + 0.25 * shares[entry_id]}))
        elif not _is_in_file(places[entry_id], path):
            passages.append(Ranked(entry_id, {"named": 0.25 + 0.25 * shares[entry_id]}))
    rules = [rule for rule in rules if not _is_in_file(rule.places, path)]
    return AboutFile(facts, rules, passages)


def _is_in_file(places: list[Place], path: str) -> bool:
    return any(place.file == path for place in places)


def _measure_mentions(
    tx: Transaction, selection: Selection, ids: set[int], path: str
) -> dict[int, float]:
    """Return how much of a file's path each of these entries gives, for those that name it."""
    name = path.rpartition("/")[2]
    shares = {}
    for entry_id, text in tx.rows("texts_holding", selection, ids=list(ids), name=name):
        mentions = [
            mention for mention in _find_paths_ending_in(text, name) if _is_same_file(mention, path)
        ]
        if mentions:
            shares[entry_id] = min(1.0, max(map(len, mentions)) / len(path))
    return shares


def _find_possible_mentions(tx: Transaction, index: SearchIndex, path: str) -> set[int]:
    """Return the ids of the entries that may name a file, according to the keyword index.

    A path in a text is indexed as one term, so each ending of the path is looked up. One that is
    followed by `::symbol` is indexed only in pieces, so the pieces of the file's name are too.
    """

    def ids_with_term(term: str) -> set[int]:
        return set(map(int, filter(None, index.find_by_terms(tx, {term: 0})[term].split(","))))

    parts = path.split("/")
    endings = (terms.split_words("/".join(parts[start:])) for start in range(len(parts)))
    exact = [ids_with_term(words[0].whole) for words in endings if len(words) == 1]
    name_words = terms.split_words(parts[-1])
    pieces = {piece for word in name_words for piece in word.parts or [word.whole]}
    loose = set.intersection(*map(ids_with_term, pieces)) if pieces else set()
    newest_loose = sorted(loose)[-_MOST_LOOSE_MATCHES:]
    return set(newest_loose).union(*exact)


def _find_paths_ending_in(text: str, name: str) -> Iterator[str]:
    """Yield each path in the text that ends in this file name."""
    text = text.replace("\\", "/")
    for match in re.finditer(rf"{re.escape(name)}(?![\w/-]|\.\w)", text):
        before = text[max(0, match.start() - limits.LABEL_BYTES) : match.start()]
        # Read backwards from the name, as far as the first character that no path has.
        folders = _NOT_IN_A_PATH.split(before[::-1], 1)[0][::-1]
        yield (folders + name).removeprefix("./")


def _is_same_file(mention: str, path: str) -> bool:
    """Return whether a mention is the end of the path, or an absolute path that ends in it."""
    return f"/{path}".endswith(f"/{mention}") or (
        mention[0] == "/" and mention.endswith(f"/{path}")
    )
