"""The operations behind the hooks: what an agent is told without asking.

The start hook and the prompt hook each run in a process of their own, so each operation imports
the module that builds its text, and the other hook does not load it.
"""

from brainconnect.core.ledger.recall import make_selection
from brainconnect.core.model import limits, refs, text
from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.model.profiles import DEFAULT_PROFILE, PROFILES
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.anchors import normalise_path
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.checkout_wrappers import find_stale_reasons, resolve_file_argument
from brainconnect.core.operations.operation import Arguments, CallNext, operation
from brainconnect.core.operations.session import (
    Session,
    make_recall_logger,
    scopes_to_read,
    set_interface,
)
from brainconnect.features.hooks.ledger_status import count_needed, count_projects, count_waiting
from brainconnect.features.hooks.records import Glance, Reminder
from brainconnect.features.hooks.reminder_builder import add_stale_marks
from brainconnect.features.hooks.rule_list import Known


def _mark_stale_facts(session: Session, arguments: Arguments, call_next: CallNext) -> Reminder:
    """Mark the facts in a reminder whose code has changed in the caller's checkout."""
    reminder: Reminder = call_next(resolve_file_argument(session, arguments, "path"))
    return add_stale_marks(reminder, find_stale_reasons(session, reminder.anchored))


@operation("read", "reads", at_client=_mark_stale_facts)
def briefing(
    session: Session,
    *,
    scopes: Scopes = None,
    budget: int = 1_500,
    besides: Many[refs.Ref] | None = None,
    besides_files: Many[str] | None = None,
    client: str = "python",
) -> Reminder:
    """Preferences, constraints, decisions, known failures, rules and the last hand-off, as text.

    `budget` is in tokens. `besides` names entries that the agent has already, and `besides_files`
    the documents that it has, by their paths from the repository's root.
    """
    from brainconnect.features.hooks.brief import build_brief

    budget = require_count(budget, "budget", None)
    known = _parse_known(besides, besides_files)
    selection = _select_statements(session, scopes)
    with session.ledger.store.read() as tx:
        reminder = build_brief(tx, session.actor, selection, budget, known)
    log_recall = make_recall_logger(session, client)
    log_recall(reminder.ids)
    return reminder


@operation("read", "reads", at_client=_mark_stale_facts)
def remind(
    session: Session,
    prompt: str,
    *,
    scopes: Scopes = None,
    budget: int = 400,
    besides: Many[refs.Ref] | None = None,
    besides_files: Many[str] | None = None,
    client: str = "python",
    conversation: str = "",
    named: Many[refs.Ref] | None = None,
) -> Reminder:
    """The trusted facts and your own words that strongly match a prompt, as text. Usually none.

    Your proposals that match are only named, unless they are among those `named` already. Nothing
    is quoted from `conversation`, which is the client's id of the present one.
    """
    from brainconnect.features.hooks.prompt_matches import build_prompt_reminder

    budget = require_count(budget, "budget", None)
    known = _parse_known(besides, besides_files)
    prompt = text.clean_text(prompt, "prompt", limits.ENTRY_BYTES)
    selection = _select_statements(session, scopes)
    reminder = build_prompt_reminder(
        session, prompt, selection, budget, known, conversation, _parse_known(named, None).ids
    )
    log_recall = make_recall_logger(session, client)
    log_recall(reminder.ids)
    return reminder


@operation("read", "reads", at_client=_mark_stale_facts)
def remind_of_file(
    session: Session,
    path: str,
    *,
    scopes: Scopes = None,
    budget: int = 400,
    besides: Many[refs.Ref] | None = None,
    besides_files: Many[str] | None = None,
    client: str = "python",
) -> Reminder:
    """The rules for a file, and the trusted facts that are anchored to it or name it, as text."""
    from brainconnect.features.hooks.related_facts import build_file_reminder

    budget = require_count(budget, "budget", None)
    known = _parse_known(besides, besides_files)
    path = normalise_path(path)
    selection = _select_statements(session, scopes)
    reminder = build_file_reminder(session, path, selection, budget, known)
    log_recall = make_recall_logger(session, client)
    log_recall(reminder.ids)
    return reminder


@operation("read", "reads")
def glance(session: Session) -> Glance:
    """Count the projects in the index, the proposals that wait, and the decisions needed."""
    scopes = session.actor.visible_scopes
    with session.ledger.store.read() as tx:
        return Glance(
            projects=count_projects(tx, scopes),
            waiting=count_waiting(tx, scopes),
            needed=count_needed(tx, scopes),
        )


def glance_at_server() -> Glance:
    """Ask the configured server for the statusline's counts."""
    with set_interface("hook", Session(role="readonly")) as session:
        return glance(session)


def _select_statements(session: Session, scopes: Scopes) -> Selection:
    """Select what a default recall would, of the kinds that state something."""
    return make_selection(
        session.actor,
        scopes_to_read(session, scopes),
        PROFILES[DEFAULT_PROFILE],
        kinds=STATEMENT_KINDS,
    )


def _parse_known(entry_refs: Many[refs.Ref] | None, files: Many[str] | None) -> Known:
    return Known(
        ids={refs.parse_entry_id(ref) for ref in as_list(entry_refs)},
        files={text.clean_text(file, "file", limits.QUERY_BYTES) for file in as_list(files)},
    )
