"""Creates, lists, revokes and recognises a server's tokens. Only their hashes are stored."""

import hashlib
import json
import re
import secrets
from dataclasses import replace
from typing import Literal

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
# The row of `meta` that says that this ledger refuses anonymous callers.
_NO_ANONYMOUS_MARK = "guarded"
# The transports on which a call in the audit log counts as a use of a token.
_SERVER_TRANSPORTS = ["http", "mcp-http", "nats", "ui", "viewer"]


def hash_token(secret: str) -> str:
    """Return the hash under which a token's secret is stored."""
    # A token has 256 random bits, so there is nothing for a slow hash to protect.
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()


def check_name(value: str, what: str = "token") -> str:
    """Return the name of a token or a person. Raise InvalidRequest if it is not allowed."""
    name = parse_label(value, f"{what}'s name") or ""
    if not _NAME.fullmatch(name) or name.startswith(_PREFIX):
        raise InvalidRequest(
            f"{quote_start(name)} cannot name a {what}; use up to 64 letters, digits and . _ - @, "
            "such as alice or ci-bot."
        )
    return name


def create_token(journal: Journal, holder: Actor, expires_at: str | None) -> Token:
    """Create a token with the holder's name and rights. Only this result shows its secret.

    From the first token on, the ledger refuses anonymous callers.
    """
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
    return _issue_token(journal, "token_created", holder, expires_at)


def rotate_token(
    journal: Journal,
    name: str,
    expires_at: str | None,
    *,
    toolset: Toolset | None,
    person: str | None,
    keep_expiry: bool,
) -> Token:
    """Give a token a new secret, and return it with that. The old secret stops working at once."""
    old = _get_token(journal.tx, name)
    if old.status == "revoked":
        raise StateConflict(f"The token {name} is revoked; make a new one with `token create`.")
    if old.status == "expired" and keep_expiry:
        raise StateConflict(f"The token {name} has expired; give it a new end with --expires.")
    holder = Actor(
        name, old.role, old.scopes, toolset=toolset or old.toolset, person=person or old.person
    )
    return _issue_token(
        journal, "token_rotated", holder, old.expires_at if keep_expiry else expires_at
    )


def revoke_token(journal: Journal, name: str) -> Token:
    """Revoke a token, unless it is revoked already, and return it."""
    if journal.tx.run("revoke_token", name=name, now=journal.now):
        journal.append("token_revoked", {"name": name})
    return _get_token(journal.tx, name)


def list_tokens(tx: Transaction, name: str | None = None) -> list[Token]:
    """Return every token, or the one with this name, without its secret."""
    tokens = []
    for row in tx.rows("list_tokens", name=name, vias=_SERVER_TRANSPORTS):
        token_name, role, scopes, toolset, person, *history = row
        created_at, created_by, expires_at, revoked_at, last_used = history
        tokens.append(
            Token(
                name=token_name,
                role=role,
                scopes=tuple(json.loads(scopes)),
                status=_find_status(revoked_at, expires_at),
                created_at=created_at,
                created_by=created_by,
                expires_at=expires_at,
                revoked_at=revoked_at,
                last_used_at=times.from_microseconds(last_used) if last_used else None,
                toolset=toolset,
                person=person,
            )
        )
    return tokens


def find_holder(tx: Transaction, token_hash: str) -> Actor | None:
    """Return whose token has this hash, or None. Raise Unauthenticated if it has ended.

    It is read on every call, so that revoking works at once.
    """
    rows = tx.rows("token_by_hash", hash=token_hash)
    if not rows:
        return None
    name, role, scopes, toolset, person, expires_at, revoked_at, names_of_person = rows[0]
    if revoked_at or _is_past(expires_at):
        reason = "was revoked" if revoked_at else f"expired at {expires_at}"
        raise Unauthenticated(f"The token {name} {reason}; ask an admin for a new one.", name)
    aliases = tuple(sorted({person or name, *names_of_person.split()}))
    return Actor(
        name, role, tuple(json.loads(scopes)), toolset=toolset, person=person, aliases=aliases
    )


def forbid_anonymous(tx: Transaction) -> None:
    """Make this ledger refuse anonymous callers from now on, whatever becomes of its tokens."""
    tx.run("set_meta", name=_NO_ANONYMOUS_MARK, value="yes")


def is_anonymous_forbidden(tx: Transaction) -> bool:
    """Return whether every caller of this ledger's server must have a token."""
    return tx.value("get_meta", name=_NO_ANONYMOUS_MARK) is not None


def _find_status(
    revoked_at: str | None, expires_at: str | None
) -> Literal["active", "expired", "revoked"]:
    if revoked_at:
        return "revoked"
    return "expired" if _is_past(expires_at) else "active"


def _issue_token(journal: Journal, action: str, holder: Actor, expires_at: str | None) -> Token:
    """Store a new secret's hash under the holder's name, and return the token with the secret."""
    name, role, scopes = holder.name, holder.role, holder.scopes
    person = _resolve_person(journal.tx, holder.person, name) if holder.person else None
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
    if person:
        details["person"] = person
    journal.append(action, details)
    return replace(_get_token(journal.tx, name), token=secret)


def _resolve_person(tx: Transaction, person: str, token_name: str) -> str | None:
    """Return the person whom `--for` means, or None if that is the token's own name.

    The name of an active token, in any letter case, stands for that token's person.
    """
    if person in (ANONYMOUS, *LAUNCH_NAMES.values()):
        raise InvalidRequest(f"{person} is not a person; give the name of someone's own token.")
    if person.casefold() == token_name.casefold():
        return None
    for token in list_tokens(tx):
        if token.name.casefold() == person.casefold() and token.status == "active":
            return token.person or token.name
    return person


def _get_token(tx: Transaction, name: str) -> Token:
    if tokens := list_tokens(tx, name):
        return tokens[0]
    if name in LAUNCH_NAMES.values():
        raise NotFound(f"{name} is a token given to `serve`; start that again without it.")
    raise NotFound(f"There is no token named {name}; see `brainconnect token list`.")


def _is_past(moment: str | None) -> bool:
    return moment is not None and moment <= times.now()
