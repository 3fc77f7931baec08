"""The vault on disk: a person's files, crashes, erasure and lint."""

import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import COMMAND, DIRECTLY, SIXTY, SQLITE, THIRTY, files_holding, store, write
from support.servers import ServerThread

from brainconnect import BackendError, Brain

pytestmark = SQLITE

KEY = "AKIA" + "Q7RT2MZX4LPB9WNC"
PRIVATE = "The merger with Norvik closes in May."


def found(brain):
    return {(one.check, one.page) for one in brain.lint().findings}


def test_a_persons_files_and_edits_are_kept_and_reported(brain, home):
    mine = write(home / "wiki/index.md", "My own index.")
    empty = write(home / "wiki/log.md", "")
    first = store(brain, THIRTY, tags="limits")
    assert [one.path for one in brain.render().kept] == ["wiki/log.md", "wiki/index.md"]
    ledger, concept = home / "wiki/ledger.md", home / "wiki/concepts/limits.md"
    copy = shutil.copy(concept, home / "wiki/concepts/copy.md")
    for page in (ledger, concept):
        page.write_bytes(page.read_bytes() + b"My remark.\n")
    before = {file: file.read_bytes() for file in (mine, empty, ledger, concept, copy)}

    brain.archive(first)
    kept = {one.path: one.reason for one in brain.render(rewrite=True).kept}
    assert {file: file.read_bytes() for file in before} == before
    assert len(kept) == 5 and "brainconnect edit" in kept["wiki/ledger.md"]
    assert not (home / "wiki/scopes").exists()

    ledger.unlink()
    assert brain.render().rendered == ("wiki/ledger.md",)


def test_a_note_whose_name_differs_only_in_case_is_not_shadowed(brain, home):
    write(home / "wiki/Ledger.md", "Mine.")
    assert [one.path for one in brain.render().kept] == ["wiki/Ledger.md"]
    assert "ledger.md" not in {file.name for file in (home / "wiki").iterdir()}


def test_a_checkout_with_crlf_and_nothing_but_the_pages_is_still_ours(brain, home):
    first = store(brain, THIRTY)
    brain.render()
    for page in home.glob("wiki/**/*.md"):
        page.write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))
    shutil.rmtree(home / "run")
    assert (brain.render().rendered, found(brain)) == ((), set())
    brain.edit(first, SIXTY)
    assert brain.render().kept == ()
    assert files_holding(home / "wiki", THIRTY) == []


def test_no_link_inside_the_vault_is_followed(brain, home, tmp_path):
    outside = write(tmp_path / "outside/file.md", "Mine.")
    (home / "wiki").mkdir()
    for name in ("ledger.md", ".brainconnect.partial"):
        (home / "wiki" / name).symlink_to(outside)
    (home / "wiki/log.md").symlink_to(tmp_path / "outside/nowhere.md")
    (home / "wiki/scopes").symlink_to(outside.parent)
    store(brain, THIRTY)
    assert {one.path for one in brain.render().kept} == {
        "wiki/ledger.md",
        "wiki/log.md",
        "wiki/scopes",
    }
    assert (list(outside.parent.iterdir()), outside.read_text()) == ([outside], "Mine.")


def test_the_vault_itself_may_be_a_link_but_not_a_file(brain, home, tmp_path):
    write(home / "wiki", "A file.")
    with pytest.raises(BackendError, match="cannot be used as a folder"):
        brain.render()
    (home / "wiki").unlink()
    (tmp_path / "notes").mkdir()
    (home / "wiki").symlink_to(tmp_path / "notes")
    assert brain.render().changed == 4 and (tmp_path / "notes/index.md").exists()
    assert [one.path for one in brain.commit("Try").left_out] == ["wiki"]


def test_a_render_that_ran_out_of_disk_is_finished_by_the_next(brain, home, cli):
    resource = pytest.importorskip("resource")
    short = store(brain, THIRTY, scopes="project:short")
    brain.render()
    brain.edit(short, SIXTY)
    for number in range(3):
        store(brain, f"Report r{number} says " + "[] " * 30_000, scopes="project:long")

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (140_000, 140_000))

    write(home / "config.toml", "[embed]\nenabled = false\n[audit]\nenabled = false\n")
    result = cli.run("render", preexec_fn=small_files)
    assert result.returncode == 1 and "cannot be updated (File too large)" in result.stderr
    assert files_holding(home / "wiki", THIRTY) == []

    write(home / "wiki/.brainconnect.partial", "Half a pa")
    rendered = brain.render()
    assert (rendered.kept, rendered.failed) == ((), ())
    assert sorted(re.findall(r"error: (\S+): It cannot", result.stderr)) == list(rendered.rendered)
    assert not (home / "wiki/.brainconnect.partial").exists()


def test_the_locale_does_not_change_a_files_name(brain, home, cli, monkeypatch):
    store(brain, "田中 owns billing.", kind="contact", key="田中")
    for name, value in (("LC_ALL", "C"), ("PYTHONUTF8", "0"), ("PYTHONCOERCECLOCALE", "0")):
        monkeypatch.setenv(name, value)
    assert cli.json("housekeeping")["lint"]["findings"] == []
    assert list(home.glob("wiki/people/田中--*.md")) and brain.render().changed == 0


def test_renders_at_once_take_turns(brain, home):
    for number in range(20):
        store(brain, f"Room r{number} is free.", scopes=f"project:p{number}")
    others = [subprocess.Popen([*COMMAND, "render"], stdout=subprocess.DEVNULL) for _ in range(2)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: brain.render(rewrite=True), range(12)))
    assert [one.wait() for one in others] == [0, 0]
    assert {(one.kept, one.failed, one.pages) for one in results} == {((), (), 24)}
    assert brain.render().changed == 0


@DIRECTLY
def test_erasing_takes_the_text_and_its_names_out_of_pages_digests_and_drafts(brain, home):
    claims = [store(brain, PRIVATE, tags="takeover"), store(brain, "We buy from Norvik.")]
    brain.save_writeup("page", "Norvik", claims, "A merger is near.")
    brain.digest()
    assert not [one for one in brain.erase(1).warnings if "write-ahead log" not in one]
    assert files_holding(home / "wiki", "merger") == files_holding(home / "wiki", "takeover") == []
    assert not list(home.glob("wiki/**/*norvik*")) and list(home.glob("wiki/digests/*.md"))


def test_erasing_names_what_it_may_not_touch(brain, home):
    store(brain, PRIVATE)
    brain.render()
    brain.commit("First")
    page = home / "wiki/ledger.md"
    page.write_bytes(page.read_bytes().replace(b"May", b"June"))
    write(home / "wiki/.trash/note.md", "Remember: the merger with\nNorvik closes in May, they say")
    write(home / "wiki/other.md", "Unrelated.")

    note, changed, history = brain.erase(1).warnings
    assert note.startswith("wiki/.trash/note.md ") and changed.startswith("wiki/ledger.md ")
    assert f"git history in {home.resolve()} may" in history
    assert brain.erase(1).warnings == (changed, history)


def test_erasing_makes_no_vault(brain, home):
    store(brain, PRIVATE)
    assert brain.erase(1).warnings == ()
    assert not (home / "wiki").exists()


def test_lint_is_silent_on_a_fresh_vault_and_finds_each_fault(brain, home):
    first = store(brain, THIRTY + " See [[nothing]].", tags="limits")
    assert found(brain) == set()
    brain.digest()
    assert found(brain) == set()

    vault = home / "wiki"
    write(vault / "notes/a.md", "[[b#Top|B]] [[Gone]] ![[pic.png]] `[[code]]` [c](../c%20d.md)")
    write(vault / "notes/B.md", f"| [[a\\|A]] [[LIMITS]] [[big]] [[again]] [[#Top]]\nuse {KEY}")
    write(vault / "pic.png", b"\x89PNG\0")
    write(vault / "c d.md", "Loose.")
    write(vault / "alone.md", "#idea about [[alone]]")
    write(vault / "notes/big.md", "\n".join(f"Line {number}" for number in range(20_000)))
    write(vault / "notes/again.md", "The same long correction, piled up once more.\n" * 3)
    write(vault / ".obsidian/x.md", "[[Ignored]]")
    report = brain.lint()
    assert {(one.check, one.page) for one in report.findings} == {
        ("broken_wikilink", "wiki/notes/a.md"),
        ("api_key_present", "wiki/notes/B.md"),
        ("unclassified_page", "wiki/c d.md"),
        ("orphan_page", "wiki/alone.md"),
        ("bloated_page", "wiki/notes/big.md"),
        ("bloated_page", "wiki/notes/again.md"),
    }
    assert len(report.findings) == 6 and KEY not in str(report) and "line 2" in str(report)

    (vault / "preferences.md").unlink()
    brain.retag(first, [])
    assert {
        ("broken_wikilink", "wiki/index.md"),
        ("stale_page", "wiki/preferences.md"),
        ("stale_page", "wiki/ledger.md"),
        ("stale_page", "wiki/concepts/limits.md"),
    } <= found(brain)
    assert not (vault / "preferences.md").exists()


def test_lint_names_a_project_with_no_category_and_a_fact_that_is_too_long(brain):
    store(brain, "Notes: " + "many words " * 3_000, scopes="project:atlas")
    brain.render()
    page = "wiki/projects/atlas.md"
    assert found(brain) == {("unclassified_page", page), ("bloated_page", page)}
    store(brain, "A map service.", scopes="project:atlas", kind="project", tags="services")
    brain.archive("claim_1")
    brain.render()
    assert found(brain) == set()


def test_through_a_server_only_an_admin_hears_of_the_wiki(brain, home):
    store(brain, PRIVATE, scopes="project:norvik")
    brain.render()
    whole = brain.create_token("whole", "admin").token
    scoped = brain.create_token("scoped", "reviewer").token
    with ServerThread() as server:
        with Brain(url=server.url, token=whole) as remote:
            assert found(remote) == {("unclassified_page", "wiki/projects/norvik.md")}
        with Brain(url=server.url, token=scoped) as remote:
            assert (remote.lint().findings, remote.lint().counts) == ((), {})
