"""Finds the trusted facts that a change touches, and the files that the rules may have missed."""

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
from brainconnect.features.code.parsing.languages import detect_language
from brainconnect.features.code.rules.evaluation import screen_value
from brainconnect.features.code.rules.records import Changes, Renamed, TouchedFact

# A word, which may be a path or a dotted name.
_WORD = re.compile(r"[\w.@+/-]*\w")
_QUOTED = re.compile(r"`([^`\n]+)`")
# What no ordinary word has, even at the start of a sentence.
_CODE_LIKE = re.compile(r"[_./]|\w[A-Z]|[^\W\d]\d")
# The files that tell `learn` what to leave out.
_IGNORE_FILE = re.compile(r"(?:^|/)\.(?:git|brane|brainconnect)?ignore$")
_SHOWN_CHARACTERS = 1_000
_SHOWN_MENTIONS = 10


class ChangedNames:
    """The changed files and symbols, under each name that a text might use for them."""

    def __init__(self, files: list[str], symbols: list[str], all_files: Iterable[str]) -> None:
        self.files = files
        # For each way to write a name, what is reported when a text has it.
        self._names: dict[str, str] = {}
        for symbol in symbols:
            self._names |= {suffix: suffix for suffix in _suffixes(symbol, ".")}
        # `main.py` names `cli/main.py` only if it could not also mean an unchanged file.
        unchanged = set(all_files) - set(files)
        ambiguous = {suffix for path in unchanged for suffix in _suffixes(path, "/")}
        for path in files:
            self._names |= {
                suffix: path for suffix in _suffixes(path, "/") if suffix not in ambiguous
            }
        self._names |= {path: path for path in files}

    def named_in(self, text: str) -> list[str]:
        """Return the changed files and symbols that a text names.

        A name that could be an ordinary word counts only where it is marked as code.
        """
        text = text.replace("\\", "/")
        words = [quoted.removesuffix("()").removeprefix("./") for quoted in _QUOTED.findall(text)]
        for match in _WORD.finditer(text):
            word = match[0].removeprefix("./")
            before = text[max(0, match.start() - 4) : match.start()]
            is_marked_as_code = text.startswith("(", match.end()) or before.endswith("::")
            is_proper_noun = word[0].isupper() and not _ends_sentence(before)
            if is_marked_as_code or is_proper_noun or _CODE_LIKE.search(word):
                words.append(word)
        return list(dict.fromkeys(self._names[word] for word in words if word in self._names))


def find_touched_facts(
    tx: Transaction, actor: Actor, selection: Selection, repository: str, changed: ChangedNames
) -> tuple[tuple[TouchedFact, ...], list[str]]:
    """Return the facts anchored in changed files, then those that name the change, and warnings."""
    if not changed.files:
        return (), []
    anchored_ids = anchor_search.find_anchored_ids(tx, actor, selection, changed.files, repository)
    # A default anchor's symbol is in the text, so the fact is found below if that code changed.
    stored = anchors.read_anchors(tx, anchored_ids, actor)
    anchored_ids = [
        entry_id
        for entry_id in anchored_ids
        if not all(each.anchor.is_default and each.anchor.symbol for each in stored[entry_id])
    ]
    texts = tx.rows("entry_texts", replace(selection, kinds=STATEMENT_KINDS))
    naming_ids = (entry_id for entry_id, text in texts if changed.named_in(text))
    # Rules and vocabularies are entries too, but they are not facts about the code.
    excluded = {entry.id for entry in tx.entries("rule_entries", selection)}
    excluded |= {
        lens.entry.id for lens in vocabularies.load_vocabularies(tx, selection.scopes or ())
    }
    ids = (entry_id for entry_id in (*anchored_ids, *naming_ids) if entry_id not in excluded)
    visible_entries = visibility.filter_visible(
        tx, without_scores(ids), selection, limits.RESULTS + 1, with_disputed=False
    ).shown
    entries = [visible.entry for visible in visible_entries[: limits.RESULTS]]
    doubts = {visible.entry.id: visible.doubts for visible in visible_entries}
    anchor_names = anchors.read_anchor_names(tx, (entry.id for entry in entries), actor)
    facts = tuple(
        TouchedFact(
            id=entry.ref,
            text=truncate(entry.text, _SHOWN_CHARACTERS),
            scope=entry.scope,
            anchors=anchor_names.get(entry.id, ()),
            mentions=tuple(map(screen_value, changed.named_in(entry.text)[:_SHOWN_MENTIONS])),
            doubts=doubts[entry.id],
        )
        for entry in entries
    )
    warnings = []
    if len(visible_entries) > limits.RESULTS:
        warnings.append(
            f"The change touches over {limits.RESULTS:,} facts; the others are left out."
        )
    return facts, warnings


def screen_changes(changes: Changes) -> Changes:
    """Return the changes with every name made safe to show."""
    return replace(
        changes,
        base=_screen_name(changes.base),
        new=tuple(map(_screen_name, changes.new)),
        modified=tuple(map(_screen_name, changes.modified)),
        deleted=tuple(map(_screen_name, changes.deleted)),
        renamed=tuple(
            Renamed(old=_screen_name(move.old), new=_screen_name(move.new))
            for move in changes.renamed
        ),
    )


def find_blind_spots(
    changes: Changes, learn_remarks: Iterable[Remark], learned_paths: Collection[str]
) -> tuple[Remark, ...]:
    """Return a remark for each changed file that the rules may not have seen in full."""
    present = {*changes.new, *changes.modified, *(move.new for move in changes.renamed)}
    remarks = [remark for remark in learn_remarks if remark.file in present]
    for path in sorted(present - {remark.file for remark in remarks}):
        if detect_language(path) and path not in learned_paths:
            remarks.append(Remark(path, None, "It is ignored or hidden, so no rule saw it."))
        elif _IGNORE_FILE.search(path):
            remarks.append(Remark(path, None, "It has changed, and decides what the rules see."))
    return tuple(replace(remark, file=_screen_name(remark.file)) for remark in remarks)


def _screen_name(name: str) -> str:
    """Screen a name from git, which need not be valid UTF-8."""
    return screen_value(name.encode(errors="replace").decode())


def _ends_sentence(text: str) -> bool:
    text = text.rstrip(" ")
    return not text or text[-1] in ".!?:\n"


def _suffixes(name: str, separator: str) -> Iterator[str]:
    """Yield `a.b.c`, `b.c` and `c`."""
    parts = name.split(separator)
    return (separator.join(parts[first:]) for first in range(len(parts)))
