"""A skill's text: made from facts by rule, written as a SKILL.md, and read back from one."""

import hashlib
import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from brainconnect.core.model import limits
from brainconnect.core.model.display import escape_for_reading
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.text import clean_text, quote_start
from brainconnect.features.skills.records import Wording

MAX_DOCUMENT_BYTES = 2 * limits.ENTRY_BYTES

_FRONT_MATTER_KEYS = ("name", "description", "allowed-tools")
_FRONT_MATTER = re.compile(r"(?s)---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)(.*)")
# One tool in a line that lists several, such as `Read` or `Bash(git status)`.
_TOOL = re.compile(r"[^\s,(]+(?:\([^)]*\))?")
# What YAML reads as text without quotes.
_PLAIN_YAML = re.compile(
    r"(?i)(?!(?:yes|no|on|off|true|false|null|y|n)$)[a-z](?:[a-z0-9 .,]|-(?!-))*"
)
# The section for each kind of entry. Other kinds go under "Facts".
_HEADINGS = {
    "decision": "Decisions",
    "preference": "Preferences",
    "project": "Projects",
    "contact": "Contacts",
}
_EMPTY_SECTION = re.compile(rf"(?m)^## (?:Facts|{'|'.join(_HEADINGS.values())})\n*(?=^## |\Z)")
# What Claude Code acts on before a model reads the file: shell commands, inline or fenced;
# arguments; its own variables; and files to attach.
_COMMAND = re.compile(r"(?<=!)(?=`)|(?<=```|~~~)(?=!)")
_ARGUMENT = re.compile(r"(\\?)\$(?=ARGUMENTS|[0-9])")
_VARIABLE = re.compile(r"(?<=\$)(?=\{CLAUDE_)")
_ATTACHMENT = re.compile(r"(?<![!-~])(?=@\S)")


class ParsedDocument(NamedTuple):
    """The parts of a SKILL.md. With no front matter, its description and tools are None."""

    description: str | None
    body: str
    allowed_tools: tuple[str, ...] | None


def escape_directives(text: str) -> str:
    """Return text in which Claude Code finds nothing to run, substitute or attach."""
    text = _VARIABLE.sub(" ", _COMMAND.sub(" ", escape_for_reading(text)))
    # Only a single backslash escapes, so ours is kept apart from any that the text has.
    text = _ARGUMENT.sub(lambda match: "\\ \\$" if match[1] else "\\$", text)
    return _ATTACHMENT.sub(r"\\", text)


def describe_side_effects(wording: Wording) -> list[str]:
    """Return what using a skill does besides being read, as warnings for its approver and users."""
    effects = []
    if re.search(r"(?<!\S)!`|(?:```|~~~)!", wording.body):
        effects.append("It runs shell commands whenever it is used.")
    if _ATTACHMENT.search(wording.body):
        effects.append("It attaches the files that it names with @.")
    if wording.allowed_tools:
        effects.append(f"It may use these without asking: {', '.join(wording.allowed_tools)}.")
    return effects


def replace_fact_item(body: str, fact_text: str, successor_text: str | None) -> str | None:
    """Return the body with a fact's list item replaced or, with no successor, removed.

    Return None if the body has no such item.
    """
    whole_item = re.compile(rf"(?m)^{re.escape(_format_item(fact_text))}$(?!\n+  )(\n?)")
    new_body, count = whole_item.subn(
        lambda match: _format_item(successor_text) + match[1] if successor_text else "", body
    )
    return _EMPTY_SECTION.sub("", new_body).strip() if count else None


def make_body(name: str, scope: str, facts: Sequence[Entry]) -> str:
    """Return a skill's body: a title, and its facts as lists under a heading for each kind."""
    applies_to = "" if scope == GLOBAL else f" They apply to {escape_directives(scope)}."
    parts = [
        f"# {_make_title(name).capitalize()}",
        f"Trusted facts from the BrainConnect ledger.{applies_to}",
    ]
    for heading in ("Facts", *_HEADINGS.values()):
        in_section = [fact for fact in facts if _HEADINGS.get(fact.kind, "Facts") == heading]
        if in_section:
            parts += [f"## {heading}", "\n".join(_format_item(fact.text) for fact in in_section)]
    return "\n\n".join(parts)


def make_description(name: str, scope: str) -> str:
    """Return the description that a skill has until somebody writes one."""
    title = _make_title(name)
    in_scope = "" if scope == GLOBAL else f" in {scope}"
    return f"Reviewed facts about {title}. Use when working on {title}{in_scope}."


def format_document(name: str, wording: Wording) -> str:
    """Return the SKILL.md. It has only keys that every program which reads skills takes."""
    front_matter = [
        f"name: {_format_yaml(name)}",
        f"description: {_format_yaml(escape_for_reading(wording.description))}",
    ]
    if wording.allowed_tools:
        tools = [escape_for_reading(tool) for tool in wording.allowed_tools]
        front_matter.append(f"allowed-tools: {_format_yaml(tools)}")
    return "\n".join(["---", *front_matter, "---", "", escape_for_reading(wording.body), ""])


def hash_document(document: str) -> str:
    """Return the SHA-256 of a SKILL.md, in hex."""
    return hashlib.sha256(document.encode()).hexdigest()


def parse_document(name: str, text: str) -> ParsedDocument:
    """Split the SKILL.md of the skill `name` into its parts. With no front matter, all is body."""
    from brainconnect.core.system import yaml_text  # Slow to load: the YAML parser.

    text = clean_text(text, "SKILL.md", MAX_DOCUMENT_BYTES)
    if not text.startswith("---"):
        return ParsedDocument(None, text, None)
    match = _FRONT_MATTER.fullmatch(text)
    try:
        front_matter = yaml_text.load_values(match[1]) if match else None
    except yaml_text.NotYaml:
        front_matter = None
    if not (match and isinstance(front_matter, dict)):
        raise InvalidRequest(
            "The front matter cannot be read; put it between lines of ---, and quote its values."
        )
    if unknown := [quote_start(str(key)) for key in front_matter if key not in _FRONT_MATTER_KEYS]:
        raise InvalidRequest(
            f"A skill here keeps only {', '.join(_FRONT_MATTER_KEYS)}; remove {', '.join(unknown)}."
        )
    if front_matter.get("name", name) != name:
        raise InvalidRequest(f"The front matter names another skill; set its name to {name}.")
    tools = front_matter.get("allowed-tools", ())
    if isinstance(tools, str):
        tools = _TOOL.findall(tools)
    return ParsedDocument(front_matter.get("description", ""), match[2], tuple(tools))


def _format_item(fact_text: str) -> str:
    """Return a fact as a list item. Its later lines are indented, so none can pose as an item."""
    return "- " + re.sub(r"\n(?=.)", "\n  ", escape_directives(fact_text))


def _format_yaml(value: str | list[str]) -> str:
    if isinstance(value, str) and _PLAIN_YAML.fullmatch(value):
        return value
    # JSON is YAML. Some readers end the front matter at the first three hyphens, wherever they are.
    quoted = json.dumps(value, ensure_ascii=False).replace("---", "-\\u002d\\u002d")
    # YAML does not allow these two characters.
    return re.sub("[\ufffe\uffff]", "\ufffd", quoted)


def _make_title(name: str) -> str:
    return name.replace("-", " ")
