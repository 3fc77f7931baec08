"""The operations that an application needs for each of its users.

Each imports the rest of this package when it is called, since that loads other features.
"""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from brainconnect.core.model import times
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import parse_label
from brainconnect.core.operations.arguments import Many
from brainconnect.core.operations.operation import Arguments, CallNext, operation
from brainconnect.core.operations.session import Session
from brainconnect.features.users.records import (
    MessagesAdded,
    ProposedStatement,
    UserErased,
    UserExport,
)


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
) -> MessagesAdded:
    """Store what a user and an assistant said as episodes, each once, and propose what is durable.

    A message has a `role` and a `content`, which is text or a list of parts, and may have an `id`
    and a time, `at`. Other roles, and parts that are not text, are left out. Adding a
    `conversation` again adds only what is new. Other words under a known `id` are an edit.
    """
    from brainconnect.features.transcripts.proposals import store_turns
    from brainconnect.features.users.messages import make_turns, read_messages
    from brainconnect.features.users.resending import Conversation

    scope = session.actor.require_scope(session.default_scope)
    name = parse_label(conversation, "conversation") or "default"
    known = Conversation(session.actor, scope, name)
    turns = make_turns(session.ledger.store, read_messages(messages), known)
    added = store_turns(session, turns, scope, dry_run=False)
    if known.edits:
        with session.ledger.writing(session.actor) as journal:
            known.retract_edited(journal)
    fields = asdict(added)
    fields["proposals"] = tuple(ProposedStatement(**each) for each in fields["proposals"])
    return MessagesAdded(**fields)


@operation("review", "reads")
def export_user(session: Session) -> UserExport:
    """Return every entry of a user, in any status, with its sources, history and feedback.

    Call it on the view from `for_user`. Each entry has the form of a line of `export`.
    """
    from brainconnect.features.users.export import read_user

    _require_view(session, "export_user")
    with session.ledger.store.read() as tx:
        return read_user(tx, session.actor.own_scope)


@operation("review", "upkeep")
def erase_user(session: Session, *, scrub: bool = True) -> UserErased:
    """Erase all that is held on a user. This cannot be undone.

    Call it on the view from `for_user`. It ends by rewriting the database, to clear the freed
    space, which takes time in a large ledger. To erase many users, give `scrub=False` for all but
    the last: no call can then read their text, but it stays on the disk until that one.
    """
    from brainconnect.features.users import erasure

    _require_view(session, "erase_user")
    if not isinstance(scrub, bool):
        raise InvalidRequest("`scrub` must be true or false.")
    # Buffered lines may name the user's entries.
    session.audit_log.flush()
    return erasure.erase_user(session.ledger, session.actor, session.settings.home, scrub=scrub)


def _require_view(session: Session, name: str) -> None:
    if not session.actor.is_app_user:
        raise InvalidRequest(f"Say which user, as in `brain.for_user(ID).{name}()`.")
