"""Finds the entries about a file: those anchored to it, and those that name it."""

import re
from collections.abc import Iterator, Sequence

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


def find_anchored_ids(
    tx: Transaction,
    actor: Actor,
    selection: Selection,
    paths: Sequence[str],
    repository: str = GLOBAL,
) -> list[int]:
    """Newest first. Anchors in another repository count only if the selection names it."""
    rows = tx.rows(
        "entries_anchored_at",
        selection,
        paths=list(paths),
        repositories=list_searched_repositories(actor, selection, repository),
        repository=repository,
    )
    return [entry_id for (entry_id,) in rows]


def list_searched_repositories(actor: Actor, selection: Selection, repository: str) -> list[str]:
    return [one for one in (repository, *(selection.scopes or ())) if actor.sees(one)]


def rank_entries_about_file(
    tx: Transaction,
    index: SearchIndex,
    actor: Actor,
    selection: Selection,
    path: str,
    repository: str,
) -> list[Ranked]:
    """The anchored come first, and then those that give most of its path."""
    anchored = find_anchored_ids(tx, actor, selection, [path], repository)
    found = {entry_id: Ranked(entry_id, {"anchored": 1.0}) for entry_id in anchored}
    name = path.rpartition("/")[2]
    ids = list(_may_name(tx, index, path) - found.keys())
    for entry_id, text in tx.rows("texts_holding", selection, ids=ids, name=name):
        if given := [one for one in _mentions(text, name) if _is_same_file(one, path)]:
            share = min(1.0, max(map(len, given)) / len(path))
            found[entry_id] = Ranked(entry_id, {"named": 0.5 + 0.25 * share})
    return sorted(found.values(), key=lambda one: (-one.score, -one.id))


def _may_name(tx: Transaction, index: SearchIndex, path: str) -> set[int]:
    """Any ending of a path is one term. With `::symbol` after it, only its pieces are."""

    def holding(term: str) -> set[int]:
        return set(map(int, filter(None, index.find_by_term(tx, term, 0).split(","))))

    folders = path.split("/")
    endings = (terms.split_words("/".join(folders[at:])) for at in range(len(folders)))
    exact = [holding(words[0].whole) for words in endings if len(words) == 1]
    pieces = {one for word in terms.split_words(folders[-1]) for one in word.parts or [word.whole]}
    loose = set.intersection(*map(holding, pieces)) if pieces else set()
    return set(sorted(loose)[-_MOST_LOOSE_MATCHES:]).union(*exact)


def _mentions(text: str, name: str) -> Iterator[str]:
    """Each path in the text that ends in the name, read backwards from there."""
    text = text.replace("\\", "/")
    for found in re.finditer(rf"{re.escape(name)}(?![\w/-]|\.\w)", text):
        before = text[max(0, found.start() - limits.LABEL_BYTES) : found.start()]
        yield (_NOT_IN_A_PATH.split(before[::-1], 1)[0][::-1] + name).removeprefix("./")


def _is_same_file(mention: str, path: str) -> bool:
    return f"/{path}".endswith(f"/{mention}") or (
        mention[0] == "/" and mention.endswith(f"/{path}")
    )
