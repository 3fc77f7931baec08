"""The operations by which a person adds a fact or a document."""

from brainconnect.core.ledger import drafts
from brainconnect.core.model import limits
from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.model.results import Captured
from brainconnect.core.model.scope import Scope
from brainconnect.core.model.text import parse_choice, require_text
from brainconnect.core.operations.arguments import Many
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.propose import drop_reserved_tags, place_draft, propose_draft
from brainconnect.core.operations.session import Session
from brainconnect.features.adding.records import AddedDocument


@operation("propose", "writes")
def add_fact(
    session: Session,
    text: str,
    *,
    scope: str | Scope | None = None,
    kind: str = "fact",
    tags: Many[str] | None = None,
) -> Captured:
    """Propose a fact that you typed, under your own name. A reviewer trusts it with `decide`."""
    kind = parse_choice(kind, "kind", STATEMENT_KINDS)
    placement = place_draft(session, kind, scope, tags, None, None)
    placement["tags"] = drop_reserved_tags(kind, placement["tags"])
    draft = drafts.make_draft(
        require_text(text, "text", limits.ENTRY_BYTES),
        **placement,
        proposed_by=session.actor.name,
        proposed_by_type="human",
    )
    # Only a reviewer could open another author's proposal of the same text.
    return propose_draft(session, draft, "ui", own_copy=not session.actor.may("review"))


@operation("propose", "upkeep")
def add_document(
    session: Session,
    name: str,
    content: str,
    *,
    scope: str | Scope | None = None,
    new_version: bool = False,
) -> AddedDocument:
    """Propose a Markdown or text file, as `import` reads it. `content` is its bytes in base64.

    If the scope has a different file of that name, trusted or your own, it is refused unless it is
    a `new_version` of that. A reviewer trusts it with `decide_documents`, and may also add a table
    or another product's file.
    """
    from brainconnect.features.adding.uploads import import_upload  # Slow to load: Markdown.

    return import_upload(session, name, content, scope, new_version=new_version)
