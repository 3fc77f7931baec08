"""Marks the facts in a hook's text whose code has changed."""

from typing import Any

from brainconnect.core.operations.checkout_wrappers import find_stale_reasons, resolve_file_argument
from brainconnect.core.operations.operation import CallNext
from brainconnect.core.operations.session import Session
from brainconnect.features.hooks.records import Reminder


def marking_reminder(session: Session, arguments: dict[str, Any], run: CallNext) -> Reminder:
    from brainconnect.features.hooks.reminder_builder import with_stale_marks

    reminder: Reminder = run(resolve_file_argument(session, arguments, "path"))
    return with_stale_marks(reminder, find_stale_reasons(session, reminder.anchored))
