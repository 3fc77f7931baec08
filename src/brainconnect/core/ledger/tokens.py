"""Tokens: made, listed, revoked and recognised. Only their hashes are stored."""

import hashlib
import json
import re
import secrets
from dataclasses import replace

from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model import times
from brainconnect.core.model.access import Token
from brainconnect.core.model.actor import Actor, Role, Toolset
from brainconnect.core.model.errors import InvalidRequest, NotFound, StateConflict, Unauthenticated
from brainconnect.core.model.text import parse_label, quote_start
from brainconnect.core.store.transaction import Transaction

# Who callers are when the ledger has no tokens, or theirs was given to `serve`.
ANONYMOUS = "anonymous"
LAUNCH_NAMES: dict[Role, str] = {"agent": "shared-agent", "reviewer": "shared-reviewer"}

# The safety scan knows this prefix, so a token that is pasted into an entry is masked.
_PREFIX = "bct_"
_NAME = re.compile(r"[^\W_][\w.@-]{0,63}")
_GUARDED = "guarded"


def hash_token(secret: str) -> str:
    # A token has 256 random bits, so there is nothing for a slow hash to protect.
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()


def check_name(value: str, what: str = "token") -> str:
    name = parse_label(value, f"{what}'s name") or ""
    if not _NAME.fullmatch(name) or name.startswith(_PREFIX):
        raise InvalidRequest(
            f"{quote_start(name)} cannot name a {what}; use up to 64 letters, digits and . _ - @, "
            "such as alice or ci-bot."
        )
    return name


def create_token(journal: Journal, holder: Actor, expires_at: str | None) -> Token:
    name = holder.name
    if name in (ANONYMOUS, *LAUNCH_NAMES.values()):
        raise InvalidRequest(f"The server uses the name {name} itself; choose another.")
    if holder.role == "admin" and holder.scopes:
        raise InvalidRequest(
            "An admin can make a token for any scope, so its own takes no scopes; "
            "leave them out, or use the reviewer role."
        )
    for other in list_tokens(journal.tx):
        if other.name.casefold() == name.casefold() and other.status == "active":
            raise StateConflict(
                f"There is already a token named {other.name}; "
                f"`brainconnect token rotate {other.name}` gives it a new secret."
            )
    forbid_anonymous(journal.tx)
    return _issue(journal, "token_created", holder, expires_at)


def rotate_token(
    journal: Journal,
    name: str,
    expires_at: str | None,
    *,
    toolset: Toolset | None,
    person: str | None,
    keep_expiry: bool,
) -> Token:
    old = _named(journal.tx, name)
    if old.status == "revoked":
        raise StateConflict(f"The token {name} is revoked; make a new one with `token create`.")
    if old.status == "expired" and keep_expiry:
        raise StateConflict(f"The token {name} has expired; give it a new end with --expires.")
    holder = Actor(
        name, old.role, old.scopes, toolset=toolset or old.toolset, person=person or old.person
    )
    return _issue(journal, "token_rotated", holder, old.expires_at if keep_expiry else expires_at)


def revoke_token(journal: Journal, name: str) -> Token:
    if journal.tx.run("revoke_token", name=name, now=journal.now):
        journal.append("token_revoked", {"name": name})
    return _named(journal.tx, name)


def list_tokens(tx: Transaction, name: str | None = None) -> list[Token]:
    rows = tx.rows("list_tokens", name=name, vias=["http", "mcp-http", "nats", "ui", "viewer"])
    return [
        Token(
            name=name,
            role=role,
            scopes=tuple(json.loads(scopes)),
            status="revoked" if revoked_at else "expired" if _is_past(ends_at) else "active",
            created_at=created_at,
            created_by=by,
            expires_at=ends_at,
            revoked_at=revoked_at,
            last_used_at=used and times.from_microseconds(used),
            toolset=toolset,
            person=person,
        )
        for name, role, scopes, toolset, person, created_at, by, ends_at, revoked_at, used in rows
    ]


def find_holder(tx: Transaction, token_hash: str) -> Actor | None:
    """Whose token this is. It is read on every call, so that revoking works at once."""
    rows = tx.rows("token_by_hash", hash=token_hash)
    for name, role, scopes, toolset, person, expires_at, revoked_at, siblings in rows:
        if revoked_at or _is_past(expires_at):
            fate = "was revoked" if revoked_at else f"expired at {expires_at}"
            raise Unauthenticated(f"The token {name} {fate}; ask an admin for a new one.", name)
        aliases = tuple(sorted({person or name, *siblings.split()}))
        return Actor(
            name, role, tuple(json.loads(scopes)), toolset=toolset, person=person, aliases=aliases
        )
    return None


def forbid_anonymous(tx: Transaction) -> None:
    """From now on this ledger has no anonymous callers, whatever becomes of its tokens."""
    tx.run("set_meta", name=_GUARDED, value="yes")


def is_anonymous_forbidden(tx: Transaction) -> bool:
    return tx.value("get_meta", name=_GUARDED) is not None


def _issue(journal: Journal, action: str, holder: Actor, expires_at: str | None) -> Token:
    name, role, scopes = holder.name, holder.role, holder.scopes
    person = _person_named(journal.tx, holder.person, name) if holder.person else None
    # Hexadecimal survives a URL, a shell and a double click.
    secret = _PREFIX + secrets.token_hex(32)
    journal.tx.run(
        "put_token",
        name=name,
        hash=hash_token(secret),
        role=role,
        scopes=json.dumps(scopes),
        toolset=holder.toolset,
        person=person,
        created_at=journal.now,
        created_by=journal.actor.name,
        expires_at=expires_at,
    )
    details = {"name": name, "role": role, "scopes": scopes, "expires": expires_at}
    journal.append(action, details | {"person": person} if person else details)
    return replace(_named(journal.tx, name), token=secret)


def _person_named(tx: Transaction, given: str, token_name: str) -> str | None:
    """The person whom `--for` means: the holder of the token of that name, in any letter case."""
    if given in (ANONYMOUS, *LAUNCH_NAMES.values()):
        raise InvalidRequest(f"{given} is not a person; give the name of someone's own token.")
    if given.casefold() == token_name.casefold():
        return None
    for token in list_tokens(tx):
        if token.name.casefold() == given.casefold() and token.status == "active":
            return token.person or token.name
    return given


def _named(tx: Transaction, name: str) -> Token:
    for token in list_tokens(tx, name):
        return token
    if name in LAUNCH_NAMES.values():
        raise NotFound(f"{name} is a token given to `serve`; start that again without it.")
    raise NotFound(f"There is no token named {name}; see `brainconnect token list`.")


def _is_past(moment: str | None) -> bool:
    return moment is not None and moment <= times.now()
