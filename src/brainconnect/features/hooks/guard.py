"""Has the client ask the person before an agent runs a reviewer's command in the shell.

It prevents accidents, and is not a security boundary: an agent with a shell can get around it. It
runs before every shell command, so it imports little.
"""

from itertools import pairwise
from typing import Any

_PROGRAM = "brainconnect"
# The commands that only read, propose or advise. Any other needs the person, so a new command does
# too until it is listed here.
_SAFE_COMMANDS = set(
    "answer ask brief capture completion consolidate curate decay digest doctor feedback "
    "file-claims health history hook import ingest ingest-sessions learn lint pr-verify recall "
    "receipts render search statusline verify websearch whoami writeups".split()
)
_SAFE_SUBCOMMANDS = {
    "claims": "list show",
    "concept": "create get list update",
    "contact": "add list show",
    "context": "query",
    "contradiction": "list",
    "decision": "add list",
    "edge": "create get list update",
    "escalation": "list",
    "graph": "concepts edges neighbors summary viz",
    "lane": "list note scratch show start wrap",
    "lens": "export list show stats",
    "mcp": "info serve",
    "pending": "list show",
    "preferences": "list starter",
    "projects": "list scan show",
    "rivals": "list",
    "rule": "get list query",
    "scope": "list",
    "skill": "list show",
    "source": "list read show",
    "triage": "advise advise-contradiction list next",
}
# These make even a safe command a reviewer's.
_REVIEWER_OPTIONS = {
    "--accept",
    "--apply",
    "--open",
    "--promote",
    "--refile",
    "--release",
    "--review",
}
_COMMANDS_WITH_DRY_RUN = ("gate", "import", "setup")
# Those commands' other options that take no value.
_FLAGS = ("--json", "--promote", "--remove")


def check_tool_call(payload: dict[str, Any], reviewer_tools: tuple[str, ...] = ()) -> str | None:
    """Return why a tool call needs the person, or None to leave it to the client's own rules.

    `reviewer_tools` has the client's names for our MCP tools that decide.
    """
    tool_input = payload.get("tool_input", payload)
    script = tool_input.get("command") if isinstance(tool_input, dict) else None
    if payload.get("tool_name") in reviewer_tools:
        action = payload["tool_name"]
    else:
        action = _find_reviewer_command(script) if isinstance(script, str) else None
    if action is None:
        return None
    return f"`{action}` can change what the memory trusts or holds, which a person decides."


def _find_reviewer_command(script: str) -> str | None:
    """Return the first command in a shell script that needs a person, if there is one."""
    if _PROGRAM not in script.lower():
        return None
    # Most commands do not name us, and need not wait for the shell's parser to load.
    from brainconnect.features.hooks.invocations import find_invocations

    try:
        for arguments in find_invocations(script):
            if command := _describe_if_unsafe(arguments):
                return command
    except RecursionError:
        # The script is nested too deeply to read, so it is not known to be safe.
        return _PROGRAM
    return None


def _describe_if_unsafe(arguments: list[str]) -> str | None:
    """Return the words that make an invocation a reviewer's, or None if it is safe."""
    words = _remove_home_option(arguments)
    options = [word for word in words if word.startswith("-")]
    positionals = [word for word in words if not word.startswith("-")]
    if not words or (options and options[0] in ("--help", "-h", "--version")):
        return None
    command = positionals[0] if positionals else ""
    if command in _COMMANDS_WITH_DRY_RUN and _is_dry_run(words):
        return None

    subcommand = ""
    is_safe = command in _SAFE_COMMANDS
    if command in _SAFE_SUBCOMMANDS:
        subcommand = positionals[1] if len(positionals) > 1 else ""
        is_safe = not subcommand or subcommand in _SAFE_SUBCOMMANDS[command].split()
    option_names = {option.partition("=")[0] for option in options}
    reviewer_options = sorted(option_names & _REVIEWER_OPTIONS)
    if command == "import" and not _names_a_path(words):
        # It asks whether to trust the repository's files, and an agent's terminal can answer.
        is_safe = False
    if command == "hook" and any(word == "user-prompt-submit" or "$" in word for word in words):
        # It would take the agent's words for the person's.
        is_safe = False
    if is_safe and not reviewer_options:
        return None

    parts = [_PROGRAM, command, subcommand, *reviewer_options]
    description = " ".join(part for part in parts if part)
    # The agent wrote these words, and the person is about to be shown them.
    return "".join(char for char in description if char.isprintable())[:80]


def _remove_home_option(arguments: list[str]) -> list[str]:
    """Drop `--home` and its value, which would otherwise be taken for the command."""
    kept = []
    previous = ""
    for word in arguments:
        if previous != "--home" and word.partition("=")[0] != "--home":
            kept.append(word)
        previous = word
    return kept


def _names_a_path(words: list[str]) -> bool:
    """Return whether `import` is certain to be given a path. A variable may be empty."""
    after_command = words[words.index("import") :]
    return any(
        not word.startswith(("-", "$", "`"))
        and (not previous.startswith("-") or "=" in previous or previous in (*_FLAGS, "--"))
        for previous, word in pairwise(after_command)
    )


def _is_dry_run(words: list[str]) -> bool:
    """Return whether `--dry-run` is there, and is certain to be read as an option."""
    if "--dry-run" not in words or "--" in words:
        return False
    # After another option it could be that option's value, unless that one takes none.
    previous = words[words.index("--dry-run") - 1]
    return not previous.startswith("-") or previous in _FLAGS
