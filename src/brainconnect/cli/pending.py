"""The `pending` commands, which list the sources and the proposals that wait."""

import click

from brainconnect.cli.filters import queue_filter
from brainconnect.cli.reader_view import show_to_reader
from brainconnect.core.model.entry import STATUSES
from brainconnect.core.model.errors import Forbidden
from brainconnect.core.model.results import Candidate
from brainconnect.core.operations import queue
from brainconnect.core.operations.identity import is_allowed
from brainconnect.core.operations.queue import Where, candidate, pending
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal import cards
from brainconnect.core.terminal.card_lines import format_peers
from brainconnect.core.terminal.command import command_prefix, group_with_default, open_session
from brainconnect.core.terminal.options import status_option
from brainconnect.core.terminal.output import print_lines, print_result, say, warn_if_at_limit


@group_with_default("pending", "brainconnect pending\nbrainconnect pending list")
def pending_group(as_json: bool) -> None:
    """List waiting sources; with `list`, waiting proposals."""
    # The subcommands have no use for the sources' code.
    from brainconnect.features.sources.commands.sources import list_waiting_sources

    list_waiting_sources(as_json)


@pending_group.subcommand("list", "brainconnect pending list --scope repo:acme/api")
@status_option(STATUSES, "pending")
@click.option("--limit", default=50, show_default=True, help="The most rows to list.")
@queue_filter
def list_pending_command(where: Where | None, status: str, limit: int, as_json: bool) -> None:
    """List the proposals that wait for review, oldest first.

    Each comes with the trusted facts that it challenges or duplicates. An imported document is one
    line; with a filter or --json, its passages are listed. An agent's token lists its own.
    """
    # The other subcommands have no use for the code that reads a checkout.
    from brainconnect.cli.review.document_text import list_documents
    from brainconnect.features.documents.operations import waiting_documents

    session = open_session()
    if not is_allowed(session, "review"):
        _list_own_proposals(session, where, status, limit, as_json=as_json)
        return
    is_whole_queue = status == "pending" and where is None
    documents = waiting_documents(session) if is_whole_queue and not as_json else []
    passages = [entry_id for document in documents for entry_id in document.passages]
    proposals = pending(session, where, status=status, limit=limit, besides=passages)
    if documents:
        say(f"In `{command_prefix()} review`, each of these files is one decision:", bold=True)
        list_documents(documents)
    if proposals or not documents:
        print_result(proposals, as_json, _show_candidates)
    if not as_json:
        warn_if_at_limit(len(proposals), limit)


@pending_group.subcommand("show", "brainconnect pending show candidate_7")
@click.argument("ref")
def show_pending_command(ref: str, as_json: bool) -> None:
    """Show one proposal in full.

    It comes with a word diff against the nearest trusted fact.
    """
    session = open_session()
    if not is_allowed(session, "review"):
        show_to_reader(session, ref, as_json=as_json)
        return
    print_result(candidate(session, ref), as_json, cards.show_candidate)
    if not as_json:
        [card] = queue.cards(session, ref)
        print_lines(format_peers(card.twins, card.opponents))


def _list_own_proposals(
    session: Session, where: Where | None, status: str, limit: int, *, as_json: bool
) -> None:
    if where is not None:
        raise Forbidden("`pending list` takes a filter only with a reviewer's token; leave it out.")
    own = queue.proposals(session, status=status, limit=limit)
    print_result(own, as_json, _show_candidates)
    if not as_json:
        say("This token lists only its own proposals; a reviewer's lists everyone's.", dim=True)
        warn_if_at_limit(len(own), limit)


def _show_candidates(proposals: list[Candidate]) -> None:
    for proposal in proposals:
        cards.show_candidate(proposal, brief=True)
    if not proposals:
        say("No proposal matches.")
