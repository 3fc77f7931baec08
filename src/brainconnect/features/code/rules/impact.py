"""The symbols that a change alters, and the trusted facts that it touches."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from brainconnect.core.ledger import anchor_search, anchors, visibility
from brainconnect.core.model import limits
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.display import truncate
from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.model.reports import Remark
from brainconnect.core.model.selection import Selection
from brainconnect.core.search.ranking import without_scores
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.lenses import vocabularies
from brainconnect.features.code.parsing import source_files
from brainconnect.features.code.parsing.languages import detect_language
from brainconnect.features.code.rules.evaluation import shown
from brainconnect.features.code.rules.records import Changes, Renamed, TouchedFact
from brainconnect.features.code.rules.working_tree import WorkingTree

_WORD = re.compile(r"[\w.@+/-]*\w")
_QUOTED = re.compile(r"`([^`\n]+)`")
# What no ordinary word has, even at the start of a sentence.
_CODE_LIKE = re.compile(r"[_./]|\w[A-Z]|[^\W\d]\d")
_IGNORE_FILE = re.compile(r"(?:^|/)\.(?:git|brane|brainconnect)?ignore$")
_SHOWN_CHARACTERS = 1_000
_SHOWN_MENTIONS = 10


class ChangedNames:
    """`parsed` is every file of the map, changed or not."""

    def __init__(self, files: list[str], symbols: list[str], parsed: Iterable[str]) -> None:
        self.files = files
        # `main.py` names `cli/main.py` only if it could not mean a file that has not changed.
        unchanged = {end for path in set(parsed) - set(files) for end in _endings(path, "/")}
        self._names = {end: end for name in symbols for end in _endings(name, ".")}
        self._names |= {e: p for p in files for e in _endings(p, "/") if e not in unchanged}
        self._names |= {path: path for path in files}

    def named_in(self, text: str) -> list[str]:
        """A name that could be an ordinary word counts only where it is marked as code."""
        text = text.replace("\\", "/")
        words = [one.removesuffix("()").removeprefix("./") for one in _QUOTED.findall(text)]
        for found in _WORD.finditer(text):
            word, start = found[0].removeprefix("./"), found.start()
            before = text[max(0, start - 4) : start]
            is_marked = text.startswith("(", found.end()) or before.endswith("::")
            is_proper = word[0].isupper() and before.rstrip(" ")[-1:] not in ".!?:\n"
            if is_marked or is_proper or _CODE_LIKE.search(word):
                words.append(word)
        return list(dict.fromkeys(self._names[word] for word in words if word in self._names))


def facts(
    tx: Transaction, actor: Actor, selection: Selection, repository: str, change: ChangedNames
) -> tuple[tuple[TouchedFact, ...], list[str]]:
    """The anchored come first. With warnings."""
    if not change.files:
        return (), []
    anchored = anchor_search.find_anchored_ids(tx, actor, selection, change.files, repository)
    texts = tx.rows("entry_texts", replace(selection, kinds=STATEMENT_KINDS))
    naming = (number for number, text in texts if change.named_in(text))
    no_facts = {entry.id for entry in tx.entries("rule_entries", selection)}
    no_facts |= {one.entry.id for one in vocabularies.among(tx, selection.scopes or ())}
    offered = without_scores(one for one in (*anchored, *naming) if one not in no_facts)
    found = visibility.filter_visible(
        tx, offered, selection, limits.RESULTS + 1, with_disputed=False
    ).shown
    entries = [one.entry for one in found[: limits.RESULTS]]
    names = anchors.read_anchor_names(tx, (entry.id for entry in entries), actor)
    touched = tuple(
        TouchedFact(
            id=entry.ref,
            text=truncate(entry.text, _SHOWN_CHARACTERS),
            scope=entry.scope,
            anchors=names.get(entry.id, ()),
            mentions=tuple(map(shown, change.named_in(entry.text)[:_SHOWN_MENTIONS])),
        )
        for entry in entries
    )
    cut = f"The change touches over {limits.RESULTS:,} facts; the others are left out."
    return touched, [cut] * (len(found) > limits.RESULTS)


def changed_symbols(repository: WorkingTree, changes: Changes) -> list[str]:
    """The names of the definitions that were added, removed or edited."""
    pairs = [(path, path) for path in (*changes.deleted, *changes.modified)]
    pairs += [(one.old, one.new) for one in changes.renamed] + [("", one) for one in changes.new]
    earlier = [old for old, _ in pairs if _is_code(old)]
    before = dict(repository.contents(changes.merge_base, earlier)) if changes.merge_base else {}
    names: dict[str, None] = {}
    for old, new in pairs:
        was = _definitions(old, before[old]) if old in before else set()
        now: set[tuple[str, bytes]] = set()
        if _is_code(new) and (path := repository.root / new) == path.resolve() and path.is_file():
            for file in source_files.walk_source_files(repository.root, path, []):
                if isinstance(file, source_files.SourceFile):
                    now = _definitions(new, file.content)
        names |= dict.fromkeys(sorted(name for name, _ in was ^ now))
    return list(names)[: limits.CHANGED_NAMES]


def screened(changes: Changes) -> Changes:
    return replace(
        changes,
        base=_shown(changes.base),
        new=tuple(map(_shown, changes.new)),
        modified=tuple(map(_shown, changes.modified)),
        deleted=tuple(map(_shown, changes.deleted)),
        renamed=tuple(Renamed(old=_shown(one.old), new=_shown(one.new)) for one in changes.renamed),
    )


def remarks_on(
    changes: Changes, learned: Iterable[Remark], parsed: Collection[str]
) -> tuple[Remark, ...]:
    """Where the rules may not have seen all of the change."""
    present = {*changes.new, *changes.modified, *(one.new for one in changes.renamed)}
    remarks = [one for one in learned if one.file in present]
    for path in sorted(present - {one.file for one in remarks}):
        if detect_language(path) and path not in parsed:
            remarks.append(Remark(path, None, "It is ignored or hidden, so no rule saw it."))
        elif _IGNORE_FILE.search(path):
            remarks.append(Remark(path, None, "It has changed, and decides what the rules see."))
    return tuple(replace(one, file=_shown(one.file)) for one in remarks)


def _shown(name: str) -> str:
    return shown(name.encode(errors="replace").decode())


def _is_code(path: str) -> bool:
    return source_files.is_valid_source_path(path) and bool(detect_language(path))


def _definitions(path: str, content: bytes) -> set[tuple[str, bytes]]:
    from brainconnect.features.code.parsing.outline import build_outline

    lines = content.removeprefix(b"\xef\xbb\xbf").splitlines()
    symbols = build_outline(path, content, "").symbols
    return {(one.name, b"\n".join(lines[one.line - 1 : one.end_line])) for one in symbols}


def _endings(name: str, separator: str) -> Iterator[str]:
    parts = name.split(separator)
    return (separator.join(parts[first:]) for first in range(len(parts)))
