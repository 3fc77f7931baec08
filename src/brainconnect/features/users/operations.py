"""The operations that an application needs for each of its users.

Each imports the rest of this package when it is called, since that loads other features.
"""

from collections.abc import Mapping
from typing import Any

from brainconnect.core.model import times
from brainconnect.core.model.text import parse_label
from brainconnect.core.operations.arguments import Many
from brainconnect.core.operations.operation import Arguments, CallNext, operation
from brainconnect.core.operations.session import Session
from brainconnect.features.transcripts.records import TurnsAdded


def _send_only_text(session: Session, arguments: Arguments, call_next: CallNext) -> Any:
    """Drop images and tools' results before they travel, and read times in the caller's zone."""
    from brainconnect.features.users.messages import read_messages

    messages = [
        message._replace(at=message.at and times.assume_local_zone(message.at))._asdict()
        for message in read_messages(arguments["messages"])
    ]
    return call_next(arguments | {"messages": messages})


@operation("propose", "upkeep", at_client=_send_only_text)
def add_messages(
    session: Session, messages: Many[Mapping[str, Any]], *, conversation: str | None = None
) -> TurnsAdded:
    """Store what a user and an assistant said as episodes, each once, and propose what is durable.

    A message has a `role` and a `content`, which is text or a list of parts, and may have an `id`
    and a time, `at`. Other roles, and parts that are not text, are left out. Adding a
    `conversation` again adds only what is new.
    """
    from brainconnect.features.transcripts.proposals import store_turns
    from brainconnect.features.users.messages import make_turns, read_messages

    scope = session.actor.require_scope(session.default_scope)
    name = parse_label(conversation, "conversation") or "default"
    turns = make_turns(read_messages(messages), name, session.actor.name, scope)
    return store_turns(session, turns, scope, dry_run=False)
