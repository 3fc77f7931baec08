"""Finds the entries about a file: those anchored to it, and those that name it."""

import re
from collections.abc import Sequence

from brainconnect.domain.actor import Actor
from brainconnect.domain.scope import GLOBAL
from brainconnect.domain.selection import Selection
from brainconnect.ledger import visible
from brainconnect.search import terms
from brainconnect.search.ranked import Ranked
from brainconnect.store.index import Index
from brainconnect.store.transaction import Transaction

_MOST_NAMING = 300


def anchored_to(
    tx: Transaction,
    actor: Actor,
    selection: Selection,
    paths: Sequence[str],
    repository: str = GLOBAL,
) -> list[visible.Shown]:
    """The entries that a reader may have which are anchored to these files or their symbols.

    Paths are from the repository's root; code that a checkout has seen move counts at both places.
    `anchors.of` gives their anchors, and `Anchoring.check_anchors` judges them in a checkout.
    """
    offered = [Ranked(one, {}) for one in anchored_ids(tx, actor, selection, paths, repository)]
    return visible.sift(tx, offered, selection, len(offered), with_disputed=False).shown


def anchored_ids(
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
        repositories=repositories(actor, selection, repository),
        repository=repository,
    )
    return [entry_id for (entry_id,) in rows]


def repositories(actor: Actor, selection: Selection, repository: str) -> list[str]:
    return [one for one in (repository, *(selection.scopes or ())) if actor.sees(one)]


def about_file(
    tx: Transaction, index: Index, actor: Actor, selection: Selection, path: str, repository: str
) -> list[Ranked]:
    """The anchored come first, and then those that give most of its path."""
    anchored = anchored_ids(tx, actor, selection, [path], repository)
    found = {entry_id: Ranked(entry_id, {"anchored": 1.0}) for entry_id in anchored}
    name = path.rpartition("/")[2]
    words = list(dict.fromkeys(terms.words(name)))
    matches = index.matches(tx, words, selection, _MOST_NAMING, every=True) if words else []
    mention = re.compile(rf"(?<![\w./-])((?:[\w.@-]*/)*){re.escape(name)}(?![\w/-]|\.\w)")
    for entry in tx.entries_by_id(one for one, _ in matches if one not in found).values():
        before = (one.removeprefix("./") for one in mention.findall(entry.text.replace("\\", "/")))
        if given := [one + name for one in before if _is_same_file(one + name, path)]:
            share = min(1.0, max(map(len, given)) / len(path))
            found[entry.id] = Ranked(entry.id, {"named": 0.5 + 0.25 * share})
    return sorted(found.values(), key=lambda one: (-one.score, -one.id))


def _is_same_file(mention: str, path: str) -> bool:
    return f"/{path}".endswith(f"/{mention}") or (
        mention[0] == "/" and mention.endswith(f"/{path}")
    )
