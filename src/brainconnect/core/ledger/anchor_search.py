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


def rank_entries_about_file(
    tx: Transaction,
    index: SearchIndex,
    actor: Actor,
    selection: Selection,
    path: str,
    repository: str,
) -> list[Ranked]:
    """Rank the entries about a file: first the anchored, then by how much of its path they give."""
    anchored_ids = find_anchored_ids(tx, actor, selection, [path], repository)
    ranked = {entry_id: Ranked(entry_id, {"anchored": 1.0}) for entry_id in anchored_ids}
    name = path.rpartition("/")[2]
    ids = list(_find_possible_mentions(tx, index, path) - ranked.keys())
    for entry_id, text in tx.rows("texts_holding", selection, ids=ids, name=name):
        mentions = [
            mention for mention in _find_paths_ending_in(text, name) if _is_same_file(mention, path)
        ]
        if mentions:
            share = min(1.0, max(map(len, mentions)) / len(path))
            ranked[entry_id] = Ranked(entry_id, {"named": 0.5 + 0.25 * share})
    return sorted(ranked.values(), key=lambda match: (-match.score, -match.id))


def _find_possible_mentions(tx: Transaction, index: SearchIndex, path: str) -> set[int]:
    """Return the ids of the entries that may name a file, according to the keyword index.

    A path in a text is indexed as one term, so each ending of the path is looked up. One that is
    followed by `::symbol` is indexed only in pieces, so the pieces of the file's name are too.
    """

    def ids_with_term(term: str) -> set[int]:
        return set(map(int, filter(None, index.find_by_term(tx, term, 0).split(","))))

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
