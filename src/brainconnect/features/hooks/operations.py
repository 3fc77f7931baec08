"""What hooks tell an agent without being asked."""

from brainconnect.core.ledger.recall import make_selection
from brainconnect.core.model import limits, refs, text
from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.model.profiles import DEFAULT_PROFILE, PROFILES
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.anchors import normalise_path
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, make_recall_logger, scopes_to_read
from brainconnect.features.hooks.ledger_status import counted
from brainconnect.features.hooks.records import Glance, Reminder
from brainconnect.features.hooks.stale_marks import marking_reminder


@operation("read", "reads", marking_reminder)
def briefing(
    session: Session,
    *,
    scopes: Scopes = None,
    budget: int = 1_500,
    besides: Many[refs.Ref] | None = None,
    client: str = "python",
) -> Reminder:
    """Preferences, constraints, decisions, known failures and the last hand-off, as text.

    `budget` is in tokens. `besides` names entries that the agent has already.
    """
    from brainconnect.features.hooks.brief import brief

    budget, given = require_count(budget, "budget", None), _ids(besides)
    with session.ledger.store.read() as tx:
        reminder = brief(tx, session.actor, _statements(session, scopes), budget, given)
    make_recall_logger(session, client)(reminder.ids)
    return reminder


@operation("read", "reads", marking_reminder)
def remind(
    session: Session,
    prompt: str,
    *,
    scopes: Scopes = None,
    budget: int = 400,
    besides: Many[refs.Ref] | None = None,
    client: str = "python",
) -> Reminder:
    """The trusted facts that strongly match a person's prompt, as text. Usually none."""
    from brainconnect.features.hooks.prompt_facts import remind

    budget, given = require_count(budget, "budget", None), _ids(besides)
    prompt = text.clean_text(prompt, "prompt", limits.ENTRY_BYTES)
    reminder = remind(
        session.ledger, session.actor, prompt, _statements(session, scopes), budget, given
    )
    make_recall_logger(session, client)(reminder.ids)
    return reminder


@operation("read", "reads", marking_reminder)
def remind_of_file(
    session: Session,
    path: str,
    *,
    scopes: Scopes = None,
    budget: int = 400,
    besides: Many[refs.Ref] | None = None,
    client: str = "python",
) -> Reminder:
    """The trusted facts that are anchored to a file or name it, as text. Usually none."""
    from brainconnect.features.hooks.file_facts import remind_of_file

    budget, given = require_count(budget, "budget", None), _ids(besides)
    path, selection = normalise_path(path), _statements(session, scopes)
    reminder = remind_of_file(
        session.ledger, session.actor, path, session.default_scope, selection, budget, given
    )
    make_recall_logger(session, client)(reminder.ids)
    return reminder


@operation("read", "reads")
def glance(session: Session) -> Glance:
    """Count the projects in the index, and the proposals that wait for review."""
    return counted(session.ledger.store, session.actor.visible_scopes)


def _statements(session: Session, scopes: Scopes) -> Selection:
    return make_selection(
        session.actor,
        scopes_to_read(session, scopes),
        PROFILES[DEFAULT_PROFILE],
        kinds=STATEMENT_KINDS,
    )


def _ids(given: Many[refs.Ref] | None) -> set[int]:
    return set(map(refs.parse_entry_id, as_list(given)))
