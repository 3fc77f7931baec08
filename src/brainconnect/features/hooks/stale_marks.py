"""Marks the facts in a hook's text whose code has changed."""

from typing import Any

from brainconnect.core.operations.anchors import Run, stale_reasons
from brainconnect.core.operations.session import Session
from brainconnect.core.operations.stale_marks import with_file_found
from brainconnect.features.hooks.records import Reminder


def marking_reminder(session: Session, arguments: dict[str, Any], run: Run) -> Reminder:
    from brainconnect.features.hooks.format import with_stale_marks

    reminder: Reminder = run(with_file_found(session, arguments, "path"))
    return with_stale_marks(reminder, stale_reasons(session, reminder.anchored))
