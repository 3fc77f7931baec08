"""Which files `learn` reads, what it keeps of them, and who sees that."""

import os
from pathlib import Path

import pytest
from support import EVERYWHERE, INJECTION, SQLITE, files_holding, store, write
from support.repositories import create_checkout, git

from brainconnect import Brain, Forbidden, InvalidRequest
from brainconnect.core.model import limits
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.session import set_interface
from brainconnect.features.code.graph import parsed_code
from brainconnect.features.code.graph.concept_graph import load_graph
from brainconnect.features.code.graph.operations import learn
from brainconnect.features.code.parsing.records import Outline, Symbol

pytestmark = SQLITE

SHOP = "repo:acme/shop"


@pytest.fixture(autouse=True)
def shop(monkeypatch):
    monkeypatch.chdir(create_checkout("shop", "acme/shop"))
    write("shop/__init__.py", "")
    write("shop/tax.py", 'def rate():\n    """The tax on a sale."""\n')
    write("shop/cart.py", "from shop.tax import rate\n\n\nclass Cart:\n    def sum(s): rate()\n")


def graph():
    database = os.environ.get("BRAINCONNECT_DB") or "../home/ledger.db"
    with Brain(db=database) as local, local.ledger.store.read() as tx:
        return load_graph(tx, local.actor, Selection(statuses=("promoted",)))


def calls():
    return [(e.source, e.target, e.path, e.line) for e in graph().edges_of("CALLS")]


@EVERYWHERE
def test_only_changed_files_are_redone_and_the_edges_of_others_follow(brain, monkeypatch):
    monkeypatch.setattr(learn, "_BATCH_BYTES", 400)
    first = brain.learn()
    assert (first.scope, len(first.new)) == (SHOP, 3)
    assert (first.totals.concepts, first.totals.edges) == (8, len([*graph().edges_of(None)]))
    call = ("shop/cart.py::Cart.sum", "shop/tax.py::rate", "shop/cart.py", 5)
    assert calls() == [call]
    again = brain.learn()
    assert (again.new, again.modified, again.unchanged, again.totals) == ((), (), 3, first.totals)

    write("shop/tax.py", "def duty(): ...")
    assert brain.learn(dry_run=True).modified == ("shop/tax.py",)
    assert calls() == [call]
    assert (brain.learn().modified, calls()) == (("shop/tax.py",), [])
    write("shop/tax.py", "def rate(): ...")
    assert (brain.learn().unchanged, calls()) == (2, [call])


def test_an_interrupted_run_is_finished_by_the_next(brain, monkeypatch):
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(
            parsed_code, "link_files", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt)
        )
        brain.learn()
    assert brain.learn().unchanged == 3
    assert len(calls()) == 1


def test_what_is_ignored_hidden_installed_or_outside_is_not_read(brain):
    write("../outside/far.py", "")
    write(".gitignore", "\ufeffbuild/\r\n*_pb2.py\r\n")
    write("shop/.gitignore", "!kept_pb2.py\n")
    write(".braneignore", "legacy.py")
    write(".git/info/exclude", "scratch.py")
    write("env/pyvenv.cfg", "")
    for name in "build/a a_pb2 shop/kept_pb2 legacy scratch env/a .tox/a node_modules/a".split():
        write(f"{name}.py", "")
    Path("link").symlink_to("../outside")
    Path("far.py").symlink_to("../outside/far.py")
    os.mkfifo("pipe.py")
    write(create_checkout("inner", "acme/inner") / "a.py", "")
    write("wide.py", "x = 1".encode("utf-16"))
    write("huge.py", "#" * (limits.CODE_FILE_BYTES + 1))
    write("bundle.js", "var a=1;" * 5_000)
    write(os.fsdecode(b"caf\xe9.py"), "")
    before = git(".", "status", "--porcelain", "--ignored")
    learned = brain.learn()
    assert set(learned.new) == {f"shop/{one}.py" for one in ("__init__", "cart", "tax", "kept_pb2")}
    skipped = {"link", "far.py", "inner", "wide.py", "huge.py", "bundle.js", "caf?.py"}
    assert {remark.file for remark in learned.remarks} == skipped
    assert git(".", "status", "--porcelain", "--ignored") == before


@pytest.mark.parametrize("users", [".config/git/ignore", "named"])
def test_a_worktree_ignores_what_its_clone_and_its_user_do(brain, users):
    write(Path.home() / users, "mine.py\nkept.py")
    if users == "named":
        git(".", "config", "core.excludesFile", "~/named")
    write(".git/info/exclude", "scratch.py\n!kept.py")
    git(".", "commit", "--allow-empty", "-m", "A")
    git(".", "worktree", "add", "../branch")
    for name in ("mine", "scratch", "kept"):
        write(f"../branch/{name}.py", "")
    assert brain.learn("../branch").new == ("kept.py",)


def test_paths_start_at_the_working_folder(brain):
    tool = write("../tools/inner/a.py", "")
    brain.working_folder = "../tools"
    assert (brain.learn().new, brain.learn("inner").scope) == (("inner/a.py",), "project:inner")
    tool.unlink()
    assert brain.prune().deleted == ("inner/a.py",)


def test_a_path_that_is_gone_or_ignored_can_be_pruned(brain):
    gone = write("old/deep/a.py", "")
    brain.learn()
    gone.unlink()
    gone.parent.rmdir()
    write(".gitignore", "tax.py\ncart.py")
    assert brain.prune("old/deep").deleted == ("old/deep/a.py",)
    assert brain.prune("shop/tax.py").deleted == ("shop/tax.py",)
    assert sorted(brain.learned_files()) == ["shop/__init__.py", "shop/cart.py"]
    with pytest.raises(InvalidRequest, match="no file or folder"):
        brain.prune("old/deep")


def test_a_client_outside_a_repository_learns_its_project_in_parts(brain, home, monkeypatch):
    monkeypatch.setattr(limits, "MCP_LEARNED_FILES", 1)
    for name in ("a.py", "inner/b.py", "node_modules/c.js"):
        write(f"../tools/{name}", "")
    with set_interface("mcp", Brain(home, role="agent")) as agent:
        agent.working_folder = "../tools"
        with pytest.raises(InvalidRequest, match="name a subfolder"):
            agent.learn()
        part = agent.learn("inner")
        assert (part.scope, part.new) == ("project:tools", ("inner/b.py",))
        assert agent.learn().new == ("a.py",)
        with pytest.raises(InvalidRequest, match="ignored"):
            agent.learn("node_modules")
        with pytest.raises(Forbidden, match="inside it"):
            agent.learn("../shop")


def test_a_subfolder_is_part_of_its_repository_and_leaves_the_rest_alone(brain):
    write("shop2/a.py", "")
    brain.learn()
    Path("shop2/a.py").unlink()
    Path("shop/tax.py").unlink()
    assert brain.learn("shop").deleted == ("shop/tax.py",)
    assert brain.learn("shop/cart.py").unchanged == 1
    assert "shop2/a.py" in brain.learned_files()


def test_code_outside_a_repository_or_ignored_by_it_is_a_project(brain):
    write("../tools/a.py", "")
    write("node_modules/left-pad/index.js", "")
    elsewhere, installed = brain.learn("../tools"), brain.learn("node_modules/left-pad")
    assert (elsewhere.scope, elsewhere.new) == ("project:tools", ("a.py",))
    assert (installed.scope, installed.new) == ("project:left-pad", ("index.js",))


@EVERYWHERE
def test_pruning_drops_derived_structure_and_no_entry(brain):
    claim = store(brain, "The function rate is slow.")
    brain.learn()
    Path("shop/tax.py").unlink()
    write("shop/new.py", "")
    assert brain.prune(dry_run=True).deleted == brain.prune().deleted == ("shop/tax.py",)
    assert (sorted(brain.learned_files()), calls()) == (["shop/__init__.py", "shop/cart.py"], [])
    assert len(brain.unlearn().deleted) == 2
    assert ([*graph().concept_types()], brain.claim(claim).status) == ([], "promoted")


def test_a_docstring_loses_its_secrets_and_its_orders(brain, home):
    write("a.py", f'"""Run with DB_PASSWORD=made-up-value-123"""\ndef f():\n    """{INJECTION}"""')
    brain.learn()
    concept = graph().concept
    assert (concept("a.py").doc[:9], concept("a.py::f").doc) == ("Run with ", "")
    assert not files_holding(home, "made-up-value-123")


def test_on_a_server_an_agents_map_is_its_own(brain, server):
    lead, bot, other = (
        server.brain(brain.create_token(name, role, scopes=SHOP).token)
        for name, role in (("lead", "reviewer"), ("bot", "agent"), ("other", "agent"))
    )
    lead.learn()
    write("shop/planted.py", "def planted(): ...")
    bot.learn()
    seen = [len(one.concepts(scopes=SHOP, type="File")) for one in (lead, bot, other)]
    assert seen == [3, 4, 3]
    assert bot.unlearn().deleted and len(lead.learned_files()) == 3
    for scope in ("repo:theirs", "global"):
        with pytest.raises(Forbidden):
            lead.learn(scope=scope)


@pytest.mark.parametrize("path", ["../a.py", "/etc/a.py", "a\n.py", "a::b.py", "a.py"])
def test_an_outline_that_no_parser_made_is_refused(brain, path):
    symbols = (Symbol(INJECTION, "Class", 1, 1, ""),) * (path == "a.py")
    with pytest.raises(InvalidRequest, match="bad path or name"):
        brain.add_outlines(Outline(path=path, hash="1", language="python", symbols=symbols))


def test_a_client_with_no_project_learns_nothing(brain, home, monkeypatch):
    monkeypatch.chdir(write(Path.home() / "a.py", "").parent)
    with (
        set_interface("mcp", Brain(home, role="agent")) as agent,
        pytest.raises(Forbidden, match="no project"),
    ):
        agent.learn()


def test_the_commands_say_what_changed(cli):
    write("broken.py", "def good(): ...\n\ndef bad(:\n")
    told = cli("ingest")
    assert "4 new" in told and "broken.py:3: A syntax error" in told and SHOP in told
    assert graph().concept("broken.py::good")
    assert "There is no file or folder" in cli.refusal("learn", "missing")
    assert len(cli.json("prune", "--all")["deleted"]) == 4
