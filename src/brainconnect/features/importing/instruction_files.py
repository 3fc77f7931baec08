"""Reads an instruction file, such as AGENTS.md, as rules that keep their condition.

All of it follows from the `File` alone, since a server parses again the text that it is sent.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any

from brainconnect.core.model.display import truncate
from brainconnect.core.model.tags import RULE_TAG
from brainconnect.features.importing.documents import File, ImportDocument, ImportPassage
from brainconnect.features.importing.instruction_names import (
    InstructionPath,
    parse_instruction_path,
)
from brainconnect.features.importing.rule_settings import (
    RuleSettings,
    make_root_patterns,
    split_settings,
)

_AT_THE_ROOT = InstructionPath("", is_on_by_default=True)
# It is repeated in front of every passage.
_LONGEST_CONDITION = 140
# A file with no title goes by its name, and these say nothing of the subject.
_CLIENTS_FILE_NAME = re.compile(
    r"^(?:\.cursorrules|copilot-instructions|AGENTS\.override)(?: > |$)"
)


def is_instruction_file(file: File) -> bool:
    """Return whether a file holds an agent's rules, or is pulled in by one that does."""
    return _find_place(file) is not None


def read_instruction_file(
    file: File, read_markdown: Callable[[str], ImportDocument]
) -> ImportDocument:
    """Parse an instruction file without its settings, and say in each passage when it applies."""
    place = _find_place(file) or _AT_THE_ROOT
    settings, body = split_settings(file.text)
    document = replace(read_markdown(body), content=file.text)
    passages = list(document.passages)
    if settings.always_apply:
        settings = settings._replace(patterns=())
    if place.is_on_by_default or settings.always_apply or settings.patterns:
        paths = make_root_patterns(settings.patterns, place.folder)
        condition = _describe_condition(paths, settings)
        passages = [_make_rule(passage, paths, file.included_by) for passage in passages]
    else:
        # Its client gives it when its description fits the task, which is what recall does.
        condition = truncate(settings.description.rstrip("."), _LONGEST_CONDITION)
    return replace(
        document, passages=tuple(_add_condition(passage, condition) for passage in passages)
    )


def _find_place(file: File) -> InstructionPath | None:
    """Return which folder a file's rules are for, or None if it has none."""
    if file.included_by:
        return parse_instruction_path(file.included_by) or _AT_THE_ROOT
    path = (file.path or file.name).replace("\\", "/")
    place = parse_instruction_path(path)
    if place is None and path.lower().endswith(".mdc"):
        return InstructionPath("", is_on_by_default=False)
    if place is None or not PureWindowsPath(path).root:
        return place
    # Outside a repository, the folder that was imported stands in for the root.
    named = parse_instruction_path(file.name.replace("\\", "/")) if file.in_folder else None
    return place._replace(folder=named.folder.partition("/")[2] if named else "")


def _describe_condition(paths: list[str], settings: RuleSettings) -> str:
    """Say in words which files a rule is for. Empty if it is for all."""
    exceptions = [pattern[1:] for pattern in settings.patterns if pattern.startswith("!")]
    if not paths:
        condition = "For all files" if exceptions else ""
    elif all(path.endswith("/**") and "*" not in path[:-2] for path in paths):
        condition = f"For files in {_list_patterns([path[:-2] for path in paths])}"
    else:
        short = [path[3:] if re.fullmatch(r"\*\*/[^/]+", path) else path for path in paths]
        condition = f"For files matching {_list_patterns(short)}"
    return f"{condition}, except {_list_patterns(exceptions)}" if exceptions else condition


def _list_patterns(patterns: list[str]) -> str:
    """List the patterns that fit in a heading, and count the rest."""
    listed = patterns[0]
    for count, pattern in enumerate(patterns[1:], start=1):
        if len(listed) + len(pattern) > _LONGEST_CONDITION:
            return f"{listed} and {len(patterns) - count} more"
        listed += f", {pattern}"
    return listed


def _make_rule(passage: ImportPassage, paths: list[str], included_by: str | None) -> ImportPassage:
    data: dict[str, Any] = dict(passage.data or {})
    if paths:
        data["paths"] = paths
    if included_by:
        data["included_by"] = included_by
    return replace(passage, tags=(*passage.tags, RULE_TAG), data=data or None)


def _add_condition(passage: ImportPassage, condition: str) -> ImportPassage:
    subject = _CLIENTS_FILE_NAME.sub("", passage.heading or "")
    heading = " > ".join(filter(None, (condition, subject)))
    body = _body_of(passage)
    return replace(passage, heading=heading or None, text=f"{heading}: {body}" if heading else body)


def _body_of(passage: ImportPassage) -> str:
    return passage.text.removeprefix(f"{passage.heading}: ") if passage.heading else passage.text
