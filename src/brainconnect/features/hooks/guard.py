"""Has the client ask the person before an agent runs a reviewer's command in the shell.

It is a seat belt, not a boundary. It runs before every shell command, so it imports little.
"""

from typing import Any

from brainconnect.features.hooks.invocations import NAME, find_invocations

# What only reads, proposes or advises. Anything else asks, and so does every new command.
_SAFE_COMMANDS = set(
    "answer ask brief capture completion consolidate curate decay digest doctor feedback "
    "file-claims health hook import ingest ingest-sessions learn lint pr-verify recall receipts "
    "render search statusline verify websearch whoami writeups".split()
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
    "rule": "get list query",
    "scope": "list",
    "skill": "list show",
    "source": "list read show",
    "triage": "advise advise-contradiction list next",
}
_DECIDING_OPTIONS = {"--accept", "--apply", "--open", "--promote", "--refile", "--review"}
_HAVE_DRY_RUNS = ("gate", "import", "setup")


def check_tool_call(payload: dict[str, Any]) -> dict[str, Any] | None:
    """What to tell the client about a tool call, or None to leave it to the client's own rules."""
    given = payload.get("tool_input", payload)
    command = given.get("command") if isinstance(given, dict) else None
    if not isinstance(command, str) or not (found := _needing_a_person(command)):
        return None
    reason = f"`{found}` can change what the memory trusts or holds, which a person decides."
    if payload.get("hook_event_name") == "beforeShellExecution":
        return {"permission": "ask", "user_message": reason, "agent_message": reason}
    # Codex, known by its `turn_id`, cannot ask: it would report an error and run the command.
    can_ask = "turn_id" not in payload
    return {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "ask" if can_ask else "deny",
            "permissionDecisionReason": reason + " Ask them to run it." * (not can_ask),
        }
    }


def _needing_a_person(command: str) -> str | None:
    if NAME not in command.lower():
        return None
    try:
        return next(filter(None, map(_unsafe_part, find_invocations(command))), None)
    except RecursionError:
        return NAME


def _unsafe_part(arguments: list[str]) -> str | None:
    """The words of a run that make it a reviewer's, or None if it is safe."""
    words = _without_home(arguments)
    options = [word for word in words if word.startswith("-")]
    names = [word for word in words if not word.startswith("-")]
    if not words or options[:1] in (["--help"], ["-h"], ["--version"]):
        return None
    command, subcommand, *_ = [*names, "", ""]
    if command in _HAVE_DRY_RUNS and _is_dry_run(words):
        return None
    is_group = command in _SAFE_SUBCOMMANDS
    is_safe = command in _SAFE_COMMANDS or (
        is_group and subcommand in ("", *_SAFE_SUBCOMMANDS[command].split())
    )
    deciding = sorted(_DECIDING_OPTIONS.intersection(one.partition("=")[0] for one in options))
    if is_safe and not deciding:
        return None
    named = " ".join(filter(None, [NAME, command, subcommand * is_group, *deciding]))
    return "".join(filter(str.isprintable, named))[:80]


def _without_home(arguments: list[str]) -> list[str]:
    pairs = zip(["", *arguments], arguments, strict=False)
    return [word for before, word in pairs if "--home" not in (before, word.partition("=")[0])]


def _is_dry_run(words: list[str]) -> bool:
    if "--dry-run" not in words or "--" in words:
        return False
    # After another option it could be that option's value.
    before = words[words.index("--dry-run") - 1]
    return not before.startswith("-") or before in ("--json", "--promote", "--remove")
