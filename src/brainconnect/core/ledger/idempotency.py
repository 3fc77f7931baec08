"""Makes a write safe to send twice: its reply is saved in the transaction that makes the change."""

import hashlib
import hmac
import json
from collections.abc import Callable

from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.store.base import JoinedStore

_KEPT_DAYS = 1


def write_once(
    ledger: Ledger, actor: Actor, key: str, request: str, write: Callable[[Ledger], str]
) -> str:
    """Return the saved reply to this caller's request under this key, or else call `write`.

    `write` gets a ledger that joins this transaction, so its change and its reply are saved
    together or not at all.
    """
    # The rights are part of the key, so a token that is made again with fewer gets no old reply.
    owner = json.dumps([actor.name, actor.role, actor.scopes, key]).encode()
    key_hash = hashlib.sha256(owner).hexdigest()
    if actor.is_app_user:
        # So that erasing a user finds their replies, and leaves those of other users.
        key_hash = f"{actor.own_scope} {key_hash}"
    # The request may hold a secret. The HMAC's key is not stored, so no guess can be checked.
    request_hash = hmac.new(owner, request.encode(), "sha256").hexdigest()
    with ledger.store.write() as tx:
        tx.run("drop_old_replies", before=times.days_ago(_KEPT_DAYS))
        for earlier_hash, body in tx.rows("saved_reply", key_hash=key_hash):
            if body is None:
                raise StateConflict(
                    "This write has already landed, and its reply is no longer kept; "
                    "look at the ledger before you send it again."
                )
            if earlier_hash != request_hash:
                raise InvalidRequest(
                    "That Idempotency-Key was used for another request; give each its own."
                )
            return str(body)
        body = write(Ledger(JoinedStore(ledger.store, tx), ledger.searcher))
        tx.run("add_reply", key_hash=key_hash, at=times.now(), request_hash=request_hash, body=body)
        return body
