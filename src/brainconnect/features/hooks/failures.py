"""Tells the agent what came of an error the last time, when a command fails with it again.

Codex and Cursor run this after every command. So it first looks at the output alone, then whether
any conversation is kept, and only then loads the operations.
"""

import json
import re
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from brainconnect.features.history.error_lines import find_error_lines, make_signature

# A command that only shows files. An error in its output is not its own.
_READS_FILES = re.compile(
    r"\s*(?:cat|sed|rg|grep|head|tail|nl|git (?:show|log|diff|grep)|brainconnect)\b[^&;\n]*$"
)


def describe_earlier_error(payload: dict[str, Any]) -> str:
    """Return a few lines on an earlier conversation that met this command's error, or nothing."""
    errors = _find_errors(payload)
    if not errors:
        return ""
    from brainconnect.core import config
    from brainconnect.core.config import locations
    from brainconnect.features.hooks.conversation import Conversation

    settings = config.load(None, None)
    server_url = locations.find_server_url()
    # A server is sent errors only by someone who sends it their conversations anyway.
    if not (settings.hooks.capture if server_url else _has_conversations(settings.database)):
        return ""
    conversation = Conversation(settings.home, server_url or str(settings.database), payload)
    is_new = [conversation.claim_error(make_signature(error)) for error in errors]
    new_errors = [error for error, new in zip(errors, is_new, strict=True) if new]
    return _look_up(new_errors, conversation.session_id, Path(payload["cwd"])) if new_errors else ""


def _find_errors(payload: dict[str, Any]) -> list[str]:
    if payload.get("is_interrupt"):
        return []
    if "error" in payload:
        return find_error_lines(str(payload["error"]), is_failure=True)
    # Cursor gives the result as JSON in a string.
    with suppress(ValueError, TypeError):
        result = dict(json.loads(payload.get("tool_output") or ""))
        output = "\n".join(str(result.get(name, "")) for name in ("output", "stdout", "stderr"))
        return find_error_lines(output, is_failure=True) if result.get("exitCode") else []
    # Codex gives only the output, whatever the exit status was.
    response, arguments = payload.get("tool_response"), payload.get("tool_input")
    command = arguments.get("command") if isinstance(arguments, dict) else ""
    if not isinstance(response, str) or _READS_FILES.match(str(command)):
        return []
    return find_error_lines(response, is_failure=False)


def _has_conversations(database: Path | str) -> bool:
    from brainconnect.core.store.opening import open_store
    from brainconnect.features.hooks import ledger_status

    if not ledger_status.has_ledger(database) or ledger_status.needs_upgrade(database):
        return False
    with closing(open_store(database)) as store, store.read() as tx:
        return bool(tx.rows("any_episode"))


def _look_up(errors: list[str], session_id: str, folder: Path) -> str:
    from brainconnect.core.operations.session import Session, set_interface
    from brainconnect.features.history.lines import format_earlier_error
    from brainconnect.features.history.operations import earlier_error
    from brainconnect.features.hooks.records import CLOSING_TAG, OPENING_TAG
    from brainconnect.features.hooks.reminder_builder import to_safe_line

    with set_interface("hook", Session(role="readonly")) as session:
        session.working_folder = session.default_folder = folder
        earlier = earlier_error(session, "\n".join(errors), besides=session_id)
    if earlier is None:
        return ""
    return "\n".join([OPENING_TAG, *map(to_safe_line, format_earlier_error(earlier)), CLOSING_TAG])
