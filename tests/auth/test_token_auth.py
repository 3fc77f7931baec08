"""Which tokens a server accepts, and who callers are while there are none."""

from datetime import timedelta

import pytest
from support import THIRTY
from support.servers import ServerThread

from brainconnect import Forbidden, StateConflict


def test_rotating_and_revoking_work_at_once_on_every_server(brain):
    old = brain.create_token("bot", "agent").token
    with ServerThread() as one, ServerThread() as other:

        def statuses(token):
            return {server.post("/v1/whoami", token).status_code for server in (one, other)}

        assert statuses(old) == {200}
        new = brain.rotate_token("bot").token
        assert (statuses(old), statuses(new)) == ({403}, {200})
        brain.revoke_token("bot")
        with pytest.raises(Forbidden, match="bot was revoked"):
            one.brain(new).whoami()
        # There is no live token now, and that must not open the door.
        assert statuses(new) == statuses(None) == {403}
        again = brain.create_token("bot", "readonly").token
        assert (statuses(new), statuses(again)) == ({403}, {200})


def test_a_token_expires_and_rotating_does_not_extend_it_unasked(brain, clock):
    assert brain.create_token("bot", "agent", expires="90 days").expires_at.startswith("2025-08-30")
    clock.shift(timedelta(days=89))
    token = brain.rotate_token("bot").token
    with ServerThread() as server:
        assert server.brain(token).whoami().name == "bot"
        clock.shift(timedelta(days=1))
        with pytest.raises(Forbidden, match="expired"):
            server.brain(token).whoami()
        with pytest.raises(StateConflict, match="--expires"):
            brain.rotate_token("bot")
        assert server.brain(brain.rotate_token("bot", expires="2026-01-31").token).whoami()
    assert brain.rotate_token("bot", expires="never").expires_at is None


def test_with_no_tokens_callers_are_agents_until_one_exists(brain):
    with ServerThread() as server:
        anyone = server.brain()
        assert anyone.capture(THIRTY).status == "pending"
        with pytest.raises(Forbidden, match="--reviewer-token"):
            anyone.promote(1)
        with pytest.raises(Forbidden, match="admin"):
            anyone.create_token("me", "admin")
        assert server.post("/v1/whoami", "a-guess").status_code == 403
        brain.revoke_token(brain.create_token("bot", "agent").name)
        with pytest.raises(Forbidden, match="needs a token"):
            anyone.recall("timeout")
        paths = ("/health", "/openapi.json", "/metrics", "/mcp")
        assert [server.get(path).status_code for path in paths] == [200, 200, 403, 401]
