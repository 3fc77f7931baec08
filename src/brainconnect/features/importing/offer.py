"""Shows what a repository already knows, and asks the person once what to do with it."""

import posixpath
from typing import Literal

from brainconnect.core.operations.session import Session
from brainconnect.core.terminal.keys import read_key
from brainconnect.core.terminal.output import pluralize, say
from brainconnect.features.importing.operations import find_knowledge
from brainconnect.features.importing.records import Knowledge, KnowledgeKind

Choice = Literal["trust", "review", "cancel"]

_HEADINGS: dict[KnowledgeKind, str] = {
    "instructions": "Instructions for agents",
    "personal": "Your own instructions",
    "contributing": "Contributors' guide",
    "decisions": "Decision records",
    "auto memory": "Claude Code's auto memory",
}
# With more files than this, a folder takes one line.
_MOST_LISTED_IN_A_FOLDER = 8
_CHOICES: dict[str, Choice] = {
    "t": "trust",
    "r": "review",
    "c": "cancel",
    "q": "cancel",
    "\x1b": "cancel",
}


def show_knowledge(knowledge: Knowledge) -> None:
    """List the files by kind."""
    if not knowledge.files:
        return
    say(f"Found {pluralize(len(knowledge.files), 'file')} for {knowledge.root}", bold=True)
    for kind, heading in _HEADINGS.items():
        by_folder: dict[str, list[str]] = {}
        for file in knowledge.files:
            if file.kind == kind:
                by_folder.setdefault(posixpath.dirname(file.name), []).append(file.name)
        if by_folder:
            say(heading, indent=2)
        for folder, names in by_folder.items():
            if folder and len(names) > _MOST_LISTED_IN_A_FOLDER:
                say(f"{folder}/ ({len(names):,} files)", indent=4)
            else:
                say("\n".join(map(_on_one_line, names)), indent=4)


def ask_about(session: Session, knowledge: Knowledge) -> Choice:
    """Show the list and return the person's choice. Trust is only for the files as listed."""
    while True:
        show_knowledge(knowledge)
        choice = _read_choice(knowledge)
        if choice != "trust":
            return choice
        shown, knowledge = knowledge, find_knowledge(session)
        if knowledge.files == shown.files or not knowledge.files:
            return choice
        say("The files changed while you were deciding, so nothing is trusted yet.", fg="yellow")


def _read_choice(knowledge: Knowledge) -> Choice:
    is_memory = [file.kind == "auto memory" for file in knowledge.files]
    choices = _CHOICES
    question = "[t]rust them now, leave them for [r]eview, or [c]ancel? "
    if all(is_memory):
        say("A model wrote the auto memory, so it is trusted only after your review.")
        choices = {key: choice for key, choice in _CHOICES.items() if choice != "trust"}
        question = "Import it for [r]eview, or [c]ancel? "
    elif any(is_memory):
        say(
            "A model wrote the auto memory, so it waits for your review even if you trust the rest."
        )
    while (key := read_key(question).lower()) not in choices:
        continue
    return choices[key]


def _on_one_line(name: str) -> str:
    return name.replace("\n", "\\n")
