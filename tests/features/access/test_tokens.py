"""Creating tokens, and the instructions for connecting with one."""

import json
import shlex
from urllib.request import urlopen

import pytest
from support import SQLITE, THIRTY, files_holding, store
from support.servers import ServerThread

from brainconnect import InvalidRequest, NotFound, StateConflict
from brainconnect.core.ledger.tokens import LAUNCH_NAMES


def test_a_token_is_stored_hashed_and_shown_once(brain, home):
    made = brain.create_token("bot", "agent", scopes=["repo:a", " repo: a"])
    with ServerThread() as server:
        me = server.brain(made.token).whoami()
        receipt = server.brain(made.token).capture(f"My token is {made.token}")
    assert (me.name, me.role, me.scopes) == ("bot", "agent", ("repo:a",))
    assert receipt.safety.redacted
    [listed] = brain.tokens()
    assert (listed.token, listed.status, bool(listed.last_used_at)) == (None, "active", True)
    assert files_holding(home, made.token[4:]) == []
    assert brain.doctor().ok


@SQLITE
@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a b", {}, "cannot name a token"),
        ("", {}, "cannot name a token"),
        ("anonymous", {}, "uses the name"),
        ("shared-reviewer", {}, "uses the name"),
        ("bot", {"role": "boss"}, "Unknown role"),
        ("bot", {"role": "admin", "scopes": "repo:a"}, "takes no scopes"),
        ("bot", {"scopes": ""}, "scope is empty"),
        ("bot", {"scopes": "repo:*,repo:b"}, "one by one"),
        ("bot", {"expires": "2020-01-01"}, "not in the future"),
        ("bot", {"expires": ""}, "not in the future"),
        ("bot", {"expires": "30"}, "12h or 90d"),
        ("bot", {"expires": "99999y"}, "12h or 90d"),
        ("bot", {"expires": "01/02/2099"}, "could be"),
    ],
)
def test_a_bad_token_is_refused_with_its_cause(brain, name, options, cause):
    with pytest.raises(InvalidRequest, match=cause):
        brain.create_token(name, **{"role": "agent"} | options)
    assert brain.tokens() == []


def test_a_name_is_one_identity(brain):
    brain.create_token("Ann", "agent")
    with pytest.raises(StateConflict, match="rotate Ann"):
        brain.create_token("ann", "admin")
    for change in (brain.rotate_token, brain.revoke_token):
        with pytest.raises(NotFound, match="token list"):
            change("bob")
    assert brain.revoke_token("Ann") == brain.revoke_token("Ann")
    with pytest.raises(StateConflict, match="revoked"):
        brain.rotate_token("Ann")


@SQLITE
def test_what_the_connect_card_says_works(brain, cli):
    store(brain, THIRTY)
    with ServerThread() as server:
        card = cli("token", "create", "bot", "--role", "agent", "--url", server.url).splitlines()
        [export] = [shlex.split(line)[1:] for line in card if line.startswith("  export")]
        [settings] = [json.loads(line) for line in card if line.startswith("  {")]
        assert cli("whoami", env=dict(pair.split("=") for pair in export)).startswith(
            "bot is an agent"
        )
        entry = settings["mcpServers"]["brainconnect"]
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        for url, headers in ((entry["url"], entry["headers"]), (card[-1].strip(), None)):
            assert (
                server.post(url.removeprefix(server.url), None, headers, **ping).status_code == 200
            )
    assert cli.json("token", "rotate", "bot")["token"].startswith("bct_")
    assert "token" not in cli.json("token", "list")[0]


@SQLITE
def test_the_card_has_the_pages_address_and_only_a_readers_has_the_viewers(brain, cli):
    def list_links(role):
        card = cli("token", "create", role, "--role", role, "--url", server.url).split()
        return [word for word in card if "/ui/" in word or "/viewer/" in word]

    with ServerThread() as server:
        assert list_links("reviewer") == [f"{server.url}/ui/"]
        assert list_links("contributor") == []
        page, viewer = list_links("readonly")
        assert 'data-login="token"' in urlopen(page).read().decode()
        assert 'data-login="viewer"' in urlopen(viewer).read().decode()


def test_a_token_is_for_a_person_who_need_not_have_one_of_their_own(brain):
    own = brain.create_token("ann", "reviewer", person="Ann")
    for_another = brain.create_token("bot", "agent", person="bo")
    assert (own.person, for_another.person) == (None, "bo")


@pytest.mark.parametrize("name", LAUNCH_NAMES.values())
def test_a_token_that_was_given_to_serve_cannot_be_revoked(brain, name):
    with pytest.raises(NotFound, match="is a token given to `serve`; start that again"):
        brain.revoke_token(name)
