"""Finds what a repository already knows: its instruction files, guides and decision records."""

import os
import posixpath
from dataclasses import dataclass, field
from pathlib import Path

from brainconnect.core.ledger.sources import hash_content
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Remark
from brainconnect.core.operations import workspace
from brainconnect.core.operations.session import Session
from brainconnect.core.system.files import path_to_text
from brainconnect.features.code.anchors.checkout import Checkout
from brainconnect.features.importing import knowledge_paths
from brainconnect.features.importing.discovery import FoundFiles
from brainconnect.features.importing.documents import MARKDOWN_SUFFIXES
from brainconnect.features.importing.instruction_names import (
    is_personal_file,
    parse_instruction_path,
)
from brainconnect.features.importing.instruction_tree import FileTree, trace_instructions
from brainconnect.features.importing.products import auto_memory
from brainconnect.features.importing.reader_types import ProductFile
from brainconnect.features.importing.records import Knowledge, KnowledgeFile, KnowledgeKind

# Looked for at the root even if git does not list them.
USUAL_NAMES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "GEMINI.md")
# A team that keeps its rules in one place links these to it.
_RULE_FOLDERS = (".claude", ".claude/rules", ".cursor", ".cursor/rules", ".github/instructions")
_OTHER_MARKUP = (".rst", ".adoc", ".asciidoc", ".org")
_DOCUMENT_SUFFIXES = (*MARKDOWN_SUFFIXES, *_OTHER_MARKUP)
NOT_FOR_THE_TEAM = "Left out: it is personal, and this ledger is shared with a team."


@dataclass
class RepositorySearch:
    """What one search of a repository found."""

    tree: FileTree
    # By their paths from the root, in the order in which to import them.
    kinds: dict[str, KnowledgeKind] = field(default_factory=dict)
    included_by: dict[str, str | None] = field(default_factory=dict)
    memories: list[Path] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)

    def describe(self) -> Knowledge:
        """Return the list that a person is shown."""
        files = [self._describe_file(path, path, kind) for path, kind in self.kinds.items()]
        files += [
            self._describe_file(os.fspath(path), f"memory/{path.name}", "auto memory")
            for path in self.memories
        ]
        root = path_to_text(self.tree.root)
        return Knowledge(root=root, files=tuple(files), notes=tuple(self.notes))

    def to_discoveries(self) -> list[FoundFiles]:
        """Return the files to import, and refuse if there are none."""
        root = self.tree.root
        if not (self.kinds or self.memories):
            causes = "".join(f" {note.file}: {note.message}" for note in self.notes[:3])
            raise InvalidRequest(
                f"Found no instruction file, CONTRIBUTING.md or decision record to import in "
                f"{path_to_text(root)}; name a file or a folder, as in `brainconnect import docs`."
                f"{causes}"
            )
        in_checkout = FoundFiles(
            root,
            files=[root / path for path in self.kinds],
            included_by={root / path: by for path, by in self.included_by.items() if by},
            notes=list(self.notes),
            is_checkout=True,
        )
        if not self.memories:
            return [in_checkout]
        products = dict.fromkeys(self.memories, ProductFile(auto_memory.PRODUCT))
        folder = self.memories[0].parent
        return [in_checkout, FoundFiles(folder, files=self.memories, product_files=products)]

    def _describe_file(self, path: str, name: str, kind: KnowledgeKind) -> KnowledgeFile:
        digest = hash_content(self.tree.read(path) or "")
        return KnowledgeFile(name=path_to_text(Path(name)), kind=kind, sha256=digest)


def search_repository(session: Session) -> RepositorySearch:
    """Find the knowledge of the repository around the session's folder."""
    repository = workspace.read_repository(Path(session.working_folder or ""))
    if repository is None or workspace.repository_root(repository.root) is None:
        raise InvalidRequest(
            "This folder is in no git repository; go to one, or name a file or a folder, as in "
            "`brainconnect import CLAUDE.md`."
        )
    search = RepositorySearch(FileTree(repository.root))
    listed = Checkout(repository.root, "").list_paths()
    personal = _add_instructions(search, listed)
    _add_documents(search, listed)
    personal = {path: by for path, by in personal.items() if path not in search.kinds}
    # Claude Code keeps one memory for all of a repository's worktrees.
    memories = auto_memory.find_notes(repository.folder)
    if is_shared(session):
        search.notes += [make_remark(path, NOT_FOR_THE_TEAM) for path in personal]
        if memories:
            search.notes.append(Remark("Claude Code's auto memory", None, NOT_FOR_THE_TEAM))
    else:
        search.kinds |= dict.fromkeys(personal, "personal")
        search.included_by |= personal
        search.memories = memories
    return search


def _add_instructions(search: RepositorySearch, listed: list[str]) -> dict[str, str | None]:
    """Add the team's instruction files, and return the personal ones with their `included_by`."""
    tree = search.tree
    found = find_instruction_files(tree, listed)
    team = [path for path in found if not is_personal_file(path)]
    shareable = set(listed)
    traced = trace_instructions(tree, team)
    for path in sorted(traced, key=lambda path: (path.count("/"), path)):
        if path in shareable and not tree.is_pointer(path):
            search.kinds[path] = "instructions"
            search.included_by[path] = traced[path]
    for path in team:
        if tree.resolve(path) is None:
            search.notes.append(
                make_remark(path, "Skipped: a link that leads out of the repository.")
            )
    for path in USUAL_NAMES:
        is_unlisted = tree.resolve_markdown(path) == path and path not in shareable
        if is_unlisted and not (is_personal_file(path) or path in traced):
            search.notes.append(make_remark(path, "Skipped: git ignores it; name it to import it."))
    folders = {place.folder for place in map(parse_instruction_path, found) if place}
    local = [f"{folder}CLAUDE.local.md" for folder in sorted({"", *folders})]
    return {
        path: including
        for path, including in sorted((trace_instructions(tree, local) | traced).items())
        if not tree.is_pointer(path)
    }


def _add_documents(search: RepositorySearch, listed: list[str]) -> None:
    """Add the contributors' guide and the decision records, each text once."""
    tree = search.tree
    shareable = set(listed)
    # adr-tools names its folder in this file.
    has_setting = tree.resolve(".adr-dir") == ".adr-dir"
    setting = (tree.read(".adr-dir") or "").strip() if has_setting else ""
    named_folder = posixpath.normpath(setting) if setting else None
    texts = {tree.read(path) for path in search.kinds}
    candidates = (path for path in listed if path.lower().endswith(_DOCUMENT_SUFFIXES))
    for path in sorted(candidates, key=lambda path: (path.count("/"), path)):
        kind: KnowledgeKind = "contributing"
        if not knowledge_paths.is_contributing_guide(path):
            kind = "decisions"
            if not knowledge_paths.is_decision_record(path, named_folder):
                continue
        if path.lower().endswith(_OTHER_MARKUP):
            search.notes.append(make_remark(path, "Skipped: it is not Markdown."))
            continue
        real = tree.resolve_markdown(path)
        if real is None or real not in shareable or real in search.kinds:
            continue
        text = tree.read(real)
        if text is None or (text.strip() and text not in texts):
            texts.add(text)
            search.kinds[real] = kind


def find_instruction_files(tree: FileTree, listed: list[str]) -> list[str]:
    """Return the instruction files among these paths, and those behind a linked folder."""
    paths = [path for path in listed if path.lower().endswith((".md", ".mdc", ".cursorrules"))]
    for link in _RULE_FOLDERS:
        real = tree.resolve(link)
        if real and real != link:
            behind = [path for path in paths if path.startswith(f"{real}/")]
            paths += [link + path.removeprefix(real) for path in behind]
    return list(filter(knowledge_paths.is_own_instruction_file, dict.fromkeys(paths)))


def is_shared(session: Session) -> bool:
    """Return whether others read this ledger: it is a server's, or they have tokens for it."""
    if session.remote:
        return True
    with session.ledger.store.read() as tx:
        return bool(tx.value("any_token_of_another", name=session.actor.name))


def make_remark(path: str, message: str) -> Remark:
    """Return a note about a file, given its path in the repository."""
    return Remark(path_to_text(Path(path)), None, message)
