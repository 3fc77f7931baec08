"""A capture is anchored, unasked, to the code that its text names."""

import asyncio
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support import EVERYWHERE, SQLITE, store, write
from support.anchors import CLIENT, SEND, change_client, recall_stale_reason
from support.mcp_clients import call_tool, connect_in_process
from support.repositories import commit_all, git
from support.terminal import run_in_terminal

from brainconnect.core.system.git import GitTimeout
from brainconnect.features.code.anchors import checkout as checkout_module
from brainconnect.features.code.anchors import defaults

pytestmark = pytest.mark.usefixtures("checkout")
NOTE = "Client.send waits for a reply with a timeout of 30."
KEY = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
CONNECT = "src/client.py::connect_to"


@SQLITE
def test_only_code_that_is_named_beyond_doubt_is_anchored(brain):
    write("web/client.py", "def retry_later(): ...\n")
    write("web/jobs.py", "MAX_JOBS = 3\ndef retry_later(): ...\n")
    write("web/cart.ts", "export class Cart {\n  async addItem(item: Item) {}\n}\n")
    write("store/read.go", "package store\nfunc (s *Store) Read() {}\n")
    write("store/Shop.java", "class Shop {\n  public List<Item> listItems() { return null; }\n}\n")
    write("store/lib.rs", "pub(crate) fn open_store() {}\n")
    for number in range(7):
        write(f"web/use{number}.ts", "import { type Cart } from './cart';\naddItem(1);\n")
    write("Makefile", "test:\n")
    commit_all()
    for text, anchors in {
        "connect_to never retries.": (CONNECT,),
        "In src/client.py, `send` blocks.": (SEND,),
        "Keep src\\client.py small.": ("src/client.py",),
        "The Makefile needs GNU make.": ("Makefile",),
        "retry_later in jobs.py obeys MAX_JOBS.": (
            "web/jobs.py::retry_later",
            "web/jobs.py::MAX_JOBS",
        ),
        "addItem is slow.": ("web/cart.ts::Cart.addItem",),
        "Cart.addItem may throw.": ("web/cart.ts::Cart.addItem",),
        "Store.Read takes a lock.": ("store/read.go::Store.Read",),
        "listItems() may give null.": ("store/Shop.java::Shop.listItems",),
        "open_store panics.": ("store/lib.rs::open_store",),
        "Keep client.py short.": (),
        "retry_later sleeps.": (),
        "Call close() twice, and send mail.": (),
        "Lunch is by the Pool, e.g. at_noon.": (),
    }.items():
        assert brain.capture(text).anchors == anchors, text


@EVERYWHERE
def test_it_is_stale_only_when_a_word_of_the_fact_leaves_the_code(brain):
    store(brain, NOTE)
    change_client("return post(request,", "log('é')\n        return put(request, retries=2,")
    assert recall_stale_reason(brain) is None
    change_client("timeout=30)", "timeout=60)  # It was 30.")
    assert recall_stale_reason(brain) == f"{SEND} has changed"
    [detail] = brain.claim(1).anchors
    assert detail.diff == f"The fact has these words, and {SEND} no longer does:\n-30"

    brain.confirm(1)
    assert recall_stale_reason(brain) is None
    assert brain.claim(1).anchors[0].is_default
    change_client("timeout=30", "deadline=60")
    assert recall_stale_reason(brain) == f"{SEND} has changed"


@SQLITE
def test_a_symbol_is_followed_to_another_file_but_not_to_a_namesake(brain):
    store(brain, "Client.close drops the reply.")
    write("src/client.py", "")
    write("src/moved.py", CLIENT)
    assert recall_stale_reason(brain) is None
    write("src/moved.py", CLIENT.replace("class Client", "class Caller"))
    assert recall_stale_reason(brain) == "src/client.py::Client.close is gone"


@SQLITE
def test_a_file_is_watched_for_its_path_and_the_shared_words(brain):
    write("tox.ini", "# Before each reply.\ndeps = httpx<0.28\n")
    commit_all()
    store(brain, "tox.ini pins the client httpx below 0.28, before a reply broke.")
    write("tox.ini", "deps =\n  pytest\n  httpx<0.28\n")
    assert recall_stale_reason(brain) is None
    write("tox.ini", "deps = httpx<0.29\n")
    assert recall_stale_reason(brain) == "tox.ini has changed"
    git(".", "checkout", "tox.ini")
    git(".", "mv", "tox.ini", "other.ini")
    assert recall_stale_reason(brain) == "tox.ini is gone"


@SQLITE
def test_no_code_and_no_private_file_reaches_the_ledger(brain, home):
    write("settings.py", f"DB_PASSWORD = 'swordfish'\nAPI_KEY = '{KEY}'\n")
    for path in ("deploy/secrets.yaml", "server.pem", ".env.production"):
        write(path, "password: swordfish\n")
    commit_all()
    write(".env", "password=swordfish\n")
    write("local.py", "LOCAL_PASSWORD = 'swordfish'\n")
    for name in (".env", ".env.production", "secrets.yaml", "server.pem", "local.py"):
        assert brain.capture(f"The password is in {name}.").anchors == ()
    assert brain.capture("LOCAL_PASSWORD is yours.").anchors == ()
    assert brain.capture("DB_PASSWORD is set by hand.").anchors == ("settings.py::DB_PASSWORD",)
    assert brain.capture(f"API_KEY is {KEY}.").anchors == ("settings.py::API_KEY",)
    stored = b"".join(file.read_bytes() for file in Path(home).glob("ledger.db*")).lower()
    assert b"settings.py" in stored
    assert b"swordfish" not in stored
    assert KEY.lower().encode() not in stored


@EVERYWHERE
def test_only_a_statement_about_this_repository_is_anchored(brain):
    other = store(brain, "The other client retries.", scopes="repo:acme/web")
    for number, options in enumerate(
        [
            {"scopes": "repo:acme/web"},
            {"scopes": "global"},
            {"replaces": other},
            {"kind": "episode"},
            {"kind": "session"},
            {"kind": "preference"},
            {"auto_anchor": False},
        ]
    ):
        receipt = brain.capture(f"connect_to opens socket {number}.", **options)
        assert not receipt.anchors and "nchor" not in receipt.message, options
    assert brain.capture("connect_to blocks.", scopes=iter(["repo:acme/api"])).anchors == (CONNECT,)
    assert brain.capture("connect_to feeds it.", anchors=SEND).anchors == (SEND,)


@SQLITE
def test_the_command_and_the_tool_say_so_and_can_opt_out(cli, agent):
    async def capture(text, **arguments):
        async with connect_in_process(agent) as client:
            return await call_tool(client, "brain_capture", text=text, **arguments)

    assert f"Anchored by default to {SEND};" in cli("capture", NOTE)
    assert "nchored" not in cli("capture", "connect_to blocks.", "--no-anchor")
    assert asyncio.run(capture("connect_to is pure."))["anchors"] == [CONNECT]
    assert "anchors" not in asyncio.run(capture("connect_to is old.", anchor="off"))


@SQLITE
def test_a_repeat_neither_restores_nor_weakens_an_anchor(brain):
    brain.capture(NOTE)
    brain.unanchor(1)
    assert "nchor" not in brain.capture(NOTE).message
    assert brain.candidate(1).anchors == ()
    brain.capture(NOTE, anchors=SEND)
    brain.capture(NOTE)
    assert [detail.is_default for detail in brain.candidate(1).anchors] == [False]


@SQLITE
def test_an_edit_or_a_split_keeps_what_the_new_text_says(brain):
    store(brain, NOTE)
    change_client()
    assert recall_stale_reason(brain)
    brain.edit(1, "Client.send waits for a reply until its timeout.")
    assert recall_stale_reason(brain) is None
    assert brain.queue() == []

    note = brain.capture("connect_to uses port 80. Lunch is at noon.").candidate_id
    brain.split(note, ["connect_to uses port 80.", "Lunch is at noon."])
    assert [len(brain.candidate(part).anchors) for part in (4, 5)] == [1, 0]


@SQLITE
def test_slow_git_or_an_odd_file_loses_no_capture(brain, monkeypatch):
    Path("logo.png").write_bytes(b"\0\1")
    write("big.py", "def big_table(): ...\n" + "#\n" * 300_000)
    write("gone.txt", "Deleted, though git still lists it.")
    commit_all()
    Path("gone.txt").unlink()
    assert brain.capture("big_table makes logo.png and gone.txt.").status == "pending"
    # This path reads as a secret, which an anchor's name may not.
    write(f"{KEY}/mail.py", "def post_once(): ...\n")
    commit_all()
    assert brain.capture("post_once blocks, and so does connect_to.").anchors == (CONNECT,)

    def time_out(*arguments, **options):
        raise GitTimeout

    monkeypatch.setattr(checkout_module, "run_git", time_out)
    receipt = brain.capture("connect_to is in src/client.py.")
    assert (receipt.status, receipt.anchors) == ("pending", ())


@SQLITE
def test_a_huge_repository_is_searched_only_where_the_text_says(brain, monkeypatch):
    monkeypatch.setattr(defaults, "_MAX_FILES_SEARCHED", 0)
    assert brain.capture("connect_to blocks.").anchors == ()
    assert brain.capture("connect_to in client.py blocks.").anchors == (CONNECT,)


@SQLITE
def test_a_text_that_names_no_code_starts_no_program(brain, monkeypatch):
    brain.capture("Lunch is at noon.")
    monkeypatch.setattr(subprocess, "Popen", None)
    assert brain.capture("Ask Dana before 3.30, e.g. about the Pool.").status == "pending"


@SQLITE
def test_the_terminal_card_shows_it_and_one_key_drops_it(brain):
    brain.capture(NOTE)
    brain.capture("Lunch is at noon.")
    shown = run_in_terminal(["review"], "d", "p", "q", ending="1 unanchored, 1 promoted")
    assert f"anchored by default to {SEND}" in shown
    assert "[d]rop anchor" in shown
    assert brain.claim(1).anchors == ()


@SQLITE
def test_the_page_shows_it_and_a_button_removes_it(brain, visit):
    brain.capture(NOTE)
    tab = visit()
    expect(tab.card).to_contain_text("Anchored by default to")
    tab.card.get_by_role("button", name="Remove").click()
    expect(tab.card).not_to_contain_text("Anchored by default to")
    assert brain.candidate(1).anchors == ()
