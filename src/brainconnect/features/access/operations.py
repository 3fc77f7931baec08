"""The operations that manage tokens, and that read the logs of calls and recalls."""

from brainconnect.core.ledger import access, drafts
from brainconnect.core.ledger import tokens as token_store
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

# What the audit log names in place of an operation, for a request that calls none.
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

    With a `toolset`, MCP offers it that set of tools. With a `person`, it shares that
    person's `user:` scope, and its conversations are theirs. The role `application` can only act
    for its own users, with `for_user`.
    """
    name = token_store.check_name(name)
    token_role = text.parse_choice(role, "role", TOKEN_ROLES)
    expires_at = _parse_expiry(expires)
    holder = Actor(
        name,
        token_role,
        _parse_token_scopes(scopes),
        toolset=_parse_toolset(toolset),
        person=_parse_person(person),
    )
    with session.ledger.writing(session.actor) as journal:
        return token_store.create_token(journal, holder, expires_at)


@operation("administer", "reads")
def tokens(session: Session) -> list[Token]:
    """List every token, without its secret."""
    with session.ledger.store.read() as tx:
        return token_store.list_tokens(tx)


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
    name = token_store.check_name(name)
    expires_at = _parse_expiry(expires)
    with session.ledger.writing(session.actor) as journal:
        return token_store.rotate_token(
            journal,
            name,
            expires_at,
            toolset=_parse_toolset(toolset),
            person=_parse_person(person),
            keep_expiry=expires is None,
        )


@operation("administer", "writes")
def revoke_token(session: Session, name: str) -> Token:
    """Stop a token from working, at once and on every server."""
    with session.ledger.writing(session.actor) as journal:
        return token_store.revoke_token(journal, token_store.check_name(name))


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
    oldest_kept = times.days_ago(session.settings.audit.retention_days)
    start = max(_parse_since(since), oldest_kept)
    actor = text.parse_label(actor, "actor")
    if operation is not None:
        operation = text.parse_choice(operation, "operation", (*sorted(OPERATIONS), *_OTHER_ROUTES))
    if outcome is not None:
        outcome = text.parse_choice(outcome, "outcome", _OUTCOMES)
    limit = min(require_count(limit, "limit", None), NO_LIMIT)

    # The latest lines may still be in memory.
    session.audit_log.flush()
    with session.ledger.store.read() as tx:
        rows = tx.rows(
            "newest_calls",
            since=times.to_microseconds(start),
            actor=actor,
            operation=operation,
            outcome=outcome,
            limit=limit,
        )
    return [
        Call(
            at=times.from_microseconds(microsecond),
            actor=caller,
            role=role,
            via=via,
            operation=called,
            arguments=tuple(arguments.split()),
            outcome=result,
            duration_ms=duration_us / 1_000,
        )
        for microsecond, caller, role, via, called, arguments, result, duration_us in rows
    ]


@operation("review", "reads")
def exposure(session: Session, ref: refs.Ref, *, since: times.When | None = None) -> list[Exposure]:
    """List who was given an entry and when, latest first: those to tell if it was wrong."""
    session.audit_log.flush()
    with session.ledger.store.read() as tx:
        entry = access.get_entry(tx, session.actor, ref)
        rows = tx.rows("exposures_of", entry_id=entry.id, since=_parse_since(since))
    return [
        Exposure(actor=actor, client=client, day=day, times=count, first_at=first, last_at=last)
        for actor, client, day, count, first, last in rows
    ]


def _parse_token_scopes(scopes: Scopes) -> tuple[str, ...]:
    """Check the scopes that a token is limited to, and drop repeats."""
    parsed = tuple(dict.fromkeys(drafts.parse_storable_scope(scope) for scope in as_list(scopes)))
    if any("," in scope or scope.endswith("*") for scope in parsed):
        raise InvalidRequest("Scopes have no wildcards or lists; name them one by one.")
    if len(parsed) > limits.LABELS:
        raise InvalidRequest(f"A token takes at most {limits.LABELS} scopes; give fewer.")
    return parsed


def _parse_toolset(name: str | None) -> Toolset | None:
    return None if name is None else text.parse_choice(name, "toolset", TOOLSETS)


def _parse_person(name: str | None) -> str | None:
    return None if name is None else token_store.check_name(name, "person")


def _parse_since(since: times.When | None) -> str:
    """Return a timestamp in the past. With none given it is empty, which sorts before them all."""
    return times.parse_relative(since, "start", direction=-1) or ""


def _parse_expiry(expires: times.When | None) -> str | None:
    """Return a timestamp in the future, or None for a token that does not expire."""
    if expires is None or str(expires).strip().lower() == "never":
        return None
    expires_at = times.parse_relative(expires, "expiry", direction=1)
    if expires_at is None or expires_at <= times.now():
        raise InvalidRequest("The expiry is not in the future; give a later date, or as in 90d.")
    return expires_at
