"""A skill's text: made from facts by rule, and written as a SKILL.md."""

import hashlib
import json
import re
from collections.abc import Sequence

from brainconnect.core.model import limits
from brainconnect.core.model.display import escape_for_reading
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.text import clean_text, quote_start
from brainconnect.features.skills.records import Wording

DOCUMENT_BYTES = 2 * limits.ENTRY_BYTES

_KEYS = ("name", "description", "allowed-tools")
_FRONT_MATTER = re.compile(r"(?s)---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)(.*)")
_TOOL = re.compile(r"[^\s,(]+(?:\([^)]*\))?")
# What YAML reads as text without quotes.
_PLAIN = re.compile(r"(?i)(?!(?:yes|no|on|off|true|false|null|y|n)$)[a-z](?:[a-z0-9 .,]|-(?!-))*")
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


def inert(text: str) -> str:
    """Return text in which Claude Code finds nothing to run, substitute or attach."""
    text = _VARIABLE.sub(" ", _COMMAND.sub(" ", escape_for_reading(text)))
    # Only a single backslash escapes, so ours is kept apart from any that the text has.
    text = _ARGUMENT.sub(lambda found: "\\ \\$" if found[1] else "\\$", text)
    return _ATTACHMENT.sub(r"\\", text)


def powers(wording: Wording) -> list[str]:
    """What using the skill does besides being read. Its approver and its users should know."""
    found = []
    if re.search(r"(?<!\S)!`|(?:```|~~~)!", wording.body):
        found.append("It runs shell commands whenever it is used.")
    if _ATTACHMENT.search(wording.body):
        found.append("It attaches the files that it names with @.")
    if wording.allowed_tools:
        found.append(f"It may use these without asking: {', '.join(wording.allowed_tools)}.")
    return found


def item(fact_text: str) -> str:
    """A fact as a list item. Its later lines are indented, so none can pass for one of ours."""
    return "- " + re.sub(r"\n(?=.)", "\n  ", inert(fact_text))


def with_item_replaced(body: str, fact_text: str, successor_text: str | None) -> str | None:
    """The body with a fact's item changed or gone, or None if it does not quote the fact."""
    whole = re.compile(rf"(?m)^{re.escape(item(fact_text))}$(?!\n+  )(\n?)")
    changed, count = whole.subn(
        lambda found: item(successor_text) + found[1] if successor_text else "", body
    )
    return _EMPTY_SECTION.sub("", changed).strip() if count else None


def body_of(name: str, scope: str, facts: Sequence[Entry]) -> str:
    where = "" if scope == GLOBAL else f" They apply to {inert(scope)}."
    parts = [
        f"# {_title(name).capitalize()}",
        f"Trusted facts from the BrainConnect ledger.{where}",
    ]
    for heading in ("Facts", *_HEADINGS.values()):
        listed = [item(f.text) for f in facts if _HEADINGS.get(f.kind, "Facts") == heading]
        if listed:
            parts += [f"## {heading}", "\n".join(listed)]
    return "\n\n".join(parts)


def description_of(name: str, scope: str) -> str:
    where = "" if scope == GLOBAL else f" in {scope}"
    return f"Reviewed facts about {_title(name)}. Use when working on {_title(name)}{where}."


def document(name: str, wording: Wording) -> str:
    """The SKILL.md. It has only keys that every program which reads skills takes."""
    keys = {"name": name, "description": escape_for_reading(wording.description)}
    lines = [f"{key}: {_yaml(value)}" for key, value in keys.items()]
    if wording.allowed_tools:
        lines.append(
            f"allowed-tools: {_yaml([escape_for_reading(one) for one in wording.allowed_tools])}"
        )
    return "\n".join(["---", *lines, "---", "", escape_for_reading(wording.body), ""])


def digest(document: str) -> str:
    return hashlib.sha256(document.encode()).hexdigest()


def parse_document(name: str, text: str) -> tuple[str | None, str, tuple[str, ...] | None]:
    """A SKILL.md's description, body and tools. With no front matter, it is all body."""
    from brainconnect.core.system import yaml_text

    text = clean_text(text, "SKILL.md", DOCUMENT_BYTES)
    if not text.startswith("---"):
        return None, text, None
    parts = _FRONT_MATTER.fullmatch(text)
    try:
        keys = parts and yaml_text.load_values(parts[1])
    except yaml_text.NotYaml:
        keys = None
    if not (parts and isinstance(keys, dict)):
        raise InvalidRequest(
            "The front matter cannot be read; put it between lines of ---, and quote its values."
        )
    if others := [quote_start(str(key)) for key in keys if key not in _KEYS]:
        raise InvalidRequest(
            f"A skill here keeps only {', '.join(_KEYS)}; remove {', '.join(others)}."
        )
    if keys.get("name", name) != name:
        raise InvalidRequest(f"The front matter names another skill; set its name to {name}.")
    tools = keys.get("allowed-tools", ())
    return (
        keys.get("description", ""),
        parts[2],
        tuple(_TOOL.findall(tools) if isinstance(tools, str) else tools),
    )


def _yaml(value: str | list[str]) -> str:
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    # JSON is YAML. Some readers end the front matter at the first three hyphens, wherever they are.
    spelled = json.dumps(value, ensure_ascii=False).replace("---", "-\\u002d\\u002d")
    return re.sub("[\ufffe\uffff]", "\ufffd", spelled)


def _title(name: str) -> str:
    return name.replace("-", " ")
