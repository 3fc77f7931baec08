"""Tells from its path whether a repository's file is that repository's own knowledge."""

import re
from pathlib import PurePosixPath

from brainconnect.features.importing.instruction_names import parse_instruction_path

_VENDORED = re.compile(
    r"(?i)(?:^|/)(?:node_modules|bower_components|site-packages|\.?venv|_?vendor(?:ed|s)?"
    r"|(?:third|3rd)[-_]?party|Pods|\.git)/"
)
_FIXTURES = re.compile(r"(?i)(?:^|/)_*(?:(?:tests?[-_]?)?fixtures?|test[-_]?data|snapshots)_*/")
# A file directly in one of these is about that folder. One further down is a sample project's.
_SAMPLE_PROJECTS = re.compile(r"(?i)(?:^|/)(?:(?:_?templates?|evals)/[^/]+|assets/templates)/")
# These may have rules of their own, but a decision record in one is a specimen.
_SPECIMENS = re.compile(
    r"(?i)(?:^|/)(?:[^/]*[-_.])?_*(?:tests?|e2e|examples?|samples?|templates?|i18n)_*/"
)
_CONTRIBUTING = re.compile(r"(?i)(?:\.github/|docs?/)?contributing(?:\.\w+)?")
_DECISION_FOLDER = re.compile(
    r"(?i)\.?(?:\d+[-_. ]*)?(?:m?adrs?|(?:(?:architectur(?:e|al)|design|tech(?:nical)?)[-_ ]?)?"
    r"decision(?:s|[-_ ]?(?:records?|logs?)))"
)
_DECISION_NAME = re.compile(r"(?i)adr[-_ ]?\d")
_DECISION_LOG = re.compile(r"(?i)(?:docs?/)?(?:decisions|decision[-_]log)\.\w+")
_INDEX_NAMES = ("readme", "index", "toc", "summary", "contents", "sidebar")
_NUMBERED = re.compile(r"(?i)(?:m?adr)?[-_ ]?0*[1-9]")


def is_vendored(path: str) -> bool:
    """Return whether a path lies in another project's code."""
    return bool(_VENDORED.search(path))


def is_own_instruction_file(path: str) -> bool:
    """Return whether a path is an instruction file, and not a dependency's or a fixture's."""
    place = parse_instruction_path(path)
    return place is not None and not any(
        foreign.search(place.folder) for foreign in (_VENDORED, _FIXTURES, _SAMPLE_PROJECTS)
    )


def is_contributing_guide(path: str) -> bool:
    """Return whether a path is one at which GitHub looks for the contributors' guide."""
    return bool(_CONTRIBUTING.fullmatch(path))


def is_decision_record(path: str, named_folder: str | None) -> bool:
    """Return whether a path is a decision record, and not their template or index.

    `named_folder` is where the repository says that it keeps them, if it does.
    """
    file = PurePosixPath(path)
    is_in_place = (
        any(map(_DECISION_FOLDER.fullmatch, file.parent.parts))
        or str(file.parent) == named_folder
        or _DECISION_NAME.match(file.name)
        or _DECISION_LOG.fullmatch(path)
    )
    if not is_in_place or any(folder.search(path) for folder in (_VENDORED, _FIXTURES, _SPECIMENS)):
        return False
    words = [word for word in re.findall(r"[a-z]+", file.stem.lower()) if word != "adr"]
    if len(words) == 1 and words[0] in _INDEX_NAMES:
        # Some give each record a folder.
        return bool(_NUMBERED.match(file.parent.name) and not _is_decision_folder(file.parent))
    # "0007-use-a-template-engine" is a decision.
    return words != ["template"] if _NUMBERED.match(file.name) else "template" not in words


def _is_decision_folder(folder: PurePosixPath) -> bool:
    return bool(_DECISION_FOLDER.fullmatch(folder.name))
