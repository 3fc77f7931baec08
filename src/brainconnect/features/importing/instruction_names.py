"""Tells from a path whether it is an instruction file, and which folder it is for."""

import re
from typing import NamedTuple

# The files outside the group `always` apply only if their front matter says so.
_INSTRUCTION_PATH = re.compile(
    r"""(?x)(?P<folder>(?:[^/]*/)*?)(?:
        (?P<always>
            (?:\.claude/)?CLAUDE(?:\.local)?\.md | AGENTS(?:\.override)?\.md
            | (?:\.gemini/)?GEMINI\.md | \.cursorrules | \.github/copilot-instructions\.md
            | \.claude/rules/.+\.md
        )
        | \.cursor/(?:.+\.mdc | rules/.+\.md) | \.github/instructions/.+\.instructions\.md
    )"""
)
# Only at the root: docs/agents.md is a page about agents.
_OTHER_SPELLING = re.compile(r"(?i)(?:claude(?:\.local)?|agents|gemini)\.md")


class InstructionPath(NamedTuple):
    """What its path says of an instruction file."""

    # The folder that it is for, ending in a slash. Empty for the whole repository.
    folder: str
    # If not, its client loads it only on request, unless its front matter says otherwise.
    is_on_by_default: bool


def parse_instruction_path(path: str) -> InstructionPath | None:
    """Recognise a path, with forward slashes, at which an agent's client looks for rules."""
    if match := _INSTRUCTION_PATH.fullmatch(path):
        return InstructionPath(match["folder"], is_on_by_default=bool(match["always"]))
    # On macOS and Windows a client finds the file however it is spelt.
    if _OTHER_SPELLING.fullmatch(path):
        return InstructionPath("", is_on_by_default=True)
    return None


def is_personal_file(path: str) -> bool:
    """Return whether an instruction file is by its name one person's, and not the team's."""
    return path.rpartition("/")[2].lower() == "claude.local.md"
