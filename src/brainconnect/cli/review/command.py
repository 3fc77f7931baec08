"""Gathers what waits, and shows each card in turn."""

from contextlib import suppress

from brainconnect.cli.filters import queue_filter
from brainconnect.cli.review.documents import review_document
from brainconnect.cli.review.entries import review_entry
from brainconnect.cli.review.rivals import review_rivals
from brainconnect.cli.review.sitting import Sitting, Task
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.rivals import RivalPair
from brainconnect.core.model.scope import parse_scope
from brainconnect.core.operations.arguments import as_list
from brainconnect.core.operations.identity import status
from brainconnect.core.operations.queue import Where, candidate, inbox, queue
from brainconnect.core.operations.rivals import rivals
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal.cards import show_contradiction_count
from brainconnect.core.terminal.command import command, command_prefix, is_interactive, open_session
from brainconnect.core.terminal.keys import read_key
from brainconnect.core.terminal.output import print_result, say
from brainconnect.features.documents.operations import waiting_documents
from brainconnect.features.documents.records import WaitingDocument

_LONG_QUEUE = 50
# In one sitting.
_MOST_RIVALS = 200


@command("review", "brainconnect review --in-scope repo:acme/api")
@queue_filter
def review_command(where: Where | None, as_json: bool) -> None:
    """Review proposals in the terminal, one key for each.

    First come the facts that were reported or have changed, then the proposals that agents have
    needed, then pairs of rivals, then the rest. An imported document is one card. Each decision is
    saved at once, so you can stop at any time. With --json, print the queue's entries and decide
    nothing.
    """
    session = open_session()
    entry_ids = queue(session, where)
    documents = _pick_documents(session, where, entry_ids)
    if as_json:
        lost = [entry_id for document in documents for entry_id in document.removed]
        listed = dict.fromkeys([*lost, *entry_ids])
        print_result([candidate(session, entry_id) for entry_id in listed], True, print)
        return
    needed, rest = _sort_tasks(session, documents, entry_ids)
    needed += _pick_rivals(session, where)
    tasks = [*needed, *rest]
    if not tasks:
        say("Nothing waits for review.")
    elif not is_interactive():
        raise InvalidRequest(
            f"review needs a terminal; use `{command_prefix()} pending list`, "
            "then `promote` or `reject`."
        )
    else:
        if len(tasks) - len(documents) > _LONG_QUEUE:
            commands = f"`{command_prefix()} ui`, or `{command_prefix()} promote --source REF`"
            say(f"To decide many at once, use {commands}.", dim=True)
        _review_all(Sitting(session, needed, rest))
    if still_open := status(session).ledger["contradictions_open"]:
        show_contradiction_count(still_open)


def _sort_tasks(
    session: Session, documents: list[WaitingDocument], entry_ids: list[int]
) -> tuple[list[Task], list[Task]]:
    """Return the needed tasks in the queue's order, and the rest with the documents first."""
    outline = inbox(session)
    needed_ids = {*outline.rechecks, *outline.needed}
    places = {entry_id: place for place, entry_id in enumerate(entry_ids)}

    def find_place(task: int | WaitingDocument) -> int:
        if isinstance(task, int):
            return places[task]
        if task.removed:
            return -1
        # Any other document goes just before where its most needed passage would.
        return min(places.get(each, len(places)) for each in (*task.passages, *task.held))

    in_documents = {entry_id for document in documents for entry_id in document.passages}
    alone = [entry_id for entry_id in entry_ids if entry_id not in in_documents]
    needed: list[int | WaitingDocument] = [document for document in documents if document.need]
    needed += (entry_id for entry_id in alone if entry_id in needed_ids)
    rest: list[Task] = [document for document in documents if not document.need]
    rest += (entry_id for entry_id in alone if entry_id not in needed_ids)
    return [*sorted(needed, key=find_place)], rest


def _pick_documents(
    session: Session, where: Where | None, entry_ids: list[int]
) -> list[WaitingDocument]:
    """Return the waiting documents that a filter picks whole."""
    documents = waiting_documents(session)
    if where is None:
        return documents
    picked_ids = set(entry_ids)
    scopes = [parse_scope(scope) for scope in as_list(where.scopes)]
    # A change that only removes text has no proposal for the other filters to match.
    return [
        document
        for document in documents
        if picked_ids.issuperset(document.passages)
        and (document.passages or document.scope in scopes)
    ]


def _pick_rivals(session: Session, where: Where | None) -> tuple[RivalPair, ...]:
    """Return the pairs of rivals that wait. Of the filters, only that by scope picks any."""
    scopes = where.scopes if where else None
    if where not in (None, Where(scopes=scopes)):
        return ()
    return rivals(session, scopes=scopes, limit=_MOST_RIVALS).pairs


def _review_all(sitting: Sitting) -> None:
    """Review until the queue is empty or the person quits, and print a summary."""
    with suppress(KeyboardInterrupt, EOFError):
        while _review_next(sitting):
            pass
    say(f"\n{sitting.format_summary()}", bold=True)


def _review_next(sitting: Sitting) -> bool:
    """Show the first card, and carry out one action. Return whether to go on."""
    if not sitting.waiting:
        return _offer_last_undo(sitting)
    task = sitting.waiting[0]
    if isinstance(task, WaitingDocument):
        return review_document(sitting, task)
    if isinstance(task, RivalPair):
        return review_rivals(sitting, task)
    return review_entry(sitting, task)


def _offer_last_undo(sitting: Sitting) -> bool:
    """Let the person undo the final decision. Return whether they did."""
    question = "\nThat was the last. [u]ndo, or any key to finish "
    if not sitting.decisions or read_key(question) != "u":
        return False
    sitting.undo()
    return True
