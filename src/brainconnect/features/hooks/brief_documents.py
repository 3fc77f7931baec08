"""Chooses what a brief has of the documents that are not rules, such as CONTRIBUTING.md.

A few passages out of many would be a random few. So such documents are named, and recall is left
to search them. So are, however short, a contributors' guide, which is written for newcomers, and a
rule file that its client gives only on request.
"""

import posixpath
from collections import defaultdict
from typing import NamedTuple

from brainconnect.core.ledger.passage_places import read_places
from brainconnect.core.ledger.visibility import VisibleEntry, find_visible
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.selection import Selection
from brainconnect.core.search.ranking import without_scores
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.hooks.reminder_builder import to_safe_line
from brainconnect.features.hooks.rule_list import Known
from brainconnect.features.importing.instruction_names import parse_instruction_path
from brainconnect.features.importing.knowledge_paths import is_contributing_guide

_MAX_PASSAGES_READ = 2_000
# With no more than this many in all, the documents are short enough to be given whole.
_FEW_PASSAGES = 8
# Passages are in the other sections only because a person tagged them so.
_UNTAGGED_SECTIONS = ("fact", "decision")
_MAX_NAMES_CHARACTERS = 200


class Documents(NamedTuple):
    """The ids of the passages to give, by the name of their section, and the files to name."""

    ids_by_section: dict[str, list[int]]
    named_files: list[str]

    @property
    def ending(self) -> str:
        """A line that names the files, with a folder in place of several in it."""
        files_by_folder = defaultdict(list)
        for file in self.named_files:
            files_by_folder[posixpath.dirname(file)].append(file)
        names: list[str] = []
        for folder, files in sorted(files_by_folder.items()):
            names += [f"{folder}/"] if folder and len(files) > 1 else files
        listed = to_safe_line(", ".join(names))
        if len(listed) > _MAX_NAMES_CHARACTERS:
            listed = listed[:_MAX_NAMES_CHARACTERS].rpartition(", ")[0] + " and more"
        return f"\nDocuments that brain_recall searches: {listed}" if names else ""


def find_documents(tx: Transaction, selection: Selection, known: Known) -> Documents:
    """Divide the selected documents into passages to give and files to name."""
    rows = tx.rows("briefed_passages", selection, limit=_MAX_PASSAGES_READ)
    loaded_ids = {entry_id for entry_id, file, _ in rows if file in known.files}
    rows = [row for row in rows if row[0] not in loaded_ids]
    untagged = [file for _, file, section in rows if section in _UNTAGGED_SECTIONS]
    # The passages of an instruction file are here only if they are not rules for every task.
    named = set(filter(parse_instruction_path, set(untagged)))
    if sum(file not in named for file in untagged) > _FEW_PASSAGES:
        named = set(untagged)
    named |= set(filter(is_contributing_guide, set(untagged)))
    ids_by_section = defaultdict(list)
    for entry_id, file, section in rows:
        if not (file in named and section in _UNTAGGED_SECTIONS):
            ids_by_section[section].append(entry_id)
    return Documents(ids_by_section, sorted(named))


def read_in_file_order(
    tx: Transaction, actor: Actor, selection: Selection, ids: list[int], limit: int
) -> list[VisibleEntry]:
    """Return the first of these passages that may be shown, by their files and lines."""
    if not ids:
        return []
    places = read_places(tx, actor, ids)
    ranking = without_scores(sorted(places, key=places.__getitem__))
    return find_visible(tx, lambda most: ranking[:most], selection, limit)[0]
