"""Who may use the ledger, and who has."""

from brainconnect.core.ledger import access, drafts
from brainconnect.core.ledger.tokens import check_name, list_tokens
from brainconnect.core.ledger.tokens import create_token as create
from brainconnect.core.ledger.tokens import revoke_token as revoke
from brainconnect.core.ledger.tokens import rotate_token as rotate
from brainconnect.core.model import limits, refs, text, times
from brainconnect.core.model.access import Token
from brainconnect.core.model.actor import TOKEN_ROLES, TOOLSETS, Actor, Toolset
from brainconnect.core.model.errors import CODES, InvalidRequest
from brainconnect.core.operations.arguments import Scopes, as_list, require_count
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.core.store.transaction import NO_LIMIT
from brainconnect.features.access.records import Call, Exposure

_OTHER_ROUTES = ("/mcp", "/metrics", "/health", "/openapi.json", "/ui", "/viewer", "nats")
_OUTCOMES = ("ok", *CODES, "error")


@operation("administer", "upkeep")
def create_token(
    session: Session,
    name: str,
    role: str,
    *,
    scopes: Scopes = None,
    expires: times.When | None = None,
    toolset: str | None = None,
    person: str | None = None,
) -> Token:
    """Make a token; its secret is in this result only. `expires` is a date, or as in `90d`.

    With a `toolset`, MCP offers it another product's tools. With a `person`, it shares that
    person's `user:` scope, and its conversations are theirs.
    """
    name, chosen, end = (
        check_name(name),
        text.parse_choice(role, "role", TOKEN_ROLES),
        _end(expires),
    )
    allowed = tuple(dict.fromkeys(drafts.parse_storable_scope(one) for one in as_list(scopes)))
    if any("," in scope or scope.endswith("*") for scope in allowed):
        raise InvalidRequest("Scopes have no wildcards or lists; name them one by one.")
    if len(allowed) > limits.LABELS:
        raise InvalidRequest(f"A token takes at most {limits.LABELS} scopes; give fewer.")
    holder = Actor(name, chosen, allowed, toolset=_toolset(toolset), person=_person(person))
    with session.ledger.writing(session.actor) as journal:
        return create(journal, holder, end)


@operation("administer", "reads")
def tokens(session: Session) -> list[Token]:
    """List every token, without its secret."""
    with session.ledger.store.read() as tx:
        return list_tokens(tx)


@operation("administer", "upkeep")
def rotate_token(
    session: Session,
    name: str,
    *,
    expires: times.When | None = None,
    toolset: str | None = None,
    person: str | None = None,
) -> Token:
    """Give a token a new secret. The old one stops working at once."""
    name, end = check_name(name), _end(expires)
    with session.ledger.writing(session.actor) as journal:
        return rotate(
            journal,
            name,
            end,
            toolset=_toolset(toolset),
            person=_person(person),
            keep_expiry=expires is None,
        )


@operation("administer", "writes")
def revoke_token(session: Session, name: str) -> Token:
    """Stop a token from working, at once and on every server."""
    with session.ledger.writing(session.actor) as journal:
        return revoke(journal, check_name(name))


@operation("administer", "reads")
def audit(
    session: Session,
    *,
    actor: str | None = None,
    operation: str | None = None,
    outcome: str | None = None,
    since: times.When | None = None,
    limit: int = 50,
) -> list[Call]:
    """List who called what, newest first. `since` is a date, or as in `12h`."""
    start = max(_start(since), times.days_ago(session.settings.audit.retention_days))
    audited = (*sorted(OPERATIONS), *_OTHER_ROUTES)
    filters = {
        "actor": text.parse_label(actor, "actor"),
        "operation": None
        if operation is None
        else text.parse_choice(operation, "operation", audited),
        "outcome": None if outcome is None else text.parse_choice(outcome, "outcome", _OUTCOMES),
        "limit": min(require_count(limit, "limit", None), NO_LIMIT),
    }
    session.audit_log.flush()
    with session.ledger.store.read() as tx:
        rows = tx.rows("newest_calls", since=times.to_microseconds(start), **filters)
    return [
        Call(
            at=times.from_microseconds(microsecond),
            actor=caller,
            role=role,
            via=via,
            operation=called,
            arguments=tuple(arguments.split()),
            outcome=result,
            duration_ms=duration / 1_000,
        )
        for microsecond, caller, role, via, called, arguments, result, duration in rows
    ]


@operation("review", "reads")
def exposure(session: Session, ref: refs.Ref, *, since: times.When | None = None) -> list[Exposure]:
    """List who was given an entry and when, latest first: those to tell if it was wrong."""
    session.audit_log.flush()
    with session.ledger.store.read() as tx:
        entry = access.get_entry(tx, session.actor, ref)
        rows = tx.rows("exposures_of", entry_id=entry.id, since=_start(since))
    return [
        Exposure(actor=actor, client=client, day=day, times=n, first_at=first, last_at=last)
        for actor, client, day, n, first, last in rows
    ]


def _toolset(name: str | None) -> Toolset | None:
    return None if name is None else text.parse_choice(name, "toolset", TOOLSETS)


def _person(name: str | None) -> str | None:
    return None if name is None else check_name(name, "person")


def _start(since: times.When | None) -> str:
    return times.parse_relative(since, "start", direction=-1) or ""


def _end(expires: times.When | None) -> str | None:
    if str(expires).strip().lower() == "never":
        return None
    end = times.parse_relative(expires, "expiry", direction=1)
    if expires is not None and (end is None or end <= times.now()):
        raise InvalidRequest("The expiry is not in the future; give a later date, or as in 90d.")
    return end
