"""The `propose_wish` operation, which the prompt hook calls."""

from functools import partial

from brainconnect.core.ledger import drafts, wishes
from brainconnect.core.ledger.propose import own_words_source, submit
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.operations.arguments import Scopes
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.propose import clean_origin
from brainconnect.core.operations.session import Session, parse_given_scopes
from brainconnect.features.wishes.records import ProposedWish


@operation("propose", "writes")
def propose_wish(
    session: Session,
    sentence: str,
    *,
    kind: str = "preference",
    is_personal: bool = False,
    scopes: Scopes = None,
    client: str = "python",
) -> ProposedWish:
    """Propose what a person typed to be remembered. Hooks give it back to them until it is decided.

    An opening such as "Remember that" is taken off, and a source keeps the exact words.
    It goes to their own `user:` scope if it `is_personal`, or was typed outside any repository.
    No MCP tool calls this, so that an agent's words are not taken for the person's.
    """
    from brainconnect.features.wishes.asking import to_statement  # Slow to load: its patterns.

    actor = session.actor
    scope, *_ = parse_given_scopes(session, scopes) or (session.default_scope,)
    client = clean_origin(client) or "unknown"
    make_draft = partial(
        drafts.make_draft,
        scopes=[actor.own_scope if is_personal or scope == GLOBAL else scope],
        proposed_by=client,
        proposed_by_type="human",
        kind=kind,
    )
    typed = make_draft(sentence)
    draft = make_draft(to_statement(sentence.strip()))
    is_shortened = draft.fields["text"] != typed.fields["text"]
    with session.ledger.writing(actor) as journal:
        evidence = [own_words_source(journal, typed, wishes.WORDS_ORIGIN)] if is_shortened else []
        entry = submit(
            journal, draft, evidence, own_copy=True, most_pending=session.most_pending
        ).entry
        if entry.status == "pending":
            wishes.mark_as_typed(journal, entry)
    return ProposedWish(
        id=entry.ref,
        text=draft.fields["text"],
        status=entry.status,
        scope=entry.scope,
        quarantined=entry.withheld,
    )
