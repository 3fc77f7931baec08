"""How a conversation's turns are written as episodes, and read back. These are stored formats.

A turn is `User: …`, `Assistant: …` or `Tool: …`. A tool's turn is a file that was edited, or the
error of a command that failed. A conversation's turns share the thread `HARNESS:SESSION`.
"""

from typing import Literal, get_args

Speaker = Literal["user", "assistant", "tool"]
# The program that held the conversation. The last two are the chat sites, by their exports.
Harness = Literal[
    "application",
    "claude-code",
    "codex",
    "gemini-cli",
    "copilot-cli",
    "opencode",
    "chatgpt",
    "claude",
]

EDITED = "Edited "
FAILED = "Failed with "


def strip_speaker(episode_text: str) -> str:
    """Return an episode's text without its opening, such as "User: "."""
    return episode_text.partition(": ")[2]


def is_conversation(thread: str | None) -> bool:
    """Return whether a thread is a conversation's, and not a lane or an imported row's."""
    return (thread or "").partition(":")[0] in get_args(Harness)
