"""`for_user`: whose memory a view holds, who may make one, and what the team sees of it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from support import EVERYWHERE, SQLITE, files_holding, recalled, store
from support.servers import ServerThread
from support.users import fill

from brainconnect import (
    Brain,
    Forbidden,
    InvalidRequest,
    NotFound,
    StateConflict,
    Where,
)
from brainconnect.core.model.serialization import dump_json
from brainconnect.core.model.text import sha256
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.core.operations.workspace import user_name
from brainconnect.features.hooks.statusline import format_statusline

pytestmark = pytest.mark.usefixtures("database")

IDS = [
    *("ada@example.com", "Ada@example.com", "auth0|123", "a b", "a  b", " a b", "a/b", "a\nb"),
    *("caf\u00e9", "cafe\u0301", "東京", "*", "global", "a\0", "x" * 1_000, user_name()),
    "123e4567-e89b-12d3-a456-426614174000",
]


def texts(view):
    return [item.text for item in view.recall("number", include_pending=True, limit=99).items]


@EVERYWHERE
def test_two_different_ids_never_share_memory_even_in_threads(brain):
    brain.capture("The operator's number is secret.", scopes=f"user:{user_name()}")

    def use(number):
        with brain.for_user(IDS[number]) as view:
            view.capture(f"My number is {number}.")
        return texts(brain.for_user(IDS[number]))

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(use, range(len(IDS))))
    assert found == [[f"My number is {number}."] for number in range(len(IDS))]


@SQLITE
@pytest.mark.parametrize(
    ("user_id", "message"),
    [("", "empty"), (" ", "empty"), (7, "str"), ("é" * 501, "1 kB"), ("\ud800", "Unicode")],
)
def test_an_id_that_names_nobody_is_refused(brain, user_id, message):
    with pytest.raises(InvalidRequest, match=message):
        brain.for_user(user_id)


@EVERYWHERE
def test_a_view_has_no_more_rights_than_its_brain_and_stays_its_users(brain):
    ada = brain.for_user("ada")
    with Brain(role="agent") as agent, Brain(scope="user:alice") as alice:
        view = agent.for_user("ada")
        proposed = view.capture("My number is 1.").candidate_id
        for call in (lambda: view.promote(proposed), view.erase_user, view.export_user):
            with pytest.raises(Forbidden, match="agent role"):
                call()
        for one_user in (ada, alice):
            with pytest.raises(Forbidden, match="cannot become another"):
                one_user.for_user("bo")
    ada.promote(proposed)
    assert recalled(ada, "number") == ["My number is 1."]
    with pytest.raises(InvalidRequest, match="Say which user"):
        brain.erase_user()


@EVERYWHERE
def test_a_view_reads_global_and_the_scope_that_its_brain_was_given(brain):
    for scope in ("global", "project:shop", "project:payroll"):
        store(brain, f"The number of {scope} is known.", scopes=scope)
    with Brain(scope="project:shop") as shop:
        assert sorted(texts(shop.for_user("ada"))) == [
            "The number of global is known.",
            "The number of project:shop is known.",
        ]
        with pytest.raises(Forbidden):
            shop.for_user("ada").capture("Mine.", scopes="project:shop")


@SQLITE
def test_an_applications_token_reaches_its_own_users_and_nobody_else(brain, cli):
    store(brain, "Alice's number is 1.", scopes="user:alice")
    store(brain, "The shop's number is 2.", scopes="project:shop")
    made = cli.json("token", "create", "shop", "--for-users", "--scope", "project:shop")
    others = {role: brain.create_token(role, role).token for role in ("application", "reviewer")}
    with (
        ServerThread() as server,
        server.brain(made["token"]) as shop,
        server.brain(others["application"]) as rival,
        server.brain(others["reviewer"]) as reviewer,
        server.brain(others["application"], scope="user:alice") as as_alice,
    ):
        view = shop.for_user("alice")
        view.promote(view.capture("My number is 3.", scopes=view.default_scope).candidate_id)
        assert sorted(texts(view)) == ["My number is 3.", "The shop's number is 2."]
        assert texts(rival.for_user("alice")) == texts(brain.for_user("alice")) == []
        assert view.default_scope == brain.for_user("alice", app="shop").default_scope
        nothing = rival.for_user("alice").erase_user()
        assert nothing.entries == 0
        assert "shop" not in str(nothing.warnings)
        for caller in (shop, as_alice, rival.for_user("alice", app="shop"), reviewer.for_user("a")):
            for call in (lambda: texts(caller), caller.erase_user, caller.pending):  # noqa: B023
                with pytest.raises(Forbidden):
                    call()
        with pytest.raises(NotFound):
            reviewer.claim(3)

        headers = {"BrainConnect-Scope": f"user:~/{sha256('alice')[:32]}"}
        reply = server.post("/v1/recall", made["token"], headers, query="my number")
        assert "My number is 3." in reply.text
    assert {token.name for token in brain.tokens() if token.last_used_at} >= {"shop"}
    assert brain.for_user("alice", app="shop").erase_user().entries == 1
    assert recalled(brain, "number", scopes="user:alice") == ["Alice's number is 1."]


@SQLITE
def test_users_stay_out_of_the_operators_queues_and_pages(brain, home):
    store(brain, "The shop delivers in 5 days.", scopes="global")
    lists = (brain.inbox, brain.pending, brain.glance, brain.brief, brain.list_scopes)
    lists += (
        brain.contradictions,
        brain.to_triage,
        lambda: brain.browse().total,
        format_statusline,
    )
    lists += (lambda: brain.briefing().text, lambda: brain.health().score)
    lists += (lambda: [claim.id for claim in brain.claims(status=None)],)
    before = [dump_json(read()) for read in lists]
    ada = brain.for_user("ada")
    fill(ada, "Zanzibar")
    assert [dump_json(read()) for read in lists] == before
    for name, declared in OPERATIONS.items():
        needed = {each.name for each in declared.parameters.values() if each.default is each.empty}
        if (declared.effect == "reads" or name == "lint") and needed <= {"query", "terms"}:
            with suppress(InvalidRequest):
                reply = dump_json(getattr(brain, name)(**dict.fromkeys(needed, "trip bus")))
                assert "Zanzibar" not in reply, name
                assert "user:~" not in reply, name
    assert brain.promote(Where()) == []
    brain.render()
    brain.digest()
    for word in ("Zanzibar", "candidate_", "claim_1", "~/"):
        assert bool(files_holding(home / "wiki", word)) == (word == "claim_1")

    # An admin can still look, but cannot take an entry to where it would outlive its user.
    waiting = brain.pending(Where(scopes=ada.default_scope))
    with pytest.raises(StateConflict, match="application's user"):
        brain.promote(waiting[0].id, scope="global")


@SQLITE
def test_many_users_who_say_the_same_do_not_hide_the_teams_own_conflict(brain):
    store(brain, "The shop delivers in 5 days.", scopes="global")
    for number in range(40):
        store(brain.for_user(str(number)), "The shop delivers in 6 days.")
    assert brain.capture("The shop delivers in 6 days.", scopes="global").conflicts


@EVERYWHERE
def test_recall_filters_by_tags_and_dates_before_it_cuts(brain, cli):
    for number in range(12):
        store(brain, f"Ferry ticket {'abcdefghijkl'[number]} is a ferry ticket.", at="2024-01-01")
    wanted = "On Sunday we spoke of many things, and a ferry was one."
    store(brain, wanted, tags="trip", at="2024-03-31T18:00:00")
    assert recalled(brain, "ferry ticket", limit=1) != [wanted]
    for filters in ({"tags": ["trip", "x"]}, {"since": "2024-03-31", "until": "2024-03-31"}):
        assert recalled(brain, "ferry ticket", limit=1, **filters) == [wanted]
    assert wanted not in recalled(brain, "ferry", limit=20, until="2024-03-30")
    assert recalled(brain, "ferry", since="7d") == []
    [item] = cli.json("recall", "ferry", "--tag", "trip", "--until", "2024-03-31")["items"]
    assert item["text"] == wanted
    with pytest.raises(InvalidRequest, match="swap"):
        brain.recall("ferry", since="2024-02-01", until="2024-01-01")
