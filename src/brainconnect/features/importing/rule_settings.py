"""Reads the front matter of an instruction file, which says when its rules apply.

It is read line by line, as the clients do, because much of it is not YAML: Cursor itself writes
`globs: *.ts,*.tsx`.
"""

import re
from typing import NamedTuple

from brainconnect.core.system.yaml_text import FRONT_MATTER

_SETTING = re.compile(r"""["']?(?P<name>[A-Za-z][\w-]*)["']?[ \t]*:(?P<value>.*)""")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_BLOCK_SIGN = re.compile(r"\A\s*[|>][+-]?(?=\s|\Z)")
# One item of a list, up to a comma that is not between braces.
_LISTED = re.compile(r"(?:\{[^{}\n]*\}|[^,;\n])+")
_PATTERN_SETTINGS = ("paths", "globs", "applyto")
_NO_VALUE = ("", "null", "none", "~", "false")
_EVERY_FILE = ("**", "**/*", "**/*.*")


class RuleSettings(NamedTuple):
    """The settings of an instruction file."""

    always_apply: bool = False
    # As they were written. One that starts with `!` is an exception.
    patterns: tuple[str, ...] = ()
    description: str = ""


def split_settings(text: str) -> tuple[RuleSettings, str]:
    """Return a file's settings, and its text with their lines blank."""
    match = FRONT_MATTER.match(text)
    values = _read_values(match["yaml"]) if match else {}
    if not (match and values):
        return RuleSettings(), text
    listed = "\n".join(values.get(name, "") for name in _PATTERN_SETTINGS)
    always_apply = _COMMENT.sub("", values.get("alwaysapply", "")).strip(" \t\n\"'")
    settings = RuleSettings(
        always_apply=always_apply.lower() in ("true", "yes"),
        patterns=tuple(dict.fromkeys(_split_patterns(listed))),
        description=" ".join(values.get("description", "").split()).strip("\"'"),
    )
    return settings, "\n" * match[0].count("\n") + text[match.end() :]


def make_root_patterns(patterns: tuple[str, ...], folder: str) -> list[str]:
    """Return the globs, from the repository's root, for the patterns of a rule in `folder`.

    The result is empty if the rule is for every file. Exceptions are left out: a rule's heading
    names them.
    """
    globs = [glob for pattern in patterns if pattern[0] != "!" for glob in _make_globs(pattern)]
    if not globs or any(glob in _EVERY_FILE for glob in globs):
        return [f"{folder}**"] if folder else []
    # People write a nested rule's patterns from its own folder, or from the root.
    return list(dict.fromkeys(folder + glob.removeprefix(folder) for glob in globs))


def _read_values(front_matter: str) -> dict[str, str]:
    """Return each setting's text. Text between two horizontal rules has no settings."""
    values: dict[str, list[str]] = {}
    lines: list[str] | None = None
    for line in front_matter.split("\n"):
        if setting := _SETTING.fullmatch(line if values else line.lstrip()):
            name = re.sub("[-_]", "", setting["name"].lower())
            lines = values[name] = [_BLOCK_SIGN.sub("", setting["value"])]
        elif lines is not None:
            lines.append(line)
        elif _COMMENT.sub("", line).strip():
            return {}
    return {name: "\n".join(lines) for name, lines in values.items()}


def _split_patterns(listed: str) -> list[str]:
    """Split a YAML list of either style, or a text with commas, into patterns."""
    patterns = []
    for item in _LISTED.findall(_COMMENT.sub("", listed)):
        for written in _split_at_spaces(item.strip().removeprefix("- ")):
            pattern = _strip_brackets(written.strip()).strip(" \t\"'`“”")
            if pattern.lower() not in _NO_VALUE:
                patterns.append(re.sub(r"\\+", "/", re.sub(r"\\+(?=[\[\]()])", "", pattern)))
    return patterns


def _split_at_spaces(item: str) -> list[str]:
    """Split `*.ts *.tsx`, but neither `my docs/*.md` nor `*.{ts, tsx}`."""
    item = re.sub(r",\s+", ",", item)
    words = item.split()
    return words if all("*" in word for word in words) else [item]


def _strip_brackets(item: str) -> str:
    """Remove the brackets of a list, but not those of a folder such as `[slug]`."""
    if item.startswith("[") and item.endswith("]"):
        return item[1:-1]
    if item.count("[") > item.count("]"):
        return item.removeprefix("[")
    if item.count("]") > item.count("["):
        return item.removesuffix("]")
    return item


def _make_globs(pattern: str) -> list[str]:
    """Spell out what a pattern means to the clients, which read it much as git reads .gitignore."""
    if "/" not in pattern.rstrip("/") and pattern not in ("**", ".", "./", "/"):
        pattern = f"**/{pattern}"
    pattern = re.sub(r"\*\*(?=\.)", "**/*", pattern.removeprefix("./").lstrip("/"))
    pattern = pattern.replace("**/**", "**")
    if pattern in ("", "."):
        return ["**"]
    if pattern.endswith("/"):
        return [f"{pattern}**"]
    could_be_folder = not re.search(r"[*.]", pattern.rpartition("/")[2].lstrip("."))
    return [pattern, f"{pattern}/**"] if could_be_folder else [pattern]
