"""Claude Code."""

import json
import os
from contextlib import suppress
from pathlib import Path

from brainconnect.features.hooks.clients.description import (
    CONFIG_SCOPES,
    USUAL_EVENTS,
    Client,
    ConfigScope,
    HookFormat,
    Instructions,
    Layout,
    ServerFormat,
    Tools,
    locate_folder,
)

_OWN_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
INSTRUCTION_FILES = (*_OWN_FILES, ".claude/rules/**/*.md")
_TOOLS = Tools()


def _find_folder() -> Path:
    return locate_folder("CLAUDE_CONFIG_DIR", "~/.claude")


def _lay_out(scope: ConfigScope, project: Path) -> Layout:
    servers = locate_folder("CLAUDE_CONFIG_DIR", "~") / ".claude.json"
    servers_keys: tuple[str, ...] = ("mcpServers",)
    settings = [_find_folder() / "settings.json"]
    next_step = "Start a new Claude Code session."
    if scope == "project":
        servers = project / ".mcp.json"
        settings.append(project / ".claude" / "settings.json")
        next_step = "Start a new Claude Code session, and approve the project's server."
    elif scope == "local":
        servers_keys = ("projects", _find_main_checkout(project).as_posix(), "mcpServers")
        settings.append(project / ".claude" / "settings.json")
        settings.append(project / ".claude" / "settings.local.json")
    return Layout(
        servers=servers,
        servers_keys=servers_keys,
        hooks=settings[-1],
        settings=tuple(settings),
        is_read_by_copilot=scope != "user",
        next_step=next_step,
    )


def _find_main_checkout(project: Path) -> Path:
    """Return a linked worktree's main checkout, under which Claude Code files its servers."""
    git_file = project / ".git"
    if not git_file.is_file():
        return project
    # In a worktree it reads "gitdir: CHECKOUT/.git/worktrees/NAME".
    git_folder = project / os.fsdecode(git_file.read_bytes()).removeprefix("gitdir:").strip()
    is_worktree = git_folder.parent.name == "worktrees" and git_folder.parent.parent.name == ".git"
    return git_folder.parents[2].resolve() if is_worktree else project


def _add_agents_md(files: list[Path], folders: list[Path]) -> list[Path]:
    """Add AGENTS.md if it is loaded. A nested one is only when the agent reads in its folder."""
    if not _loads_agents_md(folders[0]):
        return files
    return [*files, *(folder / "AGENTS.md" for folder in folders)]


def _loads_agents_md(start: Path) -> bool:
    """Return whether Claude Code loads AGENTS.md. By default it does if there is no CLAUDE.md."""
    own_folder = _find_folder()
    mode = "claude-md-or-agents-md"
    with suppress(OSError, ValueError, LookupError, TypeError):
        settings = json.loads((own_folder / "settings.json").read_bytes())
        mode = settings["pluginConfigs"]["agents-md@builtin"]["options"]["instructionFiles"]
    if mode != "claude-md-or-agents-md":
        return mode == "claude-md-and-agents-md"
    candidates = (folder / name for folder in (start, *start.parents) for name in _OWN_FILES)
    return all(file.parent == own_folder for file in filter(os.path.isfile, candidates))


CLIENT = Client(
    name="claude-code",
    title="Claude Code",
    program="claude",
    find_folder=_find_folder,
    scopes=CONFIG_SCOPES,
    lay_out=_lay_out,
    server=ServerFormat(fields={"type": "stdio"}),
    hooks=HookFormat(
        events=USUAL_EVENTS | {"PostToolUseFailure": "post-tool-use-failure"},
        matchers={
            "pre-tool-use": (*_TOOLS.shell, *_TOOLS.editing),
            "post-tool-use-failure": _TOOLS.shell,
        },
        also_run_by=("cursor", "copilot-cli", "codex", "vscode"),
        shows_notices=True,
    ),
    tools=_TOOLS,
    instructions=Instructions(
        at_start=INSTRUCTION_FILES,
        nested=INSTRUCTION_FILES,
        personal=("CLAUDE.md", "rules/**/*.md"),
        follows_includes=True,
        start_variable="CLAUDE_PROJECT_DIR",
        adjust=_add_agents_md,
    ),
    find_logs=lambda: _find_folder().glob("projects/*/*.jsonl"),
    loads_skills=True,
)
