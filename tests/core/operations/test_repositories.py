"""Memory follows its repository through a change of name, and never to another repository."""

import json
import shutil
from pathlib import Path

import pytest
from support import EVERYWHERE, SIXTY, SQLITE, THIRTY, Cli, recalled, store, write
from support.repositories import commit_empty, create_repository, git

from brainconnect import Brain

SHOP, STORE, FORK = (f"git@github.com:{one}.git" for one in ("acme/shop", "acme/store", "me/shop"))


@pytest.fixture
def at(database, monkeypatch):
    """Opens a new `Brain` in a folder, as a command that is run there would."""
    opened = []

    def open_in(folder, **options):
        monkeypatch.chdir(folder)
        opened.append(Brain(**options))
        return opened[-1]

    yield open_in
    for brain in opened:
        brain.close()


def move(folder, name):
    (target := folder.parent / name).parent.mkdir(exist_ok=True)
    return folder.rename(target)


def clone(folder, name, origin=None):
    git(folder.parent, "clone", str(folder), name)
    if origin:
        git(folder.parent / name, "remote", "set-url", "origin", origin)
    return folder.parent / name


def set_origin(url):
    return lambda folder: git(folder, "config", "remote.origin.url", url)


def all_at_once(folder):
    commit_empty(folder), set_origin(SHOP)(folder)
    return move(folder, "elsewhere/store")


CHANGES = {
    "first commit": ({"commits": 0}, commit_empty),
    "moved before a commit": ({"commits": 0}, lambda folder: move(folder, "elsewhere/shop")),
    "all at once": ({"commits": 0}, all_at_once),
    "first commit amended": ({}, lambda folder: commit_empty(folder, "--amend")),
    "folder renamed": ({}, lambda folder: move(folder, "store")),
    "origin added": ({}, set_origin(SHOP)),
    "origin renamed": ({"origin": SHOP}, set_origin(STORE)),
    "origin transferred": ({"origin": SHOP}, set_origin(FORK)),
    "letter case": ({"origin": SHOP}, set_origin("https://github.com/Acme/Shop")),
    "origin removed": ({"origin": SHOP}, lambda folder: git(folder, "remote", "remove", "origin")),
}


@pytest.mark.ledgers("sqlite", "server")
@pytest.mark.parametrize("change", CHANGES)
def test_memory_follows_its_repository(at, database, tmp_path, change):
    start, apply = CHANGES[change]
    folder = create_repository(tmp_path / "shop", **start)
    store(at(folder), THIRTY), at(folder).wrap_lane("login", "The form is done.")
    folder = apply(folder) or folder

    hook = Cli().run("hook", "session-start", input=json.dumps({"cwd": str(folder)}))
    assert THIRTY in hook.stdout
    assert recalled(at(folder, role="readonly"), "timeout") == [THIRTY]
    agent = at(folder, role="agent")
    assert recalled(agent, "timeout") == [THIRTY]
    may_be_a_fork = change == "origin transferred" or (
        database == "server" and change in ("all at once", "origin added", "origin renamed")
    )
    assert agent.lane("login").wrap_up
    assert "The form is done." in agent.briefing().text
    if not may_be_a_fork:
        assert [one.id for one in agent.capture(SIXTY).conflicts] == ["claim_1"]
    assert recalled(at(tmp_path), "timeout") == []


def test_a_rename_takes_everything_along_and_is_no_decision(at, tmp_path):
    folder = create_repository(tmp_path / "shop")
    write(folder / "api.py", "def send():\n    return 30\n")
    write(folder / "notes.md", "The port is 80.\n")
    before = at(folder)
    store(before, THIRTY, anchors="api.py::send")
    before.learn(), before.start_lane("login"), before.add_text("A page.", location="page")
    before.approve_skill("calls", before.new_skill("calls", claims=1, description="Calls.").seal)
    before.import_path("notes.md", promote=True)

    folder = all_at_once(folder)
    write(folder / "api.py", "def send():\n    return 60\n")
    write(folder / "notes.md", "The port is 81.\n")
    after = at(folder)
    assert after.recall("timeout").items[0].stale
    assert [one.scope for one in after.list_scopes()] == ["repo:acme/shop"]
    assert [one.name for one in after.lanes()] == ["login"]
    assert [str(one.scope) for one in after.sources(status=None)] == ["repo:acme/shop"]
    assert after.concept("send").concept.scope == "repo:acme/shop"
    assert not after.skill("calls").drift
    after.import_path("notes.md", promote=True)
    assert [text[-3:] for text in recalled(after, "port")] == ["81."]

    after.undo(), after.undo()
    assert (recalled(after, "port"), recalled(after, "timeout")) == ([], [THIRTY])
    assert [one.name for one in after.doctor().checks if one.status == "failed"] == []
    assert recalled(at(clone(folder, "fresh", SHOP)), "timeout") == [THIRTY]


@SQLITE
@pytest.mark.parametrize("commits", [0, 1])
def test_a_checkout_that_was_never_seen_finds_what_it_stored(at, tmp_path, home, commits):
    folder = create_repository(tmp_path / "shop", commits=commits)
    store(at(folder), THIRTY)
    shutil.rmtree(home / "checkouts")
    commit_empty(folder), set_origin(SHOP)(folder)
    assert recalled(at(folder), "timeout") == [THIRTY]


@SQLITE
def test_a_backup_from_before_a_rename_is_followed_again(at, tmp_path):
    folder = create_repository(tmp_path / "shop", SHOP)
    store(at(folder), THIRTY)
    backup = at(folder).backup().path
    set_origin(STORE)(folder)
    assert recalled(at(folder), "timeout") == [THIRTY]
    at(folder).restore(backup, replace=True)
    assert recalled(at(folder), "timeout") == [THIRTY]


@EVERYWHERE
def test_clones_agree_whatever_the_letter_case_of_their_origins(at, tmp_path):
    first = create_repository(tmp_path / "shop", SHOP)
    second = clone(first, "second", "https://github.com/Acme/Shop.git")
    assert recalled(at(second), "timeout") == []
    store(at(first), THIRTY)
    assert recalled(at(second), "timeout") == [THIRTY]
    assert at(second).capture(SIXTY).scope == "repo:acme/shop"


def copy(folder, name, origin):
    shutil.copytree(folder, target := folder.parent / name)
    set_origin(origin)(target)
    return target


def made_again(folder):
    move(folder, "old")
    return create_repository(folder, FORK)


STRANGERS = {
    "fork": lambda folder: clone(folder, "forks/shop", FORK),
    "fork by copying": lambda folder: copy(folder, "copies/shop", FORK),
    "namesake": lambda folder: create_repository(folder.parent / "other/shop"),
    "namesake on another host": lambda folder: create_repository(
        folder.parent / "other/shop", "git@elsewhere.example:acme/shop.git"
    ),
    "another in its place": made_again,
}


@SQLITE
@pytest.mark.parametrize("origin", [None, SHOP])
@pytest.mark.parametrize("stranger", STRANGERS)
def test_forks_and_namesakes_stay_apart(at, tmp_path, stranger, origin):
    ours = create_repository(tmp_path / "shop", origin)
    store(at(ours), THIRTY)
    theirs = at(STRANGERS[stranger](ours))
    assert recalled(theirs, "timeout") == []
    store(theirs, SIXTY)
    ours = tmp_path / "old" if stranger == "another in its place" else ours
    assert recalled(at(ours), "timeout") == [THIRTY]


@SQLITE
def test_a_new_repository_does_not_inherit_from_a_deleted_one(at, tmp_path):
    folder = create_repository(tmp_path / "shop", commits=0)
    store(at(folder), THIRTY)
    at(tmp_path), shutil.rmtree(folder)
    assert recalled(at(create_repository(folder, commits=0)), "timeout") == []


@SQLITE
def test_a_second_clone_keeps_its_memory_when_the_first_is_renamed(at, tmp_path):
    first = create_repository(tmp_path / "shop", SHOP)
    second = clone(first, "second", SHOP)
    store(at(second), THIRTY), at(first).recall("timeout")
    set_origin(STORE)(first)
    store(at(first), "The port is 80.")
    assert len(recalled(at(first), "timeout port")) == 2
    # It may just as well be a new project that began as a clone.
    assert recalled(at(second), "timeout port") == [THIRTY]
    assert "scope move repo:acme/shop repo:acme/store" in at(first).doctor().checks[-1].message

    set_origin(STORE)(second)
    assert len(recalled(at(second), "timeout port")) == 2


@SQLITE
def test_a_repository_leaves_an_unrelated_origin_without_its_memory(at, tmp_path):
    shop, blog = create_repository(tmp_path / "shop", SHOP), create_repository(tmp_path / "blog")
    store(at(shop), THIRTY), store(at(blog), "The port is 80.")
    for url in (SHOP, "git@github.com:acme/blog.git"):
        set_origin(url)(blog)
        at(blog).recall("port")
    assert at(blog).default_scopes == ("repo:acme/blog",)
    assert recalled(at(blog), "timeout port") == ["The port is 80."]
    assert recalled(at(shop), "timeout port") == [THIRTY]


@SQLITE
def test_a_token_that_lists_only_the_old_name_goes_on_using_it(brain, server, at, tmp_path):
    folder = create_repository(tmp_path / "shop", SHOP)
    token = brain.create_token("bot", "agent", scopes="repo:acme/shop").token
    at(folder, url=server.url, token=token).capture(THIRTY)
    set_origin(STORE)(folder)
    assert at(folder, url=server.url, token=token).capture(SIXTY).scope == "repo:acme/shop"


@SQLITE
def test_a_checkout_that_becomes_a_fork_still_recalls_but_writes_apart(at, tmp_path):
    folder = create_repository(tmp_path / "shop", SHOP)
    store(at(folder), THIRTY)
    git(folder, "remote", "rename", "origin", "upstream")
    git(folder, "remote", "add", "origin", FORK)
    store(at(folder), "The port is 80.")
    assert len(recalled(at(folder), "timeout port")) == 2
    assert recalled(at(clone(folder, "upstream", SHOP)), "timeout port") == [THIRTY]


@SQLITE
def test_an_origin_set_by_mistake_mixes_up_nothing(at, tmp_path):
    folder = create_repository(tmp_path / "shop", SHOP)
    store(at(folder), THIRTY)
    store(at(folder), SIXTY, scopes="repo:acme/store")
    for url in (STORE, SHOP, "git@github.com:acme/shpo.git", SHOP):
        set_origin(url)(folder)
        assert THIRTY in recalled(at(folder), "timeout")
    assert recalled(at(folder), "timeout") == [THIRTY]
    assert recalled(at(tmp_path), "timeout", scopes="repo:acme/store") == [SIXTY]


@SQLITE
def test_a_running_agent_notices_that_another_process_followed_the_rename(at, tmp_path):
    folder = create_repository(tmp_path / "shop")
    store(running := at(folder), THIRTY)
    set_origin(SHOP)(folder)
    at(folder).recall("timeout")
    assert running.capture("The port is 80.").scope == "repo:acme/shop"
    assert recalled(running, "timeout") == [THIRTY]


@pytest.mark.ledgers("sqlite", "server")
def test_a_submodule_recalls_its_parents_facts_too(at, tmp_path):
    parent, library = (
        create_repository(tmp_path / "shop", SHOP),
        create_repository(tmp_path / "library"),
    )
    git(parent, "-c", "protocol.file.allow=always", "submodule", "add", str(library), "vendor/lib")
    set_origin("git@github.com:acme/library.git")(parent / "vendor/lib")
    store(at(parent), THIRTY)
    inner = at(parent / "vendor/lib")
    store(inner, "The library's timeout is its own.")
    assert len(recalled(inner, "timeout")) == 2
    assert THIRTY in inner.briefing().text
    assert recalled(at(parent), "timeout") == [THIRTY]
    assert recalled(at(create_repository(parent / "unlisted")), "timeout") == []


@SQLITE
def test_two_folders_of_one_name_get_two_maps(brain, tmp_path):
    write("a/app/one.py", "def one(): ...\n"), write("b/app/two.py", "def two(): ...\n")
    scopes = [brain.learn(path).scope for path in ("a/app", "b/app", "a/app", "b/app")]
    assert scopes[0] == scopes[2] == "project:app" != scopes[1] == scopes[3]
    assert [list(brain.learned_files(scope=one)) for one in scopes[:2]] == [["one.py"], ["two.py"]]
    Path("a").rename("c")
    assert brain.learn("c/app").scope == "project:app"


@SQLITE
@pytest.mark.parametrize("search", ["keywords", "meaning"])
def test_an_empty_recall_names_the_scope_that_has_a_good_match(request, at, tmp_path, search):
    if search == "meaning":
        request.getfixturevalue("with_model")
    brain = at(create_repository(tmp_path / "store", STORE))
    store(brain, THIRTY, scopes="repo:acme/shop")
    store(brain, "The cat's name is Tom.", scopes="user:someone")
    store(brain, "We release on Tuesdays.", scopes="global")

    def hints(query):
        return [one for one in brain.recall(query).warnings if "good match" in one]

    [hint] = hints("API timeout")
    assert "repo:acme/shop" in hint
    assert hints("the cat's name") == hints("lunch menu in the canteen") == []
