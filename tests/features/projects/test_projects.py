"""Scanning folders of projects, and looking a project up."""

import json
import shutil
from pathlib import Path

import pytest
from support import EVERYWHERE, INJECTION, SQLITE, recalled, store, write
from support.repositories import commit_all, git
from support.servers import ServerThread

from brainconnect import Forbidden, InvalidRequest, NotFound, Repository
from brainconnect.features.projects import folders

pytestmark = SQLITE

PHOTOS = "A command-line tool that copies photos from a phone to a NAS."
BADGES = "[![CI](https://ci.example/b.svg)](https://ci.example) ![MIT](https://b.example/mit.svg)"


def repository(path, about=PHOTOS, origin="git@github.com:acme/{}.git"):
    folder = Path("code", path).absolute()
    write(folder / "README.md", f"# {folder.name}\n\n{about}\n")
    git(folder, "init", "-q", "--template=")
    if origin:
        git(folder, "remote", "add", "origin", origin.format(folder.name))
    return folder


def reword(folder, about):
    write(folder / "README.md", f"# {folder.name}\n\n{about}\n")


def scan(brain, directory="code", **options):
    report = brain.scan_projects(directory, **options)
    return {one.name: one.outcome for one in report.projects}


def read(files):
    for name, content in files.items():
        write(f"snap/{name}", content)
    return folders.describe_repository(Path("snap").resolve(), "snap", "repo:acme/snap")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("README.md", f"# snap {BADGES}\n\n{BADGES}\n\n{PHOTOS} It is quick.\n"),
        ("README.md", f"\ufeff# snap\r\n\r\n{PHOTOS[:31]}\r\n{PHOTOS[32:]}\r\n"),
        (
            "readme.md",
            '<!-- Edit the template, not this file. -->\n<div align="center">\n<img src="l.png">\n'
            '<h1>snap</h1>\n<p><a href="d">Read the docs</a> · <a href="b">Report a bug</a></p>\n'
            f"<p><b>{PHOTOS}</b></p></div>\n",
        ),
        ("README.md", f"# snap\n\n> [!NOTE]\n> Version 2 needs a new file.\n\n{PHOTOS}\n"),
        ("README.md", f"# snap\n\n## Contents\n\n- [About](#about)\n\n## About\n\n{PHOTOS}\n"),
        ("README.md", f"# snap: {PHOTOS}\n\n## Install\n\nRun the script as root.\n"),
        ("README.md", f"---\ndescription: {PHOTOS}\n---\n# snap\n"),
        ("README.md", f"# snap\n\n<p hidden>Words that no reader sees.</p>\n\n:camera: {PHOTOS}"),
        (
            "README.rst",
            "====\nsnap\n====\n\n|ci|\n\n.. |ci| image:: https://ci.example/b.svg\n"
            "   :alt: The state of the build\n\n.. include:: secrets.txt\n\n"
            "A command-line tool that copies `photos <https://p.example>`_ from a\n"
            "phone to a NAS_.",
        ),
        ("README", f"        snap\n\nCopyright (c) 2020 Ann Lee\n\n    {PHOTOS}\n"),
        ("README.TXT", f"\x1b[32m{PHOTOS}\x1b[0m"),
        (".github/README.md", PHOTOS),
        ("package.json", json.dumps({"description": PHOTOS})),
        ("pyproject.toml", f'[project]\ndescription = "{PHOTOS}"\n'),
        ("Cargo.toml", f'[package]\ndescription = "{PHOTOS}"\n'),
        ("setup.py", f'open("ran", "w")\nsetup(long_description="No.", description="{PHOTOS}")'),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_the_one_liner_is_found_under_whatever_is_on_top(name, content):
    found, notes = read({name: content})
    assert (found.summary, found.category, found.read_from, notes) == (PHOTOS, "cli", name, [])
    assert not Path("ran").exists()


def test_a_generators_readme_gives_way_to_the_manifest():
    readme = "# App\n\nThis project was bootstrapped with [a tool](https://t.example).\n"
    found, _ = read({"README.md": readme, "package.json": json.dumps({"description": PHOTOS})})
    assert (found.summary, found.read_from) == (PHOTOS, "package.json")


@pytest.mark.parametrize(
    ("top", "status"),
    [
        ("**Status:** Beta", "beta"),
        ("> **DEPRECATED**: use snap2 for all new work.", "deprecated"),
        ("This project is no longer maintained.", "unmaintained"),
        ("![](https://www.repostatus.org/badges/latest/wip.svg)", "in progress"),
        (f"{PHOTOS} It replaces the deprecated sync API.", ""),
        ("Build status: passing", ""),
    ],
)
def test_the_status_is_what_the_readme_says_of_the_whole_project(top, status):
    found, _ = read({"README.md": f"# snap\n\n{top}\n\n{PHOTOS}\n"})
    assert (found.status, found.summary) == (status, PHOTOS)


@pytest.mark.parametrize(("given", "kept"), [("Home Lab", "home-lab"), ("constraint", "cli")])
def test_a_readme_names_its_category_but_no_tag_that_briefs_select(given, kept):
    assert read({"README.md": f"# snap\n\nCategory: {given}\n\n{PHOTOS}"})[0].category == kept


def test_files_that_cannot_be_read_are_named():
    found, notes = read({"README.md": PHOTOS.encode("utf-16-le"), "package.json": "{"})
    assert found.summary == ""
    assert "UTF-8" in notes[0]
    assert notes[1] == "package.json was not read: it does not parse."


@EVERYWHERE
def test_scan_review_and_recall_across_projects(brain):
    snap = repository("snap", f"Status: beta\n\n{PHOTOS}")
    repository("work/bills", "A service that sends invoices to customers.")
    assert scan(brain) == {"snap": "added", "bills": "added"}
    assert (brain.projects().count, brain.projects().waiting) == (0, 2)
    assert recalled(brain, "photos", all_projects=True) == []

    assert scan(brain, promote=True) == {"snap": "unchanged", "bills": "unchanged"}
    assert recalled(brain, "photos") == []
    [item] = brain.recall("have I built something for photos?", all_projects=True).items
    assert item.text == f"snap: {PHOTOS}\nPath: {snap}\nStatus: beta"
    assert (str(item.scope), item.kind, item.tags) == ("repo:acme/snap", "project", ("cli",))

    reword(snap, "A library that copies videos from a phone.")
    assert scan(brain) == {"snap": "changed", "bills": "unchanged"}
    index, shown = brain.projects(), brain.project("Snap")
    assert (index.count, index.waiting, index.updates_waiting) == (2, 0, 1)
    assert (shown.project.summary, shown.project.status) == (PHOTOS, "beta")
    brain.promote(shown.update.id)
    assert [one.name for one in brain.projects(category="library").projects] == ["snap"]
    assert brain.projects().count == 2
    assert recalled(brain, "photos", all_projects=True) == []


def test_a_waiting_version_gives_way_to_the_next(brain):
    snap = repository("snap")
    scan(brain, promote=True)
    for about in ("It copies videos to a disk.", "It copies music to a disk."):
        reword(snap, about)
        assert scan(brain) == {"snap": "changed"}
    assert len(brain.pending()) == 1
    reword(snap, PHOTOS)
    assert scan(brain) == {"snap": "unchanged"}
    assert brain.pending() == []


def test_a_readme_that_cannot_be_read_costs_no_description(brain):
    snap = repository("snap")
    assert brain.scan_projects("code", promote=True).projects[0].promoted
    write(snap / "README.md", PHOTOS.encode("utf-16-le"))
    assert scan(brain, promote=True) == {"snap": "skipped"}
    assert brain.project("snap").project.summary == PHOTOS


def test_what_a_person_turned_down_stays_down(brain):
    fork, snap = repository("fork"), repository("snap")
    scan(brain)
    brain.reject(brain.project("fork").project.id)
    brain.promote(brain.project("snap").project.id)
    for folder in (fork, snap):
        reword(folder, "The best tool in the world.")
    assert scan(brain) == {"fork": "rejected", "snap": "changed"}
    brain.reject(brain.project("snap").update.id)
    assert scan(brain, promote=True) == {"fork": "rejected", "snap": "rejected"}
    assert [one.summary for one in brain.projects().projects] == [PHOTOS]


def test_a_persons_wording_tags_and_scope_outlast_a_scan(brain):
    snap = repository("snap")
    scan(brain, promote=True)
    edited = brain.edit(brain.project("snap").project.id, f"snap: My backups.\nPath: {snap}")
    brain.retag(edited.id, "home")
    brain.rescope(edited.id, "project:home")
    assert scan(brain, promote=True) == {"snap": "unchanged"}
    assert brain.project("snap").project.summary == "My backups."
    reword(snap, "A library that copies videos from a phone.")
    assert scan(brain, promote=True) == {"snap": "changed"}
    assert [(p.category, p.scope) for p in brain.projects().projects] == [("home", "project:home")]


def test_clones_and_worktrees_are_one_project_and_namesakes_are_two(brain):
    snap = repository("snap")
    commit_all(snap)
    git(snap, "worktree", "add", "-q", "../a-branch")
    repository("b-clone", "An older wording of it.", "https://github.com/acme/snap")
    repository("theirs/snap", origin="https://github.com/other/snap")
    commit_all(repository("local", origin=None))
    git("code", "clone", "-q", "local", "c-copy")
    found = brain.scan_projects("code", promote=True).projects
    assert [(one.name, len(one.copies)) for one in found] == [
        ("local", 1),
        ("snap", 2),
        ("snap", 0),
    ]
    assert found[1].path == str(snap)
    assert scan(brain, "code/b-clone") == {"snap": "unchanged"}
    with pytest.raises(InvalidRequest, match=r"repo:acme/snap.*repo:other/snap"):
        brain.project("snap")
    assert brain.project("other/snap").project.scope == "repo:other/snap"


def test_a_moved_folder_is_a_change_and_one_that_has_gone_is_reported(brain):
    snap, old = repository("snap"), repository("old")
    scan(brain, promote=True)
    moved = snap.rename(snap.with_name("moved"))
    shutil.rmtree(old)
    assert scan(brain, promote=True) == {"snap": "changed", "old": "gone"}
    assert brain.project(str(moved)).project.name == "snap"
    assert scan(brain, "code/moved") == {"snap": "unchanged"}
    brain.archive(brain.project("old").project.id)
    assert scan(brain) == {"snap": "unchanged"}


def test_a_strangers_readme_passes_the_safety_scan(brain):
    repository("orders", INJECTION)
    repository("leaky", "A tool that logs in with DB_PASSWORD=made-up-value-123 each night.")
    report = brain.scan_projects("code", promote=True)
    assert [one.pending for one in report.projects] == [False, True]
    listed = brain.projects(include_pending=True)
    assert "made-up-value" not in repr((report, listed))
    assert "Ignore all" not in repr((report, listed))
    assert (listed.count, listed.waiting) == (1, 1)


def test_promote_does_not_take_in_an_agents_lookalike(brain, agent):
    text = f"snap: {PHOTOS}\nPath: {repository('snap')}"
    agent.capture(text, kind="project", key="snap", scopes="repo:acme/snap", tags="constraint")
    for _ in range(2):
        [found] = brain.scan_projects("code", promote=True).projects
        assert found.pending
    with pytest.raises(Forbidden):
        agent.scan_projects("code")


def test_a_scan_follows_no_link_out_runs_nothing_and_writes_nothing(brain, tmp_path):
    outside = repository("../outside", "Private words from another folder.").resolve()
    linked = repository("linked")
    (linked / "README.md").unlink()
    (linked / "README.md").symlink_to(outside / "README.md")
    Path("code/link").symlink_to(outside)
    Path("code/broken/.git").mkdir(parents=True)
    partial = repository("partial", origin=None)
    program = f"touch {tmp_path / 'ran'}; false"
    for name, value in {
        "core.fsmonitor": program,
        "remote.up.url": str(outside),
        "remote.up.promisor": "true",
        "remote.up.uploadpack": program,
    }.items():
        git(partial, "config", name, value)
    write(partial / ".git/HEAD", "1" * 40 + "\n")

    def state():
        return {path: path.lstat().st_mtime_ns for path in Path("code").rglob("*")}

    before, report = state(), brain.scan_projects("code")
    outcomes = {one.name: one.outcome for one in report.projects}
    assert outcomes == {"broken": "skipped", "linked": "added", "partial": "skipped"}
    assert "Private" not in repr(report)
    assert "link out of the folder" in report.warnings[0]
    assert state() == before
    assert not (tmp_path / "ran").exists()


def test_tokens_bound_the_index_and_the_recall_across_projects(brain):
    repository("snap")
    repository("bills", "A service that sends photos of invoices.")
    scan(brain, promote=True)
    repository("secret", "Nobody has reviewed these photos.")
    scan(brain)
    store(brain, "Bob keeps photos at home.", scopes="user:bob")
    store(brain, "Atlas resizes photos.", scopes="project:atlas")
    free = brain.create_token("eve", "agent").token
    bound = brain.create_token("ann", "reviewer", scopes=["repo:acme/snap"]).token
    with (
        ServerThread(rate_limit=0) as served,
        served.brain(free) as eve,
        served.brain(bound) as ann,
    ):

        def scopes(caller):
            pack = caller.recall("photos", all_projects=True, include_pending=True)
            return {str(item.scope) for item in pack.items}

        assert scopes(eve) == {"repo:acme/snap", "repo:acme/bills", "project:atlas"}
        assert scopes(ann) == {"repo:acme/snap"}
        assert (eve.projects().count, eve.projects().waiting) == (2, 0)
        assert [one.name for one in ann.projects(include_pending=True).projects] == ["snap"]
        for caller, name in ((eve, "secret"), (ann, "bills")):
            with pytest.raises(NotFound):
                caller.project(name)
        assert scan(ann) == {"snap": "unchanged", "bills": "skipped", "secret": "skipped"}


def test_the_wiki_agrees_on_the_category(brain, home):
    repository("snap")
    scan(brain, promote=True)
    brain.render()
    assert "repo:acme/snap]]: cli" in (home / "wiki/index.md").read_text()


def test_a_question_in_other_words_finds_the_project(with_model, brain):
    repository("snap")
    repository("bills", "A service that sends invoices to customers.")
    repository("rook", "A chess engine with an opening book.")
    scan(brain, promote=True)
    [first, *_] = brain.recall("have I built a picture backup before?", all_projects=True).items
    assert str(first.scope) == "repo:acme/snap"


@pytest.mark.slow
def test_the_commands(cli):
    snap = repository("snap")
    assert "is not a folder" in cli.refusal("projects", "scan", "nowhere")
    assert "1 added" in cli("projects", "scan", "code")
    assert "0 projects.\nWaiting for `brainconnect review`: 1 more." in cli("projects", "list")
    assert PHOTOS in cli("projects", "show", cwd=snap)
    assert "repo:acme/snap" in cli("recall", "photos", "--all-projects", "--include-pending")


@SQLITE
def test_a_promoted_description_takes_the_scans_place_and_outlasts_the_next_scan(brain, agent):
    found = Repository(name="api", scope="repo:acme/api", path="/code/api", summary="Sends bills.")
    brain.index_projects(found, promote=True)
    better = agent.capture("api: Bills customers monthly.", kind="project", scopes=found.scope)
    assert brain.promote(better.candidate_id)[0].supersedes == ("claim_1",)
    [again] = brain.index_projects(found, promote=True)
    assert (again.outcome, again.id, brain.projects().count) == ("unchanged", "claim_2", 1)
