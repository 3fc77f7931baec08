"""What importing a repository's knowledge asks of a person, for each git work tree in a folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from brainconnect import Brain, SealedDocument


def find_repositories(folder: Path) -> list[Path]:
    return sorted(git.parent for git in folder.glob("*/.git"))


def measure(repository: Path, scratch: Path) -> tuple[dict, list[tuple[str, str]]]:
    """Return a row for a repository, and the texts of each contradiction that `--promote` opens.

    Its documents are first decided together. Whatever still waits then is a decision more.
    """
    with _open_ledger(repository, scratch / "reviewed") as brain:
        files = brain.find_knowledge().files
        passages = brain.import_path().added if files else 0
        waiting = [SealedDocument(id=one.id, seal=one.seal) for one in brain.waiting_documents()]
        if waiting:
            brain.decide_documents(waiting, "promote")
        decisions = bool(waiting) + len(brain.queue()) + len(brain.contradictions())
    with _open_ledger(repository, scratch / "promoted") as brain:
        if files:
            brain.import_path(promote=True)
        pairs = [(one.text_a, one.text_b) for one in brain.contradictions()]
    row = {"repository": repository.name, "files": len(files), "passages": passages}
    return row | {"decisions": decisions, "contradictions": len(pairs)}, pairs


@contextmanager
def _open_ledger(repository: Path, home: Path) -> Iterator[Brain]:
    # This user's auto memory is no part of the repository.
    with (
        mock.patch.dict(os.environ, CLAUDE_CONFIG_DIR=str(home / "claude")),
        Brain(home, db=home / "ledger.db") as brain,
    ):
        brain.working_folder = brain.default_folder = repository
        yield brain
